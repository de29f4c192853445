//! `flakeward copy-history`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::output::print;
use super::places::DbArgs;
use crate::admin::history;
use crate::text::count;
use crate::workspace::Workspace;

#[derive(clap::Args)]
#[command(mut_arg("db", |db| db.required(true).help("Where to copy it: a postgres:// URL, or another file")))]
pub struct Args {
    /// The SQLite history, which is left as it is
    #[arg(value_name = "FILE")]
    from: PathBuf,
    #[command(flatten)]
    db: DbArgs,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let say = |name: &_, runs| print(&format!("Copied {} to the history of {name}.\n", count(runs, "run")));
        history::copy(&self.from, &self.db.of(Workspace::default()), say).await?;
        Ok(ExitCode::SUCCESS)
    }
}
