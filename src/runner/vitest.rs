//! Vitest.

use std::path::Path;

use super::common::javascript;
use super::{Addition, Call, Counting, LineRule, Meaning, Reporting, Runner, Selected, Suggestion};

pub struct Vitest;

impl Runner for Vitest {
    fn name(&self) -> &'static str {
        "Vitest"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["vitest"]
    }

    fn counting(&self) -> Counting {
        Counting { hidden_by: Some("--reporter without --reporter=default"), ..Counting::default() }
    }

    fn output(&self) -> Vec<LineRule> {
        vec![
            LineRule::banner(r"^ *RUN +v\d+\.\d+|^JUNIT report written to "),
            LineRule::banner(r"Test Files .*\(\d+\)$"),
            LineRule::end(r"  Tests  (?:(?<failed>\d+) failed)?.*\((?<tests>\d+)\)$"),
            LineRule::counts(r"  Tests  (?:.* )?(?<skipped>\d+) skipped.*\(\d+\)$"),
            LineRule::counts(r"  Tests  (?:.* )?(?<skipped>\d+) todo.*\(\d+\)$"),
            LineRule::new(
                r"(?:Test Files|  Tests)  \d+ failed.* \(\d+\)$",
                Meaning::Shortfall { reports_unrun_as_passed: true },
            ),
            LineRule::broken(
                r"Vitest caught \d+ unhandled errors?|  Errors  \d+ errors?$",
                "an error was thrown outside any test",
            ),
            LineRule::broken(r" FAIL .* \[ \S+ \]$", "a Vitest test file failed outside any test"),
            LineRule::broken("ERROR: Coverage for .* does not meet", "coverage is under its threshold"),
        ]
    }

    fn keep_going(&self) -> &'static str {
        "drop --bail"
    }

    fn only_failed(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        javascript::by_name(call, tests)
    }

    fn shuffled(&self, _: &Call, seed: u32) -> Option<Addition> {
        Some(Addition::arguments(["--sequence.shuffle", &format!("--sequence.seed={seed}")]))
    }

    fn with_random_seed(&self, call: &Call, seed: u32) -> Option<Addition> {
        javascript::with_random_seed(call, seed)
    }

    fn suggestion(&self) -> Option<Suggestion> {
        Some(Suggestion {
            rank: 60,
            files: &["package.json"],
            containing: "vitest",
            mentions: &["vitest", "npm test", "npm run test", "yarn test"],
            reports: "junit.xml",
            command: "npx vitest run --reporter=default --reporter=junit --outputFile=junit.xml",
            note: None,
        })
    }

    fn with_report(&self, command: &str, _root: &Path) -> Option<Reporting> {
        Reporting::adding(
            command,
            "--reporter=default --reporter=junit --outputFile=junit.xml",
            &["--reporter", "bench", "list"],
        )
    }
}
