//! A failing test, as the pages show it. Namesakes each have their own.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::{failures_in_runs, latest_runs};
use crate::insight::Period;
use crate::report::{Outcome, Test};
use crate::results::{RunInfo, TestKey};

pub struct TestView {
    pub key: TestKey,
    pub test: Test,
    /// Whether another test that has failed has its id.
    pub has_namesake: bool,
    pub owners: Vec<String>,
    /// How often it never passed, over runs and cells.
    pub failed: usize,
    /// How often it failed and then passed.
    pub flaky: usize,
    pub last_failed: Timestamp,
    /// The latest first.
    pub incidents: Vec<String>,
    pub latest_runs: Vec<RunInfo>,
    pub(super) searchable: String,
}

impl TestView {
    /// Its suite and its file, as far as they are known.
    pub fn place(&self) -> String {
        [&*self.test.suite, self.test.file.as_deref().unwrap_or_default()]
            .into_iter()
            .filter(|it| !it.is_empty())
            .dedup()
            .join(" · ")
    }
}

/// Those that failed most often first.
pub(super) fn views(
    period: &Period,
    tests: Vec<(TestKey, Test)>,
    mut owners: FxHashMap<TestKey, Vec<String>>,
) -> Vec<Arc<TestView>> {
    let mut by_test = failures_in_runs(period).into_group_map_by(|(_, failure)| failure.key);
    let with_id = tests.iter().counts_by(|(_, test)| test.id().to_owned());
    let view = |(key, test): (TestKey, Test)| {
        let failures_in_runs = by_test.remove(&key)?;
        let outcomes = failures_in_runs.iter().unique_by(|(run, failure)| (&run.info.id, &failure.cell));
        let outcomes = outcomes.counts_by(|(_, failure)| failure.outcome);
        let incidents = failures_in_runs.iter().rev().map(|(_, failure)| &failure.incident).unique();
        Some(Arc::new(TestView {
            key,
            has_namesake: with_id[test.id()] > 1,
            owners: owners.remove(&key).unwrap_or_default(),
            failed: outcomes.get(&Outcome::Failed).copied().unwrap_or_default(),
            flaky: outcomes.get(&Outcome::Flaky).copied().unwrap_or_default(),
            last_failed: failures_in_runs.last()?.0.info.at,
            incidents: incidents.map(ToString::to_string).collect(),
            latest_runs: latest_runs(&failures_in_runs),
            searchable: [test.id(), &test.suite, test.file.as_deref().unwrap_or_default()].join("\n"),
            test,
        }))
    };
    tests.into_iter().filter_map(view).sorted_by_key(|view| Reverse(view.failed + view.flaky)).collect()
}

/// The tests that may be fixed flakes: without a failure for twice their usual gap. Only their timelines are worth reading.
pub(super) fn quiet_of_late(period: &Period) -> Vec<TestKey> {
    let strikes = period.runs.iter().enumerate().flat_map(|(place, run)| {
        let counted = run.failures.iter().filter(|it| run.info.is_on_base() || it.outcome == Outcome::Flaky);
        counted.map(move |failure| (failure.key, place))
    });
    let is_quiet = |places: &[usize]| matches!(places, [first, _, .., last] if (period.runs.len() - last) * places.len() >= 2 * (last - first));
    strikes.into_group_map().into_iter().filter(|(_, places)| is_quiet(places)).map(|(test, _)| test).collect()
}
