//! Faults of the run itself. They have a type of their own so that nothing which excuses a test can excuse them.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Problem {
    pub kind: ProblemKind,
    /// Names the file or command at fault, the cause and, where there is one, the way out.
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProblemKind {
    /// An input is missing, unreadable or cut off, so the run cannot be judged: exit status 2.
    Unreadable,
    /// The same of an upload, whose sender has said which cell it is.
    UnreadableUpload,
    /// The run broke outside any test, as in a build error or a crash: exit status 1.
    BrokenRun,
    /// Nothing shows that failed tests were the only cause of the command's exit status: exit status 1.
    Unaccounted,
}

impl Problem {
    pub fn unreadable(text: impl Into<String>) -> Self {
        Self { kind: ProblemKind::Unreadable, text: text.into() }
    }

    pub fn unaccounted(text: impl Into<String>) -> Self {
        Self { kind: ProblemKind::Unaccounted, text: text.into() }
    }

    pub fn broken_run(text: impl Into<String>) -> Self {
        Self { kind: ProblemKind::BrokenRun, text: text.into() }
    }
}
