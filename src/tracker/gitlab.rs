//! GitLab's issues.

use anyhow::Result;
use async_trait::async_trait;
use itertools::Itertools;
use jiff::Timestamp;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Issue, IssueState, LABEL, NewIssue, Tracker, means_not_planned};
use crate::forge::gitlab::{Client, User, without_actions};
use crate::forge::marker::Marker;
use crate::forge::{Comments, Forge, IssueId, Thread};
use crate::http::{Timing, optional};
use crate::project::codeowners;

/// What an expired token's bot wrote passes to this account in the end.
const GHOST: &str = "ghost";

#[derive(Deserialize)]
struct Listed {
    iid: u32,
    description: Option<String>,
    state: String,
    author: User,
    assignees: Vec<User>,
    labels: Vec<String>,
    created_at: Timestamp,
    closed_at: Option<Timestamp>,
    moved_to_id: Option<u64>,
    #[serde(rename = "_links", default)]
    links: Value,
}

#[async_trait(?Send)]
impl Tracker for Client {
    fn timing(&self) -> Timing {
        self.rest.timing
    }

    /// People remove labels and change tokens, so both are asked for.
    async fn candidates(&self) -> Result<Vec<Issue>> {
        let (mut listed, mut issues) = (Vec::<Listed>::new(), Vec::new());
        if self.project().await?.has_issues() {
            for filter in [("labels", LABEL), ("author_id", &self.user().await?.id.to_string())] {
                listed.extend(self.rest.list("issues", &[filter, ("scope", "all")], None).await?);
            }
        }
        for listed in listed.into_iter().sorted_by_key(|issue| issue.iid).unique_by(|issue| issue.iid) {
            issues.push(read(self, listed).await?);
        }
        Ok(issues)
    }

    async fn issue(&self, ticket: &str) -> Result<Option<Issue>> {
        let number = self.repository().await?.site.issue_number(&ticket.replace("/-/work_items/", "/-/issues/"));
        let (Some(number), true) = (number, self.project().await?.has_issues()) else { return Ok(None) };
        let Some(listed) = optional(self.rest.get(&format!("issues/{number}")).await)? else { return Ok(None) };
        read(self, listed).await.map(Some)
    }

    async fn create_issue(&self, new: &NewIssue) -> Result<Option<IssueId>> {
        if !self.project().await?.has_issues() {
            return Ok(None);
        }
        let mut assignees = Vec::new();
        for name in codeowners::people(&new.owners) {
            match self.user_named(&name).await? {
                Some(user) if self.is_developer(&user).await? => assignees.push(user.id),
                _ => {}
            }
        }
        let description = without_actions(&new.body);
        let body =
            json!({ "title": new.title, "description": description, "labels": LABEL, "assignee_ids": assignees });
        let made: Option<Listed> = self.rest.write(Method::POST, "issues", body).await?;
        Ok(Some(IssueId::numbered(made.map_or(0, |made| made.iid))))
    }

    async fn close_as_copy(&self, copy: &IssueId, first: &IssueId) -> Result<()> {
        edit(self, copy, json!({ "description": format!("Duplicate of {first}."), "state_event": "close" })).await
    }

    async fn rewrite_issue(&self, issue: &Issue, body: &str) -> Result<()> {
        let description = without_actions(body);
        if issue.body.trim() == description.trim() {
            return Ok(());
        }
        edit(self, &issue.id, json!({ "description": description })).await
    }

    async fn reopen_issue(&self, issue: &IssueId) -> Result<()> {
        edit(self, issue, json!({ "state_event": "reopen" })).await
    }

    async fn has_said(&self, issue: &IssueId, marker: &Marker) -> Result<bool> {
        Ok(!self.marked(&Thread::Issue(issue.clone()), marker).await?.is_empty())
    }

    async fn say_once(&self, issue: &IssueId, marker: &Marker, text: &str) -> Result<()> {
        self.comment_once(&Thread::Issue(issue.clone()), marker, text).await
    }
}

async fn read(client: &Client, listed: Listed) -> Result<Issue> {
    let body = listed.description.unwrap_or_default();
    let is_orphan = listed.author.username == GHOST && listed.labels.iter().any(|label| label == LABEL);
    let marker = match Marker::of(&body) {
        Some(marker) if is_orphan || client.is_own(&listed.author).await? => Some(marker),
        _ => None,
    };
    Ok(Issue {
        id: IssueId::numbered(listed.iid),
        marker,
        body,
        state: match listed.state.as_str() {
            "opened" => IssueState::Open,
            _ if listed.moved_to_id.is_some() || listed.links["closed_as_duplicate_of"].is_string() => {
                IssueState::Duplicate
            }
            _ if listed.labels.iter().any(|label| means_not_planned(label)) => IssueState::NotPlanned,
            _ => IssueState::Done,
        },
        assignees: listed.assignees.iter().map(|user| format!("@{}", user.username)).collect(),
        created_at: listed.created_at,
        closed_at: listed.closed_at,
    })
}

async fn edit(client: &Client, issue: &IssueId, fields: Value) -> Result<()> {
    client.rest.submit(Method::PUT, &format!("issues/{}", issue.on_forge()?), fields).await.map(drop)
}
