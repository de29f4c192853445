//! Several runs of one commit, which report under one check's name.

use super::assert_has;
use super::shop::*;

/// A pull request, and its red run.
fn red() -> (Shop, u64, u64) {
    let shop = Shop::settled(&[]);
    let pull = shop.open_pull("change", &[]);
    let run = shop.pipeline("change", &[Job::fails(WRONG)]);
    assert_eq!(shop.triage(run).code, 1);
    (shop, pull, run)
}

#[test]
fn a_neutral_check_never_covers_another_runs_failure() {
    let (shop, _, first) = red();
    shop.test("change", Job::skipped("test"));
    assert_eq!(shop.check(), "failure");
    shop.commit("main", &[(CONFIG, "observe = true")]);
    shop.test("change", Job::passes());
    assert_eq!(shop.check(), "failure");
    shop.triage(first);
    assert_eq!(shop.check(), "failure");
}

#[test]
fn a_new_run_passes_only_once_the_red_one_is_accepted() {
    let (shop, pull, first) = red();
    let second = shop.pipeline("change", &[Job::passes()]);
    assert_eq!((shop.triage(second).code, shop.check()), (1, "failure".into()));
    assert_has(&shop.verdict_on(pull), &[&format!("run {first} of this same commit is red")]);

    assert_has(&shop.say("maintainer", pull, "/flakeward accept the vendor was down"), &["Accepted 1 failure"]);
    assert_eq!(shop.check(), "success");
    assert_has(&shop.verdict_on(pull), &["flakeward: green"]);
    assert_eq!((shop.triage(second).code, shop.check()), (0, "success".into()));
}

#[test]
fn a_red_run_is_judged_again_from_the_history() {
    let (shop, _, _) = red();
    shop.state().wire.blobs.clear();
    shop.commit("main", &[(LIST, "shop.CartTest.adds | * | * | #1 | 2027-01-14 | being rewritten\n")]);
    assert_eq!((shop.test("change", Job::fails(WRONG)).code, shop.check()), (0, "success".into()));
}

#[test]
fn a_red_run_counts_when_it_is_judged_late_or_deleted() {
    let shop = Shop::settled(&[]);
    let pull = shop.open_pull("change", &[]);
    let [older, newer] = [Job::fails(WRONG), Job::passes()].map(|job| shop.pipeline("change", &[job]));
    assert_eq!([shop.triage(newer).code, shop.triage(older).code], [0, 1]);
    assert_eq!(shop.check(), "failure");
    assert_has(&shop.verdict_on(pull), &["flakeward: red"]);
    shop.state().runs.remove(&older);
    assert_eq!((shop.test("change", Job::passes()).code, shop.check()), (1, "failure".into()));
}
