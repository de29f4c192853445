//! `flakeward explain`

use std::process::ExitCode;

use anyhow::Result;

use super::output::print;
use super::places::WorkspaceArgs;
use crate::query;
use crate::render::{self, Format};

#[derive(clap::Args)]
pub struct Args {
    /// A test's id, or a part of it that only one failed test has
    test: String,
    /// The run to look at [default: the latest in which the test failed]
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    workspace: WorkspaceArgs,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let explanations = query::explain(&self.workspace.get(), &self.test, self.run.as_deref()).await?;
        print(&render::explanations(&explanations, self.format))?;
        Ok(ExitCode::SUCCESS)
    }
}
