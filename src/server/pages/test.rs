//! One test: its outcomes by run and cell.

use std::collections::{BTreeMap, HashMap};

use askama::Template;
use itertools::Itertools;
use jiff::Timestamp;
use serde::Deserialize;

use super::frame::{Frame, Moment, Number, PageRequest, Short, encoded};
use super::html;
use crate::history::{History, Reproduction};
use crate::report::Outcome;
use crate::results::{RunInfo, TestKey};
use crate::server::api::QueryResult;
use crate::server::api::shapes::Test;
use crate::server::error::{ApiError, Reply};
use crate::server::overview::{DAYS, IncidentView};

const RUNS_IN_GRID: u32 = 50;

#[derive(Deserialize)]
pub struct Wanted {
    id: String,
    /// The time of the grid's last run.
    until: Option<Timestamp>,
}

#[derive(Template)]
#[template(path = "test.html")]
struct Page<'a> {
    frame: &'a Frame,
    test: &'a Test,
    /// One for each namesake.
    grids: Vec<Grid<'a>>,
    runs: &'a [RunInfo],
    earlier: Option<String>,
    is_latest: bool,
    incidents: Vec<&'a IncidentView>,
    /// The latest that `stress` found.
    reproduction: Option<Reproduction>,
    /// Each with the link that moves the grid to it.
    failures: Vec<(&'a RunInfo, String)>,
}

/// For each cell, a square for each run.
type Grid<'a> = BTreeMap<&'a str, Vec<Square<'a>>>;

struct Square<'a> {
    run: &'a RunInfo,
    /// `None` where the test did not run.
    outcome: Option<Outcome>,
}

pub async fn show(request: PageRequest, wanted: QueryResult<Wanted>) -> Reply {
    let Wanted { id, until } = wanted?.0;
    request
        .answer(async move |frame| {
            let overview = frame.overview().await?;
            let found = overview.tests.iter().find(|test| test.test == id).zip(overview.details.get(&id));
            let missing = || ApiError::not_found(format!("{id} has not failed in the last {DAYS} days"));
            let (test, details) = found.ok_or_else(missing)?;

            let (mut session, end) = (frame.repository.store.read().await?, until.unwrap_or_else(Timestamp::now));
            let times = session.times_of_runs(end, RUNS_IN_GRID + 1).await?;
            let (shown, older) = times.split_at(times.len().min(RUNS_IN_GRID as usize));
            let history = session.history(&details.keys, shown.last().copied().unwrap_or(end)..=end, None).await?;
            let runs = &history.runs[history.runs.len().saturating_sub(RUNS_IN_GRID as usize)..];
            let series = session.series(&details.keys, &(Timestamp::UNIX_EPOCH..=end)).await?;
            let findings = series.into_iter().flat_map(|series| series.findings);
            let link =
                |at: Timestamp| frame.link(&format!("/test?id={}&until={}", encoded(&id), encoded(&at.to_string())));
            html(&Page {
                frame: &frame,
                test,
                grids: details
                    .keys
                    .iter()
                    .map(|&key| grid(&history, runs, key))
                    .filter(|grid| !grid.is_empty())
                    .collect(),
                runs,
                earlier: older.first().map(|&at| link(at)),
                is_latest: until.is_none(),
                reproduction: findings.filter_map(|finding| finding.reproduction).next_back(),
                incidents: test.incidents.iter().take(20).filter_map(|id| overview.incident(id)).collect(),
                failures: details.latest_runs.iter().map(|run| (run, link(run.at))).collect(),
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
