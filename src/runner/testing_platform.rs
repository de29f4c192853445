//! Microsoft.Testing.Platform, whose tests are programs of their own.

use super::common::filter::{function, identifier};
use super::{Addition, Call, Counting, FailureStatus, LinePattern, LineRule, Runner, Selected, Suggestion, Unit};

pub struct TestingPlatform;

impl Runner for TestingPlatform {
    fn name(&self) -> &'static str {
        "Microsoft.Testing.Platform"
    }

    /// After `--`, `dotnet test` may be VSTest's, which has its own status and totals.
    fn is_started_by(&self, program: &str, arguments: &[&str]) -> bool {
        let own = arguments.split(|&word| word == "--").next().unwrap_or_default();
        is_asked_for_a_report(if program == "dotnet" { own } else { own.get(..1).unwrap_or_default() })
    }

    fn failure_status(&self) -> FailureStatus {
        FailureStatus::OneOf(&[2])
    }

    fn counting(&self) -> Counting {
        Counting { unit: Unit::Tries, includes_other_runners: true, ..Counting::default() }
    }

    fn output(&self) -> Vec<LineRule> {
        vec![
            LineRule::end("^Test run summary: (?:Passed|Failed)!"),
            LineRule::counts(r"^  (?:failed: (?<failed>\d+)|succeeded: (?<passed>\d+)|error: (?<outside>\d+))$"),
            LineRule::broken(
                "^Test run summary: (?:Aborted|Zero tests ran|Minimum expected)",
                "a test application did not run its tests",
            ),
            LineRule::broken(r"^ *Exit code: -?\d+$", "a test application crashed or was stopped")
                .unless("code: [02]$")
                .ambiguous(),
        ]
    }

    fn build_output(&self) -> &'static [&'static str] {
        &["bin", "obj", "artifacts"]
    }

    fn keep_going(&self) -> &'static str {
        "drop --maximum-failed-tests"
    }

    fn stopping_flag(&self) -> Option<LinePattern> {
        Some("^--(?:maximum-failed-tests|stop-on-fail|fail-fast)(?:=|$)".into())
    }

    /// Each framework has its own filter. xUnit's is told by its option for reports.
    fn only_failed(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        let is_xunit = call.arguments.iter().any(|word| word.starts_with("--report-xunit"));
        // Among several projects, one that matches nothing fails the run.
        let is_one_project = !call.arguments.contains(&"test") || call.has_flag(&["--project"]);
        if !is_xunit || !is_one_project || call.arguments.iter().any(|word| word.starts_with("--filter")) {
            return None;
        }
        let method = |test: &Selected| Some(format!("{}.{}", identifier(test.class, ".+")?, function(test)?));
        let methods: Vec<_> = tests.iter().map(method).collect::<Option<_>>()?;
        Some(Addition::arguments(["--filter-method".to_owned()].into_iter().chain(methods)))
    }

    fn suggestion(&self) -> Option<Suggestion> {
        Some(Suggestion {
            rank: 25,
            files: &["global.json"],
            containing: "Microsoft.Testing.Platform",
            mentions: &["dotnet test"],
            reports: "**/TestResults/*.trx",
            command: "dotnet test --report-trx",
            note: Some("With xUnit, the option is --report-xunit-trx."),
        })
    }
}

pub(super) fn is_asked_for_a_report(arguments: &[&str]) -> bool {
    arguments.iter().any(|word| word.starts_with("--report-trx") || word.starts_with("--report-xunit"))
}
