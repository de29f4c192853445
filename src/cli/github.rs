//! `flakeward github`

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};

use super::output::Output;
use super::worker::{Connect, Shared, WorkerArgs, said, show};
use crate::ci::{self, variable};
use crate::exec::DryRun;
use crate::forge::github::{Client, Credentials};
use crate::http::Timing;
use crate::render::Format;
use crate::worker::Worker;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Judge a finished workflow run, and publish the check, the comment and any issue
    Triage {
        /// The workflow run's id
        #[arg(long, value_name = "ID")]
        run: u64,
        /// After starting a re-run, wait this long for it to end, and judge it too
        #[arg(long, value_name = "MINUTES", default_value_t = 0)]
        wait: u16,
        #[command(flatten)]
        worker: WorkerArgs<ClientArgs>,
        #[command(flatten)]
        output: Output,
    },
    /// Carry out the /flakeward command in a comment
    Reply {
        /// The comment's id [default: the one that started this workflow]
        #[arg(long, value_name = "ID")]
        comment: Option<u64>,
        #[command(flatten)]
        worker: WorkerArgs<ClientArgs>,
    },
    #[command(flatten)]
    Shared(Shared<ClientArgs>),
}

#[derive(clap::Args)]
#[command(next_help_heading = "GitHub (the token is read from GITHUB_TOKEN)")]
pub struct ClientArgs {
    #[arg(long, value_name = "OWNER/NAME", env = "GITHUB_REPOSITORY")]
    repository: Option<String>,
    #[command(flatten)]
    api: ApiArgs,
}

#[derive(clap::Args)]
pub struct ApiArgs {
    #[arg(long, value_name = "URL", env = "GITHUB_API_URL", default_value = "https://api.github.com")]
    pub api_url: String,
    /// The longest wait for one answer from GitHub
    #[arg(long, value_name = "SECONDS", env = "FLAKEWARD_GITHUB_TIMEOUT", default_value_t = Timing::default().timeout.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=600))]
    github_timeout: u64,
    /// The pause between two writes, which GitHub's secondary limits ask for
    #[arg(long, value_name = "MS", env = "FLAKEWARD_GITHUB_PAUSE", default_value_t = Timing::default().pause.as_millis() as u16)]
    github_pause: u16,
}

impl ApiArgs {
    pub fn timing(&self) -> Timing {
        Timing {
            timeout: Duration::from_secs(self.github_timeout),
            pause: Duration::from_millis(self.github_pause.into()),
        }
    }
}

impl Command {
    pub async fn run(self) -> Result<ExitCode> {
        match self {
            Self::Triage { run, wait, worker, output } => {
                let patience = Duration::from_secs(60 * u64::from(if worker.dry_run { 0 } else { wait }));
                let triage =
                    async |worker: &Worker, _: &_| show(run, worker.triage_and_wait(run, patience).await?, &output);
                worker.with(output.format, triage).await
            }
            Self::Reply { comment, worker } => {
                let comment = comment.or_else(ci::github::comment).context("name the comment with --comment ID")?;
                let reply = async |worker: &Worker, client: &Client| {
                    said(&worker.reply_to_each(client.comment(comment).await?.as_slice()).await?)
                };
                worker.with(Format::Text, reply).await
            }
            Self::Shared(command) => command.run().await,
        }
    }
}

impl Connect for ClientArgs {
    type Client = Client;

    fn client(&self, dry_run: DryRun) -> Result<Client> {
        let token = variable("GITHUB_TOKEN").context("set GITHUB_TOKEN; in a workflow, to ${{ github.token }}")?;
        let repository = self.repository.as_deref().context("name the repository with --repository OWNER/NAME")?;
        Client::new(&self.api.api_url, repository, Credentials::Token(token), self.api.timing(), dry_run)
    }
}
