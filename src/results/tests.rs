use super::*;
use crate::mask::Masker;
use crate::report::{Failure, Outcome, Problem, Report, Test, TestResult};
use crate::testing::cart_test;

use Outcome::{Failed, Flaky, Passed, Skipped};

fn result(test: Test, outcome: Outcome) -> TestResult {
    let failure = Failure { message: "no stock".into(), ..Failure::default() };
    TestResult { test, outcome, failures: matches!(outcome, Failed | Flaky).then_some(failure).into_iter().collect() }
}

fn part_of(slot: Slot, results: Vec<TestResult>) -> Part {
    Part::new(slot, &[Report { results, ..Report::default() }], Vec::new(), false, &Masker::default())
}

fn part(attempt: u32, cell: &str, tests: &[(&str, Outcome)]) -> Part {
    let slot = Slot { attempt, cell: cell.into(), ..Slot::default() };
    part_of(slot, tests.iter().map(|&(name, outcome)| result(cart_test(name), outcome)).collect())
}

/// Passed, failed, flaky and skipped.
fn counts(parts: &[Part]) -> [usize; 4] {
    let Summary { tests, passed, failed, flaky, skipped } = Run::fold(parts).summary;
    assert_eq!(tests, passed + failed + flaky + skipped);
    [passed, failed, flaky, skipped]
}

#[test]
fn only_a_pass_in_another_round_of_the_same_cell_makes_a_flake() {
    let failed = part(1, "linux", &[("adds", Failed)]);
    assert_eq!(counts(&[failed.clone(), part(2, "linux", &[("adds", Passed)])]), [0, 0, 1, 0]);
    assert_eq!(counts(&[failed.clone(), part(1, "linux", &[("adds", Passed)])]), [0, 1, 0, 0]);
    assert_eq!(counts(&[failed.clone(), part(2, "windows", &[("adds", Passed)])]), [1, 1, 0, 0]);
    assert_eq!(counts(&[failed.clone(), part(2, "linux", &[("adds", Skipped)])]), [0, 1, 0, 0]);
    assert_eq!(counts(&[failed, part(2, "linux", &[("empties", Passed)])]), [1, 1, 0, 0]);
}

#[test]
fn a_namesakes_pass_hides_no_failure() {
    let first = part(1, "", &[("adds", Failed), ("adds", Passed)]);
    assert_eq!(counts(std::slice::from_ref(&first)), [1, 1, 0, 0]);
    assert_eq!(counts(&[first.clone(), part(2, "", &[("adds", Passed), ("adds", Failed)])]), [1, 1, 0, 0]);
    assert_eq!(counts(&[first.clone(), part(2, "", &[("adds", Passed)])]), [1, 1, 0, 0]);
    assert_eq!(counts(&[first, part(2, "", &[("adds", Passed), ("adds", Passed)])]), [1, 0, 1, 0]);
    assert_eq!(counts(&[part(1, "", &[("adds", Flaky), ("adds", Failed)])]), [0, 1, 1, 0]);

    let elsewhere = result(Test::new("shop.Cart", "adds", "legacy".into(), None), Passed);
    let retry = part_of(Slot { attempt: 2, ..Slot::default() }, vec![elsewhere]);
    assert_eq!(counts(&[part(1, "", &[("adds", Failed)]), retry]), [1, 1, 0, 0]);
}

#[test]
fn another_jobs_pass_hides_no_failure() {
    let job = |attempt, job: &str, outcome| {
        part_of(Slot { attempt, job: job.into(), ..Slot::default() }, vec![result(cart_test("adds"), outcome)])
    };
    let after =
        |[win, linux]: [&str; 2], rerun| counts(&[job(1, win, Failed), job(1, linux, Passed), job(2, rerun, Passed)]);
    assert_eq!(after(["win", "linux"], "linux"), [0, 1, 0, 0]);
    assert_eq!(after(["win", "linux"], "win"), [0, 0, 1, 0]);
    assert_eq!(after(["", ""], ""), [0, 1, 0, 0]);
}

