//! What is known of each test runner. The facts are in `runners.toml`.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use super::narrow::Narrowing;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Runner {
    pub name: String,
    /// The words that name it on a command line.
    #[serde(default)]
    pub programs: Vec<String>,
    /// The exit statuses that it uses for failed tests.
    #[serde(default)]
    pub failure_codes: Vec<i64>,
    /// A line that shows that it ran.
    pub banner: Option<Rule>,
    pub summary: Option<Summary>,
    pub tally: Option<Tally>,
    /// How to make it run every test.
    pub keep_going: String,
    /// An argument that makes it stop early without saying so.
    pub stopping_flag: Option<Rule>,
    /// A line that ends in a total, which the numbers before it add up to when every test ran.
    pub roll_call: Option<Rule>,
    /// Whether its report gives the tests that missed the roll call as passed.
    #[serde(default)]
    pub passes_unrun_tests: bool,
    #[serde(default)]
    pub stops: Vec<Stop>,
    #[serde(default)]
    pub breaks: Vec<Break>,
    pub narrowing: Option<Narrowing>,
}

/// The line that closes its output. A log without it may lack other lines too.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Summary {
    pub line: Rule,
    /// The flag that silences it.
    pub hidden_by: Option<String>,
}

/// A line whose groups add up to the failures that it saw, which the reports then have to hold. With no groups,
/// the line stands for one failure.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tally {
    pub line: Rule,
    pub counts: Counted,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Counted {
    /// Tests that never passed.
    Tests,
    /// Every failure, of which one test may have several.
    Tries,
}

/// A line that shows that a failure kept other tests from running.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Stop {
    pub line: Rule,
    /// The line is harmless after such a command.
    pub unless_command: Option<Arguments>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    pub with: Rule,
    pub without: Option<Rule>,
}

/// A line that shows that something other than a test failed.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Break {
    pub line: Rule,
    /// The line is harmless when it matches this too.
    pub unless: Option<Rule>,
    /// The line is harmless when the next one that is not blank matches this.
    pub unless_next: Option<Rule>,
    pub means: String,
}

/// A regular expression over bytes, since a log need not be UTF-8.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Rule(pub Regex);

impl Rule {
    pub fn matches(&self, text: impl AsRef<[u8]>) -> bool {
        self.0.is_match(text.as_ref())
    }
}

impl TryFrom<String> for Rule {
    type Error = regex::Error;

    fn try_from(source: String) -> Result<Self, Self::Error> {
        RegexBuilder::new(&source).unicode(false).build().map(Self)
    }
}

pub fn all() -> &'static [Runner] {
    #[derive(Deserialize)]
    struct File {
        runner: Vec<Runner>,
    }
    static FILE: LazyLock<File> =
        LazyLock::new(|| toml::from_str(include_str!("runners.toml")).expect("runners.toml is valid"));
    &FILE.runner
}
