//! `flakeward golden import` and `flakeward golden export`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::cli::output::print;
use crate::cli::places::WorkspaceArgs;
use crate::golden::set::{self, Imported};
use crate::render;
use crate::text::count;

#[derive(clap::Args)]
pub struct Import {
    /// Cases in JSON Lines
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Replace stored cases that have the same id and differ
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    workspace: WorkspaceArgs,
}

#[derive(clap::Args)]
pub struct Export {
    #[command(flatten)]
    workspace: WorkspaceArgs,
}

impl Import {
    pub async fn run(self) -> Result<ExitCode> {
        let Imported { added, replaced, unchanged, size } =
            set::import(&self.workspace.get(), &self.files, self.replace).await?;
        print(&format!(
            "{added} added, {replaced} replaced, {unchanged} there already. The set has {}.\n",
            count(size, "case")
        ))?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Export {
    pub async fn run(self) -> Result<ExitCode> {
        for case in set::export(&self.workspace.get()).await? {
            print(&render::json_line(&case.to_line()?))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
