//! `go test`, alone or under gotestsum.

use std::path::Path;

use super::common::filter::{identifier, joined};
use super::{
    Addition, Call, Counting, InReport, LinePattern, LineRule, Reporting, Runner, Selected, Settings, Suggestion, Unit,
};
use crate::text::{self, pattern};

pub struct Go;

pub struct Gotestsum;

const SETTINGS: Settings = Settings { files: &[], variables: &["GOFLAGS"] };
const STOPPING_FLAG: &str = r"^(?:GOFLAGS=)?--?(?:test\.)?failfast(?:=true)?$";

impl Runner for Go {
    fn name(&self) -> &'static str {
        "go test"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["go"]
    }

    fn with_report(&self, command: &str, root: &Path) -> Option<Reporting> {
        if !command.contains("go test") || pattern(r"\s-(?:fuzz|c\b|json|list|run[= ]\W*\^\$)").is_match(command) {
            return None;
        }
        // gotestsum builds with Go 1.24 or later, and a matrix may go back as far as the module does.
        if pattern(r"(?m)^go 1\.(?:2[4-9]|[3-9]\d)").is_match(&text::read(&root.join("go.mod")).unwrap_or_default()) {
            let command = command.replacen("go test", "gotestsum --junitfile junit.xml --", 1);
            let install = Some("go install gotest.tools/gotestsum@v1.13.0");
            return Some(Reporting { command, install, reports: Some("junit.xml".into()) });
        }
        let is_plain = !command.replace("${{", "").contains(['\'', '"', '$']);
        let command = format!("sh -c '{} > go.jsonl'", command.replacen("go test", "go test -json", 1));
        is_plain.then_some(Reporting { command, install: None, reports: Some("go.jsonl".into()) })
    }

    fn is_started_by(&self, program: &str, arguments: &[&str]) -> bool {
        program == "go" && arguments.iter().take(3).any(|&word| word == "test")
    }

    /// It names the tests that passed only under `-v` or `-json`.
    fn counting(&self) -> Counting {
        Counting { unit: Unit::Tries, omits_passes: true, in_report: InReport::EventStream, ..Counting::default() }
    }

    fn settings(&self) -> Settings {
        SETTINGS
    }

    fn output(&self) -> Vec<LineRule> {
        vec![
            LineRule::banner(r"^(?:FAIL|ok  )\t\S+\t\d+\.\d+s"),
            LineRule::end("^FAIL$").ambiguous(),
            LineRule::counts(r"^ *--- (?:(?<failed>FAIL)|(?<passed>PASS)): "),
            LineRule::banner(r#"^\{"Time":"[^"]*","Action":"(?<started>start)","Package":"#),
            LineRule::end(r#"^\{"Time":"[^"]*","Action":"(?<ended>pass|fail|skip)","Package":"[^"]*","Elapsed":"#),
            LineRule::banner(
                r#"^\{"Time":"[^"]*","Action":"(?:(?<failed>fail)|(?<passed>pass))","Package":"[^"]*","Test":"#,
            ),
            LineRule::broken(r"FAIL\s+\S+ \[(?:build|setup) failed\]", "a Go package did not build"),
            LineRule::broken(
                r"^panic: test timed out after |^panic: .* \[recovered(?:, repanicked)?\]$",
                "a Go test binary died, so its later tests did not run",
            ),
        ]
    }

    fn keep_going(&self) -> &'static str {
        "drop -failfast"
    }

    fn stopping_flag(&self) -> Option<LinePattern> {
        Some(STOPPING_FLAG.into())
    }

    fn only_failed(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        with_flag(call, &run_flag(call, tests)?)
    }

    fn twice(&self, call: &Call) -> Option<Addition> {
        with_flag(call, "-count=2").filter(|_| !call.has_flag(&["-count", "--count"]))
    }

    fn shuffled(&self, call: &Call, seed: u32) -> Option<Addition> {
        Some(with_flag_or_variable(call, &format!("-shuffle={seed}")))
    }

    /// Any `-count` turns the cache off, so the user's own stays.
    fn uncached(&self, call: Option<&Call>) -> Addition {
        match call {
            Some(call) if call.has_flag(&["-count", "--count"]) => Addition::default(),
            Some(call) => with_flag_or_variable(call, "-count=1"),
            None => Addition::options("GOFLAGS", "-count=1"),
        }
    }
}

