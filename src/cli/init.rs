//! `flakeward init`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::output::print;
use crate::init;
use crate::init::github::{Extra, PinnedAction};
use crate::render::escape::printable;
use crate::workspace::find_root;

/// A released binary knows the commit that it was built from.
const OWN_ACTION: Option<&str> = option_env!("FLAKEWARD_ACTION");

#[derive(clap::Args)]
pub struct Args {
    /// The repository's root [default: the one that this folder is in]
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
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
        let action = self.action.or_else(|| OWN_ACTION?.parse().ok());
        let done = init::for_github(&self.repo.unwrap_or_else(find_root), &self.workflow, action, &self.with)?;
        for (path, is_new) in done.files {
            print(&if is_new { format!("wrote {path}\n") } else { format!("kept  {path}, which was there\n") })?;
        }
        print(&format!("\n{}", printable(&done.next_steps)))?;
        Ok(ExitCode::SUCCESS)
    }
}
