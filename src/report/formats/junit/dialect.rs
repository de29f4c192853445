//! What particular runners mean by the JUnit XML they write.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use crate::report::error::ReadError;
use crate::report::failure::plain;
use crate::report::formats::{dotnet, go};
use crate::report::xml::Xml;
use crate::report::{Failure, Outcome, Report, Test, TestResult, retries};
use crate::text::pattern;

/// The runners that need to be known to be read rightly.
#[derive(Clone, Copy, PartialEq)]
pub enum Runner {
    Gotestsum,
    Playwright,
    Pytest,
    /// Its root has no attribute, like Node's.
    Bare,
    Other,
}

impl Runner {
    pub fn of_root(xml: &Xml) -> Result<Self, ReadError> {
        Ok(match xml.name() {
            "testsuites" if xml.attribute("name")? == "pytest tests" => Self::Pytest,
            "testsuites" if xml.has_attribute("id") && xml.has_attribute("skipped") => Self::Playwright,
            "testsuites" if !xml.has_attribute("name") && !xml.has_attribute("tests") => Self::Bare,
            _ => Self::Other,
        })
    }

    pub fn of_suite(self, name: &str) -> Self {
        if name == "pytest" { Self::Pytest } else { self }
    }

    pub fn of_properties(mut self, xml: &mut Xml) -> Result<Self, ReadError> {
        xml.children(|property| {
            if property.attributes(["name"]).is_ok_and(|[name]| name == "go.version") {
                self = Self::Gotestsum;
            }
            Ok(())
        })?;
        Ok(self)
    }

    /// Folds one suite's results, from `first` on, where this runner repeats a test.
    pub fn fold(self, report: &mut Report, first: usize, may_repeat: bool) {
        let is_go = || report.results[first..].iter().flat_map(|result| &result.failures).any(is_go_failure);
        let folded = match self {
            Self::Pytest if may_repeat => retries::fold(report.results.split_off(first), join_pytest),
            Self::Gotestsum => {
                let mut tries = report.results.split_off(first);
                go::drop_echoing_parents(&mut tries);
                tries.iter_mut().for_each(go::split_off_race);
                retries::fold(tries, retries::join_tries)
            }
            Self::Other | Self::Bare if is_go() => {
                let mut results = report.results.split_off(first);
                go::drop_echoing_parents(&mut results);
                results.iter_mut().for_each(go::split_off_race);
                results
            }
            _ => return,
        };
        report.results.extend(folded);
    }
}

fn is_go_failure(failure: &Failure) -> bool {
    failure.kind.is_empty() && failure.trace.contains("_test.go:")
}

/// pytest repeats a test whose teardown fails too, and pytest-rerunfailures writes a failed try as a bare entry.
fn join_pytest(result: &mut TestResult, next: TestResult) {
    match (result.outcome, next.outcome) {
        (Outcome::Passed | Outcome::Flaky, Outcome::Passed) => {
            result.outcome = Outcome::Flaky;
            result.failures.push(Failure::unrecorded());
        }
        (Outcome::Passed | Outcome::Flaky, _) => *result = next,
        _ => retries::join_worst(result, next),
    }
}

