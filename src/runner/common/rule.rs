//! What a line of a runner's output means.
//!
//! Patterns are matched against single lines, without colours. Their named groups add to the runner's
//! [`Totals`](super::totals::Totals).

use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

#[derive(Debug)]
pub struct LineRule {
    pub line: LinePattern,
    pub meaning: Meaning,
    /// Other programs print such lines too, so it holds only where something else shows that the runner ran. The rest
    /// hold in any log, since a script may start any runner.
    pub is_ambiguous: bool,
    /// The rule passes over a line that matches this too.
    pub unless: Option<LinePattern>,
    /// The rule passes over a line when the next one that is not blank matches this.
    pub unless_next: Option<LinePattern>,
}

#[derive(Debug)]
pub enum Meaning {
    /// The runner ran.
    Progress,
    /// The runner reached its end.
    End,
    /// It ends in a total, which the numbers before it add up to when every test ran. It is kept only when they do not.
    Shortfall {
        /// Whether the report then gives the tests that did not run as passed.
        reports_unrun_as_passed: bool,
    },
    /// A failure kept other tests from running.
    Stopped {
        /// The line is harmless after such a command.
        unless_command: Option<Arguments>,
    },
    /// Something else may have set a failing status. Beside a status of 0 the line is harmless.
    Doubt {
        cause: &'static str,
        /// The line is harmless without such a flag or setting.
        only_with: Option<LinePattern>,
    },
    /// Something other than a test failed.
    Broken {
        cause: &'static str,
        /// The line is harmless without such a flag or setting.
        only_with: Option<LinePattern>,
    },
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

    pub(in crate::runner) fn regex(&self) -> &Regex {
        let compile = || RegexBuilder::new(self.source).unicode(false).build().expect("a built-in pattern compiles");
        self.compiled.get_or_init(compile)
    }
}

impl LineRule {
    pub fn new(line: &'static str, meaning: Meaning) -> Self {
        Self { line: line.into(), meaning, is_ambiguous: false, unless: None, unless_next: None }
    }

    /// A line that only this runner prints.
    pub fn banner(line: &'static str) -> Self {
        Self::new(line, Meaning::Progress)
    }

    /// A line that adds to its totals, and that others might print.
    pub fn counts(line: &'static str) -> Self {
        Self::banner(line).ambiguous()
    }

    pub fn end(line: &'static str) -> Self {
        Self::new(line, Meaning::End)
    }

    pub fn stopped(line: &'static str) -> Self {
        Self::new(line, Meaning::Stopped { unless_command: None })
    }

    pub fn stopped_unless(line: &'static str, command: Arguments) -> Self {
        Self::new(line, Meaning::Stopped { unless_command: Some(command) })
    }

    pub fn broken(line: &'static str, cause: &'static str) -> Self {
        Self::new(line, Meaning::Broken { cause, only_with: None })
    }

    pub fn broken_with(line: &'static str, setting: &'static str, cause: &'static str) -> Self {
        Self::new(line, Meaning::Broken { cause, only_with: Some(setting.into()) })
    }

    pub fn doubt(line: &'static str, only_with: Option<&'static str>, cause: &'static str) -> Self {
        Self::new(line, Meaning::Doubt { cause, only_with: only_with.map(Into::into) })
    }

    pub fn ambiguous(self) -> Self {
        Self { is_ambiguous: true, ..self }
    }

    pub fn unless(self, line: &'static str) -> Self {
        Self { unless: Some(line.into()), ..self }
    }

    pub fn unless_next(self, line: &'static str) -> Self {
        Self { unless_next: Some(line.into()), ..self }
    }
}
