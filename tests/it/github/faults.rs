//! A GitHub that is slow, limited or down, and a worker that is killed or has a twin.

use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use itertools::Itertools;

use super::assert_has;
use super::shop::*;
use crate::fake::{Fault, Trouble};

/// A run that leads to every kind of write, and its pull request.
fn eventful() -> (Shop, u64, u64) {
    let shop = Shop::settled(&[QUICK_TO_QUARANTINE]);
    shop.open_pull("first", &[]);
    shop.test("first", Job::flakes());
    let pull = shop.open_pull("second", &[]);
    let run = shop.pipeline("second", &[Job::flakes()]);
    (shop, run, pull)
}

#[track_caller]
fn assert_one_of_everything(shop: &Shop, pull: u64) {
    let open = shop.issues().into_iter().filter(|issue| issue["state"] == "open").exactly_one().unwrap();
    assert_has(&shop.verdict_on(pull), &[&format!("Tracked in #{}", open["number"])]);
    assert_eq!(shop.read(LIST_BRANCH, LIST).matches("CartTest.adds").count(), 1);
    assert!(shop.rolling_pull().is_some());
    assert_eq!(shop.state().remote.files(HISTORY, "runs").len(), 3);
}

fn strike(shop: &Shop, request: &'static str, times: usize, trouble: Trouble) {
    shop.state().wire.faults.push(Fault(request, times, trouble));
}

#[test]
fn killed_at_each_write_and_run_again_it_leaves_one_of_everything() {
    let (shop, run, pull) = eventful();
    // Each life gets one write further: it dies just before that write, and the next dies just after it.
    let mut deaths = 0;
    for applies in [false, true].into_iter().cycle() {
        let (halted, has_halted) = mpsc::channel();
        // The check is written again in every life once it exists.
        shop.state().wire.faults =
            vec![Fault("", 1, Trouble::Halt { after: usize::from(deaths >= 2), applies, halted })];
        let mut worker = shop.command(&["triage", "--run", &run.to_string()]).stdout(Stdio::null()).spawn().unwrap();
        while has_halted.recv_timeout(Duration::from_millis(10)).is_err() && worker.try_wait().unwrap().is_none() {}
        if worker.try_wait().unwrap().is_some() {
            break;
        }
        worker.kill().and_then(|()| worker.wait()).unwrap();
        deaths += 1;
        assert!(deaths <= 8, "the check, the issue, the pull request and the comment are four writes");
    }
    assert_eq!((deaths, shop.issues().len(), shop.state().checks.len()), (8, 1, 3));
    assert_one_of_everything(&shop, pull);
}

#[test]
fn a_write_whose_answer_is_lost_is_not_made_twice() {
    let (shop, run, pull) = eventful();
    for request in [
        "POST /repos/acme/shop/check-runs",
        "POST /repos/acme/shop/issues/",
        "POST /repos/acme/shop/issues",
        "POST /repos/acme/shop/pulls",
    ] {
        strike(&shop, request, 1, Trouble::LostReply);
    }
    assert_eq!((shop.triage(run).code, shop.issues().len(), shop.state().checks.len()), (1, 1, 3));
    assert_one_of_everything(&shop, pull);
    assert!(shop.state().wire.faults.iter().all(|Fault(_, left, _)| *left == 0));
}

#[test]
fn workers_that_race_leave_one_of_everything() {
    let (shop, run, pull) = eventful();
    let start = || shop.command(&["triage", "--run", &run.to_string()]).stdout(Stdio::null()).spawn().unwrap();
    for mut worker in [start(), start(), start()] {
        assert_eq!(worker.wait().unwrap().code(), Some(1));
    }
    assert_one_of_everything(&shop, pull);
}

#[test]
pub fn a_second_copy_of_the_comment_is_removed() {
    let shop = Shop::new(&[]);
    let pull = shop.open_pull("change", &[]);
    let run = shop.pipeline("change", &[Job::fails(WRONG)]);
    shop.triage(run);
    let copy = shop.verdict_on(pull);
    shop.state().add_comment(super::fake::BOT, pull, &copy);
    shop.triage(run);
    assert_eq!(shop.said_on(pull).len(), 1);
}

