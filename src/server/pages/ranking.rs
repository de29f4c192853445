//! Which tests cost most.

use askama::Template;
use itertools::Itertools;

use super::figures::{Choice, NOBODY, Periods, is_owned_by, last_days};
use super::frame::{Frame, PageRequest};
use super::html;
use super::widgets::Pager;
use super::words::{Moment, minutes, span};
use crate::insight::Totals;
use crate::server::api::QueryResult;
use crate::server::error::Reply;
use crate::server::overview::{DAYS, Overview, TestView};

const PAGE_SIZE: usize = 50;

#[derive(Template)]
#[template(path = "tests.html")]
struct Page<'a> {
    frame: &'a Frame,
    days: u16,
    periods: Periods,
    owner: &'a str,
    owners: Vec<&'a str>,
    rows: Vec<(&'a TestView, Totals)>,
    pager: Pager,
}

pub async fn show(request: PageRequest, choice: QueryResult<Choice>) -> Reply {
    let choice = choice?.0;
    request
        .answer(async move |frame| {
            let (overview, days) = (frame.overview().await?, choice.days(DAYS));
            let tests = overview.tests_with(&frame.visit.query).into_iter().map(|test| &**test);
            let ranked = by_cost(&overview, days, tests.filter(|test| is_owned_by(test, &choice.owner)));
            let ((rows, pager), periods) = (frame.paged(ranked, PAGE_SIZE), Periods::new(&frame, &[7, 30, DAYS], days));
            html(&Page { frame: &frame, days, periods, owner: &choice.owner, owners: overview.owners(), rows, pager })
        })
        .await
}

/// Those of `tests` that failed in the last `days`: by the time that they cost, then by the runs that they failed in.
pub fn by_cost<'a>(
    overview: &Overview,
    days: u16,
    tests: impl Iterator<Item = &'a TestView>,
) -> Vec<(&'a TestView, Totals)> {
    let period = last_days(overview, days);
    let costs = overview.costs.iter().filter(|cost| period.contains(&cost.at)).into_group_map_by(|cost| cost.test);
    let costlier = |a: &Totals, b: &Totals| b.seconds().total_cmp(&a.seconds()).then(b.runs.cmp(&a.runs));
    let totals = tests.filter_map(|test| Some((test, Totals::of(costs.get(&test.key)?.iter().copied()))));
    totals.sorted_by(|(_, a), (_, b)| costlier(a, b)).collect()
}
