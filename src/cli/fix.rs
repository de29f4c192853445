//! `flakeward fix`

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result};

use super::github::ClientArgs;
use super::model::ModelOptions;
use super::output::Output;
use super::places::WorkspaceArgs;
use super::run_args::RunArgs;
use super::suite_args::{SuiteArgs, duration};
use super::worker::Connect;
use crate::exec::DryRun;
use crate::fix::{Fix, Limits, Outcome};
use crate::judgement::Status;
use crate::worker::Worker;
use crate::workspace::saved;

#[derive(clap::Args)]
pub struct Args {
    /// The test's id, or a part of it that no other test has
    test: String,
    /// A shell command that edits the files in its folder, given its brief on standard input [default: the model]
    #[arg(long, value_name = "SHELL_COMMAND", env = "FLAKEWARD_AGENT")]
    agent: Option<String>,
    /// The longest that one patch may take to write
    #[arg(long, value_name = "TIME", default_value = "20m", value_parser = duration)]
    agent_timeout: Duration,
    /// A variable that the agent gets and the tests do not, beside the keys of well-known models
    #[arg(long, value_name = "NAME")]
    agent_secret: Vec<OsString>,
    /// How many patches to ask for, each with the reason that the last was refused
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=10))]
    rounds: u32,
    /// The most runs to spend on reproducing the failure
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u32).range(2..=100_000))]
    runs: u32,
    /// Give up on a flake whose proof needs more passes than this
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(25..=100_000))]
    max_passes: u32,
    /// A shell command that makes a fresh checkout ready for the tests, such as "npm ci"
    #[arg(long, value_name = "SHELL_COMMAND")]
    setup: Option<String>,
    /// Push the fix, and open a pull request for it
    #[arg(long)]
    pr: bool,
    /// Also write the fix to this file, for `flakeward github propose`
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    suite: SuiteArgs,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    workspace: WorkspaceArgs,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    github: ClientArgs,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        // Before the work, so that a missing token costs no time.
        let worker = self
            .pr
            .then(|| self.github.client(DryRun::default()).map(|client| Worker::on(Rc::new(client), DryRun::default())))
            .transpose()?;
        let trials = self.suite.trials.unwrap_or(2);
        let fix = Fix {
            test: self.test,
            workspace: self.workspace.get(),
            suite: self.suite.get(),
            run: self.run.get(),
            model: self.model.get(),
            agent: self.agent,
            agent_timeout: self.agent_timeout,
            agent_secrets: self.agent_secret,
            setup: self.setup,
            limits: Limits { runs_to_reproduce: self.runs, trials, rounds: self.rounds, passes: self.max_passes },
        };
        let mut outcome = fix.run().await?;
        let delivered = deliver(&mut outcome, self.save.as_deref(), worker).await;
        self.output.answer(&outcome, |_| outcome.page())?;
        delivered.context("the fix is on its local branch, but went no further")?;
        Ok(if outcome.fixed { Status::Green } else { Status::Red }.into())
    }
}

/// To a file, and as a pull request.
async fn deliver(outcome: &mut Outcome, file: Option<&Path>, worker: Option<Worker>) -> Result<()> {
    let Some(proposal) = &outcome.proposal else { return Ok(()) };
    file.map(|path| saved::write(path, proposal)).transpose()?;
    if let Some(worker) = worker {
        outcome.pull_request = Some(worker.propose_fix(proposal).await?.number);
    }
    Ok(())
}
