//! Whether the history can be relied on.

use anyhow::{Context, Result, ensure};

use super::sql::{execute, query};
use super::{Backend, Store};

impl Store {
    /// Reads every page of a file, and tries a write that it takes back. Gives the number of runs.
    pub async fn check(&self) -> Result<usize> {
        let mut session = self.read().await?;
        if matches!(self.0, Backend::Sqlite(_)) {
            let state: String = query!(session, query_scalar, fetch_one, "PRAGMA quick_check(1)")?;
            ensure!(state == "ok", "the history is damaged ({state}): restore it, or remove it to start anew");
        }
        let runs = session.count_runs().await?;
        drop(session);

        let write = "INSERT INTO verdict_cache VALUES ('', '', 0)";
        execute!(self.write().await?, write).context("cannot write to the history")?;
        Ok(runs)
    }
}
