//! On PostgreSQL, graphile_worker shares the jobs between any number of processes.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use graphile_worker::{
    IntoTaskHandlerResult, JobComplete, JobSpec, TaskHandler, WorkerContext, WorkerOptions, WorkerUtils,
};
use sqlx::PgPool;

use super::{QueuedJob, try_once};
use crate::server::error::describe_error;
use crate::server::{App, GRACE, Stop};
use crate::store::{Session, Store};

const SCHEMA: &str = "flakeward_queue";
const HEARTBEAT: Duration = Duration::from_secs(2);
/// A worker that has been silent for this long is dead, and its jobs go to the others.
const SILENCE: Duration = Duration::from_secs(10);
const WAIT_FOR_DATABASE: Duration = Duration::from_secs(2);

pub struct Queue {
    pool: PgPool,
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
    pub async fn open(database: &Store, pool: &PgPool) -> Result<Self> {
        let utils = WorkerUtils::new(pool.clone(), SCHEMA);
        // Processes that start together take turns.
        let turn = database.write().await?;
        utils.migrate().await.context("cannot set up the job queue")?;
        turn.commit().await?;
        Ok(Self { pool: pool.clone(), utils })
    }

    pub async fn commit(&self, mut session: Session, queued: QueuedJob, is_serial: bool) -> Result<()> {
        // Tries are counted with the job itself, which is set aside there.
        let (queue_name, max_attempts) = (is_serial.then(|| queued.repository.to_string()), Some(i16::MAX));
        let spec = JobSpec { queue_name, max_attempts, ..JobSpec::default() };
        let connection = session.postgres().context("the history is not in PostgreSQL")?;
        self.utils.clone().with_executor(connection).add_job(queued, spec).await?;
        session.commit().await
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
        let pool = self.pool.clone();
        // It looks for one job at each notice or poll, so without a notice after each job a backlog would trickle.
        let look_again = move |_| {
            let pool = pool.clone();
            async move { drop(sqlx::query("SELECT pg_notify('jobs:insert', '')").execute(&pool).await) }
        };
        let options = WorkerOptions::default()
            .pg_pool(self.pool.clone())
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
