//! An incident, as the pages show it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use itertools::Itertools;
use jiff::civil::Date;
use rustc_hash::FxHashMap;

use super::{TestView, failures_in_runs, latest_runs};
use crate::calendar::{days_before, utc_date};
use crate::fingerprint::Fingerprint;
use crate::incident::Seen;
use crate::insight::{self, Estimate, IncidentSummary, Period};
use crate::results::{RunInfo, TestKey};

pub struct IncidentView {
    pub id: String,
    pub title: String,
    pub ticket: Option<String>,
    pub seen: Seen,
    /// Whether it was first seen in the last 7 days.
    pub is_new: bool,
    pub came_back: bool,
    pub rate: Estimate,
    /// Each with its number of failures, the most first.
    pub tests: Vec<(Arc<TestView>, usize)>,
    pub cells: Vec<(String, usize)>,
    pub owners: Vec<String>,
    /// For each fingerprint, the tests and cells that had it.
    pub ways: BTreeMap<String, Vec<(Arc<TestView>, String)>>,
    /// For each fingerprint, those under which an older label or entry may have it.
    pub(super) aliases: HashMap<String, Vec<Fingerprint>>,
    pub runs_by_day: BTreeMap<Date, usize>,
    pub latest_runs: Vec<RunInfo>,
    pub(super) searchable: String,
}

/// The latest seen first.
pub(super) fn views(period: &Period, tests: &FxHashMap<TestKey, Arc<TestView>>) -> Vec<IncidentView> {
    let mut by_incident = failures_in_runs(period).into_group_map_by(|(_, failure)| &failure.incident);
    let view = |summary: IncidentSummary| {
        let failures_in_runs = by_incident.remove(summary.id).unwrap_or_default();
        let failures = || failures_in_runs.iter().map(|(_, failure)| failure);
        let struck = commonest_first(failures().map(|it| (&it.test, it.key)));
        let struck = struck.filter_map(|((_, key), times)| Some((tests.get(&key)?.clone(), times))).collect_vec();
        let cells = commonest_first(failures().map(|it| &it.cell).filter(|cell| !cell.is_empty()));
        let ways = failures().unique_by(|it| (&it.fingerprint, it.key, &it.cell));
        let ways =
            ways.filter_map(|it| Some((it.fingerprint.to_string(), (tests.get(&it.key)?.clone(), it.cell.clone()))));
        let aliases = failures().flat_map(|it| it.aliases.iter().map(|alias| (&it.fingerprint, alias))).unique();
        let names = [summary.id.as_str(), summary.title, summary.ticket.unwrap_or_default()].into_iter();
        let fingerprints = summary.fingerprints.iter().map(|fingerprint| fingerprint.as_str());
        IncidentView {
            id: summary.id.to_string(),
            title: summary.title.into(),
            ticket: summary.ticket.map(Into::into),
            seen: summary.seen.clone(),
            is_new: summary.seen.first.at >= days_before(period.end, 7),
            came_back: summary.came_back,
            rate: summary.rate,
            owners: struck.iter().flat_map(|(test, _)| &test.owners).unique().cloned().collect(),
            tests: struck,
            cells: cells.map(|(cell, times)| (cell.clone(), times)).collect(),
            ways: ways.into_group_map().into_iter().collect(),
            aliases: aliases.map(|(own, alias)| (own.to_string(), alias.clone())).into_group_map(),
            runs_by_day: summary.runs.iter().counts_by(|run| utc_date(run.at)).into_iter().collect(),
            latest_runs: latest_runs(&failures_in_runs),
            searchable: names.chain(fingerprints).chain(summary.tests.iter().copied()).join("\n"),
        }
    };
    insight::incidents(period).into_iter().map(view).sorted_by_key(|incident| Reverse(incident.seen.last.at)).collect()
}

fn commonest_first<T: Ord + Copy + std::hash::Hash>(all: impl Iterator<Item = T>) -> impl Iterator<Item = (T, usize)> {
    all.counts().into_iter().sorted_by_key(|&(it, times)| (Reverse(times), it))
}
