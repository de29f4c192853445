//! What a test's failures go together with in the history. Pure.

use itertools::Itertools;
use jiff::tz::Offset;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::statistics::{LEVEL, chance_of_gap};
use crate::history::{History, Observation, STEADY};
use crate::report::{Outcome, Test};
use crate::results::Count;
use crate::results::TestKey;

/// The day is cut into stretches of so many hours.
const HOURS: i8 = 3;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Correlate {
    pub test: String,
    pub factor: Factor,
    pub value: String,
    pub with: Count,
    pub without: Count,
    /// How often chance would give such a gap, allowing for every comparison made for this test.
    pub chance: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Factor {
    Cell,
    Runner,
    Hour,
    FailsWith,
}

/// For each of `subjects`, the factors that stand out. `others` are the tests that it may fail together with.
pub fn correlates(subjects: &[&Test], others: &[(TestKey, Test)], history: &History) -> Vec<Correlate> {
    let timelines = others.iter().map(|(key, test)| (*key, test, telling(history, *key))).collect_vec();
    subjects.iter().flat_map(|test| of_one(test, &timelines, history)).collect()
}

fn of_one(test: &Test, others: &[(TestKey, &Test, Vec<Observation>)], history: &History) -> Vec<Correlate> {
    let own = telling(history, TestKey::of(test));
    let mut gaps = Vec::new();
    let mut compare = |factor, sorted: Vec<(String, bool)>| {
        let all = Count::of(sorted.iter().map(|(_, failed)| *failed));
        for (value, outcomes) in sorted.into_iter().into_group_map().into_iter().sorted() {
            let with = Count::of(outcomes);
            let without = Count { failures: all.failures - with.failures, runs: all.runs - with.runs };
            gaps.extend((!value.is_empty() && without.runs > 0).then_some((factor, value, with, without)));
        }
    };
    compare(Factor::Cell, own.iter().map(|seen| (seen.cell.into(), failed(seen))).collect());
    compare(Factor::Runner, own.iter().map(|seen| (seen.runner.into(), failed(seen))).collect());
    // The cells of one run share its hour, so together they are one observation.
    let runs = own.chunk_by(|a, b| a.run.id == b.run.id);
    compare(Factor::Hour, runs.map(|cells| (hours_of(&cells[0]), cells.iter().any(failed))).collect());

    let outcomes: FxHashMap<_, _> = own.iter().map(|seen| ((&seen.run.id, seen.cell), failed(seen))).collect();
    for (_, other, timeline) in others.iter().filter(|(key, ..)| *key != TestKey::of(test)) {
        let beside = |seen: &Observation| {
            let value = if failed(seen) { other.id().into() } else { String::new() };
            Some((value, *outcomes.get(&(&seen.run.id, seen.cell))?))
        };
        compare(Factor::FailsWith, timeline.iter().filter_map(beside).collect());
    }

    let comparisons = gaps.len() as f64;
    let weighed = gaps.into_iter().map(|(factor, value, with, without)| {
        let chance = chance_of_gap(with, without) * comparisons;
        Correlate { test: test.id().into(), factor, value, with, without, chance }
    });
    weighed.filter(|found| found.chance < LEVEL).sorted_by(|a, b| a.chance.total_cmp(&b.chance)).collect()
}

/// Leaves out what is no flake: a change's own failures, and steady breakages of the base branch.
fn telling(history: &History, test: TestKey) -> Vec<Observation<'_>> {
    let is_stuck = |seen: &Observation| seen.outcome == Outcome::Failed;
    let timeline = history.timeline(test).into_iter().filter(|seen| seen.run.is_on_base() || !is_stuck(seen));
    let (on_base, mut kept): (Vec<_>, Vec<_>) = timeline.partition(|seen| seen.run.is_on_base());
    for cell in on_base.into_iter().into_group_map_by(|seen| seen.cell).into_values() {
        let stretches = cell.chunk_by(|a, b| is_stuck(a) && is_stuck(b));
        kept.extend(stretches.filter(|runs| runs.len() < STEADY).flatten().cloned());
    }
    kept.sort_by_key(|seen| (seen.run.at, &seen.run.id, seen.cell));
    kept
}

fn failed(seen: &Observation) -> bool {
    seen.outcome != Outcome::Passed
}

fn hours_of(seen: &Observation) -> String {
    let start = Offset::UTC.to_datetime(seen.run.at).hour() / HOURS * HOURS;
    format!("{start:02}:00 to {:02}:00 UTC", start + HOURS)
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;
    use crate::history::{RecordedFailure, RecordedPart};
    use crate::results::RunInfo;

    /// 240 hourly runs in two cells, on five machines. `fails` says whether each of two tests failed, and then passed.
    fn found(mut fails: impl FnMut(usize, &str) -> [bool; 2]) -> Vec<(Factor, String)> {
        let tests = ["adds", "pays"].map(|name| Test::new("Cart", name, "".into(), None)).map(|t| (TestKey::of(&t), t));
        let mut history =
            History { test_sets: vec![tests.iter().map(|test| (test.0, 1)).collect()], ..History::default() };
        for run in 0..240 {
            let (id, at) = (run.to_string(), Timestamp::from_second(3600 * run as i64).unwrap());
            let main = || "main".to_owned();
            history.runs.push(RunInfo {
                commit: id.clone(),
                id,
                at,
                branch: main(),
                base: main(),
                pull_request: None,
                lineage: Default::default(),
            });
            for cell in ["arm", "x86"] {
                let part = history.parts.len();
                history.parts.push(RecordedPart {
                    run,
                    test_set: 0,
                    cell: cell.into(),
                    round: (1, 0),
                    job: String::new(),
                    runner: format!("m{}", run % 5),
                });
                for (_, (key, _)) in fails(run, cell).into_iter().zip(&tests).filter(|(failed, _)| *failed) {
                    let failure = RecordedFailure {
                        part,
                        fingerprint: "v1-a".to_owned().into(),
                        recovered: true,
                        in_outage: false,
                    };
                    history.failures.entry(*key).or_default().push(failure);
                }
            }
        }
        correlates(&[&tests[0].1], &tests, &history).into_iter().map(|it| (it.factor, it.value)).collect()
    }

    #[test]
    fn a_planted_factor_is_found_and_no_other() {
        assert_eq!(found(|run, cell| [run % 7 == 0 && cell == "arm", false]), [(Factor::Cell, "arm".into())]);
        assert_eq!(found(|run, _| [run % 35 == 2, false]), [(Factor::Runner, "m2".into())]);
        assert_eq!(found(|run, _| [run % 24 == 23, false]), [(Factor::Hour, "21:00 to 24:00 UTC".into())]);
        assert_eq!(found(|run, _| [run % 11 == 0; 2]), [(Factor::FailsWith, "Cart.pays".into())]);
    }

    #[test]
    fn failures_at_random_seldom_show_one() {
        let mut random = fastrand::Rng::with_seed(2);
        let alarms = (0..200).filter(|_| !found(|_, _| [random.f64() < 0.1, random.f64() < 0.1]).is_empty()).count();
        println!("{alarms} of 200");
        assert!(alarms <= 10, "{alarms} of 200");
    }
}
