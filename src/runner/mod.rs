//! What flakeward knows of test runners: one file a runner, behind [`Runner`].

mod android;
mod bazel;
mod bun;
mod common;
mod ctest;
mod cypress;
mod dotnet;
mod go;
mod google_test;
mod gradle;
mod jest;
mod maven;
mod mocha;
mod nextest;
mod node;
mod package_script;
mod phpunit;
mod playwright;
mod pytest;
mod rspec;
mod testing_platform;
mod vitest;

use std::path::Path;

pub use bazel::program_of;
pub use common::command_line::{CommandLine, Settings};
pub use common::custom::{CustomRules, SummaryPattern};
pub use common::invocation::{Addition, Call, Invocation, Selected, Variable, quote, write_support_files};
pub use common::log::{Log, Match, Scanner};
pub use common::rule::{Arguments, LinePattern, LineRule, Meaning};
pub use common::suggestion::{Reporting, Suggestion};
pub use common::totals::{Count, Counting, FailureStatus, InReport, Totals, Unit};
pub use pytest::PYTEST_PLUGIN;

/// Where two take a command for theirs, the first has it. Problems with a run are reported in this order.
pub static ALL: &[&dyn Runner] = &[
    &pytest::Pytest,
    &maven::Maven,
    &android::Android,
    &gradle::Gradle,
    &testing_platform::TestingPlatform,
    &dotnet::Dotnet,
    &go::Go,
    &go::Gotestsum,
    &jest::Jest,
    &vitest::Vitest,
    &playwright::Playwright,
    &cypress::Cypress,
    &mocha::Mocha,
    &node::Node,
    &bun::Bun,
    &nextest::Nextest,
    &rspec::Rspec,
    &phpunit::Phpunit,
    &ctest::Ctest,
    &bazel::Bazel,
    &google_test::GoogleTest,
    &package_script::PackageScript,
];

/// Where the code under test comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CodeSource {
    /// It is built or loaded from the checkout that the command runs in.
    Checkout,
    /// A module that the command does not build is taken from an installed copy.
    CheckoutOrInstalled,
    /// It may be a server that something else started.
    Anywhere,
}

/// Each default says that the runner has no such thing, or cannot do it.
pub trait Runner: Sync {
    fn name(&self) -> &'static str;

    /// The words that name it on a command line.
    fn programs(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether this program, without its folder and extension, starts it.
    fn is_started_by(&self, program: &str, _arguments: &[&str]) -> bool {
        self.programs().contains(&program)
    }

    fn failure_status(&self) -> FailureStatus {
        FailureStatus::OneOf(&[1])
    }

    fn counting(&self) -> Counting {
        Counting::default()
    }

    /// An argument that makes it fail for a test that also passed.
    fn repeating_flag(&self) -> Option<LinePattern> {
        None
    }

    /// Whether it leaves the report of a test that passed earlier, and that its cache vouches for.
    fn reuses_reports(&self) -> bool {
        false
    }

    fn settings(&self) -> Settings {
        Settings::default()
    }

    /// What lines of its output say: that it ran, that it reached its end, its totals, and what went wrong.
    fn output(&self) -> Vec<LineRule>;

    /// How to make it run every test, as advice to the user.
    fn keep_going(&self) -> &'static str;

    /// An argument or setting that makes it stop early without saying so.
    fn stopping_flag(&self) -> Option<LinePattern> {
        None
    }

    /// Whether what follows `--` still reaches the runner, and not the tests.
    fn reads_past_double_dash(&self) -> bool {
        false
    }

    /// Runs only these tests, which have just failed. `None` where a filter cannot express them, or the command has a
    /// filter of its own.
    fn only_failed(&self, _call: &Call, _tests: &[Selected]) -> Option<Addition> {
        None
    }

    /// Runs these tests, whatever became of them last time.
    fn selecting(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        self.only_failed(call, tests)
    }

    /// Whether a file's tests run one after another, so that only the earlier ones can affect a test.
    fn runs_in_order(&self, _call: &Call) -> bool {
        false
    }

    /// The folders that it builds into, by name. They may stay as they are between repeats.
    fn build_output(&self) -> &'static [&'static str] {
        &[]
    }

    fn code_source(&self) -> CodeSource {
        CodeSource::Checkout
    }

    /// Keeps a repeat from publishing what it built.
    fn unpublished(&self) -> Addition {
        Addition::default()
    }

    /// Runs only these tests, for an experiment.
    fn alone(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        self.only_failed(call, tests)
    }

    /// Like [`Self::alone`], in a command that a user can paste.
    fn alone_by_hand(&self, call: &Call, tests: &[Selected], _others: &[Selected]) -> Option<Addition> {
        self.alone(call, tests)
    }

    /// Runs each test twice in one process.
    fn twice(&self, _call: &Call) -> Option<Addition> {
        None
    }

    /// Has `seed` decide the order of hash tables.
    fn with_hash_seed(&self, _seed: u32) -> Option<Addition> {
        None
    }

    /// Has `seed` decide what the language's own random generator gives.
    fn with_random_seed(&self, _call: &Call, _seed: u32) -> Option<Addition> {
        None
    }

    /// Runs the tests in an order that only `seed` decides.
    fn shuffled(&self, _call: &Call, _seed: u32) -> Option<Addition> {
        None
    }

    /// What it needs, beside `LC_ALL`, to take on a locale such as `tr_TR.UTF-8`.
    fn in_locale(&self, _locale: &str) -> Addition {
        Addition::default()
    }

    /// Keeps it from answering out of a cache of results. There is no `call` when a script may start it.
    fn uncached(&self, _call: Option<&Call>) -> Addition {
        Addition::default()
    }

    /// The name and text of a file that it is given, in [`Call::support`].
    fn support_file(&self) -> Option<(&'static str, &'static str)> {
        None
    }

    /// How `init` recognises its projects, and the command and reports that it suggests.
    fn suggestion(&self) -> Option<Suggestion> {
        None
    }

    /// A command line that starts it in the project at `root`, made to write the suggested reports. `None` where it runs
    /// no tests, or where that takes a person.
    fn with_report(&self, _command: &str, _root: &Path) -> Option<Reporting> {
        None
    }
}

/// The first word of a command line that starts a runner, and that runner.
pub(crate) fn called(words: &[impl AsRef<str>]) -> Option<(usize, &'static dyn Runner)> {
    let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
    words.iter().enumerate().find_map(|(at, word)| {
        let file = word.rsplit(['/', '\\']).next()?;
        let program = [".exe", ".cmd", ".bat", ".js", ".mjs", ".phar"]
            .iter()
            .find_map(|end| file.strip_suffix(end))
            .unwrap_or(file);
        Some((at, *ALL.iter().find(|runner| runner.is_started_by(program, &words[at + 1..]))?))
    })
}

/// The runner that the project in `root` most likely tests with.
pub fn of_project(root: &Path) -> Option<(&'static dyn Runner, Suggestion)> {
    let suggestions = ALL.iter().filter_map(|&runner| Some((runner, runner.suggestion()?)));
    suggestions.filter(|(_, suggestion)| suggestion.fits(root)).min_by_key(|(_, suggestion)| suggestion.rank)
}

#[cfg(test)]
mod tests;
