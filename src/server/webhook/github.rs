//! A GitHub App's webhooks.

use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode};
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use wildmatch::WildMatch;

use super::{Answer, Connection, IGNORED};
use crate::exec::DryRun;
use crate::forge::github::{Client, Credentials};
use crate::http::Timing;
use crate::server::access::{header, signature};
use crate::server::app::App;
use crate::server::error::{ApiError, Reply};
use crate::server::jobs::Task;
use crate::server::repositories::Repository;
use crate::store::RepositoryName;
use crate::worker::is_command;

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
        Client::new(&self.api_url, repository, credentials, self.timing, DryRun::default())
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

pub async fn receive(State(app): State<Arc<App>>, request: Request) -> Reply<Answer> {
    let unsigned = || {
        let error = "X-Hub-Signature-256 was not made with this server's FLAKEWARD_WEBHOOK_SECRET";
        ApiError::new(StatusCode::UNAUTHORIZED, error)
    };
    let headers = request.headers().clone();
    if app.options.github.is_none() || header(&headers, "x-hub-signature-256").is_none() {
        return Err(unsigned());
    }
    // Anyone can get this far, and the signature is of the whole body.
    super::with_body(app, request, async move |app, body| {
        let Some(github) = app.options.github.as_ref().filter(|github| github.has_signed(&headers, &body)) else {
            return Err(unsigned());
        };
        if !matches!(header(&headers, "x-github-event"), Some("workflow_run" | "issue_comment")) {
            return Ok(IGNORED);
        }
        let payload: Payload = serde_json::from_slice(&body).map_err(|error| {
            ApiError::bad_request(format!("this is not the JSON that a GitHub App is sent: {error}"))
        })?;
        let Some(command) = github.command(&payload) else { return Ok(IGNORED) };
        let delivery = header(&headers, "x-github-delivery");
        let delivery = delivery.ok_or_else(|| ApiError::bad_request("X-GitHub-Delivery is missing"))?;
        let (name, installation) = (&payload.repository.full_name, payload.installation.id);
        super::queue(&app, name, Connection::GitHub { installation }, delivery, Task::GitHub { installation, command })
            .await
    })
    .await
}

pub(super) fn client(app: &App, repository: &Repository, installation: u64) -> Result<Rc<Client>> {
    let github = app.options.github.as_ref().context("this worker lacks the server's GitHub App settings")?;
    github.client(repository.name.as_str(), installation).map(Rc::new)
}

pub async fn run(app: &App, repository: &Repository, installation: u64, command: WorkerCommand) -> Result<()> {
    let client = client(app, repository, installation)?;
    let worker = super::worker(app, repository, client.clone());
    match command {
        WorkerCommand::Triage { run } => super::triage(&worker, run).await,
        WorkerCommand::Reply { comment } => {
            worker.reply_to_each(client.comment(comment).await?.as_slice()).await.map(drop)
        }
        WorkerCommand::Sync => worker.sync().await.map(drop),
    }
}
