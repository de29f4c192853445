//! The incidents, and one of them: when it began, where it strikes, and why.

use std::collections::BTreeSet;

use anyhow::Result;
use askama::Template;
use axum::extract::Path;
use axum::extract::rejection::PathRejection;
use itertools::Itertools;
use jiff::Timestamp;

use super::chart::{Chart, Point};
use super::frame::{Frame, PageRequest};
use super::html;
use super::labels::LabelForm;
use super::widgets::{Experiment, Pager};
use super::words::{Moment, Number, Short};
use crate::calendar::{days_after, utc_date};
use crate::evidence::Evidence;
use crate::fingerprint::Fingerprint;
use crate::quarantine::Entry;
use crate::render::json::Verdict;
use crate::results::RunInfo;
use crate::server::error::{ApiError, Reply};
use crate::server::overview::{DAYS, IncidentView, Overview};
use crate::store::Session;
use crate::verdict::Cause;

const PAGE_SIZE: usize = 50;
const MAX_EXPERIMENTS: usize = 3;

#[derive(Template)]
#[template(path = "incidents.html")]
struct List<'a> {
    frame: &'a Frame,
    incidents: Vec<&'a IncidentView>,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "incident.html")]
struct Page<'a> {
    frame: &'a Frame,
    incident: &'a IncidentView,
    began: Option<Beginning>,
    timeline: Chart,
    verdict: Option<Verdict>,
    usual_fix: Option<(Cause, &'a str)>,
    evidence: Evidence,
    experiments: Vec<Experiment<'a>>,
    entries: Vec<&'a Entry>,
    labels: LabelForm,
}

/// The first run that had it.
struct Beginning {
    run: RunInfo,
    cells: BTreeSet<String>,
    tests: BTreeSet<String>,
}

pub async fn list(request: PageRequest) -> Reply {
    request
        .answer(async |frame| {
            let overview = frame.overview().await?;
            let (incidents, pager) = frame.paged(overview.incidents_with(&frame.visit.query), PAGE_SIZE);
            html(&List { frame: &frame, incidents, pager })
        })
        .await
}

pub async fn show(request: PageRequest, id: Result<Path<String>, PathRejection>) -> Reply {
    let id = id?.0;
    request
        .answer(async move |frame| {
            let overview = frame.overview().await?;
            let missing = || ApiError::not_found(format!("no run of the last {DAYS} days had the incident {id}"));
            let (incident, mut session) =
                (overview.incident(&id).ok_or_else(missing)?, frame.repository.store.read().await?);
            let fingerprints = incident.ways.keys().cloned().map(Fingerprint::from).collect_vec();
            let fingerprints = fingerprints.iter().collect_vec();
            let (verdict, evidence) = latest_verdict(&mut session, incident, &fingerprints).await?;
            let labels = LabelForm::new(&frame, &mut session, &overview, &fingerprints).await?;
            let cause = labels.cause().or_else(|| verdict.as_ref()?.cause.parse().ok());
            let findings = overview.findings.iter().filter(|found| incident.ways.contains_key(&found.fingerprint));
            html(&Page {
                frame: &frame,
                incident,
                began: beginning(&mut session, incident.seen.first.at, &fingerprints).await?,
                timeline: timeline(incident, overview.at),
                verdict,
                usual_fix: cause.map(|cause| (cause, overview.policy.fix_pattern(cause))),
                evidence,
                experiments: findings.take(MAX_EXPERIMENTS).map(Experiment::of).collect(),
                entries: entries(&overview, incident),
                labels,
            })
        })
        .await
}

fn timeline(incident: &IncidentView, now: Timestamp) -> Chart {
    let day = |back: u16| {
        let date = days_after(utc_date(now), -i32::from(back));
        let runs = incident.runs_by_day.get(&date).copied().unwrap_or_default();
        Point { name: date.strftime("%-d %b").to_string(), value: runs as f64, shown: runs.of("run") }
    };
    Chart::new(&(0..=DAYS).rev().map(day).collect_vec())
}

fn entries<'a>(overview: &'a Overview, incident: &IncidentView) -> Vec<&'a Entry> {
    let places =
        incident.ways.iter().flat_map(|(way, places)| places.iter().map(move |(test, cell)| (way, test, cell)));
    places.filter_map(|(way, test, cell)| overview.live_entry(test, cell, way)).unique_by(|entry| entry.line).collect()
}

/// That run may be older than the overview, and may have had it under another fingerprint.
async fn beginning(session: &mut Session, at: Timestamp, fingerprints: &[&Fingerprint]) -> Result<Option<Beginning>> {
    let (own, mut failures) = (session.incidents_of(fingerprints).await?, session.failures_in(&(at..=at)).await?);
    let theirs = session.incidents_of(&failures.iter().map(|it| &it.fingerprint).unique().collect_vec()).await?;
    let own: BTreeSet<_> = own.values().collect();
    failures.retain(|it| theirs.get(&it.fingerprint).is_some_and(|incident| own.contains(incident)));
    let run = session.runs_in(&(at..=at)).await?.into_iter().find(|run| failures.iter().any(|it| it.run == run.key));
    Ok(run.map(|run| {
        let (mut cells, tests): (BTreeSet<_>, _) =
            failures.into_iter().filter(|it| it.run == run.key).map(|it| (it.cell, it.test)).unzip();
        cells.remove("");
        Beginning { run: run.info, cells, tests }
    }))
}

/// Where no recent run asked for a verdict, the evidence is the failure as it first looked.
async fn latest_verdict(
    session: &mut Session,
    incident: &IncidentView,
    fingerprints: &[&Fingerprint],
) -> Result<(Option<Verdict>, Evidence)> {
    for run in &incident.latest_runs {
        let mut verdicts = session.verdicts_with_evidence(&run.id).await?.into_iter();
        if let Some(found) = verdicts.find(|it| incident.ways.contains_key(it.fingerprint.as_str())) {
            return Ok((Some(Verdict::from(&found.verdict)), found.evidence));
        }
    }
    let first = session.signatures(fingerprints.get(..1).unwrap_or_default()).await?.pop();
    Ok((None, first.map(|signature| Evidence::of_text(signature.text)).unwrap_or_default()))
}
