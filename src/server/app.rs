//! What requests and jobs share.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::sync::{Mutex, Semaphore};

use super::arrivals::Arrivals;
use super::error::Reply;
use super::intake::READ_AT_A_TIME;
use super::jobs::Queue;
use super::metrics::Metrics;
use super::repositories::Repositories;
use super::webhook::DELIVERIES_AT_A_TIME;
use super::{GitHubApp, GitLab};
use crate::store::Store;
use crate::verdict::ModelChoice;
use crate::workspace::Workspace;

pub struct Options {
    /// The database, and the default repository's working copy and list.
    pub workspace: Workspace,
    /// Holds other repositories' working copies, each under its name.
    pub checkouts: Option<PathBuf>,
    pub model: ModelChoice,
    pub github: Option<GitHubApp>,
    pub gitlab: Option<GitLab>,
    /// How many jobs this process does at a time.
    pub jobs: usize,
    /// After so many, a job is set aside.
    pub tries: u32,
}

pub struct App {
    /// The default repository's history, which knows the others and the tokens.
    pub(super) database: Store,
    pub(super) repositories: Repositories,
    pub(super) options: Options,
    pub(super) queue: Queue,
    pub(super) metrics: Metrics,
    pub(super) arrivals: Arrivals,
    /// A turn at reading an upload.
    pub(super) readers: Semaphore,
    /// Held while a large upload or a large run is in memory for a request.
    pub(super) large: Arc<Mutex<()>>,
    /// Held by a search that goes through every repository.
    pub(super) searching: Mutex<()>,
    pub(super) deliveries: Semaphore,
}

/// Runs `work` on a thread of its own. Parsing and judging hold a core for long, and the event loop must stay free for
/// health checks and the queue's heartbeat. It also runs to its end if the client hangs up, and a panic stays inside.
pub(super) async fn off_thread<T: Send + 'static>(work: impl AsyncFnOnce() -> T + Send + 'static) -> Result<T> {
    let runtime = tokio::runtime::Handle::current();
    tokio::task::spawn_blocking(move || runtime.block_on(work())).await.context("this is a fault in flakeward")
}

impl App {
    pub async fn new(database: Store, options: Options) -> Result<Arc<Self>> {
        let (queue, database) = (Queue::open(&database).await?, database.shared());
        Ok(Arc::new(Self {
            repositories: Repositories::new(database.clone(), &options.workspace, options.checkouts.clone()),
            database,
            options,
            queue,
            metrics: Metrics::default(),
            arrivals: Arrivals::default(),
            readers: Semaphore::new(READ_AT_A_TIME),
            large: Arc::default(),
            searching: Mutex::default(),
            deliveries: Semaphore::new(DELIVERIES_AT_A_TIME),
        }))
    }

    /// Answers a request [`off_thread`].
    pub(super) async fn run<T: Send + 'static>(
        self: Arc<Self>,
        work: impl AsyncFnOnce(Arc<Self>) -> Reply<T> + Send + 'static,
    ) -> Reply<T> {
        off_thread(async move || work(self).await).await?
    }
}
