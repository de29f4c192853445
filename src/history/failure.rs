//! One failure, weighed against its test's timeline.

use itertools::Itertools;
use jiff::Timestamp;
use serde::Deserialize;

use super::blame::{Background, OwnRuns, blame, chance_of_repeating};
use super::streaks::{BaseLine, STEADY, came_back, trailing};
use super::{Observation, Reproduction, StressEvidence, change};
use crate::calendar::days_before;
use crate::fingerprint::Fingerprint;
use crate::report::Outcome;
use crate::results::{Count, RunInfo, TestFailure, Trial, chance_of_gap};
use rustc_hash::FxHashMap;

const RECENT_OUTCOMES: usize = 20;
/// With so many other changes, one failure is under 2%, and a rate of 20% is ten of them.
const ENOUGH_CHANGES: usize = 50;
/// What the base branch is doing now, against which a change's pushes are held as well.
const LATEST_BASE_RUNS: usize = 10;
const EARLIER_FAILURES: usize = 10;

/// A known flake stops being proof when its repeats are less likely than this, or its blame is higher than that.
const UNEXPLAINED: f64 = 0.05;
const BLAMED: f64 = 0.8;

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Windows {
    pub proof_days: u16,
    pub rate_days: u16,
}

#[derive(Debug, Clone, PartialEq)]
pub struct FailureHistory {
    pub pattern: FailurePattern,
    /// Whether any other change, or the base branch, has had this failure.
    pub seen_outside_change: bool,
    pub rate: Rate,
    /// `None` when there is no history to go by.
    pub blame: Option<f64>,
    /// Whether it had been fixed on the base branch, to judge by how long it stayed away.
    pub came_back: bool,
    /// The test's last outcomes in this cell, on the base branch and in this change, oldest first.
    pub recent: Vec<Mark>,
    /// The last times that it had this failure, in any cell, where `recent` does not show them.
    pub earlier_failures: Vec<Mark>,
    /// The cells that have had this failure before.
    pub failing_cells: Vec<String>,
    pub reproduction: Option<Reproduction>,
    /// For how many days it has been cleared by trials, since it was last fixed.
    pub cleared_for_days: Option<i64>,
    /// Whether the test has failed this change's latest pushes far more often than it fails the base branch.
    pub is_steady_here: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum FailurePattern {
    /// The test has not passed in this cell before.
    NoHistory,
    /// The test has been passing, and this failure was never seen to come and go.
    New { passes: usize, last_seen: Option<Timestamp> },
    /// The latest runs of the base branch all failed: in this way, or in another.
    BrokenOnBase { runs: usize, since_commit: String, since: Timestamp, in_this_way: bool },
    /// Outside this change it failed in this way and recovered, and now it does no more than that: proof.
    KnownFlake { base_failures: usize, base_runs: usize, first_seen: Timestamp },
    /// A known flake, but more often than its past explains.
    Repeating { failures: usize, runs: usize, usual_rate: f64 },
}

/// Each change casts one vote, split by how its runs ended.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rate {
    pub failed: f64,
    pub changes: usize,
    /// How far back the changes go.
    pub days: i64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Mark {
    pub at: Timestamp,
    pub outcome: Outcome,
    pub branch: String,
    pub runner: String,
}

impl Rate {
    /// The repeats of a trial that cleared the change are a fair sample too, and on the first day the only one.
    fn with_trial(self, trial: Option<&Trial>) -> Self {
        let counts = trial.filter(|trial| trial.clears()).into_iter().flat_map(|trial| [trial.change, trial.base]);
        counts.fold(self, |rate, count| Self {
            failed: rate.failed + f64::from(count.failures),
            changes: rate.changes + count.runs as usize,
            ..rate
        })
    }

    /// Whether there are more than a handful of changes to go by, and more than a few failures.
    pub fn is_telling(self) -> bool {
        self.changes >= 10 && self.failed >= 4.0
    }

