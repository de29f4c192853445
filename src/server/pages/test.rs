//! One test: what it costs, and its outcomes by run and cell.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use askama::Template;
use itertools::Itertools;
use jiff::Timestamp;
use serde::Deserialize;

use super::frame::{Frame, PageRequest};
use super::widgets::Experiment;
use super::words::{Moment, Number, Short, minutes, span};
use super::{html, labels};
use crate::history::History;
use crate::insight::Totals;
use crate::quarantine::Entry;
use crate::report::Outcome;
use crate::results::{RunInfo, TestKey};
use crate::server::api::QueryResult;
use crate::server::error::{ApiError, Reply};
use crate::server::overview::{DAYS, IncidentView, TestView};
use crate::verdict::GoldenCase;

const RUNS_IN_GRID: u32 = 50;
const MAX_INCIDENTS: usize = 20;

#[derive(Deserialize)]
pub struct Wanted {
    id: String,
    /// Which of several namesakes.
    key: Option<u64>,
    /// The time of the grid's last run.
    until: Option<Timestamp>,
}

#[derive(Template)]
#[template(path = "namesakes.html")]
struct Namesakes<'a> {
    frame: &'a Frame,
    id: &'a str,
    tests: &'a [Arc<TestView>],
}

#[derive(Template)]
#[template(path = "test.html")]
struct Page<'a> {
    frame: &'a Frame,
    test: &'a TestView,
    namesakes: Vec<&'a Arc<TestView>>,
    totals: Totals,
    fixed_at: Option<Timestamp>,
    entries: Vec<&'a Entry>,
    /// One for each cause, with its fingerprint of today.
    labels: Vec<(&'a str, &'a GoldenCase)>,
    grid: Grid<'a>,
    runs: &'a [RunInfo],
    earlier: Option<String>,
    is_latest: bool,
    incidents: Vec<&'a IncidentView>,
    /// The latest that `stress` found.
    experiment: Option<Experiment<'a>>,
}

/// For each cell, a square for each run.
type Grid<'a> = BTreeMap<&'a str, Vec<Square<'a>>>;

struct Square<'a> {
    run: &'a RunInfo,
    /// `None` where the test did not run.
    outcome: Option<Outcome>,
}

pub async fn show(request: PageRequest, wanted: QueryResult<Wanted>) -> Reply {
    let Wanted { id, key, until } = wanted?.0;
    request
        .answer(async move |frame| {
            let overview = frame.overview().await?;
            let namesakes = overview.namesakes(&id);
            let test = match namesakes.iter().filter(|it| key.is_none_or(|key| it.key.0 == key)).at_most_one() {
                Ok(Some(test)) => test,
                Ok(None) => return Err(ApiError::not_found(format!("{id} has not failed in the last {DAYS} days"))),
                Err(_) => return html(&Namesakes { frame: &frame, id: &id, tests: namesakes }),
            };
            let (mut session, end) = (frame.repository.store.read().await?, until.unwrap_or_else(Timestamp::now));
            let times = session.times_of_runs(end, RUNS_IN_GRID + 1).await?;
            let (shown, older) = times.split_at(times.len().min(RUNS_IN_GRID as usize));
            let history = session.history(&[test.key], shown.last().copied().unwrap_or(end)..=end, None).await?;
            let runs = &history.runs[history.runs.len().saturating_sub(RUNS_IN_GRID as usize)..];
            let incidents =
                test.incidents.iter().take(MAX_INCIDENTS).filter_map(|id| overview.incident(id)).collect_vec();
            let ways = incidents
                .iter()
                .flat_map(|it| &it.ways)
                .filter(|(_, places)| places.iter().any(|(it, _)| it.key == test.key));
            let ways = ways.map(|(way, _)| way.as_str()).collect_vec();
            let labels = labels::by_id(&mut session, &overview, ways.iter().copied()).await?;
            let labels = ways.iter().filter_map(|&way| Some((way, labels.get(way)?)));
            html(&Page {
                frame: &frame,
                test,
                namesakes: namesakes.iter().filter(|other| other.key != test.key).collect(),
                totals: Totals::of(overview.costs.iter().filter(|cost| cost.test == test.key)),
                fixed_at: overview.fixed.iter().find(|(key, _)| *key == test.key).map(|(_, at)| *at),
                entries: overview.list.entries().iter().filter(|entry| entry.names(&test.test)).collect(),
                labels: labels.unique_by(|(_, case)| case.label).collect(),
                grid: grid(&history, runs, test.key),
                runs,
                earlier: older.first().map(|at| frame.with("until", at)),
                is_latest: until.is_none(),
                incidents,
                experiment: overview.findings.iter().find(|found| found.key == test.key).map(Experiment::of),
            })
        })
        .await
}

fn grid<'a>(history: &'a History, runs: &'a [RunInfo], key: TestKey) -> Grid<'a> {
    let by_cell = history.timeline(key).into_iter().into_group_map_by(|seen| seen.cell);
    let rows = by_cell.into_iter().map(|(cell, seen)| {
        let outcomes: HashMap<_, _> = seen.iter().map(|seen| (&seen.run.id, seen.outcome)).collect();
        (cell, runs.iter().map(|run| Square { run, outcome: outcomes.get(&run.id).copied() }).collect())
    });
    rows.collect()
}