impl Runner for Gotestsum {
    fn name(&self) -> &'static str {
        "gotestsum"
    }

    fn with_report(&self, command: &str, _root: &Path) -> Option<Reporting> {
        Reporting::of(command.replacen("gotestsum", "gotestsum --junitfile junit.xml", 1))
            .filter(|_| !command.contains("--junitfile"))
            .map(|it| Reporting { reports: Some("junit.xml".into()), ..it })
    }

    fn programs(&self) -> &'static [&'static str] {
        &["gotestsum"]
    }

    fn counting(&self) -> Counting {
        Counting { unit: Unit::Tries, includes_other_runners: true, ..Counting::default() }
    }

    fn repeating_flag(&self) -> Option<LinePattern> {
        Some(r"^(?:GOFLAGS=)?--?count(?:=(?:[2-9]|[1-9]\d+))?$|^-cpu(?:=.*,.*)?$".into())
    }

    fn settings(&self) -> Settings {
        SETTINGS
    }

    fn output(&self) -> Vec<LineRule> {
        vec![
            LineRule::end(
                r"^DONE (?:\d+ (?<cumulative>runs), )?(?<tests>\d+) tests?(?:, (?<skipped>\d+) skipped)?(?:, (?<failed>\d+) failures?)?(?:, \d+ errors?)? in ",
            ),
            LineRule::stopped("ending test run because max failures was reached"),
            LineRule::broken(
                r"^=== FAIL: .* \(unknown\)$",
                "a Go test never ended, so the later tests of its package did not run",
            ),
        ]
    }

    fn keep_going(&self) -> &'static str {
        "drop -failfast and --max-fails"
    }

    fn stopping_flag(&self) -> Option<LinePattern> {
        Some(STOPPING_FLAG.into())
    }

    /// It hands that to `go test`.
    fn reads_past_double_dash(&self) -> bool {
        true
    }

    fn only_failed(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        Go.only_failed(call, tests)
    }

    fn twice(&self, call: &Call) -> Option<Addition> {
        Go.twice(call)
    }

    fn shuffled(&self, call: &Call, seed: u32) -> Option<Addition> {
        Go.shuffled(call, seed)
    }

    fn uncached(&self, call: Option<&Call>) -> Addition {
        call.map(|call| Go.uncached(Some(call))).unwrap_or_default()
    }

    fn suggestion(&self) -> Option<Suggestion> {
        Some(Suggestion {
            rank: 40,
            files: &["go.mod"],
            containing: "",
            mentions: &["go test", "gotestsum"],
            reports: "junit.xml",
            command: "gotestsum --junitfile junit.xml -- ./...",
            note: Some("The job needs gotestsum: go install gotest.tools/gotestsum@latest"),
        })
    }
}

/// Subtests share their parent's set-up, so the parent runs whole.
fn run_flag(call: &Call, tests: &[Selected]) -> Option<String> {
    let parent = |test: &Selected| Some(identifier(test.name.split('/').next()?, "")?.to_owned());
    let names = joined(tests.iter().map(parent), "|").filter(|_| !call.has_flag(&["-run", "--run"]))?;
    Some(format!("-run=^({names})$"))
}

/// Hands `flag` to `go test`, ahead of its packages and of any `-args`.
fn with_flag(call: &Call, flag: &str) -> Option<Addition> {
    let is_gotestsum = call.program.contains("gotestsum");
    let names_packages = call.has_flag(&["--packages"]);
    match call.arguments.iter().position(|&word| word == if is_gotestsum { "--" } else { "test" }) {
        _ if call.has_flag(&["--raw-command"]) => None,
        Some(index) => Some(Addition::arguments([flag]).following(index)),
        // gotestsum tests ./... only as long as it has no argument for `go test`.
        None if names_packages => Some(Addition::arguments(["--", flag])),
        None => call
            .arguments
            .iter()
            .all(|word| !word.starts_with("./") || word.contains(".xml"))
            .then(|| Addition::arguments(["--", flag, "./..."])),
    }
}

fn with_flag_or_variable(call: &Call, flag: &str) -> Addition {
    with_flag(call, flag).unwrap_or_else(|| Addition::options("GOFLAGS", flag))
}
