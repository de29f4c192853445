//! The lead's figures, by owner.

use askama::Template;
use itertools::Itertools;

use super::figures::{COMPARED_DAYS, Choice, Figure, NOBODY, Periods, figures};
use super::frame::{Frame, PageRequest, encoded};
use super::html;
use super::widgets::Pager;
use crate::server::api::QueryResult;
use crate::server::error::Reply;

const PAGE_SIZE: usize = 50;

#[derive(Template)]
#[template(path = "owners.html")]
struct Page<'a> {
    frame: &'a Frame,
    days: u16,
    periods: Periods,
    all: [Figure; 4],
    /// Each owner's name, the link to their tests, and their figures.
    rows: Vec<(&'a str, String, [Figure; 4])>,
    pager: Pager,
}

pub async fn show(request: PageRequest, choice: QueryResult<Choice>) -> Reply {
    let days = choice?.compared_days();
    request
        .answer(async move |frame| {
            let overview = frame.overview().await?;
            let mut owners = overview.owners();
            if !owners.is_empty() && overview.tests.iter().any(|test| test.owners.is_empty()) {
                owners.push(NOBODY);
            }
            let (owners, pager) = frame.paged(owners, PAGE_SIZE);
            let link = |owner| frame.link(&format!("/tests?days={days}&owner={}", encoded(owner)));
            let rows =
                owners.into_iter().map(|owner| (owner, link(owner), figures(&overview, days, owner))).collect_vec();
            let periods = Periods::new(&frame, &COMPARED_DAYS, days);
            html(&Page { frame: &frame, days, periods, all: figures(&overview, days, ""), rows, pager })
        })
        .await
}
