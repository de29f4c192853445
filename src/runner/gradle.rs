//! Gradle.

use std::path::Path;

use super::common::filter::{function, identifier, joined};
use super::common::jvm;
use super::{
    Addition, Arguments, Call, Counting, LinePattern, LineRule, Reporting, Runner, Selected, Settings, Suggestion, Unit,
};
use crate::text::pattern;

const SCRIPT: &str = "only-failed.gradle";

pub struct Gradle;

impl Runner for Gradle {
    fn name(&self) -> &'static str {
        "Gradle"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["gradle", "gradlew"]
    }

    /// It counts the tests of a task only when one of them failed.
    fn counting(&self) -> Counting {
        Counting { unit: Unit::Tries, omits_passes: true, hidden_by: Some("--quiet"), ..Counting::default() }
    }

    fn settings(&self) -> Settings {
        Settings { files: &["build.gradle", "build.gradle.kts"], variables: &[] }
    }

    fn output(&self) -> Vec<LineRule> {
        vec![
            LineRule::banner("^> Task :"),
            LineRule::end("BUILD (?:SUCCESSFUL|FAILED) in "),
            LineRule::banner(r"^(?<tests>\d+) tests? completed, (?<failed>\d+) failed(?:, (?<skipped>\d+) skipped)?"),
            // Gradle does not list the tasks that it gave up on.
            LineRule::stopped_unless(
                "BUILD FAILED in ",
                Arguments { with: r"^--continue$|^-Dorg\.gradle\.continue=true$".into(), without: None },
            ),
            LineRule::broken("Execution failed for task ", "a Gradle task failed outside any test")
                .unless_next("> There were failing tests"),
            LineRule::broken(r"\* What went wrong:$", "the Gradle build failed outside any task")
                .unless_next("Execution failed for task "),
            LineRule::broken(
                r"Process 'Gradle Test Executor \d+' finished with non-zero exit value",
                "a test JVM crashed",
            ),
        ]
    }

    fn build_output(&self) -> &'static [&'static str] {
        &["build", ".gradle", ".kotlin"]
    }

    fn keep_going(&self) -> &'static str {
        "add --continue, and drop --fail-fast and failFast"
    }

    fn stopping_flag(&self) -> Option<LinePattern> {
        Some(r"^--fail-fast$|\bfailFast *= *true".into())
    }

    /// `--tests` binds to one task, and fails in each project that has no such test. The script has neither fault.
    fn only_failed(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        if call.has_flag(&["--tests"]) {
            return None;
        }
        let name = |test: &Selected| {
            let class = identifier(test.class, ".$")?;
            // Without its brackets, a name may be a one-word display name.
            let method = jvm::method(test).filter(|_| test.name.ends_with("()"));
            Some(method.map_or(class.to_owned(), |method| format!("{class}.{method}")))
        };
        let names = format!("-Dflakeward.tests={}", joined(tests.iter().map(name), ",")?);
        let script = call.support.join(SCRIPT);
        Some(Addition { needs_support: true, ..Addition::arguments(["--init-script", script.to_str()?, &names]) })
    }

    fn alone(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        let flag = |test: &Selected| Some(["--tests".into(), format!("{}.{}", test.class, function(test)?)]);
        let flags: Vec<_> = tests.iter().map(flag).collect::<Option<_>>()?;
        (!call.arguments.contains(&"--tests")).then(|| Addition::arguments(flags.concat()))
    }

    fn with_hash_seed(&self, seed: u32) -> Option<Addition> {
        jvm::with_hash_seed(seed)
    }

    /// Gradle hands no property of its command line on to the tests.
    fn shuffled(&self, _: &Call, seed: u32) -> Option<Addition> {
        Some(Addition::options("JAVA_TOOL_OPTIONS", jvm::jupiter_order(seed).join(" ")))
    }

    fn in_locale(&self, locale: &str) -> Addition {
        jvm::in_locale(locale)
    }

    fn uncached(&self, _: Option<&Call>) -> Addition {
        Addition::arguments(["--no-build-cache"])
    }

    fn support_file(&self) -> Option<(&'static str, &'static str)> {
        Some((SCRIPT, include_str!("gradle_only_failed.gradle")))
    }

    fn suggestion(&self) -> Option<Suggestion> {
        Some(Suggestion {
            rank: 20,
            files: &["build.gradle*", "settings.gradle*"],
            containing: "",
            mentions: &["gradle"],
            reports: "**/build/test-results/**/*.xml",
            command: "./gradlew cleanTest test --continue",
            note: None,
        })
    }

    fn with_report(&self, command: &str, _root: &Path) -> Option<Reporting> {
        let runs_tests = pattern(r"[\s:](?:test|check|build)(?:\s|$)").is_match(command);
        Reporting::adding(&command.replace(" --continue", ""), "--continue", &["-x", "--exclude-task"])
            .filter(|_| runs_tests)
    }
}