#[test]
fn when_issues_cannot_be_listed_none_is_opened() {
    let (shop, run, pull) = eventful();
    strike(&shop, "GET /repos/acme/shop/issues?", usize::MAX, Trouble::Answer(500, "", vec![]));
    let ran = shop.triage(run);
    assert_eq!((ran.code, shop.issues().len(), shop.check()), (2, 0, "failure".into()));
    assert_has(&ran.err, &["cannot list the existing issues"]);
    assert_has(&shop.verdict_on(pull), &["flakeward: red"]);
}

#[test]
fn limits_are_waited_out_and_refusals_are_not() {
    let shop = Shop::new(&[]);
    let run = shop.pipeline("main", &[Job::passes()]);
    let spent = |reset: i64| vec![("x-ratelimit-remaining", "0".into()), ("x-ratelimit-reset", reset.to_string())];
    let now = jiff::Timestamp::now().as_second();
    strike(&shop, "/artifacts", 2, Trouble::Answer(503, "", vec![]));
    strike(&shop, "/jobs", 1, Trouble::Answer(403, "API rate limit exceeded", spent(now)));
    strike(&shop, "POST", 1, Trouble::Answer(429, "secondary rate limit", vec![("retry-after", "0".into())]));
    assert_eq!((shop.triage(run).code, shop.check()), (0, "success".into()));

    for (trouble, said) in [
        (Trouble::Answer(403, "API rate limit exceeded", spent(now + 3000)), "rate limit is used up"),
        (Trouble::Answer(403, "Resource not accessible by integration", vec![]), "not accessible"),
    ] {
        strike(&shop, "", 1, trouble);
        let ran = shop.triage(run);
        assert_eq!(ran.code, 2);
        assert_has(&ran.err, &[said]);
    }
}

#[test]
fn a_github_that_stays_down_gives_exit_2() {
    for trouble in [Trouble::Answer(502, "", vec![]), Trouble::Silence] {
        let shop = Shop::new(&[]);
        strike(&shop, "", usize::MAX, trouble);
        let ran = shop.worker(&["triage", "--run", "1", "--github-timeout", "1"]);
        assert_eq!(ran.code, 2);
        assert_has(&ran.err, &["GitHub is not answering"]);
        assert!(shop.state().wire.requests <= 5);
    }
}

