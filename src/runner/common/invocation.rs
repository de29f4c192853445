//! A test command, and the arguments and variables that narrow it or alter its conditions.
//!
//! Names become single arguments, and never pass through a shell.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use itertools::Itertools;
use tempfile::TempDir;

use crate::runner::{self, Runner};

/// What cmd.exe allows a whole command line, less room for the rest of it.
const MAX_FILTER_LEN: usize = 6_000;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Invocation {
    pub command: Vec<OsString>,
    variables: Vec<Variable>,
    /// For the runners that a script may start. A user who repeats the command by hand is not shown them.
    in_case: Vec<Variable>,
    /// Whether it names a support file, which exists only while flakeward runs it.
    pub needs_support: bool,
}

/// How a runner was started.
pub struct Call<'a> {
    pub program: &'a str,
    pub arguments: &'a [&'a str],
    /// The folder that holds [`Runner::support_file`].
    pub support: &'a Path,
}

/// A test, as a report names it.
#[derive(Debug, Clone, Copy)]
pub struct Selected<'a> {
    pub class: &'a str,
    pub name: &'a str,
    /// Empty when the report names none.
    pub file: &'a str,
    /// It stands for a class's set-up, or a whole file.
    pub is_whole_class: bool,
    /// The path of that report, if it is known.
    pub report: &'a str,
}

/// What a runner adds to a command.
#[derive(Debug, Default)]
pub struct Addition {
    pub arguments: Vec<String>,
    /// How many of the runner's own arguments come before these. By default, all that reach it.
    pub after: Option<usize>,
    pub variables: Vec<Variable>,
    pub needs_support: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Variable {
    pub name: &'static str,
    pub value: String,
    /// For a list, what joins the value to the one that is set already.
    pub separator: Option<&'static str>,
}

impl Call<'_> {
    /// Whether any argument is one of these flags, with or without a value.
    pub fn has_flag(&self, flags: &[&str]) -> bool {
        self.arguments
            .iter()
            .any(|argument| flags.contains(&argument.split_once('=').map_or(argument, |(flag, _)| flag)))
    }
}

impl Addition {
    /// Puts the arguments right after the runner's own at this index.
    pub fn following(self, index: usize) -> Self {
        Self { after: Some(index + 1), ..self }
    }

