//! One incident: when it strikes, where, and why.

use anyhow::Result;
use askama::Template;
use axum::extract::Path;
use axum::extract::rejection::PathRejection;
use itertools::Itertools;
use jiff::Timestamp;

use super::chart::{Chart, Point};
use super::frame::{Frame, Moment, Number, PageRequest, Short};
use super::html;
use crate::calendar::{days_after, utc_date};
use crate::evidence::Evidence;
use crate::fingerprint::Fingerprint;
use crate::render::json::Verdict;
use crate::server::error::{ApiError, Reply};
use crate::server::overview::{DAYS, IncidentView};
use crate::store::Session;

#[derive(Template)]
#[template(path = "incident.html")]
struct Page<'a> {
    frame: Frame,
    incident: &'a IncidentView,
    timeline: Chart,
    verdict: Option<Verdict>,
    usual_fix: &'a str,
    evidence: Evidence,
}

pub async fn show(request: PageRequest, id: Result<Path<String>, PathRejection>) -> Reply {
    let id = id?.0;
    request
        .answer(async move |frame| {
            let overview = frame.overview().await?;
            let missing = || ApiError::not_found(format!("no run of the last {DAYS} days had the incident {id}"));
            let incident = overview.incident(&id).ok_or_else(missing)?;
            let (verdict, evidence) = latest_verdict(&mut frame.repository.store.read().await?, incident).await?;
            let cause = verdict.as_ref().and_then(|verdict| verdict.cause.parse().ok());
            let usual_fix = cause.map_or("", |cause| overview.policy.fix_pattern(cause));
            html(&Page { frame, incident, timeline: timeline(incident, overview.at), verdict, usual_fix, evidence })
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

/// Where no recent run asked for a verdict, the evidence is the failure as it first looked.
async fn latest_verdict(session: &mut Session, incident: &IncidentView) -> Result<(Option<Verdict>, Evidence)> {
    for run in &incident.latest_runs {
        let mut verdicts = session.verdicts_with_evidence(&run.id).await?.into_iter();
        if let Some(found) = verdicts.find(|it| incident.fingerprints.contains(it.fingerprint.as_str())) {
            return Ok((Some(Verdict::from(&found.verdict)), found.evidence));
        }
    }
    let fingerprint = Fingerprint::from(incident.fingerprints.first().cloned().unwrap_or_default());
    let text = session.signatures(&[&fingerprint]).await?.pop().map(|signature| signature.text).unwrap_or_default();
    Ok((None, Evidence { kind: text.kind, message: text.message, trace: text.trace, ..Evidence::default() }))
}
