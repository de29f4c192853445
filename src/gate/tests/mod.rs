//! The gate's rules, on lines as the runners print them.

mod account;

use super::*;
use crate::exec::Exit;
use crate::project::Config;
use crate::report::{Failure, Outcome, Problem, Report, Test, TestResult, Written};
use crate::runner::{CommandLine, Log, Scanner};

pub(super) fn report(outcomes: &[(Outcome, usize)]) -> Vec<Report> {
    let result = |(n, &(outcome, failures))| TestResult {
        test: Test::new("shop.Cart", &format!("t{n}"), "".into(), None),
        outcome,
        failures: vec![Failure::default(); failures],
    };
    vec![Report { results: outcomes.iter().enumerate().map(result).collect(), ..Report::default() }]
}

pub(super) fn one_failure() -> Vec<Report> {
    report(&[(Outcome::Failed, 1), (Outcome::Passed, 0)])
}

fn observed(command: &str, code: i64, log: &str) -> Observed {
    let log = Log::read(log.as_bytes(), Config::default().log_rules()).unwrap();
    Observed { exit: Some(Exit::Code(code)), log: Some(log), command: CommandLine::new([command]) }
}

fn problems(reports: &[Report], observed: &Observed) -> String {
    let problems = inspect(reports, observed, &Config::default()).into_problems();
    problems.into_iter().map(|problem| problem.text + "\n").collect()
}

const PYTEST: &str = "==== test session starts ====\nFAILED a.py::adds - cold\n==== 1 failed, 1 passed in 0.03s ====\n";
const MAVEN: &str = "[INFO] Scanning for projects...\n\
    [ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.1 s <<< FAILURE! -- in shop.Cart\n\
    [ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0\n[INFO] BUILD FAILURE\n\
    [ERROR] Failed to execute goal org.apache.maven.plugins:maven-surefire-plugin:3.5.2:test (default-test) \
    on project cart: There are test failures.\n";
const GRADLE: &str = "> Task :cart:test FAILED\n2 tests completed, 1 failed\n* What went wrong:\n\
    Execution failed for task ':cart:test'.\n> There were failing tests. See the report at: file:///r\n\n\
    BUILD FAILED in 15s\n";
const DOTNET: &str = "Failed!  - Failed:     1, Passed:     1, Skipped:     0, Total:     2, Duration: 9 ms\n";
const GO: &str = "FAIL\tshop/cart\t0.004s\nDONE 2 tests, 1 failure in 0.006s\n";
const JEST: &str =
    "Test Suites: 1 failed, 1 skipped, 1 passed, 2 of 3 total\nTests:       1 failed, 1 passed, 2 total\n";
const VITEST: &str = "\x1b[2m Test Files \x1b[22m \x1b[31m1 failed\x1b[39m | 1 passed (2)\n      Tests  1 failed | 1 passed | 2 todo (4)\n";
const NEXTEST: &str = "     Summary [   0.106s] 2 tests run: 1 passed, 1 failed, 0 skipped\nerror: test run failed\n";

const PLATFORM: &str =
    "Exit code: 2\nTest run summary: Failed! - Shop.Tests.dll\n  total: 2\n  failed: 1\n  succeeded: 1\n";
const DOTNET_NORMAL: &str =
    "Test run for /s/Shop.dll (.NETCoreApp,Version=v10.0)\nTotal tests: 2\n     Passed: 1\n     Failed: 1\n";
const CYPRESS: &str = "  (Run Starting)\n  1 passing (2s)\n  1 failing\n    ✖  1 of 1 failed (100%)    00:02    3    1    1    1    -  \n";
const ANDROID: &str =
    "Starting 2 tests on pixel - 14\nshop.Cart > adds[pixel - 14] \x1b[31mFAILED \x1b[0m\nBUILD FAILED in 1m\n";

