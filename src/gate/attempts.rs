//! Runs a test command, and runs it again while that can tell a flake from a failure.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;

use super::Observed;
use super::freshness::{self, Watch};
use super::inspect::{self, RunProblems};
use crate::evidence::source::Repository;
use crate::exec::attended::{Attended, Echo};
use crate::exec::{Exit, Process, Signals};
use crate::mask::Masker;
use crate::project::Config;
use crate::report::{Outcome, Problem, Report, Test};
use crate::runner::{self, CommandLine, Invocation, Log, Scanner, Selected};
use crate::text::count;

/// A test command, and how to retry it.
pub struct TestCommand {
    pub command: Vec<OsString>,
    /// The test runner's own command line, where `command` is a script that starts it.
    pub runner_command: Option<String>,
    pub reports: Vec<PathBuf>,
    pub retries: u32,
    pub only_failed: bool,
    /// Also retry when something other than a test failed.
    pub retry_broken: bool,
    pub echo: Echo,
}

pub(crate) struct Plan<'a> {
    pub tests: &'a TestCommand,
    pub config: &'a Config,
    pub masker: &'a Masker,
}

/// One execution of the command.
#[derive(Debug, Clone)]
pub struct Attempt {
    pub exit: Exit,
    pub reports: Vec<Report>,
    pub problems: RunProblems,
    /// Those that its command or its log showed.
    pub runners: Vec<&'static str>,
}

impl Plan<'_> {
    /// Gives at least one attempt.
    pub async fn run(&self, signals: &mut Signals) -> Result<Vec<Attempt>> {
        let mut watch = Watch::start(&self.tests.reports);
        if self.command_line().runner().is_some_and(|runner| runner.reuses_reports()) {
            watch.accept_earlier_passes();
        }
        let mut attempts = Vec::new();
        let mut last = self.attempt(&Invocation::new(&self.tests.command), &mut watch, signals).await;
        for retry in 1..=self.tests.retries {
            if !last.is_worth_retrying(self.tests.retry_broken) || signals.asked_to_stop() {
                break;
            }
            let next = self.retry(retry, &mut last, &mut watch, signals).await?;
            attempts.push(std::mem::replace(&mut last, next));
        }

        if signals.asked_to_stop() {
            last.problems
                .broken
                .push(Problem::broken_run("flakeward was told to stop, so the tests may not have ended"));
        }
        if !last.reports.is_empty() {
            let unmatched = watch.unmatched();
            let any_failure = attempts.iter().chain([&last]).any(Attempt::has_failures);
            last.problems.broken.extend(unmatched.iter().map(|path| no_report(std::slice::from_ref(path))));
            last.problems.broken.extend(any_failure.then(|| freshness::stale(&watch.left_over())).flatten());
        }
        attempts.push(last);
        Ok(attempts)
    }

    async fn retry(
        &self,
        number: u32,
        last: &mut Attempt,
        watch: &mut Watch<'_>,
        signals: &mut Signals,
    ) -> Result<Attempt> {
        let announce = |what: &str| eprintln!("flakeward: retry {number} of {}: {what}", self.tests.retries);
        if self.tests.only_failed && last.is_sound() {
            let support = runner::write_support_files().context("cannot make a scratch folder")?;
            if let Some(command) =
                Invocation::new(&self.tests.command).only_failed(&last.failed_tests(), support.path())
            {
                announce(&count(inspect::failed(&last.reports).count(), "failed test"));
                let mut next = self.attempt(&command.uncached(), watch, signals).await;
                // Some runners report what the filter left out as skipped.
                for report in &mut next.reports {
                    report.results.retain(|result| result.outcome != Outcome::Skipped);
                }
                return Ok(next);
            }
        }
        announce("the whole command");
        let mut next = self.attempt(&Invocation::new(&self.tests.command).uncached(), watch, signals).await;
        next.take_over_from(last);
        Ok(next)
    }

    async fn execute(&self, invocation: &Invocation, signals: &mut Signals) -> io::Result<(Exit, Log)> {
        let mut scanners = [(); 2].map(|()| Scanner::new(self.config.log_rules()));
        let exit = Attended { echo: self.tests.echo, masker: self.masker }
            .run(process(invocation)?, &mut scanners, signals)
            .await?;
        let [out, err] = scanners.map(Scanner::finish);
        Ok((exit, out.merge(err)))
    }

    async fn attempt(&self, invocation: &Invocation, watch: &mut Watch<'_>, signals: &mut Signals) -> Attempt {
        let (exit, log) = match self.execute(invocation, signals).await {
            Ok(ended) => ended,
            Err(error) => {
                let program = self.tests.command.first().map(|program| program.to_string_lossy()).unwrap_or_default();
                let problem = Problem::unreadable(format!("cannot run {program}: {error}; check the command after --"));
                let exit = Exit::Code(if error.kind() == ErrorKind::NotFound { 127 } else { 126 });
                return Attempt {
                    exit,
                    reports: Vec::new(),
                    problems: RunProblems { broken: vec![problem], unrun: Vec::new() },
                    runners: Vec::new(),
                };
            }
        };
        self.inspect(exit, log, watch, Path::new("."), &Repository::around(Path::new(".")))
    }

    /// Reads what a command that ran in `folder` left.
    pub fn inspect(&self, exit: Exit, log: Log, watch: &mut Watch<'_>, folder: &Path, source: &Repository) -> Attempt {
        let mut reports = watch.read_new();
        source.add_statements(&mut reports);
        let observed =
            Observed { exit: Some(exit), log: Some(log), command: self.command_line() }.with_settings_in(folder);
        inspect::discard_doubtful_passes(&mut reports, &observed);
        let mut problems = inspect::inspect(&reports, &observed, self.config);
        if reports.is_empty() {
            problems.broken.push(no_report(&self.tests.reports));
        }
        Attempt {
            exit,
            reports,
            problems,
            runners: observed.outermost_runners().iter().map(|runner| runner.name()).collect(),
        }
    }

    pub fn command_line(&self) -> CommandLine {
        match &self.tests.runner_command {
            Some(given) => CommandLine::new([given]),
            None => CommandLine::new(self.tests.command.iter().map(|word| word.to_string_lossy())),
        }
    }
}

