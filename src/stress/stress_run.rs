//! Repeats, then experiments, with the history kept up to date.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::ValueEnum;
use itertools::Itertools;

use super::correlate::{Correlate, correlates};
use super::{Budget, Condition, Design, Experiments, FailureMode, Kind, Repeater, Setting, Tally, Trigger};
use crate::fingerprint::Fingerprint;
use crate::history::{Series, SeriesFailure};
use crate::incident::IncidentId;
use crate::policy::Policy;
use crate::report::Test;
use crate::results::{TestKey, TestSet};
use crate::store::Store;
use crate::triage::record_series;

/// The part of a time budget that goes to repeats, when experiments are to follow.
const SHARE_OF_REPEATS: f64 = 0.7;
/// When this many runs at the start have all broken, more will not help.
const MAX_BROKEN_RUNS: u32 = 3;
/// The most that is lost when flakeward is killed outright.
const SAVE_EVERY: Duration = Duration::from_secs(5);
/// Bounds the search of the history, when a great many tests fail.
const MAX_CORRELATED: usize = 20;
const MAX_COMPANIONS: usize = 300;

pub struct Plan<'a> {
    pub runs: Option<u32>,
    pub time: Option<Duration>,
    pub test: Option<&'a str>,
    pub under: Option<Condition>,
    pub kinds: &'a [Kind],
    pub trials: Option<u32>,
    /// Asked again and again, since the files may be edited meanwhile.
    pub is_committed: &'a dyn Fn() -> bool,
}

/// What is known so far. It stays whole when the work is interrupted.
pub struct StressRun<'a> {
    pub repeater: Repeater<'a>,
    pub series: Series,
    pub focus: Option<Test>,
    /// The setting of the repeats, and their outcomes.
    pub base: Setting,
    pub tally: Tally,
    pub experiments: Experiments,
    pub incidents: BTreeMap<Fingerprint, IncidentId>,
    pub correlates: Vec<Correlate>,
    pub notes: Vec<String>,
}

impl<'a> StressRun<'a> {
    pub fn new(repeater: Repeater<'a>, series: Series) -> Self {
        Self {
            repeater,
            series,
            focus: None,
            base: Setting::default(),
            tally: Tally::default(),
            experiments: Experiments::default(),
            incidents: BTreeMap::new(),
            correlates: Vec::new(),
            notes: Vec::new(),
        }
    }

    pub async fn run(&mut self, plan: &Plan<'_>, store: &Store) -> Result<()> {
        let started = Instant::now();
        let experiments = plan.under.is_none() && !plan.kinds.is_empty();
        let after = |share| plan.time.and_then(|time| started.checked_add(time.mul_f64(share)));
        self.base.condition = plan.under.clone();
        if let Some(name) = plan.test {
            self.focus_on(name).await?;
        }

        let until = after(if experiments { SHARE_OF_REPEATS } else { 1.0 });
        self.repeater.begin(format!("repeating the tests, {}", self.base), Budget { runs: plan.runs, until });
        let mut saved = None::<Instant>;
        while self.repeater.run_into(&self.base, &mut self.tally).await? {
            if self.tally.broken == MAX_BROKEN_RUNS && self.tally.runs == MAX_BROKEN_RUNS {
                self.notes.push(format!("Stopped, as each of the first {MAX_BROKEN_RUNS} runs broke."));
                break;
            }
            if saved.is_none_or(|saved| saved.elapsed() >= SAVE_EVERY) {
                self.save(plan, store).await?;
                saved = Some(Instant::now());
            }
        }
        self.save(plan, store).await?;

        if experiments && self.tally.broken < self.tally.runs {
            self.repeater.begin("trying other conditions", Budget { runs: None, until: after(1.0) });
            // Under a time limit, every condition has to get its turn in what is left.
            let trials = plan.trials.unwrap_or((self.tally.runs / if until.is_some() { 100 } else { 10 }).clamp(2, 20));
            let design = Design {
                kinds: plan.kinds,
                trials,
                base: &self.base,
                baseline: &self.tally,
                focus: self.focus.as_ref(),
            };
            self.experiments.run(&mut self.repeater, &design).await?;
            let tried = self.experiments.tallies.keys().filter_map(|it| it.kind().to_possible_value());
            let tried = tried.map(|it| it.get_name().to_owned()).unique().join(", ");
            let is_late = after(1.0).is_some_and(|end| Instant::now() >= end);
            let ending = if is_late { ". Time ran out before they were done" } else { "" };
            self.notes.extend((!tried.is_empty()).then(|| format!("Experiments varied: {tried}{ending}.")));
        }
        Ok(())
    }

