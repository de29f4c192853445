//! Finds, by experiment, the setting that brings a failure out.
//!
//! A few runs in each setting suggest hypotheses. Those are then tested on fresh runs only, taken in random turns with
//! their controls, so that neither the choice of hypothesis nor a machine that gets worse over time can pass for a cause.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;

use super::statistics::{LEVEL, chance_of_gap};
use super::{Condition, Kind, Repeater, Setting, Tally, Trigger, polluter};
use crate::report::Test;
use crate::results::{Count, TestKey};

/// After how many rounds the evidence is weighed. Each look takes its share of [`LEVEL`].
const LOOKS: [u32; 4] = [5, 10, 20, 40];
/// Each test that is tried alone costs runs of its own.
const MAX_TRIED_ALONE: usize = 30;
const HYPOTHESES_A_TEST: usize = 3;
/// The most seeds to try for each trial, while a flake has yet to go both ways under them.
const SEEDS_A_TRIAL: u32 = 8;
/// Enough to meet a flake of one in ten.
const MIN_SEEDS: u32 = 30;

pub struct Design<'a> {
    pub kinds: &'a [Kind],
    /// How many runs each setting gets at first.
    pub trials: u32,
    /// The setting of the runs so far, which each experiment changes in one respect.
    pub base: &'a Setting,
    pub baseline: &'a Tally,
    /// The only test of interest.
    pub focus: Option<&'a Test>,
}

/// What is known so far. It stays whole when the work is interrupted.
#[derive(Debug, Default)]
pub struct Experiments {
    /// Every run, by setting.
    pub tallies: BTreeMap<Setting, Tally>,
    triggers: Vec<Trigger>,
}

/// That `test` fails more often in `high` than in `low`.
struct Hypothesis {
    test: TestKey,
    high: Setting,
    low: Setting,
}

impl Design<'_> {
    fn is_about(&self, test: TestKey) -> bool {
        self.focus.is_none_or(|focus| TestKey::of(focus) == test)
    }

    fn under(&self, condition: Condition) -> Setting {
        match condition {
            // One test has no order.
            Condition::Shuffled(_) => Setting::under(condition),
            _ => Setting { condition: Some(condition), ..self.base.clone() },
        }
    }
}

impl Experiments {
    pub async fn run(&mut self, repeater: &mut Repeater<'_>, design: &Design<'_>) -> Result<()> {
        for &kind in design.kinds {
            // Two tests are in the wrong order in half of all shuffles, and one seed always gives the same order.
            let (seeds, runs) = match kind {
                Kind::Order => (3 * design.trials, 1),
                Kind::Hash | Kind::Random => ((SEEDS_A_TRIAL * design.trials).max(MIN_SEEDS), 1),
                _ => (0, design.trials),
            };
            for (tried, condition) in kind.conditions(seeds).into_iter().enumerate() {
                if self.wants_another(kind, tried, design) {
                    self.screen(repeater, design.under(condition), runs).await?;
                }
            }
        }
        for (setting, runs) in self.isolations(repeater, design) {
            self.screen(repeater, setting, runs).await?;
        }
        self.confirm(repeater, self.hypotheses(design), design).await?;
        self.find_polluters(repeater, design).await
    }

    /// For each test, the one that says most.
    pub fn triggers(&self) -> impl Iterator<Item = &Trigger> {
        self.triggers.iter().sorted_by_key(|it| (it.test, it.vagueness())).dedup_by(|a, b| a.test == b.test)
    }

    pub fn test<'a>(&'a self, baseline: &'a Tally, key: TestKey) -> Option<&'a Test> {
        [baseline].into_iter().chain(self.tallies.values()).find_map(|tally| tally.tests.get(&key))
    }

    /// Seeds are tried until each flake has failed under one and passed under another.
    fn wants_another(&self, kind: Kind, tried: usize, design: &Design) -> bool {
        let is_open = |test| {
            let comes_and_goes = design.is_about(test) && design.baseline.count(test).passes() > 0;
            comes_and_goes && [true, false].iter().any(|&failed| self.seed_that(kind, test, failed).is_none())
        };
        match kind {
            // The repeats may all have had one hash seed.
            Kind::Hash if tried < 3 => true,
            Kind::Hash | Kind::Random => design.baseline.failed_tests().any(is_open),
            _ => true,
        }
    }

