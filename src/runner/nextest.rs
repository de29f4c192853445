//! cargo-nextest.

use std::path::Path;

use super::common::filter::{identifier, joined};
use super::common::suggestion::has;
use super::{Addition, Call, Counting, FailureStatus, LineRule, Reporting, Runner, Selected, Suggestion};

pub struct Nextest;

impl Runner for Nextest {
    fn name(&self) -> &'static str {
        "nextest"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["nextest", "cargo-nextest"]
    }

    fn failure_status(&self) -> FailureStatus {
        FailureStatus::OneOf(&[100])
    }

    /// Its report has its set-up scripts as tests.
    fn counting(&self) -> Counting {
        Counting { omits_passes: true, ..Counting::default() }
    }

    fn output(&self) -> Vec<LineRule> {
        vec![
            LineRule::banner("Nextest run ID "),
            LineRule::end(r"Summary \[ *\d+\.\d+s\] +(?<tests>\d+)(?:/\d+)? tests? run"),
            LineRule::counts(r"Summary \[ *\d+\.\d+s\].*, (?<failed>\d+) failed"),
            LineRule::counts(r"Summary \[ *\d+\.\d+s\].*, (?<failed>\d+) exec failed"),
            LineRule::counts(r"Summary \[ *\d+\.\d+s\].*, (?<failed>\d+) timed out,"),
            LineRule::stopped(
                r"Summary \[ *\d+\.\d+s\] +\d+/\d+ tests? run|\d+/\d+ tests? (?:were|was) not run due to",
            ),
            LineRule::broken("^error: could not compile `", "the code did not compile"),
        ]
    }

    fn build_output(&self) -> &'static [&'static str] {
        &["target"]
    }

    fn keep_going(&self) -> &'static str {
        "add --no-fail-fast"
    }

    fn only_failed(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        let clause = |test: &Selected| Some(format!("test(={})", identifier(test.name, ":")?));
        let filter = joined(tests.iter().map(clause), " | ")?;
        (!call.has_flag(&["-E", "--filterset", "--filter-expr", "--partition"]))
            .then(|| Addition::arguments(["-E", &filter]))
    }

    fn suggestion(&self) -> Option<Suggestion> {
        Some(Suggestion {
            rank: 50,
            files: &["Cargo.toml"],
            containing: "",
            mentions: &["cargo test", "nextest"],
            reports: "target/nextest/default/junit.xml",
            command: "cargo nextest run --no-fail-fast",
            note: Some(
                "The job needs cargo-nextest, and .config/nextest.toml needs path = \"junit.xml\" under [profile.default.junit].",
            ),
        })
    }

    fn with_report(&self, command: &str, root: &Path) -> Option<Reporting> {
        Reporting::of(command)
            .filter(|_| !command.contains("--profile") && has(root, ".config/nextest.toml", "default.junit"))
    }
}
