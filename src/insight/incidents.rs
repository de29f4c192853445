//! Each incident's tests, cells, rate and life.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::Serialize;

use super::{Estimate, Period};
use crate::fingerprint::Fingerprint;
use crate::history::came_back;
use crate::incident::IncidentId;
use crate::incident::Seen;
use crate::results::RunInfo;

#[derive(Debug, Serialize)]
pub struct IncidentSummary<'a> {
    pub id: &'a IncidentId,
    pub title: &'a str,
    pub ticket: Option<&'a str>,
    pub seen: &'a Seen,
    /// Whether it was first seen within the period.
    pub new: bool,
    /// Whether it returned to the base branch after a quiet that its rate cannot explain.
    pub came_back: bool,
    /// The share of the period's runs that had it.
    pub rate: Estimate,
    pub tests: BTreeSet<&'a str>,
    pub cells: BTreeSet<&'a str>,
    pub fingerprints: BTreeSet<&'a Fingerprint>,
    /// Those that had it, oldest first.
    pub runs: Vec<&'a RunInfo>,
}

/// The incidents of the period, the most frequent first.
pub fn incidents(period: &Period) -> Vec<IncidentSummary<'_>> {
    let mut struck = BTreeMap::<_, Vec<_>>::new();
    for (index, run) in period.runs.iter().enumerate() {
        run.failures.iter().for_each(|failure| struck.entry(&failure.incident).or_default().push((index, failure)));
    }
    let on_base = period.runs.iter().positions(|run| run.info.is_on_base()).collect_vec();
    let summaries = struck.into_iter().filter_map(|(id, failures)| {
        let (id, described) = period.incidents.get_key_value(id)?;
        let runs = failures.iter().map(|(index, _)| *index).dedup().collect_vec();
        let in_base_runs = || on_base.iter().map(|index| runs.binary_search(index).is_ok()).collect_vec();
        Some(IncidentSummary {
            id,
            title: &described.title,
            ticket: described.ticket.as_deref(),
            seen: &described.seen,
            new: described.seen.first.at >= period.start,
            came_back: runs.len() > 2 && came_back(&in_base_runs()),
            rate: Estimate::of(runs.len(), period.runs.len()),
            tests: failures.iter().map(|(_, failure)| failure.test.as_str()).collect(),
            cells: failures.iter().map(|(_, failure)| failure.cell.as_str()).filter(|cell| !cell.is_empty()).collect(),
            fingerprints: failures.iter().map(|(_, failure)| &failure.fingerprint).collect(),
            runs: runs.iter().map(|&index| &period.runs[index].info).collect(),
        })
    });
    summaries.sorted_by_key(|one| std::cmp::Reverse((one.runs.len(), one.tests.len()))).collect()
}
