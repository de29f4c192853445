//! Takes a run's shards, cells and attempts together.

use std::borrow::Cow;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::{FailureRecord, Part, TestKey, TestSet, Trial, TryResult, seen_to_pass};
use crate::fingerprint::Fingerprint;
use crate::report::{Failure, Outcome, Problem, ProblemKind, Test};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Run {
    pub summary: Summary,
    /// By test, cell and fingerprint.
    pub failures: Vec<TestFailure>,
    pub problems: Vec<Problem>,
    /// The cells that reported.
    pub cells: Vec<String>,
}

/// A test counts once in each cell.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Summary {
    pub tests: usize,
    pub passed: usize,
    pub failed: usize,
    pub flaky: usize,
    pub skipped: usize,
}

/// One way in which one test failed in one cell.
#[derive(Debug, Clone, PartialEq)]
pub struct TestFailure {
    pub test: Test,
    pub key: TestKey,
    pub cell: String,
    /// `Failed` or `Flaky`.
    pub outcome: Outcome,
    pub fingerprint: Fingerprint,
    /// See [`Fingerprint::with_aliases`].
    pub aliases: Vec<Fingerprint>,
    pub text: Failure,
    /// How many tries failed in this way.
    pub tries: u32,
    /// Whether the exit status and log were seen in every round where it failed.
    pub has_exit_and_log: bool,
    /// Of all the run's trials of this failure, the one that decides.
    pub trial: Option<Trial>,
}

impl TestFailure {
    /// Its own, then its aliases.
    pub fn fingerprints(&self) -> impl Iterator<Item = &Fingerprint> + Clone {
        std::iter::once(&self.fingerprint).chain(&self.aliases)
    }
}

impl Run {
    pub fn fold(parts: &[Part]) -> Self {
        let mut run = Self::default();
        for (cell, parts) in
            parts.iter().into_group_map_by(|part| &part.slot.cell).into_iter().sorted_by_key(|group| group.0)
        {
            run.add_cell(&parts);
            run.cells.push(cell.clone());
        }
        run.failures.sort_by(|a, b| (&a.test, &a.cell, &a.fingerprint).cmp(&(&b.test, &b.cell, &b.fingerprint)));
        let uncleared = parts.iter().filter(|part| !part.problems.is_empty() && !is_superseded(part, parts));
        run.problems = uncleared.flat_map(|part| part.problems.iter().cloned()).unique().collect();
        let is_empty =
            |part: &Part| part.ran.keys().is_empty() && part.skipped.keys().is_empty() && !is_superseded(part, parts);
        if (parts.is_empty() || parts.iter().any(is_empty)) && run.problems.is_empty() {
            let whose = if run.summary.tests == 0 { "the reports" } else { "one job's reports" };
            run.problems
                .push(Problem::broken_run(format!("{whose} hold no test: check the runner's filter and the path")));
        }
        run
    }

    fn add_cell(&mut self, parts: &[&Part]) {
        let mut by_test = BTreeMap::<TestKey, Vec<(&Part, &FailureRecord)>>::new();
        for &part in parts {
            for record in &part.failures {
                by_test.entry(record.key).or_default().push((part, record));
            }
        }
        let ran = union(parts.iter().map(|part| &part.ran));
        let mut passed = ran.tests();
        for (key, records) in by_test {
            passed = passed.saturating_sub(self.add_test(key, &records, parts));
        }
        let skipped = parts.iter().map(|part| skipped_throughout(part, &ran)).reduce(|a, b| a.union(&b));
        let summary = &mut self.summary;
        summary.passed += passed;
        summary.skipped += skipped.map_or(0, |test_set| test_set.keys().len());
        summary.tests = summary.passed + summary.failed + summary.flaky + summary.skipped;
    }

