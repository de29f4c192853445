//! One `<testcase>`.

use super::{Suite, dialect};
use crate::report::error::ReadError;
use crate::report::identity::{self, Files};
use crate::report::xml::Xml;
use crate::report::{Failure, Outcome, Test, TestResult};

pub struct Case {
    pub test: Test,
    outcome: Outcome,
    failures: Vec<Failure>,
    /// How many of a header's failures this can account for.
    pub failure_marks: u64,
    pub was_retried: bool,
    /// Why the runner could not start the test, where it calls that a skip.
    pub not_run: Option<Failure>,
}

impl Case {
    pub fn read(xml: &mut Xml, suite: &Suite, files: &mut Files) -> Result<Self, ReadError> {
        let (test, status) = {
            let [class, name, file, status, result] =
                xml.attributes(["classname", "name", "file", "status", "result"])?;
            // Node gives every test this class, which would make one test of its namesakes in other suites.
            let class = if suite.is_bare && class == "test" { &*suite.name } else { &class };
            let test = identity::test(class, &name, &suite.name, files.get(&file).or(suite.file.as_ref()));
            (test, outcome_of(&status).or_else(|| outcome_of(&result)))
        };
        let (mut last, mut earlier) = (Vec::new(), Vec::new());
        let (mut failed, mut skipped) = (status == Some(Outcome::Failed), status == Some(Outcome::Skipped));
        let (mut output, mut not_run, mut is_todo, mut is_risky) = (Output::default(), None, false, false);
        xml.children(|xml| {
            match xml.name() {
                // PHPUnit 9 writes a risky test as an error, though it passed.
                "error" if xml.attribute("type")?.ends_with("RiskyTestError") => is_risky = true,
                "failure" | "error" => {
                    failed = true;
                    last.push(Fail::read(xml)?);
                }
                name @ ("rerunFailure" | "rerunError" | "flakyFailure" | "flakyError") => {
                    failed |= name.starts_with("rerun");
                    earlier.push(Fail::read(xml)?);
                }
                "skipped" => {
                    skipped = true;
                    let [kind, message] = xml.attributes(["type", "message"])?;
                    is_todo = kind == "todo";
                    not_run = dialect::reason_not_run(&message);
                }
                "system-out" | "system-err" if last.iter().any(Fail::lacks_body) => output.read(xml)?,
                _ => {}
            }
            Ok(())
        })?;

        let was_retried = !earlier.is_empty();
        let failure_marks = (last.len() + earlier.len()).max(usize::from(failed || is_risky)) as u64;
        let outcome = match (failed, was_retried, skipped) {
            // Node runs a test that is marked to do, and lets it fail.
            _ if is_todo => Outcome::Skipped,
            (true, ..) | (_, true, true) => Outcome::Failed,
            (_, true, _) => Outcome::Flaky,
            (.., true) => Outcome::Skipped,
            _ => Outcome::Passed,
        };
        let mut case = Self { test, outcome, failures: Vec::new(), failure_marks, was_retried, not_run };
        if matches!(outcome, Outcome::Failed | Outcome::Flaky) {
            case.add_failures(last, earlier, &output, suite);
        }
        Ok(case)
    }

    fn add_failures(&mut self, mut last: Vec<Fail>, earlier: Vec<Fail>, output: &Output, suite: &Suite) {
        // WebdriverIO writes an empty failure and then an error.
        if last.iter().any(Fail::says_something) {
            last.retain(Fail::says_something);
        }
        // The output belongs to the test, so it explains one failure at most.
        let mut output = if last.len() == 1 { output.best() } else { "" };
        for fail in last.into_iter().chain(earlier) {
            let mut tries = if suite.is_playwright { dialect::playwright_tries(&fail.body) } else { Vec::new() };
            if tries.is_empty() {
                tries.push(fail.into_failure(std::mem::take(&mut output)));
            } else if self.was_retried {
                // The later tries have elements of their own.
                tries.truncate(1);
            }
            self.failures.extend(tries);
        }
        if self.failures.is_empty() {
            self.failures.push(Failure::default());
        }
        if dialect::is_jvm_class_failure(&self.test, &self.failures[0]) {
            self.test = identity::test(self.test.id(), "", &self.test.suite, self.test.file.as_ref());
        }
    }

    pub fn into_result(self) -> TestResult {
        TestResult { test: self.test, outcome: self.outcome, failures: self.failures }
    }
}

/// Some runners give the outcome only as an attribute.
fn outcome_of(attribute: &str) -> Option<Outcome> {
    let is_any = |words: &[&str]| words.iter().any(|word| attribute.eq_ignore_ascii_case(word));
    if attribute.is_empty() {
        None
    } else if is_any(&["failed", "fail", "failure", "error", "errored", "broken", "timeout", "timedout", "aborted"]) {
        Some(Outcome::Failed)
    } else if is_any(&["skipped", "skip", "disabled", "notrun", "suppressed", "ignored", "pending", "untested"]) {
        Some(Outcome::Skipped)
    } else {
        None
    }
}

/// A `<failure>` or any of its kin.
pub struct Fail {
    kind: String,
    message: String,
    body: String,
    /// A retried try holds its own output.
    output: Output,
}

impl Fail {
    pub fn read(xml: &mut Xml) -> Result<Self, ReadError> {
        let [kind, message] = xml.attributes(["type", "message"])?.map(String::from);
        let (mut stack_trace, mut output) = (None, Output::default());
        let text = xml.text_and_children(|xml| {
            match xml.name() {
                "stackTrace" => stack_trace = Some(xml.text()?),
                "system-out" | "system-err" if stack_trace.is_none() => output.read(xml)?,
                _ => {}
            }
            Ok(())
        })?;
        Ok(Self { kind, message, body: stack_trace.unwrap_or(text), output })
    }

    fn lacks_body(&self) -> bool {
        self.body.trim().is_empty()
    }

    fn says_something(&self) -> bool {
        let is_empty = self.lacks_body() && self.kind.is_empty() && self.message.is_empty();
        !is_empty && !dialect::only_counts_subtests(&self.message)
    }

    /// What the test printed stands in for a missing body.
    pub fn into_failure(self, test_output: &str) -> Failure {
        let bodies = [&self.body, self.output.best(), test_output];
        let body = bodies.into_iter().find(|body| !body.trim().is_empty()).unwrap_or_default();
        Failure::new(&self.kind, &self.message, body)
    }
}

#[derive(Default)]
struct Output {
    out: String,
    err: String,
}

impl Output {
    fn read(&mut self, xml: &mut Xml) -> Result<(), ReadError> {
        let stream = if xml.name() == "system-err" { &mut self.err } else { &mut self.out };
        *stream = xml.text()?;
        Ok(())
    }

    fn best(&self) -> &str {
        if self.err.trim().is_empty() { &self.out } else { &self.err }
    }
}
