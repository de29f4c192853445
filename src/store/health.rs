//! Whether the history can be relied on.

use anyhow::{Context, Result, ensure};

use super::Store;

impl Store {
    /// Reads every page, and tries a write that it takes back. Gives the number of runs.
    pub async fn check(&self) -> Result<usize> {
        let mut session = self.read().await?;
        let state: String = sqlx::query_scalar("PRAGMA quick_check(1)").fetch_one(&mut *session.0).await?;
        ensure!(state == "ok", "the history is damaged ({state}): restore it, or remove it to start anew");
        let runs: i64 = sqlx::query_scalar("SELECT count(*) FROM runs").fetch_one(&mut *session.0).await?;
        drop(session);

        let write = sqlx::query("INSERT INTO verdict_cache VALUES ('', '', 0)");
        write.execute(&mut *self.write().await?.0).await.context("cannot write to the history")?;
        Ok(usize::try_from(runs)?)
    }
}
