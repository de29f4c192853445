//! A lead's figures over a period, for all tests or for one owner's.

use std::ops::Range;

use askama::Template;
use jiff::Timestamp;
use serde::Deserialize;

use super::frame::Frame;
use super::words::{minutes, span};
use crate::calendar::days_before;
use crate::insight::Totals;
use crate::results::TestKey;
use crate::server::overview::{DAYS, Overview, TestView};

/// Twice the longest has to fit in the overview.
pub const COMPARED_DAYS: [u16; 3] = [7, 14, 30];
const USUAL_DAYS: u16 = 30;
/// Stands for the tests that have no owner. An owner's own name starts with `@`.
pub const NOBODY: &str = "nobody";

#[derive(Deserialize)]
pub struct Choice {
    days: Option<u16>,
    #[serde(default)]
    pub owner: String,
}

impl Choice {
    pub fn days(&self, most: u16) -> u16 {
        self.days.unwrap_or(USUAL_DAYS).clamp(1, most)
    }

    pub fn compared_days(&self) -> u16 {
        self.days(DAYS / 2)
    }
}

/// An empty `owner` stands for everyone.
pub fn is_owned_by(test: &TestView, owner: &str) -> bool {
    owner.is_empty() || test.owners.iter().any(|it| it == owner) || owner == NOBODY && test.owners.is_empty()
}

pub fn last_days(overview: &Overview, days: u16) -> Range<Timestamp> {
    days_before(overview.at, days)..Timestamp::MAX
}

pub struct Figure {
    pub name: &'static str,
    pub meaning: &'static str,
    pub now: String,
    /// `None` where the history does not go back so far.
    pub before: Option<String>,
    pub trend: Option<Trend>,
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Trend {
    Better,
    Worse,
}

impl Figure {
    fn new(
        name: &'static str,
        meaning: &'static str,
        [now, before]: [f64; 2],
        show: fn(f64) -> String,
        more_is: Option<Trend>,
    ) -> Self {
        let trend = |more_is| if (now > before) == (more_is == Trend::Better) { Trend::Better } else { Trend::Worse };
        let trend = more_is.filter(|_| show(now) != show(before)).map(trend);
        Self { name, meaning, now: show(now), before: Some(show(before)), trend }
    }
}

/// Of the last `days`, each against as many days before those.
pub fn figures(overview: &Overview, days: u16, owner: &str) -> [Figure; 4] {
    let periods = [last_days(overview, days), days_before(overview.at, 2 * days)..days_before(overview.at, days)];
    let is_theirs = |test: &TestKey| overview.by_key.get(test).is_some_and(|view| is_owned_by(view, owner));
    let totals = periods
        .each_ref()
        .map(|period| Totals::of(overview.costs.iter().filter(|it| period.contains(&it.at) && is_theirs(&it.test))));
    let fixed = periods
        .map(|period| overview.fixed.iter().filter(|(test, at)| period.contains(at) && is_theirs(test)).count() as f64);
    let whole = |number: f64| number.to_string();
    let figures = [
        Figure::new(
            "Re-runs spared",
            "Runs in which a test failed its job, and that were let through with no re-run",
            totals.map(|it| it.reruns_spared as f64),
            whole,
            None,
        ),
        Figure::new(
            "Minutes on trials",
            "How long test jobs spent on repeating failed tests, to settle them",
            totals.map(|it| it.trial_seconds),
            minutes,
            None,
        ),
        Figure::new(
            "Red time",
            "How long failing tests kept branches red, up to a day a run",
            totals.map(|it| it.red_seconds),
            span,
            Some(Trend::Worse),
        ),
        Figure::new(
            "Flakes fixed",
            "Tests that came and went, and have since passed too often for luck",
            fixed,
            whole,
            Some(Trend::Better),
        ),
    ];
    let has_past = overview.runs.last().is_some_and(|oldest| oldest.info.at < last_days(overview, days).start);
    figures.map(|figure| if has_past { figure } else { Figure { before: None, trend: None, ..figure } })
}

/// Links to this page for other periods.
#[derive(Template)]
#[template(path = "widgets/periods.html")]
pub struct Periods {
    links: Vec<(u16, String, bool)>,
}

impl askama::filters::HtmlSafe for Periods {}

impl Periods {
    pub fn new(frame: &Frame, offered: &[u16], chosen: u16) -> Self {
        Self { links: offered.iter().map(|&days| (days, frame.with("days", days), days == chosen)).collect() }
    }
}
