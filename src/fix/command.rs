//! `flakeward fix`, from what the user asked for to its outcome.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::{Agent, Attempt, Author, Limits, Outcome, Withheld};
use crate::exec::Signals;
use crate::exec::git::Checkout;
use crate::project::has_edits;
use crate::stress::{Setting, Suite, SuiteOptions};
use crate::verdict::{ModelChoice, Source};
use crate::workspace::Workspace;
use crate::workspace::run::GivenRun;

pub struct Fix {
    /// Its id, or a part of it.
    pub test: String,
    pub workspace: Workspace,
    pub suite: SuiteOptions,
    pub run: GivenRun,
    pub model: ModelChoice,
    /// A shell command that writes the patch, in place of the model.
    pub agent: Option<String>,
    pub agent_timeout: Duration,
    /// Variables that the agent gets and the tests do not.
    pub agent_secrets: Vec<OsString>,
    /// A shell command that makes a fresh checkout ready for the tests.
    pub setup: Option<String>,
    pub limits: Limits,
}

impl Fix {
    pub async fn run(&self) -> Result<Outcome> {
        let (name, workspace) = (self.test.as_str(), &self.workspace);
        let (repo, project, config) = (&workspace.root, workspace.project()?, workspace.config()?);
        let (checkout, withheld) = (Checkout::find(repo)?, Withheld::from_env(&self.agent_secrets));
        let classifier = self.model.uncapped(&project.prompt);
        let command = self.agent.as_deref().filter(|line| !line.trim().is_empty());
        ensure!(
            command.is_some() || classifier.identity().source == Source::Model,
            "nothing here can write a patch: name a coding agent with --agent, or a model with --model"
        );
        let mut signals = Signals::listen().context("cannot listen for signals")?;
        // The history only adds to the evidence, so none is made in the user's checkout.
        let store = if workspace.has_history() { Some(workspace.open_existing().await?) } else { None };
        let attempt = Attempt {
            name,
            checkout: &checkout,
            folder: checkout.relative(Path::new(".")).or_else(|| checkout.relative(repo)).unwrap_or_default(),
            list: checkout.relative(&workspace.list_path()),
            suite: Suite { withheld: &withheld.from_tests, ..self.suite.suite(&config, &project.masker) },
            setup: self.setup.as_deref(),
            under: self.suite.under.clone().map(Setting::under),
            kinds: &self.suite.kinds,
            limits: self.limits,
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
        if has_edits(repo) {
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
