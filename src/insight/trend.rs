//! Week by week: how often people retry, and how long red lasts.

use itertools::Itertools;
use jiff::Timestamp;
use jiff::civil::Date;
use serde::Serialize;
use statrs::statistics::{Data, Median};

use super::Period;
use super::red_time::recoveries;
use crate::calendar::{days_after, utc_date};

#[derive(Debug, Serialize)]
pub struct Week {
    /// Its Monday, in UTC.
    pub week: Date,
    pub runs: usize,
    pub red_runs: usize,
    pub retries: usize,
    /// Over the branches that went red this week and have been green since.
    pub median_seconds_to_green: Option<i64>,
}

/// Oldest first, from the week of the first run.
pub fn trend(period: &Period) -> Vec<Week> {
    let mut runs = period.runs.iter().into_group_map_by(|run| monday(run.info.at));
    let waits =
        recoveries(period).into_iter().map(|(red, green)| (monday(red), green.duration_since(red).as_secs_f64()));
    let mut waits = waits.into_group_map();
    let mondays = std::iter::successors(runs.keys().min().copied(), |&week| {
        Some(days_after(week, 7)).filter(|&next| next > week)
    });
    let weeks = mondays.take_while(|&week| week <= monday(period.end)).map(|week| {
        let runs = runs.remove(&week).unwrap_or_default();
        Week {
            week,
            runs: runs.len(),
            red_runs: runs.iter().filter(|run| run.was_ever_red()).count(),
            retries: runs.iter().map(|run| run.retries).sum(),
            median_seconds_to_green: waits.remove(&week).map(median),
        }
    });
    weeks.collect()
}

pub fn monday(at: Timestamp) -> Date {
    let date = utc_date(at);
    days_after(date, -i32::from(date.weekday().to_monday_zero_offset()))
}

/// In seconds, over the branches that went red in the period and have been green since.
pub fn median_time_to_green(period: &Period) -> Option<i64> {
    let waits = recoveries(period).into_iter().map(|(red, green)| green.duration_since(red).as_secs_f64());
    Some(waits.collect_vec()).filter(|waits| !waits.is_empty()).map(median)
}

fn median(seconds: Vec<f64>) -> i64 {
    Data::new(seconds).median().round() as i64
}
