//! `flakeward quarantine release` and `renew`

use anyhow::Result;

use super::ExpiryArgs;
use crate::admin::quarantine;
use crate::cli::output::print;
use crate::cli::places::WorkspaceArgs;
use crate::render::escape;

#[derive(clap::Args)]
pub struct Selection {
    /// The test as the list has it, a part of that, or a ticket
    test: String,
    /// Only the entry on this line, where the test has several
    #[arg(long, value_name = "N")]
    line: Option<usize>,
    #[command(flatten)]
    repo: WorkspaceArgs,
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
        quarantine::Selection { test: self.test, line: self.line, workspace: self.repo.get() }
    }
}

impl Renewal {
    pub async fn run(self) -> Result<()> {
        let (lines, offers) = self.selection.get().renew(self.expiry.get()).await?;
        show("Renewed", &lines)?;
        let offers: Vec<_> = offers.iter().map(ToString::to_string).collect();
        if offers.is_empty() {
            Ok(())
        } else {
            show("If the test's latest failure was the flake, this newer line can take its place", &offers)
        }
    }
}

fn show(verb: &str, lines: &[String]) -> Result<()> {
    print(&format!("{verb}:\n{}", lines.iter().map(|line| escape::printable(line) + "\n").collect::<String>()))
}
