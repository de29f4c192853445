//! The forges' webhooks. A delivery only says what to look at: the worker asks the forge for everything else.

pub mod github;
pub mod gitlab;

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::extract::Request;
use axum::http::StatusCode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::app::App;
use super::body::Spooled;
use super::error::Reply;
use super::jobs::Task;
use super::repositories::Repository;
use crate::calendar::utc_date;
use crate::exec::DryRun;
use crate::forge::Forge;
use crate::store::{RepositoryName, Session};
use crate::text::clip;
use crate::tracker::Tracker;
use crate::worker::{Triaged, Worker};

/// Neither forge sends a larger one.
const MAX_DELIVERY_BYTES: usize = 25 << 20;
/// Neither waits longer.
const DELIVERY_TIMEOUT: Duration = Duration::from_secs(30);
pub const DELIVERIES_AT_A_TIME: usize = 8;

const CONNECTION_NOTE: &str = "connection";

/// How the server reaches a repository's forge, as its latest delivery showed.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Connection {
    GitHub { installation: u64 },
    GitLab,
}

impl Connection {
    /// `None` before the first delivery, and once the server has lost its settings for that forge.
    pub async fn of(app: &App, session: &mut Session) -> Result<Option<Self>> {
        Ok(session.note(CONNECTION_NOTE).await?.filter(|noted| match noted {
            Self::GitHub { .. } => app.options.github.is_some(),
            Self::GitLab => app.options.gitlab.is_some(),
        }))
    }

    pub(super) fn worker(self, app: &App, repository: &Repository) -> Result<Worker> {
        Ok(match self {
            Self::GitHub { installation } => worker(app, repository, github::client(app, repository, installation)?),
            Self::GitLab => worker(app, repository, gitlab::client(app, repository)?),
        })
    }
}

type Answer = (StatusCode, &'static str);
const IGNORED: Answer = (StatusCode::OK, "nothing to do\n");

async fn with_body(
    app: Arc<App>,
    request: Request,
    answer: impl AsyncFnOnce(Arc<App>, Vec<u8>) -> Reply<Answer> + Send + 'static,
) -> Reply<Answer> {
    let mut body = Spooled::new(request.into_body(), MAX_DELIVERY_BYTES, DELIVERY_TIMEOUT);
    body.receive().await?;
    let _turn = app.deliveries.acquire().await;
    app.clone().run(async move |app| answer(app, body.load()?).await).await
}

/// The day's first delivery also brings the `daily` round, so no schedule has to be kept.
async fn queue(app: &App, name: &RepositoryName, connection: Connection, delivery: &str, task: Task) -> Reply<Answer> {
    let repository = app.repositories.get_or_new(name).await?;
    let daily = match connection {
        Connection::GitHub { installation } => Task::GitHub { installation, command: github::WorkerCommand::Sync },
        Connection::GitLab => Task::GitLab(gitlab::WorkerCommand::Sync),
    };
    let queue_once = async |subject: String, task| {
        let mut session = repository.store.write().await?;
        if session.ever_had_job(&subject).await? {
            return anyhow::Ok(false);
        }
        session.set_note(CONNECTION_NOTE, &connection).await?;
        app.queue.add(session, &repository.name, &subject, &task).await.map(|_| true)
    };
    let is_new = queue_once(format!("delivery {}", clip(delivery, 100)), task).await?;
    queue_once(format!("daily round {}", utc_date(Timestamp::now())), daily).await?;
    Ok(if is_new { (StatusCode::ACCEPTED, "queued\n") } else { (StatusCode::OK, "delivered before\n") })
}

fn worker(app: &App, repository: &Repository, forge: Rc<impl Forge + Tracker + 'static>) -> Worker {
    let model = app.options.model.clone();
    Worker {
        store: Some(repository.store.clone()),
        classifier: Box::new(move |prompt| model.for_run(prompt)),
        ..Worker::on(forge, DryRun::default())
    }
}

/// Issues that could not be kept are worth another try.
async fn triage(worker: &Worker, run: u64) -> Result<()> {
    match worker.triage(run).await? {
        Triaged::Judged { unfiled: Some(error), .. } => Err(error),
        _ => Ok(()),
    }
}
