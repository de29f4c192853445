//! What a repository meets as soon as it adopts flakeward.

use super::assert_has;
use super::shop::*;

fn cancelled(shop: &Shop, jobs: &[Job]) -> u64 {
    let run = shop.pipeline("change", &[jobs, &[Job::without_evidence().named("slow").ending("cancelled")]].concat());
    shop.state().run(run)["conclusion"] = "cancelled".into();
    run
}

#[test]
fn a_branch_called_flakeward_is_not_in_the_way_and_its_removal_loses_nothing() {
    let shop = Shop::new(&[QUICK_TO_QUARANTINE]);
    shop.commit("flakeward", &[]);
    assert_eq!(shop.on_main(Job::passes()).code, 0);
    shop.state().remote.git(&["branch", "-D", "flakeward"], b"").unwrap();
    assert_eq!(rule(&shop.on_main(Job::flakes())), "flake");
    assert_has(&shop.read("flakeward-bot/quarantine", LIST), &["adds"]);
    assert_eq!(shop.state().remote.tip(HISTORY), None);
}

#[test]
pub fn a_run_that_a_newer_one_replaced_says_so_and_passes_nothing() {
    let shop = Shop::settled(&[]);
    let pull = shop.open_pull("change", &[]);
    let (first, skipped) = (cancelled(&shop, &[]), shop.pipeline("change", &[Job::skipped("test")]));
    assert_eq!((shop.triage(first).code, shop.check(), shop.said_on(pull).len()), (0, "cancelled".into(), 0));
    assert_has(&shop.state().checks.last().unwrap().to_string(), &[&format!("Replaced by run {skipped}")]);
    shop.triage(skipped);
    assert_eq!(shop.check(), "cancelled");
    assert_eq!((shop.test("change", Job::passes()).code, shop.check()), (0, "success".into()));
    shop.triage(first);
    assert_eq!(shop.check(), "success");
}

#[test]
fn cancelling_hides_no_failure_and_excuses_no_run_that_nothing_replaced() {
    let shop = Shop::settled(&[]);
    shop.open_pull("change", &[]);
    let crashed = Job::passes().with_steps(&[("Test", "failure"), ("Keep flakeward evidence", "success")]);
    for job in [Job::fails(WRONG).ending("cancelled"), Job::passes().ending("failure"), crashed.ending("cancelled")] {
        shop.commit("change", &[]);
        let (first, second) = (cancelled(&shop, &[job]), shop.pipeline("change", &[Job::passes()]));
        assert_has(&problems(&shop.triage(first)), &[&format!("cancelled for run {second}")]);
        assert_eq!((shop.triage(second).code, shop.check()), (1, "failure".into()));
    }

    shop.commit("change", &[]);
    assert_eq!((shop.triage(cancelled(&shop, &[])).code, shop.check()), (1, "failure".into()));
}

#[test]
pub fn a_persons_token_gives_a_commit_status_under_the_same_rules() {
    let shop = Shop::new(&[]);
    shop.state().person = Some("maintainer");
    let states = || shop.state().statuses.iter().map(|it| it["state"].as_str().unwrap().to_owned()).collect::<Vec<_>>();
    let run = shop.pipeline("main", &[Job::passes()]);
    assert_eq!([shop.triage(run).code, shop.triage(run).code], [0, 0]);
    shop.commit("main", &[]);
    assert_eq!([Job::fails(WRONG), Job::passes()].map(|job| shop.test("main", job).code), [1, 1]);
    assert_eq!(states(), ["success", "failure", "failure"]);
    assert_eq!(shop.state().statuses[0]["context"], "flakeward (CI, push)");
}

#[test]
fn a_forks_run_is_not_in_the_digest_and_makes_no_incident_old() {
    let shop = Shop::settled(&[]);
    shop.open_pull("guest:change", &[]);
    shop.test("guest:change", Job::fails(WRONG));
    shop.pass_days(7);
    shop.test("guest:change", Job::fails(BUG));
    shop.on_main(Job::fails(WRONG));
    shop.pass_days(7);
    let digest = shop.worker(&["sync"]).out;
    assert!(digest.contains("| 1 | 1 | 1 |") && !digest.contains("discounts"), "{digest}");
}
