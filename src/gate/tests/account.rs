//! A runner's totals against its reports.

use super::*;

#[test]
fn every_failure_that_the_runner_counted_has_to_be_in_a_report() {
    for (command, code, log) in ORDINARY {
        for code in [code, 0] {
            let twice = problems(&one_failure(), &observed(command, code, &log.repeat(2)));
            assert!(twice.contains("counted 2 failures, but the reports hold 1"), "{command}: {twice}");
        }
    }
    // One test that fails and then errs in its teardown is two failures to pytest; retries are none to Maven.
    let (two_tries, log) = (report(&[(Outcome::Failed, 2)]), "1 failed, 1 error in 0.01s");
    assert_eq!(problems(&two_tries, &observed("", 1, log)), "");
    assert!(problems(&two_tries, &observed("mvn test", 1, &MAVEN.repeat(2))).contains("counted 2"));
}

#[test]
fn every_test_has_to_be_in_both_the_totals_and_the_reports() {
    use Outcome::{Failed, Passed, Skipped};
    for (command, code, log) in ORDINARY {
        let after = |outcomes: &[_]| problems(&report(outcomes), &observed(command, code, log));
        assert_ne!(after(&[(Failed, 1)]), "", "{command}");
        assert_ne!(after(&[(Failed, 1), (Failed, 1)]), "", "{command}");
        assert_eq!(after(&[(Failed, 1), (Passed, 0), (Skipped, 0)]), "", "{command}");
        let omits_passes = ["gradle", "nextest", "go test"].iter().any(|name| command.contains(name));
        assert_eq!(after(&[(Failed, 1), (Passed, 0), (Passed, 0)]).is_empty(), omits_passes, "{command}");
    }
    let with_todo = observed("jest", 1, "Tests: 1 failed, 1 todo, 2 total");
    assert_eq!([one_failure(), report(&[(Failed, 1)])].map(|reports| problems(&reports, &with_todo)), ["", ""]);
    // pytest counts an error in a teardown beside the test's pass, and one in a set-up alone.
    for log in ["2 passed, 1 error in 0.01s", "1 passed, 1 error in 0.01s"] {
        assert_eq!(problems(&one_failure(), &observed("", 1, log)), "");
    }
    // A runner in which nothing failed need not report, and cannot explain the status.
    assert_eq!(problems(&one_failure(), &observed("", 1, &format!("9 passed in 0.01s\n{JEST}"))), "");
    assert!(problems(&one_failure(), &observed("", 1, "2 passed in 0.01s")).contains("counted 0 failures"));
}

#[test]
fn a_described_runner_is_held_to_its_summary() {
    let after = |settings: &str, code, log: &str| {
        let config = Config::parse(&format!("failure-exit-codes = [8]\n{settings}")).unwrap();
        let observed =
            Observed { log: Log::read(log.as_bytes(), config.log_rules()).ok(), ..observed("./ci.sh", code, "") };
        let reports = report(&[
            (Outcome::Failed, 1),
            (Outcome::Passed, 0),
            (Outcome::Skipped, 0),
            (Outcome::Skipped, 0),
            (Outcome::Skipped, 0),
        ]);
        inspect(&reports, &observed, &config)
            .into_problems()
            .into_iter()
            .map(|problem| problem.text)
            .collect::<String>()
    };
    let described = r"runner.summary = '^Ran (?<tests>[\d,]+)(?:, (?<skipped>\d+) skipped)?(?:, (?<unrun>\d+) left)?$|^Failed (?<failed>\d+)'";
    for (code, log) in [
        (1, "Ran 2\nFailed 1"),
        (8, "Ran 5\nFailed 1"),
        (1, "Ran 5, 3 skipped\nFailed 1"),
        (1, PYTEST),
        (1, "= test session starts =\nRan 2\nFailed 1"),
    ] {
        assert_eq!(after(described, code, log), "", "{log}");
    }
    for (settings, code, log, why) in [
        ("", 8, "Ran 2\nFailed 1", "does not know its runner"),
        (described, 1, "Done", "no line of its output matches"),
        (described, 9, "Ran 2\nFailed 1", "does not list that status"),
        (described, 1, "Ran 1,003\nFailed 1", "counted 1003 tests"),
        (described, 1, "Ran 3\nFailed 1", "counted 3 tests"),
        (described, 1, "Ran 1\nFailed 1", "counted 1 test,"),
        (described, 1, "Ran 5, 0 skipped\nFailed 1", "counted 5 tests"),
        (described, 1, "Ran 2", "counted 0 failures"),
        (described, 1, "Ran 2\nFailed 2", "counted 2 failures"),
        (described, 1, "Ran 2, 4 left\nFailed 1", "left 4 tests unrun"),
    ] {
        assert!(after(settings, code, log).contains(why), "{log}: {}", after(settings, code, log));
    }
}

