//! People's labels: giving them, changing them, and the list of them all.

use std::collections::HashMap;

use anyhow::Result;
use askama::Template;
use axum::Form;
use axum::extract::rejection::FormRejection;
use axum::http::StatusCode;
use axum::http::header::SET_COOKIE;
use axum::response::{AppendHeaders, IntoResponse};
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use itertools::Itertools;
use strum::IntoEnumIterator;

use super::frame::{Frame, MAX_NAME_LEN, NAME_COOKIE, PageRequest, back_with, on_this_server};
use super::html;
use super::widgets::Pager;
use super::words::Number;
use crate::evidence::Evidence;
use crate::fingerprint::Fingerprint;
use crate::server::error::{ApiError, Reply};
use crate::server::overview::{Overview, has_words};
use crate::store::Session;
use crate::text::clip;
use crate::verdict::{Cause, GoldenCase};

const PAGE_SIZE: usize = 50;
/// In one form. The inbox has the rest, once these have a label.
const MAX_WAYS: usize = 500;
const MAX_MESSAGE_LEN: usize = 200;
/// In place of a cause.
const NO_LABEL: &str = "none";

type Fields = Vec<(String, String)>;

/// Labels an incident's ways of failing, each of which it shows. An incident is only a likeness, so any can be left out.
#[derive(Template)]
#[template(path = "widgets/label_form.html")]
pub struct LabelForm {
    /// `None` for a person who may only read.
    action: Option<String>,
    back: String,
    ways: Vec<Way>,
    left_out: usize,
    /// Each label that its ways have, who gave it, and to how many.
    pub given: Vec<(Cause, String, usize)>,
    pub total: usize,
}

struct Way {
    /// See [`shown`].
    value: String,
    label: Option<Cause>,
    message: String,
    tests: String,
}

impl askama::filters::HtmlSafe for LabelForm {}

/// A fingerprint with the label that it had when the page was made, which is how a change by someone else is noticed.
fn shown(id: &str, label: Option<Cause>) -> String {
    format!("{}:{id}", label.map_or(NO_LABEL.into(), |cause| cause.to_string()))
}

fn parse_label(text: &str) -> Reply<Option<Cause>> {
    let wrong = |_| ApiError::bad_request(format!("a label is a cause: one of {}", Cause::iter().join(", ")));
    (text != NO_LABEL).then(|| text.parse()).transpose().map_err(wrong)
}

/// Each fingerprint's label, which may have been given under an older one. Judging looks for it in the same way.
pub async fn by_id(
    session: &mut Session,
    overview: &Overview,
    fingerprints: impl Iterator<Item = &str> + Clone,
) -> Result<HashMap<String, GoldenCase>> {
    let cases =
        session.labels(&fingerprints.clone().flat_map(|id| overview.with_aliases(id)).unique().collect_vec()).await?;
    let cases: HashMap<_, _> = cases.iter().map(|case| (case.id.as_str(), case)).collect();
    let label = |id: &str| Some((id.to_owned(), (*overview.with_aliases(id).find_map(|it| cases.get(it))?).clone()));
    Ok(fingerprints.filter_map(label).collect())
}

impl LabelForm {
    pub async fn new(
        frame: &Frame,
        session: &mut Session,
        overview: &Overview,
        fingerprints: &[&Fingerprint],
    ) -> Result<Self> {
        let labels = by_id(session, overview, fingerprints.iter().map(|it| it.as_str())).await?;
        let listed = fingerprints.iter().copied().sorted_by_key(|it| !labels.contains_key(it.as_str())).take(MAX_WAYS);
        let ways = session.signatures(&listed.collect_vec()).await?.into_iter().map(|signature| {
            let (id, text) = (signature.fingerprint.as_str(), &signature.text);
            let tests = overview.places(id).iter().map(|(view, _)| view.test.id()).unique();
            let label = labels.get(id).map(|case| case.label);
            let message = clip(if text.message.is_empty() { &text.kind } else { &text.message }, MAX_MESSAGE_LEN);
            Way { value: shown(id, label), label, message, tests: clip(&tests.sorted().join(", "), MAX_MESSAGE_LEN) }
        });
        let given = labels.values().map(|case| (case.label, case.labelled_by.clone())).sorted().dedup_with_count();
        Ok(Self {
            action: frame.can_change().then(|| frame.link("/labels")),
            back: frame.here().into(),
            ways: ways.sorted_by(|a, b| (&a.tests, &a.message).cmp(&(&b.tests, &b.message))).collect(),
            left_out: fingerprints.len().saturating_sub(MAX_WAYS),
            given: given.map(|(ways, (cause, by))| (cause, by, ways)).collect(),
            total: fingerprints.len(),
        })
    }

    /// Where some have a label, the others were left out on purpose, and a correction is not for them.
    fn is_ticked(&self, way: &Way) -> bool {
        way.label.is_some() || self.given.is_empty()
    }

    /// The one that all who have labelled it agree on.
    pub fn cause(&self) -> Option<Cause> {
        self.given.iter().map(|(cause, ..)| *cause).all_equal_value().ok()
    }
}

#[derive(Template)]
#[template(path = "labels.html")]
struct List<'a> {
    frame: &'a Frame,
    overview: &'a Overview,
    cases: Vec<GoldenCase>,
    pager: Pager,
}