    pub fn arguments(arguments: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { arguments: arguments.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Adds to a variable that holds options with spaces between them.
    pub fn options(name: &'static str, options: impl Into<String>) -> Self {
        Self { variables: vec![Variable { name, value: options.into(), separator: Some(" ") }], ..Self::default() }
    }
}

/// Those that give an `Option` give `None` when the runner is unknown, or cannot do it.
impl Invocation {
    pub fn new(command: &[OsString]) -> Self {
        Self { command: command.to_vec(), ..Self::default() }
    }

    pub fn only_failed(self, tests: &[Selected], support: &Path) -> Option<Self> {
        self.adding(support, |runner, call| runner.only_failed(call, tests).filter(fits_a_command_line))
    }

    pub fn selecting(self, tests: &[Selected], support: &Path) -> Option<Self> {
        self.adding(support, |runner, call| runner.selecting(call, tests).filter(fits_a_command_line))
    }

    pub fn runs_in_order(&self) -> bool {
        self.clone().adding(Path::new(""), |runner, call| runner.runs_in_order(call).then(Addition::default)).is_some()
    }

    pub fn unpublished(self) -> Self {
        self.clone().adding(Path::new(""), |runner, _| Some(runner.unpublished())).unwrap_or(self)
    }

    pub fn alone(self, tests: &[Selected], support: &Path) -> Option<Self> {
        self.adding(support, |runner, call| runner.alone(call, tests).filter(fits_a_command_line))
    }

    pub fn alone_by_hand(self, tests: &[Selected], others: &[Selected]) -> Option<Self> {
        self.adding(Path::new(""), |runner, call| runner.alone_by_hand(call, tests, others).filter(fits_a_command_line))
    }

    pub fn twice(self, support: &Path) -> Option<Self> {
        self.adding(support, |runner, call| runner.twice(call))
    }

    pub fn with_hash_seed(self, seed: u32) -> Option<Self> {
        self.adding(Path::new(""), |runner, _| runner.with_hash_seed(seed))
    }

    pub fn with_random_seed(self, seed: u32, support: &Path) -> Option<Self> {
        self.adding(support, |runner, call| runner.with_random_seed(call, seed))
    }

    pub fn shuffled(self, seed: u32, support: &Path) -> Option<Self> {
        self.adding(support, |runner, call| runner.shuffled(call, seed))
    }

    pub fn in_time_zone(self, zone: &str) -> Self {
        self.with_variable(Variable { name: "TZ", value: zone.into(), separator: None })
    }

    pub fn in_locale(self, locale: &str) -> Self {
        let set = self.with_variable(Variable { name: "LC_ALL", value: locale.into(), separator: None });
        set.clone().adding(Path::new(""), |runner, _| Some(runner.in_locale(locale))).unwrap_or(set)
    }

    /// A result from a cache is no run.
    pub fn uncached(self) -> Self {
        self.clone().adding(Path::new(""), |runner, call| Some(runner.uncached(Some(call)))).unwrap_or_else(|| Self {
            in_case: runner::ALL.iter().flat_map(|runner| runner.uncached(None).variables).collect(),
            ..self
        })
    }

    /// Each variable's name and whole value, given how to look up the one that is set already.
    pub fn variables(&self, current: impl Fn(&str) -> Option<String>) -> Vec<(&'static str, String)> {
        let whole = |Variable { name, value, separator }: &Variable| {
            let earlier = current(name).filter(|list| !list.is_empty()).zip(*separator);
            (*name, earlier.map_or(value.clone(), |(list, separator)| [&list, separator, value].concat()))
        };
        self.variables.iter().chain(&self.in_case).map(whole).collect()
    }

    pub fn sets_variables(&self) -> bool {
        !self.variables.is_empty()
    }

    /// As it would be typed into a POSIX shell.
    pub fn line(&self) -> String {
        let variables = self.variables.iter().map(|Variable { name, value, .. }| format!("{name}={}", quote(value)));
        variables.chain(self.command.iter().map(|word| quote(&word.to_string_lossy()))).join(" ")
    }

    fn adding(mut self, support: &Path, ask: impl FnOnce(&dyn Runner, &Call) -> Option<Addition>) -> Option<Self> {
        let words: Vec<&str> = self.command.iter().map(|word| word.to_str()).collect::<Option<_>>()?;
        let (at, runner) = runner::called(&words)?;
        // Arguments after a shell snippet would go to the shell.
        if words[..at].last().is_some_and(|word| matches!(*word, "-c" | "-ec" | "-lc" | "/c")) {
            return None;
        }
        let addition = ask(runner, &Call { program: words[at], arguments: &words[at + 1..], support })?;
        let dashes = words.iter().skip(at + 2).position(|&word| word == "--");
        let end = dashes.filter(|_| !runner.reads_past_double_dash()).map_or(words.len(), |dashes| at + 2 + dashes);
        let end = addition.after.map_or(end, |after| at + 1 + after);
        self.command.splice(end..end, addition.arguments.into_iter().map(Into::into));
        self.needs_support |= addition.needs_support;
        Some(addition.variables.into_iter().fold(self, Self::with_variable))
    }

    fn with_variable(mut self, new: Variable) -> Self {
        match (self.variables.iter_mut().find(|variable| variable.name == new.name), new.separator) {
            (Some(list), Some(separator)) => list.value.extend([separator, &new.value]),
            _ => self.variables.push(new),
        }
        self
    }
}

fn fits_a_command_line(filter: &Addition) -> bool {
    filter.arguments.iter().map(String::len).sum::<usize>() <= MAX_FILTER_LEN
}

/// A folder with every runner's support file.
pub fn write_support_files() -> io::Result<TempDir> {
    let folder = tempfile::tempdir()?;
    for (name, text) in runner::ALL.iter().filter_map(|runner| runner.support_file()) {
        std::fs::write(folder.path().join(name), text)?;
    }
    Ok(folder)
}

pub fn quote(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "=/_-+.,:@".contains(c));
    if is_plain { word.into() } else { shlex::try_quote(word).unwrap_or_default().into_owned() }
}
