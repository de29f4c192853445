//! Comments on issues and pull requests. Each that flakeward writes opens with a marker, by which it is found again.

use anyhow::{Context, Result};
use itertools::Itertools;
use jiff::Timestamp;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::User;
use crate::forge::github::Client;
use crate::forge::marker::Marker;
use crate::forge::{self, IssueId, Revise, Thread, optional};

const MAX_EDITS: usize = 4;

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
    pub async fn persons_comment(&self, id: u64) -> Result<Option<forge::Comment>> {
        #[derive(Deserialize)]
        struct Parent {
            pull_request: Option<Value>,
        }
        let comment = optional(self.get(&format!("issues/comments/{id}")).await)?;
        let Some(Comment { id, body, user: Some(user), created_at, issue_url }) = comment else { return Ok(None) };
        if user.is_bot() {
            return Ok(None);
        }
        let number: u32 = issue_url
            .rsplit('/')
            .next()
            .and_then(|number| number.parse().ok())
            .context("the comment is on no issue")?;
        let thread = match self.get::<Parent>(&format!("issues/{number}")).await?.pull_request {
            Some(_) => Thread::Pull(number),
            None => Thread::Issue(IssueId(format!("#{number}"))),
        };
        let tickets = vec![format!("#{number}"), format!("{}{number}", self.issue_url().await?)];
        Ok(Some(forge::Comment { id, body, author: user.login, created_at, thread, tickets }))
    }

    pub async fn own_marker(&self, body: &str, author: Option<&User>) -> Result<Option<Marker>> {
        match Marker::of(body) {
            Some(marker) if self.is_own(author).await? => Ok(Some(marker)),
            _ => Ok(None),
        }
    }

    /// flakeward's comments with this marker, oldest first.
    pub async fn marked_comments(&self, issue: u32, marker: &Marker) -> Result<Vec<Comment>> {
        let mut marked = Vec::new();
        for comment in self.list::<Comment>(&format!("issues/{issue}/comments"), &[], None).await? {
            if self.own_marker(&comment.body, comment.user.as_ref()).await?.as_ref() == Some(marker) {
                marked.push(comment);
            }
        }
        Ok(marked)
    }

    pub async fn keep_marked_comment(&self, issue: u32, marker: &Marker, revise: Revise<'_>) -> Result<()> {
        let route = |comment: &Comment| format!("issues/comments/{}", comment.id);
        self.exactly_once(|| async {
            let mut marked = self.marked_comments(issue, marker).await?;
            if marked.is_empty()
                && let Some(body) = revise(None)
            {
                self.write::<Value>(Method::POST, &format!("issues/{issue}/comments"), json!({ "body": body })).await?;
                // Another worker may have had the same idea.
                marked = self.marked_comments(issue, marker).await?;
            }
            // GitHub has no conditional edit. A worker that read before this one wrote would undo it, and has done so
            // by the end of the wait.
            for _ in 0..MAX_EDITS {
                let Some(kept) = marked.first() else { break };
                let Some(body) = revise(Some(&kept.body)).filter(|body| body.trim() != kept.body.trim()) else { break };
                if self.write::<Value>(Method::PATCH, &route(kept), json!({ "body": body })).await?.is_none() {
                    break;
                }
                tokio::time::sleep(self.timing.pause * 2).await;
                marked = self.marked_comments(issue, marker).await?;
            }
            for copy in marked.iter().skip(1).map(route).collect_vec() {
                optional(self.write::<Value>(Method::DELETE, &copy, Value::Null).await)?;
            }
            Ok(())
        })
        .await
    }
}
