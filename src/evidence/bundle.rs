//! The evidence bundle, and the text that a model reads.

use serde::{Deserialize, Serialize};

use crate::report::Failure;

/// Everything is already masked and within its budget. An empty field is evidence that is missing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    pub test: String,
    pub language: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub message: String,
    pub trace: String,
    /// The test's last outcomes, one a line, oldest first.
    pub history: String,
    /// When and where it failed in this way before those, in any cell.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub past_failures: String,
    /// The tests just before it in its report, one a line.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub earlier_tests: String,
    /// Whether the test passed in the run and cell where it failed.
    pub passed_on_retry: Option<bool>,
    /// Whether history proves that this failure comes and goes.
    pub known_flake: Option<bool>,
    /// The condition that was shown to bring the failure out, and a command that does.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reproduction: String,
    /// The test's body.
    pub code: String,
    /// Its set-up, teardown and fixtures.
    pub fixture: String,
    /// The static or module state that it can touch.
    pub state: String,
    /// The functions under test that the trace or the test names.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub product: String,
    /// What the change did to those functions, and to the test.
    pub diff: String,
}

impl Evidence {
    /// Of a failure that is known only by its text.
    pub fn of_text(Failure { kind, message, trace, .. }: Failure) -> Self {
        Self { kind, message, trace, ..Self::default() }
    }

    /// The text that a model is sent, and that a verdict's quote must come from.
    pub fn text(&self) -> String {
        self.sections()
            .map(|(title, body)| format!("## {title}\n{}\n", without_headings(body)))
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// The title and text of each piece that is there.
    pub fn sections(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let answer = |known: Option<bool>| known.map_or("", |yes| if yes { "yes" } else { "no" });
        let code = if self.code.is_empty() { "(the test's source was not found)" } else { &self.code };
        let sections = [
            ("Test", self.test.as_str()),
            ("Language", &self.language),
            ("Error type", &self.kind),
            ("Message", &self.message),
            ("Trace", &self.trace),
            ("Passed on retry", answer(self.passed_on_retry)),
            ("Seen to come and go before", answer(self.known_flake)),
            ("Recent outcomes", &self.history),
            ("Other times that it failed like this", &self.past_failures),
            ("Tests that ran just before", &self.earlier_tests),
            ("Reproduced by experiment", &self.reproduction),
            ("Test body", code),
            ("Set-up and fixtures", &self.fixture),
            ("Shared state", &self.state),
            ("Code under test", &self.product),
            ("What this change did to that code", &self.diff),
        ];
        sections.into_iter().filter(|(_, body)| !body.is_empty()).map(|(title, body)| (title, body.trim_end()))
    }
}

/// Keeps a test's output from passing itself off as another section.
fn without_headings(body: &str) -> String {
    body.split('\n')
        .map(|line| if line.starts_with("## ") { format!("\\{line}") } else { line.into() })
        .collect::<Vec<_>>()
        .join("\n")
}
