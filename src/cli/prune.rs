//! `flakeward prune`

use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde_json::json;

use super::output::Output;
use super::places::{DbArgs, RepoArgs};
use super::run_args::Now;
use crate::calendar::{days_before, utc_date};
use crate::render::Page;
use crate::text::count;

#[derive(clap::Args)]
pub struct Args {
    /// Delete the runs that are older than this
    #[arg(long, value_name = "DAYS")]
    older_than: u16,
    /// Also delete runs that the policy still counts as proof
    #[arg(long)]
    force: bool,
    /// Only say how many runs would go
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    now: Now,
    #[command(flatten)]
    repo: RepoArgs,
    #[command(flatten)]
    db: DbArgs,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let proof_days = self.repo.project()?.policy.windows.proof_days;
        ensure!(
            self.older_than >= proof_days || self.force || self.dry_run,
            "the policy looks back {proof_days} days for proof: keep that many, or pass --force"
        );
        let cutoff = days_before(self.now.get(), self.older_than);
        let store = self.db.open_existing(&self.repo).await?;
        let mut session = store.write().await?;
        let runs = session.delete_runs_before(cutoff).await?;
        if self.dry_run {
            drop(session);
        } else {
            session.commit().await?;
            store.compact().await?;
        }
        store.close().await;

        let verb = if self.dry_run { "Would delete" } else { "Deleted" };
        let said = format!("{verb} {} from before {}.", count(runs as usize, "run"), utc_date(cutoff));
        self.output.answer(&json!({ "runs": runs, "before": cutoff, "deleted": !self.dry_run }), |_| {
            Page::default().sentence(said)
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
