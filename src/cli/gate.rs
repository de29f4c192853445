//! `flakeward gate`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::inputs::InputArgs;
use super::job::JobArgs;
use super::run_args::Now;

#[derive(clap::Args)]
pub struct Args {
    /// Keep what was read in this folder, for `triage` and `ingest`
    #[arg(long, value_name = "DIR")]
    evidence: Option<PathBuf>,
    #[command(flatten)]
    inputs: InputArgs,
    #[command(flatten)]
    job: JobArgs,
    #[command(flatten)]
    now: Now,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        self.job.show(self.job.options(self.now.at).gate(&self.inputs.get(), self.evidence.as_deref())?)
    }
}
