//! One trial from start to end: it asks the procedure what each failed test needs, and runs what serves them all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use itertools::Itertools;

use super::base::{Base, Evidence};
use super::change::Change;
use super::procedure::{BaseState, Obstacle, Prior, Scope, Step};
use super::repeater::{OutOfTime, ReadyBase, Repeater};
use super::selection::Suite;
use super::subject::Subject;
use crate::exec::git::Checkout;
use crate::gate::Attempt;
use crate::mask::Masker;
use crate::report::{Outcome, Problem, TestResult};
use crate::results::{FailureRecord, Part, Slot, TestKey, Trial, TrialFinding};
use crate::runner::Invocation;
use crate::text::count;

/// Whole runs in a row that gave no test on trial an outcome.
const MAX_FRUITLESS_RUNS: u32 = 8;

/// What a trial is given.
pub struct Setting<'a> {
    pub checkout: &'a Checkout,
    /// Or why the base commit could not be found.
    pub change: &'a Result<Change>,
    pub here: &'a Path,
    pub setup: Option<&'a str>,
    pub masker: &'a Masker,
    pub suite: Suite<'a>,
    pub runners: &'a [&'static str],
    pub prior: &'a dyn Fn(&FailureRecord) -> Prior,
}

/// What it has found so far. It outlives a trial that is cut short.
#[derive(Default)]
pub struct Findings {
    subjects: BTreeMap<TestKey, Subject>,
    /// The whole runs on the change, and of the narrowed ones the failures that no earlier run showed.
    pub attempts: Vec<Attempt>,
    base_state: BaseState,
    why_no_base: String,
    /// Whether a whole run had no problem, which answers for the tests that others left unrun.
    pub had_sound_run: bool,
}

pub struct Session<'a> {
    setting: &'a Setting<'a>,
    findings: &'a mut Findings,
    /// Dropped before the repeater, whose folder it is in.
    base: Option<ReadyBase<'a>>,
    repeater: Repeater<'a>,
    /// Narrower runs than this have proved unlike the whole command.
    narrowest: Scope,
    /// The scopes that have proved like it.
    faithful: BTreeSet<Scope>,
    fruitless_runs: u32,
}

pub fn part_of(attempt: &Attempt, masker: &Masker) -> Part {
    Part::new(Slot::default(), &attempt.reports, Vec::new(), true, masker)
}

impl Findings {
    /// Puts on trial each test that failed in `part` and is not yet.
    pub fn add_subjects(&mut self, part: &Part, prior: &dyn Fn(&FailureRecord) -> Prior) {
        for (key, failures) in part.failures.iter().into_group_map_by(|failure| failure.key) {
            // One way that is new makes the test a first sighting.
            let priors = failures.iter().map(|failure| prior(failure));
            let prior = priors.min_by_key(|prior| {
                [Prior::Added, Prior::FirstSighting, Prior::Known]
                    .iter()
                    .position(|it| it == prior)
                    .unwrap_or(usize::MAX)
            });
            self.subjects.entry(key).or_insert_with(|| Subject::new(failures[0], part, prior.unwrap_or_default()));
        }
    }

    fn steps(&self) -> impl Iterator<Item = (&Subject, Step)> {
        self.subjects.values().map(|subject| (subject, subject.counts.next(self.base_state)))
    }

    /// A test that keeps the job red, whatever the others turn out to be.
    fn decisive(&self) -> Option<&Subject> {
        let is_red = |(subject, step): &(&Subject, Step)| match step {
            Step::Found(TrialFinding::Introduced) => true,
            Step::Found(TrialFinding::BrokenBase) | Step::GiveUp(_) => subject.counts.prior != Prior::Listed,
            _ => false,
        };
        self.steps().find(is_red).map(|(subject, _)| subject)
    }

    /// `cut_short` is why the trial ended early, if it did.
    pub fn trials(&self, cut_short: Option<&str>) -> Vec<Trial> {
        let moot = self
            .decisive()
            .map(|subject| format!("the trial stopped early, as {} keeps the job red anyway", subject.test.id()));
        let trial = |(subject, step): (&Subject, Step)| match step {
            Step::Found(finding) if subject.counts.prior == Prior::Added => {
                subject.trial(finding, "it added this test, and the test failed".into())
            }
            Step::Found(finding) => subject.trial(finding, String::new()),
            Step::GiveUp(obstacle) => subject.trial(TrialFinding::Unsettled, self.explain(obstacle)),
            Step::Change(_) | Step::Base(_) => {
                subject.trial(TrialFinding::Unsettled, cut_short.or(moot.as_deref()).unwrap_or_default().into())
            }
        };
        self.steps().map(trial).collect()
    }

