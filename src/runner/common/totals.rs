//! A runner's own count of what it ran, and how that compares with its reports.

use std::collections::BTreeMap;

use regex::bytes::Regex;
use strum::EnumString;

/// What a group of this name counts. A name may go on after an underscore, so that a pattern can hold it twice.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Count {
    /// All tests, the skipped ones included.
    Tests,
    Passed,
    Failed,
    Skipped,
    /// Failures that may be the second of one test.
    Errors,
    /// Tests that a report may give as passed or as skipped.
    Todo,
    /// Errors outside any test.
    Outside,
    /// Tests that were due and did not run.
    Unrun,
    /// Tests that it set out to run.
    Planned,
    /// Test programs that started.
    Started,
    /// Test programs that reached their end.
    Ended,
    /// The line includes the earlier ones, so it replaces them.
    Cumulative,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Totals(BTreeMap<Count, u64>);

/// How a runner counts.
#[derive(Debug, Clone, Copy, Default)]
pub struct Counting {
    pub unit: Unit,
    /// Its totals leave out some of the tests that passed.
    pub omits_passes: bool,
    /// It starts other runners, whose output may show in its own and is counted already.
    pub includes_other_runners: bool,
    /// It only starts other programs, and counts those that failed. Its status and end are theirs.
    pub is_launcher: bool,
    pub in_report: InReport,
    /// The flag that silences its totals.
    pub hidden_by: Option<&'static str>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    /// A test counts once, however often it failed.
    #[default]
    Tests,
    /// Each try counts, and each parent of subtests.
    Tries,
    /// A test program counts once, whatever it holds.
    Programs,
}

/// Whether the report shows the runner's end and totals, where the log does not.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum InReport {
    #[default]
    Never,
    /// The runner writes it last, and its status is the number of failures.
    Always,
    /// When it is the runner's own stream of events.
    EventStream,
}

/// The exit statuses that a runner uses for failed tests.
#[derive(Debug, Clone, Copy)]
pub enum FailureStatus {
    OneOf(&'static [i64]),
    /// The number of failures, up to 255; or 1 under `--posix-exit-codes`.
    NumberOfFailures,
}

impl Count {
    pub fn of_group(name: &str) -> Option<Self> {
        name.split('_').next()?.parse().ok()
    }
}

impl Totals {
    /// A group that holds words counts as one, and a dash as none.
    pub(super) fn in_line(pattern: &Regex, line: &[u8]) -> Self {
        let mut totals = Self::default();
        let Some(groups) = pattern.captures(line) else { return totals };
        for name in pattern.capture_names().flatten() {
            let Some((count, group)) = Count::of_group(name).zip(groups.name(name)) else { continue };
            let text = String::from_utf8_lossy(group.as_bytes()).replace([',', ' '], "");
            let is_number = text.bytes().all(|byte| byte.is_ascii_digit()) && !text.is_empty();
            totals.add(count, if is_number { text.parse().unwrap_or(u64::MAX) } else { u64::from(text != "-") });
        }
        totals
    }

    fn add(&mut self, count: Count, more: u64) {
        let sum = self.0.entry(count).or_default();
        *sum = sum.saturating_add(more);
    }

    pub fn merge(&mut self, other: &Self) {
        if other.has(Count::Cumulative) {
            self.0.clear();
        }
        other
            .0
            .iter()
            .filter(|(count, _)| **count != Count::Cumulative)
            .for_each(|(&count, &more)| self.add(count, more));
    }

    pub fn get(&self, count: Count) -> u64 {
        self.0.get(&count).copied().unwrap_or(0)
    }

    pub fn has(&self, count: Count) -> bool {
        self.0.contains_key(&count)
    }

    pub fn failures(&self) -> u64 {
        self.get(Count::Failed).saturating_add(self.get(Count::Errors))
    }

    /// The fewest tests that can have passed or failed.
    pub fn fewest_run(&self) -> u64 {
        if self.has(Count::Tests) {
            self.get(Count::Tests).saturating_sub(self.get(Count::Skipped))
        } else {
            self.get(Count::Passed).saturating_add(self.get(Count::Failed))
        }
    }

    pub fn most_run(&self) -> u64 {
        let unsure = if self.has(Count::Tests) { 0 } else { self.get(Count::Errors) };
        self.fewest_run().saturating_add(unsure).saturating_add(self.get(Count::Todo))
    }
}