    pub fn share(self) -> f64 {
        self.failed / self.changes.max(1) as f64
    }
}

impl Windows {
    pub fn proof_starts(self, now: Timestamp) -> Timestamp {
        days_before(now, self.proof_days)
    }
}

impl FailureHistory {
    /// `timeline` is the test's, and counts up to `run`. `other_cells` counts where else in the run it is stuck alike.
    pub fn of(
        failure: &TestFailure,
        other_cells: u32,
        run: &RunInfo,
        timeline: &[Observation],
        stressed: StressEvidence,
        windows: Windows,
    ) -> Self {
        let start = windows.proof_starts(run.at);
        let (first, end) = (
            timeline.partition_point(|seen| seen.run.at < start),
            timeline.partition_point(|seen| seen.run.at <= run.at),
        );
        let timeline = timeline.get(first..end).unwrap_or_default();
        let renamed = without_aliases(failure, timeline);
        let known = renamed.as_deref().unwrap_or(timeline).iter().filter(|seen| seen.run.id != run.id).collect_vec();
        let (own, mut outside) = change::split(run, &known);
        outside.retain(|seen| seen.run.is_trusted() && (seen.run.is_on_base() || !seen.is_blamed()));
        // Of an outage only this counts: that it may still be going on.
        outside.retain(|seen| !seen.is_outage || seen.run.is_on_base() && seen.outcome == Outcome::Failed);
        let view =
            Timeline { failure, base: base_branch(run, &outside), own, outside, under_stress: stressed.came_and_went };
        let base = view.base_line(&failure.cell);
        let (pattern, blame) = view.weigh(&base, other_cells);
        let recent = base.runs.iter().copied().merge_by(view.own_here(), |a, b| a.run.at <= b.run.at);
        let recent = recent.tail(RECENT_OUTCOMES).collect_vec();
        let earlier = view.failures_outside().filter(|seen| !recent.iter().any(|shown| std::ptr::eq(*shown, *seen)));
        Self {
            pattern,
            earlier_failures: earlier.tail(EARLIER_FAILURES).map(Mark::of).collect(),
            seen_outside_change: view.failures_outside().any(|seen| !seen.is_outage)
                || !base.open_streak().is_empty()
                || view.under_stress.is_some(),
            rate: view.rate(run.at, windows).with_trial(failure.trial.as_ref()),
            cleared_for_days: view.first_cleared(&base).map(|at| run.at.duration_since(at).as_hours() / 24),
            is_steady_here: !run.is_on_base() && view.is_steady_here(&base),
            blame,
            came_back: came_back(&base.failed()),
            recent: recent.into_iter().map(Mark::of).collect(),
            failing_cells: view.failures_outside().map(|seen| seen.cell).unique().map(String::from).collect(),
            reproduction: stressed.reproduction.cloned(),
        }
    }
}

impl Mark {
    fn of(seen: &Observation) -> Self {
        Self { at: seen.run.at, outcome: seen.outcome, branch: seen.run.branch.clone(), runner: seen.runner.into() }
    }
}

/// The timeline, split so that the change being judged cannot vouch for itself.
struct Timeline<'a> {
    failure: &'a TestFailure,
    base: &'a str,
    own: Vec<&'a Observation<'a>>,
    outside: Vec<&'a Observation<'a>>,
    /// When repeats of the base branch showed it come and go. They are in no rate.
    under_stress: Option<Timestamp>,
}

impl<'a> Timeline<'a> {
    fn own_here(&self) -> impl Iterator<Item = &'a Observation<'a>> {
        self.own.iter().copied().filter(|seen| seen.cell == self.failure.cell)
    }

    fn outside_here(&self) -> impl Iterator<Item = &'a Observation<'a>> {
        self.outside.iter().copied().filter(|seen| seen.cell == self.failure.cell)
    }

    fn failures_outside(&self) -> impl Iterator<Item = &'a Observation<'a>> {
        self.outside.iter().copied().filter(|seen| seen.shows(&self.failure.fingerprint))
    }

    fn on_base(&self) -> impl Iterator<Item = &'a Observation<'a>> {
        self.outside.iter().copied().filter(|seen| seen.run.is_on_base() && seen.run.branch == self.base)
    }

