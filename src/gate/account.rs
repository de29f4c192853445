//! Accounts for a test command's exit status: its runner's status, end and totals have to agree with its reports. Pure.

use itertools::Itertools;

use super::Observed;
use crate::exec::Exit;
use crate::project::Config;
use crate::report::{Outcome, Report};
use crate::runner::{self, Count, Counting, FailureStatus, InReport, Meaning, Runner, Totals, Unit};
use crate::text::count;

const DESCRIBED: &str = "the runner";

/// The reports' side of the account.
#[derive(Debug, Default)]
struct Reported {
    /// Tests that passed or failed.
    ran: u64,
    skipped: u64,
    /// Tests that never passed.
    failed: u64,
    /// The skipped ones, each try and each parent of subtests included.
    entries: u64,
    failed_tries: u64,
    failed_programs: u64,
    is_event_stream: bool,
}

/// One runner's side.
struct Tally {
    name: &'static str,
    counting: Counting,
    totals: Totals,
    /// How to make it run every test.
    keep_going: &'static str,
    has_ended: bool,
}

pub(super) struct Account<'a> {
    observed: &'a Observed,
    reported: Reported,
    /// Of the runners that flakeward knows.
    known: Vec<Tally>,
    launchers: Vec<Tally>,
    /// Of the one that the repository describes.
    described: Option<Tally>,
}

impl Reported {
    fn of(reports: &[Report]) -> Self {
        let mut sum = Self { is_event_stream: reports.iter().all(|it| it.written.is_event_stream), ..Self::default() };
        for report in reports {
            let mut failed_tries = 0;
            for result in &report.results {
                *(if result.outcome == Outcome::Skipped { &mut sum.skipped } else { &mut sum.ran }) += 1;
                sum.failed += u64::from(result.outcome == Outcome::Failed);
                failed_tries += result.failures.len() as u64;
            }
            sum.entries += report.written.entries.max(report.results.len() as u64);
            sum.failed_tries += report.written.failures.max(failed_tries);
        }
        let failing = reports.iter().filter(|it| it.results.iter().any(|result| result.outcome == Outcome::Failed));
        sum.failed_programs = failing.map(|report| runner::program_of(&report.origin)).unique().count() as u64;
        sum
    }

    /// The most failures that a runner can have counted without one being lost.
    fn most_failures(&self, unit: Unit) -> u64 {
        match unit {
            Unit::Tests => self.failed,
            Unit::Tries => self.failed_tries,
            Unit::Programs => self.failed_programs,
        }
    }

    fn fewest_failures(&self, unit: Unit) -> u64 {
        if unit == Unit::Programs { self.failed_programs } else { self.failed }
    }

    fn most_run(&self, unit: Unit) -> u64 {
        if unit == Unit::Tests { self.ran } else { self.entries.saturating_sub(self.skipped) }
    }
}

