//! Uploading a run, and reading its result.

use std::sync::Arc;

use axum::extract::rejection::PathRejection;
use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::response::IntoResponse;
use axum::{Extension, Json};
use itertools::Itertools;
use jiff::Timestamp;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::shapes::Queued;
use super::{QueryResult, Scope};
use crate::render::json::Judgement;
use crate::results::{Lineage, RunInfo, Slot};
use crate::server::access::header;
use crate::server::error::{ApiError, Reply};
use crate::server::results;
use crate::server::{App, intake};
use crate::store::{Grant, Permission, RepositoryName, StoredAnswer};
use crate::upload::{EXIT_STATUS, IDEMPOTENCY_KEY, MAX_NAME_LEN};

/// An empty parameter counts as absent.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct Upload {
    /// Such as `acme/shop`. Its history starts with its first upload.
    #[serde(default)]
    #[param(value_type = Option<String>, default = "default")]
    repository: RepositoryName,
    /// The pipeline run's id. Further uploads add to the run, and all of it is judged together.
    run: String,
    /// Which try of the run this is, from 1.
    attempt: Option<u32>,
    /// The leg of the build matrix; its shards share it.
    cell: Option<String>,
    commit: Option<String>,
    /// The commit's tree. With `last_revert`, it tells a reverted bug from a flake.
    tree: Option<String>,
    /// The latest commit, up to this one, that reverts another.
    last_revert: Option<String>,
    /// The base branch, when absent.
    branch: Option<String>,
    /// The branch that changes merge into.
    #[param(default = "main")]
    base: Option<String>,
    pull_request: Option<u32>,
    /// The job's name, different for each shard. It lets a later attempt clear this job's problems.
    job: Option<String>,
    /// The machine's label.
    runner: Option<String>,
    /// When the run was, for an old one.
    #[param(value_type = Option<String>, format = DateTime)]
    at: Option<Timestamp>,
}

impl Upload {
    fn parse(query: &str) -> Reply<Self> {
        let given = query.split('&').filter(|pair| pair.split_once('=').is_none_or(|(_, value)| !value.is_empty()));
        let uri = format!("/?{}", given.format("&")).parse().map_err(anyhow::Error::from)?;
        Ok(axum::extract::Query::try_from_uri(&uri)?.0)
    }

    fn place(&self) -> Reply<(RunInfo, Slot)> {
        let text = |name: &str, value: Option<&str>| match value.unwrap_or_default().trim() {
            value if value.len() <= MAX_NAME_LEN && !value.contains(char::is_control) => Ok(value.to_owned()),
            _ => Err(ApiError::bad_request(format!("`{name}` takes one line of at most {MAX_NAME_LEN} bytes"))),
        };
        let branch = |name, value, default: &str| {
            let value = text(name, value)?;
            Reply::Ok(if value.is_empty() { default } else { value.trim_start_matches("refs/heads/") }.to_owned())
        };
        let (base, now) = (branch("base", self.base.as_deref(), "main")?, Timestamp::now());
        let run = RunInfo {
            id: text("run", Some(&self.run))?,
            at: self.at.map_or(now, |at| at.min(now)),
            commit: text("commit", self.commit.as_deref())?,
            branch: branch("branch", self.branch.as_deref(), &base)?,
            pull_request: self.pull_request,
            lineage: Lineage {
                tree: text("tree", self.tree.as_deref())?,
                last_revert: text("last_revert", self.last_revert.as_deref())?,
            },
            base,
        };
        if matches!(run.id.as_str(), "" | "." | "..") {
            return Err(ApiError::bad_request("`run` must name the pipeline run"));
        }
        let slot = Slot {
            cell: text("cell", self.cell.as_deref())?,
            attempt: self.attempt.unwrap_or(1),
            retry: 0,
            job: text("job", self.job.as_deref())?,
            runner: text("runner", self.runner.as_deref())?,
        };
        Ok((run, slot))
    }
}

