//! `flakeward triage`

use std::process::ExitCode;

use anyhow::Result;

use super::inputs::InputArgs;
use super::model::ModelOptions;
use super::output::Output;
use super::places::WorkspaceArgs;
use super::run_args::RunArgs;
use crate::ingest;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    inputs: InputArgs,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    workspace: WorkspaceArgs,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let (workspace, inputs) = (self.workspace.get(), self.inputs.get());
        let judgement = ingest::record_and_judge(&workspace, &inputs, &self.run.get(), &self.model.get()).await?;
        self.output.judgement(&judgement)?;
        Ok(judgement.status().into())
    }
}
