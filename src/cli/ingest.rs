//! `flakeward ingest`

use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::inputs::InputArgs;
use super::output::print;
use super::places::WorkspaceArgs;
use super::run_args::RunArgs;
use crate::ingest::{self, Ingested};
use crate::judgement::Status;
use crate::render::{self, Format, escape};
use crate::text::count;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    inputs: InputArgs,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    workspace: WorkspaceArgs,
    #[arg(long, value_enum, default_value_t, ignore_case = true, help_heading = "Output")]
    format: Format,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let Ingested { run, summary, problems } =
            ingest::record_only(&self.workspace.get(), &self.inputs.get(), &self.run.get()).await?;
        problems.iter().for_each(|problem| anstream::eprintln!("error: {}", escape::line(problem)));
        print(&if self.format == Format::Json {
            render::json(&json!({ "run": run, "summary": render::json::Summary::from(summary), "problems": problems }))
        } else {
            let (id, tests) = (escape::line(&run), count(summary.tests, "test"));
            format!("Recorded run {id}: {tests}, {} failed, {} flaky.\n", summary.failed, summary.flaky)
        })?;
        Ok(if problems.is_empty() { Status::Green } else { Status::CouldNotJudge }.into())
    }
}