/// What broke, where a failed testcase is really a build error, a crash or a file that did not load.
pub fn broken_run(result: &TestResult) -> Option<String> {
    let (test, failure) = (&result.test, result.failures.first()?);
    let (class, name, suite) = (test.class(), test.name(), &*test.suite);
    let says = |text| failure.message.starts_with(text);
    let is_hook = |hook| name.contains(hook);
    let is_go_test = ["Test", "Example", "Fuzz", "Benchmark"].iter().any(|prefix| name.starts_with(prefix));
    Some(if says("collection failure") || class == "Test suite failed to run" {
        format!("{name} could not be loaded, so its tests did not run")
    } else if suite == "NonTestSuiteFailure" || failure.kind == "cancelledByParent" {
        "a set-up or teardown failed outside any test".to_owned()
    } else if class.is_empty() && is_script(name) && (suite.ends_with(name) || name.ends_with(suite)) {
        format!("{name} failed outside any test")
    } else if matches!(name, "[build failed]" | "[setup failed]")
        || (name == "TestMain" && failure.trace.lines().any(go::json::is_build_failure))
    {
        format!("{} did not build", if class.is_empty() { suite } else { class })
    } else if name == "TestMain" || (name == "Failure" && class == suite) {
        format!("{suite} failed outside any test")
    } else if is_go_test && (go::is_crash(failure) || says("No test result found")) {
        format!("{suite} crashed in {name}, so its later tests did not run")
    } else if suite == "vitest unhandled errors" || name.ends_with("Uncaught error outside test suite") {
        "an error was thrown outside any test".to_owned()
    } else if test.id().starts_with("Gradle Test Executor")
        || test.id().starts_with("Gradle Test Run")
        || (class, name) == ("pytest", "internal")
        || (says("failed on setup with \"worker '") && failure.message.contains("crashed while running"))
    {
        "the test process crashed".to_owned()
    } else if is_hook("\"before all\" hook") || is_hook("\"before each\" hook") || is_hook("\"after each\" hook") {
        format!("{name} failed, so the rest of its suite did not run")
    } else if dotnet::is_cleanup_failure(name) {
        name.to_owned()
    } else {
        return None;
    })
}

/// Vitest reports a failed `beforeAll` under its `describe` block's name, and the block's tests as skipped.
pub fn check_vitest_hooks(report: &mut Report, first: usize, suite: &str) {
    if !is_script(suite) {
        return;
    }
    let with = |outcome| report.results[first..].iter().filter(move |result| result.outcome == outcome);
    let blocks: FxHashSet<_> = with(Outcome::Skipped)
        .map(|result| result.test.id())
        .flat_map(|id| id.match_indices(" > ").map(|(end, _)| &id[..end]))
        .collect();
    let hooks: Vec<_> = with(Outcome::Failed).filter(|result| blocks.contains(result.test.id())).cloned().collect();
    for TestResult { test, failures, .. } in hooks {
        report.add_broken_run(format!("a hook of {} failed, so its tests did not run", test.id()), failures.first());
    }
}

/// pytest adds this to a test that has already failed with its subtests' own failures.
pub fn only_counts_subtests(message: &str) -> bool {
    message.starts_with("contains ") && message.trim_end_matches('s').ends_with(" failed subtest")
}

/// CTest writes a test that it could not start as skipped, though it fails the run for it.
pub fn reason_not_run(message: &str) -> Option<Failure> {
    let reasons = ["Unable to find executable", "Required Files Missing", "Fixture dependency failed"];
    reasons.contains(&message).then(|| Failure::new("", message, ""))
}

pub fn is_script(name: &str) -> bool {
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    matches!(extension, Some("js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts"))
}

/// JUnit 4 reports a failed `@BeforeClass` as a test that is named after its class.
pub fn is_jvm_class_failure(test: &Test, failure: &Failure) -> bool {
    test.class().is_empty()
        && *test.id() == *test.suite
        && !test.id().contains([' ', '/'])
        && [".java:", ".kt:"].iter().any(|frame| failure.trace.contains(frame))
}

/// Playwright opens a failure with the test's title and puts all its tries in the one body. Its own message is that
/// title, or one line without the values.
pub fn playwright_tries(body: &str) -> Vec<Failure> {
    static RETRY: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^ *Retry #[0-9]+ [─-].*$"));
    let body = match body.trim_start().split_once('\n') {
        Some((title, rest)) if title.contains(" › ") => rest,
        _ => body,
    };
    RETRY.split(&plain(body)).map(|text| Failure::new("", "", text)).filter(|failure| !failure.is_blank()).collect()
}

/// A test whose file is named only when it fails would otherwise have two histories.
pub fn drop_files_given_only_on_failure(results: &mut [TestResult]) {
    let mut passed = results.iter().filter(|result| result.outcome == Outcome::Passed).peekable();
    if passed.peek().is_some() && passed.all(|result| result.test.file.is_none()) {
        results.iter_mut().for_each(|result| result.test.file = None);
    }
}
