//! The runs, the latest first.

use askama::Template;

use crate::server::error::Reply;
use crate::server::overview::RunView;
use crate::server::pages::frame::{Frame, PageRequest};
use crate::server::pages::html;
use crate::server::pages::widgets::Pager;
use crate::server::pages::words::{Moment, Number};

const PAGE_SIZE: usize = 50;

#[derive(Template)]
#[template(path = "runs.html")]
struct Page<'a> {
    frame: &'a Frame,
    runs: Vec<&'a RunView>,
    pager: Pager,
}

pub async fn list(request: PageRequest) -> Reply {
    request
        .answer(async |frame| {
            let overview = frame.overview().await?;
            let (runs, pager) = frame.paged(overview.runs_with(&frame.visit.query), PAGE_SIZE);
            html(&Page { frame: &frame, runs, pager })
        })
        .await
}
