//! Which tests a narrowed repeat runs.

use itertools::Itertools;

use super::change::Change;
use super::procedure::Scope;
use crate::gate::{Attempt, selected};
use crate::report::{Outcome, Test};
use crate::results::TestKey;
use crate::runner::Selected;

/// The tests of the first run, in the order of its reports.
pub struct Suite<'a> {
    tests: Vec<(TestKey, &'a Test, &'a str)>,
    /// Whether only the tests before one can affect it.
    runs_in_order: bool,
}

impl<'a> Suite<'a> {
    pub fn of(first: &'a Attempt, runs_in_order: bool) -> Self {
        let tests = first.reports.iter().flat_map(|report| {
            let ran = report.results.iter().filter(|result| result.outcome != Outcome::Skipped);
            ran.map(|result| (TestKey::of(&result.test), &result.test, report.origin.as_str()))
        });
        Self { tests: tests.collect(), runs_in_order }
    }

    pub fn tests(&self) -> impl Iterator<Item = (TestKey, &'a Test)> {
        self.tests.iter().map(|&(key, test, _)| (key, test))
    }

    /// `None` when the first run lacked one of them.
    pub fn select(&self, wanted: &[TestKey], scope: Scope, change: Option<&Change>) -> Option<Vec<Selected<'a>>> {
        let places: Vec<usize> =
            wanted.iter().map(|key| self.tests.iter().rposition(|test| test.0 == *key)).collect::<Option<_>>()?;
        let home = |place: usize| {
            let test = self.tests[place].1;
            (&test.suite, &test.file, if test.file.is_some() { "" } else { test.class() })
        };
        let last_in_home = places.iter().map(|&place| (home(place), place)).into_grouping_map().max();
        let last = places.iter().copied().max()?;
        let is_neighbour = |place: usize| {
            let can_affect = |other: usize| place < other || !self.runs_in_order;
            last_in_home.get(&home(place)).is_some_and(|&other| can_affect(other))
                || can_affect(last) && change.is_some_and(|change| change.touches(self.tests[place].1))
        };
        let chosen = (0..self.tests.len())
            .filter(|place| places.contains(place) || scope == Scope::Neighbours && is_neighbour(*place));
        Some(chosen.map(|place| selected(self.tests[place].1, self.tests[place].2)).collect())
    }
}