/// A command, its exit status and its log, where one test failed and nothing else.
const ORDINARY: [(&str, i64, &str); 14] = [
    ("python -m pytest", 1, PYTEST),
    ("./mvnw -B clean test", 1, MAVEN),
    ("C:\\ci\\gradlew.bat check --continue", 1, GRADLE),
    ("dotnet test", 1, DOTNET),
    ("./Shop.Tests", 2, PLATFORM),
    ("gotestsum", 1, GO),
    ("npx jest", 1, JEST),
    ("npx vitest run", 1, VITEST),
    ("cargo nextest run", 100, NEXTEST),
    ("make build && npx cypress run", 1, CYPRESS),
    ("./gradlew connectedCheck --continue", 1, ANDROID),
    ("dotnet test -v n", 1, DOTNET_NORMAL),
    ("go test -v ./...", 1, "--- FAIL: TestAdds (0.00s)\n--- PASS: TestPays (0.00s)\nFAIL\n"),
    ("cd shop; pytest -rx -k 'a;b' \\\n -q;\n", 1, PYTEST),
];

#[test]
fn a_failed_test_alone_is_no_problem() {
    for (command, code, log) in ORDINARY {
        assert_eq!(problems(&one_failure(), &observed(command, code, log)), "", "{command}");
        assert_eq!(problems(&one_failure(), &observed(command, 0, log)), "", "{command}, exit status lost");
    }
}

#[test]
fn any_other_exit_status_is() {
    for (command, usual, log) in ORDINARY {
        for code in [-1, 1, 2, 3, 100, 101, 124, 127, 137, 256].into_iter().filter(|&code| code != usual) {
            let found = problems(&one_failure(), &observed(command, code, log));
            assert!(found.contains(&format!("exited with status {code}")), "{command}: {found}");
        }
        let killed = Observed { exit: Some(Exit::Signal(9)), ..observed(command, usual, log) };
        assert!(problems(&one_failure(), &killed).contains("killed by signal 9"));
    }
}

#[test]
fn a_failed_command_has_to_name_a_test_that_never_passed() {
    let recovered = report(&[(Outcome::Flaky, 1), (Outcome::Skipped, 0)]);
    assert!(problems(&recovered, &observed("", 1, "done")).contains("name no failed test"));
    assert_eq!(problems(&recovered, &observed("", 0, "done")), "");
    assert_eq!(problems(&recovered, &Observed::default()), "");
}

#[test]
fn a_report_that_gives_the_cause_needs_no_vaguer_problem() {
    let reports = [Report { problems: vec![Problem::broken_run("a file did not load")], ..Report::default() }];
    assert_eq!(problems(&reports, &observed("", 1, "done")), "");
}

#[test]
fn a_break_counts_even_when_the_exit_status_was_lost() {
    for (line, meaning) in [
        ("!!!!! Interrupted: 1 error during collection !!!!!", "could not load"),
        ("!!!!! _pytest.outcomes.Exit: no database !!!!!", "interrupted"),
        ("INTERNALERROR> Traceback (most recent call last):", "pytest crashed"),
        ("[gw1] node down: Not properly terminated", "worker crashed"),
        ("FAIL Required test coverage of 90% not reached. Total coverage: 80.00%", "coverage"),
        ("[\x1b[1;31mERROR\x1b[m] COMPILATION ERROR : ", "did not compile"),
        ("[ERROR] The forked VM terminated without properly saying goodbye.", "JVM crashed"),
        ("[ERROR] There was a timeout in the fork", "timed out"),
        ("[ERROR] Failed to execute goal org.jacoco:jacoco-maven-plugin:0.8.12:check", "Maven goal"),
        ("Execution failed for task ':orders:compileJava'.\n> Compilation failed", "Gradle task"),
        ("Execution failed for task ':orders:test'.", "Gradle task"),
        ("* What went wrong:\nCould not determine the dependencies of task ':orders:test'.", "outside any task"),
        ("> Process 'Gradle Test Executor 3' finished with non-zero exit value 134", "JVM crashed"),
        ("Orders.cs(12,9): error CS0103: The name 'x' does not exist", "did not build"),
        ("The active test run was aborted. Reason: Test host process crashed", "host crashed"),
        ("[xUnit.net 00:00:00.31] Shop.Tests: Catastrophic failure: System.Exception", "could not run"),
        ("Test run summary: Zero tests ran - Shop.Tests.dll", "did not run"),
        ("FAIL\tshop/orders [setup failed]", "did not build"),
        ("2027-01-01T10:00:00.1234567Z panic: cold start [recovered, repanicked]\r", "died"),
        ("=== FAIL: cart TestAdds (unknown)", "never ended"),
        ("  ● Test suite failed to run", "could not run"),
        ("Jest: \"global\" coverage threshold for lines (90%) not met: 50%", "coverage"),
        ("     Errors  1 error", "outside any test"),
        (" FAIL  orders.test.js [ orders.test.js ]", "outside any test"),
        ("error: could not compile `shop` (lib test) due to 1 previous error", "did not compile"),
    ] {
        for (reports, code) in [(one_failure(), 1), (report(&[(Outcome::Passed, 0)]), 0)] {
            let problems = inspect(&reports, &observed("", code, &format!("before\n{line}")), &Config::default());
            assert!(problems.broken.iter().any(|problem| problem.text.contains(meaning)), "{line}: {problems:?}");
        }
    }
}

