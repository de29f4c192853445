//! `flakeward run`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::job::JobArgs;
use super::run_args::SlotArgs;
use crate::exec::attended::Echo;
use crate::gate::folder::{self, RecordFile};
use crate::gate::{Execution, Plan};
use crate::mask::Masker;
use crate::render::Format;
use crate::results::Slot;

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
        // Begun first, so that an earlier job's evidence is gone even when this one cannot start.
        let slot = self.slot.slot();
        let record = RecordFile::start(&self.evidence, &slot, &Masker::from_env());
        let job = self.job.start()?;
        let record = job.tolerate(record)?;
        let plan = Plan {
            command: &self.command,
            runner_command: self.runner_command.as_deref(),
            reports: &self.reports,
            retries: self.retries,
            only_failed: self.only_failed,
            retry_broken: self.retry_broken,
            echo: if self.job.output.format == Format::Text { Echo::Stdout } else { Echo::Stderr },
            config: &job.config,
            masker: &job.masker,
        };
        let attempts = (0..).zip(plan.run().await?);
        let mut executions: Vec<_> =
            attempts.map(|(retry, attempt)| Execution::of(attempt, Slot { retry, ..slot.clone() })).collect();
        if let Some(record) = record {
            job.tolerate(record.save(&mut executions, &job.masker))?;
        }
        job.finish(executions)
    }
}
