//! Finds, by experiment, the setting that brings a failure out.
//!
//! A few runs in each setting suggest hypotheses. Those are then tested on fresh runs only, taken in random turns with
//! their controls, so that neither the choice of hypothesis nor a machine that gets worse over time can pass for a cause.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;

use super::statistics::{LEVEL, chance_of_gap};
use super::{Kind, Repeater, Setting, Suite, Tally};
use crate::history::Reproduction;
use crate::report::Test;
use crate::results::Count;
use crate::results::TestKey;

/// After how many rounds the evidence is weighed. Each look takes its share of [`LEVEL`].
const LOOKS: [u32; 4] = [5, 10, 20, 40];
/// Each test that is tried alone costs runs of its own.
const MAX_TRIED_ALONE: usize = 5;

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

/// A setting in which a test was shown to fail more often than in another.
#[derive(Debug, Clone)]
pub struct Trigger {
    pub test: TestKey,
    pub setting: Setting,
    pub count: Count,
    pub control: Setting,
    pub control_count: Count,
    /// How often chance would give such a gap, allowing for every hypothesis and every look.
    pub chance: f64,
}

/// What is known so far. It stays whole when the work is interrupted.
#[derive(Debug, Default)]
pub struct Experiments {
    /// Every run, by setting.
    pub tallies: BTreeMap<Setting, Tally>,
    pub triggers: Vec<Trigger>,
}

/// That `test` fails more often in `high` than in `low`.
struct Hypothesis {
    test: TestKey,
    high: Setting,
    low: Setting,
}

impl Experiments {
    pub async fn run(&mut self, repeater: &mut Repeater<'_>, design: &Design<'_>) -> Result<()> {
        // Two tests are in the wrong order in half of all shuffles, and one seed always gives the same order.
        let conditions = design.kinds.iter().flat_map(|kind| {
            let runs = if *kind == Kind::Order { 1 } else { design.trials };
            kind.conditions(3 * design.trials).into_iter().map(move |condition| (condition, runs))
        });
        for (condition, runs) in conditions {
            self.screen(repeater, Setting { condition: Some(condition), ..design.base.clone() }, runs).await?;
        }
        for setting in self.isolations(design) {
            self.screen(repeater, setting, design.trials).await?;
        }
        let hypotheses = self.hypotheses(design);
        self.confirm(repeater, hypotheses).await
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
    fn isolations(&self, design: &Design) -> Vec<Setting> {
        let failed = [design.baseline]
            .into_iter()
            .chain(self.tallies.values())
            .flat_map(|tally| tally.failed_tests().filter_map(|key| tally.tests.get(&key)));
        match design.focus {
            _ if !design.kinds.contains(&Kind::Alone) => Vec::new(),
            _ if design.base.alone.is_some() => vec![Setting::default()],
            Some(test) => vec![Setting::alone(test)],
            None => failed.unique().take(MAX_TRIED_ALONE).map(Setting::alone).collect(),
        }
    }

    /// For each test, the widest gap between a setting and the baseline.
    fn hypotheses(&self, design: &Design) -> Vec<Hypothesis> {
        let tallies = || [design.baseline].into_iter().chain(self.tallies.values());
        let tests = tallies().flat_map(Tally::failed_tests).unique();
        let widest = |test: TestKey| {
            let usual = design.baseline.count(test);
            let gaps = self.tallies.iter().filter_map(|(setting, tally)| {
                let here = tally.count(test);
                let is_about_it = setting.alone.as_ref().is_none_or(|alone| TestKey::of(alone) == test);
                // Passing tells something only of a test that is rid of its neighbours.
                let is_relief = setting.alone.is_some() && design.base.alone.is_none() && here.failures == 0;
                let (high, low) = if is_relief { (design.base, setting) } else { (setting, design.base) };
                let gap = if is_relief { usual.share() } else { here.share() - usual.share() };
                // A failure that the baseline has too must stand out, or every plain flake would cost an experiment.
                let stands_out =
                    if is_relief { gap >= 0.2 } else { usual.failures == 0 || chance_of_gap(here, usual) < 0.1 };
                (is_about_it && here.runs > 0 && gap > 0.0 && stands_out).then_some((gap, high, low))
            });
            let (_, high, low) = gaps.min_by(|a, b| b.0.total_cmp(&a.0))?;
            Some(Hypothesis { test, high: high.clone(), low: low.clone() })
        };
        tests.filter(|&test| design.focus.is_none_or(|focus| TestKey::of(focus) == test)).filter_map(widest).collect()
    }

    async fn confirm(&mut self, repeater: &mut Repeater<'_>, mut open: Vec<Hypothesis>) -> Result<()> {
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
                let chance = chance_of_gap(count, control_count) * comparisons;
                if chance < LEVEL {
                    self.triggers.push(Trigger { test, setting: high, count, control: low, control_count, chance });
                } else if count.failures > control_count.failures + 2 * look as u32 {
                    open.push(Hypothesis { test, high, low });
                }
            }
        }
        Ok(())
    }
}

impl Trigger {
    pub fn reproduction(&self, suite: &Suite) -> Reproduction {
        let Self { setting, count, control, control_count, .. } = self;
        let control = if setting.condition.is_some() { "otherwise".into() } else { control.to_string() };
        Reproduction {
            under: setting.condition.as_ref().map(ToString::to_string),
            alone: setting.alone.is_some(),
            sentence: format!("It failed {count} {setting}, against {control_count} {control}."),
            command: suite.line(setting),
        }
    }
}

impl Setting {
    pub fn of(reproduction: &Reproduction, test: &Test) -> Option<Self> {
        let condition = reproduction.under.as_deref().map(str::parse).transpose().ok()?;
        Some(Self { condition, alone: reproduction.alone.then(|| test.clone()) })
    }
}
