//! Jobs that were skipped, cut short or run again, and what they may hide.

use super::assert_has;
use super::shop::*;

const UPLOADED: (&str, &str) = ("Keep flakeward evidence", "success");

fn build(conclusion: &'static str) -> Job {
    Job::without_evidence().with_steps(&[("Build", conclusion)]).named("build").ending(conclusion)
}

#[test]
fn a_job_that_a_failed_build_skipped_is_a_doubt_until_it_has_run() {
    let shop = Shop::new(&[]);
    let run = shop.pipeline("main", &[Job::passes().named("unit"), build("failure"), Job::skipped("integration")]);
    assert_has(&problems(&shop.triage(run)), &["\"integration\" was skipped"]);
    assert_eq!(shop.check(), "failure");
    shop.rerun(run, &[build("success"), Job::passes().named("integration"), Job::skipped("deploy")]);
    assert_eq!((shop.triage(run).code, shop.check()), (0, "success".into()));
}

#[test]
fn after_a_flake_only_a_skipped_test_job_is_a_doubt_and_the_rerun_starts_it() {
    let shop = Shop::settled(&[QUICK_TO_IGNORE, (CONFIG, "[github]\ntest-jobs = ['e2e']")]);
    assert_eq!(shop.triage(shop.pipeline("main", &[Job::flakes(), Job::skipped("deploy")])).code, 0);
    shop.commit("main", &[]);
    let run = shop.pipeline("main", &[Job::flakes(), Job::skipped("e2e")]);
    assert_has(&problems(&shop.triage(run)), &["\"e2e\" was skipped"]);
    assert_eq!(shop.state().run(run)["run_attempt"], 2);
}

#[test]
fn a_failure_whose_evidence_a_rerun_destroyed_stays_red() {
    let shop = Shop::new(&[]);
    for is_still_listed in [false, true] {
        shop.commit("main", &[]);
        let run = shop.pipeline("main", &[Job::fails(WRONG).with_steps(&[("Test", "failure"), UPLOADED])]);
        shop.state().wire.blobs.clear();
        shop.state().artifacts.retain(|_, _| is_still_listed);
        for _ in 0..2 {
            shop.rerun(run, &[Job::passes()]);
            assert_has(&problems(&shop.triage(run)), &["attempt 1", "gone before it was read", "push a new commit"]);
            assert_eq!(shop.check(), "failure");
        }
    }
}

#[test]
fn a_job_that_never_had_evidence_is_cleared_by_its_rerun() {
    let shop = Shop::new(&[]);
    for (upload, is_judged_in_time) in [("failure", false), ("success", true)] {
        shop.commit("main", &[]);
        let job = Job::without_evidence().with_steps(&[("Check out", "failure"), (UPLOADED.0, upload)]);
        let run = shop.pipeline("main", &[job]);
        if is_judged_in_time {
            assert_eq!(shop.triage(run).code, 1);
        }
        shop.rerun(run, &[Job::passes()]);
        assert_eq!(shop.triage(run).code, 0);
    }
}

#[test]
fn a_failing_test_does_not_explain_all_that_befalls_its_job() {
    let shop = Shop::new(&[(LIST, "shop.CartTest.adds | * | * | #1 | 2027-01-14 | the port is shared\n")]);
    let (listed, unlisted) = (Job::fails(PORT), Job::tests(&[report(&[("totals", WRONG)])]));
    let jobs = [
        listed.clone().named("slow").ending("timed_out"),
        listed.clone().named("stopped").ending("cancelled"),
        listed.clone().named("packaged").with_steps(&[("Test", "success"), ("Package", "failure"), UPLOADED]),
        unlisted.clone().named("twice").with_steps(&[("Test", "failure"), ("More tests", "failure"), UPLOADED]),
        unlisted.clone().named("late").with_steps(&[("Test", "failure"), UPLOADED, ("More tests", "failure")]),
        Job::without_evidence().named("shard").with_steps(&[("Set up job", "failure")]),
        unlisted.named("plain").with_steps(&[("Test", "failure"), UPLOADED]),
        listed.named("excused").with_steps(&[("Test", "success"), UPLOADED]).ending("success"),
    ];
    let problems = problems(&shop.triage(shop.pipeline("main", &jobs)));
    let told = [
        "\"slow\" was cancelled or timed out",
        "\"stopped\" was cancelled",
        "\"packaged\" failed in a step",
        "\"twice\" failed in a step",
        "\"late\" failed in a step",
        "\"shard\" never started",
    ];
    assert_has(&problems, &told);
    assert_eq!(problems.lines().count(), told.len(), "{problems}");
}
