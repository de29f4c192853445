//! On PostgreSQL, graphile_worker shares the jobs between any number of processes.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use graphile_worker::{
    Database, IntoTaskHandlerResult, JobComplete, JobSpec, TaskHandler, WorkerContext, WorkerOptions, WorkerUtils,
};
use sqlx::PgPool;
use tokio::sync::Notify;
use xxhash_rust::xxh3::xxh3_128;

use super::pooled::Driver;
use super::{QueuedJob, try_once};
use crate::server::error::describe_error;
use crate::server::{App, GRACE, Stop};
use crate::store::{Session, Store};

const SCHEMA: &str = "flakeward_queue";
const HEARTBEAT: Duration = Duration::from_secs(2);
/// A worker that has been silent for this long is dead, and its jobs go to the others.
const SILENCE: Duration = Duration::from_secs(10);
const MAX_PRIORITY: u32 = 100;
const POLL: Duration = Duration::from_millis(250);
const WAIT_FOR_DATABASE: Duration = Duration::from_secs(2);

pub struct Queue {
    database: Database,
    wake: Arc<Notify>,
    utils: WorkerUtils,
}

#[derive(Clone)]
struct Shared(Arc<App>);

impl std::fmt::Debug for Shared {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("App")
    }
}

impl TaskHandler for QueuedJob {
    const IDENTIFIER: &'static str = "job";

    async fn run(self, context: WorkerContext) -> impl IntoTaskHandlerResult {
        let Shared(app) = context.get_ext::<Shared>().cloned().ok_or("the worker was built without the app")?;
        try_once(app, self).await.map_err(|error| describe_error(&error))
    }
}

impl Queue {
    pub async fn open(store: &Store, pool: &PgPool) -> Result<Self> {
        let wake = Arc::<Notify>::default();
        let database = Database::new(Driver::new(pool.clone(), wake.clone()));
        let utils = WorkerUtils::new(database.clone(), SCHEMA);
        // Processes that start together take turns.
        let turn = store.write().await?;
        utils.migrate().await.context("cannot set up the job queue")?;
        turn.commit().await?;
        Ok(Self { database, wake, utils })
    }

    pub async fn commit(&self, mut session: Session, queued: QueuedJob, subject: &str, is_serial: bool) -> Result<()> {
        // Tries are counted with the job itself, which is set aside there.
        let (queue_name, max_attempts) = (is_serial.then(|| queued.repository.to_string()), Some(i16::MAX));
        // A job that another has taken the place of need not be looked at.
        let job_key = Some(format!("{:032x}", xxh3_128(format!("{} {subject}", queued.repository).as_bytes())));
        // The lowest goes first, so a repository with a long backlog waits for the others. Serial jobs keep their order,
        // and take one worker at most.
        let backlog = if is_serial { 0 } else { session.waiting_jobs(MAX_PRIORITY).await? };
        let spec =
            JobSpec { job_key, queue_name, max_attempts, priority: Some(backlog.try_into()?), ..JobSpec::default() };
        let connection = session.postgres().context("the history is not in PostgreSQL")?;
        self.utils.clone().with_executor(connection).add_job(queued, spec).await?;
        session.commit().await.map(|()| self.wake.notify_one())
    }

    /// A worker ends when it loses the database, so a new one takes its place.
    pub async fn work(&self, app: &Arc<App>, stop: Stop) -> Result<()> {
        while let Err(error) = self.run_worker(app, stop.clone()).await {
            tracing::warn!("the job queue is out of reach: {}", describe_error(&error));
            if tokio::time::timeout(WAIT_FOR_DATABASE, stop.clone().asked()).await.is_ok() {
                break;
            }
        }
        Ok(())
    }

    async fn run_worker(&self, app: &Arc<App>, stop: Stop) -> Result<()> {
        let wake = self.wake.clone();
        // It looks for one job at each notice or poll, so without a notice after each job a backlog would trickle.
        let look_again = move |_| {
            wake.notify_one();
            async {}
        };
        let options = WorkerOptions::default()
            .database(self.database.clone())
            .poll_interval(POLL)
            .schema(SCHEMA)
            .concurrency(app.options.jobs)
            .define_job::<QueuedJob>()
            .add_extension(Shared(app.clone()))
            .on(JobComplete, look_again)
            .heartbeat_interval(HEARTBEAT)
            .sweep_interval(HEARTBEAT)
            .sweep_threshold(SILENCE)
            .recovery_delay(Duration::ZERO)
            .listen_os_shutdown_signals(false)
            .shutdown_signal(stop.asked())
            .shutdown_grace_period(GRACE);
        Ok(options.init().await?.run().await?)
    }
}
