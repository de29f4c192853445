//! `flakeward upload`

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use reqwest::Url;
use serde_json::json;

use super::inputs::InputArgs;
use super::output::print;
use super::places::RepoArgs;
use super::run_args::RunArgs;
use crate::render::{self, Format, escape};
use crate::store::RepositoryName;
use crate::upload::{Upload, Uploaded};

#[derive(clap::Args)]
#[command(after_help = "The server's token is read from FLAKEWARD_TOKEN.")]
pub struct Args {
    /// Where `flakeward serve` answers
    #[arg(long, value_name = "URL", env = "FLAKEWARD_SERVER")]
    server: Url,
    /// Whose history this is, such as acme/shop [default: from the CI or git's origin, else "default"]
    #[arg(long, value_name = "NAME", env = "FLAKEWARD_REPOSITORY")]
    repository: Option<RepositoryName>,
    /// Wait for the result, print it, and exit as `triage` would
    #[arg(long)]
    wait: bool,
    /// How long to keep trying, and waiting
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    inputs: InputArgs,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    repo: RepoArgs,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let Self { server, repository, wait, timeout, format, inputs, run, repo } = self;
        let upload =
            Upload { server, repository, wait: wait.then_some(format), timeout: Duration::from_secs(timeout.into()) };
        let (text, exit_status) = match upload.send(&repo.workspace(), &inputs.get(), &run.get()).await? {
            Uploaded::Judged { text, exit_status } => (text, exit_status),
            Uploaded::Queued { repository, run, page } if format == Format::Json => {
                (render::json(&json!({ "repository": repository, "run": run, "url": page.as_str() })), 0)
            }
            Uploaded::Queued { run, page, .. } => (format!("Uploaded run {}: {page}\n", escape::line(&run)), 0),
        };
        print(&text)?;
        Ok(exit_status.into())
    }
}
