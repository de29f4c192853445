//! How often tests fail, with how sure that figure is.

use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;
use statrs::distribution::{Beta, ContinuousCDF};

use crate::fingerprint::Fingerprint;
use crate::history::{History, Observation, Reproduction, Series, flaky_failures};
use crate::report::{Outcome, Test};
use crate::results::Count;
use crate::results::TestKey;

/// A rate with its 95% Jeffreys interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Estimate {
    pub count: usize,
    pub of: usize,
    pub rate: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    pub fn of(count: usize, of: usize) -> Self {
        let posterior = Beta::new(count as f64 + 0.5, of.saturating_sub(count) as f64 + 0.5).ok();
        let quantile = |p| posterior.map_or(p, |beta| beta.inverse_cdf(p));
        let (low, high) =
            (if count == 0 { 0.0 } else { quantile(0.025) }, if count == of { 1.0 } else { quantile(0.975) });
        Self { count, of, rate: count as f64 / of.max(1) as f64, low, high }
    }
}

#[derive(Debug, Serialize)]
pub struct FlakyTest<'a> {
    pub test: &'a str,
    pub suite: &'a str,
    /// The cell where it is at its worst.
    pub cell: &'a str,
    #[serde(flatten)]
    pub flakes: Estimate,
}

/// Ranked by the interval's low end, so that one failure in two runs does not lead the list.
pub fn flakiest<'a>(tests: &'a [(TestKey, Test)], history: &'a History) -> Vec<FlakyTest<'a>> {
    let worst_cell = |(key, test): &'a (TestKey, Test)| {
        let by_cell = history.timeline(*key).into_iter().into_group_map_by(|seen| seen.cell);
        let rates = by_cell
            .into_iter()
            .sorted_by_key(|group| group.0)
            .filter_map(|(cell, seen)| Some((cell, flake_rate(&seen)?)));
        let (cell, flakes) = rates.max_by(|a, b| a.1.low.total_cmp(&b.1.low))?;
        Some(FlakyTest { test: test.id(), suite: &test.suite, cell, flakes })
    };
    tests.iter().filter_map(worst_cell).sorted_by(|a, b| b.flakes.low.total_cmp(&a.flakes.low)).collect()
}

/// A flake is a pass on retry anywhere, or a failure that comes and goes on the base branch. A failure on another
/// branch may be that branch's own, and counts neither way.
fn flake_rate(in_cell: &[Observation]) -> Option<Estimate> {
    let failed = |seen: &Observation| seen.outcome == Outcome::Failed;
    let on_base = in_cell.iter().filter(|seen| seen.run.is_on_base()).collect_vec();
    let flakes = flaky_failures(&on_base)
        + in_cell.iter().filter(|seen| seen.outcome == Outcome::Flaky && !seen.is_outage).count();
    (flakes > 0)
        .then(|| Estimate::of(flakes, in_cell.iter().filter(|seen| seen.run.is_on_base() || !failed(seen)).count()))
}

/// When a flake was seen to be gone: the time of the run by which it had passed too often in a row, in the cells where it
/// used to fail, for that to be luck.
pub fn fixed_at(timeline: &[Observation]) -> Option<Timestamp> {
    const MIN_FLAKES: usize = 3;
    const MIN_PASSES: usize = 10;
    const LUCK: f64 = 0.05;
    // A branch's own breakage says nothing of the flake.
    let counted = timeline.iter().filter(|seen| seen.run.is_on_base() || seen.outcome != Outcome::Failed);
    let has_failed = |seen: &Observation| matches!(seen.outcome, Outcome::Failed | Outcome::Flaky);
    let last = counted.clone().filter(|seen| has_failed(seen)).map(|seen| seen.run.at).max()?;
    let (mut flakes, mut runs, mut passes) = (0, 0, Vec::new());
    for in_cell in counted.cloned().into_group_map_by(|seen| seen.cell).into_values() {
        let Some(rate) = flake_rate(&in_cell) else { continue };
        let since = in_cell.iter().filter(|seen| seen.run.at > last && seen.outcome == Outcome::Passed);
        (flakes, runs) = (flakes + rate.count, runs + rate.of - since.clone().count());
        passes.extend(since.map(|seen| seen.run.at));
    }
    let needed = (LUCK.ln() / (1.0 - Estimate::of(flakes, runs).low).ln()).ceil() as usize;
    passes.into_iter().sorted().nth(needed.max(MIN_PASSES) - 1).filter(|_| flakes >= MIN_FLAKES)
}

#[derive(Debug, Serialize)]
pub struct TestHistory<'a> {
    pub test: &'a str,
    pub suite: &'a str,
    /// Flaky outcomes included, over runs and cells.
    pub failures: Estimate,
    /// Oldest first.
    pub outcomes: Vec<Seen<'a>>,
}

#[derive(Debug, Serialize)]
pub struct Seen<'a> {
    pub at: Timestamp,
    pub run: &'a str,
    pub commit: &'a str,
    pub branch: &'a str,
    pub cell: &'a str,
    pub runner: &'a str,
    pub outcome: Outcome,
    pub fingerprints: Vec<&'a Fingerprint>,
}

/// How one test did in a series of `flakeward stress`.
#[derive(Debug, Serialize)]
pub struct Repeats<'a> {
    pub at: Timestamp,
    pub commit: &'a str,
    pub branch: &'a str,
    pub cell: &'a str,
    #[serde(flatten)]
    pub count: Count,
    pub reproduction: Option<&'a Reproduction>,
}

impl<'a> Repeats<'a> {
    /// `series` has that test's findings only.
    pub fn of(Series { run, cell, repeats, findings, .. }: &'a Series) -> Self {
        let failures = findings.iter().flat_map(|finding| &finding.repeats).unique().count() as u32;
        let reproduction = findings.iter().find_map(|finding| finding.reproduction.as_ref());
        let count = Count { failures, runs: *repeats };
        Self { at: run.at, commit: &run.commit, branch: &run.branch, cell, count, reproduction }
    }
}

pub fn test_history<'a>((key, test): &'a (TestKey, Test), history: &'a History) -> TestHistory<'a> {
    let seen = |Observation { run, cell, runner, outcome, fingerprints, .. }: Observation<'a>| {
        let fingerprints = fingerprints.into_iter().unique().collect();
        Seen { at: run.at, run: &run.id, commit: &run.commit, branch: &run.branch, cell, runner, outcome, fingerprints }
    };
    let outcomes = history.timeline(*key).into_iter().map(seen).collect_vec();
    let failed = outcomes.iter().filter(|seen| seen.outcome != Outcome::Passed).count();
    TestHistory { test: test.id(), suite: &test.suite, failures: Estimate::of(failed, outcomes.len()), outcomes }
}
