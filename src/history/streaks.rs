//! Tells a failure that comes and goes from one that stayed until someone fixed it.

use itertools::Itertools;

use super::Observation;
use crate::fingerprint::Fingerprint;
use crate::report::Outcome;
use rustc_hash::FxHashSet;

/// Fewer base runs in a row than this are never called a breakage.
pub const STEADY: usize = 3;

/// One cell's runs on the base branch, oldest first, as they bear on one fingerprint.
pub(super) struct BaseLine<'a> {
    pub runs: Vec<&'a Observation<'a>>,
    pub fingerprint: &'a Fingerprint,
}

impl<'a> BaseLine<'a> {
    /// Whether it failed once between two passes and was not reverted, or failed on a commit that also passed. Two
    /// failures in a row prove nothing: that is also how a bug that was soon fixed looks.
    pub fn came_and_went(&self) -> bool {
        let passed = |seen: &Observation| seen.outcome != Outcome::Failed;
        let struck = |seen: &Observation| seen.is_stuck_on(self.fingerprint) && !seen.is_outage;
        let is_lone = |[before, seen, after]: &[&Observation; 3]| {
            passed(before)
                && struck(seen)
                && passed(after)
                && !seen.run.lineage.was_reverted(&before.run.lineage, &after.run.lineage)
        };
        let passed_on_its_commit = || {
            let commits: FxHashSet<&str> =
                self.runs.iter().filter(|seen| struck(seen)).map(|seen| seen.run.commit.as_str()).collect();
            self.runs
                .iter()
                .any(|seen| passed(seen) && !seen.run.commit.is_empty() && commits.contains(seen.run.commit.as_str()))
        };
        self.runs.array_windows().any(is_lone) || passed_on_its_commit()
    }

    /// For each run, and last for the one being judged, whether it had the failure.
    pub fn failed(&self) -> Vec<bool> {
        self.runs.iter().map(|seen| seen.shows(self.fingerprint)).chain([true]).collect()
    }

    /// For how many runs it has stayed away, if that is too many for its earlier rate.
    pub fn fixed_for(&self) -> Option<usize> {
        unexplained_quiets(&self.failed()).last().flatten()
    }

    /// When the last quiet ended that was too long for its earlier rate.
    pub fn last_fixed(&self) -> Option<jiff::Timestamp> {
        let failed = self.failed();
        let returns = failed.iter().positions(|&hit| hit).skip(1).zip(unexplained_quiets(&failed));
        returns.filter(|(_, quiet)| quiet.is_some()).last().map(|(index, _)| self.runs[index - 1].run.at)
    }

    /// The latest runs, as long as all of them failed in this way.
    pub fn open_streak(&self) -> &[&'a Observation<'a>] {
        &self.runs[self.runs.len() - trailing(&self.runs, |seen| seen.is_stuck_on(self.fingerprint))..]
    }

    /// The runs that it struck as a flake. The open streak is left out, and so is any streak that is too long for its
    /// rate in the other runs.
    pub fn failures(&self) -> Vec<&'a Observation<'a>> {
        const BY_CHANCE: f64 = 0.05;
        let closed = &self.runs[..self.runs.len() - self.open_streak().len()];
        let failed = closed.iter().filter(|seen| seen.shows(self.fingerprint)).count();
        let is_breakage = |streak: usize| {
            let rate_elsewhere = || (failed - streak) as f64 / (closed.len() - streak).max(1) as f64;
            streak >= STEADY && closed.len() as f64 * rate_elsewhere().powf(streak as f64) < BY_CHANCE
        };
        let stretches = closed.chunk_by(|a, b| a.is_stuck_on(self.fingerprint) && b.is_stuck_on(self.fingerprint));
        stretches
            .filter(|runs| !is_breakage(runs.len()))
            .flatten()
            .copied()
            .filter(|seen| seen.shows(self.fingerprint) && !seen.is_outage)
            .collect()
    }
}

/// In how many of one cell's base runs a test failed, never passing, in a way that is known to come and go.
pub fn flaky_failures<'a>(on_base: &[&'a Observation<'a>]) -> usize {
    let ways = on_base.iter().flat_map(|seen| &seen.fingerprints).unique();
    let lines =
        ways.map(|fingerprint| BaseLine { runs: on_base.to_vec(), fingerprint }).filter(BaseLine::came_and_went);
    lines
        .flat_map(|line| line.failures())
        .filter(|seen| seen.outcome == Outcome::Failed)
        .unique_by(|seen| &seen.run.id)
        .count()
}

/// How many items at the end all fit.
pub(super) fn trailing<T>(items: &[T], fits: impl Fn(&T) -> bool) -> usize {
    items.iter().rev().take_while(|item| fits(item)).count()
}

/// Whether it ever returned after a quiet that the rate before it cannot explain. `failed` says for each run, oldest
/// first, whether it had the failure.
pub fn came_back(failed: &[bool]) -> bool {
    unexplained_quiets(failed).any(|quiet| quiet.is_some())
}

/// For each gap between two strikes, its length if it is too long to be chance.
fn unexplained_quiets(failed: &[bool]) -> impl Iterator<Item = Option<usize>> {
    const TOO_UNLIKELY: f64 = 0.001;
    let first = failed.iter().position(|&hit| hit).unwrap_or(0);
    failed.iter().positions(|&hit| hit).tuple_windows().enumerate().map(move |(earlier, (before, after))| {
        let (rate, quiet) = (earlier as f64 / (before - first + 1) as f64, after - before - 1);
        ((1.0 - rate).powf(quiet as f64) < TOO_UNLIKELY).then_some(quiet)
    })
}
