//! `flakeward stress`, from what the user asked for to its summary.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

use super::{Condition, Kind, Plan, Repeater, StressRun, StressSummary, Suite};
use crate::exec::Signals;
use crate::history::Series;
use crate::mask::Masker;
use crate::project::{Config, has_edits};
use crate::verdict::{Classifier, ModelChoice};
use crate::workspace::Workspace;
use crate::workspace::run::GivenRun;

const DEFAULT_RUNS: u32 = 20;

/// How to run the tests unattended.
pub struct SuiteOptions {
    pub command: Vec<OsString>,
    pub reports: Vec<PathBuf>,
    /// For one run.
    pub timeout: Duration,
    /// The only condition to run under.
    pub under: Option<Condition>,
    /// What experiments may vary.
    pub kinds: Vec<Kind>,
    pub trials: Option<u32>,
}

impl SuiteOptions {
    pub fn suite<'a>(&self, config: &'a Config, masker: &'a Masker) -> Suite<'a> {
        let (command, reports) = (self.command.clone(), self.reports.clone());
        Suite { command, reports, folder: PathBuf::new(), timeout: self.timeout, withheld: &[], config, masker }
    }
}

pub struct Stress {
    pub workspace: Workspace,
    pub suite: SuiteOptions,
    pub run: GivenRun,
    pub model: ModelChoice,
    pub cell: String,
    pub runs: Option<u32>,
    pub time: Option<Duration>,
    /// The only test to repeat: its id, or a part of it.
    pub test: Option<String>,
}

impl Stress {
    /// When it is told to stop, it still gives what it has found.
    pub async fn run(&self) -> Result<(StressSummary, Series)> {
        let workspace = &self.workspace;
        let (project, config) = (workspace.project()?, workspace.config()?);
        let mut signals = Signals::listen().context("cannot listen for signals")?;
        let store = workspace.open().await?;
        let plan = Plan {
            runs: self.runs.or(self.time.is_none().then_some(DEFAULT_RUNS)),
            time: self.time,
            test: self.test.as_deref(),
            under: self.suite.under.clone(),
            kinds: &self.suite.kinds,
            trials: self.suite.trials,
            is_committed: &|| !has_edits(&workspace.root),
        };
        let repeater = Repeater::new(self.suite.suite(&config, &project.masker));
        let mut stress_run = StressRun::new(repeater, self.series((plan.is_committed)()));
        let ended = tokio::select! {
            ended = stress_run.run(&plan, &store) => Some(ended),
            () = signals.request_to_stop() => None,
        };
        stress_run.save(&plan, &store).await?;
        let interrupted = ended.transpose()?.is_none();
        stress_run.find_correlates(&store, &project.policy).await?;
        let classifier = if interrupted { Classifier::default() } else { self.model.for_run(&project.prompt) };
        let diagnoses = stress_run.diagnose(&project, &classifier, &store).await;
        store.close().await;

        Ok((stress_run.summary(interrupted, &diagnoses), stress_run.series))
    }

    fn series(&self, is_committed: bool) -> Series {
        let mut run = self.run.info(&self.workspace.root, || "local".into());
        // One pipeline run may hold several series, beside its ordinary results.
        run.id = format!("{}{}{:08x}", run.id, Series::ID_INFIX, fastrand::u32(..));
        Series { run, cell: self.cell.trim().into(), is_committed, repeats: 0, findings: Vec::new() }
    }
}
