//! What a line of a runner's output means.
//!
//! Patterns are matched against single lines, without colours. Counts and signs of trouble hold in any log, since a
//! script may start any runner.

use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

#[derive(Debug)]
pub struct LineRule {
    pub line: LinePattern,
    pub meaning: Meaning,
}

#[derive(Debug)]
pub enum Meaning {
    /// The runner ran.
    Banner,
    /// It closes the runner's output. A log without it may lack other lines too.
    Summary {
        /// The flag that silences it.
        hidden_by: Option<&'static str>,
    },
    /// Its groups add up to failures that the reports have to hold. With no groups, it stands for one failure.
    Failures(Counted),
    /// It ends in a total, which the numbers before it add up to when every test ran. It is kept only when they do not.
    Totals {
        /// Whether the report then gives the tests that did not run as passed.
        reports_unrun_as_passed: bool,
    },
    /// A failure kept other tests from running.
    Stopped {
        /// The line is harmless after such a command.
        unless_command: Option<Arguments>,
    },
    /// Something other than a test failed.
    Broken {
        cause: &'static str,
        /// The line is harmless when it matches this too.
        unless: Option<LinePattern>,
        /// The line is harmless when the next one that is not blank matches this.
        unless_next: Option<LinePattern>,
    },
}

#[derive(Debug, Clone, Copy)]
pub enum Counted {
    /// Tests that never passed.
    Tests,
    /// Every failure, of which one test may have several.
    Tries,
}

/// A command line with a word like `with`, and none like `without`.
#[derive(Debug)]
pub struct Arguments {
    pub with: LinePattern,
    pub without: Option<LinePattern>,
}

/// A regular expression over bytes, since a log need not be UTF-8. Most are never needed, so each is compiled late.
#[derive(Debug)]
pub struct LinePattern {
    source: &'static str,
    compiled: OnceLock<Regex>,
}

impl From<&'static str> for LinePattern {
    fn from(source: &'static str) -> Self {
        Self { source, compiled: OnceLock::new() }
    }
}

impl LinePattern {
    pub fn matches(&self, text: impl AsRef<[u8]>) -> bool {
        self.regex().is_match(text.as_ref())
    }

    pub(super) fn source(&self) -> &'static str {
        self.source
    }

    pub(super) fn regex(&self) -> &Regex {
        let compile = || RegexBuilder::new(self.source).unicode(false).build().expect("a built-in pattern compiles");
        self.compiled.get_or_init(compile)
    }
}

impl LineRule {
    pub fn new(line: &'static str, meaning: Meaning) -> Self {
        Self { line: line.into(), meaning }
    }

    pub fn banner(line: &'static str) -> Self {
        Self::new(line, Meaning::Banner)
    }

    pub fn summary(line: &'static str, hidden_by: Option<&'static str>) -> Self {
        Self::new(line, Meaning::Summary { hidden_by })
    }

    pub fn failures(line: &'static str, counted: Counted) -> Self {
        Self::new(line, Meaning::Failures(counted))
    }

    pub fn stopped(line: &'static str) -> Self {
        Self::new(line, Meaning::Stopped { unless_command: None })
    }

    pub fn stopped_unless(line: &'static str, command: Arguments) -> Self {
        Self::new(line, Meaning::Stopped { unless_command: Some(command) })
    }

    pub fn broken(line: &'static str, cause: &'static str) -> Self {
        Self::new(line, Meaning::Broken { cause, unless: None, unless_next: None })
    }

    pub fn broken_unless(line: &'static str, unless: &'static str, cause: &'static str) -> Self {
        Self::new(line, Meaning::Broken { cause, unless: Some(unless.into()), unless_next: None })
    }

    pub fn broken_unless_next(line: &'static str, next: &'static str, cause: &'static str) -> Self {
        Self::new(line, Meaning::Broken { cause, unless: None, unless_next: Some(next.into()) })
    }
}
