//! `flakeward init`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::output::print;
use crate::init::github::Extra;
use crate::init::{Action, PinnedAction};
use crate::project::ForgeKind;
use crate::render::escape::printable;
use crate::workspace::find_root;
use crate::{init, release};

#[derive(clap::Args)]
pub struct Args {
    /// The repository's root [default: the one that this folder is in]
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
    /// Where the repository lives [default: gitlab where there is a .gitlab-ci.yml]
    #[arg(long, value_enum, ignore_case = true)]
    forge: Option<ForgeKind>,
    /// On GitLab, how a job gets flakeward [default: from this release's own download]
    #[arg(long, value_name = "SHELL_COMMAND")]
    install: Option<String>,
    /// The name of a workflow that runs tests; repeat it for several [default: those that start the runner]
    #[arg(long, value_name = "NAME")]
    workflow: Vec<String>,
    /// Where the workflows get flakeward [default: this release's own commit]
    #[arg(long, value_name = "OWNER/REPO@SHA")]
    action: Option<PinnedAction>,
    /// Have the workflows compile that commit, rather than download its release
    #[arg(long)]
    build: bool,
    /// Edit your own pipelines too. Without this, flakeward's own files are written and that edit is only shown
    #[arg(long)]
    write: bool,
    /// Further workflows to write
    #[arg(long, value_name = "LIST", value_delimiter = ',', ignore_case = true)]
    with: Vec<Extra>,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let action = Action { pinned: self.action.or_else(|| release::SOURCE?.parse().ok()), builds: self.build };
        let request = init::Request {
            forge: self.forge,
            install: self.install,
            workflows: self.workflow,
            action,
            extras: self.with,
            write: self.write,
        };
        let done = init::run(&self.repo.unwrap_or_else(find_root), &request)?;
        for (path, is_new) in done.files {
            print(&if is_new { format!("wrote {path}\n") } else { format!("kept  {path}, which was there\n") })?;
        }
        for edit in done.edits {
            let verb = if self.write { "edited" } else { "--write would edit" };
            print(&printable(&format!("\n{verb} {}\n\n{}", edit.path, edit.diff())))?;
        }
        print(&format!("\n{}", printable(&done.next_steps)))?;
        Ok(ExitCode::SUCCESS)
    }
}
