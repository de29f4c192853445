//! A GitHub App's webhooks. A delivery only says what to look at: the worker asks GitHub for everything else.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::body::Bytes;
use axum::extract::{FromRequest, Request, State};
use axum::http::{HeaderMap, StatusCode};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use wildmatch::WildMatch;

use super::access::{header, signature};
use super::app::{App, Repository};
use super::error::{ApiError, Reply};
use super::jobs::Task;
use super::results;
use crate::calendar::utc_date;
use crate::forge::Timing;
use crate::forge::github::{Client, Credentials};
use crate::judgement::Judgement;
use crate::store::RepositoryName;
use crate::text::clip;
use crate::worker::{Triaged, Worker, is_command};

/// GitHub sends none larger.
pub const MAX_DELIVERY_BYTES: usize = 25 << 20;
/// GitHub itself waits no longer.
const DELIVERY_TIMEOUT: Duration = Duration::from_secs(30);
pub const DELIVERIES_AT_A_TIME: usize = 8;

pub struct GitHubApp {
    pub id: u64,
    pub private_key_pem: Vec<u8>,
    pub webhook_secret: String,
    pub api_url: String,
    /// The workflows that run tests. An App hears of all of them, and one without evidence would be judged red.
    pub workflows: Vec<WildMatch>,
    pub timing: Timing,
}

/// One of the `flakeward github` commands.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WorkerCommand {
    Triage { run: u64 },
    Reply { comment: u64 },
    Sync,
}

#[derive(Deserialize)]
struct Payload {
    action: String,
    repository: Named,
    installation: Numbered,
    workflow: Option<Workflow>,
    workflow_run: Option<Numbered>,
    comment: Option<Comment>,
}

#[derive(Deserialize)]
struct Named {
    full_name: RepositoryName,
}

#[derive(Deserialize)]
struct Numbered {
    id: u64,
}

#[derive(Deserialize)]
struct Workflow {
    name: String,
}

#[derive(Deserialize)]
struct Comment {
    id: u64,
    body: String,
}

impl GitHubApp {
    /// Calls nothing, so it also serves to check the key and the address at the start.
    pub fn client(&self, repository: &str, installation: u64) -> Result<Client> {
        let credentials = Credentials::App { id: self.id, private_key_pem: self.private_key_pem.clone(), installation };
        Client::new(&self.api_url, repository, credentials, self.timing)
    }

    fn has_signed(&self, headers: &HeaderMap, body: &[u8]) -> bool {
        let expected = format!("sha256={}", signature(self.webhook_secret.as_bytes(), body));
        header(headers, "x-hub-signature-256").is_some_and(|given| given.as_bytes().ct_eq(expected.as_bytes()).into())
    }

    fn command(&self, payload: &Payload) -> Option<WorkerCommand> {
        let runs_tests = |workflow: &Workflow| self.workflows.iter().any(|pattern| pattern.matches(&workflow.name));
        match (payload.action.as_str(), &payload.workflow_run, &payload.comment) {
            ("completed", Some(run), _) => {
                payload.workflow.as_ref().is_some_and(runs_tests).then_some(WorkerCommand::Triage { run: run.id })
            }
            ("created", _, Some(comment)) => {
                is_command(&comment.body).then_some(WorkerCommand::Reply { comment: comment.id })
            }
            _ => None,
        }
    }
}

pub async fn receive(State(app): State<Arc<App>>, request: Request) -> Reply<(StatusCode, &'static str)> {
    let unsigned = || {
        let error = "X-Hub-Signature-256 was not made with this server's FLAKEWARD_WEBHOOK_SECRET";
        ApiError::new(StatusCode::UNAUTHORIZED, error)
    };
    let headers = request.headers().clone();
    if app.options.github.is_none() || header(&headers, "x-hub-signature-256").is_none() {
        return Err(unsigned());
    }
    // Anyone can get this far, and the signature is of the whole body.
    let read = async {
        let _turn = app.deliveries.acquire().await;
        Bytes::from_request(request, &()).await
    };
    let too_slow = |_| ApiError::new(StatusCode::REQUEST_TIMEOUT, "the body took over 30 seconds to arrive");
    let body = tokio::time::timeout(DELIVERY_TIMEOUT, read).await.map_err(too_slow)??;
    app.run(async move |app| {
        let Some(github) = app.options.github.as_ref().filter(|github| github.has_signed(&headers, &body)) else {
            return Err(unsigned());
        };
        let ignored = Ok((StatusCode::OK, "nothing to do\n"));
        if !matches!(header(&headers, "x-github-event"), Some("workflow_run" | "issue_comment")) {
            return ignored;
        }
        let payload: Payload = serde_json::from_slice(&body).map_err(|error| {
            ApiError::bad_request(format!("this is not the JSON that a GitHub App is sent: {error}"))
        })?;
        let Some(command) = github.command(&payload) else { return ignored };
        let delivery = header(&headers, "x-github-delivery");
        let delivery = delivery.ok_or_else(|| ApiError::bad_request("X-GitHub-Delivery is missing"))?;

        let repository = app.repository_or_new(&payload.repository.full_name).await?;
        let queue_once = async |subject: String, command| {
            let mut session = repository.store.write().await?;
            if session.ever_had_job(&subject).await? {
                return anyhow::Ok(false);
            }
            let task = Task::GitHub { installation: payload.installation.id, command };
            app.queue.add(session, &repository.name, &subject, &task).await.map(|()| true)
        };
        let is_new = queue_once(format!("delivery {}", clip(delivery, 100)), command).await?;
        // The day's first delivery also brings the daily round, so no schedule has to be kept.
        queue_once(format!("daily round {}", utc_date(Timestamp::now())), WorkerCommand::Sync).await?;
        Ok(if is_new { (StatusCode::ACCEPTED, "queued\n") } else { (StatusCode::OK, "delivered before\n") })
    })
    .await
}

pub async fn run(app: &App, repository: &Repository, installation: u64, command: WorkerCommand) -> Result<()> {
    let github = app.options.github.as_ref().context("this worker lacks the server's GitHub App settings")?;
    let model = app.options.model.clone();
    let worker = Worker {
        store: Some(repository.store.clone()),
        classifier: Box::new(move |prompt| model.for_run(prompt)),
        ..Worker::on(github.client(repository.name.as_str(), installation)?)
    };
    match command {
        WorkerCommand::Triage { run } => match worker.triage(run).await? {
            Triaged::Judged { judgement, .. } => keep_answer(repository, &run.to_string(), &judgement).await,
            _ => Ok(()),
        },
        WorkerCommand::Reply { comment } => worker.reply(comment).await.map(drop),
        WorkerCommand::Sync => worker.sync().await.map(drop),
    }
}

/// So that the run's page says what its check said, by settings that only the GitHub worker has read.
async fn keep_answer(repository: &Repository, run: &str, judgement: &Judgement) -> Result<()> {
    let mut session = repository.store.write().await?;
    let Some((key, _)) = session.run_named(run).await? else { return Ok(()) };
    let parts = session.count_parts(key).await?;
    session.add_answer(key, parts, &results::answer(judgement)).await?;
    session.commit().await
}
