//! One execution of the tests, masked and fingerprinted.

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::test_set::SuiteHash;
use super::{Slot, TestKey, TestSet, Trial};
use crate::fingerprint::Fingerprint;
use crate::fingerprint::trace::Trace;
use crate::mask::Masker;
use crate::report::{Failure, Outcome, Problem, Report, Test, TestResult};
use crate::text::{clip, clip_middle};
use jiff::Timestamp;

const MAX_MESSAGE_LEN: usize = 2_000;
const MAX_TRACE_LEN: usize = 16_000;
const MAX_NAME_LEN: usize = 200;
const EARLIER_TESTS: usize = 3;

#[derive(Debug, Clone, PartialEq)]
pub struct Part {
    pub slot: Slot,
    /// Every test that passed or failed, and a marker for each of their classes.
    pub ran: TestSet,
    pub skipped: TestSet,
    pub failures: Vec<FailureRecord>,
    pub problems: Vec<Problem>,
    /// Whether the command's exit status and log were seen. Without them a crash looks like a plain failure.
    pub has_exit_and_log: bool,
    /// Those that this execution began, by key.
    pub trials: Vec<Trial>,
}

/// One way in which one test failed in one part.
#[derive(Debug, Clone, PartialEq)]
pub struct FailureRecord {
    pub test: Test,
    pub key: TestKey,
    /// Tells apart failing tests that share a key.
    pub namesake: u32,
    pub fingerprint: Fingerprint,
    /// See [`Fingerprint::with_aliases`].
    pub aliases: Vec<Fingerprint>,
    /// Masked and capped.
    pub text: Failure,
    /// How many tries failed in this way.
    pub tries: u32,
    /// Whether the runner's own retry passed.
    pub recovered: bool,
}

impl Part {
    /// `problems` are those found beside the reports, in the command's exit status and log.
    pub fn new(
        slot: Slot,
        reports: &[Report],
        problems: Vec<Problem>,
        has_exit_and_log: bool,
        masker: &Masker,
    ) -> Self {
        let sorted: Vec<Sorted> = reports.par_iter().map(Sorted::of).collect();
        let mut namesakes = FxHashMap::<TestKey, u32>::default();
        let mut number = |key| *namesakes.entry(key).and_modify(|seen| *seen += 1).or_default();
        let failing: Vec<_> = sorted
            .iter()
            .flat_map(|s| &s.failing)
            .map(|&(key, result, earlier)| (key, number(key), result, earlier))
            .collect();
        let record = |&(key, namesake, result, earlier): &(_, _, _, _)| records(key, namesake, result, earlier, masker);
        let problems = reports.iter().flat_map(|report| report.problems.iter().cloned()).chain(problems);
        Self {
            slot,
            ran: TestSet::new(sorted.iter().map(|s| s.ran.as_slice()).collect_vec().concat()),
            skipped: TestSet::new(sorted.iter().flat_map(|s| &s.skipped).copied().collect()),
            failures: failing.par_iter().flat_map_iter(record).collect(),
            problems: problems.map(|problem| Problem { text: masker.mask(&problem.text), ..problem }).collect(),
            has_exit_and_log,
            trials: Vec::new(),
        }
    }
}

impl FailureRecord {
    /// Its own, then its aliases.
    pub fn fingerprints(&self) -> impl Iterator<Item = &Fingerprint> + Clone {
        std::iter::once(&self.fingerprint).chain(&self.aliases)
    }
}

/// One report's results by outcome.
#[derive(Default)]
struct Sorted<'a> {
    ran: Vec<TestKey>,
    skipped: Vec<TestKey>,
    /// Each with the results before it.
    failing: Vec<(TestKey, &'a TestResult, &'a [TestResult])>,
}

impl<'a> Sorted<'a> {
    fn of(report: &'a Report) -> Self {
        let mut sorted = Self::default();
        let one_class = |a: &TestResult, b: &TestResult| {
            a.test.class() == b.test.class() && a.test.suite == b.test.suite && a.test.file == b.test.file
        };
        for class in report.results.chunk_by(one_class) {
            let home = SuiteHash::of(&class[0].test);
            for result in class {
                let key = home.key(&result.test);
                match result.outcome {
                    Outcome::Skipped => sorted.skipped.push(key),
                    Outcome::Passed => sorted.ran.push(key),
                    Outcome::Failed | Outcome::Flaky => {
                        sorted.ran.push(key);
                        let place = report.results.element_offset(result).unwrap_or_default();
                        sorted.failing.push((key, result, &report.results[..place]));
                    }
                }
            }
            if class.iter().any(|result| result.outcome != Outcome::Skipped && !result.test.name().is_empty()) {
                sorted.ran.push(home.class_marker(&class[0].test));
            }
        }
        sorted
    }
}

fn records(
    key: TestKey,
    namesake: u32,
    result: &TestResult,
    earlier: &[TestResult],
    masker: &Masker,
) -> Vec<FailureRecord> {
    let earlier = earlier[earlier.len().saturating_sub(EARLIER_TESTS)..]
        .iter()
        .filter(|result| result.outcome != Outcome::Skipped);
    let earlier_tests = earlier.map(|result| clip(&masker.mask_name(result.test.id()), MAX_NAME_LEN)).join("\n");
    let test = &result.test;
    let file = test.file.as_deref().map(|file| masker.mask(file).into());
    let test = Test::new(
        &masker.mask_name(test.class()),
        &masker.mask_name(test.name()),
        masker.mask(&test.suite).into(),
        file,
    );
    // A failure that came with no text is a failure all the same.
    let textless = [Failure::default()];
    let mut records: Vec<FailureRecord> = Vec::new();
    for failure in if result.failures.is_empty() { &textless[..] } else { &result.failures } {
        let masked = masked(failure, masker);
        let (fingerprint, aliases) = Fingerprint::with_aliases(&Trace::parse(&masked));
        if let Some(same) = records.iter_mut().find(|record| record.fingerprint == fingerprint) {
            same.tries += 1;
            continue;
        }
        let text = Failure {
            kind: clip(&masked.kind, MAX_MESSAGE_LEN),
            message: clip(&masked.message, MAX_MESSAGE_LEN),
            trace: clip_middle(&masked.trace, MAX_TRACE_LEN),
            statement: masked.statement,
            earlier_tests: earlier_tests.clone(),
        };
        let recovered = result.outcome == Outcome::Flaky;
        records.push(FailureRecord {
            test: test.clone(),
            key,
            namesake,
            fingerprint,
            aliases,
            text,
            tries: 1,
            recovered,
        });
    }
    records
}

pub fn masked(Failure { kind, message, trace, statement, earlier_tests }: &Failure, masker: &Masker) -> Failure {
    Failure {
        kind: masker.mask(kind),
        message: masker.mask(message),
        trace: masker.mask(trace),
        statement: masker.mask(statement),
        earlier_tests: masker.mask(earlier_tests),
    }
}

/// All that one try of a pipeline run left.
pub struct Attempt {
    pub number: u32,
    pub ended: Timestamp,
    pub parts: Vec<Part>,
    /// The ids of the jobs that were read, on a forge where each job is retried by itself.
    pub jobs: Vec<u64>,
}

/// How much of a pipeline run the history has.
#[derive(Debug, Default)]
pub struct Recorded {
    pub attempts: Vec<u32>,
    pub jobs: Vec<u64>,
}
