//! `bun test`.

use std::path::Path;

use super::common::filter::joined;
use super::{Addition, Call, LineRule, Reporting, Runner, Selected, Settings, Suggestion};

pub struct Bun;

impl Runner for Bun {
    fn name(&self) -> &'static str {
        "Bun"
    }

    fn is_started_by(&self, program: &str, arguments: &[&str]) -> bool {
        program == "bun" && arguments.first() == Some(&"test")
    }

    fn settings(&self) -> Settings {
        Settings { files: &["bunfig.toml"], variables: &[] }
    }

    fn output(&self) -> Vec<LineRule> {
        vec![
            LineRule::banner(r"^bun test v\d"),
            LineRule::end(r"^Ran \d+ tests? across \d+ files?\."),
            LineRule::counts(r"^ +(?:(?<passed>\d+) pass|(?<failed>\d+) fail|(?<outside>\d+) errors?)$"),
            LineRule::doubt(
                r"^All files +\|",
                Some("^coverageThreshold"),
                "Bun does not say whether coverage met its threshold",
            )
            .ambiguous(),
            LineRule::stopped(r"^Bailed out after \d+ failures?$"),
            LineRule::broken(
                r"^\(fail\) (?:.* > )?\(unnamed\)",
                "a hook of Bun's failed, so its tests may not have run",
            ),
        ]
    }

    fn keep_going(&self) -> &'static str {
        "drop --bail"
    }

    fn only_failed(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        let title = |test: &Selected| (!test.name.is_empty()).then(|| regex::escape(test.name));
        let titles = joined(tests.iter().map(title), "|")
            .filter(|_| !call.has_flag(&["-t", "--test-name-pattern", "--coverage"]))?;
        Some(Addition::arguments([format!("--test-name-pattern=(?:^| )(?:{titles})$")]))
    }

    fn shuffled(&self, _: &Call, seed: u32) -> Option<Addition> {
        Some(Addition::arguments(["--randomize", &format!("--seed={seed}")]))
    }

    fn suggestion(&self) -> Option<Suggestion> {
        Some(Suggestion {
            rank: 74,
            files: &["bun.lock", "bun.lockb", "bunfig.toml"],
            containing: "",
            mentions: &["bun test"],
            reports: "junit.xml",
            command: "bun test --reporter=junit --reporter-outfile=junit.xml",
            note: None,
        })
    }

    fn with_report(&self, command: &str, _root: &Path) -> Option<Reporting> {
        Reporting::adding(command, "--reporter=junit --reporter-outfile=junit.xml", &["--reporter"])
    }
}
