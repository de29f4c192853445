//! Proof and verdicts belong to one failure, and come from outside the change.

use super::*;
use crate::scripted::LIST;

fn action(ran: &Ran) -> String {
    ran.failures()[0]["action"].as_str().unwrap().into()
}

fn in_ci(sandbox: &Sandbox, variables: &str, arguments: &[&str]) -> std::process::Output {
    let variables = variables.split(' ').filter_map(|pair| pair.split_once('='));
    sandbox.command(arguments).envs(variables).output().unwrap()
}

#[test]
fn a_verdict_softens_only_the_failures_that_say_the_same() {
    let failed = |why: &str, test: &str| {
        format!(
            "java.lang.IllegalStateException: cart checkout failed for order: {why}\n\tat shop.Checkout.submit(Checkout.java:31)\n\tat shop.CartTest.{test}(CartTest.java:40)"
        )
    };
    let (clash, twice) = (failed("Address already in use", "adds"), failed("customer charged twice", "empties"));
    let both = passed_on_retry(&report(&[("shop.CartTest.adds", &clash), ("shop.CartTest.empties", &twice)]));
    let sandbox = with_history(&".".repeat(60));
    let ran = triage(&sandbox, &both, &["--branch", "main"]);
    let rules: Vec<_> =
        ran.failures().iter().map(|it| format!("{} {}", it["test"], it["rule"]).replace('"', "")).collect();
    assert_eq!(ran.json()["incidents"].as_array().unwrap().len(), 1);
    assert_eq!(rules, ["shop.CartTest.empties unsure-cause", "shop.CartTest.adds rare-flake"]);
    assert!(sandbox.run(&["explain", "adds"]).out.contains("ResourceCollision"));
    assert!(!sandbox.run(&["explain", "empties"]).out.contains("ResourceCollision"));
}

#[test]
fn a_commit_does_not_vouch_for_itself_under_another_name() {
    for (commit, rule) in
        [("abc1234", "only-this-change"), ("abc1234ffff", "only-this-change"), ("def5678", "rare-flake")]
    {
        let (sandbox, retried) = (with_history(&".".repeat(110)), passed_on_retry(&cart(CLASH)));
        triage(&sandbox, &retried, &["--run", "one", "--branch", "a", "--commit", "abc1234", "--at", &hours_ago(1)]);
        assert_eq!(decided(&triage(&sandbox, &retried, &["--commit", commit])).1, rule);
    }
}

#[test]
fn a_run_id_cannot_be_reused_for_another_commit_or_branch() {
    let sandbox = with_history("...");
    for commit in ["abc", ""] {
        let ran = triage(&sandbox, &passed_on_retry(&cart(CLASH)), &["--run", "1", "--commit", commit]);
        assert!(ran.code == 2 && ran.err.contains("a --run of its own"), "{ran:?}");
    }
}

/// Twelve runs of main. `bring_in` breaks the sixth, and `take_out` mends the seventh. Then a branch fails alike.
fn after_a_lone_failure(bring_in: &str, take_out: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", "*.xml");
    sandbox.shell("git init -q -b main; echo ok > Cart.java; git add -A; git commit -qm Start");
    for run in 0..12 {
        sandbox.shell(match run {
            5 => bring_in,
            6 => take_out,
            _ => "echo >> notes; git add -A; git commit -qm Note",
        });
        let report = sandbox.write("r.xml", cart(if run == 5 { CLASH } else { "" }));
        assert_eq!(sandbox.run(&["ingest", report, "--run", &run.to_string(), "--at", &hours_ago(20 - run)]).code, 0);
    }
    action(&triage(&sandbox, &cart(CLASH), &[]))
}

#[test]
fn neither_edits_nor_a_reverted_commit_make_a_flake() {
    let (bug, other) = ("echo bug > Cart.java; git commit -qam Tidy", "echo >> notes; git commit -qam Note");
    assert_eq!(after_a_lone_failure(bug, other), "quarantine");
    assert_eq!(after_a_lone_failure("echo bug > Cart.java", "git checkout -q ."), "block");
    assert_eq!(after_a_lone_failure(bug, "echo ok > Cart.java; git commit -qam Oops"), "block");
    assert_eq!(after_a_lone_failure(bug, &format!("git revert --no-edit HEAD; {other}")), "block");
}