#[test]
fn a_harmless_line_hides_no_other() {
    let config = Config::parse("harmless-log-lines = ['^Sample']").unwrap();
    let broken = |log: &str| {
        let log = Log::read(log.as_bytes(), config.log_rules()).ok();
        inspect(&one_failure(), &Observed { log, ..Observed::default() }, &config).broken.len()
    };
    assert_eq!(["Sample.cs: error CS0103: x", "Sample.cs: error CS0103: x\nA.cs: error CS0103: x"].map(broken), [0, 1]);
}

#[test]
fn tests_left_unrun_come_with_the_flag_that_runs_them() {
    let with = |log: &str, line: &str| format!("{log}{line}\n");
    for (command, code, log, flag) in [
        ("pytest", 1, with(PYTEST, "!!!!! stopping after 1 failures !!!!!"), "drop -x"),
        ("mvn test", 1, with(MAVEN, "[INFO] orders ...... SKIPPED"), "failure.ignore"),
        ("mvn test verify", 1, MAVEN.into(), "failure.ignore"),
        ("mvn install", 1, MAVEN.into(), "failure.ignore"),
        ("mvn test -Dsurefire.skipAfterFailureCount=1", 1, MAVEN.into(), "skipAfterFailureCount"),
        ("./ci.sh", 1, MAVEN.into(), "--runner-command"),
        ("gradle test", 1, GRADLE.into(), "so tests may be unrun: add --continue"),
        ("gradle test --continue --fail-fast", 1, GRADLE.into(), "drop --fail-fast"),
        ("./ci.sh", 1, GRADLE.into(), "--runner-command"),
        ("dotnet test -- xUnit.StopOnFail=true", 1, DOTNET.into(), "StopOnFail"),
        ("gotestsum -- -failfast ./...", 1, GO.into(), "drop -failfast"),
        ("GOFLAGS=-failfast ./ci.sh", 1, GO.into(), "drop -failfast"),
        ("jest", 1, "Test Suites: 1 failed, 1 of 2 total".into(), "drop --bail"),
        ("vitest", 1, "7 Test Files  1 failed (2)".into(), "drop --bail"),
        ("vitest", 1, " Test Files  1 failed (1)\n      Tests  1 failed | 1 passed (3)".into(), "drop --bail"),
        ("", 100, "Summary [   0.107s] 1/3 tests run: 0 passed, 1 failed, 0 skipped".into(), "--no-fail-fast"),
        ("npm test", 1, with(JEST, "> jest --ci && eslint ."), "each command"),
        ("pytest -qx", 1, PYTEST.into(), "drop -x"),
        ("pytest unit; ./migrate", 1, PYTEST.into(), "each command"),
        ("pytest unit\n./migrate", 1, PYTEST.into(), "each command"),
        ("pytest unit || exit 1; ./migrate", 1, PYTEST.into(), "each command"),
        ("sh -c 'pytest unit&&pytest slow'", 1, PYTEST.into(), "each command"),
    ] {
        let problems = inspect(&one_failure(), &observed(command, code, &log), &Config::default());
        assert_eq!((problems.broken.len(), problems.unrun.len()), (0, 1), "{command}: {problems:?}");
        assert!(problems.unrun[0].text.contains(flag), "{command}: {problems:?}");
    }
}

