//! All incidents, all failed tests, and a search of both.

use std::num::NonZeroUsize;

use askama::Template;
use serde::Deserialize;

use super::frame::{Frame, Moment, Number, PageRequest, encoded};
use super::html;
use crate::server::api::QueryResult;
use crate::server::api::shapes::Test;
use crate::server::error::Reply;
use crate::server::overview::IncidentView;

const PAGE_SIZE: usize = 50;

#[derive(Deserialize)]
pub struct Paging {
    page: Option<NonZeroUsize>,
}

#[derive(Template)]
#[template(path = "list.html")]
struct Page<'a> {
    frame: &'a Frame,
    title: &'a str,
    incidents: Vec<&'a IncidentView>,
    tests: Vec<&'a Test>,
    /// A run whose id was searched for.
    run: Option<String>,
    totals: (usize, usize),
    earlier: Option<String>,
    later: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Incidents,
    Tests,
    Search,
}

pub async fn incidents(request: PageRequest, paging: QueryResult<Paging>) -> Reply {
    list(request, paging, Kind::Incidents).await
}

pub async fn tests(request: PageRequest, paging: QueryResult<Paging>) -> Reply {
    list(request, paging, Kind::Tests).await
}

pub async fn search(request: PageRequest, paging: QueryResult<Paging>) -> Reply {
    list(request, paging, Kind::Search).await
}

async fn list(request: PageRequest, paging: QueryResult<Paging>, kind: Kind) -> Reply {
    let page = paging?.page.map_or(1, usize::from);
    request
        .answer(async move |frame| {
            let (overview, query) = (frame.overview().await?, frame.query.as_str());
            let incidents = if kind == Kind::Tests { Vec::new() } else { overview.incidents_with(query) };
            let tests = if kind == Kind::Incidents { Vec::new() } else { overview.tests_with(query) };
            let (title, path) = match kind {
                Kind::Incidents => ("Incidents", "/incidents"),
                Kind::Tests => ("Tests", "/tests"),
                Kind::Search => ("Search", "/search"),
            };
            let run = frame.repository.store.read().await?.run_named(query).await?.map(|(_, run)| run.id);
            let (totals, skipped) = ((incidents.len(), tests.len()), (page - 1).saturating_mul(PAGE_SIZE));
            let link = |page: usize| frame.link(&format!("{path}?q={}&page={page}", encoded(query)));
            html(&Page {
                frame: &frame,
                title,
                incidents: incidents.into_iter().skip(skipped).take(PAGE_SIZE).collect(),
                tests: tests.into_iter().skip(skipped).take(PAGE_SIZE).collect(),
                run,
                totals,
                earlier: (page > 1).then(|| link(page - 1)),
                later: (skipped.saturating_add(PAGE_SIZE) < totals.0.max(totals.1)).then(|| link(page + 1)),
            })
        })
        .await
}