pub async fn list(request: PageRequest) -> Reply {
    request
        .answer(async |frame| {
            let (overview, mut cases) =
                (frame.overview().await?, frame.repository.store.read().await?.golden_cases().await?);
            cases.retain(|GoldenCase { id, label, labelled_by, evidence, .. }| {
                let Evidence { test, kind, message, .. } = evidence;
                has_words(&format!("{id} {label} {labelled_by} {test} {kind} {message}"), &frame.visit.query)
            });
            cases.sort_by(|a, b| a.evidence.test.cmp(&b.evidence.test));
            let (cases, pager) = frame.paged(cases, PAGE_SIZE);
            html(&List { frame: &frame, overview: &overview, cases, pager })
        })
        .await
}

/// Someone else was quicker.
#[derive(Template)]
#[template(path = "conflict.html")]
struct Conflict<'a> {
    frame: &'a Frame,
    wanted: &'a str,
    back: &'a str,
    /// What each of the others did.
    changes: Vec<String>,
    /// For sending it again, over theirs.
    shown: Vec<String>,
}

fn field<'a>(fields: &'a Fields, name: &'a str) -> impl Iterator<Item = &'a str> {
    fields.iter().filter(move |(other, _)| other == name).map(|(_, value)| value.as_str())
}

pub async fn save(request: PageRequest, fields: Result<Form<Fields>, FormRejection>) -> Reply {
    let fields = fields?.0;
    request
        .answer(async move |frame| {
            let [wanted, back] = ["cause", "back"].map(|name| field(&fields, name).last().unwrap_or_default());
            let seen = field(&fields, "shown").filter_map(|value| value.split_once(':')).unique_by(|(_, id)| *id);
            let seen: Vec<_> = seen
                .map(|(label, id)| Reply::Ok((Fingerprint::from(id.to_owned()), parse_label(label)?)))
                .try_collect()?;
            let (cause, ids) = (parse_label(wanted)?, seen.iter().map(|(id, _)| id).collect_vec());
            if ids.is_empty() {
                return Ok(back_with(back, "Nothing was saved: no failure was ticked."));
            }
            let (overview, mut session) = (frame.overview().await?, frame.repository.store.write().await?);
            let labels = by_id(&mut session, &overview, ids.iter().map(|id| id.as_str())).await?;
            let label_of = |id: &Fingerprint| labels.get(id.as_str()).map(|case| case.label);
            let changed = seen.iter().filter(|(id, before)| ![*before, cause].contains(&label_of(id)));
            let changes = changed.map(|(id, _)| describe(labels.get(id.as_str()))).unique().collect_vec();
            if !changes.is_empty() {
                let shown = ids.iter().map(|id| shown(id.as_str(), label_of(id))).collect();
                let page = html(&Conflict { frame: &frame, wanted, back: on_this_server(back), changes, shown })?;
                return Ok((StatusCode::CONFLICT, page).into_response());
            }
            let Some(cause) = cause else {
                for case in labels.values() {
                    session.remove_golden_case(&case.id).await?;
                }
                session.commit().await?;
                return Ok(back_with(back, &format!("Took back {}.", labels.len().of("label"))));
            };
            let (by, mut evidence) = (frame.author(&frame.visit.name), evidence(&mut session, &overview, &ids).await?);
            evidence.extend(labels.into_iter().map(|(id, case)| (id, case.evidence)));
            let cases = evidence.into_iter().map(|(id, it)| GoldenCase::labelled(&id, cause, &by, it)).collect_vec();
            session.add_golden_cases(&cases).await?;
            session.commit().await?;
            let saved = cases.len().of("failure");
            Ok(back_with(
                back,
                &format!("Saved {saved} as {cause}, from the next run on. Labels has it, if that was a slip."),
            ))
        })
        .await
}

/// What was last done to a failure's label.
pub fn describe(label: Option<&GoldenCase>) -> String {
    label.map_or("Its label was taken back.".into(), |it| format!("Labelled {} by {}.", it.label, it.labelled_by))
}

/// What a classifier was last shown of each, or else its text. One that is not on record has none.
async fn evidence(
    session: &mut Session,
    overview: &Overview,
    ids: &[&Fingerprint],
) -> Result<HashMap<String, Evidence>> {
    let test_of = |id: &str| Some(overview.places(id).first()?.0.test.id().to_owned());
    let of_text = session.signatures(ids).await?.into_iter().map(|it| {
        let test = test_of(it.fingerprint.as_str()).unwrap_or_default();
        (it.fingerprint, Evidence { test, ..Evidence::of_text(it.text) })
    });
    let classified = session.last_classified(&ids.iter().map(|id| id.as_str()).collect_vec()).await?;
    let all = of_text.chain(classified.into_iter().map(|it| (it.fingerprint, it.evidence)));
    Ok(all.map(|(id, evidence)| (id.to_string(), evidence)).collect())
}

/// The name stays in the browser, and goes on the record with what the person does.
pub async fn remember_name(fields: Result<Form<Fields>, FormRejection>) -> Reply {
    let fields = fields?.0;
    let [name, back] = ["name", "back"].map(|name| field(&fields, name).last().unwrap_or_default().trim());
    let cookie = Cookie::build((NAME_COOKIE, clip(name, MAX_NAME_LEN))).path("/").max_age(Duration::days(365));
    let cookie = cookie.same_site(SameSite::Lax).build().encoded().to_string();
    Ok((AppendHeaders([(SET_COOKIE, cookie)]), back_with(back, "Your name is remembered in this browser."))
        .into_response())
}
