//! What the daily round says.

use itertools::Itertools;

use super::Proposed;
use super::issue::commit;
use super::{Venue, addressed, bullets, lines, name, short_date, ticket};
use crate::calendar::day;
use crate::forge::Repository;
use crate::insight::{self, Period};
use crate::quarantine::Entry;
use crate::render::answers::span;
use crate::text::count;
use crate::worker::plan::day::{Alert, EntryAlert};

pub const TITLE: &str = "flakeward: weekly digest";

fn describe(alert: &EntryAlert, repository: &Repository) -> String {
    match alert {
        EntryAlert::Broken(since) => {
            format!("is no longer flaky but broken: every run since {} failed", commit(since, repository))
        }
        EntryAlert::Recovered => "has recovered, and needs no quarantine".into(),
        EntryAlert::TicketClosed => "is still listed, though its ticket is closed".into(),
        EntryAlert::Expires(date) => format!("is quarantined only until {}", short_date(*date)),
    }
}

pub fn notice(found: &EntryAlert, entries: &[Entry], owners: &[String], proposed: &Proposed, venue: Venue) -> String {
    let next = match (found, proposed) {
        (EntryAlert::Broken(_), _) => "The entry now hides a real failure: fix it, or `/flakeward release` it.".into(),
        (EntryAlert::Recovered, Proposed::In(pull)) => format!("Its release is proposed in {}.", venue.link(pull)),
        (EntryAlert::Recovered, Proposed::Forbidden(why)) => format!("Take its line off the list. {why}"),
        (EntryAlert::Recovered, Proposed::Nothing) => "`/flakeward release` takes it off the list.".into(),
        (EntryAlert::TicketClosed, _) => "If it is fixed, `/flakeward release` it; if not, reopen this.".into(),
        (EntryAlert::Expires(_), _) => "After that it blocks again: fix it, or `/flakeward renew` it.".into(),
    };
    let sentence = addressed(owners, &format!("this test {}. {next}", describe(found, venue.repository)));
    format!("{sentence}\n\n{}", lines(entries))
}

pub fn text(week: &Period, alerts: &[Alert], repository: &Repository) -> String {
    let (trend, costs) = (insight::trend(week), insight::red_time(week));
    let new = insight::incidents(week).into_iter().filter(|incident| incident.new).collect_vec();
    let figures = trend.first().map_or("No run was recorded.\n".into(), |figures| {
        let red = span(costs.iter().map(|cost| cost.red_seconds).sum());
        let to_green = figures.median_seconds_to_green.map_or("none".into(), span);
        format!(
            "| Runs | Red runs | New incidents | Red time | Retries | Median time to green |\n|---|---|---|---|---|---|\n\
             | {} | {} | {} | {red} | {} | {to_green} |\n",
            figures.runs,
            figures.red_runs,
            new.len(),
            figures.retries
        )
    });
    let entries = alerts.iter().flat_map(|alert| alert.entries.iter().map(|entry| (&alert.kind, entry)));
    let entry_line = |(found, entry): (&EntryAlert, &Entry)| {
        format!("- {} ({}) {}\n", name(&entry.test.to_string()), ticket(entry), describe(found, repository))
    };
    let sections = [
        ("New incidents", bullets(new, |it| format!("{} in {}", name(it.title), count(it.runs.len(), "run")))),
        ("Red time, by incident", bullets(costs, |it| format!("{}: {}", name(it.title), span(it.red_seconds)))),
        ("Entries that need someone today", entries.map(entry_line).collect()),
    ];
    let sections =
        sections.iter().filter(|(_, list)| !list.is_empty()).map(|(title, list)| format!("\n### {title}\n\n{list}"));
    format!("## {} to {}\n\n{figures}{}", day(week.start), day(week.end), sections.format(""))
}
