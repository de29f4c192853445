//! What a trial finds, and what follows from that.

use serde_json::json;

use super::{Repository, assert_ends, assert_unsettled};
use crate::scripted::{LIST, assert_green, assert_problem, day, junit};

const CLEARED: &str = "unsure-cause";

#[test]
fn a_green_run_costs_nothing() {
    let repository = Repository::new("", "");
    assert_green(&repository.confirm(&[]));
    assert_eq!(repository.runs_of("change"), 1);
}

#[test]
fn a_failure_that_stays_away_is_cleared_without_the_base() {
    let repository = Repository::new("", "0");
    let failure = assert_ends(&repository.confirm(&[]), 0, "flaky", CLEARED);
    assert_eq!(
        (&failure["cleared"], &failure["history"]),
        (&json!(true), &json!("not your change: passed 12 runs in a row here"))
    );
    assert_eq!((repository.runs_of("change"), repository.runs_of("base")), (13, 0));
    let kept = flakeward::gate::folder::read(&[repository.sandbox.path("flakeward-evidence")]);
    assert_ne!(kept.executions[0].trials[0].milliseconds, 0);
}

#[test]
fn one_that_comes_back_needs_the_base_to_fail_twice() {
    let failure = assert_ends(&Repository::new("3 9", "0 2").confirm(&[]), 0, "flaky", CLEARED);
    assert_eq!(failure["history"], "not your change: failed 1 of 17 runs here, and 2 of 10 on main");
    assert_eq!(failure["trial"]["base"], json!({ "runs": 10, "failures": 2 }));
    assert_eq!(Repository::new("3", "0 2 20 30 40 50").confirm(&[]).code, 1);
}

#[test]
fn a_steady_bug_is_the_changes_and_a_broken_base_is_not() {
    let bug = Repository::new("", "all");
    assert_eq!(assert_ends(&bug.confirm(&[]), 1, "introduced", "introduced")["action"], "block");
    assert_eq!(bug.runs_of("change") + bug.runs_of("base"), 5);
    assert_eq!(
        assert_ends(&Repository::new("all", "all").confirm(&[]), 1, "broken-base", "broken-base")["action"],
        "ask"
    );
}

#[test]
fn the_base_has_to_fail_in_the_same_way() {
    let repository = Repository::new("all", "all");
    repository.commit(&[("tests/report-1.txt", &junit(&[("adds", "wrong total"), ("empties", "")]))]);
    assert_unsettled(&repository.confirm(&[]), "in another way");
}

#[test]
fn a_listed_flake_that_the_change_made_steady_is_red() {
    for (base, change, code, finding, rule) in [
        ("5", "all", 1, "introduced", "made-steady"),
        ("all", "all", 0, "broken-base", "listed"),
        ("", "0", 0, "flaky", "listed"),
    ] {
        let repository = Repository::new(base, change);
        repository.commit(&[(LIST, &format!("shop.Cart.adds | * | * | #1 | {} |", day(7)))]);
        assert_ends(&repository.confirm(&[]), code, finding, rule);
        assert_ends(&repository.sandbox.run(&["gate", "flakeward-evidence", "--format", "json"]), code, finding, rule);
    }
}

#[test]
fn a_test_that_the_change_added_is_its_own_and_can_be_repeated_at_the_door() {
    let added = |fails| {
        let repository = Repository::new("", fails);
        repository.commit(&[("tests/Cart.rb", "def adds")]);
        repository
    };
    let at_once = added("0");
    assert_ends(&at_once.confirm(&[]), 1, "introduced", "introduced");
    assert_eq!(at_once.runs_of("change"), 1);
    assert_ends(&added("4").confirm(&["--repeat-new", "5"]), 1, "introduced", "introduced");
    let stable = added("6");
    assert_green(&stable.confirm(&["--repeat-new", "5"]));
    assert_eq!(stable.runs_of("change"), 6);
}

#[test]
fn a_spent_budget_and_a_broken_repeat_are_red() {
    assert_unsettled(&Repository::with("", "0", "[ $run = 0 ] || sleep 60").confirm(&["--budget", "1s"]), "--budget");
    assert_problem(&Repository::with("", "0", "[ $run != 3 ] || kill -9 $$").confirm(&[]), "signal 9");
}

#[test]
fn an_unknown_runner_is_accounted_for_by_the_trials_clean_runs() {
    let repository = Repository::new("", "0");
    repository.commit(&[(".flakeward/config.toml", "")]);
    assert_ends(&repository.confirm(&[]), 0, "flaky", CLEARED);
}

#[test]
fn the_evidence_gives_the_same_decision_and_a_re_run_hides_no_finding() {
    let repository = Repository::new("", "0");
    repository.confirm(&[]);
    let triage = |attempt| {
        repository.sandbox.run(&[
            "triage",
            "flakeward-evidence",
            "--db",
            "other.db",
            "--run",
            "7",
            "--attempt",
            attempt,
            "--format",
            "json",
        ])
    };
    assert_ends(&triage("1"), 0, "flaky", CLEARED);

    let unlucky = Repository::new("", "0 1 2 3");
    assert_ends(&unlucky.confirm(&["--run", "8"]), 1, "introduced", "introduced");
    assert_ends(&unlucky.confirm(&["--run", "8", "--attempt", "2"]), 1, "introduced", "introduced");
}

#[test]
fn a_cleared_flake_is_known_next_time_and_holds_merges_after_two_weeks() {
    let repository = Repository::new("", "0 2");
    let on = |branch, days: i32| {
        repository.reset_counters();
        repository.confirm(&[
            "--run",
            branch,
            "--branch",
            branch,
            "--commit",
            branch,
            "--at",
            &format!("{}T12:00:00Z", day(days)),
        ])
    };
    repository.sandbox.write(super::PRODUCT, "change: 0 ");
    assert_ends(&on("fork:early", -40), 0, "flaky", CLEARED);
    assert_ends(&on("first", -14), 0, "flaky", CLEARED);
    repository.sandbox.write(super::PRODUCT, "change: 0 2 ");
    assert_ends(&on("second", -1), 0, "flaky", CLEARED);
    assert_eq!(repository.runs_of("base"), 0, "the history explains it");
    assert_ends(&on("third", 0), 1, "flaky", "unanswered");
}

#[test]
fn a_history_that_cannot_be_opened_changes_no_decision() {
    let ran = Repository::new("", "0").confirm(&["--db", "tests/data.txt"]);
    assert_ends(&ran, 0, "flaky", CLEARED);
    assert!(ran.out.contains("this run was not recorded"));
}

#[test]
fn a_test_that_only_moved_is_not_new_and_the_docs_requirements_do_not_matter() {
    let repository = Repository::new("0 1", "0 2");
    repository.git("checkout -q main");
    repository.commit(&[("tests/Basket.rb", "def adds")]);
    repository.git("checkout -q feature");
    repository.git("merge -q --no-edit main");
    repository.git("mv tests/Basket.rb tests/Cart.rb");
    repository.commit(&[("docs/requirements.txt", "sphinx==9")]);
    assert_eq!(repository.confirm(&[]).code, 0);
    assert!(repository.runs_of("base") > 0);
}
