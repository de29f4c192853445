//! What each failing test cost, and what flakeward saved, in a form that adds up over any tests and days.

use itertools::Itertools;
use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Period;
use super::red_time::red_spells;
use crate::results::TestKey;

/// Of one test in one run.
#[derive(Debug, Clone, Copy)]
pub struct Cost {
    /// Its place in the period.
    run: usize,
    pub at: Timestamp,
    pub test: TestKey,
    red_seconds: f64,
    trial_seconds: f64,
    spared_a_rerun: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Totals {
    /// Those in which one of the tests failed.
    pub runs: usize,
    pub reruns_spared: usize,
    pub red_seconds: f64,
    pub trial_seconds: f64,
}

/// Oldest first. A red run's time is shared equally between the tests at fault.
pub fn costs(period: &Period) -> Vec<Cost> {
    let red: FxHashMap<_, _> = red_spells(period).into_iter().map(|(run, seconds)| (&run.info.id, seconds)).collect();
    let mut costs = Vec::new();
    for (place, run) in period.runs.iter().enumerate() {
        let at_fault: FxHashSet<_> = run.at_fault().map(|failure| failure.key).collect();
        let trials =
            run.trials.iter().map(|it| (TestKey(it.key), it.milliseconds as f64 / 1000.0)).into_grouping_map().sum();
        let share = red.get(&run.info.id).map_or(0.0, |&seconds| seconds as f64 / at_fault.len().max(1) as f64);
        let was_spared = run.spared_a_rerun();
        costs.extend(run.failures.iter().map(|failure| failure.key).unique().map(|test| Cost {
            run: place,
            at: run.info.at,
            test,
            red_seconds: if at_fault.contains(&test) { share } else { 0.0 },
            trial_seconds: trials.get(&test).copied().unwrap_or_default(),
            spared_a_rerun: was_spared && at_fault.contains(&test),
        }));
    }
    costs
}

impl Totals {
    /// `costs` are in the order in which they were given.
    pub fn of<'a>(costs: impl Iterator<Item = &'a Cost> + Clone) -> Self {
        Self {
            runs: costs.clone().dedup_by(|a, b| a.run == b.run).count(),
            reruns_spared: costs.clone().filter(|it| it.spared_a_rerun).dedup_by(|a, b| a.run == b.run).count(),
            red_seconds: costs.clone().map(|it| it.red_seconds).sum(),
            trial_seconds: costs.map(|it| it.trial_seconds).sum(),
        }
    }

    /// The time that people and machines waited.
    pub fn seconds(&self) -> f64 {
        self.red_seconds + self.trial_seconds
    }
}
