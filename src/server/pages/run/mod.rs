//! One run: whose fault it is, what to do next, and what has changed since it was decided.

mod failure;
mod list;
mod since;

use askama::Template;
use axum::extract::Path;
use axum::extract::rejection::PathRejection;
use itertools::Itertools;
use jiff::Timestamp;
use serde::Deserialize;

use super::frame::{Frame, PageRequest};
use super::html;
use super::widgets::{Copyable, Link, Pager};
use super::words::{Moment, Number, Short};
use crate::history::BlameLevel;
use crate::policy::Rule;
use crate::render::json::Judgement;
use crate::results::RunInfo;
use crate::server::api::QueryResult;
use crate::server::error::Reply;
use crate::server::overview::has_words;
use crate::server::results::{Progress, State, progress};
use crate::store::Job;
use failure::Row;
pub use list::list;
use since::Since;

const PAGE_SIZE: usize = 50;
const MAX_PROBLEMS: usize = 50;
const MAX_CHANGES: usize = 10;

#[derive(Deserialize)]
pub struct Filter {
    #[serde(default)]
    action: String,
}

#[derive(Template)]
#[template(path = "run_waiting.html")]
struct Waiting<'a> {
    frame: &'a Frame,
    run: &'a RunInfo,
    /// `None` while an upload is on its way.
    job: Option<Job>,
}

#[derive(Template)]
#[template(path = "run.html")]
struct Page<'a> {
    frame: &'a Frame,
    run: &'a RunInfo,
    /// As of now.
    judgement: &'a Judgement,
    was_green: bool,
    decided_at: Option<Timestamp>,
    /// Whether it was only recorded, and is judged for this page.
    is_undecided: bool,
    headline: String,
    next: &'a str,
    /// Each with the number of failures that it is true of.
    changes: Vec<(&'a str, usize)>,
    pipeline: Option<Link>,
    /// How many parts the page shows, where a button can act on the run.
    orderable: Option<u32>,
    /// Each with its number of failures.
    actions: Vec<(&'a str, usize)>,
    filter: &'a Filter,
    rows: Vec<&'a Row<'a>>,
    pager: Pager,
}

pub async fn show(
    request: PageRequest,
    run: Result<Path<String>, PathRejection>,
    filter: QueryResult<Filter>,
) -> Reply {
    let (run, filter) = (run?.0, filter?.0);
    request
        .answer(async move |frame| {
            let progress = progress(&frame.app, &frame.repository, &run).await?;
            let Progress { run, key, parts, state, .. } = progress;
            let is_recorded = matches!(state, State::Recorded(_));
            let (judgement, pipeline) = match state {
                State::Arriving => return html(&Waiting { frame: &frame, run: &run, job: None }),
                State::Pending(job) => return html(&Waiting { frame: &frame, run: &run, job: Some(job) }),
                State::Recorded(judgement) => (Judgement::from(&*judgement), None),
                State::Stored(answer) => {
                    (serde_json::from_str(&answer.json).map_err(anyhow::Error::from)?, answer.pipeline)
                }
            };
            let overview = frame.overview().await?;
            let since = Since::read(&frame, &overview, key, &run, &judgement).await?;
            let rows = failure::rows(&judgement, &since, &overview);
            let was_green = since.decision.as_ref().map_or(judgement.green, |decision| decision.is_green);
            let kept = rows.iter().filter(|row| {
                (filter.action.is_empty() || row.action == filter.action) && has_words(&row.words(), &frame.visit.query)
            });
            let (shown, pager) = frame.paged(kept.collect(), PAGE_SIZE);
            let changes = rows.iter().flat_map(|row| &row.changes).map(String::as_str).counts().into_iter().sorted();
            html(&Page {
                frame: &frame,
                run: &run,
                judgement: &judgement,
                was_green,
                decided_at: since.decision.as_ref().map(|decision| decision.at),
                is_undecided: is_recorded && since.decision.is_none() && !rows.is_empty(),
                headline: headline(&run, &judgement, was_green, &rows),
                next: next_step(&judgement),
                changes: changes.collect(),
                orderable: (pipeline.is_some() && frame.can_order()).then_some(parts),
                pipeline: pipeline.map(|url| Link::new("its pipeline", Some(&url))),
                actions: rows.iter().map(|row| row.action.as_str()).counts().into_iter().sorted().collect(),
                filter: &filter,
                rows: shown,
                pager,
            })
        })
        .await
}

fn headline(run: &RunInfo, judgement: &Judgement, was_green: bool, rows: &[Row]) -> String {
    let change = if run.is_on_base() { "this commit" } else { "this change" };
    let blames = rows.iter().filter(|row| row.held).map(|row| row.failure.blame.map(BlameLevel::of)).collect_vec();
    let is_in_doubt =
        rows.iter().any(|row| matches!(row.rule, Rule::OnlyThisChange | Rule::NewFailure | Rule::Unsettled));
    match blames[..] {
        _ if was_green && rows.is_empty() => "No test failed".into(),
        _ if was_green => format!("No failure here holds {change} back"),
        _ if !judgement.problems.is_empty() || blames.is_empty() => "The run itself went wrong".into(),
        _ if blames.contains(&Some(BlameLevel::Likely)) => format!("Probably {change}'s fault"),
        _ if !is_in_doubt && blames.iter().all(|blame| *blame == Some(BlameLevel::Unlikely)) => {
            format!("Not {change}'s fault")
        }
        _ if blames.iter().all(Option::is_none) => "Too little history to say whose fault it is".into(),
        _ => format!("It may be {change}'s fault"),
    }
}

fn next_step(judgement: &Judgement) -> &str {
    match judgement.incidents.iter().flat_map(|incident| &incident.failures).next() {
        _ if judgement.green => "",
        Some(most_urgent) if judgement.problems.is_empty() => &most_urgent.next,
        _ => "mend the problem below, then run its job again",
    }
}

fn by_incident<'a>(rows: &'a [&'a Row<'a>]) -> impl Iterator<Item = &'a [&'a Row<'a>]> {
    rows.chunk_by(|a, b| a.incident.id == b.incident.id)
}

fn accept_line() -> Copyable {
    Copyable { what: "the comment", text: "/flakeward accept REASON".into() }
}
