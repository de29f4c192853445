//! What a run leads to: the check, the comment, issues, the list's pull request and a re-run.

use itertools::Itertools;
use serde_json::json;

use super::assert_has;
use super::shop::*;

#[test]
fn a_clean_pull_request_gets_a_check_and_no_comment() {
    let shop = Shop::new(&[]);
    let pull = shop.open_pull("change", &[]);
    let linter = Job { steps: vec!["Lint"], ..Job::without_evidence() }.named("lint");
    let ran = shop.triage(shop.pipeline("change", &[Job::passes(), linter]));
    assert_eq!((ran.code, shop.check(), shop.said_on(pull).len()), (0, "success".into(), 0));
    assert_eq!(shop.state().checks[0]["name"], "flakeward (CI)");
}

#[test]
fn a_run_that_waits_for_approval_is_left_alone() {
    let shop = Shop::new(&[]);
    shop.open_pull("stranger:change", &[]);
    let run = shop.pipeline("stranger:change", &[]);
    shop.state().run(run)["conclusion"] = "action_required".into();
    assert_eq!((shop.triage(run).code, shop.writes()), (0, 0));
    shop.rerun(run, &[Job::passes()]);
    assert_eq!((shop.triage(run).code, shop.check()), (0, "success".into()));
}

#[test]
fn a_test_job_without_evidence_is_a_problem_until_that_job_has_run_again() {
    let shop = Shop::new(&[]);
    let pull = shop.open_pull("change", &[]);
    let run = shop.pipeline("change", &[Job::passes().named("shard 1"), Job::without_evidence().named("shard 2")]);
    assert_has(&problems(&shop.triage(run)), &["\"shard 2\" ended without evidence"]);
    shop.rerun(run, &[Job::passes().named("shard 1")]);
    assert_eq!((shop.triage(run).code, shop.check()), (1, "failure".into()));
    shop.rerun(run, &[Job::passes().named("shard 2")]);
    assert_eq!((shop.triage(run).code, shop.check()), (0, "success".into()));
    assert_has(&shop.verdict_on(pull), &["green"]);
    assert_eq!(shop.state().checks.len(), 1);
}

#[test]
fn no_job_that_may_hold_tests_passes_unseen() {
    let shop = Shop::new(&[(CONFIG, "[github]\ntest-jobs = ['e2e *']")]);
    let bare = |name, steps| Job { steps, ..Job::without_evidence() }.named(name);
    let jobs = [
        Job::passes(),
        Job::without_evidence().named("forgot").ending("success"),
        Job::passes().named("crashed later").ending("failure"),
        bare("e2e linux", vec!["Test"]).ending("success"),
        bare("queued", vec![]).ending("cancelled"),
    ];
    let ran = shop.triage(shop.pipeline("main", &jobs));
    let told =
        ["\"forgot\" left no", "\"crashed later\" failed, but", "\"e2e linux\" left no", "\"queued\" never started"];
    assert_has(&problems(&ran), &told);

    let built = bare("build", vec!["Build"]);
    let skipped = bare("test", vec![]).ending("skipped");
    let broken = shop.triage(shop.pipeline("main", &[built.clone(), skipped.clone()]));
    assert_has(&problems(&broken), &["no job left any evidence"]);
    assert_eq!(shop.triage(shop.pipeline("main", &[built.clone().ending("success")])).code, 1);
    shop.commit("main", &[]);
    assert_eq!(shop.triage(shop.pipeline("main", &[built.ending("success"), skipped])).code, 0);
    assert_eq!(shop.check(), "neutral");
}

#[test]
fn an_artifact_may_be_named_after_its_job_and_hold_a_plain_report() {
    let shop = Shop::new(&[]);
    let job = Job { artifact: Some(report(&[("adds", WRONG)]).into()), ..Job::without_evidence() };
    let run = shop.pipeline("main", &[job.named("test (Linux, 21)")]);
    shop.state().artifacts.get_mut(&run).unwrap()[0]["name"] = "flakeward-1-test-linux-21".into();
    let ran = shop.triage(run);
    assert_eq!((problems(&ran), rule(&ran)), (String::new(), "no-proof".into()));
}

#[test]
pub fn a_rare_flake_is_run_again_once_and_has_to_pass() {
    let shop = Shop::settled(&[QUICK_TO_IGNORE]);
    shop.on_main(Job::flakes().ending("success"));
    let pull = shop.open_pull("change", &[]);
    let reruns = || shop.state().wire.log.iter().filter(|call| call.path.ends_with("rerun-failed-jobs")).count();

    let run = shop.pipeline("change", &[Job::fails(PORT)]);
    assert_eq!((shop.triage(run).code, reruns()), (1, 1));
    assert_has(&shop.verdict_on(pull), &["being run again"]);
    assert_has(&shop.triage(run).err, &["has not finished"]);

    // The first attempt's evidence was stored before the re-run could make it unreachable.
    shop.state().artifacts.clear();
    shop.finish(run, &[Job::passes()]);
    let ran = shop.triage(run);
    assert_eq!((ran.code, &ran.failures()[0]["outcome"], shop.check()), (0, &json!("flaky"), "success".into()));

    shop.open_pull("unlucky", &[]);
    let run = shop.pipeline("unlucky", &[Job::fails(PORT)]);
    shop.triage(run);
    shop.finish(run, &[Job::fails(PORT)]);
    assert_eq!((shop.triage(run).code, reruns()), (1, 2));

    shop.open_pull("crashed", &[]);
    let ran = shop.triage(shop.pipeline("crashed", &[Job::flakes(), Job::without_evidence().named("other")]));
    assert_eq!((rule(&ran), reruns()), ("rare-flake".into(), 2));
}

