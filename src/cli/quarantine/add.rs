//! `flakeward quarantine add`

use std::path::PathBuf;

use anyhow::Result;

use super::ExpiryArgs;
use crate::admin::quarantine::Addition;
use crate::cli::output::print;
use crate::cli::places::WorkspaceArgs;
use crate::render::escape;

#[derive(clap::Args)]
pub struct Args {
    /// A test's id, a part of it, or a pattern with * in it
    test: String,
    /// Reports or evidence in which it failed [default: the latest evidence, or else the history]
    #[arg(long, value_name = "REPORT")]
    from: Vec<PathBuf>,
    /// The commit that those reports tested [default: the working copy]
    #[arg(long, value_name = "SHA", requires = "from")]
    commit: Option<String>,
    /// The ticket for fixing it, such as SHOP-412, #97 or a link
    #[arg(long)]
    ticket: String,
    /// Where it holds, separated by commas [default: where the evidence shows it failing, or else everywhere]
    #[arg(long, value_name = "GLOBS")]
    cells: Option<String>,
    /// [default: the failure's message]
    #[arg(long)]
    reason: Option<String>,
    #[command(flatten)]
    expiry: ExpiryArgs,
    #[command(flatten)]
    repo: WorkspaceArgs,
}

impl Args {
    pub async fn run(self) -> Result<()> {
        let Self { test, from, commit, ticket, cells, reason, expiry, repo } = self;
        let workspace = repo.get();
        let (entry, statements) =
            Addition { test, from, commit, ticket, cells, reason, expiry: expiry.get() }.write(&workspace).await?;
        let covered: String = statements.iter().map(|it| format!("It covers the failure of: {it}\n")).collect();
        print(&escape::printable(&format!("Added to {}:\n{entry}\n{covered}", workspace.list_path().display())))
    }
}