    /// Adds the failures of the tests that share `key`, and says how many tests those are.
    fn add_test(&mut self, key: TestKey, records: &[(&Part, &FailureRecord)], parts: &[&Part]) -> usize {
        let tries = parts.iter().filter_map(|&part| {
            let passed = records.iter().all(|(home, record)| !std::ptr::eq(*home, part) || record.recovered);
            let tests = part.ran.runs_of(key);
            (tests > 0).then_some(TryResult { round: part.slot.round(), job: &part.slot.job, tests, passed })
        });
        let seen_to_pass = seen_to_pass(&tries.collect_vec());

        let by_namesake = records.iter().into_group_map_by(|(_, record)| record.namesake);
        let tests = by_namesake.len();
        for (_, records) in by_namesake.into_iter().sorted_by_key(|group| group.0) {
            let is_flaky = seen_to_pass || records.iter().all(|(_, record)| record.recovered);
            *(if is_flaky { &mut self.summary.flaky } else { &mut self.summary.failed }) += 1;
            for alike in records.into_iter().into_group_map_by(|(_, record)| &record.fingerprint).into_values() {
                // A report that was stored twice, with and without its log, is still one round.
                let rounds = alike.iter().into_group_map_by(|(part, _)| part.slot.round());
                let (part, first) = alike[0];
                self.failures.push(TestFailure {
                    test: first.test.clone(),
                    key,
                    cell: part.slot.cell.clone(),
                    outcome: if is_flaky { Outcome::Flaky } else { Outcome::Failed },
                    fingerprint: first.fingerprint.clone(),
                    aliases: first.aliases.clone(),
                    text: first.text.clone(),
                    tries: rounds.values().map(|round| round[0].1.tries).sum(),
                    has_exit_and_log: rounds.values().all(|round| round.iter().any(|(part, _)| part.has_exit_and_log)),
                    trial: deciding_trial(first, parts),
                });
            }
        }
        tests
    }
}

fn union<'a>(test_sets: impl Iterator<Item = &'a TestSet>) -> Cow<'a, TestSet> {
    test_sets.map(Cow::Borrowed).tree_reduce(|a, b| Cow::Owned(a.union(&b))).unwrap_or_default()
}

/// The part's skipped tests, less those that another part ran.
fn skipped_throughout(part: &Part, ran: &TestSet) -> TestSet {
    TestSet::new(part.skipped.keys().iter().copied().filter(|&key| ran.count(key) == part.ran.count(key)).collect())
}

/// A job's problem stands until a later attempt of that very job runs as many tests, is watched as closely, and
/// ends without one. Shards share a cell, so a crash of a job that is unknown is never superseded.
fn is_superseded(part: &Part, parts: &[Part]) -> bool {
    // A job that left nothing to read did not say which cell it was.
    let has_no_cell = part.slot.cell.is_empty()
        && part.ran.tests() == 0
        && part.problems.iter().all(|problem| problem.kind != ProblemKind::UnreadableUpload);
    let same_job =
        |other: &&Part| other.slot.job == part.slot.job && (has_no_cell || other.slot.cell == part.slot.cell);
    let later = parts.iter().filter(same_job).filter(|other| other.slot.attempt > part.slot.attempt);
    let last_attempt = later.max_set_by_key(|other| other.slot.attempt);
    let is_sound = |other: &&Part| other.problems.is_empty() && (other.has_exit_and_log || !part.has_exit_and_log);
    // Only the doubt about its status is left, and whoever ran these very tests again has answered that.
    let ran_the_same = |other: &&Part| other.ran.union(&part.ran) == other.ran && is_sound(other);
    if part.problems.iter().all(|problem| problem.kind == ProblemKind::Unaccounted)
        && part.ran.tests() > 0
        && last_attempt.iter().any(ran_the_same)
    {
        return true;
    }
    let ran_as_much = last_attempt.iter().any(|other| other.ran.tests() >= part.ran.tests().max(1));
    !part.slot.job.is_empty() && ran_as_much && last_attempt.iter().all(is_sound)
}

/// One against the change stands, and else one that clears it. Any other says nothing once a later attempt has passed.
fn deciding_trial(failure: &FailureRecord, parts: &[&Part]) -> Option<Trial> {
    let of_test = |part: &&'_ Part| part.trials.binary_search_by_key(&failure.key.0, |trial| trial.key).ok();
    let trials = parts.iter().filter_map(|part| Some((part.slot.attempt, &part.trials[of_test(part)?])));
    let trials = trials.filter(|(_, trial)| trial.fingerprints.contains(&failure.fingerprint)).collect_vec();
    let passes =
        |part: &Part| part.ran.runs_of(failure.key) > 0 && part.failures.iter().all(|other| other.key != failure.key);
    let is_outdated = |attempt| parts.iter().any(|part| part.slot.attempt > attempt && passes(part));
    let against = trials
        .iter()
        .filter(|(_, trial)| trial.counts_against_the_change())
        .min_by_key(|(_, trial)| trial.finding as u8);
    let clearing = || trials.iter().find(|(_, trial)| trial.clears());
    let latest = || trials.iter().max_by_key(|(attempt, _)| attempt).filter(|(attempt, _)| !is_outdated(*attempt));
    against.or_else(clearing).or_else(latest).map(|&(_, trial)| trial.clone())
}
