//! Runs the test command once, under a setting, and says what can be believed of it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use itertools::Itertools;
use jiff::SignedDuration;

use super::pressure::load_every_core;
use super::{Condition, Setting};
use crate::evidence::source::Repository;
use crate::exec::unattended;
use crate::gate::{Observed, Watch, discard_doubtful_passes, inspect, no_report, process};
use crate::mask::Masker;
use crate::project::Config;
use crate::report::{Outcome, Problem, Test};
use crate::results::{Part, Run, Slot, TestFailure, TestKey, TestSet};
use crate::runner::{self, CommandLine, Invocation, Log, quote};

#[derive(Clone)]
pub struct Suite<'a> {
    pub command: Vec<OsString>,
    /// Relative to `folder`, or absolute.
    pub reports: Vec<PathBuf>,
    /// Where the command runs; empty for the current folder.
    pub folder: PathBuf,
    pub timeout: Duration,
    /// Variables that the tests do not get.
    pub withheld: &'a [OsString],
    pub config: &'a Config,
    pub masker: &'a Masker,
}

/// One run of the command.
#[derive(Debug, Default)]
pub struct Repeat {
    /// Those that passed or failed. Their names are not masked.
    pub tests: Vec<Test>,
    pub ran: TestSet,
    pub failures: Vec<TestFailure>,
    /// What went wrong beside the tests. With any, nothing in this run counts as a pass.
    pub problems: Vec<Problem>,
    /// The end of the command's output, when there is a problem.
    pub output: String,
}

impl Suite<'_> {
    /// This suite of the checkout at `from`, run in `folder` of its copy at `to`. What is not committed, such as a
    /// virtual environment, is still the original's.
    pub fn moved(&self, from: &Path, to: &Path, folder: &str) -> Self {
        let folder = to.join(folder).components().collect::<PathBuf>();
        let moved = |path: &Path| Some(to.join(path.strip_prefix(from).ok()?));
        let word =
            |word: &OsString| moved(Path::new(word)).filter(|here| here.exists()).map_or(word.clone(), Into::into);
        let mut command = self.command.iter().map(word).collect_vec();
        if let Some(program) = command.first_mut().filter(|program| Path::new(program).components().count() > 1) {
            let here = Some(folder.join(&*program)).filter(|here| here.exists());
            *program = here.or_else(|| std::path::absolute(&*program).ok()).map_or(program.clone(), Into::into);
        }
        let reports = self.reports.iter().map(|path| moved(path).unwrap_or_else(|| path.clone())).collect();
        Self { command, reports, folder, ..self.clone() }
    }

    pub fn can_run(&self, setting: &Setting) -> bool {
        let can_be_shown = setting.beside.len() > 1 || setting.by_hand(&self.command, &[]).is_some();
        can_be_shown && setting.applied_to(&self.command, &self.folder).is_some()
    }

    pub fn runs_in_order(&self) -> bool {
        Invocation::new(&self.command).runs_in_order()
    }

    /// The shell command that runs the tests in this setting, masked.
    pub fn line(&self, setting: &Setting) -> String {
        self.line_among(setting, &[])
    }

    /// The same, where a filter could take one of the `others` for a test that is meant.
    pub fn line_among(&self, setting: &Setting, others: &[Test]) -> String {
        let invocation = |setting: &Setting| setting.by_hand(&self.command, others).unwrap_or_default();
        let (whole, is_by_chance) =
            (invocation(setting), matches!(setting.condition, Some(Condition::CpuPressure | Condition::Concurrent)));
        let line = match &setting.condition {
            // flakeward has to be there, to load the CPU, start a second copy or bring its support file.
            Some(condition) if is_by_chance || whole.needs_support => {
                let runs = if is_by_chance { 20 } else { 1 };
                let reports = self.reports.iter().map(|path| quote(&path.to_string_lossy())).join(" ");
                let tests = invocation(&Setting { condition: None, ..setting.clone() });
                let env = if tests.sets_variables() { "env " } else { "" };
                format!(
                    "flakeward stress --under {condition} --runs {runs} --reports {reports} -- {env}{}",
                    tests.line()
                )
            }
            _ => whole.line(),
        };
        self.masker.mask(&line)
    }

    pub async fn run(&self, setting: &Setting) -> Result<Repeat> {
        let support = runner::write_support_files().context("cannot make a scratch folder")?;
        let invocation = setting.applied_to(&self.command, support.path());
        let invocation =
            invocation.with_context(|| format!("this command cannot be run {setting}: name the runner itself"))?;
        let paths = self.reports.iter().map(|path| self.folder.join(path)).collect_vec();
        let mut watch = Watch::start(&paths);

        let process = process(&invocation).context("give the test command after --")?;
        let process = process.in_folder(&self.folder).without_variables(self.withheld);
        let ended = tokio::select! {
            biased;
            Err(error) = load_every_core(), if setting.condition == Some(Condition::CpuPressure) => {
                return Err(error).context("cannot load the CPU; leave cpu out of --vary");
            }
            ended = unattended::run(process, "", self.timeout) => ended,
        };
        let cannot = || format!("cannot run {}; check the command after --", invocation.command[0].to_string_lossy());
        let ended = ended.with_context(cannot)?;

        let mut reports = watch.read_new();
        Repository::around(&self.folder).add_statements(&mut reports);
        let mut problems = if ended.exit.is_some() {
            let log = Log::read(ended.output()?, self.config.log_rules())?;
            let command = CommandLine::new(invocation.command.iter().map(|word| word.to_string_lossy()));
            let observed = Observed { exit: ended.exit, log: Some(log), command }.with_settings_in(&self.folder);
            discard_doubtful_passes(&mut reports, &observed);
            // Tests that a failure kept from running have no outcome, and spoil none of the others'.
            inspect(&reports, &observed, self.config).broken
        } else {
            let limit = SignedDuration::try_from(self.timeout)?;
            vec![Problem::broken_run(format!("the run was stopped after {limit:#} (--timeout)"))]
        };
        problems.extend((reports.is_empty() && ended.exit.is_some()).then(|| no_report(&self.reports)));

        let part = Part::new(Slot::default(), &reports, problems, true, self.masker);
        let Run { failures, problems, .. } = Run::fold(std::slice::from_ref(&part));
        let results = reports.into_iter().flat_map(|report| report.results);
        Ok(Repeat {
            tests: results.filter(|result| result.outcome != Outcome::Skipped).map(|result| result.test).collect(),
            output: if problems.is_empty() { String::new() } else { ended.tail(self.masker)? },
            ran: part.ran,
            failures,
            problems,
        })
    }
}

impl Repeat {
    /// With the failures of another copy that ran at the same time. A collision strikes whichever comes second.
    pub fn with_failures_of(mut self, other: Self) -> Self {
        if other.is_sound() {
            self.failures.extend(other.failures);
        }
        self
    }

    pub fn is_sound(&self) -> bool {
        self.problems.is_empty()
    }

    pub fn failure_of(&self, test: TestKey) -> Option<&TestFailure> {
        self.failures.iter().find(|failure| failure.key == test)
    }

    /// At the first try, and in a run that can be believed.
    pub fn passed(&self, test: TestKey) -> bool {
        self.is_sound() && self.failure_of(test).is_none() && self.ran.count(test) + self.ran.count(test.marker()) > 0
    }
}
