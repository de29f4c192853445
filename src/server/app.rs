//! What requests and jobs share.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::http::StatusCode;
use tokio::sync::{Mutex, Semaphore};

use super::error::{ApiError, Reply};
use super::jobs::Queue;
use super::metrics::Metrics;
use super::overview::OverviewCache;
use super::webhook::DELIVERIES_AT_A_TIME;
use super::{GitHubApp, GitLab};
use crate::store::{RepositoryName, RunKey, Session, Store};
use crate::upload::settings::{Files, Loaded};
use crate::verdict::ModelChoice;
use crate::workspace::Workspace;

const MAX_REPOSITORIES: usize = 1_000;
/// Further uploads wait, unread, so that memory stays bounded.
const UPLOADS_AT_A_TIME: usize = 4;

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
    /// The default repository's history, which knows the others.
    pub(super) database: Store,
    pub(super) options: Options,
    pub(super) queue: Queue,
    pub(super) metrics: Metrics,
    pub(super) uploads: Semaphore,
    pub(super) deliveries: Semaphore,
    open: Mutex<HashMap<RepositoryName, Arc<Repository>>>,
}

pub(super) struct Repository {
    pub name: RepositoryName,
    pub store: Store,
    pub checkout: Option<PathBuf>,
    list: Option<PathBuf>,
    pub overview: OverviewCache,
}

/// Runs `work` on a thread of its own. Parsing and judging hold a core for long, and the event loop must stay free for
/// health checks and the queue's heartbeat. It also runs to its end if the client hangs up, and a panic stays inside.
pub(super) async fn off_thread<T: Send + 'static>(work: impl AsyncFnOnce() -> T + Send + 'static) -> Result<T> {
    let runtime = tokio::runtime::Handle::current();
    tokio::task::spawn_blocking(move || runtime.block_on(work())).await.context("this is a fault in flakeward")
}

impl App {
    pub async fn new(database: Store, options: Options) -> Result<Arc<Self>> {
        let queue = Queue::open(&database).await?;
        let (metrics, uploads) = (Metrics::default(), Semaphore::new(UPLOADS_AT_A_TIME));
        Ok(Arc::new(Self {
            database: database.shared(),
            options,
            queue,
            metrics,
            uploads,
            deliveries: Semaphore::new(DELIVERIES_AT_A_TIME),
            open: Mutex::default(),
        }))
    }

    /// Answers a request [`off_thread`].
    pub(super) async fn run<T: Send + 'static>(
        self: Arc<Self>,
        work: impl AsyncFnOnce(Arc<Self>) -> Reply<T> + Send + 'static,
    ) -> Reply<T> {
        off_thread(async move || work(self).await).await?
    }

    /// A repository that has a history.
    pub(super) async fn repository(&self, name: &RepositoryName) -> Reply<Arc<Repository>> {
        if !self.is_open(name).await && !self.database.repositories().await?.contains(name) {
            return Err(ApiError::not_found(format!("nothing has been uploaded for the repository {name}")));
        }
        Ok(self.open(name).await?)
    }

    pub(super) async fn repository_or_new(&self, name: &RepositoryName) -> Reply<Arc<Repository>> {
        if !self.is_open(name).await {
            let known = self.database.repositories().await?;
            if known.len() >= MAX_REPOSITORIES && !known.contains(name) {
                let error = format!("this database holds {MAX_REPOSITORIES} repositories, which is the most");
                return Err(ApiError::new(StatusCode::UNPROCESSABLE_ENTITY, error));
            }
        }
        Ok(self.open(name).await?)
    }

    async fn is_open(&self, name: &RepositoryName) -> bool {
        self.open.lock().await.contains_key(name)
    }

    pub(super) async fn open(&self, name: &RepositoryName) -> Result<Arc<Repository>> {
        let mut open = self.open.lock().await;
        if let Some(repository) = open.get(name) {
            return Ok(repository.clone());
        }
        let Options { workspace, checkouts, .. } = &self.options;
        let (store, checkout, list) = if name.is_default() {
            (self.database.clone(), Some(workspace.root.clone()), workspace.list.clone())
        } else {
            let checkout = checkouts.as_ref().map(|folder| folder.join(name.as_str()));
            (self.database.repository(name).await?.shared(), checkout, None)
        };
        let repository = Repository { name: name.clone(), store, checkout, list, overview: OverviewCache::default() };
        Ok(open.entry(name.clone()).or_insert(Arc::new(repository)).clone())
    }

    pub(super) async fn close(&self) {
        for (_, repository) in self.open.lock().await.drain() {
            repository.store.clone().close().await;
        }
        self.database.clone().close().await;
    }
}

impl Repository {
    /// The settings that were uploaded with `run`, else the base branch's latest, else those in the working copy.
    pub async fn settings(&self, session: &mut Session, run: Option<RunKey>) -> Result<Loaded> {
        let uploaded = session.settings(run).await?.map(Files);
        Loaded::new(uploaded, self.checkout.as_deref().filter(|folder| folder.is_dir()), self.list.as_deref())
    }
}
