//! `flakeward gitlab`

use std::cell::Cell;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use jiff::{SignedDuration, Timestamp};

use super::output::Output;
use super::report_error;
use super::worker::{Connect, Shared, WorkerArgs, said, show, show_judgement};
use crate::ci::{self, Job, variable};
use crate::evidence::source::Repository;
use crate::exec::DryRun;
use crate::forge::gitlab::{Client, own_job};
use crate::gate::folder;
use crate::http::Timing;
use crate::judgement::Status;
use crate::project::Config;
use crate::render::Format;
use crate::worker::{ReadOnly, Triaged, Worker};
use crate::workspace::find_root;
use crate::workspace::run::GivenRun;

const WITHOUT_A_TOKEN: &str = "Only the job's own token is here, so this saw each job's latest try, no child pipeline, \
    and no job that left no evidence. GITLAB_TOKEN adds those, so that a retry hides nothing. It also records the run, \
    and brings the note, the issues and the quarantine merge request.";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Judge a pipeline, and publish the status, the note and any issue. Without GITLAB_TOKEN, only judge it
    Triage {
        /// The pipeline's id
        #[arg(long, visible_alias = "run", value_name = "ID", env = "CI_PIPELINE_ID")]
        pipeline: u64,
        /// The longest wait for jobs that are still running, and again for a retry that flakeward starts
        #[arg(long, value_name = "MINUTES", default_value_t = 25)]
        wait: u16,
        /// Without GITLAB_TOKEN: where this job has the evidence of the jobs before it
        #[arg(long, value_name = "DIR", default_value = ".")]
        evidence: PathBuf,
        /// Exit with this, and not 2, after a fault that need block nothing: the result is green, or flakeward only observes
        #[arg(long, value_name = "STATUS", value_parser = clap::value_parser!(u8).range(3..))]
        harmless_exit: Option<u8>,
        #[command(flatten)]
        worker: WorkerArgs<ClientArgs>,
        #[command(flatten)]
        output: Output,
    },
    /// Carry out the /flakeward commands in the project's latest notes that have no answer yet
    Reply {
        /// How far back to look
        #[arg(long, default_value_t = 72)]
        hours: u16,
        #[command(flatten)]
        worker: WorkerArgs<ClientArgs>,
    },
    #[command(flatten)]
    Shared(Shared<ClientArgs>),
}

#[derive(clap::Args)]
#[command(next_help_heading = "GitLab (the token is read from GITLAB_TOKEN)")]
pub struct ClientArgs {
    /// The project's id, or its path such as acme/shop
    #[arg(long, value_name = "ID_OR_PATH", env = "CI_PROJECT_ID")]
    pub project: Option<String>,
    #[command(flatten)]
    api: ApiArgs,
}

#[derive(clap::Args)]
#[group(id = "GitLabApiArgs")]
pub struct ApiArgs {
    /// The API's address
    #[arg(long, value_name = "URL", env = "CI_API_V4_URL", default_value = "https://gitlab.com/api/v4")]
    pub gitlab_api: String,
    /// The longest wait for one answer from GitLab
    #[arg(long, value_name = "SECONDS", env = "FLAKEWARD_GITLAB_TIMEOUT", default_value_t = Timing::default().timeout.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=600))]
    gitlab_timeout: u64,
    /// The pause between two writes, which keeps within GitLab's limit on notes
    #[arg(long, value_name = "MS", env = "FLAKEWARD_GITLAB_PAUSE", default_value_t = Timing::default().pause.as_millis() as u16)]
    gitlab_pause: u16,
}

impl ApiArgs {
    pub fn timing(&self) -> Timing {
        Timing {
            timeout: Duration::from_secs(self.gitlab_timeout),
            pause: Duration::from_millis(self.gitlab_pause.into()),
        }
    }
}

impl Command {
    pub async fn run(self) -> Result<ExitCode> {
        match self {
            Self::Triage { pipeline, wait, evidence, harmless_exit, worker, output } => {
                let is_green = Cell::new(false);
                // A fork's own token is of no use in the project that its change is for.
                let ended = if variable("GITLAB_TOKEN").is_none() || ci::gitlab::runs_in_a_fork() {
                    judge_in_job(worker, evidence, &output).await
                } else {
                    let patience = Duration::from_secs(60 * u64::from(if worker.dry_run { 0 } else { wait }));
                    let triage = async |worker: &Worker, client: &Client| {
                        let (pipeline, triaged) = judge(worker, client, pipeline, patience).await?;
                        is_green.set(triaged.status() == Status::Green);
                        show(pipeline, triaged, &output)
                    };
                    worker.with(output.format, triage).await
                };
                match (ended, harmless_exit) {
                    (Err(error), Some(code))
                        if is_green.get() || Config::load(&find_root()).is_ok_and(|it| it.observe) =>
                    {
                        report_error(&error);
                        Ok(code.into())
                    }
                    (ended, _) => ended,
                }
            }
            Self::Reply { hours, worker } => {
                let since = worker.at.unwrap_or_else(Timestamp::now) - SignedDuration::from_hours(hours.into());
                let reply = async |worker: &Worker, client: &Client| {
                    said(&worker.reply_to_each(&client.notes_since(since).await?).await?)
                };
                worker.with(Format::Text, reply).await
            }
            Self::Shared(command) => command.run().await,
        }
    }
}

/// Also gives the pipeline that was judged, which for a child is its parent.
async fn judge(worker: &Worker, client: &Client, pipeline: u64, patience: Duration) -> Result<(u64, Triaged)> {
    let pipeline = client.top_pipeline(pipeline).await?;
    worker.wait_for(pipeline, 1, patience).await?;
    match worker.triage_and_wait(pipeline, patience).await? {
        // No later event brings this job back, so it must not pass.
        Triaged::StillRunning => bail!(
            "pipeline {pipeline} has jobs that have not ended: judge it again when they have, or give its trigger jobs \
             `strategy: depend`"
        ),
        triaged => Ok((pipeline, triaged)),
    }
}

async fn judge_in_job(args: WorkerArgs<ClientArgs>, evidence: PathBuf, output: &Output) -> Result<ExitCode> {
    let access = ci::gitlab::job_access().context("set GITLAB_TOKEN, or run this in a job of the pipeline")?;
    let (repository, git) = own_job::read_only(&access, args.forge.api.timing()).await?;
    let root = find_root();
    let run = GivenRun { job: Job { commit: ci::gitlab::source_commit(), ..Job::default() }, at: args.at }
        .info(&root, String::new);
    let (executions, source) = (folder::records_under(&evidence), Repository::around(&root));
    let (judgement, observing) =
        ReadOnly { repository, git, run, executions, source, classifier: &*args.classifier() }.judge().await?;
    show_judgement(&judgement, observing, output)?;
    eprintln!("{WITHOUT_A_TOKEN}");
    Ok(if observing { Status::Green } else { judgement.status() }.into())
}

impl Connect for ClientArgs {
    type Client = Client;

    fn client(&self, dry_run: DryRun) -> Result<Client> {
        let token = variable("GITLAB_TOKEN").context("set GITLAB_TOKEN to an access token with the `api` scope")?;
        let project = self.project.as_deref().context("name the project with --project GROUP/NAME")?;
        let client = Client::new(&self.api.gitlab_api, project, &token, self.api.timing(), dry_run)?;
        Ok(client.in_job(ci::gitlab::own_job()))
    }
}
