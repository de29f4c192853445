//! From reports and history to an action and an exit status.

use super::*;
use crate::scripted::LIST;

#[test]
fn a_rare_flake_is_ignored_but_must_pass() {
    let sandbox = with_rare_flake();
    assert_eq!(decided(&triage(&sandbox, &cart(CLASH), &[])), (1, "rare-flake".into()));
    assert_eq!(decided(&triage(&sandbox, &cart(""), &["--attempt", "2"])), (0, "rare-flake".into()));
    let killed = triage(&sandbox, &cart(""), &["--attempt", "3", "--exit-code", "137"]);
    assert_eq!(decided(&killed), (1, "rare-flake".into()));
}

#[test]
fn a_proposed_line_works_once_it_has_a_ticket() {
    let sandbox = with_flake();
    sandbox.write(".flakeward/config.toml", crate::scripted::DESCRIBED);
    let seen = ["--exit-code", "1", "--log", sandbox.write("log.txt", crate::scripted::summary(&cart(CLASH)))];
    let proposed = triage(&sandbox, &cart(CLASH), &[]);
    assert_eq!(decided(&proposed), (1, "flake".into()));
    let line = proposed.failures()[0]["entry"].as_str().unwrap().to_owned();

    sandbox.write(LIST, &line);
    assert_eq!(decided(&triage(&sandbox, &cart(CLASH), &[])), (1, "flake".into()));
    sandbox.write(LIST, line.replace("<ticket>", "SHOP-1"));
    assert_eq!(decided(&triage(&sandbox, &cart(CLASH), &[])), (1, "listed-but-unwitnessed".into()));
    assert_eq!(decided(&triage(&sandbox, &cart(CLASH), &seen)), (0, "listed".into()));
    assert_eq!(triage(&sandbox, &cart(WRONG_TOTAL), &[&seen[..], &["--run", "next"]].concat()).code, 1);
}

#[test]
fn an_expired_entry_is_remembered_and_a_released_one_is_not() {
    for (released, rule) in [(false, "expired"), (true, "flake")] {
        let sandbox = with_flake();
        let on_main = |run, at| triage(&sandbox, &cart(""), &["--run", run, "--branch", "main", "--at", at]);
        sandbox.write(LIST, "shop.CartTest.adds | * | * | SHOP-1 | 2026-06-19 | shared port");
        on_main("listed", NOW);
        sandbox.write(LIST, "");
        on_main("without", if released { NOW } else { "2026-06-01" });
        assert_eq!(decided(&triage(&sandbox, &cart(CLASH), &["--at", "2026-06-20"])), (1, rule.into()));
    }
}

#[test]
fn an_expired_line_that_was_never_merged_holds_only_its_own_branch() {
    // Only this base, judged both about the entry's time and since its last day, shows that it never had the line.
    for (base, at, elsewhere) in [
        ("main", NOW, [false, false]),
        ("main", "2026-06-16", [true, false]),
        ("main", "2026-05-01", [true, true]),
        ("release", NOW, [true, true]),
    ] {
        let sandbox = with_flake();
        let is_held =
            |run, branch| decided(&triage(&sandbox, &cart(CLASH), &["--run", run, "--branch", branch])).1 == "expired";
        triage(&sandbox, &cart(""), &["--run", "base", "--branch", base, "--base", base, "--at", at]);
        sandbox.write(LIST, "shop.CartTest.adds | * | * | SHOP-1 | 2026-06-17 | shared port");
        assert!(is_held("a", "own"));
        sandbox.write(LIST, "");
        let before = is_held("b", "other");
        triage(&sandbox, &cart(""), &["--run", "later", "--branch", "main", "--commit", "def"]);
        assert_eq!([before, is_held("c", "other")], elsewhere, "{base} at {at}");
        assert!(is_held("d", "own"));
    }
}

#[test]
fn judging_a_run_again_does_not_hide_its_expired_line() {
    let (own, other) =
        ("shop.CartTest.adds | * | * | A-1 | 2026-05-20 | a", "shop.Tax.* | * | * | A-2 | 2026-05-20 | b");
    for (list, branch) in [(own, "refs/pull/4/merge"), (other, "mine"), (other, "refs/pull/4/merge")] {
        let sandbox = with_rare_flake();
        triage(&sandbox, &cart(""), &["--run", "base", "--branch", "main"]);
        sandbox.write(LIST, format!("{own}\n{other}"));
        assert_eq!(decided(&triage(&sandbox, &cart(CLASH), &[])), (1, "expired".into()));
        sandbox.write(LIST, list);
        let again = triage(&sandbox, &cart(""), &["--attempt", "2", "--branch", branch]);
        assert_eq!(decided(&again), (1, "expired".into()), "{list} on {branch}");
    }
}

#[test]
fn a_pass_on_another_commit_is_no_retry() {
    let sandbox = Sandbox::new();
    triage(&sandbox, &cart(CLASH), &[]);
    let ran = triage(&sandbox, &cart(""), &["--attempt", "2", "--commit", "def"]);
    assert!(ran.code == 2 && ran.err.contains("a --run of its own"), "{ran:#?}");
}

#[test]
fn a_retry_of_one_namesake_is_no_proof_later_either() {
    let sandbox = with_history("....");
    let namesakes = report(&[("shop.CartTest.adds", CLASH), ("shop.CartTest.adds", "")]);
    record(&sandbox, "ingest", &namesakes, &["--run", "theirs", "--branch", "theirs"]);
    record(&sandbox, "ingest", &cart(""), &["--run", "theirs", "--branch", "theirs", "--attempt", "2"]);
    assert_eq!(decided(&triage(&sandbox, &cart(CLASH), &[])), (1, "new-failure".into()));
}

