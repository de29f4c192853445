//! The front page: what is new, what costs most, and how things are going.

use askama::Template;
use itertools::Itertools;

use super::chart::{Chart, Point};
use super::frame::{Frame, Moment, Number, PageRequest};
use super::html;
use crate::insight::Week;
use crate::render::answers::span;
use crate::server::error::Reply;
use crate::server::overview::{IncidentView, Overview};

const RECENT: usize = 10;
const ROWS_PER_CARD: usize = 5;

#[derive(Template)]
#[template(path = "front.html")]
struct Page<'a> {
    frame: Frame,
    overview: &'a Overview,
    incidents: Vec<&'a IncidentView>,
    new: Vec<&'a IncidentView>,
    all_new: usize,
    costly: Vec<(&'a IncidentView, String)>,
    retries: Chart,
    time_to_green: Chart,
}

pub async fn show(request: PageRequest) -> Reply {
    request
        .answer(async |frame| {
            let overview = frame.overview().await?;
            let new = || overview.incidents.iter().filter(|incident| incident.is_new);
            let costly =
                overview.red_time.iter().filter_map(|(id, seconds)| Some((overview.incident(id)?, span(*seconds))));
            let weekly = |measure: fn(&Week) -> (f64, String)| {
                let point = |week: &Week| {
                    let (value, shown) = measure(week);
                    Point { name: week.week.strftime("week of %-d %b").to_string(), value, shown }
                };
                Chart::new(&overview.weeks.iter().map(point).collect_vec())
            };
            html(&Page {
                frame,
                overview: &overview,
                incidents: overview.incidents.iter().take(RECENT).collect(),
                new: new().take(ROWS_PER_CARD).collect(),
                all_new: new().count(),
                costly: costly.take(ROWS_PER_CARD).collect(),
                retries: weekly(|week| (week.retries as f64, format!("{} in {}", week.retries, week.runs.of("run")))),
                time_to_green: weekly(|week| match week.median_seconds_to_green {
                    Some(seconds) => (seconds as f64, span(seconds)),
                    None => (0.0, "nothing went red and recovered".into()),
                }),
            })
        })
        .await
}
