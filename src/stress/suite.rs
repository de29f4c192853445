//! Runs the test command once, under a setting, and says what can be believed of it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::sync::mpsc::{self, TryRecvError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use itertools::Itertools;
use jiff::SignedDuration;
use tempfile::TempDir;

use super::runner::{PYTEST_PLUGIN, Recipe, Variable, quote};
use super::{Condition, Setting, child};
use crate::config::Config;
use crate::gate::{CommandLine, Log, Observed, Watch, discard_doubtful_passes, inspect, no_report};
use crate::mask::Masker;
use crate::report::{Outcome, Problem, Test};
use crate::results::{Part, Run, Slot, TestFailure, TestKey, TestSet};

/// However long a run takes, the machine is loaded no longer than this.
const MAX_PRESSURE_TIME: Duration = Duration::from_secs(120);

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
    pub fn can_run(&self, setting: &Setting) -> bool {
        self.recipe(setting).is_some()
    }

    fn recipe(&self, setting: &Setting) -> Option<Recipe> {
        Recipe::of(&self.command, setting, &self.folder)
    }

    /// The shell command that runs the tests in this setting, masked.
    pub fn line(&self, setting: &Setting) -> String {
        let line = match (self.recipe(setting), &setting.condition) {
            (Some(Recipe { needs_flakeward: true, .. }), Some(condition)) => {
                let runs = if *condition == Condition::CpuPressure { 20 } else { 1 };
                let reports = self.reports.iter().map(|path| quote(&path.to_string_lossy())).join(" ");
                let tests = self.line(&Setting { condition: None, ..setting.clone() });
                let tests = if tests.starts_with("GOFLAGS=") { format!("env {tests}") } else { tests };
                format!("flakeward stress --under {condition} --runs {runs} --reports {reports} -- {tests}")
            }
            (recipe, _) => recipe.unwrap_or_default().line(),
        };
        self.masker.mask(&line)
    }

    pub async fn run(&self, setting: &Setting) -> Result<Repeat> {
        let plugins = plugins().context("cannot make a scratch folder")?;
        let recipe = Recipe::of(&self.command, setting, plugins.path());
        let recipe = recipe.with_context(|| format!("this command cannot be run {setting}: name the runner itself"))?;
        let paths = self.reports.iter().map(|path| self.folder.join(path)).collect_vec();
        let mut watch = Watch::start(&paths);

        let pressure = (setting.condition == Some(Condition::CpuPressure)).then(load_every_core);
        let ended = child::run(self.process(&recipe)?, "", self.timeout).await;
        drop(pressure);
        let cannot = || format!("cannot run {}; check the command after --", recipe.command[0].to_string_lossy());
        let ended = ended.with_context(cannot)?;

        let mut reports = watch.read_new();
        let mut problems = if ended.exit.is_some() {
            let log = Log::read(ended.output()?, &self.config.harmless_log_lines)?;
            let command = CommandLine::new(recipe.command.iter().map(|word| word.to_string_lossy()));
            let observed = Observed { exit: ended.exit, log: Some(log), command };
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

    fn process(&self, recipe: &Recipe) -> Result<Command> {
        let (program, arguments) = recipe.command.split_first().context("give the test command after --")?;
        let mut command = Command::new(program);
        command.args(arguments);
        if !self.folder.as_os_str().is_empty() {
            command.current_dir(&self.folder).env("PWD", &self.folder);
        }
        for name in self.withheld {
            command.env_remove(name);
        }
        for Variable { name, value, separator } in &recipe.variables {
            let earlier = std::env::var(name).ok().filter(|list| !list.is_empty()).zip(*separator);
            command.env(name, earlier.map_or(value.clone(), |(list, separator)| [&list, separator, value].concat()));
        }
        Ok(command)
    }
}

impl Repeat {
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

fn plugins() -> std::io::Result<TempDir> {
    let (folder, (module, source)) = (tempfile::tempdir()?, PYTEST_PLUGIN);
    std::fs::write(folder.path().join(module).with_extension("py"), source)?;
    Ok(folder)
}

/// Spins two threads a core until the result is dropped.
fn load_every_core() -> Vec<mpsc::Sender<()>> {
    let (started, cores) = (Instant::now(), std::thread::available_parallelism().map_or(1, usize::from));
    let spin = |_| {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            while receiver.try_recv() == Err(TryRecvError::Empty) && started.elapsed() < MAX_PRESSURE_TIME {}
        });
        sender
    };
    (0..2 * cores).map(spin).collect()
}
