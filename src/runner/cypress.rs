//! `cypress run`, which runs Mocha once for each spec file.

use std::path::Path;

use super::CodeSource;
use super::common::filter::joined;
use super::{Addition, Call, Counting, FailureStatus, LineRule, Reporting, Runner, Selected, Suggestion};

pub struct Cypress;

impl Runner for Cypress {
    fn name(&self) -> &'static str {
        "Cypress"
    }

    fn is_started_by(&self, program: &str, arguments: &[&str]) -> bool {
        program == "cypress" && arguments.first() == Some(&"run")
    }

    fn failure_status(&self) -> FailureStatus {
        FailureStatus::NumberOfFailures
    }

    fn counting(&self) -> Counting {
        Counting { includes_other_runners: true, hidden_by: Some("--quiet"), ..Counting::default() }
    }

    fn output(&self) -> Vec<LineRule> {
        vec![
            LineRule::banner(r"^ +\(Run (?:Starting|Finished)\)$"),
            // Its columns are tests, passing, failing, pending and skipped. It skips what a failed hook kept from running.
            LineRule::end(
                r"(?:All specs passed!|\d+ of \d+ failed \(\d+%\)) +\S+ +[\d-]+ +(?<passed>[\d-]+) +(?<failed>[\d-]+) +[\d-]+ +(?<unrun>[\d-]+)$",
            ),
            LineRule::broken(
                r"We detected that the \w+ (?:Renderer |browser )?process (?:just crashed|closed unexpectedly)",
                "Cypress's browser crashed",
            ),
            LineRule::broken(
                "^Oops...we found an error preparing this test file",
                "Cypress could not load a spec file",
            ),
        ]
    }

    fn build_output(&self) -> &'static [&'static str] {
        &[".next", ".nuxt", ".svelte-kit"]
    }

    fn code_source(&self) -> CodeSource {
        CodeSource::Anywhere
    }

    fn keep_going(&self) -> &'static str {
        "a failed hook skips the rest of its suite, which only a retry of the whole command runs"
    }

    /// It can select only whole files.
    fn only_failed(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        let file = |test: &Selected| {
            Some(test.file.to_owned()).filter(|file| !file.is_empty() && !file.contains([',', '*', '?', '[', '{', '(']))
        };
        let files = joined(tests.iter().map(file), ",").filter(|_| !call.has_flag(&["-s", "--spec", "--record"]))?;
        Some(Addition::arguments([format!("--spec={files}")]))
    }

    fn suggestion(&self) -> Option<Suggestion> {
        Some(Suggestion {
            rank: 56,
            files: &["cypress.config.*"],
            containing: "",
            mentions: &["cypress"],
            reports: "results/*.xml",
            command: "npx cypress run --reporter junit --reporter-options 'mochaFile=results/[hash].xml'",
            note: None,
        })
    }

    fn with_report(&self, command: &str, _root: &Path) -> Option<Reporting> {
        Reporting::adding(command, "--reporter junit --reporter-options mochaFile=results/[hash].xml", &["--reporter"])
    }
}
