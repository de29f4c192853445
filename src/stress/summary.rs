//! What a stress run found, as JSON and as a page.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::correlate::Correlate;
use super::diagnosis::Diagnosis;
use super::statistics::undiscovered;
use super::{FailureMode, StressRun};
use crate::fingerprint::trace::Trace;
use crate::history::Reproduction;
use crate::incident::{IncidentId, title};
use crate::insight::Estimate;
use crate::judgement::Status;
use crate::render::{Page, json};
use crate::report::{ProblemKind, Test};
use crate::results::Count;
use crate::results::TestKey;
use crate::text::{count, percent};
use crate::verdict::{Cause, Source};

#[derive(Debug, Serialize)]
pub struct StressSummary {
    schema: u32,
    /// The repeats. Experiments are not among them.
    runs: u32,
    broken_runs: u32,
    experiment_runs: u32,
    setting: String,
    interrupted: bool,
    /// The worst first.
    tests: Vec<TestRate>,
    /// In the order in which they were found, which gives the curve.
    incidents: Vec<IncidentRate>,
    undiscovered: f64,
    conditions: Vec<Explained>,
    /// Failures that only experiments showed, and that no condition was shown to cause.
    unexplained: Vec<Unexplained>,
    correlates: Vec<Correlate>,
    problems: Vec<String>,
    notes: Vec<String>,
    #[serde(skip)]
    pub status: Status,
}

#[derive(Debug, Serialize)]
struct Rate {
    runs: u32,
    failures: u32,
    rate: f64,
    low: f64,
    high: f64,
}

#[derive(Debug, Serialize)]
struct TestRate {
    test: String,
    #[serde(flatten)]
    rate: Rate,
    /// These four are null for a test that never failed.
    cause: Option<Cause>,
    polluter: Option<String>,
    verdict: Option<json::Verdict>,
    /// What shows the failure.
    command: Option<String>,
}

#[derive(Debug, Serialize)]
struct IncidentRate {
    id: IncidentId,
    title: String,
    first_run: u32,
    tests: Vec<String>,
    #[serde(flatten)]
    rate: Rate,
}

#[derive(Debug, Serialize)]
struct Explained {
    test: String,
    #[serde(flatten)]
    reproduction: Reproduction,
    with: Count,
    without: Count,
    chance: f64,
}

#[derive(Debug, Serialize)]
struct Unexplained {
    test: String,
    setting: String,
    #[serde(flatten)]
    count: Count,
}

impl From<Count> for Rate {
    fn from(Count { failures, runs }: Count) -> Self {
        let Estimate { rate, low, high, .. } = Estimate::of(failures as usize, runs as usize);
        Self { runs, failures, rate, low, high }
    }
}

impl Rate {
    fn cells(&self) -> [String; 2] {
        let Self { runs, failures, rate, low, high } = *self;
        [format!("{failures} of {runs}"), format!("{} ({} to {})", percent(rate), percent(low), percent(high))]
    }
}

