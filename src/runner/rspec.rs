//! RSpec, with rspec_junit_formatter.

use std::path::Path;

use super::common::suggestion::has;
use super::{Addition, Call, Counting, LinePattern, LineRule, Reporting, Runner, Selected, Settings, Suggestion};

pub struct Rspec;

impl Runner for Rspec {
    fn name(&self) -> &'static str {
        "RSpec"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["rspec"]
    }

    fn counting(&self) -> Counting {
        Counting { hidden_by: Some("--format without progress or documentation"), ..Counting::default() }
    }

    fn settings(&self) -> Settings {
        Settings { files: &[".rspec", "spec/spec_helper.rb", "spec/rails_helper.rb"], variables: &["SPEC_OPTS"] }
    }

    fn output(&self) -> Vec<LineRule> {
        vec![
            LineRule::end(
                r"^(?<tests>\d+) examples?, (?<failed>\d+) failures?(?:, (?<skipped>\d+) pending)?(?:, (?<outside>\d+) errors? occurred outside of examples)?$",
            ),
            LineRule::broken("^RSpec is shutting down and will print the summary", "RSpec was interrupted"),
            LineRule::broken(r"coverage \([\d.]+%\) is below the expected minimum", "coverage is under its threshold"),
        ]
    }

    fn keep_going(&self) -> &'static str {
        "drop --fail-fast"
    }

    fn stopping_flag(&self) -> Option<LinePattern> {
        Some(r"--fail-fast|--next-failure|\.fail_fast *= *(?:true|[1-9])".into())
    }

    /// An example without a title gets its name only by running, so no filter finds it.
    fn only_failed(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        let is_generated = |test: &Selected| {
            test.name.is_empty()
                || [" is expected ", " should ", " example at "].iter().any(|words| test.name.contains(words))
        };
        let can_select = !tests.iter().any(is_generated)
            && !call.has_flag(&["-e", "--example", "-E", "--example-matches", "--only-failures"]);
        can_select.then(|| Addition::arguments(tests.iter().map(|test| format!("--example={}", test.name))))
    }

    fn shuffled(&self, _: &Call, seed: u32) -> Option<Addition> {
        Some(Addition::arguments([format!("--order=rand:{seed}")]))
    }

    fn suggestion(&self) -> Option<Suggestion> {
        Some(Suggestion {
            rank: 45,
            files: &[".rspec"],
            containing: "",
            mentions: &["rspec"],
            reports: "junit.xml",
            command: "bundle exec rspec --format progress --format RspecJunitFormatter --out junit.xml",
            note: Some("The Gemfile needs rspec_junit_formatter."),
        })
    }

    fn with_report(&self, command: &str, root: &Path) -> Option<Reporting> {
        Reporting::adding(
            command,
            "--format progress --format RspecJunitFormatter --out junit.xml",
            &["--format", "--out"],
        )
        .filter(|_| has(root, "Gemfile", "rspec_junit_formatter"))
    }
}
