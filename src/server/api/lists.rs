//! Questions about a repository's history and its jobs.

use std::num::NonZeroUsize;
use std::sync::Arc;

use axum::extract::rejection::{JsonRejection, PathRejection};
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use itertools::Itertools;
use jiff::Timestamp;
use serde::Deserialize;
use utoipa::IntoParams;

use super::shapes::{Failure, Incident, Job, Match, Page, Test};
use super::{QueryResult, Scope};
use crate::query::question::Question;
use crate::server::App;
use crate::server::error::{ApiError, Reply};
use crate::server::overview::{self, IncidentView, TestView};
use crate::store::Grant;
use crate::triage::match_failure;
use crate::upload::question::KnownFlakesQuestion;

const PAGE_SIZE: usize = 50;
const MAX_PAGE_SIZE: usize = 500;
const JOBS_LISTED: u32 = 500;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// Keeps those that have each of these words, in any letter case.
    q: Option<String>,
    #[param(value_type = Option<u32>, minimum = 1, default = 1)]
    page: Option<NonZeroUsize>,
    #[param(value_type = Option<u32>, minimum = 1, maximum = 500, default = 50)]
    per_page: Option<NonZeroUsize>,
}

impl Paging {
    fn query(&self) -> &str {
        self.q.as_deref().unwrap_or_default()
    }

    fn of<T, Shown>(&self, all: Vec<T>, show: impl Fn(T) -> Shown) -> Json<Page<Shown>> {
        let (page, size) = (self.page.map_or(1, usize::from), self.per_page.map_or(PAGE_SIZE, usize::from));
        let (total, size) = (all.len(), size.min(MAX_PAGE_SIZE));
        let items = all.into_iter().skip((page - 1).saturating_mul(size)).take(size).map(show).collect();
        Json(Page { items, total, next_page: (page.saturating_mul(size) < total).then(|| page + 1) })
    }
}

/// Ask whether a failure is new
///
/// Records nothing.
#[utoipa::path(post, path = "/api/match", params(Scope), request_body = Failure, responses(
    (status = 200, body = Match, description = "The incident that it belongs to, if any"),
    (status = 422, body = ApiError, description = "There is no failure in the body"),
))]
pub async fn is_new(
    State(app): State<Arc<App>>,
    scope: QueryResult<Scope>,
    failure: Result<Json<Failure>, JsonRejection>,
) -> Reply<Json<Match>> {
    let (name, Failure { kind, message, trace }) = (scope?.0.repository, failure?.0);
    let [kind, message, trace] = [kind, message, trace].map(Option::unwrap_or_default);
    if [&kind, &message, &trace].iter().all(|text| text.trim().is_empty()) {
        return Err(ApiError::new(StatusCode::UNPROCESSABLE_ENTITY, "give the failure's `type`, `message` or `trace`"));
    }
    app.run(async move |app| {
        let (repository, failure) =
            (app.repositories.get(&name).await?, crate::report::Failure { kind, message, trace, ..Default::default() });
        let mut session = repository.store.read().await?;
        let project = repository.settings(&mut session, None).await?.project;
        let found = match_failure(&mut session, &failure, &project.known, &project.masker, Timestamp::now()).await?;
        Ok(Json(Match {
            new: found.new,
            incident: found.incident.map(|id| id.to_string()),
            title: found.title,
            ticket: found.ticket,
            similarity: found.similarity,
            fingerprint: found.fingerprint.to_string(),
        }))
    })
    .await
}

/// Ask which of a run's failures are known flakes
///
/// `flakeward run --confirm` asks this, to keep its trial short. Records nothing.
#[utoipa::path(post, path = "/api/known-flakes", params(Scope), request_body = Object, responses((status = 200, body = Vec<bool>, description = "One answer for each failure")))]
pub async fn known_flakes(
    State(app): State<Arc<App>>,
    scope: QueryResult<Scope>,
    question: Result<Json<KnownFlakesQuestion>, JsonRejection>,
) -> Reply<Json<Vec<bool>>> {
    let (name, (run, failures)) = (scope?.0.repository, question?.0.into_parts());
    app.run(async move |app| {
        let repository = app.repositories.get(&name).await?;
        let windows = repository.settings(&mut repository.store.read().await?, None).await?.project.policy.windows;
        Ok(Json(crate::triage::known_flakes(&repository.store, &run, &failures, windows).await?))
    })
    .await
}

