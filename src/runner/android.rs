//! The Android Gradle plugin's tests on devices. Its unit tests are Gradle's own.

use super::common::filter::{function, identifier, joined};
use super::gradle::Gradle;
use super::{Addition, Call, Counting, LineRule, Runner, Selected, Suggestion};

pub struct Android;

impl Runner for Android {
    fn name(&self) -> &'static str {
        "Android's test runner"
    }

    fn is_started_by(&self, program: &str, arguments: &[&str]) -> bool {
        let is_task = |word: &&str| {
            word.ends_with("AndroidTest") && !word.contains("assemble") || word.ends_with("connectedCheck")
        };
        Gradle.is_started_by(program, arguments) && arguments.iter().any(is_task)
    }

    /// Its own count has each skipped test twice, so the number that it set out to run stands in.
    fn counting(&self) -> Counting {
        Gradle.counting()
    }

    fn output(&self) -> Vec<LineRule> {
        vec![
            LineRule::banner(r"^Starting (?<planned>\d+) tests? on "),
            LineRule::counts(r"^[\w$]+\.\S+ > .*\[.*\] ?(?<failed>FAILED)$"),
            LineRule::end("BUILD (?:SUCCESSFUL|FAILED) in ").ambiguous(),
            LineRule::broken(
                "Test run failed to complete|Instrumentation run failed|INSTRUMENTATION_(?:ABORTED|FAILED)",
                "the app or the device crashed, so later tests did not run",
            ),
            LineRule::broken(r" > No tests found\.\[", "a device ran no test"),
        ]
    }

    fn keep_going(&self) -> &'static str {
        "add --continue"
    }

    fn only_failed(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        const FILTER: &str = "-Pandroid.testInstrumentationRunnerArguments.class";
        let name = |test: &Selected| {
            let class = identifier(test.class, ".$")?;
            Some(
                function(test)
                    .filter(|&method| method == test.name)
                    .map_or(class.to_owned(), |method| format!("{class}#{method}")),
            )
        };
        // A module that lacks one of the classes fails, so the task has to name its module.
        let tasks: Vec<_> = call.arguments.iter().filter(|word| !word.starts_with('-')).collect();
        let can_select = matches!(tasks[..], [task] if task.contains(':')) && !call.has_flag(&[FILTER]);
        Some(Addition::arguments([format!("{FILTER}={}", joined(tests.iter().map(name), ",").filter(|_| can_select)?)]))
    }

    fn suggestion(&self) -> Option<Suggestion> {
        Some(Suggestion {
            rank: 15,
            files: &["build.gradle*"],
            containing: "android",
            mentions: &["AndroidTest", "connectedCheck", "gradle"],
            reports: "**/build/outputs/androidTest-results/**/TEST-*.xml",
            command: "./gradlew connectedDebugAndroidTest --continue",
            note: Some(
                "For unit tests, wrap ./gradlew cleanTest test --continue, with the reports in '**/build/test-results/**/*.xml'.",
            ),
        })
    }
}
