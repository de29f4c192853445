//! `flakeward triage`

use std::process::ExitCode;

use anyhow::Result;

use super::inputs::Inputs;
use super::model::ModelOptions;
use super::output::Output;
use super::places::{DbArgs, RepoArgs};
use super::run_args::RunArgs;
use crate::triage::triage;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    repo: RepoArgs,
    #[command(flatten)]
    db: DbArgs,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let project = self.repo.project()?;
        let parts = self.inputs.parts(&self.repo.repo, &project.masker)?;
        let run = self.run.info(&self.repo.repo, || self.inputs.content_id());
        let store = self.db.open(&self.repo).await?;
        let classifier = self.model.classifier(&project.prompt, ModelOptions::CALLS_PER_RUN);
        let judgement = triage(&store, &run, &parts, &project, &classifier).await?;
        store.close().await;
        self.output.judgement(&judgement)?;
        Ok(judgement.status().into())
    }
}
