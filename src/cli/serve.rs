//! `flakeward serve` and `flakeward worker`

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use tokio::net::{TcpListener, lookup_host};
use wildmatch::WildMatch;

use super::github::ApiArgs;
use super::model::ModelOptions;
use super::places::{DbArgs, RepoArgs};
use crate::ci::variable;
use crate::render::escape;
use crate::server::{self, Access, App, GitHubApp, Options, Token};
use crate::store::Store;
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
    /// How many jobs to do at a time on PostgreSQL; 0 leaves them all to `flakeward worker`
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
    db: DbArgs,
    #[command(flatten)]
    repo: RepoArgs,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    github: AppArgs,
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
    api: ApiArgs,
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

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let listen = self.listen.trim();
        let wrong = || format!("--listen {listen}: write it as 127.0.0.1:7878");
        let address = lookup_host(listen).await.with_context(wrong)?.next().with_context(wrong)?;
        let token = variable("FLAKEWARD_TOKEN").map(|token| Token::new(&token)).transpose()?;
        let access = Access::new(token, address, self.requests_a_minute)?;
        let listener = TcpListener::bind(address).await;
        let listener = listener.with_context(|| format!("cannot listen on {address} (--listen names another)"))?;

        let database = self.worker.database().await?;
        let is_shared = database.postgres().is_some();
        ensure!(is_shared || self.worker.jobs > 0, "with --jobs 0 nothing would judge a SQLite history's uploads");
        let app = self.worker.app(database).await?;
        anstream::eprintln!("Listening on http://{}", listener.local_addr()?);
        Ok(ended(server::run(app, Some((listener, access))).await))
    }
}

impl WorkerArgs {
    pub async fn run(self) -> Result<ExitCode> {
        ensure!(self.jobs > 0, "a worker needs --jobs 1 or more");
        ensure!(
            self.db.url().is_some(),
            "workers share PostgreSQL (--db postgres://…); on SQLite `serve` does the jobs"
        );
        let database = self.database().await?;
        let app = self.app(database).await?;
        anstream::eprintln!("Waiting for jobs");
        Ok(ended(server::run(app, None).await))
    }

    async fn database(&self) -> Result<Store> {
        ensure!(self.db.history_of.is_none(), "a server has every repository in the database: leave --history-of out");
        if let Some(folder) = &self.checkouts {
            ensure!(folder.is_dir(), "--checkouts {}: no such folder", folder.display());
        }
        self.repo.project()?;
        self.db.open_database(&self.repo).await
    }

    async fn app(self, database: Store) -> Result<Arc<App>> {
        let model = self.model;
        let options = Options {
            checkout: self.repo.repo,
            list: self.repo.quarantine,
            checkouts: self.checkouts,
            classifier: Arc::new(move |prompt| model.classifier(prompt, ModelOptions::CALLS_PER_RUN)),
            github: self.github.app()?,
            jobs: self.jobs.into(),
            tries: self.tries.get(),
        };
        App::new(database, options).await
    }
}

/// After an error the runtime would wait for threads that are still at work, so the process ends here.
fn ended(outcome: Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    anstream::eprintln!("error: {}", escape::line(&crate::mask::Masker::from_env().mask(&format!("{error:#}"))));
    std::process::exit(crate::judgement::Status::CouldNotJudge as i32)
}
