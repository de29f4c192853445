//! Results that look alike stay apart. Joined, one could be excused for the other's sake.

use super::*;
use crate::mask::Masker;
use crate::report::{Failure, Outcome, Report, Test, TestResult};
use crate::testing::cart_test;

/// Fails once with each message; passes when there is none.
fn result(test: Test, messages: &[&str]) -> TestResult {
    let failures = messages.iter().map(|&message| Failure { message: message.into(), ..Failure::default() }).collect();
    TestResult { test, outcome: if messages.is_empty() { Outcome::Passed } else { Outcome::Failed }, failures }
}

fn part(attempt: u32, job: &str, results: Vec<TestResult>) -> Part {
    let slot = Slot { attempt, job: job.into(), ..Slot::default() };
    Part::new(slot, &[Report { results, ..Report::default() }], Vec::new(), true, &Masker::default())
}

#[test]
fn each_way_in_which_a_test_failed_is_judged() {
    let tries = result(cart_test("adds"), &["port in use", "wrong total", "port in use"]);
    let run = Run::fold(&[part(1, "", vec![tries])]);
    let mut ways: Vec<_> = run.failures.iter().map(|failure| (failure.text.message.as_str(), failure.tries)).collect();
    ways.sort_unstable();
    assert_eq!(ways, [("port in use", 2), ("wrong total", 1)]);
}

#[test]
fn a_test_keeps_its_own_class_suite_and_file_whatever_stands_before_it() {
    for neighbour in [
        Test::new("shop.Tax", "adds", "shop".into(), None),
        Test::new("shop.Cart", "adds", "legacy".into(), None),
        Test::new("shop.Cart", "adds", "shop".into(), Some("old/cart.py".into())),
    ] {
        let both = part(1, "", vec![result(cart_test("adds"), &[]), result(neighbour.clone(), &[])]);
        let alone = [cart_test("adds"), neighbour].map(|test| part(1, "", vec![result(test, &[])]).ran);
        assert_eq!(both.ran, alone[0].union(&alone[1]));
    }
}

#[test]
fn only_the_job_that_failed_can_show_a_recovery() {
    let adds = |attempt, job, messages| part(attempt, job, vec![result(cart_test("adds"), messages)]);
    let bystander = part(2, "", vec![result(cart_test("empties"), &[])]);
    let flaky = |parts: &[Part]| Run::fold(parts).summary.flaky;
    assert_eq!(flaky(&[adds(1, "win", &["no stock"]), adds(2, "linux", &[]), bystander]), 0);
    // With either job unnamed, only the number of passes can tell.
    assert_eq!(flaky(&[adds(1, "win", &["no stock"]), adds(2, "", &[])]), 1);
}
