//! The quarantine list: how long each entry has left, and whether its tests are recovering.

use askama::Template;
use itertools::Itertools;
use jiff::Timestamp;
use jiff::civil::Date;

use super::frame::{Frame, Number, PageRequest, encoded};
use super::html;
use crate::calendar::utc_date;
use crate::quarantine::Entry;
use crate::quarantine::health::{Health, Trend};
use crate::server::error::Reply;

const SOON_DAYS: usize = 3;

#[derive(Template)]
#[template(path = "quarantine.html")]
struct Page<'a> {
    frame: Frame,
    rows: Vec<Row<'a>>,
    rejected_lines: String,
}

struct Row<'a> {
    entry: &'a Entry,
    link: String,
    cells: String,
    /// Each with its tone, which is a class of the style sheet.
    term: (String, &'static str),
    recovery: (String, &'static str),
}

pub async fn show(request: PageRequest) -> Reply {
    request
        .answer(async |frame| {
            let (overview, today) = (frame.overview().await?, utc_date(Timestamp::now()));
            let rows = overview.quarantine.iter().sorted_by_key(|(entry, _)| entry.expires).map(|(entry, health)| {
                let test = entry.test.to_string();
                let link = match overview.details.contains_key(&test) {
                    true => frame.test(&test),
                    false => frame.link(&format!("/tests?q={}", encoded(&test.replace('*', " ").replace('\\', "")))),
                };
                let cells = entry.cells.iter().join(", ");
                Row { entry, link, cells, term: term(entry, today), recovery: recovery(*health) }
            });
            let (rows, rejected_lines) = (rows.collect(), overview.rejected_lines.iter().join(", "));
            html(&Page { frame, rows, rejected_lines })
        })
        .await
}

fn term(entry: &Entry, today: Date) -> (String, &'static str) {
    match usize::try_from(entry.expires.duration_since(today).as_hours() / 24) {
        _ if entry.ends_too_late(today) => ("too far ahead".into(), "bad"),
        Err(_) => ("expired".into(), "bad"),
        Ok(0) => ("last day".into(), "warn"),
        Ok(days) => (format!("{} left", days.of("day")), if days <= SOON_DAYS { "warn" } else { "" }),
    }
}

fn recovery(health: Option<Health>) -> (String, &'static str) {
    let tone = match health.map(|health| health.trend) {
        Some(Trend::Recovering) => "good",
        Some(Trend::StillFlaky) => "warn",
        Some(Trend::Broken) => "bad",
        Some(Trend::NoLongerRunning | Trend::TooFewRuns) | None => "",
    };
    (health.map_or("no recent run, or no failure, on record".into(), |health| health.to_string()), tone)
}
