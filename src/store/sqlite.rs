//! A history in a file.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use backon::{ExponentialBuilder, Retryable};
use sqlx::SqlitePool;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions};

use super::sql::Link;
use super::{RepositoryName, Session, WAIT_FOR_WRITERS};
use tempfile::TempDir;

const SERVER_READERS: u32 = 4;

#[derive(Debug, Clone)]
pub(super) struct File {
    pub path: PathBuf,
    pub writer: SqlitePool,
    /// Without them, the writer's connection reads too.
    readers: Option<SqlitePool>,
    /// Where it is, if it is a copy that goes when this does.
    _copy: Option<Arc<TempDir>>,
}

fn pool(connections: u32) -> SqlitePoolOptions {
    SqlitePoolOptions::new().max_connections(connections).acquire_timeout(WAIT_FOR_WRITERS)
}

impl File {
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
        if let Some(folder) = path.parent() {
            std::fs::create_dir_all(folder)?;
        }
        let connect = || pool(1).connect_with(options.clone());
        Ok(Self {
            path: path.to_owned(),
            writer: connect.retry(patience).when(is_busy).await?,
            readers: None,
            _copy: None,
        })
    }

    /// What is written to it is lost. Without an `original`, it is empty.
    pub async fn open_copy(original: Option<&Path>) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let copy = folder.path().join("history.db");
        for ending in ["", "-wal"] {
            let [from, to] = [original.unwrap_or(&copy), &copy]
                .map(|path| PathBuf::from(OsString::from_iter([path.as_os_str(), ending.as_ref()])));
            if from.exists() {
                // Not `fs::copy`, which would copy that it is read-only.
                std::io::copy(&mut std::fs::File::open(from)?, &mut std::fs::File::create(to)?)?;
            }
        }
        Ok(Self { _copy: Some(Arc::new(folder)), ..Self::open(&copy).await? })
    }

    pub fn with_readers(self) -> Self {
        let readers = pool(SERVER_READERS).connect_lazy_with((*self.writer.connect_options()).clone());
        Self { readers: Some(readers), ..self }
    }

    /// `history.db` keeps other repositories in `history.db.repositories/`.
    pub fn path_of(&self, repository: &RepositoryName) -> PathBuf {
        self.path.with_added_extension("repositories").join(format!("{}.db", repository.as_str().replace('/', "+")))
    }

    pub async fn read(&self) -> Result<Session> {
        Ok(Session(Link::Sqlite(self.readers.as_ref().unwrap_or(&self.writer).begin().await?)))
    }

    pub async fn write(&self) -> Result<Session> {
        Ok(Session(Link::Sqlite(self.writer.begin_with("BEGIN IMMEDIATE").await?)))
    }

    pub async fn close(self) {
        for pool in self.readers.iter().chain([&self.writer]) {
            pool.close().await;
        }
    }
}
