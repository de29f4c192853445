//! Mocha. Its report is written at its end and its status counts its failures, so it needs no log.

use std::path::Path;

use super::common::filter::joined;
use super::common::javascript;
use super::{
    Addition, Call, Counting, FailureStatus, InReport, LinePattern, LineRule, Reporting, Runner, Selected, Settings,
    Suggestion, Unit,
};

pub struct Mocha;

impl Runner for Mocha {
    fn name(&self) -> &'static str {
        "Mocha"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["mocha", "_mocha"]
    }

    fn failure_status(&self) -> FailureStatus {
        FailureStatus::NumberOfFailures
    }

    fn counting(&self) -> Counting {
        Counting { unit: Unit::Tries, in_report: InReport::Always, ..Counting::default() }
    }

    fn settings(&self) -> Settings {
        let files = &[
            ".mocharc.js",
            ".mocharc.cjs",
            ".mocharc.json",
            ".mocharc.jsonc",
            ".mocharc.yml",
            ".mocharc.yaml",
            "package.json",
        ];
        Settings { files, variables: &["MOCHA_OPTIONS"] }
    }

    fn output(&self) -> Vec<LineRule> {
        vec![
            LineRule::banner("^[>$] (?:.* )?mocha(?: |$)"),
            LineRule::end(r"^  (?<passed>\d+) passing \(\d+[a-z]+\)$"),
            LineRule::counts(r"^  (?<errors>\d+) failing$"),
            LineRule::broken(r"mocha[/\\]lib[/\\]runner\.c?js:\d+$", "an error was thrown after Mocha's last test"),
        ]
    }

    fn keep_going(&self) -> &'static str {
        "drop --bail"
    }

    fn stopping_flag(&self) -> Option<LinePattern> {
        Some(r#"^(?:MOCHA_OPTIONS=)?(?:-b|--bail)$|\bbail["']?: *true"#.into())
    }

    /// mocha-junit-reporter gives the whole title as the name; the built-in reporter splits it.
    fn only_failed(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        let title = |test: &Selected| {
            (!test.name.is_empty() && !test.name.contains("\" hook"))
                .then(|| format!("(?:{} )?{}", regex::escape(test.class), regex::escape(test.name)))
        };
        let titles =
            joined(tests.iter().map(title), "|").filter(|_| !call.has_flag(&["-g", "--grep", "-f", "--fgrep"]))?;
        Some(Addition::arguments([format!(r"--grep=^\s*(?:{titles})\s*$")]))
    }

    fn with_random_seed(&self, call: &Call, seed: u32) -> Option<Addition> {
        javascript::with_random_seed(call, seed)
    }

    fn suggestion(&self) -> Option<Suggestion> {
        Some(Suggestion {
            rank: 72,
            files: &["package.json"],
            containing: "mocha",
            mentions: &["mocha", "npm test", "npm run test", "yarn test"],
            reports: "junit.xml",
            command: "npx mocha --reporter xunit --reporter-option output=junit.xml",
            note: None,
        })
    }

    fn with_report(&self, command: &str, _root: &Path) -> Option<Reporting> {
        Reporting::adding(command, "--reporter xunit --reporter-option output=junit.xml", &["--reporter", "-R"])
    }
}
