//! What flakeward knows of test runners: one file a runner, behind [`Runner`].

mod common;
mod dotnet;
mod go;
mod gradle;
mod jest;
mod maven;
mod nextest;
mod package_script;
mod pytest;
mod testing_platform;
mod vitest;

use std::path::Path;

pub use common::command_line::CommandLine;
pub use common::invocation::{Addition, Call, Invocation, Selected, Variable, quote, write_support_files};
pub use common::log::{Log, Match, Scanner};
pub use common::rule::{Arguments, Counted, LinePattern, LineRule, Meaning};
pub use common::suggestion::Suggestion;

/// Problems with a run are reported in this order.
pub static ALL: &[&dyn Runner] = &[
    &pytest::Pytest,
    &maven::Maven,
    &gradle::Gradle,
    &dotnet::Dotnet,
    &testing_platform::TestingPlatform,
    &go::Go,
    &jest::Jest,
    &vitest::Vitest,
    &nextest::Nextest,
    &package_script::PackageScript,
];

/// Each default says that the runner has no such thing, or cannot do it.
pub trait Runner: Sync {
    fn name(&self) -> &'static str;

    /// The words that name it on a command line.
    fn programs(&self) -> &'static [&'static str] {
        &[]
    }

    /// The exit statuses that it uses for failed tests.
    fn failure_codes(&self) -> &'static [i64] {
        &[]
    }

    /// What lines of its output say: that it ran, that it reached its end, its totals, and what went wrong.
    fn output(&self) -> Vec<LineRule>;

    /// How to make it run every test, as advice to the user.
    fn keep_going(&self) -> &'static str;

    /// An argument that makes it stop early without saying so.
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

    /// Runs only this test, in a command that a user can paste.
    fn alone(&self, call: &Call, test: Selected) -> Option<Addition> {
        self.only_failed(call, &[test])
    }

    /// Runs the tests in an order that only `seed` decides.
    fn shuffled(&self, _call: &Call, _seed: u32) -> Option<Addition> {
        None
    }

    /// What it needs, beside `LC_ALL`, to take on a locale such as `tr_TR.UTF-8`.
    fn in_locale(&self, _locale: &str) -> Addition {
        Addition::default()
    }

    /// Keeps it from answering out of a cache of results.
    fn uncached(&self) -> Addition {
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
}

/// The runner that a word of a command line starts.
fn called(word: &str) -> Option<&'static dyn Runner> {
    let file = word.rsplit(['/', '\\']).next()?;
    let program = [".exe", ".cmd", ".bat", ".js", ".mjs"].iter().find_map(|end| file.strip_suffix(end)).unwrap_or(file);
    ALL.iter().copied().find(|runner| runner.programs().contains(&program))
}

/// The runner that the project in `root` most likely tests with.
pub fn of_project(root: &Path) -> Option<(&'static dyn Runner, Suggestion)> {
    let suggestions = ALL.iter().filter_map(|&runner| Some((runner, runner.suggestion()?)));
    suggestions.filter(|(_, suggestion)| suggestion.fits(root)).min_by_key(|(_, suggestion)| suggestion.rank)
}

#[cfg(test)]
mod tests;
