//! What one call of the worker works with.

use anyhow::{Context as _, Result, ensure};
use jiff::Timestamp;
use jiff::civil::Date;
use tokio::sync::OnceCell;

use super::Worker;
use super::settings::Settings;
use crate::calendar::utc_date;
use crate::exec::git::Remote;
use crate::forge::{Forge, Repository};
use crate::history_branch::{MAX_ATTEMPTS, MirroredStore};
use crate::policy::Policy;
use crate::tracker::jira::Jira;

pub struct Context<'a> {
    pub worker: &'a Worker,
    pub forge: &'a dyn Forge,
    /// Looked up when an issue is first needed, which most runs never do.
    pub jira: OnceCell<Option<Jira>>,
    pub repository: Repository,
    pub git: Remote,
    pub history: MirroredStore,
    pub now: Timestamp,
    /// Whether a result is on the commit, so that a later fault need not be.
    pub has_set_check: bool,
}

impl<'a> Context<'a> {
    pub async fn open(worker: &'a Worker) -> Result<Self> {
        Self::of(worker, worker.forge.repository().await?).await
    }

    pub async fn of(worker: &'a Worker, repository: Repository) -> Result<Self> {
        let forge = &*worker.forge;
        let history = match &worker.store {
            Some(store) => MirroredStore::in_store(store.clone()),
            None => MirroredStore::on_branch(forge.git(&repository).await?, None).await?,
        };
        let (git, now) = (forge.git(&repository).await?, worker.at.unwrap_or_else(Timestamp::now));
        Ok(Self { worker, forge, jira: OnceCell::new(), repository, git, history, now, has_set_check: false })
    }

    pub fn today(&self) -> Date {
        utc_date(self.now)
    }

    pub async fn default_settings(&self) -> Result<Settings> {
        Settings::of_branch(&self.git, &self.repository, &self.repository.default_branch).await
    }

    /// As far back as the policy looks.
    pub async fn load_history(&mut self, policy: &Policy) -> Result<()> {
        self.history.load_since(utc_date(policy.windows.proof_starts(self.now)), MAX_ATTEMPTS).await.map(drop)
    }

    /// A file from another job can name any commit.
    pub async fn ensure_on_default_branch(&self, commit: &str) -> Result<()> {
        let default = &self.repository.default_branch;
        let elsewhere = || format!("the commit {commit} is not on {default}: push it there first");
        self.git.fetch_commit(commit).await.with_context(elsewhere)?;
        let tip = self.git.fetch_branch(default).await?.with_context(|| format!("there is no {default}"))?;
        ensure!(tip == commit || self.forge.merge_base(&tip, commit).await?.as_deref() == Some(commit), elsewhere());
        Ok(())
    }
}
