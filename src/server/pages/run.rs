//! One run's result.

use askama::Template;
use axum::extract::Path;
use axum::extract::rejection::PathRejection;

use super::frame::{Frame, Moment, Number, PageRequest, Short};
use super::html;
use crate::render::json::Judgement;
use crate::results::RunInfo;
use crate::server::error::Reply;
use crate::server::results::{Progress, progress};
use crate::store::Job;

/// Of incidents, and of the failures in each. The API has them all.
const MAX_SHOWN: usize = 50;

#[derive(Template)]
#[template(path = "run.html")]
struct Page {
    frame: Frame,
    run: RunInfo,
    result: Result<Judgement, Job>,
}

pub async fn show(request: PageRequest, run: Result<Path<String>, PathRejection>) -> Reply {
    let run = run?.0;
    request
        .answer(async move |frame| {
            let (run, progress) = progress(&frame.repository, &run).await?;
            let result = match progress {
                Progress::Recorded(judgement) => Ok(Judgement::from(&*judgement)),
                Progress::Stored(answer) => Ok(serde_json::from_str(&answer.json).map_err(anyhow::Error::from)?),
                Progress::Pending(job) => Err(job),
            };
            html(&Page { frame, run, result })
        })
        .await
}