#[test]
fn vitest_passes_count_only_when_every_test_ran() {
    let kept = |log| {
        let mut reports = one_failure();
        discard_doubtful_passes(&mut reports, &observed("", 1, log));
        reports[0].results.iter().map(|result| result.outcome).collect::<Vec<_>>()
    };
    assert_eq!(kept("      Tests  1 failed (2)"), [Outcome::Failed]);
    assert_eq!([VITEST, "Test Suites: 1 failed, 1 of 2 total"].map(|log| kept(log).len()), [2, 2]);
}

#[test]
fn a_flag_that_stops_at_a_failure_is_harmless_without_one() {
    assert_eq!(problems(&report(&[(Outcome::Passed, 0)]), &observed("go test -failfast && lint", 0, "ok")), "");
}

#[test]
fn a_setting_in_a_file_stops_a_runner_as_its_flag_does() {
    let folder = tempfile::tempdir().unwrap();
    for (setting, is_stopped) in [("test { failFast = true }", true), ("  // failFast = true", false)] {
        std::fs::write(folder.path().join("build.gradle"), setting).unwrap();
        let found =
            problems(&one_failure(), &observed("gradle test --continue", 1, GRADLE).with_settings_in(folder.path()));
        assert_eq!(found.contains("told to stop at a failure (build.gradle)"), is_stopped, "{found}");
    }
}

#[test]
fn a_long_line_is_searched_but_not_quoted() {
    let log = format!("{}.cs: error CS0103: {}", "a/".repeat(10_000), "x".repeat(100_000));
    assert_eq!(problems(&one_failure(), &observed("", 1, &log)), "a project did not build\n");
}

#[test]
fn a_log_without_its_summary_proves_nothing() {
    let other_summary = format!("> Task :cart:test FAILED\n{JEST}");
    for (command, log) in
        [("", "> Task :cart:test FAILED"), ("npm test", "> jest"), ("mvn -q test", "."), ("", &other_summary)]
    {
        assert!(problems(&one_failure(), &observed(command, 1, log)).contains("closing summary"), "{log}");
    }
}

#[test]
fn only_exit_status_and_log_together_are_a_witness() {
    let whole = observed("", 1, "done");
    assert!(whole.is_complete());
    assert!(!Observed { exit: None, ..whole.clone() }.is_complete());
    assert!(!Observed { log: None, ..whole }.is_complete());
}

#[test]
fn no_failed_command_has_status_zero() {
    let exits = [Exit::Code(0), Exit::Code(3), Exit::Code(256), Exit::Code(-1), Exit::Signal(15)];
    assert_eq!(exits.map(Exit::status), [0, 3, 255, 255, 143]);
}

#[test]
fn a_log_reads_the_same_however_it_is_encoded_or_split() {
    let config = Config::default();
    let text = format!("{}\n{GRADLE}  ● Test suite failed to run\r\n", "x".repeat(200_000));
    let judge = |log| problems(&one_failure(), &Observed { log: Some(log), ..observed("gradle --continue", 1, "") });
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = [b"caf\xe9\n", text.as_bytes()].concat();
    let mut logs = [utf16, latin1].map(|bytes| Log::read(&bytes[..], config.log_rules()).unwrap()).to_vec();
    for size in [1, 7, 70_000] {
        let mut scanner = Scanner::new(config.log_rules());
        text.as_bytes().chunks(size).for_each(|piece| scanner.feed(piece));
        logs.push(Log::default().merge(scanner.finish()));
    }
    for log in logs {
        assert!(!log.is_blank());
        assert_eq!(judge(log), "a Jest test file could not run (\"● Test suite failed to run\")\n");
    }
    assert!(Log::read(&b" \r\n\n"[..], config.log_rules()).unwrap().is_blank());
}