impl<'a> Account<'a> {
    pub fn new(reports: &[Report], observed: &'a Observed) -> Self {
        let known = |runner: &'static dyn Runner| Tally {
            name: runner.name(),
            counting: runner.counting(),
            totals: observed.totals(runner),
            keep_going: runner.keep_going(),
            has_ended: observed.has_ended(runner),
        };
        let described = |totals: &Totals| Tally {
            name: DESCRIBED,
            counting: Counting::default(),
            totals: totals.clone(),
            keep_going: "make it go on after a failure",
            has_ended: true,
        };
        Self {
            observed,
            reported: Reported::of(reports),
            known: observed.outermost_runners().into_iter().map(known).collect(),
            launchers: observed
                .runners()
                .into_iter()
                .filter(|runner| runner.counting().is_launcher)
                .map(known)
                .collect(),
            described: observed.log.as_ref().and_then(|log| log.described()).map(described),
        }
    }

    fn tallies(&self) -> impl Iterator<Item = &Tally> {
        self.known.iter().chain(&self.described)
    }

    /// Whether the runner, or failing that the repository, uses `code` for failed tests.
    pub fn means_failed_tests(&self, code: i64, config: &Config) -> bool {
        let is_posix = self.observed.command.option_matching(&"^--posix-exit-codes$".into()).is_some();
        let uses = |runner: &&dyn Runner| match runner.failure_status() {
            FailureStatus::OneOf(codes) => codes.contains(&code),
            FailureStatus::NumberOfFailures if is_posix => code == 1,
            FailureStatus::NumberOfFailures => u64::try_from(code) == Ok(self.reported.failed_tries.min(255)),
        };
        self.observed.outermost_runners().iter().any(uses)
            || self.known.is_empty() && code == 1
            || config.failure_exit_codes.iter().any(|&listed| i64::from(listed) == code)
    }

    /// Failures that a runner counted and no report holds, as when the path misses one module's reports.
    pub fn lost_failures(&self) -> Vec<String> {
        let outside = self.tallies().filter(|tally| tally.totals.get(Count::Outside) > 0).map(|tally| {
            format!(
                "{} counted {} outside any test: the cause is in its output",
                tally.name,
                number(tally.totals.get(Count::Outside), "error")
            )
        });
        let unreported = [&self.known[..], &self.launchers, self.described.as_slice()].into_iter().filter_map(|tallies| {
            let (counted, reported) = (sum(tallies, Totals::failures), self.reported.most_failures(unit(tallies)));
            (counted > reported).then(|| {
                format!(
                    "{} counted {}, but the reports hold {reported}: look in its output for a failure outside any test, give the path of every report, and see that none overwrites another",
                    names(tallies),
                    number(counted, "failure")
                )
            })
        });
        let outside = outside.collect_vec();
        if outside.is_empty() { unreported.collect() } else { outside }
    }

    /// Tests that a runner set out to run and did not.
    pub fn unrun(&self) -> impl Iterator<Item = String> {
        self.tallies().filter_map(|Tally { name, totals, keep_going, .. }| {
            let unrun = totals.get(Count::Unrun).max(totals.get(Count::Planned).saturating_sub(self.reported.entries));
            (unrun > 0).then(|| {
                format!("{name} left {} unrun, or their report was not given: {keep_going}", number(unrun, "test"))
            })
        })
    }

    /// A known runner that was not seen to reach its end.
    pub fn missing_end(&self) -> Option<String> {
        if self.described.is_some() || self.observed.log.is_none() {
            return None;
        }
        self.known.iter().find_map(|tally| {
            let Tally { name, totals, counting, .. } = tally;
            let unended = totals.get(Count::Started).saturating_sub(totals.get(Count::Ended));
            if tally.has_ended || self.is_in_report(tally) {
                let programs = number(unended, "test program");
                return (unended > 0).then(|| format!("the output lacks {name}'s totals for {programs} that it started"));
            }
            let flag = counting.hidden_by.map(|flag| format!(", and do not use {flag}")).unwrap_or_default();
            Some(format!(
                "the output lacks {name}'s closing summary, so it may lack errors too: keep all of standard output and standard error{flag}"
            ))
        })
    }

    /// Why a status other than 0 may have another cause than the failures in the reports.
    pub fn doubt(&self, exit: Exit, config: &Config) -> Option<String> {
        let tallies = if self.described.is_some() { self.described.as_slice() } else { &self.known };
        let Exit::Code(code) = exit else { return Some("no runner ends so".into()) };
        if tallies.is_empty() {
            let is_described = config.runner.summary.is_some();
            return Some(
                if is_described {
                    "no line of its output matches [runner] summary"
                } else {
                    "flakeward does not know its runner"
                }
                .into(),
            );
        }
        if !self.means_failed_tests(code, config) {
            return Some("failure-exit-codes does not list that status".into());
        }
        let is_set = |setting| self.observed.command.option_matching(setting).is_some();
        let in_log = self.observed.signs().find_map(|(_, meaning, _)| match meaning {
            Meaning::Doubt { cause, only_with } if only_with.as_ref().is_none_or(is_set) => Some((*cause).into()),
            _ => None,
        });
        in_log.or_else(|| self.missing_end()).or_else(|| self.disagreement(tallies))
    }

    fn disagreement(&self, tallies: &[Tally]) -> Option<String> {
        if tallies.iter().all(|tally| self.is_in_report(tally)) {
            return None;
        }
        let (reported, unit) = (&self.reported, unit(tallies));
        let says = |counted, noun, held| {
            Some(format!("{} counted {}, but the reports hold {held}", names(tallies), number(counted, noun)))
        };
        let failures = sum(tallies, Totals::failures);
        if failures < reported.fewest_failures(unit).max(1) {
            return says(failures, "failure", reported.fewest_failures(unit));
        }
        // A runner with no failure did not set the status, so its reports need not be given.
        let fewest = sum(tallies, |totals| if totals.failures() > 0 { totals.fewest_run() } else { 0 });
        // Nothing says whether a described runner's total has the tests that it skipped.
        let may_count_skipped =
            self.described.as_ref().is_some_and(|it| !it.totals.has(Count::Skipped) && it.totals.has(Count::Tests));
        if may_count_skipped && fewest == reported.ran + reported.skipped {
            return None;
        }
        let most = sum(tallies, Totals::most_run);
        let omits_passes = tallies.iter().any(|tally| tally.counting.omits_passes);
        if fewest > reported.most_run(unit) {
            says(fewest, "test", reported.ran)
        } else if most < reported.ran && !omits_passes {
            says(most, "test", reported.ran)
        } else {
            None
        }
    }

    /// Whether the report stands in for a summary that the log lacks.
    fn is_in_report(&self, tally: &Tally) -> bool {
        !tally.has_ended
            && match tally.counting.in_report {
                InReport::Never => false,
                InReport::Always => true,
                InReport::EventStream => self.reported.is_event_stream,
            }
    }
}

fn sum(tallies: &[Tally], of: impl Fn(&Totals) -> u64) -> u64 {
    tallies.iter().map(|tally| of(&tally.totals)).fold(0, u64::saturating_add)
}

fn unit(tallies: &[Tally]) -> Unit {
    tallies.iter().map(|tally| tally.counting.unit).max().unwrap_or_default()
}

fn names(tallies: &[Tally]) -> String {
    tallies.iter().map(|tally| tally.name).join(" and ")
}

fn number(number: u64, noun: &str) -> String {
    count(usize::try_from(number).unwrap_or(usize::MAX), noun)
}