    fn seed_that(&self, kind: Kind, test: TestKey, failed: bool) -> Option<&Setting> {
        let counts = self.tallies.iter().filter(|(setting, _)| setting.kind() == kind);
        let mut counts = counts.map(|(setting, tally)| (setting, tally.count(test)));
        counts.find(|(_, count)| count.runs > 0 && (count.failures > 0) == failed).map(|(setting, _)| setting)
    }

    async fn screen(&mut self, repeater: &mut Repeater<'_>, setting: Setting, runs: u32) -> Result<()> {
        for _ in 0..if repeater.suite.can_run(&setting) { runs } else { 0 } {
            let Some(repeat) = repeater.run(&setting).await? else { break };
            self.tallies.entry(setting.clone()).or_default().add(&repeat);
            if !repeat.is_sound() {
                break;
            }
        }
        Ok(())
    }

    /// Alone, the tests that have failed anywhere. Or the whole suite, when the runs so far were of one test.
    fn isolations(&self, repeater: &Repeater, design: &Design) -> Vec<(Setting, u32)> {
        let tallies = [design.baseline].into_iter().chain(self.tallies.values());
        let failed = tallies.flat_map(|tally| tally.failed_tests().filter_map(|key| tally.tests.get(&key)));
        // Only a shuffle, or this, shows that a test which always passes needs another.
        let tries_all = !repeater.suite.can_run(&Setting::under(Condition::Shuffled(1)))
            && design.baseline.tests.len() <= MAX_TRIED_ALONE;
        let others = design.baseline.tests.values().filter(|_| tries_all).map(|test| (test, 1));
        let tests = failed.map(|test| (test, design.trials)).chain(others).unique_by(|(test, _)| *test);
        match design.focus {
            _ if !design.kinds.contains(&Kind::Alone) => Vec::new(),
            _ if design.base.alone.is_some() => vec![(Setting::default(), design.trials)],
            Some(test) => vec![(Setting::alone(test), design.trials)],
            None => tests.take(MAX_TRIED_ALONE).map(|(test, runs)| (Setting::alone(test), runs)).collect(),
        }
    }

    /// For each test, the widest gaps between a setting and the baseline: at most one of a kind.
    fn hypotheses(&self, design: &Design) -> Vec<Hypothesis> {
        let tallies = [design.baseline].into_iter().chain(self.tallies.values());
        let tests = tallies.flat_map(Tally::failed_tests).unique().filter(|&test| design.is_about(test));
        let widest = |test: TestKey| {
            let gaps =
                self.tallies.keys().filter_map(|setting| Some((setting.kind(), self.gap(test, setting, design)?)));
            let gaps = gaps.sorted_by(|a, b| b.1.0.total_cmp(&a.1.0)).unique_by(|(kind, _)| *kind);
            gaps.take(HYPOTHESES_A_TEST).map(|(_, (_, hypothesis))| hypothesis).collect_vec()
        };
        tests.flat_map(widest).collect()
    }

    fn gap(&self, test: TestKey, setting: &Setting, design: &Design) -> Option<(f64, Hypothesis)> {
        let (usual, here) = (design.baseline.count(test), self.tallies.get(setting)?.count(test));
        let claim =
            |gap, high: &Setting, low: &Setting| (gap, Hypothesis { test, high: high.clone(), low: low.clone() });
        let is_about_it = setting.alone.as_ref().is_none_or(|alone| TestKey::of(alone) == test);
        match setting.kind() {
            _ if !is_about_it || here.runs == 0 => None,
            kind @ (Kind::Hash | Kind::Random) if here.failures > 0 => {
                let low = self.seed_that(kind, test, false).or((usual.failures == 0).then_some(design.base))?;
                // Any flake fails under some seed, so a real gap goes first.
                Some(claim(0.5, setting, low))
            }
            // Passing tells something only of a test that has lost or gained its neighbours, or left its time zone.
            Kind::Alone if here.failures == 0 => {
                (usual.share() >= 0.2).then(|| claim(usual.share(), design.base, setting))
            }
            Kind::Tz if here.failures == 0 => {
                (chance_of_gap(usual, here) < 0.1).then(|| claim(usual.share(), design.base, setting))
            }
            // A failure that the baseline has too must stand out, or every plain flake would cost an experiment.
            _ => {
                let usual = setting.expected(usual);
                let stands_out = usual.failures == 0 || chance_of_gap(here, usual) < 0.1;
                let gap = here.share() - usual.share();
                (gap > 0.0 && stands_out).then(|| claim(gap, setting, design.base))
            }
        }
    }

