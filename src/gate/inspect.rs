//! Whether failed tests are all that went wrong with one execution of a test command. Pure.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::command::CommandLine;
use super::log::{Clue, Log, Sighting};
use super::runners::{Counted, Runner, Stop};
use crate::config::Config;
use crate::report::{Outcome, Problem, Report, TestResult};
use crate::text::count;

/// A longer line is not quoted at all: clipping it could cut a secret short of what the masker knows.
const MAX_QUOTE_LEN: usize = 400;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Exit {
    Code(i64),
    Signal(i32),
}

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

impl Exit {
    pub const SUCCESS: Self = Self::Code(0);

    /// As a shell gives it. A failure never wraps round to 0.
    pub fn status(self) -> u8 {
        match self {
            Self::Code(code) => u8::try_from(code).unwrap_or(u8::MAX),
            Self::Signal(signal) => u8::try_from(128 + signal).unwrap_or(u8::MAX),
        }
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(out, "exited with status {code}"),
            Self::Signal(signal) => write!(out, "was killed by signal {signal}"),
        }
    }
}

impl Observed {
    /// Whether enough was seen to excuse a test that never passed.
    pub fn is_complete(&self) -> bool {
        self.exit.is_some() && self.log.is_some()
    }

    fn clues(&self) -> impl Iterator<Item = (&'static Runner, Clue, &Sighting)> {
        self.log.iter().flat_map(Log::clues)
    }

    /// The runners that the command names or that the log shows.
    fn runners(&self) -> Vec<&'static Runner> {
        let shown = self.clues().filter(|(_, clue, _)| matches!(clue, Clue::Banner | Clue::Summary));
        let runners = self.command.runner().into_iter().chain(shown.map(|(runner, ..)| runner));
        runners.unique_by(|runner| &runner.name).collect()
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
    if observed.clues().any(|(runner, clue, _)| runner.passes_unrun_tests && matches!(clue, Clue::RollCall)) {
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
    let describe = |(_, clue, sighting)| match clue {
        Clue::Break(sign) => Some(format!("{}{}", sign.means, quote(sighting))),
        _ => None,
    };
    observed.clues().filter_map(describe).collect()
}

/// An ending that no runner here uses for failed tests.
fn foreign_exit(observed: &Observed, config: &Config) -> Option<String> {
    let exit = observed.exit?;
    let Exit::Code(code) = exit else { return Some(format!("the command {exit}")) };
    let runners = observed.runners();
    let is_usual = match &runners[..] {
        [] => code == 1,
        known => known.iter().any(|runner| runner.failure_codes.contains(&code)),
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
        (_, known) => format!("which {} does not use for failed tests", known.iter().map(|it| &it.name).join(" or ")),
    };
    Some(format!("the command {exit}, {meaning}"))
}

/// Failures that the runner counted and no report holds, as when the path misses one module's reports.
fn unreported_failures(reports: &[Report], observed: &Observed) -> Vec<String> {
    let compare = |(runner, clue, sighting): (&Runner, Clue, &Sighting)| {
        let Clue::Tally(tally) = clue else { return None };
        let reported = match tally.counts {
            Counted::Tests => failed(reports).count(),
            Counted::Tries => results(reports).map(|result| result.failures.len()).sum(),
        };
        let counted = usize::try_from(sighting.total).unwrap_or(usize::MAX);
        (counted > reported).then(|| {
            format!(
                "{} counted {}, but the reports hold {reported}: give the path of every report, \
                 and see that none overwrites another",
                runner.name,
                count(counted, "failure")
            )
        })
    };
    observed.clues().filter_map(compare).collect()
}

fn missing_summaries(observed: &Observed) -> Vec<String> {
    let describe = |runner: &'static Runner| {
        let summary = runner.summary.as_ref().filter(|_| observed.log.is_some())?;
        if observed.clues().any(|(owner, clue, _)| owner.name == runner.name && matches!(clue, Clue::Summary)) {
            return None;
        }
        let flag = summary.hidden_by.as_ref().map(|flag| format!(", and do not use {flag}")).unwrap_or_default();
        Some(format!(
            "the output lacks {}'s closing summary, so it may lack errors too: \
             keep all of standard output and standard error{flag}",
            runner.name
        ))
    };
    observed.runners().into_iter().filter_map(describe).collect()
}

/// One message a runner, as its several signs have one remedy.
fn early_stops(observed: &Observed) -> Vec<String> {
    let command = &observed.command;
    let in_log = observed.clues().filter_map(|(runner, clue, sighting)| {
        let what = match clue {
            Clue::Stop(Stop { unless_command: Some(safe), .. }) if command.has(safe) => return None,
            Clue::Stop(Stop { unless_command: Some(_), .. }) if command.runner().is_none() => {
                "may have left tests unrun, which only its command line can tell: pass that as --runner-command, and \
                 if need be"
                    .to_owned()
            }
            Clue::Stop(Stop { unless_command: Some(_), .. }) => {
                "stopped at a failure, so tests may be unrun:".to_owned()
            }
            Clue::Stop(_) | Clue::RollCall => format!("stopped at a failure and left tests unrun{}:", quote(sighting)),
            _ => return None,
        };
        Some((runner, what))
    });
    let in_command = observed.runners().into_iter().filter_map(|runner| {
        let flag = command.word_matching(runner.stopping_flag.as_ref()?)?;
        Some((runner, format!("was told to stop at a failure ({flag}), so tests may be unrun:")))
    });
    let stops = in_command.chain(in_log).unique_by(|(runner, _)| &runner.name);
    let mut texts = stops.map(|(runner, what)| format!("{} {what} {}", runner.name, runner.keep_going)).collect_vec();
    if command.goes_on_after_the_runner() && observed.exit != Some(Exit::SUCCESS) {
        texts.push("a failed test may hide what became of the next command: wrap each command by itself".to_owned());
    }
    texts
}

fn quote(sighting: &Sighting) -> String {
    if sighting.line.len() > MAX_QUOTE_LEN { String::new() } else { format!(" (\"{}\")", sighting.line) }
}
