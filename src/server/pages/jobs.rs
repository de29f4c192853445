//! The jobs that wait, and those that were set aside.

use askama::Template;
use axum::extract::Path;
use axum::extract::rejection::PathRejection;
use axum::response::{IntoResponse, Redirect};

use super::frame::{Frame, Moment, PageRequest};
use super::html;
use crate::server::error::Reply;
use crate::store::Job;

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
