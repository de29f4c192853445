//! The history that a trial reads, wherever it is kept. Without one, the trial only takes longer.

use std::time::Duration;

use anyhow::{Context, Result};
use reqwest::Url;

use crate::calendar::utc_date;
use crate::ci;
use crate::exec::git::{Checkout, Remote};
use crate::history::Windows;
use crate::history_branch::{MAX_ATTEMPTS, MirroredStore};
use crate::results::{RunInfo, TestFailure};
use crate::store::Store;
use crate::triage::known_flakes;
use crate::upload::question::KnownFlakesQuestion;
use crate::upload::{Server, repository_name};
use crate::workspace::Workspace;

const SERVER_TIMEOUT: Duration = Duration::from_secs(30);

pub struct TrialHistory<'a> {
    workspace: &'a Workspace,
    server: Option<&'a Url>,
    /// A copy of the history branch, once it has been read.
    branch: Option<MirroredStore>,
    /// What a reader should know of it.
    pub notes: Vec<String>,
}

impl<'a> TrialHistory<'a> {
    pub fn new(workspace: &'a Workspace, server: Option<&'a Url>) -> Self {
        Self { workspace, server, branch: None, notes: Vec::new() }
    }

    /// For each failure, whether it is a known flake.
    pub async fn known(
        &mut self,
        checkout: &Checkout,
        run: &RunInfo,
        failures: &[TestFailure],
        windows: Windows,
    ) -> Vec<bool> {
        self.ask(checkout, run, failures, windows).await.unwrap_or_else(|error| {
            self.notes
                .push(format!("the history could not be read, so each failure was tried as a new one: {error:#}"));
            Vec::new()
        })
    }

    async fn ask(
        &mut self,
        checkout: &Checkout,
        run: &RunInfo,
        failures: &[TestFailure],
        windows: Windows,
    ) -> Result<Vec<bool>> {
        let workspace = self.workspace;
        if let Some(url) = self.server.filter(|_| workspace.db.is_none()) {
            let named = ci::variable("FLAKEWARD_REPOSITORY")
                .map(|name| name.parse().map_err(anyhow::Error::msg))
                .transpose()?;
            let server = Server::new(url, repository_name(named.as_ref(), &workspace.root)?)?;
            let question = KnownFlakesQuestion::new(run, failures);
            return tokio::time::timeout(SERVER_TIMEOUT, server.known_flakes(&question))
                .await
                .context("the server did not answer")?;
        }
        if workspace.db.is_none() && ci::is_ci() && checkout.origin_has("flakeward*/history").await {
            let mut branch = MirroredStore::on_branch(Remote::origin_of(checkout).await?, None).await?;
            branch.load_since(utc_date(windows.proof_starts(run.at)), MAX_ATTEMPTS).await?;
            return known_flakes(&self.branch.insert(branch).store, run, failures, windows).await;
        }
        if !workspace.has_history() {
            return Ok(Vec::new());
        }
        let store = workspace.open_for_reading().await?;
        let known = known_flakes(&store, run, failures, windows).await;
        store.close().await;
        known
    }

    /// Records and judges the run with `work`. A history that takes no writes is replaced by one that is thrown away.
    pub async fn with_store<T>(&mut self, work: impl AsyncFn(&Store) -> Result<T>) -> Result<T> {
        if let Some(branch) = &self.branch {
            return work(&branch.store).await;
        }
        let in_store = async |store: Store| {
            let done = work(&store).await;
            store.close().await;
            done
        };
        let error = match async { in_store(self.workspace.open().await?).await }.await {
            Ok(done) => return Ok(done),
            Err(error) => error,
        };
        self.notes.push(format!("this run was not recorded: {error:#}"));
        let path = self.workspace.db_path();
        match Store::open_copy(Some(path.as_path()).filter(|path| path.is_file())).await {
            Ok(copy) => in_store(copy).await,
            Err(_) => in_store(Store::open_copy(None).await?).await,
        }
    }
}