    fn explain(&self, obstacle: Obstacle) -> String {
        match obstacle {
            Obstacle::NeverPassedWhole => "it never passed in a whole run that had no problem",
            Obstacle::BaseUnusable => &self.why_no_base,
            Obstacle::BaseFailsOtherwise => "on the base it fails in another way; if the base lacks something, give --setup",
            Obstacle::TooClose => "the trial could not tell its rate from the base's; `flakeward stress` on each side can, or a person can list it",
        }
        .into()
    }
}

impl<'a> Session<'a> {
    pub fn new(setting: &'a Setting<'a>, repeater: Repeater<'a>, findings: &'a mut Findings) -> Self {
        Self {
            setting,
            findings,
            base: None,
            repeater,
            narrowest: Scope::Alone,
            faithful: BTreeSet::new(),
            fruitless_runs: 0,
        }
    }

    /// Runs `tests`, which the change added, until one fails or each has passed `times` more.
    pub async fn repeat_added(&mut self, tests: &[TestKey], times: u32) -> Result<()> {
        for _ in 0..times {
            if self.findings.decisive().is_none() {
                self.run_change(tests, Scope::Neighbours).await?;
            }
        }
        Ok(())
    }

    pub async fn settle(&mut self) -> Result<()> {
        while self.findings.decisive().is_none() {
            let wanting = |side: fn(Step) -> Option<Scope>| {
                let (keys, scopes): (Vec<_>, Vec<_>) =
                    self.findings.steps().filter_map(|(it, step)| Some((it.key, side(step)?))).unzip();
                Some((keys, scopes.into_iter().max()?))
            };
            let on_change = wanting(|step| if let Step::Change(scope) = step { Some(scope) } else { None });
            let on_base = wanting(|step| if let Step::Base(scope) = step { Some(scope) } else { None });
            // One run of the base may show that a steady failure keeps the job red, which ends the trial.
            let is_steady = |key: &TestKey| self.findings.subjects[key].counts.change.passes() == 0;
            let base_first =
                on_base.as_ref().is_some_and(|(keys, _)| keys.iter().any(is_steady)) && self.setting.setup.is_none();
            match (on_change.filter(|_| !base_first), on_base) {
                (Some((keys, scope)), _) => self.run_change(&keys, scope).await?,
                (_, Some((keys, scope))) => match self.run_base(&keys, scope).await {
                    Err(error) if !error.is::<OutOfTime>() => self.give_up_base(&error),
                    ran => ran?,
                },
                _ => break,
            }
        }
        Ok(())
    }

    /// The command for these tests, its real scope, and how to call it.
    fn command(&self, keys: &[TestKey], scope: Scope) -> (Invocation, Scope, String) {
        let Setting { suite, change, .. } = self.setting;
        let narrowed = [Scope::Alone, Scope::Neighbours]
            .into_iter()
            .filter(|&it| it >= scope.max(self.narrowest))
            .find_map(|scope| {
                let tests = suite.select(keys, scope, change.as_ref().ok())?;
                Some((self.repeater.narrowed(&tests)?, scope, count(tests.len(), "test")))
            });
        narrowed.unwrap_or_else(|| (self.repeater.whole(), Scope::Whole, "the whole command".into()))
    }

