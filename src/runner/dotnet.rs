//! `dotnet test`, on VSTest.

use super::common::filter::{function, identifier, joined};
use super::{Addition, Call, Counted, LinePattern, LineRule, Runner, Selected, Suggestion};

pub struct Dotnet;

impl Runner for Dotnet {
    fn name(&self) -> &'static str {
        "dotnet test"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["dotnet"]
    }

    fn failure_codes(&self) -> &'static [i64] {
        &[1]
    }

    fn output(&self) -> Vec<LineRule> {
        vec![
            LineRule::failures(r"^Failed! +- Failed: +(\d+),", Counted::Tries),
            LineRule::broken_unless(
                r"(?:^|: )error (?:CS|BC|FS|CA|IDE|NU|NETSDK|MSB)\d{4}:",
                "error MSB4181:",
                "a project did not build",
            ),
            LineRule::broken(
                "The active test run was aborted|^Test Run Aborted|Testhost process .*exited with error",
                "the test host crashed",
            ),
            LineRule::broken(
                "Catastrophic failure: |The test source file .* was not found",
                "a test assembly could not run",
            ),
        ]
    }

    fn keep_going(&self) -> &'static str {
        "turn off StopOnError and StopOnFail"
    }

    fn stopping_flag(&self) -> Option<LinePattern> {
        Some(r"(?i)\.StopOn(?:Error|Fail)=true$".into())
    }

    fn only_failed(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        let clause = |test: &Selected| {
            Some(format!("FullyQualifiedName~{}.{}", identifier(test.class, ".+")?, function(test).unwrap_or_default()))
        };
        let filter = joined(tests.iter().map(clause), "|")?;
        (!call.has_flag(&["--filter"])).then(|| Addition::arguments(["--filter", &filter]))
    }

    fn suggestion(&self) -> Option<Suggestion> {
        Some(Suggestion {
            rank: 30,
            files: &["*.sln", "*.slnx", "*.csproj", "*.fsproj"],
            containing: "",
            mentions: &["dotnet test"],
            reports: "**/TestResults/*.trx",
            command: "dotnet test --logger trx",
            note: None,
        })
    }
}
