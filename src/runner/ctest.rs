//! CTest, to which each program that it starts is one test.

use std::path::Path;

use super::CodeSource;
use super::common::filter::{identifier, joined};
use super::{Addition, Call, Counting, FailureStatus, LinePattern, LineRule, Reporting, Runner, Selected, Suggestion};

pub struct Ctest;

impl Runner for Ctest {
    fn name(&self) -> &'static str {
        "CTest"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["ctest"]
    }

    fn failure_status(&self) -> FailureStatus {
        FailureStatus::OneOf(&[8])
    }

    fn counting(&self) -> Counting {
        Counting { includes_other_runners: true, hidden_by: Some("--quiet"), ..Counting::default() }
    }

    fn output(&self) -> Vec<LineRule> {
        vec![
            LineRule::banner(r"^ *1/(?<planned>\d+) Test +#\d+: "),
            LineRule::end(r"^\d+% tests passed(?:, (?<failed>\d+) tests? failed)? out of (?<tests>\d+)$"),
            LineRule::counts(r"^\t *\d+ - .* \((?<skipped>Skipped)\)"),
        ]
    }

    fn build_output(&self) -> &'static [&'static str] {
        &["build", "CMakeFiles", "Testing"]
    }

    /// It builds nothing.
    fn code_source(&self) -> CodeSource {
        CodeSource::Anywhere
    }

    fn keep_going(&self) -> &'static str {
        "drop --stop-on-failure"
    }

    fn stopping_flag(&self) -> Option<LinePattern> {
        Some("^--stop-on-failure$".into())
    }

    fn only_failed(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        let name = |test: &Selected| Some(identifier(test.name, "./-: ")?.replace('.', r"\."));
        let names = joined(tests.iter().map(name), "|")
            .filter(|_| !call.has_flag(&["-R", "--tests-regex", "-I", "--rerun-failed"]))?;
        Some(Addition::arguments(["-R", &format!("^({names})$")]))
    }

    fn suggestion(&self) -> Option<Suggestion> {
        Some(Suggestion {
            rank: 85,
            files: &["CMakeLists.txt"],
            containing: "",
            mentions: &["ctest"],
            reports: "build/junit.xml",
            command: "ctest --test-dir build --output-junit junit.xml",
            note: None,
        })
    }

    fn with_report(&self, command: &str, _root: &Path) -> Option<Reporting> {
        let reports = Some("**/ctest-junit.xml".into());
        Some(Reporting {
            reports,
            ..Reporting::adding(command, "--output-junit ctest-junit.xml", &["--output-junit"])?
        })
    }
}
