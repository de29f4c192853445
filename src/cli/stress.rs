//! `flakeward stress`

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};

use super::output::Output;
use super::places::{DbArgs, RepoArgs};
use super::run_args::RunArgs;
use super::saved;
use super::suite_args::{SuiteArgs, duration};
use crate::exec::Signals;
use crate::history::Series;
use crate::project::Config;
use crate::stress::{Plan, Repeater, StressRun};

const DEFAULT_RUNS: u32 = 20;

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
    run: RunArgs,
    #[command(flatten)]
    repo: RepoArgs,
    #[command(flatten)]
    db: DbArgs,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let (project, config) = (self.repo.project()?, Config::load(&self.repo.repo)?);
        let mut signals = Signals::listen().context("cannot listen for signals")?;
        let store = self.db.open(&self.repo).await?;
        let plan = Plan {
            runs: self.runs.or(self.time.is_none().then_some(DEFAULT_RUNS)),
            time: self.time,
            test: self.test.as_deref(),
            under: self.suite.under.clone(),
            kinds: self.suite.kinds(),
            trials: self.suite.trials,
            is_committed: &|| !crate::project::has_edits(&self.repo.repo),
        };
        let repeater = Repeater::new(self.suite.suite(&config, &project.masker));
        let mut stress_run = StressRun::new(repeater, self.series((plan.is_committed)()));
        let ended = tokio::select! {
            ended = stress_run.run(&plan, &store) => Some(ended),
            () = signals.request_to_stop() => None,
        };
        stress_run.save(&plan, &store).await?;
        let interrupted = ended.transpose()?.is_none();
        stress_run.find_correlates(&store, &project.policy).await?;
        store.close().await;

        let summary = stress_run.summary(interrupted);
        self.output.answer(&summary, |most| summary.page(most))?;
        if let Some(path) = &self.save {
            saved::write(path, &crate::store::format::StoredSeries::from(stress_run.series))?;
        }
        Ok(summary.status.into())
    }

    fn series(&self, is_committed: bool) -> Series {
        let mut run = self.run.info(&self.repo.repo, || "local".into());
        // One pipeline run may hold several series, beside its ordinary results.
        run.id = format!("{}{}{:08x}", run.id, Series::ID_INFIX, fastrand::u32(..));
        Series { run, cell: self.cell.trim().into(), is_committed, repeats: 0, findings: Vec::new() }
    }
}
