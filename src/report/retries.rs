//! Folds the entries of runners that write each try as a test of its own.

use rustc_hash::FxHashMap;

use super::{Outcome, TestResult};

/// Joins each later entry for a test into its first one.
pub fn fold(entries: Vec<TestResult>, join: impl Fn(&mut TestResult, TestResult)) -> Vec<TestResult> {
    let mut places = FxHashMap::default();
    places.reserve(entries.len());
    let place_of = |test| {
        let next = places.len();
        *places.entry(test).or_insert(next)
    };
    let places: Vec<usize> = entries.iter().map(|entry| &entry.test).map(place_of).collect();
    let mut results = Vec::with_capacity(entries.len());
    for (entry, place) in entries.into_iter().zip(places) {
        match results.get_mut(place) {
            Some(first) => join(first, entry),
            None => results.push(entry),
        }
    }
    results
}

/// Two tries of one test: a failure and a pass make it flaky.
pub fn join_tries(result: &mut TestResult, next: TestResult) {
    result.outcome = match (result.outcome, next.outcome) {
        (outcome, Outcome::Skipped) | (Outcome::Skipped, outcome) => outcome,
        (first, second) if first == second => first,
        _ => Outcome::Flaky,
    };
    result.failures.extend(next.failures);
}

/// Two entries that may not be tries of one test: a pass does not soften a failure.
pub fn join_worst(result: &mut TestResult, next: TestResult) {
    result.outcome = std::cmp::max_by_key(result.outcome, next.outcome, |outcome| severity(*outcome));
    result.failures.extend(next.failures);
}

pub fn severity(outcome: Outcome) -> u8 {
    match outcome {
        Outcome::Skipped => 0,
        Outcome::Passed => 1,
        Outcome::Flaky => 2,
        Outcome::Failed => 3,
    }
}
