//! `flakeward run`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::job::JobArgs;
use super::run_args::SlotArgs;
use crate::exec::attended::Echo;
use crate::gate::{TestCommand, folder};
use crate::render::Format;

#[derive(clap::Args)]
pub struct Args {
    /// Where the command writes its reports: a file, folder or quoted glob. Repeat it for several
    #[arg(long, value_name = "GLOB", required = true)]
    reports: Vec<PathBuf>,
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
    slot: SlotArgs,
    #[command(flatten)]
    job: JobArgs,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let Self { reports, retries, only_failed, retry_broken, runner_command, evidence, command, slot, job } = self;
        let echo = if job.output.format == Format::Text { Echo::Stdout } else { Echo::Stderr };
        let tests = TestCommand { command, runner_command, reports, retries, only_failed, retry_broken, echo };
        job.show(job.options().run(&tests, slot.get(), &evidence).await?)
    }
}
