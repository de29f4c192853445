//! Where the repository, its quarantine list and its history are.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use crate::project::Project;
use crate::store::{RepositoryName, Store};

/// Under the repository's root. Git ignores this folder by a `.gitignore` of its own.
const LOCAL_FOLDER: &str = ".flakeward/local";

#[derive(clap::Args)]
#[command(next_help_heading = "Repository")]
pub struct RepoArgs {
    /// The repository, for its source and its .flakeward folder
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub repo: PathBuf,
    /// The quarantine list [default: .flakeward/quarantine.txt]
    #[arg(long, value_name = "FILE")]
    pub quarantine: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct DbArgs {
    /// The history: a SQLite file or a postgres:// URL [default: .flakeward/local/history.db]
    #[arg(long, value_name = "FILE_OR_URL", env = "FLAKEWARD_DB", hide_env_values = true)]
    pub db: Option<PathBuf>,
    /// Which repository's history to use, where a server keeps several
    #[arg(long, value_name = "NAME")]
    pub history_of: Option<RepositoryName>,
}

impl RepoArgs {
    pub fn project(&self) -> Result<Project> {
        Project::load(&self.repo, self.quarantine.as_deref())
    }
}

impl DbArgs {
    pub fn path(&self, repo: &RepoArgs) -> PathBuf {
        self.db.clone().unwrap_or_else(|| repo.repo.join(LOCAL_FOLDER).join("history.db"))
    }

    pub fn url(&self) -> Option<&str> {
        self.db.as_deref()?.to_str().map(str::trim).filter(|db| db.contains("://"))
    }

    /// Whether there is a history to open, as far as can be told without connecting.
    pub fn exists(&self, repo: &RepoArgs) -> bool {
        self.url().is_some() || self.path(repo).exists()
    }

    /// Makes the history if there is none.
    pub async fn open(&self, repo: &RepoArgs) -> Result<Store> {
        self.open_database(repo).await?.repository(&self.history_of.clone().unwrap_or_default()).await
    }

    /// The default history, which knows the others.
    pub async fn open_database(&self, repo: &RepoArgs) -> Result<Store> {
        match self.url() {
            Some(url) if url.starts_with("postgres://") || url.starts_with("postgresql://") => {
                return Store::connect(url).await;
            }
            Some(_) => bail!("--db takes the path of a SQLite file, or a URL that starts with postgres://"),
            None => {}
        }
        let (path, folder) = (self.path(repo), repo.repo.join(LOCAL_FOLDER));
        if self.db.is_none() && !path.exists() {
            let made = std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(folder.join(".gitignore"), "*\n"));
            made.with_context(|| {
                format!("cannot make {} (--db names another place for the history)", folder.display())
            })?;
        }
        Store::open(&path).await
    }

    /// For questions about the history, where a missing one is a mistake.
    pub async fn open_existing(&self, repo: &RepoArgs) -> Result<Store> {
        ensure!(
            self.exists(repo),
            "there is no history at {}: record a run with `flakeward triage`, or pass --db",
            self.path(repo).display()
        );
        let database = self.open_database(repo).await?;
        let Some(name) = &self.history_of else { return Ok(database) };
        ensure!(database.repositories().await?.contains(name), "this database has no history of {name}");
        database.repository(name).await
    }
}
