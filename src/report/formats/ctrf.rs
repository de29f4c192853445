//! The Common Test Report Format, a JSON document.

use std::io::BufReader;

use itertools::Itertools;
use serde::Deserialize;

use super::dotnet::is_cleanup_failure;
use crate::report::error::ReadError;
use crate::report::identity::{self, Files};
use crate::report::input::Input;
use crate::report::{Failure, Outcome, Report, TestResult};

/// Old writers leave out `reportFormat`, so the shape has to do.
pub fn recognises(head: &str) -> bool {
    let value_of = |key| {
        let values =
            head.match_indices(key).filter_map(|(at, key)| head[at + key.len()..].trim_start().strip_prefix(':'));
        values.map(str::trim_start)
    };
    let has = |key, start| value_of(key).any(|value| value.starts_with(start));
    has("\"reportFormat\"", "\"CTRF\"")
        || (has("\"results\"", "{") && (has("\"tool\"", "{") || (has("\"summary\"", "{") && has("\"tests\"", "["))))
}

pub fn read(input: Input, report: &mut Report) -> Result<(), ReadError> {
    for document in serde_json::Deserializer::from_reader(BufReader::new(input)).into_iter::<Document>() {
        let Results { summary, tests } = document?.results;
        let (mut files, mut failures) = (Files::default(), 0);
        for test in tests {
            let result = test.into_result(&mut files, report);
            failures += result.failures.len() as u64;
            report.add(result);
        }
        let counted = summary.failed as u64;
        if counted > failures {
            report.add_unexplained_failures("the run", counted - failures);
        }
    }
    Ok(())
}

#[derive(Deserialize)]
struct Document {
    results: Results,
}

#[derive(Deserialize)]
struct Results {
    #[serde(default)]
    summary: Summary,
    tests: Vec<Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Summary {
    failed: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    name: Option<String>,
    status: String,
    raw_status: Option<String>,
    suite: Option<Suite>,
    file_path: Option<String>,
    browser: Option<String>,
    device: Option<String>,
    message: Option<String>,
    trace: Option<String>,
    flaky: Option<bool>,
    retries: Option<f64>,
    retry_attempts: Option<Vec<Try>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Suite {
    Joined(String),
    Levels(Vec<String>),
}

#[derive(Deserialize)]
struct Try {
    status: Option<String>,
    message: Option<String>,
    trace: Option<String>,
}

impl Entry {
    fn into_result(self, files: &mut Files, report: &mut Report) -> TestResult {
        let name = self.name.as_deref().unwrap_or_default();
        let test =
            identity::test("", name, &self.suite().into(), files.get(self.file_path.as_deref().unwrap_or_default()));
        let outcome = self.outcome();
        let tries = self.retry_attempts.iter().flatten().filter(|it| it.status.as_deref() != Some("passed"));
        let mut failures = Vec::new();
        if matches!(outcome, Outcome::Failed | Outcome::Flaky) {
            failures.push(failure(self.message.as_deref(), self.trace.as_deref()));
            failures.extend(tries.map(|it| failure(it.message.as_deref(), it.trace.as_deref())));
            failures.retain(|failure| !failure.is_blank());
            if failures.is_empty() {
                failures.push(if outcome == Outcome::Flaky { Failure::unrecorded() } else { Failure::default() });
            }
        }
        if self.raw_status.as_deref() == Some("interrupted") {
            report.add_broken_run(format!("the run was interrupted in {}", test.id()), None);
        } else if outcome == Outcome::Failed && is_cleanup_failure(name) {
            report.add_broken_run(test.id(), failures.first());
        }
        TestResult { test, outcome, failures }
    }

    fn outcome(&self) -> Outcome {
        let was_retried = self.flaky == Some(true) || self.retries.is_some_and(|retries| retries > 0.0);
        match (&*self.status.trim().to_ascii_lowercase(), self.raw_status.as_deref()) {
            ("passed", _) if was_retried => Outcome::Flaky,
            ("passed", _) => Outcome::Passed,
            ("other", Some("failed" | "error" | "broken" | "timedOut" | "interrupted")) => Outcome::Failed,
            ("skipped" | "pending" | "other", _) => Outcome::Skipped,
            _ => Outcome::Failed,
        }
    }

    fn suite(&self) -> String {
        let levels = match &self.suite {
            Some(Suite::Joined(suite)) => std::slice::from_ref(suite),
            Some(Suite::Levels(levels)) => levels,
            None => &[],
        };
        // A browser's version changes by itself.
        let browser = self.browser.as_deref().and_then(|browser| browser.split_whitespace().next());
        let parts = browser.into_iter().chain(self.device.as_deref()).chain(levels.iter().map(String::as_str));
        parts.map(identity::suite).filter(|part| !part.is_empty()).join(" > ")
    }
}

fn failure(message: Option<&str>, trace: Option<&str>) -> Failure {
    match (message.unwrap_or_default(), trace.unwrap_or_default()) {
        // Some writers put the whole trace in both.
        (message, trace) if trace.is_empty() || message == trace => Failure::new("", "", message),
        (message, trace) => Failure::new("", message, trace),
    }
}