    pub(super) fn is_of_interest(&self, test: TestKey) -> bool {
        self.focus.as_ref().is_none_or(|focus| TestKey::of(focus) == test)
    }

    async fn focus_on(&mut self, name: &str) -> Result<()> {
        self.repeater.begin(format!("looking for {name} in the suite"), Budget::default());
        let test = self.repeater.find_test(name, &mut Tally::default()).await?;
        if self.repeater.suite.can_run(&Setting::alone(&test)) {
            self.base.alone = Some(test.clone());
        } else {
            self.notes.push("This command cannot be narrowed to one test, so all of it was repeated.".into());
        }
        self.focus = Some(test);
        Ok(())
    }

    pub async fn save(&mut self, plan: &Plan<'_>, store: &Store) -> Result<()> {
        if self.tally.runs == 0 {
            return Ok(());
        }
        let is_ordinary = self.base.is_ordinary();
        self.series.is_committed &= (plan.is_committed)();
        let failing = self.tally.modes.values().flat_map(|mode| &mode.runs).unique().count() as u32;
        self.series.repeats = if is_ordinary { (self.tally.runs - self.tally.broken).max(failing) } else { 0 };
        self.series.findings = self.findings();
        let ran = if is_ordinary { self.tally.test_set() } else { TestSet::default() };
        self.incidents = record_series(store, &self.series, &ran).await?;
        Ok(())
    }

    /// Every way of failing that the repeats showed, or that an experiment explained.
    fn findings(&self) -> Vec<SeriesFailure> {
        let tallies = &self.experiments.tallies;
        let shown_by = |trigger: &Trigger| {
            tallies.get(&trigger.setting).into_iter().flat_map(|tally| tally.modes_of(trigger.test)).collect_vec()
        };
        let name = |mode: &FailureMode| (mode.failure.key, mode.failure.fingerprint.clone());
        let explained = self
            .experiments
            .triggers()
            .flat_map(|trigger| shown_by(trigger).into_iter().map(move |mode| (mode, trigger)));
        let explained: BTreeMap<_, _> = explained.map(|(mode, trigger)| (name(mode), (mode, trigger))).collect();
        let finding = |mode: &FailureMode| {
            let ordinary = self.tally.modes.get(&name(mode)).filter(|_| self.base.is_ordinary());
            SeriesFailure {
                test: mode.failure.test.clone(),
                key: mode.failure.key.0,
                fingerprint: mode.failure.fingerprint.clone(),
                text: mode.failure.text.clone(),
                repeats: ordinary.map(|mode| mode.runs.clone()).unwrap_or_default(),
                recovered: ordinary.is_some_and(|mode| self.tally.recovered(mode)),
                reproduction: explained.get(&name(mode)).map(|(_, trigger)| trigger.reproduction(&self.repeater.suite)),
            }
        };
        let modes = self.tally.modes.values().chain(explained.values().map(|(mode, _)| *mode));
        modes.unique_by(|mode| name(mode)).map(finding).collect()
    }

    /// Looks in the history for what goes with the failures of the tests that failed here.
    pub async fn find_correlates(&mut self, store: &Store, policy: &Policy) -> Result<()> {
        let failed = self.series.findings.iter().map(|finding| &finding.test);
        let subjects =
            self.focus.as_ref().map_or_else(|| failed.unique().take(MAX_CORRELATED).collect(), |it| vec![it]);
        if subjects.is_empty() {
            return Ok(());
        }
        let period = policy.windows.proof_starts(self.series.run.at)..=self.series.run.at;
        let mut session = store.read().await?;
        let failures = session.failures_in(&period).await?.into_iter().counts_by(|failure| failure.key);
        let others = session.failed_tests().await?.into_iter().filter(|(key, _)| failures.contains_key(key));
        let others = others.k_largest_by_key(MAX_COMPANIONS, |(key, _)| failures[key]).collect_vec();
        let keys = subjects.iter().map(|test| TestKey::of(test)).chain(others.iter().map(|other| other.0));
        let history = session.history(&keys.unique().collect_vec(), period, None).await?;
        self.correlates = correlates(&subjects, &others, &history);
        Ok(())
    }
}
