//! Microsoft.Testing.Platform, whose tests are programs of their own.

use std::path::{Path, PathBuf};

use super::common::filter::{function, identifier};
use super::common::suggestion::has;
use super::{
    Addition, Call, Counting, FailureStatus, LinePattern, LineRule, Reporting, Runner, Selected, Suggestion, Unit,
};
use crate::text::{self, pattern};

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
            note: Some(
                "Unless the tests use xUnit, MSTest or TUnit, they need Microsoft.Testing.Extensions.TrxReport.",
            ),
        })
    }

    fn with_report(&self, command: &str, root: &Path) -> Option<Reporting> {
        let projects = project_files(root);
        let has_trx = ["mstest", "tunit", "extensions.trxreport"].iter().any(|name| projects.contains(name));
        let option =
            if projects.contains("xunit.v3") { "--report-xunit-trx" } else { has_trx.then_some("--report-trx")? };
        // Without the setting in global.json, `dotnet test` hands on only what follows `--`.
        let is_own = has(root, "global.json", "Microsoft.Testing.Platform") || command.contains(" -- ");
        let options = if is_own { option.into() } else { format!("-- {option}") };
        Reporting::adding(command, &options, &["--report-"]).filter(|_| command.contains("dotnet test"))
    }
}

/// Whether `dotnet test` runs this platform here, and so ignores or refuses `--logger`.
pub(super) fn is_used(root: &Path) -> bool {
    let opts_in = pattern(r#"<testingplatformdotnettestsupport>\s*true|sdk(?: name)?="mstest\.sdk|include="tunit""#);
    let projects = project_files(root);
    has(root, "global.json", "Microsoft.Testing.Platform")
        || opts_in.is_match(&projects) && !projects.contains("<usevstest>true")
}

/// Their text, in lower case.
fn project_files(root: &Path) -> String {
    let is_project = |path: &PathBuf| {
        path.extension().is_some_and(|it| ["csproj", "fsproj", "vbproj", "props"].iter().any(|end| it == *end))
    };
    let paths = ignore::Walk::new(root).flatten().map(ignore::DirEntry::into_path).filter(is_project);
    paths.filter_map(|path| text::read(&path).ok()).collect::<String>().to_lowercase()
}

pub(super) fn is_asked_for_a_report(arguments: &[&str]) -> bool {
    arguments.iter().any(|word| word.starts_with("--report-trx") || word.starts_with("--report-xunit"))
}
