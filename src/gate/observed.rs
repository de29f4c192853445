//! What was seen of a test command, beside its reports.

use std::path::Path;

use itertools::Itertools;

use crate::exec::Exit;
use crate::runner::{CommandLine, LineRule, Log, Match, Meaning, Runner, Totals};

#[derive(Debug, Clone, Default)]
pub struct Observed {
    pub exit: Option<Exit>,
    pub log: Option<Log>,
    pub command: CommandLine,
}

pub(super) type Sign<'a> = (&'static dyn Runner, &'static Meaning, &'a Match);

impl Observed {
    /// Adds the settings that its runners read in `folder`.
    pub fn with_settings_in(mut self, folder: &Path) -> Self {
        let mentioned = self.runners().into_iter().chain(self.matches().map(|(runner, ..)| runner));
        let scripts = self
            .matches()
            .filter_map(|(.., found)| found.first_line.strip_prefix(['>', '$']))
            .map(String::from)
            .collect_vec();
        for runner in mentioned.unique_by(|runner| runner.name()).collect_vec() {
            self.command.read_settings(runner, folder);
        }
        scripts.iter().for_each(|script| self.command.add_script(script));
        self
    }

    /// Whether enough was seen to tell if failed tests are all that went wrong.
    pub fn is_complete(&self) -> bool {
        self.exit.is_some() && self.log.is_some()
    }

    fn matches(&self) -> impl Iterator<Item = (&'static dyn Runner, &'static LineRule, &Match)> {
        self.log.iter().flat_map(Log::matches)
    }

    /// The runners that the command names or that the log shows.
    pub fn runners(&self) -> Vec<&'static dyn Runner> {
        let shows_runner =
            |rule: &LineRule| !rule.is_ambiguous && matches!(rule.meaning, Meaning::Progress | Meaning::End);
        let shown = self.matches().filter(|(_, rule, _)| shows_runner(rule)).map(|(runner, ..)| runner);
        self.command.runner().into_iter().chain(shown).unique_by(|runner| runner.name()).collect()
    }

    /// The runners that no other started, and whose status and totals are therefore the command's.
    pub fn outermost_runners(&self) -> Vec<&'static dyn Runner> {
        let (outer, rest): (Vec<_>, _) = self
            .runners()
            .into_iter()
            .filter(|runner| !runner.counting().is_launcher)
            .partition(|runner| runner.counting().includes_other_runners);
        if outer.is_empty() { rest } else { outer }
    }

    /// The lines that mean something in this log.
    pub(super) fn signs(&self) -> impl Iterator<Item = Sign<'_>> {
        let runners = self.runners();
        let holds = move |&(runner, rule, _): &(&dyn Runner, &LineRule, _)| {
            !rule.is_ambiguous || runners.iter().any(|seen| seen.name() == runner.name())
        };
        self.matches().filter(holds).map(|(runner, rule, found)| (runner, &rule.meaning, found))
    }

    pub(super) fn has_ended(&self, runner: &dyn Runner) -> bool {
        self.matches().any(|(owner, rule, _)| owner.name() == runner.name() && matches!(rule.meaning, Meaning::End))
    }

    pub(super) fn totals(&self, runner: &dyn Runner) -> Totals {
        let mut totals = Totals::default();
        self.matches()
            .filter(|(owner, ..)| owner.name() == runner.name())
            .for_each(|(.., found)| totals.merge(&found.totals));
        totals
    }
}
