//! `flakeward ingest`

use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::inputs::Inputs;
use super::output::print;
use super::places::{DbArgs, RepoArgs};
use super::run_args::RunArgs;
use crate::judgement::Status;
use crate::mask::Masker;
use crate::render::{self, Format, escape};
use crate::report::ProblemKind;
use crate::text::count;
use crate::triage::record;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    repo: RepoArgs,
    #[command(flatten)]
    db: DbArgs,
    #[arg(long, value_enum, default_value_t, ignore_case = true, help_heading = "Output")]
    format: Format,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let parts = self.inputs.parts(&self.repo.repo, &Masker::from_env())?;
        let run = self.run.info(&self.repo.repo, || self.inputs.content_id());
        let store = self.db.open(&self.repo).await?;
        let summary = record(&store, &run, &parts).await?.run.summary;
        store.close().await;

        let problems = parts.iter().flat_map(|part| &part.problems);
        let unread: Vec<_> = problems.filter(|p| p.kind == ProblemKind::Unreadable).map(|p| &p.text).collect();
        unread.iter().for_each(|problem| anstream::eprintln!("error: {}", escape::line(problem)));
        print(&if self.format == Format::Json {
            render::json(&json!({ "run": run.id, "summary": render::json::Summary::from(summary), "problems": unread }))
        } else {
            let (id, tests) = (escape::line(&run.id), count(summary.tests, "test"));
            format!("Recorded run {id}: {tests}, {} failed, {} flaky.\n", summary.failed, summary.flaky)
        })?;
        Ok(if unread.is_empty() { Status::Green } else { Status::CouldNotJudge }.into())
    }
}
