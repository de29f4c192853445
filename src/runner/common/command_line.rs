//! What a command line says about the runner that it starts.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::runner::{self, Arguments, LinePattern, Runner};
use crate::text::pattern;

/// A command's words, with those of any shell snippet in it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct CommandLine {
    words: Vec<String>,
}

impl CommandLine {
    pub fn new(arguments: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut words = Vec::new();
        for argument in arguments {
            let spaced = mark_later_commands(argument.as_ref()).replace("&&", " && ");
            words.extend(spaced.split_whitespace().map(|word| word.trim_matches(['"', '\'', ';']).to_owned()));
        }
        Self { words }
    }

    /// The first runner that it names. Later words are that runner's arguments, and may be anything.
    pub fn runner(&self) -> Option<&'static dyn Runner> {
        self.words.iter().find_map(|word| runner::called(word))
    }

    pub fn word_matching(&self, rule: &LinePattern) -> Option<&str> {
        self.words.iter().map(String::as_str).find(|word| rule.matches(word))
    }

    pub fn has(&self, arguments: &Arguments) -> bool {
        self.word_matching(&arguments.with).is_some()
            && arguments.without.as_ref().is_none_or(|rule| self.word_matching(rule).is_none())
    }

    /// Whether another command follows the tests, as in `pytest unit && pytest slow`. A failed test keeps it from
    /// running, or hides its failure.
    pub fn goes_on_after_the_runner(&self) -> bool {
        self.words.iter().skip_while(|word| runner::called(word).is_none()).any(|word| word == "&&")
    }
}

/// In a shell snippet that starts a runner, `;`, `||` and a new line separate commands just as `&&` does.
fn mark_later_commands(argument: &str) -> String {
    static QUOTED_OR_SEPARATOR: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?s)\\.|'[^']*'|"(?:\\.|[^"\\])*"|(;|\n|\|\|)"#));
    if !argument.contains([';', '\n', '|'])
        || !argument.split([' ', ';', '\n']).any(|word| runner::called(word).is_some())
    {
        return argument.into();
    }
    let snippet = argument.trim_end_matches([' ', ';', '\r', '\n']);
    QUOTED_OR_SEPARATOR
        .replace_all(snippet, |found: &Captures| found.get(1).map_or(found[0].to_owned(), |_| "&&".into()))
        .into_owned()
}
