//! The failures that wait for a person, and the labels that people give them.

use askama::Template;
use axum::Form;
use axum::extract::rejection::FormRejection;
use axum::http::HeaderMap;
use axum::http::header::SET_COOKIE;
use axum::response::{IntoResponse, Redirect};
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use serde::Deserialize;
use strum::IntoEnumIterator;

use super::frame::{Frame, Number, PageRequest, Short, encoded};
use super::html;
use crate::render::json::Verdict;
use crate::server::access::read_cookie;
use crate::server::api::QueryResult;
use crate::server::error::{ApiError, Reply};
use crate::store::Question;
use crate::text::clip;
use crate::verdict::Cause;
use crate::verdict::GoldenCase;

const PAGE_SIZE: u32 = 20;
const NAME_COOKIE: &str = "flakeward_name";
const MAX_NAME_LEN: usize = 100;
const NAMELESS: &str = "a dashboard user";

#[derive(Template)]
#[template(path = "inbox.html")]
struct Page {
    frame: Frame,
    cases: Vec<Unlabelled>,
    total: usize,
    name: String,
    last: Last,
    causes: Vec<Cause>,
}

struct Unlabelled {
    question: Question,
    verdict: Verdict,
}

/// The label that was just given, so that it can be taken back.
#[derive(Deserialize)]
pub struct Last {
    labelled: Option<String>,
    cause: Option<Cause>,
}

/// The button that was pressed.
#[derive(Deserialize)]
pub struct Pressed {
    #[serde(default)]
    name: String,
    /// A cause and a fingerprint, with a space between.
    label: Option<String>,
    undo: Option<String>,
}

pub async fn show(request: PageRequest, last: QueryResult<Last>, headers: HeaderMap) -> Reply {
    let last = last?.0;
    let name = read_cookie(&headers, NAME_COOKIE).unwrap_or_default();
    let case = |question: Question| Unlabelled { verdict: (&question.verdict).into(), question };
    request
        .answer(async move |frame| {
            let (questions, total) = frame.repository.store.read().await?.open_questions(PAGE_SIZE).await?;
            let cases = questions.into_iter().map(case).collect();
            html(&Page { frame, cases, total, name, last, causes: Cause::iter().collect() })
        })
        .await
}

pub async fn label(request: PageRequest, pressed: Result<Form<Pressed>, FormRejection>) -> Reply {
    let Pressed { name, label, undo } = pressed?.0;
    let name = clip(name.trim(), MAX_NAME_LEN);
    request
        .answer(async move |frame| {
            let (mut session, mut next) = (frame.repository.store.write().await?, "/inbox".to_owned());
            if let Some(id) = undo {
                session.remove_golden_case(&id).await?;
            } else if let Some(label) = label {
                let parsed = label.split_once(' ').and_then(|(cause, id)| Some((cause.parse::<Cause>().ok()?, id)));
                let (label, id) =
                    parsed.ok_or_else(|| ApiError::bad_request("a label is a cause and a fingerprint"))?;
                let evidence = session.evidence_in_question(id).await?;
                let evidence =
                    evidence.ok_or_else(|| ApiError::not_found(format!("{id} is no longer in the inbox")))?;

                let by = if name.is_empty() { NAMELESS } else { &name };
                session.add_golden_cases(&[GoldenCase::labelled(id, label, by, evidence)]).await?;
                next += &format!("?labelled={}&cause={label}", encoded(id));
            }
            session.commit().await?;
            let remember =
                Cookie::build((NAME_COOKIE, name)).path("/inbox").max_age(Duration::days(365)).same_site(SameSite::Lax);
            Ok(([(SET_COOKIE, remember.build().encoded().to_string())], Redirect::to(&frame.link(&next)))
                .into_response())
        })
        .await
}