#[test]
fn a_class_whose_set_up_failed_recovers_when_its_tests_run() {
    for name in ["", "initializationError"] {
        let failed = part(1, "", &[(name, Failed)]);
        assert_eq!(counts(&[failed.clone(), part(2, "", &[("adds", Passed)])]), [1, 0, 1, 0]);
        assert_eq!(counts(&[failed.clone(), part(2, "", &[("adds", Skipped)])]), [0, 1, 0, 1]);
        assert_eq!(counts(&[failed, part(2, "", &[("adds", Passed), (name, Failed)])]), [1, 1, 0, 0]);
    }
}

#[test]
fn a_problem_stands_until_its_own_job_is_run_again() {
    let of_job = |attempt, job: &str| Part {
        slot: Slot { attempt, job: job.into(), ..Slot::default() },
        ..part(1, "", &[("adds", Passed)])
    };
    let crashed = |attempt, job| Part { problems: vec![Problem::broken_run("killed")], ..of_job(attempt, job) };
    let stands = |parts: &[Part]| !Run::fold(parts).problems.is_empty();
    assert!(!stands(&[crashed(1, "shard 1"), of_job(2, "shard 1")]));
    assert!(stands(&[crashed(1, "shard 1"), of_job(2, "shard 2")]));
    assert!(stands(&[crashed(1, "shard 1"), of_job(1, "shard 1")]));
    assert!(stands(&[crashed(2, "shard 1"), of_job(1, "shard 1")]));
    assert!(stands(&[Part { has_exit_and_log: true, ..crashed(1, "shard 1") }, of_job(2, "shard 1")]));
    let ran_more = Part { ran: part(1, "", &[("adds", Passed), ("empties", Passed)]).ran, ..crashed(1, "shard 1") };
    assert!(stands(&[ran_more, of_job(2, "shard 1")]));
    assert!(stands(&[crashed(1, ""), of_job(2, "")]));
    assert!(stands(&[crashed(1, "shard 1"), Part { ran: TestSet::default(), ..of_job(2, "shard 1") }]));
}

#[test]
fn a_doubt_about_the_status_ends_when_the_same_tests_run_cleanly() {
    let in_doubt =
        Part { problems: vec![Problem::unaccounted("exit 1")], ..part(1, "", &[("adds", Failed), ("pays", Passed)]) };
    let stands = |again: Part| !Run::fold(&[in_doubt.clone(), again]).problems.is_empty();
    assert!(!stands(part(2, "", &[("adds", Passed), ("pays", Passed)])));
    assert!(stands(part(2, "", &[("adds", Passed), ("empties", Passed)])));
    assert!(stands(part(1, "", &[("adds", Passed), ("pays", Passed)])));
}

#[test]
fn a_failure_is_witnessed_only_if_every_round_of_it_was() {
    let seen = |attempt| Part { has_exit_and_log: true, ..part(attempt, "", &[("adds", Failed)]) };
    let unseen = |attempt| part(attempt, "", &[("adds", Failed)]);
    let has_exit_and_log = |parts: &[Part]| Run::fold(parts).failures[0].has_exit_and_log;
    assert!(has_exit_and_log(&[unseen(1), seen(1)]));
    assert!(!has_exit_and_log(&[seen(1), unseen(2)]));
}

#[test]
fn a_run_in_which_nothing_ran_is_a_problem() {
    assert_eq!(Run::fold(&[part(1, "", &[])]).problems.len(), 1);
    assert_eq!(Run::fold(&[part(1, "", &[]), part(1, "", &[("adds", Passed)])]).problems.len(), 1);
}

/// The history is keyed on these.
#[test]
fn a_test_key_is_the_same_in_every_release() {
    assert_eq!(
        [TestKey::of(&cart_test("adds")).0, TestKey::of(&cart_test("")).0],
        [2615864516988039558, 2158361131148859270]
    );
}
