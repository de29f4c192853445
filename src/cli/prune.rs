//! `flakeward prune`

use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::places::QueryArgs;
use crate::admin::history::{self, Prune};
use crate::calendar::utc_date;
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
    query: QueryArgs,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let Self { older_than, force, dry_run, query } = self;
        let prune = Prune { older_than_days: older_than, force, dry_run };
        let (runs, cutoff) = history::prune(&query.workspace.get(), &prune, query.now.get()).await?;
        let verb = if dry_run { "Would delete" } else { "Deleted" };
        let said = format!("{verb} {} from before {}.", count(runs as usize, "run"), utc_date(cutoff));
        query.output.answer(&json!({ "runs": runs, "before": cutoff, "deleted": !dry_run }), |_| {
            Page::default().sentence(said)
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
