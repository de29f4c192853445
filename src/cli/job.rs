//! The flags that `run` and `gate` share.

use std::process::ExitCode;

use anyhow::Result;

use super::output::Output;
use super::places::RepoArgs;

use crate::gate::{Ended, JobOptions};

#[derive(clap::Args)]
pub struct JobArgs {
    /// Judge as usual, but exit as the test command did
    #[arg(long, help_heading = None)]
    observe: bool,
    #[command(flatten)]
    repo: RepoArgs,

    #[command(flatten)]
    pub output: Output,
}

impl JobArgs {
    pub fn options(&self, at: Option<jiff::Timestamp>) -> JobOptions {
        JobOptions { workspace: self.repo.workspace(), observe: self.observe, at }
    }

    pub fn show(&self, ended: Ended) -> Result<ExitCode> {
        if let Some(judgement) = &ended.judgement {
            ended.observing.tolerate(self.output.judgement(judgement))?;
        }
        Ok(ended.exit_status.into())
    }
}
