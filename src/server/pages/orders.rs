//! The buttons that act on the forge. Each queues a job, and leads to the page that says what became of it.

use axum::Form;
use axum::extract::rejection::FormRejection;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect};
use itertools::Itertools;
use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;

use super::frame::{PageRequest, encoded};
use crate::server::error::{ApiError, Reply};
use crate::server::jobs::Task;
use crate::text::clip;
use crate::worker::{MAX_REASON_LEN, Order};

const MAX_SUBJECT_LEN: usize = 200;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Verb {
    Accept,
    Quarantine,
    Renew,
    Release,
}

#[derive(Deserialize)]
pub struct Pressed {
    order: Verb,
    run: Option<u64>,
    parts: Option<u32>,
    name: Option<String>,
    reason: Option<String>,
    test: Option<String>,
    fingerprint: Option<String>,
    entry: Option<String>,
    #[serde(default)]
    back: String,
}

pub async fn give(request: PageRequest, pressed: Result<Form<Pressed>, FormRejection>) -> Reply {
    let pressed = pressed?.0;
    request
        .answer(async move |frame| {
            let unconnected =
                || ApiError::new(StatusCode::CONFLICT, "no forge has sent this server a webhook for this repository");
            let connection = frame.connection.ok_or_else(unconnected)?;
            let incomplete =
                || ApiError::bad_request("the form is incomplete; an accept needs a reason, which goes on the record");
            let by =
                format!("{}, on the dashboard", one_line(&frame.author(pressed.name.as_deref().unwrap_or_default())));
            let (about, order) = pressed.order(by).ok_or_else(incomplete)?;
            // A second press takes the place of the first, and no other order does.
            let subject =
                format!("{} ({:08x})", clip(&about, MAX_SUBJECT_LEN), xxh3_64(format!("{order:?}").as_bytes()) >> 32);
            let (session, name) = (frame.repository.store.write().await?, &frame.repository.name);
            let job = frame.app.queue.add(session, name, &subject, &Task::Order(connection, order)).await?;
            Ok(Redirect::to(&frame.link(&format!("/jobs/{job}?back={}", encoded(&pressed.back)))).into_response())
        })
        .await
}

impl Pressed {
    /// With what it is about, in a few words.
    fn order(&self, by: String) -> Option<(String, Order)> {
        Some(match self.order {
            Verb::Accept => {
                let reason =
                    Some(clip(&one_line(self.reason.as_ref()?), MAX_REASON_LEN)).filter(|it| !it.is_empty())?;
                (format!("Accept run {}", self.run?), Order::Accept { run: self.run?, parts: self.parts?, by, reason })
            }
            Verb::Quarantine => {
                let (test, fingerprint) = (self.test.clone()?, self.fingerprint.clone()?);
                (format!("Quarantine {test}"), Order::Quarantine { run: self.run?, test, fingerprint })
            }
            Verb::Renew => (format!("Renew {}", self.entry.as_ref()?), Order::Renew(self.entry.clone()?)),
            Verb::Release => (format!("Release {}", self.entry.as_ref()?), Order::Release(self.entry.clone()?)),
        })
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().join(" ")
}
