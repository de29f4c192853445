//! The history, in SQLite. Every query runs in a [`Session`], which is one transaction.

mod batch;
mod golden;
mod health;
mod history;
mod incidents;
mod period;
mod prune;
mod quarantine;
mod rosters;
mod runs;
mod schema;
mod verdicts;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use backon::{ExponentialBuilder, Retryable};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions};
use sqlx::{Sqlite, SqlitePool, Transaction};

pub use incidents::{Seen, Sighting, StoredSignature};
pub use period::{FailureRow, RunRow};
pub use runs::RunKey;
pub use verdicts::Advice;

/// How long a job waits for the others that are writing the same file.
const WAIT_FOR_WRITERS: Duration = Duration::from_secs(120);

#[derive(Debug, Clone)]
pub struct Store {
    pool: SqlitePool,
}

/// A transaction. Dropped or killed before [`Session::commit`], it leaves no trace.
pub struct Session(Transaction<'static, Sqlite>);

impl Store {
    /// Makes the file on first use, and brings an older one up to date.
    pub async fn open(path: &Path) -> Result<Self> {
        let options = SqliteConnectOptions::new()
            .filename(path)
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            .busy_timeout(WAIT_FOR_WRITERS);
        // SQLite does not wait when two jobs set the journal mode of a new file at once.
        let is_busy = |error: &sqlx::Error| error.as_database_error().is_some_and(|e| e.message().contains("locked"));
        let patience =
            ExponentialBuilder::new().with_min_delay(Duration::from_millis(20)).with_max_times(8).with_jitter();
        let open = async {
            if let Some(folder) = path.parent() {
                std::fs::create_dir_all(folder)?;
            }
            let connect = || SqlitePoolOptions::new().max_connections(1).connect_with(options.clone());
            let store = Self { pool: connect.retry(patience).when(is_busy).await? };
            schema::migrate(&store).await?;
            anyhow::Ok(store)
        };
        open.await.with_context(|| format!("cannot open the history {} (--db names another file)", path.display()))
    }

    /// Sees the store as it is now, whatever others write meanwhile.
    pub async fn read(&self) -> Result<Session> {
        Ok(Session(self.pool.begin().await?))
    }

    /// Waits its turn to write.
    pub async fn write(&self) -> Result<Session> {
        Ok(Session(self.pool.begin_with("BEGIN IMMEDIATE").await.context("cannot write to the history")?))
    }

    /// Folds the write-ahead log into the file, so that copying the one file copies everything.
    pub async fn close(self) {
        self.pool.close().await;
    }
}

impl Session {
    pub async fn commit(self) -> Result<()> {
        Ok(self.0.commit().await?)
    }
}