#[test]
fn what_each_ci_says_of_a_fork_a_tag_or_a_guess_is_never_the_base_branch() {
    let (github, gitlab) = ("GITHUB_RUN_ID=1 GITHUB_REF_NAME=main", "CI_PIPELINE_ID=1 CI_COMMIT_REF_NAME=main");
    let buildkite =
        "BUILDKITE_BUILD_ID=1 BUILDKITE_BRANCH=main BUILDKITE_REPO=git@host:acme/shop.git BUILDKITE_PULL_REQUEST_REPO";
    for (variables, branch) in [
        (format!("{github} GITHUB_EVENT_NAME=push"), "main"),
        (format!("{github} GITHUB_EVENT_NAME=workflow_run"), "workflow_run:main"),
        (format!("{github} GITHUB_EVENT_NAME=issue_comment"), "issue_comment:main"),
        (format!("{github} GITHUB_EVENT_NAME=push GITHUB_REF_TYPE=tag"), "tags/main"),
        (
            format!("{github} GITHUB_EVENT_NAME=pull_request GITHUB_HEAD_REF=fix GITHUB_EVENT_PATH=event.json"),
            "guest:fix",
        ),
        (format!("{gitlab} CI_MERGE_REQUEST_SOURCE_PROJECT_ID=4 CI_MERGE_REQUEST_PROJECT_ID=4"), "main"),
        (format!("{gitlab} CI_MERGE_REQUEST_SOURCE_PROJECT_ID=9 CI_MERGE_REQUEST_PROJECT_ID=4"), "9:main"),
        (format!("{gitlab} CI_COMMIT_TAG=main"), "tags/main"),
        (format!("{buildkite}=https://host/acme/shop.git"), "main"),
        (format!("{buildkite}=https://host/guest/shop.git"), "guest:main"),
        ("BUILD_BUILDID=1 SYSTEM_PULLREQUEST_SOURCEBRANCH=main SYSTEM_PULLREQUEST_ISFORK=True".into(), "fork:main"),
        ("CIRCLE_WORKFLOW_ID=1 CIRCLE_BRANCH=pull/4 CIRCLE_PR_USERNAME=guest".into(), "guest:pull/4"),
        ("BUILD_TAG=1 CHANGE_BRANCH=main CHANGE_FORK=guest".into(), "guest:main"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("event.json", r#"{"pull_request": {"head": {"repo": {"id": 2, "owner": {"login": "guest"}}}, "base": {"repo": {"id": 1}}}}"#);
        in_ci(&sandbox, &variables, &["ingest", sandbox.write("r.xml", cart(CLASH))]);
        assert_eq!(
            sandbox.run(&["explain", "adds", "--format", "json"]).json()["failures"][0]["run"]["branch"],
            branch,
            "{variables}"
        );
    }
}

#[test]
fn a_crashed_job_is_red_until_that_very_job_is_retried() {
    let buildkite =
        |step, retries| format!("BUILDKITE_BUILD_ID=1 BUILDKITE_STEP_ID={step} BUILDKITE_RETRY_COUNT={retries}");
    let gitlab = |name, id| format!("CI_PIPELINE_ID=1 CI_JOB_NAME={name} CI_JOB_ID={id}");
    for [crashed, other, retried] in
        [[gitlab("a", 7), gitlab("b", 8), gitlab("a", 9)], [buildkite("a", 0), buildkite("b", 1), buildkite("a", 1)]]
    {
        let sandbox = Sandbox::new();
        for (job, status, red) in [(crashed, "137", 1), (other, "0", 1), (retried, "0", 0)] {
            in_ci(&sandbox, &job, &["ingest", sandbox.write("r.xml", cart("")), "--exit-code", status]);
            assert_eq!(sandbox.run(&["trend", "--format", "json"]).json()["weeks"][0]["red_runs"], red, "{job}");
        }
    }
}

#[test]
fn an_outage_is_no_proof_and_makes_no_test_flaky() {
    for (others, rule, listed) in [(9, "flake", 10), (10, "new-failure", 0)] {
        let sandbox = with_history("..........");
        let ids: Vec<_> =
            (0..others).map(|n| format!("shop.Other{n}Test.loads")).chain(["shop.CartTest.adds".into()]).collect();
        let felled = passed_on_retry(&report(&ids.iter().map(|id| (id.as_str(), CLASH)).collect::<Vec<_>>()));
        record(
            &sandbox,
            "ingest",
            &felled,
            &["--run", "down", "--branch", "main", "--commit", "d", "--at", &hours_ago(4)],
        );
        assert_eq!(
            sandbox.run(&["flakiest", "--at", NOW, "--format", "json"]).json()["tests"].as_array().unwrap().len(),
            listed
        );
        assert_eq!(decided(&triage(&sandbox, &cart(CLASH), &[])).1, rule);
    }
}

#[test]
fn an_entry_stops_covering_a_flake_that_fails_push_after_push() {
    let steady_on_main = format!("{}{}", ".".repeat(40), "x".repeat(10));
    for (main, last) in [("...x......".repeat(5), "made-steady"), (steady_on_main, "listed-but-unwitnessed")] {
        let sandbox = with_history(&main);
        sandbox.write(LIST, "shop.CartTest.adds | * | * | #1 | 2026-06-30 |");
        let push = |n: usize| {
            decided(&triage(&sandbox, &cart(CLASH), &["--run", &format!("push{n}"), "--commit", &format!("p{n}")])).1
        };
        assert_eq!([0, 1, 2].map(push), ["listed-but-unwitnessed", "listed-but-unwitnessed", last]);
    }
}

#[test]
fn a_quiet_repository_looks_further_back_and_a_handful_of_runs_is_never_too_flaky() {
    assert_eq!(decided(&triage(&with_history(".x.."), &cart(CLASH), &[])).1, "flake");
    let (sandbox, weeks_later) = (with_history(&format!(".x{}", ".".repeat(38))), "2026-07-25T12:00:00Z");
    let reason = triage(&sandbox, &cart(CLASH), &["--at", weeks_later]).failures()[0]["reason"].clone();
    assert_eq!(reason, "a proven flake that fails too often to ignore: 4.9% over 41 changes in 37 days");
}

#[test]
fn explain_says_which_thresholds_applied() {
    let shown = with_flake().run(&["explain", "adds"]).out;
    assert!(
        shown.contains("acts from a confidence of 0.7 (the policy's default, not earned by calibration)"),
        "{shown}"
    );
}

#[test]
fn a_job_of_the_base_branch_that_checked_out_another_commit_is_not_the_base() {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", "*.xml");
    sandbox.shell("git init -q -b main; git add -A; git commit -qm Start");
    let job = format!("GITHUB_RUN_ID=1 GITHUB_REF_NAME=main GITHUB_EVENT_NAME=push GITHUB_SHA={}", "a".repeat(40));
    in_ci(&sandbox, &job, &["ingest", sandbox.write("r.xml", cart(CLASH))]);
    let explained = sandbox.run(&["explain", "adds", "--format", "json"]).json();
    assert_eq!(explained["failures"][0]["run"]["branch"], "checkout:main");
}
