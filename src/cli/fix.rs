//! `flakeward fix`

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::github::ClientArgs;
use super::model::ModelOptions;
use super::output::Output;
use super::places::{DbArgs, RepoArgs};
use super::run_args::RunArgs;
use super::saved;
use super::suite_args::{SuiteArgs, duration};
use crate::exec::Signals;
use crate::exec::git::Checkout;
use crate::fix::{Agent, Attempt, Author, Limits, Outcome, Withheld};
use crate::forge::github::Client;
use crate::judgement::Status;
use crate::project::Config;
use crate::quarantine::DEFAULT_PATH;
use crate::stress::{Setting, Suite};
use crate::verdict::Source;
use crate::worker::Worker;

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
    repo: RepoArgs,
    #[command(flatten)]
    db: DbArgs,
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
        let client = self.pr.then(|| self.github.client()).transpose()?;
        let mut outcome = self.attempt(&self.test).await?;
        let handed_on = self.hand_on(&mut outcome, client).await;
        self.output.answer(&outcome, |_| outcome.page())?;
        handed_on.context("the fix is on its local branch, but went no further")?;
        Ok(if outcome.fixed { Status::Green } else { Status::Red }.into())
    }

    async fn hand_on(&self, outcome: &mut Outcome, client: Option<Client>) -> Result<()> {
        let Some(proposal) = &outcome.proposal else { return Ok(()) };
        if let Some(path) = &self.save {
            saved::write(path, proposal)?;
        }
        if let Some(client) = client {
            let worker = Worker::on(client);
            outcome.pull_request = Some(worker.propose_fix(proposal).await?);
        }
        Ok(())
    }

    async fn attempt(&self, name: &str) -> Result<Outcome> {
        let (repo, project, config) = (&self.repo.repo, self.repo.project()?, Config::load(&self.repo.repo)?);
        let (checkout, withheld) = (Checkout::find(repo)?, Withheld::from_env(&self.agent_secret));
        let classifier = self.model.classifier(&project.prompt, usize::MAX);
        let command = self.agent.as_deref().filter(|line| !line.trim().is_empty());
        ensure!(
            command.is_some() || classifier.identity().source == Source::Model,
            "nothing here can write a patch: name a coding agent with --agent, or a model with --model"
        );
        let mut signals = Signals::listen().context("cannot listen for signals")?;
        // The history only adds to the evidence, so none is made in the user's checkout.
        let store = if self.db.exists(&self.repo) { Some(self.db.open_existing(&self.repo).await?) } else { None };
        let list = self.repo.quarantine.clone().unwrap_or_else(|| repo.join(DEFAULT_PATH));
        let attempt = Attempt {
            name,
            checkout: &checkout,
            folder: checkout.relative(Path::new(".")).or_else(|| checkout.relative(repo)).unwrap_or_default(),
            list: checkout.relative(&list),
            suite: Suite { withheld: &withheld.from_tests, ..self.suite.suite(&config, &project.masker) },
            setup: self.setup.as_deref(),
            under: self.suite.under.clone().map(Setting::under),
            kinds: self.suite.kinds(),
            limits: Limits {
                runs_to_reproduce: self.runs,
                trials: self.suite.trials.unwrap_or(2),
                rounds: self.rounds,
                passes: self.max_passes,
            },
            agent: Agent {
                author: command.map_or(Author::Model(&classifier), Author::Command),
                timeout: self.agent_timeout,
                withheld: &withheld.from_agent,
                masker: &project.masker,
            },
            classifier: &classifier,
            project: &project,
            store: store.as_ref(),
            run: self.run.info(repo, || "fix".into()),
        };

        let mut outcome = Outcome { schema: 1, test: project.masker.mask(name), ..Outcome::default() };
        if crate::project::has_edits(repo) {
            outcome.notes.push("The checkout's uncommitted changes were left out.".into());
        }
        tokio::select! {
            ended = attempt.run(&mut outcome) => ended?,
            () = signals.request_to_stop() => outcome.reason = "Interrupted.".into(),
        }
        if let Some(store) = store {
            store.close().await;
        }
        Ok(outcome)
    }
}
