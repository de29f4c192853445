//! `flakeward stress`

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;

use super::model::ModelOptions;
use super::output::Output;
use super::places::WorkspaceArgs;
use super::run_args::RunArgs;
use super::suite_args::{SuiteArgs, duration};
use crate::store::format::StoredSeries;
use crate::stress::Stress;
use crate::workspace::saved;

#[derive(clap::Args)]
pub struct Args {
    /// How many times to run the tests, experiments aside [default: 20, or as many as --time allows]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    runs: Option<u32>,
    /// Start no run after this long, such as 45m
    #[arg(long, value_parser = duration)]
    time: Option<Duration>,
    /// Repeat only this test: its id, or a part of it that no other test has
    #[arg(long)]
    test: Option<String>,
    /// The leg of the build matrix that this machine stands for
    #[arg(long, env = "FLAKEWARD_CELL", default_value = "", hide_default_value = true)]
    cell: String,
    /// Also write what was found to this file, for `flakeward github series`
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    suite: SuiteArgs,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    workspace: WorkspaceArgs,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let Self { runs, time, test, cell, save, suite, model, run, workspace, output } = self;
        let (summary, series) = Stress {
            workspace: workspace.get(),
            suite: suite.get(),
            model: model.get(),
            run: run.get(),
            cell,
            runs,
            time,
            test,
        }
        .run()
        .await?;
        output.answer(&summary, |most| summary.page(most))?;
        if let Some(path) = save {
            saved::write(&path, &StoredSeries::from(series))?;
        }
        Ok(summary.status.into())
    }
}
