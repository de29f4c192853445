//! What a command line says about the runner that it starts.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::runner::{self, Arguments, LinePattern, Runner};
use crate::text::{self, pattern};

/// A command's words, with those of any shell snippet in it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct CommandLine {
    words: Vec<String>,
    /// Where each of the runners' other settings is, and its text.
    settings: Vec<(&'static str, String)>,
}

/// Where else a runner takes its options from.
#[derive(Debug, Clone, Copy, Default)]
pub struct Settings {
    /// From the folder that it starts in.
    pub files: &'static [&'static str],
    pub variables: &'static [&'static str],
}

impl CommandLine {
    pub fn new(arguments: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut words = Vec::new();
        for argument in arguments {
            let spaced = mark_later_commands(argument.as_ref()).replace("&&", " && ");
            words.extend(spaced.split_whitespace().map(|word| word.trim_matches(['"', '\'', ';']).to_owned()));
        }
        Self { words, settings: Vec::new() }
    }

    /// Adds each line of this runner's files in `folder`, and each word of its variables.
    pub fn read_settings(&mut self, runner: &dyn Runner, folder: &Path) {
        let Settings { files, variables } = runner.settings();
        for &file in files {
            let text = text::read(&folder.join(file)).unwrap_or_default();
            let is_comment = |line: &str| ["#", "//", "<!--"].iter().any(|mark| line.starts_with(mark));
            self.settings
                .extend(text.lines().map(str::trim).filter(|line| !is_comment(line)).map(|line| (file, line.into())));
        }
        for &name in variables {
            let value = std::env::var(name).unwrap_or_default();
            self.settings.extend(value.split_whitespace().map(|word| (name, format!("{name}={word}"))));
        }
    }

    /// Adds the words of a script that a launcher such as npm printed before it ran it.
    pub fn add_script(&mut self, script: &str) {
        self.settings.extend(script.split_whitespace().map(|word| ("the package's script", word.into())));
    }

    /// The first runner that it names. Later words are that runner's arguments, and may be anything.
    pub fn runner(&self) -> Option<&'static dyn Runner> {
        runner::called(&self.words).map(|(_, runner)| runner)
    }

    /// The word that matches, or else the file or variable with a setting that does.
    pub fn option_matching(&self, rule: &LinePattern) -> Option<&str> {
        let in_settings = || self.settings.iter().find(|(_, text)| rule.matches(text)).map(|&(place, _)| place);
        self.word_matching(rule).or_else(in_settings)
    }

    fn word_matching(&self, rule: &LinePattern) -> Option<&str> {
        self.words.iter().map(String::as_str).find(|word| rule.matches(word))
    }

    pub fn has(&self, arguments: &Arguments) -> bool {
        self.word_matching(&arguments.with).is_some()
            && arguments.without.as_ref().is_none_or(|rule| self.word_matching(rule).is_none())
    }

    /// Whether another command follows the tests, as in `pytest unit && pytest slow`. A failed test keeps it from
    /// running, or hides its failure.
    pub fn goes_on_after_the_runner(&self) -> bool {
        static STARTS_TESTS: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?:^| )(?:npm|pnpm|yarn|bun|make) (?:run )?(?:test|unit|spec|e2e|integration|cover)\S* (?:.* )?&& ",
            )
        });
        runner::called(&self.words).is_some_and(|(at, _)| self.words[at..].iter().any(|word| word == "&&"))
            || STARTS_TESTS.is_match(&self.words.join(" "))
    }
}

/// In a shell snippet that starts a runner, `;`, `||` and a new line separate commands just as `&&` does.
fn mark_later_commands(argument: &str) -> String {
    static QUOTED_OR_SEPARATOR: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?s)\\.|'[^']*'|"(?:\\.|[^"\\])*"|(;|\n|\|\|)"#));
    if !argument.contains([';', '\n', '|'])
        || runner::called(&argument.split([' ', ';', '\n']).collect::<Vec<_>>()).is_none()
    {
        return argument.into();
    }
    let snippet = argument.trim_end_matches([' ', ';', '\r', '\n']);
    QUOTED_OR_SEPARATOR
        .replace_all(snippet, |found: &Captures| found.get(1).map_or(found[0].to_owned(), |_| "&&".into()))
        .into_owned()
}