    fn base_line(&self, cell: &str) -> BaseLine<'a> {
        BaseLine {
            runs: self.on_base().filter(|seen| seen.cell == cell).collect(),
            fingerprint: &self.failure.fingerprint,
        }
    }

    /// Another change's failure that went away on its next push was probably fixed, so off the base branch only a
    /// pass in the same run counts. Recovery is always within one cell.
    fn came_and_went(&self) -> bool {
        self.failures_outside().any(|seen| seen.outcome == Outcome::Flaky)
            || self.failures_outside().map(|seen| seen.cell).unique().any(|cell| self.base_line(cell).came_and_went())
    }

    fn first_cleared(&self, base: &BaseLine) -> Option<Timestamp> {
        let last_fixed = base.last_fixed();
        let seen =
            self.outside.iter().chain(&self.own).filter(|seen| seen.run.is_trusted() && Some(seen.run.at) > last_fixed);
        seen.filter(|seen| seen.was_cleared_of(&self.failure.fingerprint)).map(|seen| seen.run.at).min()
    }

    /// How often it strikes a run of this cell. One strike is taken for granted, as it may have been in another.
    fn flake_rate(&self, base: &BaseLine) -> f64 {
        let elsewhere =
            self.outside_here().filter(|seen| !seen.run.is_on_base()).into_group_map_by(|seen| seen.run.change());
        let recovered = |seen: &Observation| seen.outcome == Outcome::Flaky && seen.shows(&self.failure.fingerprint);
        let failures =
            base.failures().len() as f64 + elsewhere.values().map(|runs| share(runs, recovered)).sum::<f64>();
        let in_cell = base.runs.len() + elsewhere.len();
        let anywhere = || self.outside.iter().map(|seen| seen.run.change()).unique().count();
        if failures > 0.0 { failures / (in_cell + 1) as f64 } else { 1.0 / (anywhere() + 1) as f64 }
    }

    /// Over the policy's days, or as much further back as it takes to have enough changes.
    fn rate(&self, now: Timestamp, windows: Windows) -> Rate {
        let (mut changes, mut start) = (FxHashMap::<_, Count>::default(), days_before(now, windows.rate_days));
        for seen in self.outside.iter().rev().filter(|seen| seen.cell == self.failure.cell && !seen.is_outage) {
            if seen.run.at < start && changes.len() >= ENOUGH_CHANGES {
                break;
            }
            start = start.min(seen.run.at);
            changes.entry(seen.run.change()).or_default().add(seen.outcome != Outcome::Passed);
        }
        let votes =
            changes.values().filter(|count| count.failures > 0).map(|count| count.share()).sorted_by(f64::total_cmp);
        Rate {
            failed: 1.0 + votes.sum::<f64>(),
            changes: 1 + changes.len(),
            days: now.duration_since(start).as_hours() / 24,
        }
    }

    fn is_steady_here(&self, base: &BaseLine) -> bool {
        let pushes = self.own_here().collect_vec();
        // A failure whose values differ every time has a new fingerprint every time. Another that repeats is another bug.
        let repeated = pushes.iter().flat_map(|seen| seen.fingerprints.iter().unique()).duplicates().collect_vec();
        let is_alike = |seen: &Observation| {
            seen.shows(&self.failure.fingerprint) || !seen.fingerprints.iter().any(|it| repeated.contains(&it))
        };
        let in_a_row = 1 + trailing(&pushes, |seen| seen.outcome == Outcome::Failed && is_alike(seen));
        let gap = |latest| {
            let on_base = Count::of(base.runs.iter().rev().take(latest).map(|seen| seen.outcome == Outcome::Failed));
            chance_of_gap(Count::of(vec![true; in_a_row]), on_base)
        };
        self.failure.outcome == Outcome::Failed
            && in_a_row >= STEADY
            && gap(usize::MAX) < 0.01
            && gap(LATEST_BASE_RUNS) < UNEXPLAINED
    }

    fn weigh(&self, base: &BaseLine, other_cells: u32) -> (FailurePattern, Option<f64>) {
        let fingerprint = &self.failure.fingerprint;
        let pushes = self.own_here().collect_vec();
        let own = OwnRuns {
            failed: pushes.iter().map(|seen| seen.shows(fingerprint)).chain([true]).collect(),
            repeats_in_run: (self.failure.outcome == Outcome::Failed)
                .then(|| self.failure.tries.saturating_sub(1) + other_cells),
        };
        let open_streak = base.open_streak();

        let in_runs = self.failures_outside().next().filter(|_| self.came_and_went()).map(|first| first.run.at);
        if let Some(first_seen) = in_runs.into_iter().chain(self.under_stress).min() {
            let rate = self.flake_rate(base);
            let blame = blame(Background::Flake { rate }, &own);
            let in_a_row = open_streak.len() + trailing(&pushes, |seen| seen.is_stuck_on(fingerprint));
            if chance_of_repeating(rate, in_a_row, own.repeats_in_run.unwrap_or(0)) >= UNEXPLAINED && blame <= BLAMED {
                let runs = |seen: &mut dyn Iterator<Item = &Observation>| seen.map(|seen| &seen.run.id).dedup().count();
                let base_failures = runs(&mut self.on_base().filter(|seen| seen.shows(fingerprint)));
                let base_runs = runs(&mut self.on_base());
                // Its old rate says little about a flake that had been fixed until now.
                let fixed = |runs| super::blame::blame(Background::Steady { runs, seen_before: true }, &own);
                let blame = base.fixed_for().map_or(blame, fixed);
                return (FailurePattern::KnownFlake { base_failures, base_runs, first_seen }, Some(blame));
            }
            if open_streak.is_empty() {
                let failures = own.failed.iter().filter(|&&failed| failed).count();
                return (FailurePattern::Repeating { failures, runs: own.failed.len(), usual_rate: rate }, Some(blame));
            }
        }

        let in_this_way = !open_streak.is_empty();
        let runs =
            if in_this_way { open_streak.len() } else { trailing(&base.runs, |seen| seen.outcome == Outcome::Failed) };
        // A stray failure of another kind says nothing about this one.
        if let Some(first) = base.runs.get(base.runs.len() - runs).filter(|_| in_this_way || runs >= STEADY) {
            let pattern = FailurePattern::BrokenOnBase {
                runs,
                since_commit: first.run.commit.clone(),
                since: first.run.at,
                in_this_way,
            };
            return (pattern, in_this_way.then(|| blame(Background::BrokenBase, &own)));
        }

        let passed = |seen: &&Observation| seen.outcome != Outcome::Failed;
        let passes = self.outside_here().chain(self.own_here()).filter(passed).count();
        if passes == 0 {
            return (FailurePattern::NoHistory, None);
        }
        let last_seen = self.failures_outside().last().map(|seen| seen.run.at);
        let changes = self.outside_here().map(|seen| seen.run.change()).unique().count();
        let background = Background::Steady { runs: changes, seen_before: last_seen.is_some() };
        (FailurePattern::New { passes, last_seen }, Some(blame(background, &own)))
    }
}

