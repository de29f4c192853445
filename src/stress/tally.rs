//! The outcomes of the runs in one setting. Pure.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Repeat;
use crate::fingerprint::Fingerprint;
use crate::report::{Outcome, Problem, Test};
use crate::results::Count;
use crate::results::{TestFailure, TestKey, TestSet};

#[derive(Debug, Clone, Default)]
pub struct Tally {
    pub runs: u32,
    /// The runs that had a problem.
    pub broken: u32,
    /// In how many runs each problem came up.
    pub problems: BTreeMap<Problem, u32>,
    pub tests: BTreeMap<TestKey, Test>,
    pub modes: BTreeMap<(TestKey, Fingerprint), FailureMode>,
    failures: FxHashMap<TestKey, u32>,
    passes: FxHashMap<TestKey, Passes>,
}

/// One way in which one test failed.
#[derive(Debug, Clone)]
pub struct FailureMode {
    /// The first time that it did.
    pub failure: TestFailure,
    /// The runs that had it, counted from 1.
    pub runs: Vec<u32>,
    passed_on_retry: bool,
}

#[derive(Debug, Clone, Copy, Default)]
struct Passes {
    count: u32,
    latest: u32,
}

impl Tally {
    pub fn add(&mut self, repeat: &Repeat) {
        self.runs += 1;
        self.broken += u32::from(!repeat.is_sound());
        for problem in &repeat.problems {
            *self.problems.entry(problem.clone()).or_default() += 1;
        }
        for test in &repeat.tests {
            self.tests.entry(TestKey::of(test)).or_insert_with(|| test.clone());
        }
        for failure in repeat.failures.iter().unique_by(|failure| (failure.key, &failure.fingerprint)) {
            let new = || FailureMode { failure: failure.clone(), runs: Vec::new(), passed_on_retry: false };
            let mode = self.modes.entry((failure.key, failure.fingerprint.clone())).or_insert_with(new);
            mode.runs.push(self.runs);
            mode.passed_on_retry |= repeat.is_sound() && failure.outcome == Outcome::Flaky;
        }
        let failed = repeat.failures.iter().map(|failure| failure.key).unique().collect_vec();
        failed.iter().for_each(|&key| *self.failures.entry(key).or_default() += 1);
        if repeat.is_sound() {
            let failed: FxHashSet<_> = failed.iter().flat_map(|&key| [key, key.marker()]).collect();
            for &key in repeat.ran.keys().iter().dedup().filter(|key| !failed.contains(key)) {
                let passes = self.passes.entry(key).or_default();
                *passes = Passes { count: passes.count + 1, latest: self.runs };
            }
        }
    }

    /// Of the runs in which the test failed or passed. A broken run can show a failure, but never a pass.
    pub fn count(&self, test: TestKey) -> Count {
        let failures = self.failures.get(&test).copied().unwrap_or_default();
        Count { failures, runs: failures + self.passes(test).count }
    }

    /// Whether the test passed after it had failed in this way. Passes that only came before may have been spoilt
    /// for good by something that the runs left behind.
    pub fn recovered(&self, mode: &FailureMode) -> bool {
        mode.passed_on_retry || mode.runs.first().is_some_and(|&first| self.passes(mode.failure.key).latest > first)
    }

    pub fn failed_tests(&self) -> impl Iterator<Item = TestKey> {
        self.modes.keys().map(|(key, _)| *key).dedup()
    }

    pub fn modes_of(&self, test: TestKey) -> impl Iterator<Item = &FailureMode> {
        let first = (test, Fingerprint::from(String::new()));
        self.modes.range(first..).map(|(_, mode)| mode).take_while(move |mode| mode.failure.key == test)
    }

    /// Every test that has an outcome.
    pub fn test_set(&self) -> TestSet {
        TestSet::new(self.passes.keys().chain(self.failures.keys()).copied().unique().collect())
    }

    /// The tests that `name` stands for: those with that very id, or else those whose id holds it.
    pub fn tests_named(&self, name: &str) -> Vec<&Test> {
        let (exact, part) = (self.tests.values().filter(|test| test.id() == name).collect_vec(), name.to_lowercase());
        let partial = || self.tests.values().filter(|test| test.id().to_lowercase().contains(part.trim())).collect();
        if exact.is_empty() { partial() } else { exact }
    }

    /// A class's set-up is reported only when it fails, so its passes are those of the class's marker.
    fn passes(&self, test: TestKey) -> Passes {
        self.passes.get(&test).or_else(|| self.passes.get(&test.marker())).copied().unwrap_or_default()
    }
}
