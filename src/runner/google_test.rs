//! A GoogleTest program that is started by itself.

use super::CodeSource;
use super::common::filter::{identifier, joined};
use super::{Addition, Call, LinePattern, LineRule, Runner, Selected, Settings};

pub struct GoogleTest;

impl Runner for GoogleTest {
    fn name(&self) -> &'static str {
        "GoogleTest"
    }

    fn is_started_by(&self, _: &str, arguments: &[&str]) -> bool {
        arguments.first().is_some_and(|first| first.starts_with("--gtest_"))
    }

    fn settings(&self) -> Settings {
        Settings { files: &[], variables: &["GTEST_FAIL_FAST"] }
    }

    fn output(&self) -> Vec<LineRule> {
        vec![
            LineRule::banner(r"^\[==========\] (?<started>Running) \d+ tests? from "),
            LineRule::end(r"^\[==========\] (?<tests>\d+) tests? from \d+ test (?:suite|case)s? (?<ended>ran)\."),
            LineRule::counts(r"^\[  SKIPPED \] (?<skipped>\d+) tests?[,.]"),
            LineRule::counts(
                r"^\[  FAILED  \] (?:(?<failed>\d+) tests?, listed below:$|\S+: (?<outside>SetUpTestSuite) or )",
            ),
            // It exits with 1 after the summary.
            LineRule::broken(
                "ERROR: (?:Address|Leak)Sanitizer: |WARNING: ThreadSanitizer: ",
                "a sanitiser found a fault",
            )
            .ambiguous(),
        ]
    }

    /// It builds nothing.
    fn code_source(&self) -> CodeSource {
        CodeSource::Anywhere
    }

    fn keep_going(&self) -> &'static str {
        "drop --gtest_fail_fast"
    }

    fn stopping_flag(&self) -> Option<LinePattern> {
        Some("^(?:--gtest_fail_fast|GTEST_FAIL_FAST)(?:=[1tT].*)?$".into())
    }

    fn only_failed(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        let name = |test: &Selected| Some(format!("{}.{}", identifier(test.class, "/")?, identifier(test.name, "/")?));
        let names = joined(tests.iter().map(name), ":").filter(|_| !call.has_flag(&["--gtest_filter"]))?;
        Some(Addition::arguments([format!("--gtest_filter={names}")]))
    }

    /// It takes seeds from 1 to 99,999.
    fn shuffled(&self, _: &Call, seed: u32) -> Option<Addition> {
        Some(Addition::arguments(["--gtest_shuffle", &format!("--gtest_random_seed={}", seed % 99_999 + 1)]))
    }
}