#[test]
fn a_job_retried_on_gitlab_is_another_attempt() {
    let mut sandbox = Sandbox::new();
    for (id, trace) in [("11223344556", CLASH), ("11223344999", "")] {
        [("CI_PIPELINE_ID", "7"), ("CI_JOB_NAME", "test"), ("CI_JOB_ID", id)]
            .into_iter()
            .for_each(|(name, value)| sandbox.set_env(name, value));
        let ran = sandbox.run(&["triage", sandbox.write("r.xml", cart(trace)), "--format", "json"]);
        assert_eq!(ran.failures()[0]["outcome"], if trace.is_empty() { "flaky" } else { "failed" });
    }
}

#[test]
fn a_new_failure_blocks_and_a_broken_base_asks() {
    let new = triage(&with_history("......"), &cart(CLASH), &[]);
    assert_eq!((decided(&new), &new.json()["incidents"][0]["new"]), ((1, "new-failure".into()), &true.into()));

    let broken = triage(&with_history("....xx"), &cart(CLASH), &[]);
    assert_eq!((decided(&broken), &broken.json()["incidents"][0]["new"]), ((1, "no-proof".into()), &false.into()));
    assert!(broken.failures()[0]["reason"].as_str().unwrap().ends_with("since commit c4"));
}

#[test]
fn a_run_sees_only_its_past() {
    let ran = triage(&with_flake(), &cart(CLASH), &["--at", &hours_ago(18)]);
    assert_eq!((decided(&ran), &ran.json()["incidents"][0]["new"]), ((1, "new-failure".into()), &true.into()));
}

#[test]
fn a_re_run_does_not_clear_a_product_bug() {
    use crate::verdict::server::{Server, says};
    let mut sandbox = with_rare_flake();
    let server = Server::start(&mut sandbox, says(serde_json::json!({ "cause": "ProductBug", "confidence": 0.1 })));
    assert_eq!(decided(&triage(&sandbox, &cart(CLASH), &["--model", "m"])), (1, "product-bug".into()));

    server.rescript(says(serde_json::json!({ "cause": "ResourceCollision", "confidence": 0.99 })));
    assert_eq!(decided(&triage(&sandbox, &cart(""), &["--model", "m", "--attempt", "2"])), (1, "product-bug".into()));
    let flaky = passed_on_retry(&cart(CLASH));
    assert_eq!(decided(&triage(&sandbox, &flaky, &["--run", "same-commit"])), (1, "product-bug".into()));
    assert_eq!(decided(&triage(&sandbox, &flaky, &["--run", "fixed", "--commit", "def"])), (0, "rare-flake".into()));
}

#[test]
fn an_earlier_shard_keeps_the_run_red() {
    let sandbox = Sandbox::new();
    assert_eq!(record(&sandbox, "ingest", &cart(WRONG_TOTAL), &[]).code, 0);
    let ran = triage(&sandbox, &report(&[("shop.OrderTest.pays", "")]), &[]);
    assert_eq!((ran.code, &ran.json()["summary"]["tests"]), (1, &3.into()));

    assert_eq!(record(&sandbox, "ingest", &cart("")[..70], &["--run", "cut"]).code, 2);
    assert_eq!(triage(&sandbox, &cart(""), &["--run", "cut"]).code, 2);
}

#[test]
fn an_unreadable_report_is_named_and_the_rest_are_judged() {
    let sandbox = Sandbox::new();
    sandbox.write("out/good.xml", cart(CLASH));
    sandbox.write("out/TEST-cut.xml", "<testsuite>\n<testcase name='a'/>\n<testcase");
    let ran = sandbox.run(&["triage", "out"]);
    assert_eq!(ran.code, 2);
    assert!(
        ran.out.contains("TEST-cut.xml") && ran.out.contains("line 3") && ran.out.contains("BindException"),
        "{ran:#?}"
    );
}

#[test]
fn the_repository_overrides_the_policy() {
    let sandbox = with_flake();
    sandbox.write(".flakeward/policy.toml", "\u{feff}[rate]\r\nignore_under = 0.19\r\n");
    assert_eq!(decided(&triage(&sandbox, &cart(CLASH), &[])), (1, "rare-flake".into()));

    sandbox.write(".flakeward/policy.toml", "[rate]\nignore = 0.19");
    let ran = triage(&sandbox, &cart(""), &[]);
    assert!(ran.code == 2 && ran.err.contains("policy.toml") && ran.err.contains("ignore_under"), "{ran:#?}");
}

#[test]
fn the_ci_says_which_run_this_is() {
    let mut sandbox = Sandbox::new();
    let variables =
        [("RUN_ID", "77"), ("SHA", "abc"), ("HEAD_REF", "main"), ("BASE_REF", "main"), ("REF", "refs/pull/9/merge")];
    variables.into_iter().for_each(|(name, value)| sandbox.set_env(&format!("GITHUB_{name}"), value));
    sandbox.run(&["ingest", sandbox.write("first.xml", cart(CLASH))]);
    sandbox.set_env("GITHUB_RUN_ATTEMPT", "2");
    let ran = sandbox.run(&["triage", sandbox.write("second.xml", cart("")), "--branch", "main", "--format", "json"]);
    assert_eq!(
        decided(&ran),
        (1, "only-this-change".into()),
        "a pull request from a branch called main is not the base"
    );
    let run = &sandbox.run(&["explain", "adds", "--format", "json"]).json()["failures"][0]["run"];
    assert_eq!((&run["id"], &run["commit"], &run["pull_request"]), (&"77".into(), &"abc".into(), &9.into()));
}
