//! `bazel test`, which counts targets and keeps one report for each.

use std::path::Path;

use super::common::filter::identifier;
use super::{
    Addition, Call, Counting, FailureStatus, LinePattern, LineRule, Reporting, Runner, Selected, Settings, Suggestion,
    Unit,
};
use itertools::Itertools;

pub struct Bazel;

impl Runner for Bazel {
    fn name(&self) -> &'static str {
        "Bazel"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["bazel", "bazelisk"]
    }

    /// Its 1 is for a build that failed.
    fn failure_status(&self) -> FailureStatus {
        FailureStatus::OneOf(&[3])
    }

    fn counting(&self) -> Counting {
        Counting {
            unit: Unit::Programs,
            omits_passes: true,
            includes_other_runners: true,
            hidden_by: Some("--test_summary=none"),
            ..Counting::default()
        }
    }

    fn reuses_reports(&self) -> bool {
        true
    }

    fn settings(&self) -> Settings {
        Settings { files: &[".bazelrc"], variables: &[] }
    }

    fn output(&self) -> Vec<LineRule> {
        vec![
            LineRule::end(r"^Executed \d+ out of \d+ tests?: "),
            LineRule::counts(r"^Executed \d+ out of .* (?<failed>\d+) fails? locally"),
            LineRule::counts(r"^Executed \d+ out of .* (?<failed>\d+) fails? remotely"),
            LineRule::counts(r"^@*\S*//\S+ +(?<unrun>NO STATUS|INCOMPLETE)"),
            LineRule::broken(
                r"^Executed \d+ out of .* \d+ fails? to build|^(?:ERROR|FAILED): Build did NOT complete successfully",
                "a Bazel target did not build",
            ),
        ]
    }

    fn keep_going(&self) -> &'static str {
        "drop --notest_keep_going"
    }

    fn stopping_flag(&self) -> Option<LinePattern> {
        Some("--notest_keep_going|--test_keep_going=(?:false|no|0)|--test_runner_fail_fast".into())
    }

    fn reads_past_double_dash(&self) -> bool {
        true
    }

    /// A later pattern overrides the earlier ones, so this takes away every target and then adds those that failed.
    fn only_failed(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        let targets: Vec<_> = tests.iter().map(|test| target(test.report)).collect::<Option<_>>()?;
        let dashes = (!call.arguments.contains(&"--")).then_some("--");
        let patterns = dashes.into_iter().chain(["-//..."]).map(String::from).chain(targets.into_iter().unique());
        (!call.has_flag(&["--target_pattern_file"])).then(|| Addition::arguments(patterns))
    }

    fn uncached(&self, call: Option<&Call>) -> Addition {
        let command = call.and_then(|call| call.arguments.iter().position(|&word| matches!(word, "test" | "coverage")));
        command.map(|index| Addition::arguments(["--nocache_test_results"]).following(index)).unwrap_or_default()
    }

    fn suggestion(&self) -> Option<Suggestion> {
        Some(Suggestion {
            rank: 5,
            files: &["MODULE.bazel", "WORKSPACE", "WORKSPACE.bazel"],
            containing: "",
            mentions: &["bazel"],
            reports: "bazel-testlogs/**/test.xml",
            command: "bazel test --keep_going //...",
            note: None,
        })
    }

    fn with_report(&self, command: &str, _root: &Path) -> Option<Reporting> {
        Reporting::of(command).filter(|_| command.contains(" test "))
    }
}

/// `//shop:cart`, for `bazel-testlogs/shop/cart/shard_1_of_2/test.xml`.
fn target(report: &str) -> Option<String> {
    let folder = program_of(report).rsplit_once("testlogs/")?.1;
    let (package, name) = identifier(folder, "/.-+")?.rsplit_once('/').unwrap_or(("", folder));
    Some(format!("//{package}:{name}"))
}

/// What the reports of one target's shards and runs have in common. Any other report's path stays whole.
pub fn program_of(report: &str) -> &str {
    let ends = ["/shard_", "/run_", "/test_attempts/", "/test.xml"].into_iter().filter_map(|part| report.rfind(part));
    &report[..ends.min().unwrap_or(report.len())]
}
