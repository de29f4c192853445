//! `flakeward init`

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::output::print;
use crate::github::init::{Extra, PinnedAction, Setup};
use crate::render::escape::printable;

/// A released binary knows the commit that it was built from.
const OWN_ACTION: Option<&str> = option_env!("FLAKEWARD_ACTION");

#[derive(clap::Args)]
pub struct Args {
    /// The repository's root
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// The name of a workflow that runs tests; repeat it for several [default: those that start the runner]
    #[arg(long, value_name = "NAME")]
    workflow: Vec<String>,
    /// Where the workflows get flakeward [default: the release's own commit, else a submodule]
    #[arg(long, value_name = "OWNER/REPO@SHA")]
    action: Option<PinnedAction>,
    /// Further workflows to write
    #[arg(long, value_name = "LIST", value_delimiter = ',', ignore_case = true)]
    with: Vec<Extra>,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        ensure!(self.repo.is_dir(), "--repo {}: no such folder", self.repo.display());
        let action = self.action.or_else(|| OWN_ACTION?.parse().ok());
        let setup = Setup::survey(&self.repo, &self.workflow, action);
        for (path, content) in setup.files(&self.with) {
            let is_new = create(&self.repo.join(&path), &content).with_context(|| format!("cannot write {path}"))?;
            print(&if is_new { format!("wrote {path}\n") } else { format!("kept  {path}, which was there\n") })?;
        }
        print(&format!("\n{}", printable(&setup.next_steps())))?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Whether it made the file. It never touches one that exists.
fn create(path: &Path, content: &str) -> std::io::Result<bool> {
    path.parent().map(std::fs::create_dir_all).transpose()?;
    match std::fs::File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        file => file?.write_all(content.as_bytes()).map(|()| true),
    }
}
