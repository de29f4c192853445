//! The webhooks of a GitLab project or group.

use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::extract::{Request, State};
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Answer, Connection, IGNORED};
use crate::exec::DryRun;
use crate::forge::gitlab::{Client, OWN_JOBS};
use crate::forge::{IssueId, Thread};
use crate::http::Timing;
use crate::server::access::{Token, header};
use crate::server::app::App;
use crate::server::error::{ApiError, Reply};
use crate::server::jobs::Task;
use crate::server::repositories::Repository;
use crate::store::RepositoryName;
use crate::worker::is_command;

pub struct GitLab {
    pub api_url: String,
    pub token: String,
    pub webhook_secret: Token,
    pub timing: Timing,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WorkerCommand {
    Triage { pipeline: u64 },
    Hold { pipeline: u64 },
    ReplyOnMergeRequest { iid: u32, note: u64 },
    ReplyOnIssue { iid: u32, note: u64 },
    Sync,
}

impl GitLab {
    /// Calls nothing, so it also serves to check the token and the address at the start.
    pub fn client(&self, project: &str) -> Result<Client> {
        Client::new(&self.api_url, project, &self.token, self.timing, DryRun::default())
    }
}

fn command(payload: &Value) -> Option<WorkerCommand> {
    let about = &payload["object_attributes"];
    let iid = |name: &str| u32::try_from(payload[name]["iid"].as_u64()?).ok();
    match payload["object_kind"].as_str()? {
        "pipeline" => matches!(about["status"].as_str()?, "success" | "failed" | "canceled" | "manual" | "scheduled")
            .then_some(WorkerCommand::Triage { pipeline: about["id"].as_u64()? }),
        "build" => (payload["build_status"] == "failed" && !OWN_JOBS.contains(&payload["build_name"].as_str()?))
            .then_some(WorkerCommand::Hold { pipeline: payload["pipeline_id"].as_u64()? }),
        "note" if is_command(about["note"].as_str()?) => {
            match (about["noteable_type"].as_str()?, about["id"].as_u64()?) {
                ("MergeRequest", note) => Some(WorkerCommand::ReplyOnMergeRequest { iid: iid("merge_request")?, note }),
                ("Issue", note) => Some(WorkerCommand::ReplyOnIssue { iid: iid("issue")?, note }),
                _ => None,
            }
        }
        _ => None,
    }
}

pub async fn receive(State(app): State<Arc<App>>, request: Request) -> Reply<Answer> {
    let headers = request.headers().clone();
    let given = app.options.gitlab.as_ref().zip(header(&headers, "x-gitlab-token"));
    if !given.is_some_and(|(gitlab, given)| gitlab.webhook_secret.is(given)) {
        let error = "X-Gitlab-Token is not this server's FLAKEWARD_GITLAB_WEBHOOK_SECRET";
        return Err(ApiError::new(StatusCode::UNAUTHORIZED, error));
    }
    super::with_body(app, request, async move |app, body| {
        let refuse = |why: String| ApiError::bad_request(format!("this is not the JSON that GitLab sends: {why}"));
        let payload: Value = serde_json::from_slice(&body).map_err(|error| refuse(error.to_string()))?;
        let Some(command) = command(&payload) else { return Ok(IGNORED) };
        let name: RepositoryName =
            payload["project"]["path_with_namespace"].as_str().unwrap_or_default().parse().map_err(refuse)?;
        // Only the first survives a resend. Without either, the worker's own care against repeats has to do.
        let delivery = ["idempotency-key", "x-gitlab-webhook-uuid"].into_iter().find_map(|name| header(&headers, name));
        let delivery = delivery.map_or_else(|| fastrand::u64(..).to_string(), String::from);
        super::queue(&app, &name, Connection::GitLab, &delivery, Task::GitLab(command)).await
    })
    .await
}

pub(super) fn client(app: &App, repository: &Repository) -> Result<Rc<Client>> {
    let gitlab = app.options.gitlab.as_ref().context("this worker lacks the server's GitLab settings")?;
    gitlab.client(repository.name.as_str()).map(Rc::new)
}

pub async fn run(app: &App, repository: &Repository, command: WorkerCommand) -> Result<()> {
    let client = client(app, repository)?;
    let worker = super::worker(app, repository, client.clone());
    let reply = async |thread, note| worker.reply_to_each(client.note(&thread, note).await?.as_slice()).await.map(drop);
    match command {
        WorkerCommand::Triage { pipeline } => super::triage(&worker, client.top_pipeline(pipeline).await?).await,
        WorkerCommand::Hold { pipeline } => worker.hold(client.top_pipeline(pipeline).await?).await,
        WorkerCommand::ReplyOnMergeRequest { iid, note } => reply(Thread::Pull(iid), note).await,
        WorkerCommand::ReplyOnIssue { iid, note } => reply(Thread::Issue(IssueId::numbered(iid)), note).await,
        WorkerCommand::Sync => worker.sync().await.map(drop),
    }
}