    async fn confirm(
        &mut self,
        repeater: &mut Repeater<'_>,
        mut open: Vec<Hypothesis>,
        design: &Design<'_>,
    ) -> Result<()> {
        let others: Arc<[Test]> = design.baseline.tests.values().cloned().collect();
        let comparisons = (open.len() * LOOKS.len()) as f64;
        let (mut fresh, mut random) = (BTreeMap::<Setting, Tally>::new(), fastrand::Rng::with_seed(0));
        for round in 1..=LOOKS[LOOKS.len() - 1] {
            let mut turns = open.iter().flat_map(|it| [&it.high, &it.low]).sorted().dedup().collect_vec();
            random.shuffle(&mut turns);
            for setting in turns {
                let Some(repeat) = repeater.run(setting).await? else { return Ok(()) };
                fresh.entry(setting.clone()).or_default().add(&repeat);
                self.tallies.entry(setting.clone()).or_default().add(&repeat);
            }
            let Some(look) = LOOKS.iter().position(|&look| look == round) else { continue };
            for Hypothesis { test, high, low } in std::mem::take(&mut open) {
                let (count, control_count) = (fresh[&high].count(test), fresh[&low].count(test));
                let expected = high.expected(control_count);
                let chance = chance_of_gap(count, expected) * comparisons;
                if chance < LEVEL {
                    let (alone, pair) = (self.alone(test, design), None);
                    self.triggers.push(Trigger {
                        test,
                        setting: high,
                        count,
                        control: low,
                        control_count,
                        chance,
                        alone,
                        others: Arc::clone(&others),
                        pair,
                    });
                } else if count.failures > expected.failures + 2 * look as u32 {
                    open.push(Hypothesis { test, high, low });
                }
            }
        }
        Ok(())
    }

    fn alone(&self, test: TestKey, design: &Design) -> Count {
        let alone = self.test(design.baseline, test).map(Setting::alone);
        let tally = if alone.as_ref() == Some(design.base) {
            Some(design.baseline)
        } else {
            alone.and_then(|it| self.tallies.get(&it))
        };
        tally.map(|tally| tally.count(test)).unwrap_or_default()
    }

    async fn find_polluters(&mut self, repeater: &mut Repeater<'_>, design: &Design<'_>) -> Result<()> {
        let polluted = self.triggers.iter().cloned().enumerate().filter(|(_, it)| it.could_have_a_polluter());
        let mut known = Vec::new();
        for (place, trigger) in polluted.unique_by(|(_, it)| it.test).take(MAX_TRIED_ALONE).collect_vec() {
            let Some(victim) = self.test(design.baseline, trigger.test).cloned() else { continue };
            repeater.say(&format!("looking for the test that breaks {}", victim.id()));
            let Some(high) = polluter::Search::new(repeater, &trigger, &victim).run(&known).await? else { continue };
            // The search takes one failure for an answer, so the pair is checked afresh.
            let (mut check, low) = (Self::default(), Setting::alone(&victim));
            check.confirm(repeater, vec![Hypothesis { test: trigger.test, high, low }], design).await?;
            if let Some(pair) = check.triggers.pop() {
                known = pair.setting.beside.iter().chain(&known).unique().cloned().collect();
                self.triggers[place].pair = Some(Box::new(pair));
            }
        }
        Ok(())
    }
}
