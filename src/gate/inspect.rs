//! Whether failed tests are all that went wrong with one execution of a test command. Pure.

use itertools::Itertools;

use crate::exec::Exit;
use crate::project::Config;
use crate::report::{Outcome, Problem, Report, TestResult};
use crate::runner::{CommandLine, Counted, LineRule, Log, Match, Meaning, Runner};
use crate::text::count;

/// A longer line is not quoted at all: clipping it could cut a secret short of what the masker knows.
const MAX_QUOTE_LEN: usize = 400;

/// What was seen of the command, beside its reports.
#[derive(Debug, Clone, Default)]
pub struct Observed {
    pub exit: Option<Exit>,
    pub log: Option<Log>,
    pub command: CommandLine,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct RunProblems {
    /// Faults that no retry undoes.
    pub broken: Vec<Problem>,
    /// Tests were left unrun, which a retry of the whole command can make up for.
    pub unrun: Vec<Problem>,
}

impl Observed {
    /// Whether enough was seen to excuse a test that never passed.
    pub fn is_complete(&self) -> bool {
        self.exit.is_some() && self.log.is_some()
    }

    fn matches(&self) -> impl Iterator<Item = (&'static dyn Runner, &'static Meaning, &Match)> {
        self.log.iter().flat_map(Log::matches)
    }

    /// The runners that the command names or that the log shows.
    fn runners(&self) -> Vec<&'static dyn Runner> {
        let shown =
            self.matches().filter(|(_, meaning, _)| matches!(meaning, Meaning::Banner | Meaning::Summary { .. }));
        let runners = self.command.runner().into_iter().chain(shown.map(|(runner, ..)| runner));
        runners.unique_by(|runner| runner.name()).collect()
    }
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
    if observed.matches().any(|(_, meaning, _)| matches!(meaning, Meaning::Totals { reports_unrun_as_passed: true })) {
        reports.iter_mut().for_each(|report| report.results.retain(|result| result.outcome != Outcome::Passed));
    }
}

/// The problems that the reports alone do not show.
pub fn inspect(reports: &[Report], observed: &Observed, config: &Config) -> RunProblems {
    let a_test_failed = failed(reports).next().is_some();
    let mut broken = breaks(observed);
    broken.extend(foreign_exit(observed, config));
    // These say only that something is amiss, which adds nothing once the cause is known.
    if broken.is_empty() && !have_problems(reports) {
        broken.extend(unreported_failures(reports, observed));
        if a_test_failed {
            broken.extend(missing_summaries(observed));
        } else if let Some(exit) = observed.exit.filter(|&exit| exit != Exit::SUCCESS) {
            broken.push(format!("the command {exit}, but its reports name no failed test: the cause is in its output"));
        }
    }
    let unrun = if a_test_failed { early_stops(observed) } else { Vec::new() };
    let problems = |texts: Vec<String>| texts.into_iter().map(Problem::broken_run).collect();
    RunProblems { broken: problems(broken), unrun: problems(unrun) }
}

fn breaks(observed: &Observed) -> Vec<String> {
    let describe = |(_, meaning, found): (_, &Meaning, _)| match meaning {
        Meaning::Broken { cause, .. } => Some(format!("{cause}{}", quote(found))),
        _ => None,
    };
    observed.matches().filter_map(describe).collect()
}

/// An ending that no runner here uses for failed tests.
fn foreign_exit(observed: &Observed, config: &Config) -> Option<String> {
    let exit = observed.exit?;
    let Exit::Code(code) = exit else { return Some(format!("the command {exit}")) };
    let runners = observed.runners();
    let is_usual = match &runners[..] {
        [] => code == 1,
        known => known.iter().any(|runner| runner.failure_codes().contains(&code)),
    };
    if code == 0 || is_usual || config.failure_exit_codes.iter().any(|&listed| i64::from(listed) == code) {
        return None;
    }
    let meaning = match (code, &runners[..]) {
        (124, _) => "which means that it timed out".to_owned(),
        (126 | 127, _) => "which means that a program could not be started".to_owned(),
        (129..=192, _) => format!("which means that signal {} killed it", code - 128),
        (_, []) => "which is not known to mean failed tests; wrap the test runner itself, \
                    or list the status under failure-exit-codes in .flakeward/config.toml"
            .to_owned(),
        (_, known) => format!("which {} does not use for failed tests", known.iter().map(|it| it.name()).join(" or ")),
    };
    Some(format!("the command {exit}, {meaning}"))
}

/// Failures that the runner counted and no report holds, as when the path misses one module's reports.
fn unreported_failures(reports: &[Report], observed: &Observed) -> Vec<String> {
    let compare = |(runner, meaning, found): (&dyn Runner, &Meaning, &Match)| {
        let Meaning::Failures(counted) = meaning else { return None };
        let reported = match counted {
            Counted::Tests => failed(reports).count(),
            Counted::Tries => results(reports).map(|result| result.failures.len()).sum(),
        };
        let counted = usize::try_from(found.failures).unwrap_or(usize::MAX);
        (counted > reported).then(|| {
            format!(
                "{} counted {}, but the reports hold {reported}: give the path of every report, \
                 and see that none overwrites another",
                runner.name(),
                count(counted, "failure")
            )
        })
    };
    observed.matches().filter_map(compare).collect()
}

fn missing_summaries(observed: &Observed) -> Vec<String> {
    let describe = |runner: &'static dyn Runner| {
        let summary =
            |rule: LineRule| if let Meaning::Summary { hidden_by } = rule.meaning { Some(hidden_by) } else { None };
        let hidden_by = runner.output().into_iter().find_map(summary).filter(|_| observed.log.is_some())?;
        if observed
            .matches()
            .any(|(owner, meaning, _)| owner.name() == runner.name() && matches!(meaning, Meaning::Summary { .. }))
        {
            return None;
        }
        let flag = hidden_by.map(|flag| format!(", and do not use {flag}")).unwrap_or_default();
        Some(format!(
            "the output lacks {}'s closing summary, so it may lack errors too: \
             keep all of standard output and standard error{flag}",
            runner.name()
        ))
    };
    observed.runners().into_iter().filter_map(describe).collect()
}

/// One message a runner, as its several signs have one remedy.
fn early_stops(observed: &Observed) -> Vec<String> {
    let command = &observed.command;
    let in_log = observed.matches().filter_map(|(runner, meaning, found)| {
        let what = match meaning {
            Meaning::Stopped { unless_command: Some(safe) } if command.has(safe) => return None,
            Meaning::Stopped { unless_command: Some(_) } if command.runner().is_none() => {
                "may have left tests unrun, which only its command line can tell: pass that as --runner-command, and \
                 if need be"
                    .to_owned()
            }
            Meaning::Stopped { unless_command: Some(_) } => "stopped at a failure, so tests may be unrun:".to_owned(),
            Meaning::Stopped { .. } | Meaning::Totals { .. } => {
                format!("stopped at a failure and left tests unrun{}:", quote(found))
            }
            _ => return None,
        };
        Some((runner, what))
    });
    let in_command = observed.runners().into_iter().filter_map(|runner| {
        let flag = command.word_matching(&runner.stopping_flag()?)?;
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