#[test]
fn the_worker_can_wait_for_its_own_rerun() {
    let shop = Shop::settled(&[QUICK_TO_IGNORE]);
    let run = shop.pipeline("main", &[Job::flakes()]);
    let mut worker = shop.command(&["triage", "--run", &run.to_string(), "--wait", "1"]);
    let mut worker = worker.stdout(std::process::Stdio::null()).spawn().unwrap();
    while shop.state().run(run)["run_attempt"] == 1 {
        assert!(worker.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    shop.finish(run, &[Job::without_evidence()]);
    assert_eq!((worker.wait().unwrap().code(), shop.check()), (Some(1), "failure".into()));
}

#[test]
fn a_bug_outlives_a_rerun_and_gets_an_issue_once_it_is_not_one_changes_own() {
    let shop = Shop::settled(&[]);
    let pull = shop.open_pull("change", &[(SOURCE, &cart_test("cart.discount();"))]);
    let run = shop.pipeline("change", &[Job::fails(BUG)]);
    assert_eq!(rule(&shop.triage(run)), "product-bug");
    assert!(shop.issues().is_empty());
    shop.on_main(Job::fails(BUG));
    assert_has(shop.issues()[0]["title"].as_str().unwrap(), &["Bug: shop.CartTest.adds"]);

    shop.rerun(run, &[Job::passes()]);
    let ran = shop.triage(run);
    assert_eq!((ran.code, rule(&ran)), (1, "product-bug".into()));

    let explained = shop.say("maintainer", pull, "/flakeward explain");
    assert_has(&explained, &["ubuntu-24.04", "## Test body", "-    new Server(8080).start();\n+    cart.discount();"]);
}

#[test]
pub fn a_broken_base_has_one_issue_that_names_the_first_bad_commit_and_reopens() {
    let shop = Shop::settled(&[]);
    let first_bad = shop.commit("main", &[]);
    shop.test("main", Job::fails(WRONG));
    assert!(shop.issues().is_empty(), "one failure may be a flake");
    shop.on_main(Job::fails(WRONG));
    let (issue, body) = shop.the_issue();
    assert_has(&body, &["@owner @left @acme/cart", &format!("/commit/{first_bad}")]);

    // Closed as fixed, it is not reopened by a branch that is merely behind, and is found without its label.
    shop.state().close(issue, "completed");
    shop.state().issue(issue)["labels"] = json!([]);
    shop.open_pull("behind", &[]);
    shop.test("behind", Job::fails(WRONG));
    assert_eq!(shop.issues()[0]["state"], "closed");
    shop.on_main(Job::fails(WRONG));
    assert_eq!((shop.the_issue().0, &shop.issues()[0]["state"]), (issue, &json!("open")));
    assert_has(&shop.said_on(issue).into_iter().exactly_one().unwrap(), &["This is back"]);

    shop.state().close(issue, "not_planned");
    shop.on_main(Job::fails(WRONG));
    assert_eq!(shop.issues()[0]["state"], "closed");
}

#[test]
fn an_owner_is_asked_once() {
    let shop = Shop::settled(&[(".flakeward/policy.toml", "[confidence]\nact = 1.0\nfix = 1.0")]);
    let pull = shop.open_pull("change", &[]);
    assert_eq!(rule(&shop.test("change", Job::flakes())), "only-this-change");
    assert_has(&shop.verdict_on(pull), &["@owner @left @acme/cart: is this failure a flake"]);
    assert!(shop.issues().is_empty());
    for _ in 0..2 {
        assert_eq!(rule(&shop.on_main(Job::flakes())), "unsure-cause");
    }
    let (issue, body) = shop.the_issue();
    assert_has(&body, &["what should happen to this failure?"]);
    assert!(shop.said_on(issue).is_empty());
}

#[test]
fn issues_and_quarantines_are_capped() {
    let shop = Shop::new(&[QUICK_TO_QUARANTINE, (CONFIG, "[github]\nnew-issues-a-day = 2\nmost-quarantined = 1")]);
    let failures = [
        ("adds", PORT),
        ("totals", "java.net.UnknownHostException: payments.example.com"),
        ("ships", "java.io.IOException: No space left on device"),
    ];
    let mut passing = report(&[]);
    passing.insert_str(passing.find("<testcase").unwrap(), r#"<testcase classname="shop.CartTest" name="ships"/>"#);
    shop.on_main(Job::tests(&[passing.clone()]));
    let run = shop.pipeline("main", &[Job::tests(&[report(&failures), passing])]);
    for _ in 0..2 {
        assert_eq!(shop.triage(run).failures().iter().map(|it| &it["rule"]).collect_vec(), ["flake"; 3]);
        assert_eq!((shop.issues().len(), shop.read(LIST_BRANCH, LIST).matches("shop.").count()), (2, 1));
    }
    assert_has(&shop.sandbox.read("summary.md"), &["1 incident got no issue"]);
    shop.pass_days(1);
    shop.triage(run);
    assert_eq!(shop.issues().len(), 3);
}

#[test]
fn where_pull_requests_are_forbidden_the_line_goes_in_the_issue() {
    let shop = Shop::settled(&[QUICK_TO_QUARANTINE]);
    shop.state().allows_pulls = false;
    let run = shop.pipeline("main", &[Job::flakes()]);
    assert_eq!([shop.triage(run).code, shop.triage(run).code], [1, 1]);
    let said = shop.said_on(shop.the_issue().0).into_iter().exactly_one().unwrap();
    assert_has(&said, &["Allow GitHub Actions to create", "shop.CartTest.adds | linux | v2-", "| #1 |"]);

    shop.state().allows_pulls = true;
    shop.worker(&["sync"]);
    assert!(shop.rolling_pull().is_some());
}

#[test]
fn the_rolling_pull_request_follows_the_list_and_takes_no_for_an_answer() {
    let shop = Shop::settled(&[QUICK_TO_QUARANTINE]);
    shop.on_main(Job::flakes());
    let (pull, by_hand) =
        (shop.rolling_pull().unwrap(), "# ours\nshop.Tax.* | * | * | SHOP-1 | 2027-02-01 | by hand\n");
    shop.commit("main", &[(LIST, by_hand)]);
    let other = [report(&[("totals", "java.io.IOException: No space left on device")]), report(&[])];
    shop.on_main(Job::tests(&other));
    assert_has(&shop.read(LIST_BRANCH, LIST), &[by_hand, "CartTest.adds", "CartTest.totals"]);
    assert_eq!(shop.rolling_pull(), Some(pull));

    shop.state().close(pull, "not_planned");
    assert_eq!(rule(&shop.on_main(Job::flakes())), "flake");
    assert_eq!(shop.rolling_pull(), None);
}

#[test]
fn a_superseded_commit_gets_its_check_and_nothing_else() {
    let shop = Shop::settled(&[]);
    let pull = shop.open_pull("change", &[]);
    let stale = shop.pipeline("change", &[Job::fails(WRONG)]);
    let head = shop.commit("change", &[]);
    assert_eq!((shop.triage(stale).code, shop.said_on(pull).len()), (1, 0));
    assert_ne!(shop.state().checks.last().unwrap()["head_sha"], head);

    // A late verdict on an older run of the same commit does not cover the newer one's.
    let [older, newer] = [Job::passes(), Job::fails(WRONG)].map(|job| shop.pipeline("change", &[job]));
    assert_eq!([shop.triage(newer).code, shop.triage(older).code], [1, 1]);
    assert_eq!(shop.check(), "failure");
    assert_has(&shop.verdict_on(pull), &["flakeward: red"]);
}

#[test]
pub fn workflows_and_the_merge_queue_share_the_one_comment() {
    let shop = Shop::settled(&[]);
    let pull = shop.open_pull("change", &[]);
    let nightly = shop.pipeline("change", &[Job::flakes()]);
    shop.state().run(nightly)["workflow_id"] = 2.into();
    shop.triage(nightly);

    let branch = format!("gh-readonly-queue/main/pr-{pull}-0123abc");
    let queued_commit = shop.commit(&branch, &[]);
    let queued = shop.pipeline(&branch, &[Job::flakes()]);
    shop.state().run(queued)["event"] = "merge_group".into();
    assert_eq!(rule(&shop.triage(queued)), "only-this-change", "a change cannot vouch for its own turn in the queue");
    let check = shop.state().checks.last().unwrap().clone();
    assert_eq!((&check["name"], &check["head_sha"]), (&json!("flakeward (CI)"), &json!(queued_commit)));

    shop.test("change", Job::passes());
    let comment = shop.verdict_on(pull);
    assert_has(&comment, &["[Nightly]", "merge group of"]);
    assert_eq!(comment.matches("## flakeward: red").count(), 2);
}

#[test]
fn a_dry_run_prints_every_write_and_makes_none() {
    let shop = Shop::settled(&[QUICK_TO_QUARANTINE]);
    shop.open_pull("first", &[]);
    shop.test("first", Job::flakes());
    shop.open_pull("second", &[]);
    let run = shop.pipeline("second", &[Job::flakes()]);
    let everything = || (shop.writes(), shop.state().remote.git(&["for-each-ref"], b""));
    let before = everything();
    let ran = shop.worker(&["triage", "--run", &run.to_string(), "--dry-run"]);
    let writes = [
        "PUSH flakeward/history",
        "/check-runs\n",
        "/issues\n",
        "PUSH flakeward/quarantine",
        "/pulls\n",
        "/comments\n",
    ];
    assert_has(&ran.out, &writes);
    assert_eq!((ran.code, everything()), (1, before));
}
