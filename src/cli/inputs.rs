//! The flags that name reports and evidence, and what was seen of the tests that wrote them.

use std::path::PathBuf;

use super::run_args::SlotArgs;
use crate::gate::Inputs;

#[derive(clap::Args)]
pub struct InputArgs {
    /// Test reports or evidence from `flakeward run`: files, folders, globs or zips
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// The test command's exit status
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    exit_code: Option<i64>,
    /// The test command's standard output and standard error
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// The test command, which shows whether Maven, Gradle or Go went on after a failure
    #[arg(long, value_name = "LINE")]
    runner_command: Option<String>,
    #[command(flatten)]
    slot: SlotArgs,
}

impl InputArgs {
    pub fn get(self) -> Inputs {
        let Self { paths, exit_code, log, runner_command, slot } = self;
        Inputs { paths, exit_code, log, runner_command, attempt: slot.attempt, slot: slot.get() }
    }
}
