//! `dotnet test`, on VSTest.

use std::path::Path;

use super::common::filter::{function, identifier, joined};
use super::testing_platform;
use super::{Addition, Call, Counting, LinePattern, LineRule, Reporting, Runner, Selected, Settings, Suggestion, Unit};

pub struct Dotnet;

impl Runner for Dotnet {
    fn name(&self) -> &'static str {
        "dotnet test"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["dotnet"]
    }

    fn counting(&self) -> Counting {
        Counting { unit: Unit::Tries, ..Counting::default() }
    }

    fn settings(&self) -> Settings {
        Settings { files: &[".runsettings", "xunit.runner.json"], variables: &[] }
    }

    fn output(&self) -> Vec<LineRule> {
        vec![
            LineRule::banner(r"^(?<started>Test run for) .* \(.*\)$|^ *(?<started_platform>Run tests): '"),
            LineRule::end(r"^ *(?<ended>Passed|Failed|Skipped)! +- Failed: +(?<failed>\d+), Passed: +(?<passed>\d+),"),
            // At normal verbosity, a line a number.
            LineRule::end(r"^(?<ended>Total tests): \d+$").ambiguous(),
            LineRule::counts(r"^     Passed: (?<passed>\d+)$|^     Failed: (?<failed>\d+)$"),
            LineRule::counts("^(?<ended>No test) (?:is available in|matches the given testcase filter) "),
            // The terminal logger, which shows each failed test as an error.
            LineRule::end(r"^Test summary: total: \d+[,;] failed: (?<failed>\d+)[,;] succeeded: (?<passed>\d+)"),
            LineRule::broken(r"(?:^|: )error (?:CS|BC|FS|CA|IDE|NU|NETSDK|MSB)\d{4}:", "a project did not build")
                .unless("error MSB4181:"),
            // An analyser's error has any code, and a target's may have none.
            LineRule::broken(
                r"(?:\(\d+(?:,\d+)*\)|\S ): (?:\w+ )?error ?[\w-]*:|: error ?[\w-]*:.*proj(?:::.*)?\]$",
                "a project did not build",
            )
            .unless(
                r"error (?:(?:CS|BC|FS|CA|IDE|NU|NETSDK|MSB)\d{4}|TESTERROR):|error (?:run failed)?: Tests failed: '",
            )
            .ambiguous(),
            LineRule::broken(
                "^WARNING: Overwriting results file: ",
                "one project's report replaced another's; use LogFilePrefix, not LogFileName",
            ),
            LineRule::broken(
                "The active test run was aborted|^Test Run Aborted|Testhost process.* exited with error",
                "the test host crashed",
            ),
            LineRule::broken(
                "Catastrophic failure: |The test source file.* was not found",
                "a test assembly could not run",
            ),
        ]
    }

    fn build_output(&self) -> &'static [&'static str] {
        &["bin", "obj", "artifacts"]
    }

    fn keep_going(&self) -> &'static str {
        "turn off StopOnError and StopOnFail"
    }

    fn stopping_flag(&self) -> Option<LinePattern> {
        Some(r#"(?i)StopOn(?:Error|Fail)(?:=|>|": *)true"#.into())
    }

    fn only_failed(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        let clause = |test: &Selected| {
            Some(format!("FullyQualifiedName~{}.{}", identifier(test.class, ".+")?, function(test).unwrap_or_default()))
        };
        let filter = joined(tests.iter().map(clause), "|")?;
        (!call.has_flag(&["--filter"]) && !testing_platform::is_asked_for_a_report(call.arguments))
            .then(|| Addition::arguments(["--filter", &filter]))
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

    fn with_report(&self, command: &str, root: &Path) -> Option<Reporting> {
        if testing_platform::is_used(root) {
            return testing_platform::TestingPlatform.with_report(command, root);
        }
        Reporting::adding(command, "--logger trx", &["trx", "\"trx", "'trx"])
            .filter(|_| command.contains("dotnet test") && !command.contains(" -- "))
    }
}
