//! Whether failed tests are all that went wrong with one execution of a test command. Pure.

use itertools::Itertools;

use super::Observed;
use super::account::Account;
use crate::exec::Exit;
use crate::project::{Config, config};
use crate::report::{Outcome, Problem, Report, TestResult};
use crate::runner::{Match, Meaning};

/// A longer line is not quoted at all: clipping it could cut a secret short of what the masker knows.
const MAX_QUOTE_LEN: usize = 400;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct RunProblems {
    /// Faults that no retry undoes.
    pub broken: Vec<Problem>,
    /// Tests were left unrun or the exit status is not accounted for, which a retry of the whole command makes up for.
    pub unrun: Vec<Problem>,
}

impl RunProblems {
    pub fn into_problems(self) -> Vec<Problem> {
        [self.broken, self.unrun].concat()
    }
}

pub(super) fn results(reports: &[Report]) -> impl Iterator<Item = &TestResult> {
    reports.iter().flat_map(|report| &report.results)
}

pub(super) fn failed(reports: &[Report]) -> impl Iterator<Item = &TestResult> {
    results(reports).filter(|result| result.outcome == Outcome::Failed)
}

pub(super) fn have_problems(reports: &[Report]) -> bool {
    reports.iter().any(|report| !report.problems.is_empty())
}

/// Takes out the passes of a runner that stopped early and gives unrun tests as passed. Left in, they would label a
/// broken test flaky.
pub fn discard_doubtful_passes(reports: &mut [Report], observed: &Observed) {
    if observed.signs().any(|(_, meaning, _)| matches!(meaning, Meaning::Shortfall { reports_unrun_as_passed: true })) {
        reports.iter_mut().for_each(|report| report.results.retain(|result| result.outcome != Outcome::Passed));
    }
}

/// The problems that the reports alone do not show.
pub fn inspect(reports: &[Report], observed: &Observed, config: &Config) -> RunProblems {
    if observed.exit.is_none() && observed.log.is_none() && observed.command.runner().is_none() {
        return RunProblems::default();
    }
    let account = Account::new(reports, observed);
    let a_test_failed = failed(reports).next().is_some() || failed_a_repeat(reports, observed);
    let failing_exit = observed.exit.filter(|&exit| exit != Exit::SUCCESS);
    let mut broken = breaks(observed);
    broken.extend(failing_exit.and_then(|exit| foreign_exit(exit, &account, observed, config)));
    // What follows says only that something is amiss, which adds nothing once the cause is known.
    let is_unexplained = |broken: &[String]| broken.is_empty() && !have_problems(reports);
    let mut unrun = if a_test_failed { early_stops(observed) } else { Vec::new() };
    if a_test_failed && unrun.is_empty() {
        unrun.extend(account.unrun());
    }
    if is_unexplained(&broken) {
        broken.extend(account.lost_failures());
        match failing_exit {
            Some(exit) if !a_test_failed => broken
                .push(format!("the command {exit}, but its reports name no failed test: the cause is in its output")),
            // A pipe may have lost the status.
            None if a_test_failed => unrun.extend(account.missing_end()),
            _ => {}
        }
    }
    let is_in_doubt = is_unexplained(&broken) && unrun.is_empty() && observed.log.is_some();
    let doubt =
        failing_exit.filter(|_| is_in_doubt).and_then(|exit| Some(unaccounted(exit, &account.doubt(exit, config)?)));
    RunProblems {
        broken: broken.into_iter().map(Problem::broken_run).collect(),
        unrun: unrun.into_iter().map(Problem::broken_run).chain(doubt).collect(),
    }
}

fn unaccounted(exit: Exit, doubt: &str) -> Problem {
    Problem::unaccounted(format!(
        "the command {exit}, and failed tests may not be the only cause: {doubt}. A clean run of the whole command clears it (`flakeward run --confirm`, or `--retries 1`), and so do totals that agree with the reports ([runner] summary in {})",
        config::PATH
    ))
}

/// Whether a runner that was told to repeat its tests saw one of them both fail and pass.
fn failed_a_repeat(reports: &[Report], observed: &Observed) -> bool {
    let repeats = observed
        .runners()
        .iter()
        .filter_map(|runner| runner.repeating_flag())
        .any(|flag| observed.command.option_matching(&flag).is_some());
    repeats && results(reports).any(|result| result.outcome == Outcome::Flaky)
}

fn breaks(observed: &Observed) -> Vec<String> {
    let describe = |(_, meaning, found): (_, &Meaning, _)| match meaning {
        Meaning::Broken { only_with: Some(setting), .. } if observed.command.option_matching(setting).is_none() => None,
        Meaning::Broken { cause, .. } => Some(format!("{cause}{}", quote(found))),
        _ => None,
    };
    observed.signs().filter_map(describe).collect()
}

/// An ending that is known to mean something other than failed tests.
fn foreign_exit(exit: Exit, account: &Account, observed: &Observed, config: &Config) -> Option<String> {
    let Exit::Code(code) = exit else { return Some(format!("the command {exit}")) };
    let meaning = match (code, &observed.outermost_runners()[..]) {
        _ if account.means_failed_tests(code, config) => return None,
        (124, _) => "which means that it timed out".to_owned(),
        (126 | 127, _) => "which means that a program could not be started".to_owned(),
        (129..=192, _) => format!("which means that signal {} killed it", code - 128),
        (_, []) => return None,
        (_, known) => format!(
            "which {} does not use for these failures; if a wrapper such as make changed it, list it under failure-exit-codes",
            known.iter().map(|it| it.name()).join(" or ")
        ),
    };
    Some(format!("the command {exit}, {meaning}"))
}

/// One message a runner, as its several signs have one remedy.
fn early_stops(observed: &Observed) -> Vec<String> {
    let command = &observed.command;
    let in_log = observed.signs().filter_map(|(runner, meaning, found)| {
        let what = match meaning {
            Meaning::Stopped { unless_command: Some(safe) } if command.has(safe) => return None,
            Meaning::Stopped { unless_command: Some(_) } if command.runner().is_none() => {
                "may have left tests unrun, which only its command line can tell: pass that as --runner-command, and \
                 if need be"
                    .to_owned()
            }
            Meaning::Stopped { unless_command: Some(_) } => "stopped at a failure, so tests may be unrun:".to_owned(),
            Meaning::Stopped { .. } | Meaning::Shortfall { .. } => {
                format!("stopped at a failure and left tests unrun{}:", quote(found))
            }
            _ => return None,
        };
        Some((runner, what))
    });
    let in_command = observed.outermost_runners().into_iter().filter_map(|runner| {
        let flag = command.option_matching(&runner.stopping_flag()?)?;
        Some((runner, format!("was told to stop at a failure ({flag}), so tests may be unrun:")))
    });
    let stops = in_command.chain(in_log).unique_by(|(runner, _)| runner.name());
    let mut texts =
        stops.map(|(runner, what)| format!("{} {what} {}", runner.name(), runner.keep_going())).collect_vec();
    if command.goes_on_after_the_runner() && observed.exit != Some(Exit::SUCCESS) {
        texts.push("a failed test may hide what became of the next command: wrap each command by itself".to_owned());
    }
    texts
}

fn quote(found: &Match) -> String {
    if found.first_line.len() > MAX_QUOTE_LEN { String::new() } else { format!(" (\"{}\")", found.first_line) }
}
