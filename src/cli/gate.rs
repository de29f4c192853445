//! `flakeward gate`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::inputs::Inputs;
use super::job::JobArgs;
use crate::gate::folder::RecordFile;
use crate::gate::older_than_log;

#[derive(clap::Args)]
pub struct Args {
    /// Keep what was read in this folder, for `triage` and `ingest`
    #[arg(long, value_name = "DIR")]
    evidence: Option<PathBuf>,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    job: JobArgs,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let job = self.job.start()?;
        let mut executions = self.inputs.executions(&job.config, &job.masker)?;
        // Only here, in the job itself, do the files' times say when the tests wrote them.
        if let (Some(Ok(log)), Some(plain)) =
            (self.inputs.log.as_ref().map(|log| log.metadata()), executions.last_mut())
        {
            plain.problems.extend(older_than_log(&plain.reports, &log));
        }
        if let Some(folder) = &self.evidence {
            let file = RecordFile::start(folder, &self.inputs.slot.slot(), &job.masker);
            job.tolerate(file.and_then(|file| file.save(&mut executions, &job.masker)))?;
        }
        job.finish(executions)
    }
}
