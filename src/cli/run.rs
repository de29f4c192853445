//! `flakeward run`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use reqwest::Url;

use super::job::JobArgs;
use super::model::ModelOptions;
use super::places::DbArgs;
use super::run_args::{RunArgs, SlotArgs};
use super::suite_args::duration;
use crate::exec::attended::Echo;
use crate::gate::{JobOptions, TestCommand, folder};
use crate::render::Format;
use crate::trial::Confirm;

#[derive(clap::Args)]
pub struct Args {
    /// Where the command writes its reports: a file, folder or quoted glob. Repeat it for several
    #[arg(long, value_name = "GLOB", required = true)]
    reports: Vec<PathBuf>,
    /// Settle each failure by repeating it on this change and on its base commit, then record and judge the run
    #[arg(long, conflicts_with = "retries")]
    confirm: bool,
    /// Run the command again, at most so many times, while tests fail
    #[arg(long, value_name = "N", default_value_t = 0)]
    retries: u32,
    /// Retry only the failed tests, where the runner allows it
    #[arg(long, requires = "retries")]
    only_failed: bool,
    /// Also retry after a crash, a build error or the like; the job stays red
    #[arg(long, requires = "retries")]
    retry_broken: bool,
    /// The test runner's own command line, when COMMAND is a script that starts it
    #[arg(long, value_name = "LINE")]
    runner_command: Option<String>,
    /// Where to keep every attempt, for `triage` and `ingest`
    #[arg(long, value_name = "DIR", default_value = folder::DEFAULT_PATH)]
    evidence: PathBuf,
    /// The test command
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    trial: TrialArgs,
    #[command(flatten)]
    slot: SlotArgs,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    job: JobArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The trial (with --confirm)")]
struct TrialArgs {
    /// The most time that it may take, such as 10m [default: six times the first run, and 5m more]
    #[arg(long, value_name = "TIME", env = "FLAKEWARD_BUDGET", value_parser = duration)]
    budget: Option<Duration>,
    /// The commit to compare with [default: from the CI, or where this branch left the base]
    #[arg(long, value_name = "SHA", requires = "confirm")]
    base_commit: Option<String>,
    /// A shell command that makes a fresh checkout of the base ready for the tests
    #[arg(long, value_name = "COMMAND", requires = "confirm")]
    setup: Option<String>,
    /// Repeat the tests that this change added, so many times
    #[arg(long, value_name = "N", default_value_t = 0, requires = "confirm")]
    repeat_new: u32,
    /// A flakeward server to ask for known flakes, with the token in FLAKEWARD_TOKEN
    #[arg(long, value_name = "URL", env = "FLAKEWARD_SERVER")]
    server: Option<Url>,
    #[command(flatten)]
    db: DbArgs,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let Self { reports, retries, only_failed, retry_broken, runner_command, evidence, command, slot, job, .. } =
            self;
        let echo = if job.output.format == Format::Text { Echo::Stdout } else { Echo::Stderr };
        let tests = TestCommand { command, runner_command, reports, retries, only_failed, retry_broken, echo };
        let (run, TrialArgs { budget, base_commit, setup, repeat_new, server, db }) = (self.run.get(), self.trial);
        let options = job.options(run.at);
        if !self.confirm {
            return job.show(options.run(&tests, slot.get(), &evidence).await?);
        }
        let options = JobOptions { workspace: db.of(options.workspace), ..options };
        let confirm =
            Confirm { job: options, run, model: self.model.get(), server, budget, base_commit, setup, repeat_new };
        job.show(confirm.run(&tests, slot.get(), &evidence).await?)
    }
}
