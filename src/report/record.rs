//! How readers add to a report, so that every format words the same fault in the same way.

use std::fmt::Display;

use super::{Failure, Problem, Report, TestResult, identity};
use crate::text::count;

impl Report {
    pub(super) fn new(origin: &str) -> Self {
        Self { origin: origin.to_owned(), ..Self::default() }
    }

    pub(super) fn unreadable(origin: &str, why: impl Display) -> Self {
        let mut report = Self::new(origin);
        report.add_unreadable(why);
        report
    }

    /// An entry with no name is dropped, unless it failed.
    pub(super) fn add(&mut self, mut result: TestResult) {
        let test = &result.test;
        if test.name().is_empty() && result.failures.is_empty() {
            return;
        }
        if test.id().is_empty() {
            let class = if test.suite.is_empty() { "(unnamed)" } else { &test.suite };
            result.test = identity::test(class, "", &test.suite, test.file.as_ref());
        }
        self.results.push(result);
    }

    pub(super) fn add_unreadable(&mut self, why: impl Display) {
        self.problems.push(Problem::unreadable(format!("{}: {why}", self.origin)));
    }

    /// Records that the run broke outside any test: `what` happened, and `cause` is the runner's word on it.
    pub(super) fn add_broken_run(&mut self, what: impl Display, cause: Option<&Failure>) {
        let text = match cause.map(Failure::summary).filter(|summary| !summary.is_empty()) {
            Some(summary) => format!("{}: {what}: {summary}", self.origin),
            None => format!("{}: {what}", self.origin),
        };
        let problem = Problem::broken_run(text);
        if self.problems.last() != Some(&problem) {
            self.problems.push(problem);
        }
    }

    pub(super) fn add_unexplained_failures(&mut self, suite: &str, failures: u64) {
        let failures = count(failures as usize, "failure");
        self.add_broken_run(format!("{suite} counts {failures} that no test explains; see the runner's log"), None);
    }

    pub(super) fn add_unrun_tests(&mut self, tests: u64) {
        self.add_broken_run(format!("the run stopped early, with {} left unrun", count(tests as usize, "test")), None);
    }
}
