//! Node's own runner, `node --test`.

use std::path::Path;

use super::common::javascript;
use super::{Addition, Call, Counting, LineRule, Reporting, Runner, Selected, Suggestion, Unit};
use itertools::Itertools;

pub struct Node;

impl Runner for Node {
    fn name(&self) -> &'static str {
        "node --test"
    }

    fn is_started_by(&self, program: &str, arguments: &[&str]) -> bool {
        matches!(program, "node" | "tsx") && arguments.contains(&"--test")
    }

    fn counting(&self) -> Counting {
        Counting { unit: Unit::Tries, hidden_by: Some("--test-reporter without spec or tap"), ..Counting::default() }
    }

    /// Its count of failures has the parents of failed subtests and lacks a suite's failed hook, as does its report.
    /// Its list of failures has the opposite, so that is what is counted.
    fn output(&self) -> Vec<LineRule> {
        vec![
            LineRule::end(r"^(?:ℹ|#) duration_ms [\d.]+$"),
            LineRule::counts(r"^(?:ℹ|#) (?:tests (?<tests>\d+)|(?:skipped|todo) (?<skipped>\d+))$"),
            LineRule::counts(r"^(?<errors>test at) .*:\d+:\d+$"),
            // In a failure's printed properties, a comma follows.
            LineRule::counts(r"^ +(?<errors>failureType): '\w+'$").unless("subtestsFailed"),
            LineRule::broken(
                r"^(?:ℹ|#) (?:Error|Warning): .* generated asynchronous activity after the test ended",
                "an error was thrown after its test had ended",
            ),
            LineRule::broken(
                r"^(?:ℹ|#) Error: [\d.]+% \w+ coverage does not meet threshold",
                "coverage is under its threshold",
            ),
        ]
    }

    fn keep_going(&self) -> &'static str {
        "let every test end"
    }

    /// A subtest runs only inside its parent, so its ancestors are selected too. Node takes no option after a file.
    fn only_failed(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        if call.has_flag(&["--test-name-pattern", "--test-only", "--test-shard", "--experimental-test-coverage"]) {
            return None;
        }
        let names =
            tests.iter().flat_map(|test| test.class.split(" > ").chain([test.name])).filter(|name| !name.is_empty());
        let filter = format!("--test-name-pattern=^(?:{})$", names.unique().map(regex::escape).join("|"));
        Some(Addition::arguments([filter]).following(call.arguments.iter().position(|&word| word == "--test")?))
    }

    fn with_random_seed(&self, call: &Call, seed: u32) -> Option<Addition> {
        javascript::with_random_seed(call, seed)
    }

    fn support_file(&self) -> Option<(&'static str, &'static str)> {
        Some(javascript::SEED_SCRIPT)
    }

    fn suggestion(&self) -> Option<Suggestion> {
        Some(Suggestion {
            rank: 76,
            files: &["package.json"],
            containing: "--test",
            mentions: &["node --test", "npm test", "npm run test"],
            reports: "junit.xml",
            command: "node --test --test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination=junit.xml",
            note: None,
        })
    }

    fn with_report(&self, command: &str, _root: &Path) -> Option<Reporting> {
        let reporters = "--test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit \
                         --test-reporter-destination=junit.xml";
        // After a file's name they would be that file's arguments.
        Reporting::of(command.replacen("node ", &format!("node {reporters} "), 1))
            .filter(|_| command.contains("node ") && !command.contains("--test-reporter"))
    }
}
