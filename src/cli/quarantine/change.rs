//! `flakeward quarantine remove` and `renew`

use anyhow::Result;

use super::ExpiryArgs;
use crate::admin::quarantine;
use crate::cli::output::print;
use crate::cli::places::RepoArgs;
use crate::render::escape;

#[derive(clap::Args)]
pub struct Selection {
    /// The test, as the list's first column has it
    test: String,
    /// Only the entry on this line, where the test has several
    #[arg(long, value_name = "N")]
    line: Option<usize>,
    #[command(flatten)]
    repo: RepoArgs,
}

#[derive(clap::Args)]
pub struct Renewal {
    #[command(flatten)]
    expiry: ExpiryArgs,
    #[command(flatten)]
    selection: Selection,
}

impl Selection {
    pub fn remove(self) -> Result<()> {
        show("Removed", &self.get().remove()?)
    }

    fn get(self) -> quarantine::Selection {
        quarantine::Selection { test: self.test, line: self.line, workspace: self.repo.workspace() }
    }
}

impl Renewal {
    pub fn run(self) -> Result<()> {
        show("Renewed", &self.selection.get().renew(self.expiry.get())?)
    }
}

fn show(verb: &str, lines: &[String]) -> Result<()> {
    print(&format!("{verb}:\n{}", lines.iter().map(|line| escape::printable(line) + "\n").collect::<String>()))
}
