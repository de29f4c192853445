//! The front page: how things are going, what is new, and what costs most.

use askama::Template;
use itertools::Itertools;
use jiff::Timestamp;

use super::chart::{Chart, Point};
use super::figures::{COMPARED_DAYS, Choice, Figure, Periods, figures, last_days};
use super::frame::{Frame, PageRequest};
use super::html;
use super::ranking::by_cost;
use super::widgets::Experiment;
use super::words::{Moment, Number, span};
use crate::insight::{Totals, Week};
use crate::server::api::QueryResult;
use crate::server::error::Reply;
use crate::server::overview::{IncidentView, Overview, RunView, TestView};

const RECENT: usize = 10;
const ROWS_PER_CARD: usize = 5;

#[derive(Template)]
#[template(path = "front.html")]
struct Page<'a> {
    frame: &'a Frame,
    overview: &'a Overview,
    days: u16,
    periods: Periods,
    figures: [Figure; 4],
    incidents: Vec<&'a IncidentView>,
    new: Vec<&'a IncidentView>,
    runs: &'a [RunView],
    fixed: Vec<(&'a TestView, Timestamp)>,
    costly: Vec<(&'a TestView, Totals)>,
    retries: Chart,
    /// The median, and the weeks' own.
    time_to_green: Option<(String, Chart)>,
}

impl Page<'_> {
    fn for_period(&self, path: &str) -> String {
        self.frame.link(&format!("{path}?days={}", self.days))
    }
}

pub async fn show(request: PageRequest, choice: QueryResult<Choice>) -> Reply {
    let days = choice?.compared_days();
    request
        .answer(async move |frame| {
            let overview = frame.overview().await?;
            let weekly = |measure: fn(&Week) -> (f64, String)| {
                let point = |week: &Week| {
                    let (value, shown) = measure(week);
                    Point { name: week.week.strftime("week of %-d %b").to_string(), value, shown }
                };
                Chart::new(&overview.weeks.iter().map(point).collect_vec())
            };
            let waits = weekly(|week| match week.median_seconds_to_green {
                Some(seconds) => (seconds as f64, span(seconds as f64)),
                None => (0.0, "no data".into()),
            });
            let fixed = overview.fixed.iter().filter(|(_, at)| last_days(&overview, days).contains(at));
            html(&Page {
                frame: &frame,
                overview: &overview,
                days,
                periods: Periods::new(&frame, &COMPARED_DAYS, days),
                figures: figures(&overview, days, ""),
                incidents: overview.incidents.iter().take(RECENT).collect(),
                new: overview.incidents.iter().filter(|incident| incident.is_new).collect(),
                runs: &overview.runs[..overview.runs.len().min(RECENT)],
                fixed: fixed.filter_map(|(test, at)| Some((&**overview.by_key.get(test)?, *at))).collect(),
                costly: by_cost(&overview, days, overview.tests.iter().map(|test| &**test)),
                retries: weekly(|week| (week.retries as f64, format!("{} in {}", week.retries, week.runs.of("run")))),
                time_to_green: overview.seconds_to_green.map(|seconds| (span(seconds as f64), waits)),
            })
        })
        .await
}
