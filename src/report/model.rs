//! What every reader produces.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Problem;

/// One report file, with the retries that its runner recorded already folded.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// The file, as the user would name it.
    pub origin: String,
    /// In file order. Two results for one test are namesakes, never retries.
    pub results: Vec<TestResult>,
    /// What went wrong outside any test, or with the file itself.
    pub problems: Vec<Problem>,
    /// Needed only where the runner's log is at hand, so evidence does not keep it.
    #[serde(skip)]
    pub written: Written,
    /// While it is read under a limit: how many more bytes its results and problems may take.
    #[serde(skip)]
    pub room: Option<usize>,
}

/// A report as its runner wrote it, before retries were folded and parents dropped.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Written {
    pub entries: u64,
    pub failures: u64,
    /// It is the runner's own output, in which each test program's end shows.
    pub is_event_stream: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TestResult {
    pub test: Test,
    pub outcome: Outcome,
    /// One for each failed try; empty unless the outcome is `Failed` or `Flaky`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<Failure>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    Passed,
    /// Never passed.
    Failed,
    /// Failed, and passed in the same run and cell.
    Flaky,
    Skipped,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Failure {
    /// The error's type, where the runner gives one.
    #[serde(rename = "type")]
    pub kind: String,
    /// Taken from the body where the runner's own message is missing or boilerplate.
    pub message: String,
    /// The failure's body.
    pub trace: String,
    /// The source of the statements that were running, innermost first, where the words could come from any line.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub statement: String,
    /// The ids of the tests just before this one in its report, one a line.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub earlier_tests: String,
}

/// A test's name and home. Suite and file keep namesakes from sharing a history, so readers leave out of them
/// whatever changes from run to run.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Test {
    id: Box<str>,
    /// How many bytes at the start of `id` are the class.
    class_len: usize,
    pub suite: Arc<str>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<Arc<str>>,
}

impl Test {
    pub fn new(class: &str, name: &str, suite: Arc<str>, file: Option<Arc<str>>) -> Self {
        let names_its_class = name.strip_prefix(class).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        let id = if class.is_empty() || names_its_class {
            name.into()
        } else if name.is_empty() {
            class.into()
        } else {
            let mut id = String::with_capacity(class.len() + 1 + name.len());
            id.push_str(class);
            id.push('.');
            id.push_str(name);
            id.into()
        };
        Self { id, class_len: class.len(), suite, file }
    }

    /// `class.name`: what people read, and what the quarantine list matches.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn class(&self) -> &str {
        self.id.get(..self.class_len).unwrap_or_default()
    }

    /// The id without its class; empty for a whole class.
    pub fn name(&self) -> &str {
        match self.class_len {
            0 => &self.id,
            len => self.id.get(len.saturating_add(1)..).unwrap_or_default(),
        }
    }

    /// Whether this stands for a class's set-up or teardown rather than for one of its tests.
    pub fn is_whole_class(&self) -> bool {
        match self.name() {
            // Jest gives a test's title as both its class and its name.
            "" => !self.id.contains(' '),
            // Gradle and JUnit 4 make up a name for it.
            name => matches!(name, "initializationError" | "executionError" | "classMethod"),
        }
    }
}