impl StressRun<'_> {
    pub fn summary(&self, interrupted: bool, diagnoses: &BTreeMap<TestKey, Diagnosis>) -> StressSummary {
        let (tally, experiments) = (&self.tally, &self.experiments);
        let (incidents, conditions, unexplained) = (self.incident_rates(), self.explained(), self.unexplained());
        let sightings = incidents.iter().map(|incident| incident.rate.failures as usize).collect_vec();
        let any_failure = !incidents.is_empty() || !conditions.is_empty() || !unexplained.is_empty();
        let is_unreadable = tally.problems.keys().any(|problem| problem.kind == ProblemKind::Unreadable);
        let has_outcomes = tally.tests.keys().any(|&test| self.is_of_interest(test));
        let status = match (tally.runs - tally.broken, any_failure) {
            (0, false) if is_unreadable || tally.runs == 0 => Status::CouldNotJudge,
            (_, false) if tally.broken == 0 && (interrupted || !has_outcomes) => Status::CouldNotJudge,
            (_, false) if tally.broken == 0 => Status::Green,
            _ => Status::Red,
        };
        let untried = experiments.tallies.iter().filter_map(|(setting, tally)| {
            Some(format!("A run {setting} broke: {}", tally.problems.keys().next()?.text))
        });
        let problems = tally.problems.iter().sorted_by_key(|(_, runs)| Reverse(**runs));
        StressSummary {
            schema: 1,
            runs: tally.runs,
            broken_runs: tally.broken,
            experiment_runs: experiments.tallies.values().map(|tally| tally.runs).sum(),
            setting: self.base.to_string(),
            interrupted,
            tests: self.test_rates(diagnoses),
            undiscovered: undiscovered(&sightings, tally.runs),
            correlates: self.correlates.clone(),
            problems: problems.map(|(it, &runs)| format!("{}: {}", count(runs as usize, "run"), it.text)).collect(),
            notes: self.notes.iter().cloned().chain(untried).chain(self.proof_note()).collect(),
            incidents,
            conditions,
            unexplained,
            status,
        }
    }

    fn proof_note(&self) -> Option<String> {
        let why = match () {
            () if self.tally.modes.is_empty() => return None,
            () if self.base.alone.is_some() => "the test ran alone",
            () if !self.base.is_ordinary() => "their conditions were altered",
            () if !self.series.is_committed => "the checkout has changes that are not committed",
            () if !self.series.run.is_on_base() => "they are not of the base branch",
            () => return None,
        };
        Some(format!("These repeats are no proof of a flake for any other run, since {why}."))
    }

    fn name(&self, test: TestKey) -> String {
        self.repeater.suite.masker.mask(self.experiments.test(&self.tally, test).map_or("", Test::id))
    }

    fn test_rates(&self, diagnoses: &BTreeMap<TestKey, Diagnosis>) -> Vec<TestRate> {
        let tests = self.tally.tests.keys().copied().filter(|&test| self.is_of_interest(test));
        // An interval is slow to work out, and nearly all tests have the same counts.
        let by_count = tests.into_group_map_by(|&test| self.tally.count(test));
        let rates = by_count.into_iter().flat_map(|(count, tests)| {
            let Rate { rate, low, high, .. } = count.into();
            let rate = move || Rate { runs: count.runs, failures: count.failures, rate, low, high };
            tests.into_iter().map(move |test| {
                let diagnosis = diagnoses.get(&test);
                let found = diagnosis.and_then(|it| it.reproduction.as_ref());
                TestRate {
                    test: self.name(test),
                    rate: rate(),
                    cause: diagnosis.map(|it| it.verdict.cause),
                    polluter: found.and_then(|it| it.polluter.clone()),
                    verdict: diagnosis.map(|it| (&it.verdict).into()),
                    command: diagnosis
                        .map(|_| found.map_or_else(|| self.repeater.suite.line(&self.base), |it| it.command.clone())),
                }
            })
        });
        rates.sorted_by(|a, b| b.rate.rate.total_cmp(&a.rate.rate).then_with(|| a.test.cmp(&b.test))).collect()
    }

    fn incident_rates(&self) -> Vec<IncidentRate> {
        let incident_of = |mode: &&FailureMode| {
            let fingerprint = &mode.failure.fingerprint;
            self.incidents.get(fingerprint).cloned().unwrap_or_else(|| IncidentId::founded_by(fingerprint))
        };
        let modes = self.tally.modes.values().filter(|mode| self.is_of_interest(mode.failure.key));
        let rate = |(id, modes): (IncidentId, Vec<&FailureMode>)| {
            let struck = modes.iter().flat_map(|mode| &mode.runs).sorted().dedup().collect_vec();
            let (failures, chances) =
                (struck.len() as u32, modes.iter().map(|mode| self.tally.count(mode.failure.key).runs));
            Some(IncidentRate {
                id,
                title: title(&Trace::parse(&modes.iter().max_by_key(|mode| mode.runs.len())?.failure.text)),
                first_run: **struck.first()?,
                tests: modes.iter().map(|mode| mode.failure.test.id().to_owned()).sorted().dedup().collect(),
                rate: Count { failures, runs: chances.max()?.max(failures) }.into(),
            })
        };
        let rates = modes.into_group_map_by(incident_of).into_iter().filter_map(rate);
        rates.sorted_by_key(|incident| (incident.first_run, incident.id.clone())).collect()
    }

    fn explained(&self) -> Vec<Explained> {
        let explained = self.experiments.triggers().map(|trigger| Explained {
            test: self.name(trigger.test),
            reproduction: trigger.reproduction(&self.repeater.suite),
            with: trigger.count,
            without: trigger.control_count,
            chance: trigger.chance,
        });
        explained.sorted_by(|a, b| a.test.cmp(&b.test)).collect()
    }

    fn unexplained(&self) -> Vec<Unexplained> {
        let explained = self.experiments.triggers().map(|trigger| trigger.test).collect_vec();
        let is_known = |test| self.tally.count(test).failures > 0 || explained.contains(&test);
        let failed = self
            .experiments
            .tallies
            .iter()
            .flat_map(|(setting, tally)| tally.failed_tests().map(move |test| (test, setting, tally.count(test))));
        let new = failed.filter(|&(test, ..)| self.is_of_interest(test) && !is_known(test));
        new.map(|(test, setting, count)| Unexplained { test: self.name(test), setting: setting.to_string(), count })
            .collect()
    }
}

