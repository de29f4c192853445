//! `flakeward gate`

use std::process::ExitCode;

use anyhow::Result;

use super::inputs::Inputs;
use super::output::Output;
use super::places::RepoArgs;
use super::run_args::Now;
use crate::results::Run;
use crate::text::utc_date;
use crate::triage::gate;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    repo: RepoArgs,
    #[command(flatten)]
    now: Now,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let project = self.repo.project()?;
        let run = Run::fold(&self.inputs.parts(&project.masker)?);
        let judgement = gate(&run, &project, utc_date(self.now.get()));
        self.output.judgement(&judgement)?;
        Ok(judgement.status().into())
    }
}
