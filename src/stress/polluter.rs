//! Finds the one test that makes another fail, by halving the tests that ran before it.

use anyhow::Result;
use itertools::Itertools;

use super::{Condition, Repeater, Setting, Trigger};
use crate::report::Test;

/// How often a search may miss a group that holds the polluter.
const MISSED: f64 = 0.02;
const MAX_ROUNDS: f64 = 12.0;

pub struct Search<'a, 'b> {
    repeater: &'a mut Repeater<'b>,
    trigger: &'a Trigger,
    victim: &'a Test,
    /// The order in which the victim last failed.
    condition: Option<Condition>,
    rounds: u32,
}

impl<'a, 'b> Search<'a, 'b> {
    pub fn new(repeater: &'a mut Repeater<'b>, trigger: &'a Trigger, victim: &'a Test) -> Self {
        let condition = trigger.setting.condition.clone();
        // Fewer tests may be shuffled into another order, which has the polluter first only half the time.
        let rate = trigger.count.share() / if condition.is_some() { 2.0 } else { 1.0 };
        let rounds = (MISSED.ln() / (1.0 - rate).ln()).ceil().clamp(2.0, MAX_ROUNDS) as u32;
        Self { repeater, trigger, victim, condition, rounds }
    }

    /// The setting in which the victim failed beside one other test. `known` polluters are tried first.
    pub async fn run(mut self, known: &[Test]) -> Result<Option<Setting>> {
        let known = known.iter().map(|test| vec![test.clone()]).collect_vec();
        let mut groups = [known, self.suspects().await?].concat();
        while let Some(group) = self.first_that_breaks_it(groups).await? {
            if group.len() == 1 {
                return Ok(Some(self.beside(&group, self.condition.clone())));
            }
            groups = halves(&group).into();
        }
        Ok(None)
    }

    /// The tests before the victim in a run in which it failed. Then the rest, unless reports give the true order.
    async fn suspects(&mut self) -> Result<Vec<Vec<Test>>> {
        for _ in 0..self.rounds {
            let Some(repeat) = self.repeater.run(&self.trigger.setting).await? else { break };
            let place = repeat.tests.iter().position(|test| test == self.victim);
            if let Some(place) = place.filter(|_| repeat.failure_of(self.trigger.test).is_some()) {
                let later = if self.repeater.suite.runs_in_order() { &[] } else { &repeat.tests[place + 1..] };
                let named = |tests: &[Test]| tests.iter().filter(|it| !it.is_whole_class()).cloned().collect_vec();
                return Ok(vec![named(&repeat.tests[..place]), named(later)]);
            }
        }
        Ok(Vec::new())
    }

    async fn first_that_breaks_it(&mut self, groups: Vec<Vec<Test>>) -> Result<Option<Vec<Test>>> {
        let groups = groups.into_iter().flat_map(|group| self.runnable(group)).collect_vec();
        for (round, group) in (0..self.rounds).cartesian_product(&groups) {
            let condition = match self.condition {
                Some(Condition::Shuffled(seed)) => Some(Condition::Shuffled(seed + round)),
                _ => None,
            };
            let Some(repeat) = self.repeater.run(&self.beside(group, condition.clone())).await? else { break };
            if repeat.failure_of(self.trigger.test).is_some() {
                self.condition = condition;
                return Ok(Some(group.clone()));
            }
        }
        Ok(None)
    }

    /// A group in pieces that fit in a filter, without the tests that no filter can name.
    fn runnable(&self, group: Vec<Test>) -> Vec<Vec<Test>> {
        match group.len() {
            0 => Vec::new(),
            _ if self.repeater.suite.can_run(&self.beside(&group, self.condition.clone())) => vec![group],
            1 => Vec::new(),
            _ => halves(&group).into_iter().flat_map(|half| self.runnable(half)).collect(),
        }
    }

    fn beside(&self, others: &[Test], condition: Option<Condition>) -> Setting {
        Setting { condition, alone: Some(self.victim.clone()), beside: others.to_vec() }
    }
}

/// The later half first, since it is nearer to the victim.
fn halves(tests: &[Test]) -> [Vec<Test>; 2] {
    let (earlier, later) = tests.split_at(tests.len() / 2);
    [later.to_vec(), earlier.to_vec()]
}
