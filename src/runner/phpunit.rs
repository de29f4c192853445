//! PHPUnit.

use std::path::Path;

use super::common::filter::{identifier, joined};
use super::{
    Addition, Call, Counting, FailureStatus, LinePattern, LineRule, Reporting, Runner, Selected, Settings, Suggestion,
    Unit,
};

pub struct Phpunit;

impl Runner for Phpunit {
    fn name(&self) -> &'static str {
        "PHPUnit"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["phpunit"]
    }

    /// 2 is for a test that threw.
    fn failure_status(&self) -> FailureStatus {
        FailureStatus::OneOf(&[1, 2])
    }

    fn counting(&self) -> Counting {
        Counting { unit: Unit::Tries, hidden_by: Some("--no-progress or --testdox"), ..Counting::default() }
    }

    fn settings(&self) -> Settings {
        Settings { files: &["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"], variables: &[] }
    }

    fn output(&self) -> Vec<LineRule> {
        let strict = "PHPUnit was told to fail for more than failed tests";
        vec![
            LineRule::banner(r"^PHPUnit \d+\.\d+\.\d+.* by "),
            // Its totals are the same after an early stop, and only its progress is not.
            LineRule::end(r" \d+ / \d+ \(100%\)$").ambiguous(),
            LineRule::counts(r"^OK \((?<tests>\d+) tests?, \d+ assertions?\)$"),
            LineRule::counts(
                r"^Tests: (?<tests>\d+), Assertions: \d+(?:, Errors: (?<errors>\d+))?(?:, Failures: (?<failed>\d+))?",
            ),
            LineRule::counts(r"^Tests: \d+, Assertions: .*, Skipped: (?<skipped>\d+)"),
            LineRule::counts(r"^Tests: \d+, Assertions: .*, Incomplete: (?<skipped>\d+)"),
            LineRule::broken(
                r"^Tests: \d+, Assertions: .*, PHPUnit Warnings: ",
                "PHPUnit warned of a fault outside any test",
            ),
            LineRule::broken_with(
                r"^Tests: \d+, Assertions: .*, Warnings: ",
                r#"^--fail-on-(?:warning|all-issues)$|failOn(?:Warning|AllIssues)="true""#,
                strict,
            ),
            LineRule::broken_with(
                r"^Tests: \d+, Assertions: .*, Risky: ",
                r#"^--fail-on-(?:risky|all-issues)$|failOn(?:Risky|AllIssues)="true""#,
                strict,
            ),
            LineRule::broken_with(
                r"^Tests: \d+, Assertions: .*, Deprecations: ",
                r#"^--fail-on-(?:deprecation|all-issues)$|failOn(?:Deprecation|AllIssues)="true""#,
                strict,
            ),
            LineRule::broken_with(
                r"^Tests: \d+, Assertions: .*, Notices: ",
                r#"^--fail-on-(?:notice|all-issues)$|failOn(?:Notice|AllIssues)="true""#,
                strict,
            ),
            LineRule::broken_with(
                r"^Tests: \d+, Assertions: .*, Skipped: ",
                r#"^--fail-on-(?:skipped|all-issues)$|failOn(?:Skipped|AllIssues)="true""#,
                strict,
            ),
            LineRule::broken_with(
                r"^Tests: \d+, Assertions: .*, Incomplete: ",
                r#"^--fail-on-(?:incomplete|all-issues)$|failOn(?:Incomplete|AllIssues)="true""#,
                strict,
            ),
        ]
    }

    fn keep_going(&self) -> &'static str {
        "drop --stop-on-failure and its kin"
    }

    fn stopping_flag(&self) -> Option<LinePattern> {
        Some(r#"^--stop-on-(?:failure|error|defect)$|stopOn(?:Failure|Error|Defect)="true""#.into())
    }

    /// Every data set of a test runs.
    fn only_failed(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        let name = |test: &Selected| {
            let (class, method) = (identifier(test.class, ".")?, identifier(test.name.split(' ').next()?, "")?);
            Some(format!("{}::{method}", class.replace('.', r"\\")))
        };
        let names = joined(tests.iter().map(name), "|").filter(|_| !call.has_flag(&["--filter"]))?;
        Some(Addition::arguments([format!(r"--filter=/^(?:{names})\b/")]))
    }

    fn shuffled(&self, _: &Call, seed: u32) -> Option<Addition> {
        Some(Addition::arguments(["--order-by=random", &format!("--random-order-seed={seed}")]))
    }

    fn suggestion(&self) -> Option<Suggestion> {
        Some(Suggestion {
            rank: 46,
            files: &["phpunit*.xml", "phpunit.xml.dist"],
            containing: "",
            mentions: &["phpunit"],
            reports: "junit.xml",
            command: "vendor/bin/phpunit --log-junit junit.xml",
            note: None,
        })
    }

    fn with_report(&self, command: &str, _root: &Path) -> Option<Reporting> {
        Reporting::adding(command, "--log-junit junit.xml", &["--log-junit"])
    }
}
