//! Work that is done after its request was answered. It may be tried more than once, so it must be safe to repeat.

mod pooled;
mod postgres;
mod sqlite;

use std::sync::Arc;

use anyhow::{Result, anyhow};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::app::{App, off_thread};
use super::error::describe_error;
use super::repositories::Repository;
use super::webhook::{Connection, github, gitlab};
use super::{Stop, results};
use crate::store::{Job, RepositoryName, Session, Store};
use crate::worker::Order;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Task {
    Judge {
        run: String,
        at: Timestamp,
    },
    GitHub {
        installation: u64,
        #[serde(rename = "errand")]
        command: github::WorkerCommand,
    },
    GitLab(gitlab::WorkerCommand),
    Order(Connection, Order),
}

/// All that a queue knows of a job.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct QueuedJob {
    repository: RepositoryName,
    job: i64,
}

pub struct Queue(Backend);

enum Backend {
    Sqlite(sqlite::Queue),
    Postgres(postgres::Queue),
}

impl Task {
    /// A repository's commands on its forge run one at a time: two could each look for a comment, find none, and post.
    fn is_serial(&self) -> bool {
        !matches!(self, Self::Judge { .. })
    }
}

impl Queue {
    pub async fn open(database: &Store) -> Result<Self> {
        Ok(Self(match database.postgres() {
            Some(pool) => Backend::Postgres(postgres::Queue::open(database, pool).await?),
            None => Backend::Sqlite(sqlite::Queue::new()),
        }))
    }

    /// Commits `session` with a new job in it: both last, or neither. Gives the job's id.
    pub async fn add(&self, mut session: Session, to: &RepositoryName, subject: &str, task: &Task) -> Result<i64> {
        let job = session.add_job(subject, &serde_json::to_string(task)?).await?;
        self.commit(session, QueuedJob { repository: to.clone(), job }, subject, task).await.map(|()| job)
    }

    /// Tries again a job that was set aside. False if there is no such job.
    pub async fn revive(&self, repository: &Repository, id: i64) -> Result<bool> {
        let mut session = repository.store.write().await?;
        let Some(job) = session.revive_job(id).await? else { return Ok(false) };
        let queued = QueuedJob { repository: repository.name.clone(), job: id };
        self.commit(session, queued, &job.subject, &serde_json::from_str(&job.task)?).await.map(|()| true)
    }

    async fn commit(&self, session: Session, queued: QueuedJob, subject: &str, task: &Task) -> Result<()> {
        match &self.0 {
            Backend::Sqlite(queue) => session.commit().await.map(|()| queue.add(queued)),
            Backend::Postgres(queue) => queue.commit(session, queued, subject, task.is_serial()).await,
        }
    }
}

/// Does jobs until `stop`, and finishes those in hand.
pub(super) async fn work(app: &Arc<App>, stop: Stop) -> Result<()> {
    match &app.queue.0 {
        _ if app.options.jobs == 0 => Ok(()),
        Backend::Sqlite(queue) => queue.work(app, stop).await,
        Backend::Postgres(queue) => queue.work(app, stop).await,
    }
}

/// An error asks the queue for another try.
async fn try_once(app: Arc<App>, queued: QueuedJob) -> Result<()> {
    let tried = off_thread(async move || {
        let repository = app.repositories.open(&queued.repository).await?;
        let mut session = repository.store.write_beside_others().await?;
        let Some(job) = session.start_job(queued.job).await? else { return session.commit().await };
        session.commit().await?;

        let done = if job.tries > app.options.tries {
            Err(anyhow!("its worker died on the last try; it may need more memory"))
        } else {
            let (app, repository, job) = (app.clone(), repository.clone(), job.clone());
            off_thread(async move || perform(&app, &repository, &job).await).await.flatten()
        };
        app.metrics.count_try(done.is_ok());
        let Err(error) = done else { return Ok(()) };

        let (error, is_last) = (describe_error(&error), job.tries >= app.options.tries);
        let mut session = repository.store.write().await?;
        session.fail_job(job.id, &error, is_last).await?;
        session.commit().await?;
        let failed = format!("job {} of {} failed: {error}", job.id, repository.name);
        if !is_last {
            return Err(anyhow!(failed));
        }
        tracing::error!("{failed}; it is set aside");
        Ok(())
    });
    tried.await.flatten().inspect_err(|error| tracing::warn!("{}; it will be tried again", describe_error(error)))
}

async fn perform(app: &App, repository: &Repository, job: &Job) -> Result<()> {
    let mut outcome = None;
    match serde_json::from_str(&job.task)? {
        Task::Judge { run, at } => return results::judge(app, repository, job, &run, at).await,
        Task::GitHub { installation, command } => github::run(app, repository, installation, command).await?,
        Task::GitLab(command) => gitlab::run(app, repository, command).await?,
        Task::Order(connection, order) => {
            outcome = Some(connection.worker(app, repository)?.obey(job.id.try_into()?, &order).await?);
        }
    }
    let mut session = repository.store.write().await?;
    if let Some(outcome) = outcome {
        session.set_outcome(job.id, &serde_json::to_string(&outcome)?).await?;
    }
    session.finish_job(job.id).await?;
    session.commit().await
}
