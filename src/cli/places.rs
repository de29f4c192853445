//! The flags that say where the repository, its quarantine list and its history are.

use std::path::PathBuf;

use super::output::Output;
use super::run_args::Now;
use crate::store::RepositoryName;
use crate::workspace::{Workspace, find_root};

#[derive(clap::Args)]
#[command(next_help_heading = "Repository")]
pub struct RepoArgs {
    /// The repository, for its source and its .flakeward folder [default: the one that this folder is in]
    #[arg(long, value_name = "DIR")]
    pub repo: Option<PathBuf>,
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

#[derive(clap::Args)]
pub struct WorkspaceArgs {
    #[command(flatten)]
    repo: RepoArgs,
    #[command(flatten)]
    db: DbArgs,
}

#[derive(clap::Args)]
pub struct QueryArgs {
    #[command(flatten)]
    pub now: Now,
    #[command(flatten)]
    pub workspace: WorkspaceArgs,
    #[command(flatten)]
    pub output: Output,
}

impl RepoArgs {
    pub fn workspace(&self) -> Workspace {
        Workspace {
            root: self.repo.clone().unwrap_or_else(find_root),
            list: self.quarantine.clone(),
            ..Workspace::default()
        }
    }
}

impl DbArgs {
    pub fn of(&self, workspace: Workspace) -> Workspace {
        Workspace { db: self.db.clone(), history_of: self.history_of.clone(), ..workspace }
    }
}

impl WorkspaceArgs {
    pub fn get(&self) -> Workspace {
        self.db.of(self.repo.workspace())
    }
}