#[test]
pub fn an_artifact_that_cannot_be_read_is_named() {
    let shop = Shop::new(&[]);
    let cut_off = Job { artifact: Some(zip("a.flakeward.json", br#"{"format":1,"exec"#)), ..Job::without_evidence() };
    let jobs = ["expired", "gone", "altered", "huge", "fine"].map(|name| Job::passes().named(name));
    let run = shop.pipeline("main", &[&jobs[..], &[cut_off]].concat());
    {
        let mut state = shop.state();
        let artifacts = state.artifacts.get_mut(&run).unwrap();
        artifacts[0]["expired"] = true.into();
        artifacts[2]["digest"] = "sha256:00".into();
        artifacts[3]["size_in_bytes"] = (1u64 << 30).into();
        let gone = format!("/{}", artifacts[1]["id"]);
        state.wire.blobs.remove(&gone);
    }
    let ran = shop.triage(run);
    assert_eq!((ran.code, shop.check()), (2, "failure".into()));
    let problems = problems(&ran);
    assert_has(&problems, &["checksum", "over 512 MiB", "/a.flakeward.json: the evidence is cut off"]);
    let named = problems.lines().filter_map(|problem| problem.split([':', '/']).next()).unique();
    assert_eq!((problems.matches("has expired").count(), named.count()), (2, 5));
    assert!(problems.lines().all(|problem| problem.starts_with("flakeward-1-")), "{problems}");
}

#[test]
fn a_fault_in_flakeward_leaves_no_success_standing() {
    for (settings, conclusion) in [("rerun = 1", "failure"), ("observe = true\nrerun = 1", "neutral")] {
        let shop = Shop::new(&[]);
        let run = shop.pipeline("main", &[Job::passes()]);
        assert_eq!((shop.triage(run).code, shop.check()), (0, "success".into()));
        shop.commit("main", &[(CONFIG, settings)]);
        shop.rerun(run, &[Job::fails(WRONG)]);
        assert_eq!((shop.triage(run).code, shop.check()), (2, conclusion.into()));
        assert_eq!(shop.state().checks[0]["output"]["title"], "Could not judge this run");
    }
}

#[test]
fn a_fault_after_the_verdict_leaves_the_verdict() {
    let shop = Shop::new(&[]);
    shop.open_pull("change", &[]);
    strike(&shop, "/comments?", usize::MAX, Trouble::Answer(403, "Resource not accessible by integration", vec![]));
    assert_eq!((shop.test("change", Job::passes()).code, shop.check()), (2, "success".into()));
}

#[test]
#[cfg(unix)]
fn evidence_whose_push_is_refused_is_pushed_again() {
    use std::os::unix::fs::PermissionsExt;

    let shop = Shop::new(&[]);
    let hooks = std::path::Path::new(shop.state().remote.url().trim_start_matches("file://")).join("hooks");
    std::fs::create_dir(&hooks).unwrap();
    std::fs::write(hooks.join("pre-receive"), "#!/bin/sh\nrm \"$0\"\nexit 1\n").unwrap();
    std::fs::set_permissions(hooks.join("pre-receive"), PermissionsExt::from_mode(0o755)).unwrap();
    assert_eq!((shop.test("main", Job::passes()).code, shop.check()), (2, "failure".into()));
    assert_eq!(shop.state().remote.files(HISTORY, "runs").len(), 1);
}

#[test]
fn a_check_that_another_app_made_is_followed_by_a_new_one() {
    let shop = Shop::new(&[]);
    let run = shop.pipeline("main", &[Job::passes()]);
    shop.triage(run);
    strike(&shop, "PATCH /repos/acme/shop/check-runs", 1, Trouble::Answer(403, "Invalid app_id", vec![]));
    shop.rerun(run, &[Job::without_evidence()]);
    assert_eq!((shop.triage(run).code, shop.check()), (1, "failure".into()));
    shop.rerun(run, &[Job::passes()]);
    assert_eq!((shop.triage(run).code, shop.check()), (0, "success".into()));
    assert_eq!(shop.state().checks.len(), 2);
}

#[test]
fn a_second_issue_that_a_killed_worker_left_is_closed() {
    let (shop, run, pull) = eventful();
    shop.triage(run);
    let (first, body) = shop.the_issue();
    let copy = shop.state().add_issue(super::fake::BOT, "copy", &body);
    shop.triage(run);
    assert_eq!(shop.state().issue(copy)["body"], format!("Duplicate of #{first}."));
    assert_one_of_everything(&shop, pull);
}

#[test]
fn a_section_that_another_worker_overwrote_is_put_back_but_not_for_ever() {
    let shop = Shop::new(&[]);
    let pull = shop.open_pull("change", &[]);
    shop.test("change", Job::fails(WRONG));
    for (workflow, losses, is_shown) in [(2, 2, true), (3, usize::MAX, false)] {
        // To the worker, an edit that was undone at once is one that succeeded and changed nothing.
        strike(&shop, "PATCH /repos/acme/shop/issues/comments", losses, Trouble::Answer(200, "", vec![]));
        let run = shop.pipeline("change", &[Job::fails(WRONG)]);
        shop.state().run(run)["workflow_id"] = workflow.into();
        assert_eq!(shop.triage(run).code, 1);
        assert_eq!(shop.verdict_on(pull).contains(&format!("\"workflow\":{workflow}")), is_shown);
    }
    assert_has(&shop.verdict_on(pull), &["\"workflow\":1"]);
}
