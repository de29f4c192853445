//! The answers to a maintainer's questions, in words. `most` caps each table's rows.

use itertools::Itertools;
use jiff::SignedDuration;

use super::Page;
use super::view::glyph;
use crate::calendar::day;
use crate::incident::Sighting;
use crate::insight::{Estimate, FlakyTest, IncidentSummary, RedTime, Repeats, TestHistory, Week};
use crate::report::Outcome;
use crate::text::{clip, count, percent, short_commit};

const MAX_TITLE_LEN: usize = 90;
const MAX_STRIP_LEN: usize = 80;

/// The latest first.
pub fn with_repeats(page: Page, repeats: &[Repeats], most: usize) -> Page {
    let rows = repeats.iter().rev().map(|it| {
        let command = it.reproduction.map_or("", |found| &found.command);
        let cause = it.reproduction.and_then(|found| found.cause).map(|cause| cause.to_string()).unwrap_or_default();
        [&minute(it.at), &it.count.to_string(), it.branch, short_commit(it.commit), it.cell, &cause, command]
            .map(String::from)
    });
    page.table(["under stress", "failed", "branch", "commit", "cell", "cause", "reproduced by"], rows, most)
}

pub fn test_history(namesakes: &[TestHistory], days: u16, most: usize) -> Page {
    namesakes.iter().fold(Page::default(), |page, history| {
        let suite = if namesakes.len() > 1 { format!(" in {}", history.suite) } else { String::new() };
        let Estimate { count: failed, of, .. } = history.failures;
        let by_cell =
            history.outcomes.iter().into_group_map_by(|seen| seen.cell).into_iter().sorted_by_key(|group| group.0);
        let strips = by_cell.map(|(cell, seen)| {
            [cell.into(), seen.iter().tail(MAX_STRIP_LEN).map(|seen| glyph(seen.outcome)).collect()]
        });
        let failures = history.outcomes.iter().rev().filter(|seen| seen.outcome != Outcome::Passed).map(|seen| {
            let [outcome, branch, commit] =
                [&seen.outcome.to_string(), seen.branch, short_commit(seen.commit)].map(String::from);
            [
                minute(seen.at),
                outcome,
                branch,
                commit,
                seen.cell.into(),
                seen.runner.into(),
                seen.fingerprints.iter().join(","),
            ]
        });
        page.sentence(format!(
            "{}{suite} failed {failed} of {} in {days} days: {}",
            history.test,
            count(of, "time"),
            rate(history.failures)
        ))
        .table(["cell", "outcomes, oldest first (· passed, ~ flaky, ✗ failed)"], strips, most)
        .table(["when (UTC)", "outcome", "branch", "commit", "cell", "runner", "fingerprint"], failures, most)
    })
}

pub fn incident_history(incident: &IncidentSummary, days: u16, most: usize) -> Page {
    let ticket = incident.ticket.map_or(String::new(), |ticket| format!(" ({ticket})"));
    let returned = if incident.came_back { " It came back after being fixed." } else { "" };
    let (first, last) = (sighting(&incident.seen.first), sighting(&incident.seen.last));
    let struck = format!("{} of {} in {days} days", incident.rate.count, count(incident.rate.of, "run"));
    let runs = incident
        .runs
        .iter()
        .rev()
        .map(|run| [minute(run.at), run.id.clone(), run.branch.clone(), short_commit(&run.commit).into()]);
    Page::default()
        .sentence(format!("{}: {}{ticket}", incident.id, incident.title))
        .sentence(format!("First seen {first}, last {last}. In {struck}: {}.{returned}", rate(incident.rate)))
        .table(["test"], incident.tests.iter().map(|&test| [test.into()]), most)
        .table(["cell"], incident.cells.iter().map(|&cell| [cell.into()]), most)
        .table(["when (UTC)", "run", "branch", "commit"], runs, most)
}

pub fn new_incidents(incidents: &[IncidentSummary], days: u16, most: usize) -> Page {
    let rows = incidents.iter().map(|one| {
        [
            one.id.to_string(),
            sighting(&one.seen.first),
            one.runs.len().to_string(),
            one.tests.len().to_string(),
            clip(one.title, MAX_TITLE_LEN),
        ]
    });
    let headline = format!("{} in the last {days} days.", count(incidents.len(), "new incident"));
    Page::default().sentence(headline).table(["incident", "first seen", "runs", "tests", "title"], rows, most)
}

pub fn red_time(costs: &[RedTime], days: u16, most: usize) -> Page {
    let rows = costs.iter().map(|cost| {
        [span(cost.red_seconds), cost.red_runs.to_string(), cost.incident.to_string(), clip(cost.title, MAX_TITLE_LEN)]
    });
    let total = span(costs.iter().map(|cost| cost.red_seconds).sum());
    let headline = format!("Failing tests kept branches red for {total} in the last {days} days.");
    Page::default().sentence(headline).table(["red time", "red runs", "incident", "title"], rows, most)
}

pub fn flakiest(tests: &[FlakyTest], days: u16, most: usize) -> Page {
    let rows = tests.iter().map(|one| {
        [rate(one.flakes), format!("{} of {}", one.flakes.count, one.flakes.of), one.test.into(), one.cell.into()]
    });
    let headline = format!("{} flaked in the last {days} days.", count(tests.len(), "test"));
    Page::default().sentence(headline).table(["rate (95% interval)", "runs", "test", "worst cell"], rows, most)
}

pub fn trend(weeks: &[Week], days: u16) -> Page {
    let rows = weeks.iter().map(|week| {
        let [runs, red, retries] = [week.runs, week.red_runs, week.retries].map(|number| number.to_string());
        [week.week.to_string(), runs, red, retries, week.median_seconds_to_green.map_or("-".into(), span)]
    });
    let headline = format!("{} in the last {days} days.", count(weeks.iter().map(|week| week.runs).sum(), "run"));
    Page::default().sentence(headline).table(
        ["week of", "runs", "red", "retries", "median time to green"],
        rows,
        usize::MAX,
    )
}

pub fn rate(estimate: Estimate) -> String {
    format!("{} ({} to {})", percent(estimate.rate), percent(estimate.low), percent(estimate.high))
}

pub fn sighting(Sighting { at, commit }: &Sighting) -> String {
    if commit.is_empty() { day(*at) } else { format!("{} at {}", day(*at), short_commit(commit)) }
}

/// "3h 20m", to the minute.
pub fn span(seconds: i64) -> String {
    if seconds < 60 { "under a minute".into() } else { format!("{:#}", SignedDuration::from_mins(seconds / 60)) }
}

pub fn minute(at: jiff::Timestamp) -> String {
    at.strftime("%F %R").to_string()
}
