//! Values that the unit tests of several stages start from.

use proptest::test_runner::{Config, RngSeed};

use crate::report::{Failure, Outcome, Test};
use crate::results::{TestFailure, TestKey};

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
        text: Failure::default(),
        tries: 1,
        has_exit_and_log: false,
    }
}
