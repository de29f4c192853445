//! Tells a failure that comes and goes from one that stayed until someone fixed it.

use itertools::Itertools;

use super::Observation;
use crate::fingerprint::Fingerprint;
use crate::report::Outcome;

/// This many base runs in a row is a breakage, and no part of a flake's rate.
pub const STEADY: usize = 3;

/// One cell's runs on the base branch, oldest first, as they bear on one fingerprint.
pub(super) struct BaseLine<'a> {
    pub runs: Vec<&'a Observation<'a>>,
    pub fingerprint: &'a Fingerprint,
}

impl<'a> BaseLine<'a> {
    /// Whether it failed once between two passes, or failed on a commit that also passed. Two failures in a row
    /// prove nothing: that is also how a quickly reverted bug looks.
    pub fn came_and_went(&self) -> bool {
        let passed = |seen: &Observation| seen.outcome != Outcome::Failed;
        let passed_on =
            |commit: &str| !commit.is_empty() && self.runs.iter().any(|seen| seen.run.commit == commit && passed(seen));
        let is_lone =
            |three: &[&Observation]| passed(three[0]) && three[1].is_stuck_on(self.fingerprint) && passed(three[2]);
        self.runs.windows(3).any(is_lone)
            || self.runs.iter().any(|seen| seen.is_stuck_on(self.fingerprint) && passed_on(&seen.run.commit))
    }

    /// The latest runs, as long as all of them failed in this way.
    pub fn open_streak(&self) -> &[&'a Observation<'a>] {
        &self.runs[self.runs.len() - trailing(&self.runs, |seen| seen.is_stuck_on(self.fingerprint))..]
    }

    /// How often it struck, breakages and the open streak aside.
    pub fn strikes(&self) -> usize {
        let closed = &self.runs[..self.runs.len() - self.open_streak().len()];
        let stretches = closed.chunk_by(|a, b| a.is_stuck_on(self.fingerprint) && b.is_stuck_on(self.fingerprint));
        stretches.filter(|runs| runs.len() < STEADY).flatten().filter(|seen| seen.shows(self.fingerprint)).count()
    }
}

/// How many items at the end all fit.
pub(super) fn trailing<T>(items: &[T], fits: impl Fn(&T) -> bool) -> usize {
    items.iter().rev().take_while(|item| fits(item)).count()
}

/// Whether the last stretch of failures follows a quiet so long that the rate before it cannot explain it.
/// `struck` says for each run, oldest first, whether it had the failure.
pub fn came_back(struck: &[bool]) -> bool {
    const TOO_UNLIKELY: f64 = 0.001;
    let hits = struck.iter().positions(|&hit| hit).collect_vec();
    let mut gaps = hits.iter().tuple_windows().enumerate().skip(1);
    gaps.any(|(earlier, (before, after))| {
        let rate = earlier as f64 / (before - hits[0] + 1) as f64;
        (1.0 - rate).powi((after - before - 1) as i32) < TOO_UNLIKELY
    })
}
