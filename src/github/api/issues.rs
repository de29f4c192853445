//! Issues and comments. Each one that flakeward writes opens with a marker, by which it is found again.

use anyhow::{Context, Result};
use http::Method;
use itertools::Itertools;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::User;
use crate::github::client::{Client, optional};
use crate::github::marker::Marker;

pub const LABEL: &str = "flakeward";
const MAX_ASSIGNEES: usize = 10;
const MAX_EDITS: usize = 4;

#[derive(Debug, Clone, Deserialize)]
pub struct Issue {
    pub number: u32,
    pub title: String,
    pub body: Option<String>,
    state: String,
    state_reason: Option<String>,
    user: Option<User>,
    pub assignees: Option<Vec<User>>,
    pub created_at: Timestamp,
    pub closed_at: Option<Timestamp>,
    pull_request: Option<Value>,
}

impl Issue {
    pub fn is_open(&self) -> bool {
        self.state == "open"
    }

    /// Closed because nobody means to act on it, rather than as fixed.
    pub fn was_dismissed(&self) -> bool {
        !self.is_open() && matches!(self.state_reason.as_deref(), Some("not_planned" | "duplicate"))
    }

    /// "Not planned" is also GitHub's reason for what cannot be reproduced.
    pub fn was_given_up(&self) -> bool {
        !self.is_open() && self.state_reason.as_deref() == Some("not_planned")
    }

    pub fn is_pull(&self) -> bool {
        self.pull_request.is_some()
    }
}

pub struct NewIssue {
    pub title: String,
    /// With its marker.
    pub body: String,
    pub assignees: Vec<String>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Comment {
    pub id: u64,
    #[serde(default)]
    pub body: String,
    pub user: Option<User>,
    pub created_at: Timestamp,
    issue_url: String,
}

impl Comment {
    pub fn issue(&self) -> Result<u32> {
        self.issue_url.rsplit('/').next().and_then(|number| number.parse().ok()).context("the comment is on no issue")
    }
}

impl Client {
    pub async fn issue(&self, number: u32) -> Result<Issue> {
        self.get(&format!("issues/{number}")).await
    }

    pub async fn marker_of(&self, issue: &Issue) -> Result<Option<Marker>> {
        self.own_marker(issue.body.as_deref().unwrap_or_default(), issue.user.as_ref()).await
    }

    pub(super) async fn own_marker(&self, body: &str, author: Option<&User>) -> Result<Option<Marker>> {
        match Marker::of(body) {
            Some(marker) if self.is_own(author).await? => Ok(Some(marker)),
            _ => Ok(None),
        }
    }

    /// All that flakeward ever opened, oldest first. People remove labels and change tokens, so both are asked for.
    /// A copy that a race has left open is closed on the way.
    pub async fn own_issues(&self) -> Result<Vec<(Marker, Issue)>> {
        let mut issues: Vec<Issue> = Vec::new();
        for filter in [("labels", LABEL), ("creator", self.login().await?)] {
            let listed = self.list("issues", &[filter, ("state", "all")], None).await;
            issues.extend(listed.context("cannot list the existing issues, so none was opened")?);
        }
        issues.sort_by_key(|issue| issue.number);
        issues.dedup_by_key(|issue| issue.number);
        let mut own: Vec<(Marker, Issue)> = Vec::new();
        for issue in issues.into_iter().filter(|issue| !issue.is_pull()) {
            let Some(marker) = self.marker_of(&issue).await? else { continue };
            match own.iter().find(|(older, _)| issue.is_open() && older.has_same_topic(&marker)) {
                Some((_, first)) => self.close_as_copy(&issue, first).await?,
                None => own.push((marker, issue)),
            }
        }
        Ok(own)
    }

    /// Opens the issue unless one has a marker that `is_it`. When two workers race, the later closes its own.
    /// `None` in a dry run.
    pub async fn open_issue(&self, new: &NewIssue, is_it: impl Fn(&Marker) -> bool) -> Result<Option<Issue>> {
        let mut assignees = Vec::new();
        for login in new.assignees.iter().take(MAX_ASSIGNEES) {
            if self.is_assignable(login).await? {
                assignees.push(login);
            }
        }
        let body = json!({ "title": new.title, "body": new.body, "labels": [LABEL], "assignees": assignees });
        let oldest = || async { anyhow::Ok(self.own_issues().await?.into_iter().find(|(marker, _)| is_it(marker))) };
        self.exactly_once(|| async {
            if let Some((_, issue)) = oldest().await? {
                return Ok(Some(issue));
            }
            let Some::<Issue>(made) = self.write(Method::POST, "issues", body.clone()).await? else { return Ok(None) };
            match oldest().await? {
                Some((_, first)) if first.number < made.number => {
                    self.close_as_copy(&made, &first).await?;
                    Ok(Some(first))
                }
                _ => Ok(Some(made)),
            }
        })
        .await
    }

    /// It loses its marker, so that a person who reopens it keeps it.
    async fn close_as_copy(&self, copy: &Issue, first: &Issue) -> Result<()> {
        let body = format!("Duplicate of #{}.", first.number);
        self.edit(copy, json!({ "body": body, "state": "closed", "state_reason": "not_planned" })).await
    }

    pub async fn rewrite_issue(&self, issue: &Issue, body: &str) -> Result<()> {
        if issue.body.as_deref().map(str::trim) == Some(body.trim()) {
            return Ok(());
        }
        self.edit(issue, json!({ "body": body })).await
    }

    pub async fn reopen_issue(&self, issue: &Issue) -> Result<()> {
        self.edit(issue, json!({ "state": "open" })).await
    }

    async fn edit(&self, issue: &Issue, fields: Value) -> Result<()> {
        self.write::<Value>(Method::PATCH, &format!("issues/{}", issue.number), fields).await.map(drop)
    }

    pub async fn comment(&self, id: u64) -> Result<Comment> {
        self.get(&format!("issues/comments/{id}")).await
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

    /// Says `text`, unless something with this marker has been said.
    pub async fn comment_once(&self, issue: u32, marker: &Marker, text: &str) -> Result<()> {
        self.keep_comment(issue, marker, |said| said.is_none().then(|| marker.with(text))).await
    }

    /// Keeps one comment with this marker. `revise` is given its body, if it exists, and gives the new one, if any.
    pub async fn keep_comment(
        &self,
        issue: u32,
        marker: &Marker,
        revise: impl Fn(Option<&str>) -> Option<String>,
    ) -> Result<()> {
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
                tokio::time::sleep(self.pace().pause * 2).await;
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
