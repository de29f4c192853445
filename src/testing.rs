//! Values that the unit tests of several stages start from.

use proptest::test_runner::{Config, RngSeed};

use crate::report::{Failure, Outcome, Test};
use crate::results::{Count, TestFailure, TestKey, Trial, TrialFinding};

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

pub fn cart_test(name: &str) -> Test {
    Test::new("shop.Cart", name, "shop".into(), None)
}

/// `shop.Cart.adds`, failing with the fingerprint `v1-aaaaaaaaaaaa`.
pub fn failure(outcome: Outcome) -> TestFailure {
    let test = cart_test("adds");
    TestFailure {
        key: TestKey::of(&test),
        test,
        cell: String::new(),
        outcome,
        fingerprint: String::from("v1-aaaaaaaaaaaa").into(),
        aliases: Vec::new(),
        text: Failure::default(),
        tries: 1,
        has_exit_and_log: false,
        trial: None,
    }
}

/// Of [`failure`], with 20 repeats on the change.
pub fn trial(finding: TrialFinding, failures: u32) -> Trial {
    let TestFailure { key, fingerprint, .. } = failure(Outcome::Failed);
    Trial {
        key: key.0,
        finding,
        change: Count { failures, runs: 20 },
        base: Count::default(),
        fingerprints: vec![fingerprint],
        remark: String::new(),
        milliseconds: 0,
    }
}
