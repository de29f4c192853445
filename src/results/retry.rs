//! Whether a test that failed was seen to pass. The run being judged and the history both ask this.

use itertools::Itertools;

use super::Round;

/// How the tests with one key ended in one part of a cell.
#[derive(Debug, Clone, Copy)]
pub struct TryResult<'a> {
    pub round: Round,
    pub job: &'a str,
    /// How many namesakes ran.
    pub tests: usize,
    /// Whether all of them passed in the end.
    pub passed: bool,
}

/// A pass beside a failure in the same round is a namesake's or another job's, and so may be a pass in another round
/// that ran fewer of them.
pub fn seen_to_pass(tries: &[TryResult]) -> bool {
    let rounds = tries.iter().into_group_map_by(|tried| tried.round);
    let passes =
        |round: &[&TryResult]| round.iter().filter(|tried| tried.passed).map(|tried| tried.tests).sum::<usize>();
    let is_retried_in = |round: &[&TryResult], failed: &TryResult| {
        if failed.job.is_empty() || round.iter().any(|tried| tried.job.is_empty()) {
            passes(round) >= failed.tests + passes(&rounds[&failed.round])
        } else {
            round.iter().any(|tried| tried.job == failed.job && tried.tests >= failed.tests)
        }
    };
    let clean = rounds.values().filter(|round| round.iter().all(|tried| tried.passed)).collect_vec();
    tries.iter().filter(|tried| !tried.passed).all(|failed| clean.iter().any(|round| is_retried_in(round, failed)))
}
