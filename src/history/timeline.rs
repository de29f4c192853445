//! Earlier runs, and one test's outcomes in them.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::fingerprint::Fingerprint;
use crate::report::Outcome;
use crate::results::{Round, RunInfo, TestKey, Trial, TryResult, seen_to_pass};

/// When so many tests of other classes failed alike in a run, the fault was none of theirs.
pub const OUTAGE_TESTS: usize = 10;

/// Earlier runs, as far as they concern the tests that were asked about.
#[derive(Debug, Default)]
pub struct History {
    pub runs: Vec<RunInfo>,
    /// Oldest run first, and within a run by cell.
    pub parts: Vec<RecordedPart>,
    /// For each distinct test set, those of the tests that it holds, and how many namesakes of each.
    pub test_sets: Vec<FxHashMap<TestKey, usize>>,
    pub failures: FxHashMap<TestKey, Vec<RecordedFailure>>,
    /// By test, and by index into the parts.
    pub trials: FxHashMap<(TestKey, usize), Trial>,
}

#[derive(Debug)]
pub struct RecordedPart {
    /// An index into the runs.
    pub run: usize,
    /// An index into the test sets.
    pub test_set: usize,
    pub cell: String,
    pub round: Round,
    pub job: String,
    pub runner: String,
}

#[derive(Debug)]
pub struct RecordedFailure {
    /// An index into the parts.
    pub part: usize,
    pub fingerprint: Fingerprint,
    pub recovered: bool,
    pub in_outage: bool,
}

/// How a test ended in one run and cell.
#[derive(Debug, Clone)]
pub struct Observation<'a> {
    pub run: &'a RunInfo,
    pub cell: &'a str,
    pub runner: &'a str,
    pub outcome: Outcome,
    /// The ways in which it failed.
    pub fingerprints: Vec<&'a Fingerprint>,
    pub trials: Vec<&'a Trial>,
    /// Whether it failed only as part of an outage, which says nothing of the test.
    pub is_outage: bool,
}

impl Observation<'_> {
    /// Failed in this way, whether or not it then passed.
    pub fn shows(&self, fingerprint: &Fingerprint) -> bool {
        !fingerprint.is_blind() && self.fingerprints.contains(&fingerprint)
    }

    /// Whether a trial cleared it of this failure.
    pub fn was_cleared_of(&self, fingerprint: &Fingerprint) -> bool {
        !self.is_blamed()
            && self.shows(fingerprint)
            && self.trials.iter().any(|trial| trial.clears() && trial.fingerprints.contains(fingerprint))
    }

    /// Whether a trial suggests that its own change made it fail. Its passes then say nothing of other changes.
    pub fn is_blamed(&self) -> bool {
        self.trials.iter().any(|trial| trial.counts_against_the_change())
    }

    /// Failed in this way and never passed.
    pub fn is_stuck_on(&self, fingerprint: &Fingerprint) -> bool {
        self.outcome == Outcome::Failed && self.shows(fingerprint)
    }
}

impl History {
    /// Oldest first. A run that skipped the test, or did not have it, is left out.
    pub fn timeline(&self, test: TestKey) -> Vec<Observation<'_>> {
        let mut failures = FxHashMap::<usize, Vec<&RecordedFailure>>::default();
        for failure in self.failures.get(&test).into_iter().flatten() {
            failures.entry(failure.part).or_default().push(failure);
        }
        let held = self.test_sets.iter().map(|test_set| test_set.get(&test).copied().unwrap_or(0)).collect_vec();
        let ran = self.parts.iter().enumerate().filter(|(_, part)| held[part.test_set] > 0).collect_vec();
        let together = ran.chunk_by(|(_, a), (_, b)| (a.run, &a.cell) == (b.run, &b.cell));
        together.map(|parts| self.observe(test, parts, &held, &failures)).collect()
    }

    fn observe<'a>(
        &'a self,
        test: TestKey,
        parts: &[(usize, &'a RecordedPart)],
        held: &[usize],
        failures: &FxHashMap<usize, Vec<&'a RecordedFailure>>,
    ) -> Observation<'a> {
        let failures_in = |index: &usize| failures.get(index).into_iter().flatten();
        let fingerprints = parts.iter().flat_map(|(index, _)| failures_in(index)).map(|f| &f.fingerprint).collect_vec();
        let tried = |(index, part): &(usize, &'a RecordedPart)| TryResult {
            round: part.round,
            job: &part.job,
            tests: held[part.test_set],
            passed: failures_in(index).all(|f| f.recovered),
        };
        let outcome = if fingerprints.is_empty() {
            Outcome::Passed
        } else if seen_to_pass(&parts.iter().map(tried).collect_vec()) {
            Outcome::Flaky
        } else {
            Outcome::Failed
        };
        let (_, part) = parts.iter().find(|(index, _)| failures.contains_key(index)).unwrap_or(&parts[0]);
        Observation {
            run: &self.runs[part.run],
            cell: &part.cell,
            runner: &part.runner,
            outcome,
            is_outage: outcome != Outcome::Passed
                && parts.iter().flat_map(|(index, _)| failures_in(index)).all(|f| f.in_outage),
            fingerprints,
            trials: parts.iter().filter_map(|(index, _)| self.trials.get(&(test, *index))).collect(),
        }
    }
}
