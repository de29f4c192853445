//! The quarantine list: how long each entry has left, and whether its tests are recovering.

use askama::Template;
use itertools::Itertools;
use jiff::Timestamp;
use jiff::civil::Date;

use super::frame::{Frame, PageRequest, encoded};
use super::html;
use super::widgets::{Copyable, Pager};
use super::words::Number;
use crate::calendar::utc_date;
use crate::quarantine::Entry;
use crate::quarantine::health::{Health, Trend};
use crate::runner::quote;
use crate::server::error::Reply;
use crate::server::overview::has_words;

const PAGE_SIZE: usize = 50;
const SOON_DAYS: usize = 3;

#[derive(Template)]
#[template(path = "quarantine.html")]
struct Page<'a> {
    frame: Frame,
    rows: Vec<Row<'a>>,
    pager: Pager,
    /// How many entries there are, and how many of those need a person now.
    totals: (usize, usize),
    rejected_lines: String,
}

struct Row<'a> {
    entry: &'a Entry,
    link: String,
    cells: String,
    /// Whether its test has other entries too.
    is_one_of_several: bool,
    /// Each with its tone, which is a class of the style sheet.
    term: (String, &'static str),
    recovery: (String, &'static str),
}

pub async fn show(request: PageRequest) -> Reply {
    request
        .answer(async |frame| {
            let (overview, today) = (frame.overview().await?, utc_date(Timestamp::now()));
            let entries = overview.list.entries().iter().zip(&overview.health);
            let rows = entries.sorted_by_key(|(entry, _)| entry.expires).map(|(entry, health)| {
                let test = entry.test.to_string();
                let link = match overview.namesakes(&test) {
                    [only] => frame.test(only),
                    _ => {
                        frame.link(&format!("/tests?days=90&q={}", encoded(&test.replace('*', " ").replace('\\', ""))))
                    }
                };
                let cells = entry.cells.iter().join(", ");
                let is_one_of_several = overview.list.entries().iter().filter(|it| it.test == entry.test).count() > 1;
                Row { entry, link, cells, is_one_of_several, term: term(entry, today), recovery: recovery(*health) }
            });
            let mut rows = rows.collect_vec();
            let totals = (rows.len(), rows.iter().filter(|row| !row.term.1.is_empty()).count());
            rows.retain(|row| has_words(&row.entry.to_string(), &frame.visit.query));
            let (rows, pager) = frame.paged(rows, PAGE_SIZE);
            let rejected_lines = overview.list.rejected().iter().map(|rejected| rejected.line).join(", ");
            html(&Page { frame, rows, pager, totals, rejected_lines })
        })
        .await
}

impl Row<'_> {
    /// `verb` is a subcommand of `flakeward quarantine`.
    fn command(&self, verb: &'static str) -> Copyable {
        let line = if self.is_one_of_several { format!(" --line {}", self.entry.line) } else { String::new() };
        Copyable {
            what: "the command",
            text: format!("flakeward quarantine {verb} {}{line}", quote(&self.entry.test.to_string())),
        }
    }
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
