//! The runners that `.ci/try-further-runners` provides.

mod causes;

use super::{Suite, jobs};
use crate::scripted::{assert_green, assert_problem};

#[test]
#[ignore = "needs Bun"]
fn bun() {
    Suite::new("bun", "junit.xml").quarantine_the_flake(jobs::BUN.command);
}

#[test]
#[ignore = "needs RSpec and rspec_junit_formatter"]
fn rspec() {
    let suite = Suite::new("rspec", "junit.xml");
    suite.quarantine_the_flake(jobs::RSPEC.command);
    suite.sandbox.write(".rspec", "--fail-fast\n");
    assert_problem(&suite.run("", jobs::RSPEC.command), ".rspec");
}

#[test]
#[ignore = "needs PHPUnit"]
fn phpunit() {
    Suite::new("phpunit", "junit.xml").quarantine_the_flake(jobs::PHPUNIT.command);
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn ctest_and_google_test() {
    for runner in [jobs::CTEST, jobs::GOOGLE_TEST] {
        let suite = Suite::new(runner.suite, runner.reports);
        assert_eq!(suite.shell(runner.set_up), 0);
        suite.quarantine_the_flake(runner.command);
    }
}

#[test]
#[ignore = "needs Bazel"]
fn bazel() {
    let suite = Suite::new("bazel", jobs::BAZEL.reports);
    assert_eq!(suite.shell(jobs::BAZEL.set_up), 0);
    let command = jobs::BAZEL.command;
    suite.quarantine_the_flake(command);
    // The second of these is answered from the cache, and writes no report.
    for _ in 0..2 {
        let words = ["run", "--format", "json", "--reports", suite.reports, "--"].into_iter().chain(command.split(' '));
        assert_green(&suite.sandbox.run(&words.collect::<Vec<_>>()));
    }
}

#[test]
#[ignore = "needs the runners of .ci/try-further-runners"]
fn jobs_end_as_they_were_recorded() {
    jobs::FURTHER.iter().for_each(|runner| runner.run_again());
}
