//! A run on its way to a server: the upload's body, and the client that sends it.

pub mod bundle;
mod client;
pub mod question;

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use itertools::Itertools;
use reqwest::Url;

use crate::ci;
use crate::exec::git::working_copy;
use crate::forge::Site;
use crate::gate::Inputs;
use crate::project::files::Files;
use crate::render::Format;
use crate::results::TestKey;
use crate::store::RepositoryName;
use crate::workspace::Workspace;
use crate::workspace::run::GivenRun;
use bundle::About;
pub use client::Server;

/// The header that holds the status with which `flakeward triage` would have exited.
pub const EXIT_STATUS: &str = "flakeward-exit-status";
/// The header by which a server knows a second try at an upload.
pub const IDEMPOTENCY_KEY: &str = "idempotency-key";
/// Of a run's id, cell, branch or job, in bytes.
pub const MAX_NAME_LEN: usize = 500;

pub struct Upload {
    pub server: Url,
    /// In place of the name that the CI or git gives.
    pub repository: Option<RepositoryName>,
    /// The format of the result, if it is to be waited for.
    pub wait: Option<Format>,
    pub timeout: Duration,
}

pub enum Uploaded {
    Queued { repository: RepositoryName, run: String, page: Url },
    Judged { text: String, exit_status: u8 },
}

impl Upload {
    pub async fn send(&self, workspace: &Workspace, inputs: &Inputs, run: &GivenRun) -> Result<Uploaded> {
        let (root, project) = (&workspace.root, workspace.project()?);
        let repository = repository_name(self.repository.as_ref(), root)?;
        let server = Server::new(&self.server, repository.clone())?;
        let mut executions = inputs.executions(&workspace.config()?, &project.masker, run.source(root))?;
        let results = executions.iter().flat_map(|execution| &execution.reports).flat_map(|report| &report.results);
        let failing = results.filter(|result| !result.failures.is_empty()).map(|it| (TestKey::of(&it.test), &it.test));
        let owners = project.owners_of_each(failing).into_iter().map(|(key, owners)| (key.0, owners)).collect();
        let (about, files) =
            (About { site: Site::of_working_copy(root), owners }, Files::read(root, workspace.list.as_deref())?);
        let body = bundle::pack(&mut executions, &files, &about, &project.masker)?;
        let run = run.info(root, || inputs.content_id());
        let slots = executions.iter().map(|execution| &execution.slot);
        let slot =
            slots.dedup_by(|a, b| (&a.cell, a.attempt, &a.job) == (&b.cell, b.attempt, &b.job)).exactly_one().ok();
        let exchange = async {
            server.upload(&run, slot, body.into()).await?;
            let page = server.address(&["runs", &run.id]);
            match self.wait {
                Some(format) => {
                    anstream::eprintln!("Waiting for {page}");
                    server.wait(&run.id, format).await
                }
                None => Ok(Uploaded::Queued { repository, page, run: run.id }),
            }
        };
        let ended = tokio::time::timeout(self.timeout, exchange).await.ok();
        ended.with_context(|| {
            format!("the server gave no result in {} s (--timeout allows more)", self.timeout.as_secs())
        })?
    }
}

/// The name under which a server keeps this repository's history.
pub fn repository_name(given: Option<&RepositoryName>, root: &std::path::Path) -> Result<RepositoryName> {
    match (given, ci::repository().or_else(|| working_copy::origin_path(root))) {
        (None, Some(found)) => found.parse().map_err(|why| anyhow!("pass --repository: {why}")),
        (named, _) => Ok(named.cloned().unwrap_or_default()),
    }
}