impl StressSummary {
    /// Shows at most `most` rows of each table.
    pub fn page(&self, most: usize) -> Page {
        let failing = self.tests.iter().filter(|test| test.rate.failures > 0).collect_vec();
        let tests = failing.iter().map(|TestRate { test, rate, .. }| {
            let [failed, rate] = rate.cells();
            [test.clone(), failed, rate]
        });
        let incidents = self.incidents.iter().map(|incident| {
            let [failed, rate] = incident.rate.cells();
            [incident.id.to_string(), format!("run {}", incident.first_run), failed, rate, incident.title.clone()]
        });
        let unexplained = self.unexplained.iter().map(|it| [it.test.clone(), it.count.to_string(), it.setting.clone()]);
        let correlates = self.correlates.iter().map(|it| {
            [it.test.clone(), format!("{} {}", it.factor, it.value), it.with.to_string(), it.without.to_string()]
        });

        let mut page = self.findings(most).sentence(self.headline(failing.len()));
        page = page.table(["test", "failed", "rate (95% interval)"], tests, most);
        page = page.table(["incident", "found in", "failed", "rate (95% interval)", "failure"], incidents, most);
        page = self.discovery().into_iter().fold(page, Page::sentence);
        page = page.table(["failed only in experiments, cause not shown", "failed", "where"], unexplained, most);
        page = page.table(["in the history", "goes with", "failed with it", "without"], correlates, most);
        self.problems.iter().take(most).chain(&self.notes).fold(page, Page::sentence)
    }

    /// Which test, how often, why, and the command.
    fn findings(&self, most: usize) -> Page {
        let found = self
            .tests
            .iter()
            .filter_map(|it| Some((it, it.cause?, it.verdict.as_ref()?, it.command.as_ref()?)))
            .collect_vec();
        let shown: BTreeMap<_, _> = self.conditions.iter().map(|it| (&it.test, &it.reproduction.sentence)).collect();
        let mut page = Page::default();
        for (TestRate { test, rate, .. }, cause, json::Verdict { evidence, source, .. }, command) in
            found.iter().take(most)
        {
            let how_often = match rate.failures {
                0 => format!("passed all {}, but failed an experiment", count(rate.runs as usize, "repeat")),
                failures => format!("failed {failures} of {}", count(rate.runs as usize, "repeat")),
            };
            let why = match cause {
                _ if *source == Source::Experiment.to_string() => {
                    format!("Cause, by experiment: {cause} ({}).", cause.meaning())
                }
                Cause::Unknown => "Its cause is not known.".into(),
                _ => format!("No experiment showed its cause. A guess, from its text: {cause}. {evidence}"),
            };
            let why = [why].into_iter().chain(shown.get(test).map(|&sentence| sentence.clone())).join(" ");
            page = page.sentence(format!("{test} {how_often}. {why} To reproduce it:")).code(*command);
        }
        let more = found.len().checked_sub(most).filter(|&more| more > 0);
        more.map(|more| format!("and {more} more (--all shows them)")).into_iter().fold(page, Page::sentence)
    }

    fn headline(&self, failing: usize) -> String {
        let stopped = if self.interrupted { "Interrupted after " } else { "" };
        let broken =
            if self.broken_runs > 0 { format!(", {} of them broken", self.broken_runs) } else { String::new() };
        let bound = self.tests.iter().map(|test| test.rate.high).min_by(f64::total_cmp).filter(|&high| high < 1.0);
        let result = match (failing, bound) {
            (0, Some(high)) => format!("no test failed, so a flake here fails under {} of runs", percent(high)),
            (0, None) => "no test passed or failed, so nothing was shown".into(),
            _ => format!("{failing} of {} failed", count(self.tests.len(), "test")),
        };
        let experiments = match self.experiment_runs {
            0 => String::new(),
            runs => format!(" Experiments took {} more.", count(runs as usize, "run")),
        };
        format!("{stopped}{} {}{broken}: {result}.{experiments}", count(self.runs as usize, "run"), self.setting)
    }

    /// The curve of incidents found, at each quarter of the runs, and what it suggests is left.
    fn discovery(&self) -> Option<String> {
        let found_by = |run| self.incidents.iter().filter(|incident| incident.first_run <= run).count();
        let marks = (1..=4).map(|quarter| (self.runs * quarter).div_ceil(4)).dedup();
        let curve = marks.map(|run| format!("{} by run {run}", found_by(run))).join(", ");
        let left = match self.undiscovered.round() {
            0.0 => "Nothing suggests more, though rarer ones cannot be ruled out".into(),
            more => format!("An estimated {more} or more are still undiscovered"),
        };
        (!self.incidents.is_empty()).then(|| format!("Incidents found: {curve}. {left}."))
    }
}
