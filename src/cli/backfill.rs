//! `flakeward backfill`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::output::Output;
use super::places::WorkspaceArgs;
use crate::ingest::{self, Backfilled};
use crate::judgement::Status;
use crate::render::Page;
use crate::text::count;

#[derive(clap::Args)]
pub struct Args {
    /// A folder in which each folder, zip or report is one run
    folder: PathBuf,
    /// The base branch, which runs are taken to be of unless their NAME.run.json says otherwise
    #[arg(long, value_name = "BRANCH", env = "FLAKEWARD_BASE")]
    base: Option<String>,
    /// The cell of the runs whose NAME.run.json names none
    #[arg(long, default_value = "", hide_default_value = true)]
    cell: String,
    #[command(flatten)]
    workspace: WorkspaceArgs,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let Backfilled { runs, problems } =
            ingest::backfill(&self.workspace.get(), &self.folder, self.base, &self.cell).await?;
        let page = |most| {
            let rows = problems.iter().map(|problem| [problem.clone()]);
            Page::default().sentence(format!("Recorded {}.", count(runs, "run"))).table(
                ["could not be read"],
                rows,
                most,
            )
        };
        self.output.answer(&json!({ "runs": runs, "problems": problems }), page)?;
        Ok(if problems.is_empty() { Status::Green } else { Status::CouldNotJudge }.into())
    }
}
