//! Notes on issues and merge requests.

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Client;
use super::people::User;
use crate::calendar::{days_after, utc_date};
use crate::forge::comments::{Comments, OwnComment};
use crate::forge::marker::Marker;
use crate::forge::{Comment, IssueId, Thread};
use crate::http::optional;

#[derive(Deserialize)]
struct Note {
    id: u64,
    body: String,
    author: User,
    created_at: Timestamp,
    system: bool,
    #[serde(default)]
    internal: bool,
    noteable_type: String,
    noteable_iid: Option<u32>,
}

#[derive(Deserialize)]
struct Event {
    note: Option<Note>,
}

impl Client {
    /// `None` for one that is gone, or is not to be obeyed.
    pub async fn note(&self, thread: &Thread, id: u64) -> Result<Option<Comment>> {
        let note = optional(self.rest.get(&format!("{}/{id}", route(thread)?)).await)?;
        Ok(self.as_comments(note).await?.pop())
    }

    /// The project's, oldest first. No note starts a pipeline, so without a webhook they have to be asked for.
    pub async fn notes_since(&self, since: Timestamp) -> Result<Vec<Comment>> {
        let after = days_after(utc_date(since), -2).to_string();
        let query = [("action", "commented"), ("after", &after), ("sort", "asc")];
        let events: Vec<Event> = self.rest.list("events", &query, None).await?;
        self.as_comments(events.into_iter().filter_map(|event| event.note).filter(|note| note.created_at >= since))
            .await
    }

    /// The answer to an internal note would be public.
    async fn as_comments(&self, notes: impl IntoIterator<Item = Note>) -> Result<Vec<Comment>> {
        let repository = self.project().await?.repository()?;
        let comment = |note: Note| {
            let number = note.noteable_iid.filter(|_| !note.system && !note.internal)?;
            let (thread, tickets) = match note.noteable_type.as_str() {
                "MergeRequest" => {
                    let link = repository.site.pull(number);
                    (Thread::Pull(number), vec![link.name, link.url])
                }
                "Issue" | "WorkItem" => {
                    let id = IssueId::numbered(number);
                    (Thread::Issue(id.clone()), vec![id.0, repository.site.issue_url(number)])
                }
                _ => return None,
            };
            let Note { id, body, author, created_at, .. } = note;
            Some(Comment { id, body, author: author.username, created_at, thread, tickets })
        };
        Ok(notes.into_iter().filter_map(comment).collect())
    }
}

impl Comments for Client {
    async fn marked(&self, thread: &Thread, marker: &Marker) -> Result<Vec<OwnComment>> {
        let query = [("sort", "asc"), ("order_by", "created_at")];
        let (mut marked, own) = (Vec::new(), self.user().await?.id);
        for Note { id, body, author, .. } in self.rest.list(&route(thread)?, &query, None).await? {
            if Marker::of(&body).as_ref() == Some(marker) && self.is_own(&author).await? {
                marked.push(OwnComment { id, body, is_editable: author.id == own });
            }
        }
        Ok(marked.into_iter().sorted_by_key(|note| !note.is_editable).collect())
    }

    async fn post(&self, thread: &Thread, body: &str) -> Result<()> {
        self.rest.submit(Method::POST, &route(thread)?, json!({ "body": body })).await.map(drop)
    }

    async fn edit(&self, thread: &Thread, id: u64, body: &str) -> Result<bool> {
        Ok(self.rest.submit(Method::PUT, &format!("{}/{id}", route(thread)?), json!({ "body": body })).await?.is_some())
    }

    async fn delete(&self, thread: &Thread, id: u64) -> Result<()> {
        self.rest.submit(Method::DELETE, &format!("{}/{id}", route(thread)?), Value::Null).await.map(drop)
    }
}

fn route(thread: &Thread) -> Result<String> {
    Ok(match thread {
        Thread::Pull(number) => format!("merge_requests/{number}/notes"),
        Thread::Issue(id) => format!("issues/{}/notes", id.on_forge()?),
    })
}