/// Upload a run, or a part of one
///
/// Sending the same body again changes nothing. An upload that gets 408, 413 or 422 is recorded as a problem of its
/// run, so that the run's other uploads cannot make it green. Sending one that was cut off again clears its problem.
#[utoipa::path(post, path = "/api/runs", params(Upload, ("Idempotency-Key" = Option<String>, Header, description = "The same for each try at this upload, and for no other")),
    request_body(content_type = "application/octet-stream", description = "A test report, or a zip of reports, evidence from `flakeward run` and the `.flakeward` folder"),
    responses(
        (status = 202, body = Queued, description = "The upload is durable, and will be judged"),
        (status = 400, body = ApiError, description = "A parameter is wrong"),
        (status = 408, body = ApiError, description = "The body was cut off, or stopped coming"),
        (status = 409, body = ApiError, description = "The run is on record with another commit"),
        (status = 413, body = ApiError, description = "The body is over 100 MiB, or its run has too many failures"),
        (status = 422, body = ApiError, description = "A report or a setting cannot be read"),
        (status = 429, body = ApiError, description = "Too many requests; see Retry-After"),
    ))]
pub async fn upload(State(app): State<Arc<App>>, Extension(grant): Extension<Grant>, request: Request) -> Reply {
    let (Parts { uri, headers, .. }, body) = request.into_parts();
    let given = Upload::parse(uri.query().unwrap_or_default())?;
    let (run, slot) = given.place()?;
    let answer = queued(&given.repository, run.id.clone(), None);
    let upload = intake::Upload {
        repository: given.repository,
        run,
        slot,
        attempt: given.attempt,
        idempotency_key: header(&headers, IDEMPOTENCY_KEY).filter(|key| !key.is_empty()).map(Into::into),
        length: header(&headers, CONTENT_LENGTH.as_str()).and_then(|length| length.parse().ok()),
        token: grant.name,
        arrival: fastrand::u64(..),
    };
    upload.receive(app, body).await.map(|()| answer)
}

fn queued(repository: &RepositoryName, run: String, last_error: Option<String>) -> axum::response::Response {
    (StatusCode::ACCEPTED, Json(Queued { repository: repository.to_string(), run, last_error })).into_response()
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    #[default]
    Json,
    Text,
    Markdown,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Wanted {
    #[param(inline)]
    format: Option<Format>,
}

/// Read a run's result
#[utoipa::path(get, path = "/api/runs/{run}", params(("run" = String, Path), Scope, Wanted), responses(
    (status = 200, body = Judgement, description = "Every upload so far has been judged",
        headers(("flakeward-exit-status" = u8, description = "0 green, 1 red, 2 could not judge"))),
    (status = 202, body = Queued, description = "An upload is still arriving, or to be judged"),
    (status = 404, body = ApiError, description = "There is no such run"),
    (status = 500, body = ApiError, description = "Judging it kept failing, and the job was set aside"),
))]
pub async fn result(
    State(app): State<Arc<App>>,
    Extension(grant): Extension<Grant>,
    run: Result<Path<String>, PathRejection>,
    scope: QueryResult<Scope>,
    wanted: QueryResult<Wanted>,
) -> Reply {
    let (run, name, format) = (run?.0, scope?.0.repository, wanted?.0.format);
    if app.arrivals.has(&name, run.trim()) {
        return Ok(queued(&name, run, None));
    }
    app.run(async move |app| {
        let repository = app.repositories.get(&name).await?;
        if grant.can == Permission::Upload
            && !repository.store.read().await?.has_upload_with(run.trim(), &grant.name).await?
        {
            let error = format!("the token {} can read only the runs that it has uploaded to", grant.name);
            return Err(ApiError::new(StatusCode::FORBIDDEN, error));
        }
        let progress = results::progress(&app, &repository, run.trim()).await?;
        match progress.state {
            results::State::Arriving => Ok(queued(&name, run, None)),
            results::State::Pending(job) if job.is_set_aside => {
                let error = format!("run {run} could not be judged, and job {} was set aside: {}", job.id, job.error);
                Err(ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, error))
            }
            results::State::Pending(job) => Ok(queued(&name, run, Some(job.error).filter(|error| !error.is_empty()))),
            results::State::Stored(answer) => Ok(judged(answer, format)),
            results::State::Recorded(judgement) => Ok(judged(StoredAnswer::of(&judgement), format)),
        }
    })
    .await
}

fn judged(answer: StoredAnswer, format: Option<Format>) -> axum::response::Response {
    let (kind, body) = match format.unwrap_or_default() {
        Format::Json => ("application/json", answer.json),
        Format::Text => ("text/plain; charset=utf-8", answer.plain),
        Format::Markdown => ("text/markdown; charset=utf-8", answer.markdown),
    };
    ([(CONTENT_TYPE, kind)], [(EXIT_STATUS, answer.exit_status)], body).into_response()
}
