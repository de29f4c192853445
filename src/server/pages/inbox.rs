//! The failures that wait for a person, by incident.

use anyhow::Result;
use askama::Template;
use itertools::Itertools;
use jiff::Timestamp;
use serde::Deserialize;

use super::figures::{NOBODY, is_owned_by};
use super::frame::{Frame, PageRequest};
use super::html;
use super::labels::{self, LabelForm};
use super::widgets::Pager;
use super::words::{Moment, Number, Short};
use crate::calendar::days_before;
use crate::evidence::Evidence;
use crate::fingerprint::Fingerprint;
use crate::history::Observation;
use crate::policy::Rule;
use crate::render::json::Verdict;
use crate::report::Outcome;
use crate::server::api::QueryResult;
use crate::server::error::Reply;
use crate::server::overview::{IncidentView, Overview};
use crate::store::{Question, Session};

const PAGE_SIZE: usize = 20;
/// A failure that has stayed away for so long needs nobody. It comes back when it does.
const STALE_DAYS: u16 = 14;

#[derive(Deserialize)]
pub struct Filter {
    #[serde(default)]
    owner: String,
    #[serde(default)]
    rule: String,
}

#[derive(Template)]
#[template(path = "inbox.html")]
struct Page<'a> {
    frame: &'a Frame,
    filter: &'a Filter,
    owners: Vec<&'a str>,
    rules: Vec<String>,
    unfiltered: usize,
    cards: Vec<Card<'a>>,
    pager: Pager,
}

struct Card<'a> {
    incident: &'a IncidentView,
    latest: Question,
    classified: Option<(Verdict, Evidence)>,
    labels: LabelForm,
}

pub async fn show(request: PageRequest, filter: QueryResult<Filter>) -> Reply {
    let filter = filter?.0;
    request
        .answer(async move |frame| {
            let overview = frame.overview().await?;
            let mut session = frame.repository.store.read().await?;
            let questions = one_for_each_failure(unsettled(&mut session, &overview).await?);
            let rule_of = |question: &Question| question.rule.map(|rule| rule.to_string());
            let rules = questions.iter().filter_map(rule_of).sorted().dedup().collect();
            let mut by_incident = questions
                .into_iter()
                .filter_map(|it| Some((&overview.incident(&it.fingerprint)?.id, it)))
                .into_group_map();
            let unfiltered = by_incident.len();
            let waiting = overview.incidents_with(&frame.visit.query).into_iter().filter_map(|incident| {
                let questions = by_incident.remove(&incident.id)?;
                let has_rule = filter.rule.is_empty() || questions.iter().filter_map(rule_of).contains(&filter.rule);
                let has_owner = incident.tests.iter().any(|(test, _)| is_owned_by(test, &filter.owner));
                (has_rule && has_owner).then_some((incident, questions))
            });
            let ((shown, pager), mut cards) = (frame.paged(waiting.collect(), PAGE_SIZE), Vec::new());
            for (incident, mut questions) in shown {
                let ids = questions.iter().map(|it| it.fingerprint.as_str()).collect_vec();
                let classified = session.last_classified(&ids).await?.into_iter().next();
                let fingerprints = ids.iter().map(|&id| Fingerprint::from(id.to_owned())).collect_vec();
                cards.push(Card {
                    incident,
                    classified: classified.map(|it| (Verdict::from(&it.verdict), it.evidence)),
                    labels: LabelForm::new(&frame, &mut session, &overview, &fingerprints.iter().collect_vec()).await?,
                    latest: questions.swap_remove(0),
                });
            }
            html(&Page { frame: &frame, filter: &filter, owners: overview.owners(), rules, unfiltered, cards, pager })
        })
        .await
}

/// The base branch's, or else the newest.
fn one_for_each_failure(questions: Vec<Question>) -> Vec<Question> {
    let base_first = questions.into_iter().enumerate().sorted_by_key(|(_, it)| !it.run.is_on_base());
    let chosen = base_first.unique_by(|(_, it)| it.fingerprint.clone());
    chosen.sorted_by_key(|(place, _)| *place).map(|(_, it)| it).collect()
}

/// The newest first, without those that a label, an entry or a later pass has settled.
async fn unsettled(session: &mut Session, overview: &Overview) -> Result<Vec<Question>> {
    let since = days_before(overview.at, STALE_DAYS);
    let places = |question: &Question| overview.places(&question.fingerprint);
    let mut questions = session.questions(since).await?;
    let labelled = labels::by_id(session, overview, questions.iter().map(|it| it.fingerprint.as_str())).await?;
    // No label renews an entry.
    questions.retain(|it| it.rule == Some(Rule::Expired) || !labelled.contains_key(&it.fingerprint));
    questions
        .retain(|it| places(it).iter().any(|(test, cell)| overview.live_entry(test, cell, &it.fingerprint).is_none()));

    // A flake is expected to pass next time. Only a failure that was taken for real is over when it does.
    let ends_with_a_pass =
        |it: &Question| matches!(it.rule, None | Some(Rule::NoProof | Rule::BrokenBase | Rule::Unsettled));
    let tests = questions
        .iter()
        .filter(|it| ends_with_a_pass(it))
        .flat_map(places)
        .map(|(test, _)| test.key)
        .unique()
        .collect_vec();
    if tests.is_empty() {
        return Ok(questions);
    }
    let history = session.history(&tests, since..=Timestamp::now(), None).await?;
    let has_passed_since = |question: &Question| {
        places(question).iter().all(|(test, cell)| {
            let timeline = history.timeline(test.key);
            let in_cell = timeline.iter().filter(|seen| seen.cell == cell);
            let asked = &question.run;
            let is_later = |seen: &&Observation| {
                seen.run.at > asked.at
                    && (seen.run.is_on_base() && question.is_about_the_base() || seen.run.shares_change_with(asked))
            };
            let failed_here = in_cell.clone().any(|seen| seen.run.id == asked.id && seen.outcome != Outcome::Passed);
            !failed_here || in_cell.filter(is_later).any(|seen| seen.outcome == Outcome::Passed)
        })
    };
    questions.retain(|it| !(ends_with_a_pass(it) && has_passed_since(it)));
    Ok(questions)
}
