//! Comments on issues and pull requests. Each that flakeward writes opens with a marker, by which it is found again.

use anyhow::{Context, Result};
use jiff::Timestamp;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::User;
use crate::forge::comments::{Comments, OwnComment};
use crate::forge::github::Client;
use crate::forge::marker::Marker;
use crate::forge::{self, IssueId, Thread};
use crate::http::optional;

#[derive(Debug, Clone, Deserialize)]
pub struct Comment {
    id: u64,
    #[serde(default)]
    pub body: String,
    user: Option<User>,
    created_at: Timestamp,
    issue_url: String,
}

impl Client {
    /// `None` for one that is gone, or that no person wrote.
    pub async fn comment(&self, id: u64) -> Result<Option<forge::Comment>> {
        #[derive(Deserialize)]
        struct Parent {
            pull_request: Option<Value>,
        }
        let comment = optional(self.rest.get(&format!("issues/comments/{id}")).await)?;
        let Some(Comment { id, body, user: Some(user), created_at, issue_url }) = comment else { return Ok(None) };
        if user.is_bot() {
            return Ok(None);
        }
        let number: u32 = issue_url
            .rsplit('/')
            .next()
            .and_then(|number| number.parse().ok())
            .context("the comment is on no issue")?;
        let thread = match self.rest.get::<Parent>(&format!("issues/{number}")).await?.pull_request {
            Some(_) => Thread::Pull(number),
            None => Thread::Issue(IssueId::numbered(number)),
        };
        let tickets = vec![format!("#{number}"), self.about().await?.site.issue_url(number)];
        Ok(Some(forge::Comment { id, body, author: user.login, created_at, thread, tickets }))
    }

    pub async fn own_marker(&self, body: &str, author: Option<&User>) -> Result<Option<Marker>> {
        match Marker::of(body) {
            Some(marker) if self.is_own(author).await? => Ok(Some(marker)),
            _ => Ok(None),
        }
    }
}

impl Comments for Client {
    async fn marked(&self, thread: &Thread, marker: &Marker) -> Result<Vec<OwnComment>> {
        let mut marked = Vec::new();
        for Comment { id, body, user, .. } in self.rest.list(&route(thread)?, &[], None).await? {
            if self.own_marker(&body, user.as_ref()).await?.as_ref() == Some(marker) {
                marked.push(OwnComment { id, body, is_editable: true });
            }
        }
        Ok(marked)
    }

    async fn post(&self, thread: &Thread, body: &str) -> Result<()> {
        self.rest.submit(Method::POST, &route(thread)?, json!({ "body": body })).await.map(drop)
    }

    async fn edit(&self, _: &Thread, id: u64, body: &str) -> Result<bool> {
        Ok(self.rest.submit(Method::PATCH, &format!("issues/comments/{id}"), json!({ "body": body })).await?.is_some())
    }

    async fn delete(&self, _: &Thread, id: u64) -> Result<()> {
        self.rest.submit(Method::DELETE, &format!("issues/comments/{id}"), Value::Null).await.map(drop)
    }
}

/// Issues and pull requests are numbered together.
fn route(thread: &Thread) -> Result<String> {
    let number = match thread {
        Thread::Pull(number) => *number,
        Thread::Issue(id) => id.on_forge()?,
    };
    Ok(format!("issues/{number}/comments"))
}
