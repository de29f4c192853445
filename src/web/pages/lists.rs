//! All incidents, all failed tests, and a search of both.

use std::num::NonZeroUsize;

use askama::Template;
use serde::Deserialize;

use super::frame::{Frame, Moment, Number, Visit, encoded};
use super::html;
use crate::web::api::Asked;
use crate::web::api::shapes::Test;
use crate::web::overview::IncidentView;
use crate::web::refusal::Reply;

const A_PAGE: usize = 50;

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

pub async fn incidents(visit: Visit, paging: Asked<Paging>) -> Reply {
    list(visit, paging, Kind::Incidents).await
}

pub async fn tests(visit: Visit, paging: Asked<Paging>) -> Reply {
    list(visit, paging, Kind::Tests).await
}

pub async fn search(visit: Visit, paging: Asked<Paging>) -> Reply {
    list(visit, paging, Kind::Search).await
}

async fn list(visit: Visit, paging: Asked<Paging>, kind: Kind) -> Reply {
    let page = paging?.page.map_or(1, usize::from);
    visit
        .answer(async move |frame| {
            let (overview, words) = (frame.overview().await?, frame.words.as_str());
            let incidents = if kind == Kind::Tests { Vec::new() } else { overview.incidents_with(words) };
            let tests = if kind == Kind::Incidents { Vec::new() } else { overview.tests_with(words) };
            let (title, path) = match kind {
                Kind::Incidents => ("Incidents", "/incidents"),
                Kind::Tests => ("Tests", "/tests"),
                Kind::Search => ("Search", "/search"),
            };
            let run = frame.repository.store.read().await?.run_named(words).await?.map(|(_, run)| run.id);
            let (totals, skipped) = ((incidents.len(), tests.len()), (page - 1).saturating_mul(A_PAGE));
            let link = |page: usize| frame.link(&format!("{path}?q={}&page={page}", encoded(words)));
            html(&Page {
                frame: &frame,
                title,
                incidents: incidents.into_iter().skip(skipped).take(A_PAGE).collect(),
                tests: tests.into_iter().skip(skipped).take(A_PAGE).collect(),
                run,
                totals,
                earlier: (page > 1).then(|| link(page - 1)),
                later: (skipped.saturating_add(A_PAGE) < totals.0.max(totals.1)).then(|| link(page + 1)),
            })
        })
        .await
}
