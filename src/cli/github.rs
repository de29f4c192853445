//! `flakeward github`

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};

use super::model::ModelOptions;
use super::output::{Output, print};
use crate::calendar::parse_time;
use crate::ci::{self, variable};
use crate::exec::DryRun;
use crate::forge::Timing;
use crate::forge::github::{Client, Credentials};
use crate::forge::marker::fit;
use crate::render::Format;
use crate::render::escape::printable;
use crate::store::Store;
use crate::store::format::StoredSeries;
use crate::text::count;
use crate::worker::{Triaged, Worker};
use crate::workspace::{Workspace, saved};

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
        worker: WorkerArgs,
        #[command(flatten)]
        output: Output,
    },
    /// Carry out the /flakeward command in a comment
    Reply {
        /// The comment's id [default: the one that started this workflow]
        #[arg(long, value_name = "ID")]
        comment: Option<u64>,
        #[command(flatten)]
        worker: WorkerArgs,
    },
    /// Remind owners, propose releases and keep the weekly digest
    Sync(WorkerArgs),
    /// Copy the history branch's history into --db, for the commands that read one
    History(WorkerArgs),
    /// Record what `stress --save` found, and reopen the issues that it reproduced
    Series {
        file: PathBuf,
        #[command(flatten)]
        worker: WorkerArgs,
    },
    /// Print the test that `fix` should try next, if there is one
    NextFix(WorkerArgs),
    /// Check the fix from `fix --save` again, and open its pull request
    Propose {
        file: PathBuf,
        #[command(flatten)]
        worker: WorkerArgs,
    },
}

#[derive(clap::Args)]
pub struct WorkerArgs {
    #[command(flatten)]
    github: ClientArgs,
    /// Keep the history in this SQLite file or PostgreSQL database [default: on the branch flakeward/history]
    #[arg(long, value_name = "FILE_OR_URL", env = "FLAKEWARD_DB", hide_env_values = true)]
    db: Option<PathBuf>,
    /// Print every write instead of making it
    #[arg(long)]
    dry_run: bool,
    /// "Now" for every time window, such as 2027-01-14T09:30:00Z
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    at: Option<jiff::Timestamp>,
    #[command(flatten)]
    model: ModelOptions,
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
                worker.with(output.format, async |worker| triage(worker, run, patience, &output).await).await
            }
            Self::Reply { comment, worker } => {
                let comment = comment.or_else(ci::github::comment).context("name the comment with --comment ID")?;
                let reply = async |worker: &Worker| {
                    said(&worker.reply(comment).await?.unwrap_or("There is nothing to answer.".into()))
                };
                worker.with(Format::Text, reply).await
            }
            Self::Sync(worker) => {
                let sync = async |worker: &Worker| {
                    let digest = worker.sync().await?;
                    add_to_job_summary(&digest)?;
                    said(&digest)
                };
                worker.with(Format::Text, sync).await
            }
            Self::Series { file, worker } => {
                let series = saved::read::<StoredSeries>(&file, "stress")?.into();
                let add = async |worker: &Worker| {
                    said(&format!("Recorded, and reopened {}.", count(worker.add_series(&series).await?, "issue")))
                };
                worker.with(Format::Text, add).await
            }
            Self::NextFix(worker) => {
                let next =
                    async |worker: &Worker| worker.next_to_fix().await?.map_or(Ok(ExitCode::SUCCESS), |it| said(&it));
                worker.with(Format::Text, next).await
            }
            Self::Propose { file, worker } => {
                let proposal = saved::read(&file, "fix")?;
                let propose = async |worker: &Worker| {
                    said(&format!("Pull request {} proposes the fix.", worker.propose_fix(&proposal).await?))
                };
                worker.with(Format::Text, propose).await
            }
            Self::History(worker) => {
                let copy = async |worker: &Worker| {
                    let store = worker.store.as_ref().context("name the file to copy the history into with --db")?;
                    said(&format!("Copied {}.", count(worker.copy_history(store).await?, "attempt")))
                };
                worker.with(Format::Text, copy).await
            }
        }
    }
}

async fn triage(worker: &Worker, run: u64, patience: Duration, output: &Output) -> Result<ExitCode> {
    let triaged = worker.triage_and_wait(run, patience).await?;
    match &triaged {
        Triaged::StillRunning => eprintln!("Run {run} has not finished; it is judged when it does."),
        Triaged::NoTests => eprintln!("Run {run} skipped its tests, so there is nothing to judge."),
        Triaged::Replaced(newer) => eprintln!("Run {run} was cancelled for run {newer}, which is judged in its place."),
        Triaged::Judged { judgement, summary, .. } => {
            add_to_job_summary(summary)?;
            output.judgement(judgement)?;
        }
    }
    Ok(triaged.status().into())
}

fn said(text: &str) -> Result<ExitCode> {
    print(&format!("{}\n", printable(text.trim_end()))).map(|()| ExitCode::SUCCESS)
}

fn add_to_job_summary(markdown: &str) -> Result<()> {
    ci::github::add_to_summary(&fit(markdown, ci::github::MAX_SUMMARY_LEN))
}

impl ClientArgs {
    pub fn client(&self) -> Result<Client> {
        let token = variable("GITHUB_TOKEN").context("set GITHUB_TOKEN; in a workflow, to ${{ github.token }}")?;
        let repository = self.repository.as_deref().context("name the repository with --repository OWNER/NAME")?;
        Client::new(&self.api.api_url, repository, Credentials::Token(token), self.api.timing())
    }
}

impl WorkerArgs {
    /// A dry run gets a copy, in `scratch`.
    async fn store(&self, scratch: &Path) -> Result<Option<Store>> {
        let workspace = Workspace { db: self.db.clone(), ..Workspace::default() };
        match self.db {
            None => Ok(None),
            Some(_) if self.dry_run => workspace.open_copy(scratch).await.map(Some),
            Some(_) => workspace.open().await.map(Some),
        }
    }

    /// Does `work`, and then shows what a dry run left out, however `work` ended.
    async fn with(self, format: Format, work: impl AsyncFnOnce(&Worker) -> Result<ExitCode>) -> Result<ExitCode> {
        let client = self.github.client()?;
        let scratch = tempfile::tempdir()?;
        let store = self.store(scratch.path()).await?;
        let (model, dry_run) = (self.model.get(), DryRun::new(self.dry_run));
        let worker = Worker {
            store,
            classifier: Box::new(move |prompt| model.for_run(prompt)),
            at: self.at,
            ..Worker::on(client.with_dry_run(dry_run.clone()))
        };
        let ended = work(&worker).await;
        for write in dry_run.skipped() {
            let text = printable(&format!("\nWould {write}"));
            if format == Format::Text { print(&text)? } else { eprint!("{text}") }
        }
        if let Some(store) = worker.store {
            store.close().await;
        }
        ended
    }
}
