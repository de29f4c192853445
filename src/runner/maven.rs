//! Maven, with Surefire and Failsafe.

use std::path::Path;

use super::CodeSource;
use super::common::filter::{identifier, joined};
use super::common::jvm;
use super::{
    Addition, Arguments, Call, Counting, LinePattern, LineRule, Reporting, Runner, Selected, Settings, Suggestion,
};
use crate::text::pattern;

pub struct Maven;

impl Runner for Maven {
    fn name(&self) -> &'static str {
        "Maven"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["mvn", "mvnw", "mvnd"]
    }

    fn counting(&self) -> Counting {
        Counting { hidden_by: Some("-q"), ..Counting::default() }
    }

    fn settings(&self) -> Settings {
        Settings { files: &["pom.xml", ".mvn/maven.config"], variables: &["MAVEN_ARGS"] }
    }

    fn output(&self) -> Vec<LineRule> {
        vec![
            LineRule::banner(r"\[INFO\] Scanning for projects"),
            LineRule::end(r"\[INFO\] BUILD (?:SUCCESS|FAILURE)"),
            LineRule::banner(r"Tests run: (?<tests>\d+), Failures: (?<failed>\d+), Errors: (?<errors>\d+), Skipped: (?<skipped>\d+)(?:, Flakes: \d+)?$"),
            LineRule::stopped(r"\[INFO\] .* \.* ?SKIPPED$"),
            // Integration tests come in a later phase of the same module, and nothing in the log shows that they were due.
            LineRule::stopped_unless(r"Failed to execute goal \S*surefire-plugin:.* on project \S+:(?: There are test failures|$)",
                Arguments { with: "^(?:surefire:)?test$".into(), without: Some("^(?:package|(?:post-)?integration-test|verify|install|deploy|-q|--quiet)$|:(?:check|verify|integration-test)$".into()) }),
            LineRule::broken(r"\[ERROR\] COMPILATION ERROR", "the code did not compile"),
            LineRule::broken(r"The forked VM terminated without properly saying goodbye|\[ERROR\] Crashed tests:", "a test JVM crashed"),
            LineRule::broken("There was (?:a timeout|an error)(?: or other error)? in the fork", "a test JVM failed or timed out"),
            // Surefire gives no reason when its tests threw and none failed an assertion.
LineRule::broken(r"\[ERROR\] Failed to execute goal ", "a Maven goal failed outside any test").unless(r"(?:surefire|failsafe)-plugin:.* on project \S+:(?: There are test failures|$)"),
        ]
    }

    fn build_output(&self) -> &'static [&'static str] {
        &["target", ".m2"]
    }

    fn code_source(&self) -> CodeSource {
        CodeSource::CheckoutOrInstalled
    }

    fn unpublished(&self) -> Addition {
        Addition::arguments(["-Dmaven.install.skip=true", "-Dmaven.deploy.skip=true"])
    }

    fn keep_going(&self) -> &'static str {
        "add -Dmaven.test.failure.ignore=true, so that later modules and phases run (but not while flakeward only observes)"
    }

    fn stopping_flag(&self) -> Option<LinePattern> {
        Some(r"-Dsurefire\.skipAfterFailureCount=[1-9]|<(?:surefire\.)?skipAfterFailureCount>[1-9]".into())
    }

    fn only_failed(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        if call.has_flag(&["-Dtest", "-Dit.test"]) {
            return None;
        }
        let name = |test: &Selected| {
            let class = identifier(test.class, ".$")?;
            Some(match jvm::method(test) {
                Some(method) if method == test.name => format!("{class}#{method}"),
                Some(method) => format!("{class}#{method}*"),
                None => class.to_owned(),
            })
        };
        let (integration, unit): (Vec<_>, Vec<_>) =
            tests.iter().partition(|test| test.report.contains("failsafe-reports"));
        let mut filter = vec!["-DfailIfNoTests=false".to_owned()];
        for (tests, property, plugin) in [(unit, "test", "surefire"), (integration, "it.test", "failsafe")] {
            if !tests.is_empty() {
                filter.push(format!("-D{property}={}", joined(tests.into_iter().map(name), ",")?));
                filter.push(format!("-D{plugin}.failIfNoSpecifiedTests=false"));
            }
        }
        Some(Addition::arguments(filter))
    }

    fn shuffled(&self, _: &Call, seed: u32) -> Option<Addition> {
        let classes = ["-Dsurefire.runOrder=random".into(), format!("-Dsurefire.runOrder.random.seed={seed}")];
        Some(Addition::arguments(classes.into_iter().chain(jvm::jupiter_order(seed))))
    }

    fn with_hash_seed(&self, seed: u32) -> Option<Addition> {
        jvm::with_hash_seed(seed)
    }

    fn in_locale(&self, locale: &str) -> Addition {
        jvm::in_locale(locale)
    }

    fn suggestion(&self) -> Option<Suggestion> {
        Some(Suggestion {
            rank: 10,
            files: &["pom.xml"],
            containing: "",
            mentions: &["mvn"],
            reports: "**/target/*-reports/TEST-*.xml",
            command: "mvn -B verify",
            note: Some(
                "Once flakeward is past observing, tell Maven to go on after a failed test: docs/runners.md says how.",
            ),
        })
    }

    fn with_report(&self, command: &str, _root: &Path) -> Option<Reporting> {
        let runs_tests = pattern(r"\s(?:test|verify|package|install)(?:\s|$)").is_match(command);
        Reporting::of(command)
            .filter(|_| runs_tests && !command.contains("skipTests") && !command.contains("test.skip"))
    }
}
