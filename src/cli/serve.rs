//! `flakeward serve` and `flakeward worker`

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use wildmatch::WildMatch;

use super::model::ModelOptions;
use super::places::WorkspaceArgs;
use super::report_error;
use super::{github, gitlab};
use crate::ci::variable;
use crate::judgement::Status;
use crate::server::{self, GitHubApp, GitLab, Options, Token};
use crate::text;

#[derive(clap::Args)]
#[command(after_help = "FLAKEWARD_TOKEN is the token that clients send. Without one, only loopback is served.")]
pub struct Args {
    /// The address and port to answer on
    #[arg(long, value_name = "ADDR", env = "FLAKEWARD_LISTEN", default_value = "127.0.0.1:7878")]
    listen: String,
    /// The most requests from one address
    #[arg(long, value_name = "N", env = "FLAKEWARD_REQUESTS_A_MINUTE", default_value = "30000")]
    requests_a_minute: NonZeroU32,
    #[command(flatten)]
    worker: WorkerArgs,
}

#[derive(clap::Args)]
#[command(mut_arg("history_of", |flag| flag.hide(true)))]
pub struct WorkerArgs {
    /// How many jobs to do at a time; on PostgreSQL, 0 leaves them all to `flakeward worker`
    #[arg(long, value_name = "N", env = "FLAKEWARD_JOBS", default_value_t = 2)]
    #[arg(value_parser = clap::value_parser!(u8).range(0..=8))]
    jobs: u8,
    /// How often to try a job before it is set aside
    #[arg(long, value_name = "N", env = "FLAKEWARD_TRIES", default_value = "8")]
    tries: NonZeroU32,
    /// A folder of working copies, such as DIR/acme/shop, for the source in evidence
    #[arg(long, value_name = "DIR", env = "FLAKEWARD_CHECKOUTS")]
    checkouts: Option<PathBuf>,
    #[command(flatten)]
    workspace: WorkspaceArgs,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    github: AppArgs,
    #[command(flatten, next_help_heading = "GitLab (with FLAKEWARD_GITLAB_WEBHOOK_SECRET and GITLAB_TOKEN)")]
    gitlab: gitlab::ApiArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "GitHub App (its webhook secret is read from FLAKEWARD_WEBHOOK_SECRET)")]
struct AppArgs {
    /// The App's id
    #[arg(long, value_name = "ID", env = "FLAKEWARD_GITHUB_APP", requires_all = ["github_key", "github_workflows"])]
    github_app: Option<u64>,
    /// Its private key
    #[arg(long, value_name = "FILE", env = "FLAKEWARD_GITHUB_KEY", requires = "github_app")]
    github_key: Option<PathBuf>,
    /// The names of the workflows that run tests, with commas between them; * is a wildcard
    #[arg(long, value_name = "NAMES", env = "FLAKEWARD_GITHUB_WORKFLOWS", value_delimiter = ',')]
    github_workflows: Vec<String>,
    #[command(flatten)]
    api: github::ApiArgs,
}

impl AppArgs {
    fn app(self) -> Result<Option<GitHubApp>> {
        let Some((id, key)) = self.github_app.zip(self.github_key) else { return Ok(None) };
        let secret = variable("FLAKEWARD_WEBHOOK_SECRET").filter(|secret| !secret.trim().is_empty());
        let app = GitHubApp {
            id,
            private_key_pem: text::read(&key).with_context(|| format!("cannot read {}", key.display()))?.into(),
            webhook_secret: secret.context("set FLAKEWARD_WEBHOOK_SECRET to the App's webhook secret")?.trim().into(),
            workflows: self.github_workflows.iter().map(|name| WildMatch::new_case_insensitive(name.trim())).collect(),
            timing: self.api.timing(),
            api_url: self.api.api_url,
        };
        app.client("any/repository", 0)?;
        Ok(Some(app))
    }
}

fn gitlab_webhooks(api: gitlab::ApiArgs) -> Result<Option<GitLab>> {
    const SECRET: &str = "FLAKEWARD_GITLAB_WEBHOOK_SECRET";
    let Some(secret) = variable(SECRET) else { return Ok(None) };
    let token = variable("GITLAB_TOKEN").context("GitLab's webhooks need GITLAB_TOKEN, with the `api` scope")?;
    let gitlab =
        GitLab { timing: api.timing(), api_url: api.gitlab_api, token, webhook_secret: Token::new(SECRET, &secret)? };
    gitlab.client("any/project")?;
    Ok(Some(gitlab))
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        Ok(ended(server::serve(self.worker.options()?, self.listen.trim(), self.requests_a_minute).await))
    }
}

impl WorkerArgs {
    pub async fn run(self) -> Result<ExitCode> {
        Ok(ended(server::work(self.options()?).await))
    }

    fn options(self) -> Result<Options> {
        let Self { jobs, tries, checkouts, workspace, model, github, gitlab } = self;
        Ok(Options {
            workspace: workspace.get(),
            checkouts,
            model: model.get(),
            github: github.app()?,
            gitlab: gitlab_webhooks(gitlab)?,
            jobs: jobs.into(),
            tries: tries.get(),
        })
    }
}

/// After an error the runtime would wait for threads that are still at work, so the process ends here.
fn ended(outcome: Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    report_error(&error);
    std::process::exit(Status::CouldNotJudge as i32)
}
