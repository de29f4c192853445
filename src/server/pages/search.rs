//! Finds incidents, tests and runs by their words, and a pasted failure in any repository.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::Result;
use askama::Template;
use axum::Form;
use axum::extract::rejection::FormRejection;
use axum::response::{IntoResponse, Redirect};
use itertools::Itertools;
use jiff::Timestamp;
use serde::Deserialize;

use super::frame::{Frame, PageRequest, encoded};
use super::html;
use super::words::{Moment, Number};
use crate::calendar::days_before;
use crate::incident::KnownFailures;
use crate::mask::Masker;
use crate::query::without_colour;
use crate::report::Failure;
use crate::server::error::Reply;
use crate::server::overview::{DAYS, IncidentView, RunView, TestView};
use crate::store::RepositoryName;
use crate::triage::{Candidate, candidates, match_failure};

/// Of each kind. The lists have the rest.
const MAX_SHOWN: usize = 20;
/// A longer text stays out of the address, and so out of proxies' logs.
const MAX_WORDS_LEN: usize = 200;

#[derive(Template)]
#[template(path = "search.html")]
struct Page<'a> {
    frame: &'a Frame,
    text: &'a str,
    /// A run whose id it is.
    run: Option<String>,
    runs: Vec<&'a RunView>,
    incidents: Vec<&'a IncidentView>,
    all_incidents: usize,
    tests: Vec<&'a Arc<TestView>>,
    hits: Vec<Hit>,
}

struct Hit {
    repository: RepositoryName,
    link: String,
    found: Candidate,
    /// Whether it would be grouped with that incident, as opposed to only having its words.
    is_match: bool,
    owners: Vec<String>,
}

#[derive(Deserialize)]
pub struct Sent {
    #[serde(default)]
    q: String,
    #[serde(default)]
    trace: String,
}

pub async fn show(request: PageRequest) -> Reply {
    request.answer(async |frame| results(&frame, &frame.visit.query).await).await
}

pub async fn send(request: PageRequest, sent: Result<Form<Sent>, FormRejection>) -> Reply {
    let Sent { q, trace } = sent?.0;
    let text = if trace.trim().is_empty() { q } else { trace };
    request
        .answer(async move |frame| match text.trim() {
            text if is_pasted(text) => results(&frame, text).await,
            words => Ok(Redirect::to(&frame.link(&format!("/search?q={}", encoded(words)))).into_response()),
        })
        .await
}

fn is_pasted(text: &str) -> bool {
    text.len() > MAX_WORDS_LEN || text.contains('\n')
}

async fn results(frame: &Frame, text: &str) -> Reply {
    let (overview, mut page) = (
        frame.overview().await?,
        Page { frame, text, run: None, runs: vec![], incidents: vec![], all_incidents: 0, tests: vec![], hits: vec![] },
    );
    if !text.is_empty() && !is_pasted(text) {
        (page.incidents, page.tests, page.runs) =
            (overview.incidents_with(text), overview.tests_with(text), overview.runs_with(text));
        page.run = frame.repository.store.read().await?.run_named(text).await?.map(|(_, run)| run.id);
        page.all_incidents = page.incidents.len();
        page.incidents.truncate(MAX_SHOWN);
        page.runs.truncate(MAX_SHOWN);
    }
    if page.is_in_vain() {
        page.hits = hits(frame, text).await?;
    }
    html(&page)
}

impl Page<'_> {
    fn is_in_vain(&self) -> bool {
        let found = self.hits.len() + self.incidents.len() + self.tests.len() + self.runs.len();
        !self.text.is_empty() && found == 0 && self.run.is_none()
    }
}

/// The surest first.
async fn hits(frame: &Frame, text: &str) -> Result<Vec<Hit>> {
    let (masker, now, mut hits) = (Masker::from_env(), Timestamp::now(), Vec::new());
    let failure = Failure { trace: masker.mask(&without_colour(text)), ..Failure::default() };
    let _turn = frame.app.searching.lock().await;
    for name in &frame.repositories {
        let repository = frame.app.repositories.open(name).await?;
        let mut session = repository.store.read().await?;
        // A link by fingerprint leads to the known failure that names the incident, if one does.
        let matched = match_failure(&mut session, &failure, &KnownFailures::default(), &masker, now).await?.incident;
        for found in candidates(&mut session, &failure.trace, matched.as_ref(), &(days_before(now, DAYS)..=now)).await?
        {
            hits.push(Hit {
                repository: name.clone(),
                link: format!("/incidents/{}?repository={name}", encoded(found.fingerprint.as_str())),
                is_match: matched.as_ref() == Some(&found.incident),
                owners: session.owners_of_incident(found.incident.as_str()).await?,
                found,
            });
        }
    }
    // A test's name alone, such as `adds`, is in many a text. It counts where the text is known to come from.
    let is_sure = |hit: &Hit| hit.is_match || hit.found.has_its_message;
    let homes = hits.iter().filter(|hit| is_sure(hit)).map(|hit| hit.repository.clone()).collect_vec();
    hits.retain(|hit| homes.is_empty() || homes.contains(&hit.repository));
    let sureness = |hit: &Hit| (hit.is_match, hit.found.has_its_message, hit.found.names_its_test);
    Ok(hits.into_iter().sorted_by_key(|hit| Reverse(sureness(hit))).take(MAX_SHOWN).collect())
}
