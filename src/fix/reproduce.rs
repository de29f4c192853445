//! Makes the test fail, and measures how often it does.

use anyhow::Result;

use crate::history::Reproduction;
use crate::report::Test;
use crate::results::Count;
use crate::results::TestKey;
use crate::stress::{Condition, Design, Experiments, Kind, Repeater, Setting, Suite, Tally};

/// With fewer, the rate is so uncertain that a proof would take thousands of runs.
const ENOUGH_FAILURES: u32 = 5;
/// A setting that has shown nothing in so many runs gives way to the next thing to try.
const MAX_RUNS_WITHOUT_FAILURE: u32 = 10;
/// So many runs that all broke will not be followed by better ones.
const MAX_BROKEN_RUNS: u32 = 3;

pub struct Search<'a> {
    pub test: &'a Test,
    /// A setting that the user chose. No other is tried.
    pub given: Option<Setting>,
    /// What `stress` found.
    pub known: Option<Reproduction>,
    pub kinds: &'a [Kind],
    pub trials: u32,
    /// For commands that the user can paste.
    pub as_typed: &'a Suite<'a>,
}

/// How the suite behaves before any patch.
pub struct Before {
    pub setting: Setting,
    /// The runs in that setting.
    pub tally: Tally,
    /// The ordinary runs, when that setting is another.
    pub ordinary: Option<Tally>,
    pub reproduction: Option<Reproduction>,
    pub seen_to_pass: bool,
}

impl Search<'_> {
    /// `ordinary` holds the runs so far.
    pub async fn run(&self, repeater: &mut Repeater<'_>, mut ordinary: Tally) -> Result<Before> {
        let key = TestKey::of(self.test);
        // Two runs tell the tests that always run from those whose names change.
        self.repeat(repeater, &Setting::default(), &mut ordinary, |tally| tally.runs >= 2).await?;
        let mut before = match self.altered(repeater, &mut ordinary).await? {
            Some((setting, tally, reproduction)) => {
                Before { setting, tally, ordinary: Some(ordinary), reproduction, seen_to_pass: false }
            }
            None => {
                let reproduction = self.known.clone().filter(|known| known.under.is_none() && !known.alone);
                Before {
                    setting: Setting::default(),
                    tally: ordinary,
                    ordinary: None,
                    reproduction,
                    seen_to_pass: false,
                }
            }
        };
        self.repeat(repeater, &before.setting, &mut before.tally, |tally| tally.count(key).failures >= ENOUGH_FAILURES)
            .await?;

        let shows_a_pass = |tally: &Tally| {
            let Count { failures, runs } = tally.count(key);
            failures < runs || tally.modes_of(key).any(|mode| tally.recovered(mode))
        };
        before.seen_to_pass = [&before.tally].into_iter().chain(&before.ordinary).any(shows_a_pass);
        if !before.seen_to_pass {
            self.look_for_a_pass(repeater, &mut before).await?;
        }
        Ok(before)
    }

    /// The altered setting to work in, if the test needs one.
    async fn altered(
        &self,
        repeater: &mut Repeater<'_>,
        ordinary: &mut Tally,
    ) -> Result<Option<(Setting, Tally, Option<Reproduction>)>> {
        if let Some(setting) = &self.given {
            return Ok(Some((setting.clone(), Tally::default(), None)));
        }
        let key = TestKey::of(self.test);
        let has_told = |tally: &Tally| tally.count(key).failures > 0 || tally.runs >= MAX_RUNS_WITHOUT_FAILURE;
        let known = self.known.as_ref().and_then(|known| Setting::of(known, self.test));
        if let Some(setting) = known.filter(|setting| !setting.is_ordinary() && repeater.suite.can_run(setting)) {
            let mut tally = Tally::default();
            self.repeat(repeater, &setting, &mut tally, has_told).await?;
            if tally.count(key).failures > 0 {
                return Ok(Some((setting, tally, self.known.clone())));
            }
        }
        self.repeat(repeater, &Setting::default(), ordinary, has_told).await?;
        if ordinary.count(key).failures > 0 {
            return Ok(None);
        }
        let (mut experiments, base) = (Experiments::default(), &Setting::default());
        let design =
            Design { kinds: self.kinds, trials: self.trials, base, baseline: ordinary, focus: Some(self.test) };
        experiments.run(repeater, &design).await?;
        let trigger = experiments.triggers().next().cloned();
        Ok(trigger.and_then(|trigger| {
            let (tally, reproduction) =
                (experiments.tallies.remove(&trigger.setting)?, trigger.reproduction(self.as_typed));
            Some((trigger.setting, tally, Some(reproduction)))
        }))
    }

    /// A test that fails every time here may be a flake all the same, if this machine is its unlucky case.
    async fn look_for_a_pass(&self, repeater: &mut Repeater<'_>, before: &mut Before) -> Result<()> {
        let key = TestKey::of(self.test);
        let others = [Condition::TimeZone("UTC".into())].into_iter().chain((1..=3).map(Condition::Shuffled));
        for other in [Setting::alone(self.test)].into_iter().chain(others.map(Setting::under)) {
            if repeater.suite.can_run(&other) && repeater.run(&other).await?.is_some_and(|repeat| repeat.passed(key)) {
                before.seen_to_pass = true;
                before.reproduction.get_or_insert(Reproduction {
                    under: before.setting.condition.as_ref().map(ToString::to_string),
                    alone: before.setting.alone.is_some(),
                    sentence: format!("It failed {} {}, and passed {other}.", before.tally.count(key), before.setting),
                    command: self.as_typed.line(&before.setting),
                    cause: None,
                    polluter: None,
                });
                break;
            }
        }
        Ok(())
    }

    async fn repeat(
        &self,
        repeater: &mut Repeater<'_>,
        setting: &Setting,
        tally: &mut Tally,
        is_done: impl Fn(&Tally) -> bool,
    ) -> Result<()> {
        let keeps_breaking = |tally: &Tally| tally.runs >= MAX_BROKEN_RUNS && tally.broken == tally.runs;
        while !is_done(tally) && !keeps_breaking(tally) && repeater.run_into(setting, tally).await? {}
        Ok(())
    }
}