    async fn run_change(&mut self, keys: &[TestKey], scope: Scope) -> Result<()> {
        let (invocation, scope, what) = self.command(keys, scope);
        let mut attempt = self.repeater.on_change(invocation.clone(), &what).await?;
        let part = part_of(&attempt, self.setting.masker);
        if scope == Scope::Whole {
            let (ran, first_ran) = (part.ran.tests(), self.setting.suite.tests().count());
            if ran < first_ran && attempt.is_sound() {
                let problem = format!(
                    "a repeat ran {} where the first run ran {first_ran}, so it stopped early",
                    count(ran, "test")
                );
                attempt.problems.unrun.push(Problem::broken_run(problem));
            }
            let (is_broken, lacks_a_test) = (attempt.is_broken(), keys.iter().any(|&key| part.ran.runs_of(key) == 0));
            self.fruitless_runs = if attempt.is_sound() && !lacks_a_test { 0 } else { self.fruitless_runs + 1 };
            self.add_change_run(attempt, &part, scope);
            ensure!(!is_broken, "a repeat of the whole command broke outside any test");
            ensure!(
                self.fruitless_runs < MAX_FRUITLESS_RUNS,
                "the whole command never ran this test to a pass with no other problem"
            );
            return Ok(());
        }
        let widen = |session: &mut Self| {
            session.narrowest = if scope == Scope::Alone { Scope::Neighbours } else { Scope::Whole }
        };
        if attempt.is_broken() || keys.iter().any(|&key| part.ran.runs_of(key) == 0) {
            widen(self);
            return Ok(());
        }
        // A test may need others that the filter left out. It then fails in a new way, and every time.
        let new = self.new_failures(&part);
        if self.faithful.insert(scope) && !new.is_empty() {
            let again = self.repeater.on_change(invocation, &what).await?;
            let second = part_of(&again, self.setting.masker);
            if self.new_failures(&second).iter().any(|key| new.contains(key)) {
                widen(self);
                return Ok(());
            }
            self.add_change_run(attempt, &part, scope);
            self.add_change_run(again, &second, scope);
        } else {
            self.add_change_run(attempt, &part, scope);
        }
        Ok(())
    }

    /// The tests that fail in `part` as they have not before.
    fn new_failures(&self, part: &Part) -> Vec<TestKey> {
        let is_new = |failure: &&FailureRecord| {
            self.findings.subjects.get(&failure.key).is_none_or(|it| !it.has_failed_like(failure))
        };
        part.failures.iter().filter(is_new).map(|failure| failure.key).collect()
    }

    fn add_change_run(&mut self, mut attempt: Attempt, part: &Part, scope: Scope) {
        let (new, findings) = (self.new_failures(part), &mut *self.findings);
        // In a narrowed run, tests that a failure kept from running are none of the others' concern.
        let is_sound = attempt.is_sound() || scope != Scope::Whole && !attempt.is_broken();
        findings.subjects.values_mut().for_each(|subject| subject.add_change_run(part, scope, is_sound));
        findings.add_subjects(part, self.setting.prior);
        if scope == Scope::Whole {
            findings.had_sound_run |= is_sound;
            findings.attempts.push(attempt);
        } else if !new.is_empty() {
            attempt.problems.unrun.clear();
            let is_news =
                |result: &TestResult| result.outcome != Outcome::Skipped && new.contains(&TestKey::of(&result.test));
            attempt.reports.iter_mut().for_each(|report| report.results.retain(is_news));
            findings.attempts.push(attempt);
        }
    }

    async fn run_base(&mut self, keys: &[TestKey], scope: Scope) -> Result<()> {
        let (invocation, scope, what) = self.command(keys, scope);
        let Setting { checkout, change, here, setup, masker, runners, .. } = *self.setting;
        let ready = match &mut self.base {
            Some(ready) => ready,
            None => {
                let change = change.as_ref().map_err(|error| anyhow!("{error:#}"))?;
                let base = Base::check_out(checkout, change, &self.repeater.workdir.temporary, here, setup, runners)?;
                if setup.is_some() {
                    self.findings.base_state = BaseState::SetUpAfresh;
                }
                self.base.insert(self.repeater.set_up(base, here).await?)
            }
        };
        let (attempt, last_line) = self.repeater.on_base(ready, invocation, &what).await?;
        let part = part_of(&attempt, masker);
        let missing = keys.iter().filter(|&&key| part.ran.runs_of(key) == 0).collect_vec();
        if (attempt.is_broken() || !missing.is_empty()) && scope != Scope::Whole {
            self.narrowest = Scope::Whole;
            return Ok(());
        }
        if attempt.is_broken() || !missing.is_empty() && !attempt.is_sound() {
            bail!(
                "the base could not run its tests (\"{last_line}\"); if it needs building or installing first, give --setup"
            );
        }
        ready.base.ran_its_own_code(Evidence { part: &part, runners })?;
        for subject in self.findings.subjects.values_mut() {
            subject.add_base_run(&part);
            if missing.contains(&&subject.key) {
                subject.counts.prior = Prior::Added;
            }
        }
        Ok(())
    }

    /// What it showed before is dropped too, as it may have been the change's code all along.
    fn give_up_base(&mut self, why: &anyhow::Error) {
        let findings = &mut *self.findings;
        findings.why_no_base = format!("{why:#}");
        findings.base_state =
            if findings.base_state == BaseState::SetUpAfresh { BaseState::SpoiltBySetUp } else { BaseState::Unusable };
        findings.subjects.values_mut().for_each(Subject::forget_base);
    }
}
