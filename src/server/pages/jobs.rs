//! The jobs that wait, those that were set aside, and what became of one that a person asked for.

use askama::Template;
use axum::extract::Path;
use axum::extract::rejection::PathRejection;
use axum::response::{IntoResponse, Redirect};
use pulldown_cmark::{Event, Parser, TagEnd};
use serde::Deserialize;

use super::frame::{Frame, PageRequest, on_this_server};
use super::html;
use super::widgets::Link;
use super::words::Moment;
use crate::server::api::QueryResult;
use crate::server::error::{ApiError, Reply};
use crate::store::Job;
use crate::worker::Outcome;

const MAX_SHOWN: u32 = 200;

#[derive(Template)]
#[template(path = "jobs.html")]
struct Page {
    frame: Frame,
    jobs: Vec<Job>,
}

pub async fn show(request: PageRequest) -> Reply {
    request
        .answer(async |frame| {
            let jobs = frame.repository.store.read().await?.unfinished_jobs(MAX_SHOWN).await?;
            html(&Page { frame, jobs })
        })
        .await
}

pub async fn retry(request: PageRequest, id: Result<Path<i64>, PathRejection>) -> Reply {
    let id = id?.0;
    request
        .answer(async move |frame| {
            frame.app.queue.revive(&frame.repository, id).await?;
            Ok(Redirect::to(&frame.link("/jobs")).into_response())
        })
        .await
}

#[derive(Deserialize)]
pub struct Origin {
    #[serde(default)]
    back: String,
}

#[derive(Template)]
#[template(path = "job.html")]
struct OneJob<'a> {
    frame: &'a Frame,
    job: Job,
    back: &'a str,
    /// What the worker said, and the pull request that waits for a person.
    outcome: Option<(String, Option<Link>)>,
}

pub async fn one(request: PageRequest, id: Result<Path<i64>, PathRejection>, origin: QueryResult<Origin>) -> Reply {
    let (id, back) = (id?.0, origin?.0.back);
    request
        .answer(async move |frame| {
            let found = frame.repository.store.read().await?.job(id).await?;
            let (job, outcome) = found.ok_or_else(|| ApiError::not_found(format!("there is no job {id}")))?;
            let outcome = outcome.as_deref().map(serde_json::from_str).transpose().map_err(anyhow::Error::from)?;
            let outcome = outcome
                .map(|Outcome { text, pull }| (plain(&text), pull.map(|(name, url)| Link::new(name, Some(&url)))));
            html(&OneJob { frame: &frame, job, back: on_this_server(&back), outcome })
        })
        .await
}

fn plain(markdown: &str) -> String {
    let piece = |event| match event {
        Event::Text(text) | Event::Code(text) => text,
        Event::SoftBreak | Event::End(TagEnd::Paragraph | TagEnd::Item) => "\n".into(),
        _ => "".into(),
    };
    Parser::new(markdown).map(piece).map(|text| text.into_string()).collect()
}
