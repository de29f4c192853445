//! The history, in SQLite or PostgreSQL. Every query is written once, and runs in a [`Session`].

mod columns;
mod copy;
mod decisions;
pub mod format;
mod golden;
mod health;
mod history;
mod incidents;
mod jobs;
mod notes;
mod owners;
mod period;
mod postgres;
mod prune;
mod quarantine;
mod questions;
mod receipts;
mod repositories;
mod runs;
mod schema;
mod series;
mod sql;
mod sqlite;
mod test_sets;
mod tokens;
mod uploads;
mod verdicts;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};

pub use decisions::{Decided, Decision};
pub use incidents::{Forks, StoredSignature};
pub use jobs::Job;
pub use period::{FailureRow, RunRow};
pub use questions::Question;
pub use receipts::{Cut, Prefix, Receipt};
pub use repositories::RepositoryName;
pub use runs::RunKey;
pub use sql::Session;
pub use tokens::{Grant, Permission};
pub use uploads::StoredAnswer;
pub use verdicts::{Classified, VerdictRecord};

/// How long a job waits for the others that are writing the same history.
const WAIT_FOR_WRITERS: Duration = Duration::from_secs(120);

/// One repository's history.
#[derive(Debug, Clone)]
pub struct Store(Backend);

#[derive(Debug, Clone)]
enum Backend {
    Sqlite(sqlite::File),
    Postgres(postgres::Schema),
}

impl Store {
    /// Makes the file on first use, and brings an older one up to date.
    pub async fn open(path: &Path) -> Result<Self> {
        let open = async { Self::migrated(Backend::Sqlite(sqlite::File::open(path).await?)).await };
        open.await.with_context(|| format!("cannot open the history {} (--db names another file)", path.display()))
    }

    /// A copy of the history at `path`, or an empty one, that lasts only as long as this does.
    pub async fn open_copy(path: Option<&Path>) -> Result<Self> {
        let open = async { Self::migrated(Backend::Sqlite(sqlite::File::open_copy(path).await?)).await };
        open.await.context("cannot make a temporary copy of the history")
    }

    /// Like [`Self::open`], in the PostgreSQL database at `url`.
    pub async fn connect(url: &str) -> Result<Self> {
        let open = async { Self::migrated(Backend::Postgres(postgres::Schema::connect(url).await?)).await };
        open.await.context("cannot open the history in PostgreSQL (check the URL in --db)")
    }

    async fn migrated(backend: Backend) -> Result<Self> {
        let store = Self(backend);
        schema::migrate(&store).await?;
        Ok(store)
    }

    /// For a server, whose readers should not wait for its writer.
    pub fn shared(self) -> Self {
        match self.0 {
            Backend::Sqlite(file) => Self(Backend::Sqlite(file.with_readers())),
            Backend::Postgres(_) => self,
        }
    }

    /// Sees the store as it is now, whatever others write meanwhile.
    pub async fn read(&self) -> Result<Session> {
        match &self.0 {
            Backend::Sqlite(file) => file.read().await,
            Backend::Postgres(schema) => schema.read().await,
        }
    }

    /// Waits its turn to write.
    pub async fn write(&self) -> Result<Session> {
        let session = match &self.0 {
            Backend::Sqlite(file) => file.write().await,
            Backend::Postgres(schema) => schema.write().await,
        };
        session.context("cannot write to the history")
    }

    /// For one statement that rests on nothing else. Only SQLite makes it wait its turn.
    pub async fn write_beside_others(&self) -> Result<Session> {
        match &self.0 {
            Backend::Sqlite(_) => self.write().await,
            Backend::Postgres(schema) => schema.write_beside_others().await,
        }
    }

    /// Folds SQLite's write-ahead log into the file, so that copying the one file copies everything.
    pub async fn close(self) {
        match self.0 {
            Backend::Sqlite(file) => file.close().await,
            Backend::Postgres(schema) => schema.pool.close().await,
        }
    }
}