/// Ask what the tools of `flakeward mcp` ask
///
/// `ask` names the tool, and the other fields are its arguments. Records nothing.
#[utoipa::path(post, path = "/api/questions", params(Scope), request_body = Object, responses(
    (status = 200, body = Object, description = "The tool's data"),
    (status = 422, body = ApiError, description = "The question has no answer, as for a test that never failed"),
))]
pub async fn ask(
    State(app): State<Arc<App>>,
    scope: QueryResult<Scope>,
    question: Result<Json<Question>, JsonRejection>,
) -> Reply<Json<serde_json::Value>> {
    let (name, question) = (scope?.0.repository, question?.0);
    app.run(async move |app| {
        let repository = app.repositories.get(&name).await?;
        let settings = repository.settings(&mut repository.store.read().await?, None).await?;
        let answer = question.answer(&repository.store, &settings.project, Timestamp::now()).await;
        answer.map(Json).map_err(|error| ApiError::unless_internal(StatusCode::UNPROCESSABLE_ENTITY, error))
    })
    .await
}

/// List the incidents of the last 90 days
#[utoipa::path(get, path = "/api/incidents", params(Scope, Paging),
    responses((status = 200, body = Page<Incident>, description = "The latest seen first")))]
pub async fn incidents(
    State(app): State<Arc<App>>,
    scope: QueryResult<Scope>,
    paging: QueryResult<Paging>,
) -> Reply<Json<Page<Incident>>> {
    let (name, paging) = (scope?.0.repository, paging?.0);
    let show = |incident: &IncidentView| Incident {
        id: incident.id.clone(),
        title: incident.title.clone(),
        ticket: incident.ticket.clone(),
        first_seen: incident.seen.first.at,
        last_seen: incident.seen.last.at,
        new: incident.is_new,
        runs: incident.rate.count,
        tests: incident.tests.iter().map(|(view, _)| view.test.id().into()).unique().collect(),
        cells: incident.cells.iter().map(|(cell, _)| cell.clone()).collect(),
    };
    app.run(async move |app| {
        let overview = overview::of(&app.repositories.get(&name).await?).await?;
        Ok(paging.of(overview.incidents_with(paging.query()), show))
    })
    .await
}

/// List the tests that failed in the last 90 days
#[utoipa::path(get, path = "/api/tests", params(Scope, Paging),
    responses((status = 200, body = Page<Test>, description = "Those that failed most often first")))]
pub async fn tests(
    State(app): State<Arc<App>>,
    scope: QueryResult<Scope>,
    paging: QueryResult<Paging>,
) -> Reply<Json<Page<Test>>> {
    let (name, paging) = (scope?.0.repository, paging?.0);
    let show = |view: &Arc<TestView>| Test {
        test: view.test.id().into(),
        suite: view.test.suite.to_string(),
        file: view.test.file.as_deref().map(Into::into),
        owners: view.owners.clone(),
        failed: view.failed,
        flaky: view.flaky,
        last_failed: view.last_failed,
        incidents: view.incidents.clone(),
    };
    app.run(async move |app| {
        let overview = overview::of(&app.repositories.get(&name).await?).await?;
        Ok(paging.of(overview.tests_with(paging.query()), show))
    })
    .await
}

/// List the repositories
#[utoipa::path(get, path = "/api/repositories",
    responses((status = 200, body = Vec<String>, description = "`default`, and then the others by name")))]
pub async fn repositories(State(app): State<Arc<App>>, Extension(grant): Extension<Grant>) -> Reply<Json<Vec<String>>> {
    Ok(Json(app.repositories.names(&grant).await?.iter().map(ToString::to_string).collect()))
}

/// List the jobs that are not done
#[utoipa::path(get, path = "/api/jobs", params(Scope),
    responses((status = 200, body = Vec<Job>, description = "Up to 500: those set aside, and then the oldest")))]
pub async fn jobs(State(app): State<Arc<App>>, scope: QueryResult<Scope>) -> Reply<Json<Vec<Job>>> {
    let name = scope?.0.repository;
    let show = |job: crate::store::Job| Job {
        id: job.id,
        subject: job.subject,
        queued: job.at,
        tries: job.tries,
        last_error: Some(job.error).filter(|error| !error.is_empty()),
        set_aside: job.is_set_aside,
    };
    app.run(async move |app| {
        let jobs = app.repositories.get(&name).await?.store.read().await?.unfinished_jobs(JOBS_LISTED).await?;
        Ok(Json(jobs.into_iter().map(show).collect_vec()))
    })
    .await
}

/// Try again a job that was set aside
#[utoipa::path(post, path = "/api/jobs/{id}/retry", params(("id" = i64, Path), Scope), responses(
    (status = 202, description = "It waits again"),
    (status = 404, body = ApiError, description = "No such job is set aside"),
))]
pub async fn retry(
    State(app): State<Arc<App>>,
    id: Result<Path<i64>, PathRejection>,
    scope: QueryResult<Scope>,
) -> Reply<StatusCode> {
    let (id, name) = (id?.0, scope?.0.repository);
    app.run(async move |app| match app.queue.revive(&*app.repositories.get(&name).await?, id).await? {
        true => Ok(StatusCode::ACCEPTED),
        false => Err(ApiError::not_found(format!("job {id} is not set aside"))),
    })
    .await
}
