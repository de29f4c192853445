//! `go test`, alone or under gotestsum.

use super::common::filter::{identifier, joined};
use super::{Addition, Call, LinePattern, LineRule, Runner, Selected, Suggestion};

pub struct Go;

impl Runner for Go {
    fn name(&self) -> &'static str {
        "go test"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["go", "gotestsum"]
    }

    fn failure_codes(&self) -> &'static [i64] {
        &[1]
    }

    fn output(&self) -> Vec<LineRule> {
        vec![
            LineRule::banner(r"^DONE \d+ tests?|^FAIL\t\S+\t\d+\.\d+s"),
            LineRule::stopped("ending test run because max failures was reached"),
            LineRule::broken(r"FAIL\s+\S+ \[(?:build|setup) failed\]", "a Go package did not build"),
            LineRule::broken(
                r"^=== FAIL: .* \(unknown\)$",
                "a Go test never ended, so the later tests of its package did not run",
            ),
            LineRule::broken(
                r"^panic: test timed out after |^panic: .* \[recovered(?:, repanicked)?\]$",
                "a Go test binary died, so its later tests did not run",
            ),
        ]
    }

    fn keep_going(&self) -> &'static str {
        "drop -failfast and --max-fails"
    }

    fn stopping_flag(&self) -> Option<LinePattern> {
        Some(r"^(?:GOFLAGS=)?--?(?:test\.)?failfast(?:=true)?$".into())
    }

    /// gotestsum hands it to `go test`.
    fn reads_past_double_dash(&self) -> bool {
        true
    }

    /// Subtests share their parent's set-up, so the parent runs whole.
    fn only_failed(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        if call.has_flag(&["-run", "--run", "-args", "--raw-command"]) {
            return None;
        }
        let parent = |test: &Selected| Some(identifier(test.name.split('/').next()?, "")?.to_owned());
        let run = format!("-run=^({})$", joined(tests.iter().map(parent), "|")?);
        // gotestsum tests ./... only as long as it has no argument for `go test`.
        let names_packages = call.arguments.iter().any(|argument| argument.starts_with("--packages"));
        Some(match (call.program.contains("gotestsum") && !call.arguments.contains(&"--"), names_packages) {
            (false, _) => Addition::arguments([run]),
            (true, true) => Addition::arguments(["--", &run]),
            (true, false) => Addition::arguments(["--", &run, "./..."]),
        })
    }

    fn shuffled(&self, _: &Call, seed: u32) -> Option<Addition> {
        Some(Addition::options("GOFLAGS", format!("-shuffle={seed}")))
    }

    fn uncached(&self) -> Addition {
        Addition::options("GOFLAGS", "-count=1")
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