#[test]
fn each_runner_has_its_own_ways_of_losing_a_failure() {
    let then = |log: &str, line: &str| format!("{log}{line}\n");
    for (command, code, log, why) in [
        ("dotnet test", 1, then(DOTNET, "/s/A.cs(3,5): error xUnit2013: no [/s/A.csproj]"), "did not build"),
        ("dotnet test", 1, then(DOTNET, "/s/A.csproj : error : no"), "did not build"),
        ("dotnet test", 1, then(DOTNET_NORMAL, "WARNING: Overwriting results file: r.trx"), "replaced"),
        ("dotnet test", 1, then(DOTNET_NORMAL, "Test run for /s/B.dll (net10.0)"), "for 1 test program"),
        ("dotnet test", 2, then(PLATFORM, "Exit code: 134"), "crashed"),
        ("dotnet test", 2, then(PLATFORM, "  error: 1"), "1 error outside any test"),
        ("npx cypress run", 1, CYPRESS.replace("  -  ", "  2"), "left 2 tests unrun"),
        ("npx cypress run --posix-exit-codes", 2, CYPRESS.into(), "status 2"),
        ("./gradlew cAT --continue", 1, ANDROID.replace("2 tests", "4 tests"), "left 2 tests unrun"),
        ("./gradlew cAT --continue", 1, then(ANDROID, "Test run failed to complete. Process crashed."), "crashed"),
        (
            "bazel test //...",
            3,
            "//a:b   NO STATUS\nExecuted 1 out of 2 tests: 1 fails locally and 1 was skipped.".into(),
            "left 1 test unrun",
        ),
        ("bazel test //...", 1, then(PYTEST, "Executed 1 out of 1 test: 1 fails locally."), "which Bazel does not use"),
        ("npm test", 1, then(JEST, "> npm run unit && npm run e2e"), "each command"),
        ("sh -c 'npm run unit && npm run e2e'", 1, JEST.into(), "each command"),
        ("npm test -ws", 1, then(JEST, "npm error workspace a\nnpm error workspace b"), "counted 2 failures"),
        ("npm test", 1, "> mocha --bail".into(), "drop --bail"),
        ("jest", 1, then(JEST, "Node.js v20.20.2"), "Node died"),
        ("pytest", 1, then(PYTEST, "  File \"/x/_pytest/config/__init__.py\", line 9, in console_main"), "died after"),
        ("phpunit", 1, "F\nTests: 2, Assertions: 2, Failures: 1.".into(), "closing summary"),
    ] {
        let found = problems(&one_failure(), &observed(command, code, &log).with_settings_in("no folder".as_ref()));
        assert!(found.contains(why), "{log}: {found}");
    }
    let folder = tempfile::tempdir().unwrap();
    let scripted = |status| {
        observed("npm test", status, &format!("> shop@1.0 test\n> npm run build && jest\n{JEST}"))
            .with_settings_in(folder.path())
    };
    assert_eq!(problems(&one_failure(), &scripted(1)), "");
    std::fs::write(folder.path().join("package.json"), r#"{"scripts": {"posttest": "eslint ."}}"#).unwrap();
    assert!(problems(&one_failure(), &scripted(1)).contains("posttest"));
    assert_eq!(problems(&one_failure(), &scripted(0)), "");
    // Such a line means nothing where its runner did not run.
    assert_eq!(
        problems(
            &one_failure(),
            &observed("", 1, &then(PYTEST, "Exit code: 3\na.ts(1,2): error TS1: x\n  2 did not run"))
        ),
        ""
    );
    assert_eq!(problems(&one_failure(), &observed("npx cypress run --posix-exit-codes", 1, CYPRESS)), "");
}

#[test]
fn bazel_needs_a_failure_from_each_target_that_failed() {
    let after = |origins: &[&str]| {
        let reports = origins
            .iter()
            .map(|&origin| Report { origin: format!("bazel-testlogs/{origin}/test.xml"), ..one_failure().remove(0) });
        problems(
            &reports.collect::<Vec<_>>(),
            &observed("", 3, "Executed 3 out of 3 tests: 1 test passes and 2 fail locally."),
        )
    };
    assert_eq!(after(&["cart/shard_1_of_2", "cart/shard_2_of_2", "tax"]), "");
    assert!(after(&["cart/shard_1_of_2", "cart/shard_2_of_2"]).contains("counted 2 failures, but the reports hold 1"));
    assert!(after(&["cart", "tax", "stale"]).contains("Bazel counted 2 failures, but the reports hold 3"));
    let passed = Report { origin: "bazel-testlogs/mail/test.xml".into(), ..report(&[(Outcome::Passed, 0)]).remove(0) };
    let log = "Executed 2 out of 2 tests: 1 test passes and 1 fails locally.";
    assert_eq!(
        problems(
            &[one_failure().remove(0), passed.clone(), Report { origin: "b".into(), ..passed }],
            &observed("", 3, log)
        ),
        ""
    );
}

#[test]
fn a_report_stands_in_for_the_log_only_where_it_shows_the_end() {
    let stream = |is_event_stream| {
        [Report { written: Written { is_event_stream, ..Written::default() }, ..one_failure().remove(0) }]
    };
    let after = |reports: &[Report], command| problems(reports, &observed(command, 1, ""));
    assert_eq!([after(&stream(true), "go test -json"), after(&stream(false), "mocha")], ["", ""]);
    assert!(after(&stream(false), "go test -v").contains("closing summary"));
    assert!(
        problems(&one_failure(), &observed("mocha", 1, "  5 passing (1ms)\n  1 failing")).contains("counted 5 tests")
    );
    assert!(problems(&one_failure(), &observed("pytest", 0, "F")).contains("closing summary"));
    assert_eq!(problems(&one_failure(), &Observed { log: None, ..observed("pytest", 0, "") }), "");
}

#[test]
fn a_test_that_also_passed_explains_the_status_only_when_it_was_repeated() {
    let reports = report(&[(Outcome::Flaky, 1), (Outcome::Passed, 0)]);
    assert_eq!(problems(&reports, &observed("gotestsum -- -count=2", 1, GO)), "");
    assert!(problems(&reports, &observed("gotestsum -- -count=1", 1, GO)).contains("name no failed test"));
    assert!(
        problems(&report(&[(Outcome::Passed, 0)]), &observed("gotestsum -- -count=2", 1, ""))
            .contains("name no failed test")
    );
}

#[test]
fn a_tally_is_the_sum_of_its_numbers() {
    let after = |line| problems(&one_failure(), &observed("", 1, line));
    assert!(after("[ERROR] Tests run: 9, Failures: 1, Errors: 2, Skipped: 4").contains("counted 3 failures"));
    assert_eq!(
        after(
            "[INFO] Tests run: 1, Failures: 0, Errors: 0, Skipped: 0\nTests run: 1, Failures: 1, Errors: 0, Skipped: 0\n[INFO] BUILD FAILURE"
        ),
        ""
    );
}

#[test]
fn a_status_that_counts_failures_has_to_count_them_all() {
    let reports = report(&[(Outcome::Failed, 1), (Outcome::Failed, 1)]);
    let fits = |(command, code)| {
        crate::gate::account::Account::new(&reports, &observed(command, code, ""))
            .means_failed_tests(code, &Config::default())
    };
    let posix = "cypress run --posix-exit-codes";
    assert_eq!([("cypress run", 2), ("cypress run", 1), (posix, 1), (posix, 2)].map(fits), [true, false, true, false]);
}

#[test]
fn a_shells_own_statuses_are_named_for_any_runner() {
    for (code, meaning) in [(124, "timed out"), (127, "could not be started"), (137, "signal 9")] {
        assert!(problems(&one_failure(), &observed("./ci.sh", code, "")).contains(meaning), "{code}");
    }
}

#[test]
fn an_early_stop_is_one_problem() {
    let log = "//a:b   NO STATUS\nExecuted 1 out of 2 tests: 1 fails locally and 1 was skipped.";
    let found = problems(&one_failure(), &observed("bazel test --notest_keep_going //...", 3, log));
    assert_eq!(found.lines().count(), 1, "{found}");
}

#[test]
fn entries_for_retries_count_only_where_the_runner_counts_tries() {
    let reports = [Report { written: Written { entries: 3, ..Written::default() }, ..one_failure().remove(0) }];
    let maven = MAVEN.replace("Tests run: 2", "Tests run: 3");
    assert!(problems(&reports, &observed("mvn test", 1, &maven)).contains("counted 3 tests"));
}

#[test]
fn a_warning_breaks_a_run_only_where_the_runner_is_told_so() {
    let log = "PHPUnit 9.6.0\nFAILURES!\nTests: 2, Assertions: 2, Failures: 1, Warnings: 1.";
    let is_broken = |command| problems(&one_failure(), &observed(command, 1, log)).contains("Warnings: 1");
    assert_eq!(["phpunit", "phpunit --fail-on-warning"].map(is_broken), [false, true]);
}
