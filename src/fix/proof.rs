//! Whether a patched suite has lost the flake, and nothing else.

use anyhow::Result;

use super::reproduce::Before;
use crate::report::Test;
use crate::results::Count;
use crate::results::{TestFailure, TestKey};
use crate::stress::statistics::{LEVEL, chance_of_gap};
use crate::stress::{Repeat, Repeater, Setting, Tally};
use crate::text::count;

const MIN_PASSES: u32 = 25;
/// After a proof in an altered setting, these show that the patch holds in the ordinary one too.
const ORDINARY_RUNS: u32 = 3;

/// How many passes in a row an unfixed flake would hardly get. `None` when that is more than `most`.
///
/// Setting the two counts against each other allows for the rate being an estimate. Each patch that is tried is one more
/// chance for luck, so the `nth` proof, from 1, gets only its halved share of the level.
pub fn passes_needed(before: Count, nth: u32, most: u32) -> Option<u32> {
    let level = LEVEL / 2f64.powf(nth.into());
    (MIN_PASSES..=most).find(|&runs| chance_of_gap(before, Count { failures: 0, runs }) < level)
}

pub struct Proof<'a> {
    pub test: &'a Test,
    pub before: &'a Before,
    pub passes_needed: u32,
    /// Whether a failure of another test is one that the team knows of.
    pub is_quarantined: &'a dyn Fn(&TestFailure) -> bool,
}

impl Proof<'_> {
    /// Counts into `passes`, and gives the objection, if there is one.
    pub async fn run(&self, repeater: &mut Repeater<'_>, passes: &mut u32) -> Result<Option<String>> {
        let Before { setting, tally, ordinary, .. } = self.before;
        match (self.hold(repeater, setting, tally, self.passes_needed, passes).await?, ordinary) {
            (None, Some(ordinary)) => self.hold(repeater, &Setting::default(), ordinary, ORDINARY_RUNS, &mut 0).await,
            (objection, _) => Ok(objection),
        }
    }

    async fn hold(
        &self,
        repeater: &mut Repeater<'_>,
        setting: &Setting,
        before: &Tally,
        runs: u32,
        passes: &mut u32,
    ) -> Result<Option<String>> {
        let mut after = Tally::default();
        while after.runs < runs {
            let Some(repeat) = repeater.run(setting).await? else { return Ok(Some("the proof was cut short".into())) };
            after.add(&repeat);
            if let Some(objection) = self.objection(&repeat, before) {
                return Ok(Some(format!("in run {} of {runs} {setting}, {objection}", after.runs)));
            }
            *passes += 1;
        }
        // So few runs of the unpatched suite can hardly show a difference; never to have passed is one.
        let is_worse = |&test: &TestKey| {
            let (now, then) = (after.count(test), before.count(test));
            chance_of_gap(now, then) < LEVEL || now.failures == now.runs && then.failures < then.runs
        };
        let worse = after.failed_tests().find(is_worse).and_then(|test| after.modes_of(test).next());
        Ok(worse.map(|mode| {
            let (name, key) = (mode.failure.test.id(), mode.failure.key);
            format!("{name} now fails {}, against {} before", after.count(key), before.count(key))
        }))
    }

    fn objection(&self, repeat: &Repeat, before: &Tally) -> Option<String> {
        let key = TestKey::of(self.test);
        let describe = |failure: &TestFailure| failure.text.message.lines().next().unwrap_or_default().to_owned();
        if let Some(problem) = repeat.problems.first() {
            return Some(format!("the run broke: {}\n{}", problem.text, repeat.output));
        }
        if let Some(failure) = repeat.failure_of(key) {
            return Some(format!("the test still failed: {}", describe(failure)));
        }
        if !repeat.passed(key) {
            return Some("the test did not run".into());
        }
        let is_new = |it: &&TestFailure| before.count(it.key).failures == 0 && !(self.is_quarantined)(it);
        if let Some(failure) = repeat.failures.iter().find(is_new) {
            return Some(format!("{} broke: {}", failure.test.id(), describe(failure)));
        }
        let always_ran =
            |&(&other, _): &(&TestKey, &Test)| before.count(other).runs >= (before.runs - before.broken).max(1);
        let is_gone = |&(&other, _): &(&TestKey, &Test)| !repeat.passed(other) && repeat.failure_of(other).is_none();
        let gone: Vec<_> = before.tests.iter().filter(always_ran).filter(is_gone).collect();
        gone.first().map(|(_, test)| format!("{} no longer ran, such as {}", count(gone.len(), "test"), test.id()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rarer_flake_and_a_later_patch_need_more() {
        let needed = |failures, runs, nth| passes_needed(Count { failures, runs }, nth, 1000);
        println!("{:?}", [5, 10, 25, 50, 100, 200].map(|runs| (needed(5, runs, 1), needed(5, runs, 2))));
        assert_eq!(needed(5, 5, 1), Some(MIN_PASSES));
        assert!(needed(5, 100, 1) >= Some(59) && needed(5, 100, 2) > needed(5, 100, 1));
        assert_eq!(needed(1, 200, 1), None);
    }

    /// The whole procedure, on three patches that change nothing.
    #[test]
    fn an_unfixed_flake_gets_through_less_than_one_time_in_twenty() {
        let mut random = fastrand::Rng::with_seed(3);
        for rate in [0.02, 0.05, 0.2] {
            let mut known = rustc_hash::FxHashMap::default();
            let mut gets_through = || {
                let mut before = Count::default();
                while before.failures < 5 && before.runs < 200 {
                    before =
                        Count { failures: before.failures + u32::from(random.f64() < rate), runs: before.runs + 1 };
                }
                (1..=3).any(|nth| {
                    let needed = *known.entry((before, nth)).or_insert_with(|| passes_needed(before, nth, 1000));
                    needed.is_some_and(|passes| (0..passes).all(|_| random.f64() >= rate))
                })
            };
            let lucky = (0..2000).filter(|_| gets_through()).count();
            println!("rate {rate}: {lucky} of 2000");
            assert!(lucky < 100, "rate {rate}: {lucky} of 2000");
        }
    }
}
