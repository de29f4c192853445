//! Prunes a history, and copies one.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

use crate::calendar::days_before;
use crate::store::{RepositoryName, Store};
use crate::workspace::Workspace;

pub struct Prune {
    pub older_than_days: u16,
    /// Even runs that the policy still counts as proof.
    pub force: bool,
    pub dry_run: bool,
}

/// Gives the number of runs, and the time that they were before.
pub async fn prune(workspace: &Workspace, prune: &Prune, now: Timestamp) -> Result<(u64, Timestamp)> {
    let proof_days = workspace.project()?.policy.windows.proof_days;
    ensure!(
        prune.older_than_days >= proof_days || prune.force || prune.dry_run,
        "the policy looks back {proof_days} days for proof: keep that many, or pass --force"
    );
    let cutoff = days_before(now, prune.older_than_days);
    workspace
        .with_history(async |store| {
            let mut session = store.write().await?;
            let runs = session.delete_runs_before(cutoff).await?;
            if !prune.dry_run {
                session.commit().await?;
                store.compact().await?;
            }
            Ok((runs, cutoff))
        })
        .await
}

/// Copies each repository in the SQLite file `from`, and tells `copied` its name and number of runs.
pub async fn copy(from: &Path, to: &Workspace, copied: impl Fn(&RepositoryName, usize) -> Result<()>) -> Result<()> {
    ensure!(from.is_file(), "there is no history at {}", from.display());
    let (source, target) = (Store::open(from).await?, to.open_database().await?);
    for name in source.repositories().await? {
        let new_name = to.history_of.as_ref().filter(|_| name.is_default()).unwrap_or(&name);
        let (from, to) = (source.repository(&name).await?, target.repository(new_name).await?);
        copied(
            new_name,
            from.copy_to(&to).await.with_context(|| format!("cannot copy to the history of {new_name}"))?,
        )?;
    }
    source.close().await;
    target.close().await;
    Ok(())
}
