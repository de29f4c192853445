//! How long branches stayed red, and which incidents kept them so.

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;

use super::{Period, PeriodRun};
use crate::incident::IncidentId;

/// A branch that has had no run for this long was abandoned, and nobody is waiting for it.
const MAX_WAIT_SECONDS: i64 = 24 * 60 * 60;

#[derive(Debug, Serialize)]
pub struct RedTime<'a> {
    pub incident: &'a IncidentId,
    pub title: &'a str,
    pub red_seconds: i64,
    pub red_runs: usize,
}

/// The costliest incidents first. A red run's time is shared equally between its incidents.
pub fn red_time(period: &Period) -> Vec<RedTime<'_>> {
    let mut costs = BTreeMap::<&IncidentId, (i64, usize)>::new();
    for (run, seconds) in red_spells(period) {
        let at_fault = run.at_fault().map(|failure| &failure.incident).unique().collect_vec();
        for &incident in &at_fault {
            let (total, runs) = costs.entry(incident).or_default();
            (*total, *runs) = (*total + seconds / at_fault.len() as i64, *runs + 1);
        }
    }
    let named = costs.into_iter().filter_map(|(incident, (red_seconds, red_runs))| {
        Some(RedTime { incident, title: &period.incidents.get(incident)?.title, red_seconds, red_runs })
    });
    named.sorted_by_key(|cost| std::cmp::Reverse((cost.red_seconds, cost.red_runs))).collect()
}

/// Each run that was red, with the seconds for which it kept its branch so.
pub(super) fn red_spells(period: &Period) -> Vec<(&PeriodRun, i64)> {
    let mut spells = Vec::new();
    for runs in branches(period) {
        let next_starts = runs.iter().skip(1).map(|next| next.info.at).chain([period.end]);
        for (&run, next) in runs.iter().zip(next_starts).filter(|(run, _)| run.was_ever_red()) {
            let until = if run.ended_green() { run.ended } else { next };
            spells.push((run, until.duration_since(run.info.at).as_secs().clamp(0, MAX_WAIT_SECONDS)));
        }
    }
    spells
}

/// Each time a branch went red and then green again: when it went red, and when it was green. Where both were recorded
/// at once, nobody knows how long that took.
pub(super) fn recoveries(period: &Period) -> Vec<(Timestamp, Timestamp)> {
    let mut recoveries = Vec::new();
    for runs in branches(period) {
        let mut red_since = None;
        for run in runs {
            red_since = red_since.or(run.was_ever_red().then_some(run.info.at));
            recoveries.extend(red_since.take_if(|_| run.ended_green()).map(|since| (since, run.ended)));
        }
    }
    recoveries.retain(|(red, green)| green.duration_since(*red).as_secs() > 0);
    recoveries
}

fn branches(period: &Period) -> impl Iterator<Item = Vec<&PeriodRun>> {
    period.runs.iter().into_group_map_by(|run| run.info.pull_request.ok_or(&run.info.branch)).into_values()
}
