//! Where the repository, its quarantine list and its history are.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::project::Project;
use crate::store::Store;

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
    /// The history [default: .flakeward/local/history.db]
    #[arg(long, value_name = "FILE", env = "FLAKEWARD_DB")]
    pub db: Option<PathBuf>,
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

    /// Makes the history if there is none.
    pub async fn open(&self, repo: &RepoArgs) -> Result<Store> {
        let (path, folder) = (self.path(repo), repo.repo.join(LOCAL_FOLDER));
        ensure!(!path.to_string_lossy().contains("://"), "--db takes the path of a SQLite file, not a URL");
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
        let path = self.path(repo);
        ensure!(
            path.exists(),
            "there is no history at {}: record a run with `flakeward triage`, or pass --db",
            path.display()
        );
        Store::open(&path).await
    }
}