pub(crate) fn process(invocation: &Invocation) -> io::Result<Process> {
    let variables = invocation.variables(|name| std::env::var(name).ok()).into_iter();
    Ok(variables.fold(Process::new(&invocation.command)?, |process, (name, value)| process.with_variable(name, value)))
}

/// `report` is the path of the report that named the test, if that is known.
pub(crate) fn selected<'a>(test: &'a Test, report: &'a str) -> Selected<'a> {
    Selected {
        class: test.class(),
        name: test.name(),
        file: test.file.as_deref().unwrap_or_default(),
        is_whole_class: test.is_whole_class(),
        report,
    }
}

pub(crate) fn no_report(paths: &[PathBuf]) -> Problem {
    Problem::unreadable(format!(
        "{}: the command wrote no report here, and one from an earlier run does not count; \
         check the path and the runner's report option",
        paths.iter().map(|path| path.display()).join(", ")
    ))
}

impl Attempt {
    fn failed_tests(&self) -> Vec<Selected<'_>> {
        let failed = self.reports.iter().flat_map(|report| {
            inspect::failed(std::slice::from_ref(report)).map(|result| selected(&result.test, &report.origin))
        });
        failed.collect()
    }

    pub fn is_broken(&self) -> bool {
        !self.problems.broken.is_empty() || inspect::have_problems(&self.reports)
    }

    pub fn is_sound(&self) -> bool {
        !self.is_broken() && self.problems.unrun.is_empty()
    }

    pub fn has_failures(&self) -> bool {
        inspect::results(&self.reports).any(|result| matches!(result.outcome, Outcome::Failed | Outcome::Flaky))
    }

    /// A broken attempt keeps the job red whatever follows it.
    fn is_worth_retrying(&self, retry_broken: bool) -> bool {
        if self.is_broken() { retry_broken } else { inspect::failed(&self.reports).next().is_some() }
    }

    /// A retry of the whole command answers for the tests that `earlier` left unrun, and must not run fewer itself.
    fn take_over_from(&mut self, earlier: &mut Self) {
        earlier.problems.unrun.clear();
        let ran = |report: &Report| report.results.iter().filter(|result| result.outcome != Outcome::Skipped).count();
        // A build tool leaves the reports of up-to-date modules alone.
        let rewritten: HashSet<&str> = self.reports.iter().map(|report| report.origin.as_str()).collect();
        let before: usize = earlier.reports.iter().filter(|it| rewritten.contains(it.origin.as_str())).map(ran).sum();
        let now: usize = self.reports.iter().map(ran).sum();
        if now < before && self.is_sound() {
            self.problems.unrun.push(Problem::broken_run(format!(
                "a retry ran {} where the attempt before it ran {before}, so it stopped early",
                count(now, "test")
            )));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gate::tests::report;

    fn attempt(origin: &str, outcomes: &[Outcome]) -> Attempt {
        let mut reports = report(&outcomes.iter().map(|&outcome| (outcome, 0)).collect_vec());
        reports[0].origin = origin.into();
        Attempt { runners: Vec::new(), exit: Exit::Code(1), reports, problems: RunProblems::default() }
    }

    #[test]
    fn a_whole_retry_must_run_what_the_same_report_held_before() {
        use Outcome::{Failed, Passed, Skipped};
        let falls_short = |origin, outcomes: &[Outcome]| {
            let mut retry = attempt(origin, outcomes);
            retry.take_over_from(&mut attempt("a.xml", &[Failed, Passed, Passed, Skipped]));
            !retry.is_sound()
        };
        assert!(falls_short("a.xml", &[Failed, Passed]));
        assert!(falls_short("a.xml", &[Failed, Skipped, Skipped, Skipped]));
        assert!(!falls_short("a.xml", &[Failed, Passed, Passed]));
        assert!(!falls_short("b.xml", &[Failed]));
    }

    #[test]
    fn a_flake_is_a_failure_to_excuse_but_not_to_retry() {
        let flaky = attempt("a.xml", &[Outcome::Flaky]);
        assert!(flaky.has_failures() && !flaky.is_worth_retrying(true));
        assert!(!attempt("a.xml", &[Outcome::Passed]).has_failures());
    }

    #[test]
    fn a_problem_in_a_report_breaks_the_attempt() {
        let mut failed = attempt("a.xml", &[Outcome::Failed]);
        assert!(failed.is_worth_retrying(false));
        failed.reports[0].problems.push(Problem::unreadable("cut off"));
        assert!(!failed.is_sound() && !failed.is_worth_retrying(false));
    }
}
