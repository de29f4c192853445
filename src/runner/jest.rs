//! Jest.

use std::path::Path;

use itertools::Itertools;

use super::common::javascript;
use super::common::suggestion::has;
use super::{Addition, Call, Counting, LineRule, Meaning, Reporting, Runner, Selected, Suggestion};

pub struct Jest;

impl Runner for Jest {
    fn name(&self) -> &'static str {
        "Jest"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["jest"]
    }

    fn counting(&self) -> Counting {
        Counting { hidden_by: Some("--reporters without --reporters=default"), ..Counting::default() }
    }

    fn output(&self) -> Vec<LineRule> {
        vec![
            LineRule::banner(r"^[>$] (?:.* )?jest(?: |$)|Test Suites: .*\d+ total"),
            LineRule::end(
                r"Tests: +(?:(?<failed>\d+) failed, )?(?:\d+ skipped, )?(?:(?<todo>\d+) todo, )?(?:(?<passed>\d+) passed, )?\d+ total$",
            ),
            LineRule::new(r"Test Suites: \d+ failed.* total$", Meaning::Shortfall { reports_unrun_as_passed: false }),
            LineRule::broken("● Test suite failed to run", "a Jest test file could not run"),
            LineRule::broken(
                "Jest:.*(?:coverage threshold for.* not met|does not meet.* threshold)",
                "coverage is under its threshold",
            ),
            LineRule::broken(
                "Jest: Got error running global(?:Setup|Teardown)",
                "Jest's global set-up or teardown failed",
            ),
        ]
    }

    fn keep_going(&self) -> &'static str {
        "drop --bail"
    }

    fn only_failed(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        javascript::by_name(call, tests)
    }

    fn shuffled(&self, _: &Call, seed: u32) -> Option<Addition> {
        Some(Addition::arguments(["--randomize", &format!("--seed={seed}")]))
    }

    fn with_random_seed(&self, call: &Call, seed: u32) -> Option<Addition> {
        javascript::with_random_seed(call, seed)
    }

    fn suggestion(&self) -> Option<Suggestion> {
        Some(Suggestion {
            rank: 70,
            files: &["package.json"],
            containing: "jest",
            mentions: &["jest", "npm test", "npm run test", "yarn test"],
            reports: "junit.xml",
            command: "npx jest --reporters=default --reporters=jest-junit",
            note: Some("The job needs jest-junit: npm install --save-dev jest-junit"),
        })
    }

    fn with_report(&self, command: &str, root: &Path) -> Option<Reporting> {
        let files = [
            "package.json",
            "jest.config.js",
            "jest.config.cjs",
            "jest.config.mjs",
            "jest.config.ts",
            "jest.config.json",
        ];
        let mut settings = files.iter().cartesian_product(["outputDirectory", "outputFile", "outputName"]);
        let has_its_own_place = settings.any(|(file, key)| has(root, file, key));
        Reporting::adding(command, "--reporters=default --reporters=jest-junit", &["--reporters"])
            .filter(|_| has(root, "package.json", "jest-junit") && !has_its_own_place)
    }
}
