//! Playwright Test.

use std::path::Path;

use super::CodeSource;
use super::common::filter::joined;
use super::{Addition, Call, Counting, LineRule, Reporting, Runner, Selected, Suggestion};
use itertools::Itertools;

pub struct Playwright;

impl Runner for Playwright {
    fn name(&self) -> &'static str {
        "Playwright"
    }

    fn is_started_by(&self, program: &str, arguments: &[&str]) -> bool {
        program == "playwright" && arguments.first() == Some(&"test")
    }

    fn counting(&self) -> Counting {
        Counting { hidden_by: Some("--reporter without list, line or dot"), ..Counting::default() }
    }

    fn output(&self) -> Vec<LineRule> {
        vec![
            LineRule::banner(r"^Running (?<planned>\d+) tests? using \d+ workers?"),
            LineRule::end(
                r"^  (?:(?<failed>\d+) failed|(?<passed_flaky>\d+) flaky|(?<passed>\d+) passed \(.*\)|\d+ skipped)$",
            )
            .ambiguous(),
            // Its report gives these as skipped: after a set-up project, in a serial group, or at the global time-out.
            LineRule::counts(r"^  (?<unrun>\d+) (?:did not run|interrupted)$"),
            LineRule::broken(
                r"^Timed out waiting [\d.]+s for the (?:entire )?test (?:suite|run)",
                "Playwright reached its global time-out",
            ),
            LineRule::counts(r"^  (?<outside>\d+) errors? (?:was|were) not a part of any test"),
        ]
    }

    fn build_output(&self) -> &'static [&'static str] {
        &[".next", ".nuxt", ".svelte-kit"]
    }

    fn code_source(&self) -> CodeSource {
        CodeSource::Anywhere
    }

    fn keep_going(&self) -> &'static str {
        "drop -x and maxFailures; after a failure in a set-up project or a serial group, only a retry of the whole command runs the rest"
    }

    /// The filter sees a test's project, file, groups, title and tags, with spaces between them.
    fn only_failed(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        let title = |test: &Selected| {
            let parts = test.name.split(" › ").map(regex::escape).join(" (?:@\\S+ )*");
            let file =
                test.class.rsplit(['/', '\\']).next().filter(|file| !file.is_empty() && !test.name.starts_with('['))?;
            Some(format!("{} (?:@\\S+ )*{parts}", regex::escape(file)))
        };
        let titles = joined(tests.iter().map(title), "|")
            .filter(|_| !call.has_flag(&["-g", "--grep", "--shard", "--last-failed"]))?;
        Some(Addition::arguments([format!("--grep=(?:{titles})(?: @|$)")]))
    }

    fn shuffled(&self, _: &Call, seed: u32) -> Option<Addition> {
        Some(Addition::arguments([format!("--shuffle={seed}")]))
    }

    fn suggestion(&self) -> Option<Suggestion> {
        Some(Suggestion {
            rank: 55,
            files: &["playwright.config.*"],
            containing: "",
            mentions: &["playwright test"],
            reports: "junit.xml",
            command: "env PLAYWRIGHT_JUNIT_OUTPUT_FILE=junit.xml PLAYWRIGHT_JUNIT_INCLUDE_RETRIES=1 npx playwright test --reporter=list,junit",
            note: None,
        })
    }

    fn with_report(&self, command: &str, _root: &Path) -> Option<Reporting> {
        let command =
            format!("env PLAYWRIGHT_JUNIT_OUTPUT_FILE=junit.xml PLAYWRIGHT_JUNIT_INCLUDE_RETRIES=1 {command}");
        Reporting::adding(&command, "--reporter=list,junit", &["--reporter"])
    }
}
