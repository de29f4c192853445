//! `flakeward copy-history`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::output::print;
use super::places::{DbArgs, RepoArgs};
use crate::store::Store;
use crate::text::count;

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
        ensure!(self.from.is_file(), "there is no history at {}", self.from.display());
        let source = Store::open(&self.from).await?;
        let target = self.db.open_database(&RepoArgs { repo: ".".into(), quarantine: None }).await?;
        for name in source.repositories().await? {
            let new_name = self.db.history_of.as_ref().filter(|_| name.is_default()).unwrap_or(&name);
            let (from, to) = (source.repository(&name).await?, target.repository(new_name).await?);
            let runs = from.copy_to(&to).await.with_context(|| format!("cannot copy to the history of {new_name}"))?;
            print(&format!("Copied {} to the history of {new_name}.\n", count(runs, "run")))?;
        }
        source.close().await;
        target.close().await;
        Ok(ExitCode::SUCCESS)
    }
}
