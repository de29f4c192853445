//! Where a command finds the repository, its quarantine list and its history.

pub mod run;
pub mod saved;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::project::{Config, Project, load_list};
use crate::quarantine::{DEFAULT_PATH, List};
use crate::store::{RepositoryName, Store};

/// Under the repository's root. Git ignores this folder by a `.gitignore` of its own.
const LOCAL_FOLDER: &str = ".flakeward/local";

#[derive(Debug, Clone, Default)]
pub struct Workspace {
    pub root: PathBuf,
    /// In place of the default quarantine list.
    pub list: Option<PathBuf>,
    /// A SQLite file or a PostgreSQL URL, in place of the default history.
    pub db: Option<PathBuf>,
    /// Which repository's history, where a database holds several.
    pub history_of: Option<RepositoryName>,
}

impl Workspace {
    pub fn project(&self) -> Result<Project> {
        Project::load(&self.root, self.list.as_deref())
    }

    pub fn config(&self) -> Result<Config> {
        Config::load(&self.root)
    }

    pub fn load_list(&self) -> Result<List> {
        load_list(&self.root, self.list.as_deref())
    }

    pub fn list_path(&self) -> PathBuf {
        let default = self.root.join(DEFAULT_PATH);
        self.list.clone().unwrap_or_else(|| default.strip_prefix(".").unwrap_or(&default).to_owned())
    }

    pub fn db_path(&self) -> PathBuf {
        self.db.clone().unwrap_or_else(|| self.root.join(LOCAL_FOLDER).join("history.db"))
    }

    pub fn db_url(&self) -> Option<&str> {
        self.db.as_deref()?.to_str().map(str::trim).filter(|db| db.contains("://"))
    }

    /// Whether there is a history to open, as far as can be told without connecting.
    pub fn has_history(&self) -> bool {
        self.db_url().is_some() || self.db_path().exists()
    }

    /// Makes the history if there is none.
    pub async fn open(&self) -> Result<Store> {
        self.open_database().await?.repository(&self.history_of.clone().unwrap_or_default()).await
    }

    /// The default history, which knows the others.
    pub async fn open_database(&self) -> Result<Store> {
        match self.db_url() {
            Some(url) if url.starts_with("postgres://") || url.starts_with("postgresql://") => {
                return Store::connect(url).await;
            }
            Some(_) => bail!("--db takes the path of a SQLite file, or a URL that starts with postgres://"),
            None => {}
        }
        let (path, folder) = (self.db_path(), self.root.join(LOCAL_FOLDER));
        if self.db.is_none() && !path.exists() {
            let made = std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(folder.join(".gitignore"), "*\n"));
            made.with_context(|| {
                format!("cannot make {} (--db names another place for the history)", folder.display())
            })?;
        }
        Store::open(&path).await
    }

    /// For questions about the history, where a missing one is a mistake.
    pub async fn open_existing(&self) -> Result<Store> {
        ensure!(
            self.has_history(),
            "there is no history at {}: record a run with `flakeward triage`, or pass --db",
            self.db_path().display()
        );
        let database = self.open_database().await?;
        let Some(name) = &self.history_of else { return Ok(database) };
        ensure!(database.repositories().await?.contains(name), "this database has no history of {name}");
        database.repository(name).await
    }

    /// Like [`Self::open_existing`], but a file that may not be written is read from a copy.
    pub async fn open_for_reading(&self) -> Result<Store> {
        let path = self.db_path();
        let can_write = || {
            let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
            std::fs::File::options().append(true).open(&path).is_ok() && tempfile::tempfile_in(folder).is_ok()
        };
        if self.db_url().is_some() || self.history_of.is_some() || !path.is_file() || can_write() {
            return self.open_existing().await;
        }
        Store::open_copy(Some(&path)).await
    }

    /// For a dry run: a copy of the history, in `scratch`.
    pub async fn open_copy(&self, scratch: &Path) -> Result<Store> {
        ensure!(self.db_url().is_none(), "--dry-run works on a copy of the history, so --db has to be a file");
        let (original, copy) = (self.db_path(), scratch.join("history.db"));
        if original.exists() {
            std::fs::copy(&original, &copy).with_context(|| format!("cannot read {}", original.display()))?;
        }
        Self { db: Some(copy), ..self.clone() }.open().await
    }

    /// Like [`Self::with_history`], for `work` that only reads.
    pub async fn read_history<T>(&self, work: impl AsyncFnOnce(&Store) -> Result<T>) -> Result<T> {
        let store = self.open_for_reading().await?;
        let done = work(&store).await;
        store.close().await;
        done
    }

    /// Opens the history, which has to exist, for as long as `work` takes.
    pub async fn with_history<T>(&self, work: impl AsyncFnOnce(&Store) -> Result<T>) -> Result<T> {
        let store = self.open_existing().await?;
        let done = work(&store).await;
        store.close().await;
        done
    }
}

/// The nearest folder with settings, from the current one up to the top of its git repository; else the nearest with a
/// history; else that top. Outside a repository it is the current folder, since anyone may own those above it.
pub fn find_root() -> PathBuf {
    let depth = std::env::current_dir().map_or(0, |here| here.components().count());
    let upward = std::iter::successors(Some(PathBuf::from(".")), |folder| {
        Some(folder.strip_prefix(".").unwrap_or(folder).join(".."))
    });
    let folders: Vec<_> = upward.take(depth).collect();
    let top = folders.iter().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    let inside = folders.get(..=top).unwrap_or_default();
    let has_settings = |folder: &&PathBuf| {
        folder.join(".flakeward").read_dir().into_iter().flatten().flatten().any(|file| file.file_name() != "local")
    };
    let nearest =
        inside.iter().find(has_settings).or_else(|| inside.iter().find(|folder| folder.join(LOCAL_FOLDER).exists()));
    nearest.or(inside.last()).cloned().unwrap_or(".".into())
}