/// The timeline with the failure's own fingerprint in place of its aliases, if it has any of them.
fn without_aliases<'a>(failure: &'a TestFailure, timeline: &[Observation<'a>]) -> Option<Vec<Observation<'a>>> {
    let own = |other: &&'a Fingerprint| if failure.aliases.contains(other) { &failure.fingerprint } else { *other };
    let rename = |seen: &Observation<'a>| Observation {
        fingerprints: seen.fingerprints.iter().map(own).collect(),
        ..seen.clone()
    };
    let has_alias = timeline.iter().flat_map(|seen| &seen.fingerprints).any(|other| failure.aliases.contains(other));
    has_alias.then(|| timeline.iter().map(rename).collect())
}

fn share(runs: &[&Observation], fits: impl Fn(&Observation) -> bool) -> f64 {
    runs.iter().filter(|seen| fits(seen)).count() as f64 / runs.len() as f64
}

/// A stacked change targets a branch that is never built as a base, and goes by the one that is.
fn base_branch<'a>(run: &'a RunInfo, outside: &[&'a Observation]) -> &'a str {
    let bases = || outside.iter().filter(|seen| seen.run.is_on_base()).map(|seen| seen.run.branch.as_str());
    bases()
        .find(|&branch| branch == run.base)
        .or_else(|| bases().next_back().filter(|_| !run.is_on_base()))
        .unwrap_or(&run.base)
}
