//! How the tests under an entry have fared lately.

use std::fmt;

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::Entry;
use crate::history::{History, Observation};
use crate::report::{Outcome, Test};
use crate::results::{RunInfo, TestKey};

/// How far back outcomes count.
pub const WINDOW: SignedDuration = SignedDuration::from_hours(30 * 24);

/// A test that others have outlived by this long is no longer running.
const ABSENCE: SignedDuration = SignedDuration::from_hours(7 * 24);

/// So many runs in a row without a pass are no flake.
const BROKEN_RUNS: usize = 5;

/// A recovery takes at least this many clean runs, and enough that luck at the earlier rate is under [`LUCK`].
const CLEAN_RUNS: usize = 10;
const LUCK: f64 = 0.05;

/// From the best news to the worst, so that an entry for many tests takes the greatest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Trend {
    #[strum(to_string = "no longer running")]
    NoLongerRunning,
    #[strum(to_string = "recovering")]
    Recovering,
    #[strum(to_string = "too few runs to tell")]
    TooFewRuns,
    #[strum(to_string = "still flaky")]
    StillFlaky,
    #[strum(to_string = "broken for good")]
    Broken,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Health {
    pub trend: Trend,
    pub runs: usize,
    /// At the first try.
    pub passes: usize,
}

impl Health {
    /// `outcomes` are one test's, oldest first. `last_run` is when the suite last ran, with or without it.
    pub fn of(outcomes: &[(Timestamp, Outcome)], last_run: Timestamp) -> Self {
        let runs = outcomes.len();
        let passes = outcomes.iter().filter(|(_, outcome)| *outcome == Outcome::Passed).count();
        let streak = |of| outcomes.iter().rev().take_while(|(_, outcome)| *outcome == of).count();
        let clean = streak(Outcome::Passed);
        let earlier_pass_rate = (passes - clean) as f64 / (runs - clean).max(1) as f64;
        let trend = if outcomes.last().is_none_or(|(at, _)| last_run.duration_since(*at) > ABSENCE) {
            Trend::NoLongerRunning
        } else if streak(Outcome::Failed) >= BROKEN_RUNS {
            Trend::Broken
        } else if clean >= CLEAN_RUNS && earlier_pass_rate.powf(clean as f64) < LUCK {
            Trend::Recovering
        } else if clean == runs || streak(Outcome::Failed) == runs {
            Trend::TooFewRuns
        } else {
            Trend::StillFlaky
        };
        Self { trend, runs, passes }
    }

    pub fn join(self, other: Self) -> Self {
        Self { trend: self.trend.max(other.trend), runs: self.runs + other.runs, passes: self.passes + other.passes }
    }
}

/// The recent runs of listed tests. The history knows by name only the tests that have failed.
pub struct TrackRecord {
    pub tests: Vec<(TestKey, Test)>,
    pub history: History,
}

impl TrackRecord {
    pub fn health(&self, entry: &Entry) -> Option<Health> {
        let last_run = self.history.runs.iter().rev().find(self.counts())?.at;
        let of_test = |timeline: Vec<Observation>| {
            Health::of(&timeline.iter().map(|seen| (seen.run.at, seen.outcome)).collect_vec(), last_run)
        };
        self.timelines(entry).map(of_test).reduce(Health::join)
    }

    /// The run since which one of the entry's tests has never passed in some cell, if that is too long for a flake.
    pub fn broken_since(&self, entry: &Entry) -> Option<&RunInfo> {
        let in_each_cell = self.timelines(entry).flat_map(|all| all.into_iter().into_group_map_by(|seen| seen.cell));
        let starts = in_each_cell.filter_map(|(_, runs)| {
            let streak = runs.iter().rev().take_while(|seen| seen.outcome == Outcome::Failed).count();
            (streak >= BROKEN_RUNS).then(|| runs[runs.len() - streak].run)
        });
        starts.min_by_key(|run| run.at)
    }

    /// The base branch alone where that has run, so that a change which breaks a test does not speak for it.
    fn counts(&self) -> impl Fn(&&RunInfo) -> bool + use<> {
        let base_has_run = self.history.runs.iter().any(RunInfo::is_on_base);
        move |run| run.is_trusted() && run.is_on_base() == base_has_run
    }

    fn timelines<'a>(&'a self, entry: &Entry) -> impl Iterator<Item = Vec<Observation<'a>>> {
        let counts = self.counts();
        self.tests.iter().filter(|(_, test)| entry.names(test)).map(move |(key, _)| {
            let timeline = self.history.timeline(*key).into_iter();
            timeline.filter(|seen| counts(&seen.run) && entry.holds_in(seen.cell)).collect()
        })
    }
}

impl fmt::Display for Health {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (100 * self.passes).checked_div(self.runs) {
            Some(rate) => write!(out, "{}: passed {} of {} ({rate}%)", self.trend, self.passes, self.runs),
            None => self.trend.fmt(out),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `.` passed, `~` passed on a retry, `x` never passed.
    fn trend(marks: &str, days_since: i64) -> Trend {
        let outcome = |mark| match mark {
            '.' => Outcome::Passed,
            '~' => Outcome::Flaky,
            _ => Outcome::Failed,
        };
        let outcomes: Vec<_> = marks.chars().map(|mark| (Timestamp::UNIX_EPOCH, outcome(mark))).collect();
        Health::of(&outcomes, Timestamp::UNIX_EPOCH + SignedDuration::from_hours(24 * days_since)).trend
    }

    #[test]
    fn the_trend_follows_the_latest_runs() {
        assert_eq!(trend(".~.x.~..........", 0), Trend::Recovering);
        assert_eq!(trend("..........", 0), Trend::Recovering);
        assert_eq!(trend(".........~..........", 0), Trend::StillFlaky, "ten passes are usual at this rate");
        assert_eq!(trend("..xxxx", 7), Trend::StillFlaky);
        assert_eq!(trend("..xxxxx", 0), Trend::Broken);
        assert_eq!(trend("~~~~~~", 0), Trend::StillFlaky);
        assert_eq!([trend("xx", 0), trend("...", 0)], [Trend::TooFewRuns; 2]);
        assert_eq!([trend("..x.", 8), trend("", 0)], [Trend::NoLongerRunning; 2]);
    }
}
