//! How readers add to a report, so that every format words the same fault in the same way.

use std::fmt::Display;

use super::error::ReadError;
use super::{Failure, Problem, Report, TestResult, identity};
use crate::text::count;

/// What a result takes beside its name, and a failure beside its texts, by the time that it is fingerprinted.
const RESULT_BYTES: usize = 128;
const FAILURE_BYTES: usize = 4096;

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
        let TestResult { test, failures, .. } = &result;
        let names = test.id().len() + test.suite.len() + test.file.as_deref().map_or(0, str::len);
        let failure = |it: &Failure| FAILURE_BYTES + names + it.kind.len() + it.message.len() + it.trace.len();
        if self.takes_room(RESULT_BYTES + names + failures.iter().map(failure).sum::<usize>()) {
            self.results.push(result);
        }
    }

    /// False once the room is used up. That is a problem, so what is dropped cannot pass for green.
    fn takes_room(&mut self, bytes: usize) -> bool {
        let Some(room) = self.room else { return true };
        self.room = Some(room.saturating_sub(bytes));
        if (1..=bytes).contains(&room) {
            self.problems.push(Problem::unreadable(format!("{}: {}", self.origin, ReadError::TooMuchAtOnce)));
        }
        room > bytes
    }

    fn add_problem(&mut self, problem: Problem) {
        if self.problems.last() != Some(&problem) && self.takes_room(problem.text.len()) {
            self.problems.push(problem);
        }
    }

    pub(super) fn add_unreadable(&mut self, why: impl Display) {
        self.add_problem(Problem::unreadable(format!("{}: {why}", self.origin)));
    }

    /// Records that the run broke outside any test: `what` happened, and `cause` is the runner's word on it.
    pub(super) fn add_broken_run(&mut self, what: impl Display, cause: Option<&Failure>) {
        let text = match cause.map(Failure::summary).filter(|summary| !summary.is_empty()) {
            Some(summary) => format!("{}: {what}: {summary}", self.origin),
            None => format!("{}: {what}", self.origin),
        };
        self.add_problem(Problem::broken_run(text));
    }

    pub(super) fn add_unexplained_failures(&mut self, suite: &str, failures: u64) {
        let failures = count(failures as usize, "failure");
        self.add_broken_run(format!("{suite} counts {failures} that no test explains; see the runner's log"), None);
    }

    pub(super) fn add_unrun_tests(&mut self, tests: u64) {
        self.add_broken_run(format!("the run stopped early, with {} left unrun", count(tests as usize, "test")), None);
    }
}
