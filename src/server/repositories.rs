//! The repositories' histories. In SQLite each takes files and threads, so only those that were used last stay open.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use anyhow::Result;
use axum::http::StatusCode;
use tokio::sync::{Mutex, Semaphore};

use super::error::{ApiError, Reply};
use super::intake::READ_AT_A_TIME;
use super::overview::OverviewCache;
use crate::forge::Site;
use crate::project::files::{Files, Loaded};
use crate::store::{Grant, RepositoryName, RunKey, Session, Store};
use crate::workspace::Workspace;

const MAX_REPOSITORIES: usize = 1_000;
/// Each has up to eleven files open.
const MAX_OPEN: usize = 32;

pub struct Repository {
    pub name: RepositoryName,
    pub store: Store,
    pub checkout: Option<PathBuf>,
    list: Option<PathBuf>,
    site_of_checkout: OnceLock<Option<Site>>,
    pub overview: OverviewCache,
    /// A place among the uploads that it has in memory.
    pub uploads: Arc<Semaphore>,
}

impl Repository {
    fn new(name: RepositoryName, store: Store, checkout: Option<PathBuf>, list: Option<PathBuf>) -> Self {
        Self {
            name,
            store,
            checkout,
            list,
            site_of_checkout: OnceLock::new(),
            overview: OverviewCache::default(),
            uploads: Arc::new(Semaphore::new(READ_AT_A_TIME)),
        }
    }

    /// As an upload or a worker gave it, else as the working copy has it.
    pub async fn site(&self, session: &mut Session) -> Result<Option<Site>> {
        let of_checkout = || self.site_of_checkout.get_or_init(|| Site::of_working_copy(self.checkout.as_deref()?));
        Ok(Site::kept(session).await?.or_else(|| of_checkout().clone()))
    }

    /// The settings that were uploaded with `run`, else the base branch's latest, else those in the working copy.
    pub async fn settings(&self, session: &mut Session, run: Option<RunKey>) -> Result<Loaded> {
        let uploaded = session.settings(run).await?.map(Files);
        Loaded::new(uploaded, self.working_copy(), self.list.as_deref())
    }

    /// The same settings, as text.
    pub async fn files(&self, session: &mut Session, run: Option<RunKey>) -> Result<Files> {
        let of_working_copy =
            || self.working_copy().map_or(Ok(Files::default()), |root| Files::read(root, self.list.as_deref()));
        session.settings(run).await?.map_or_else(of_working_copy, |files| Ok(Files(files)))
    }

    fn working_copy(&self) -> Option<&Path> {
        self.checkout.as_deref().filter(|folder| folder.is_dir())
    }
}

pub struct Repositories {
    default: Arc<Repository>,
    checkouts: Option<PathBuf>,
    others: Mutex<HashMap<RepositoryName, State>>,
    /// Opening a history may wait for a writer, so it has a lock apart from that of the open ones.
    opening: Mutex<()>,
}

enum State {
    Open {
        repository: Arc<Repository>,
        used: Instant,
    },
    /// With its backlog, which nothing else changes.
    Closed((usize, usize)),
}

impl Repositories {
    pub fn new(database: Store, workspace: &Workspace, checkouts: Option<PathBuf>) -> Self {
        let default =
            Repository::new(RepositoryName::default(), database, Some(workspace.root.clone()), workspace.list.clone());
        Self { default: Arc::new(default), checkouts, others: Mutex::default(), opening: Mutex::default() }
    }

    /// Those that `grant` covers: the default one first, then by name.
    pub async fn names(&self, grant: &Grant) -> Result<Vec<RepositoryName>> {
        Ok(self.default.store.repositories().await?.into_iter().filter(|name| grant.covers(name)).collect())
    }

    /// One that has a history.
    pub async fn get(&self, name: &RepositoryName) -> Reply<Arc<Repository>> {
        if !self.is_known(name).await && !self.default.store.repositories().await?.contains(name) {
            return Err(ApiError::not_found(format!("nothing has been uploaded for the repository {name}")));
        }
        Ok(self.open(name).await?)
    }

    pub async fn get_or_new(&self, name: &RepositoryName) -> Reply<Arc<Repository>> {
        if !self.is_known(name).await {
            let known = self.default.store.repositories().await?;
            if known.len() > MAX_REPOSITORIES && !known.contains(name) {
                let error = format!("this database holds {MAX_REPOSITORIES} repositories, which is the most");
                return Err(ApiError::new(StatusCode::UNPROCESSABLE_ENTITY, error));
            }
        }
        Ok(self.open(name).await?)
    }

    /// How many of its jobs wait, and how many were set aside.
    pub async fn backlog(&self, name: &RepositoryName) -> Result<(usize, usize)> {
        if let Some(State::Closed(backlog)) = self.others.lock().await.get(name) {
            return Ok(*backlog);
        }
        self.open(name).await?.store.read().await?.backlog().await
    }

    async fn is_known(&self, name: &RepositoryName) -> bool {
        name.is_default() || self.others.lock().await.contains_key(name)
    }

    /// It stays open for as long as the answer is held.
    pub async fn open(&self, name: &RepositoryName) -> Result<Arc<Repository>> {
        if name.is_default() {
            return Ok(self.default.clone());
        }
        if let Some(repository) = self.already_open(name).await {
            return Ok(repository);
        }
        let _turn = self.opening.lock().await;
        if let Some(repository) = self.already_open(name).await {
            return Ok(repository);
        }
        while let Some(idle) = self.take_longest_idle().await {
            let backlog = idle.store.read().await?.backlog().await?;
            idle.store.clone().close().await;
            self.others.lock().await.insert(idle.name.clone(), State::Closed(backlog));
        }
        let store = self.default.store.repository(name).await?.shared();
        let checkout = self.checkouts.as_ref().map(|folder| folder.join(name.as_str()));
        let repository = Arc::new(Repository::new(name.clone(), store, checkout, None));
        self.others
            .lock()
            .await
            .insert(name.clone(), State::Open { repository: repository.clone(), used: Instant::now() });
        Ok(repository)
    }

    async fn already_open(&self, name: &RepositoryName) -> Option<Arc<Repository>> {
        let mut others = self.others.lock().await;
        let State::Open { repository, used } = others.get_mut(name)? else { return None };
        *used = Instant::now();
        Some(repository.clone())
    }

    /// `None` while there is room for another, or all are in use. PostgreSQL's histories share their connections.
    async fn take_longest_idle(&self) -> Option<Arc<Repository>> {
        let mut others = self.others.lock().await;
        let open = others.values().filter_map(|state| match state {
            State::Open { repository, used } => Some((repository, used)),
            State::Closed(_) => None,
        });
        let is_full = self.default.store.postgres().is_none() && open.clone().count() >= MAX_OPEN;
        let idle = open.filter(|(repository, _)| is_full && Arc::strong_count(repository) == 1);
        let idle = idle.min_by_key(|(_, used)| **used)?.0.clone();
        others.remove(&idle.name);
        Some(idle)
    }

    pub async fn close(&self) {
        for (_, state) in self.others.lock().await.drain() {
            if let State::Open { repository, .. } = state {
                repository.store.clone().close().await;
            }
        }
        self.default.store.clone().close().await;
    }
}
