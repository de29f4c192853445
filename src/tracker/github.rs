//! GitHub's issues.

use anyhow::Result;
use async_trait::async_trait;
use futures_util::future::try_join_all;
use itertools::Itertools;
use jiff::Timestamp;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Issue, IssueState, LABEL, NewIssue, Tracker};
use crate::forge::github::Client;
use crate::forge::github::api::User;
use crate::forge::marker::Marker;
use crate::forge::{Comments, Forge, IssueId, Thread};
use crate::http::{Timing, optional, refusal};
use crate::project::codeowners;

const MAX_ASSIGNEES: usize = 10;

#[derive(Deserialize)]
struct Listed {
    number: u32,
    body: Option<String>,
    state: String,
    state_reason: Option<String>,
    user: Option<User>,
    assignees: Option<Vec<User>>,
    created_at: Timestamp,
    closed_at: Option<Timestamp>,
    pull_request: Option<Value>,
}

#[async_trait(?Send)]
impl Tracker for Client {
    fn timing(&self) -> Timing {
        self.rest.timing
    }

    /// People remove labels and change tokens, so both are asked for.
    async fn candidates(&self) -> Result<Vec<Issue>> {
        let mut listed: Vec<Listed> = Vec::new();
        for filter in [("labels", LABEL), ("creator", self.login().await?)] {
            listed.extend(self.rest.list("issues", &[filter, ("state", "all")], None).await?);
        }
        listed.retain(|issue| issue.pull_request.is_none());
        let listed = listed.into_iter().sorted_by_key(|issue| issue.number).unique_by(|issue| issue.number);
        try_join_all(listed.map(|listed| read(self, listed))).await
    }

    async fn issue(&self, ticket: &str) -> Result<Option<Issue>> {
        let Some(number) = self.repository().await?.site.issue_number(ticket) else { return Ok(None) };
        let Some(listed) = optional(self.rest.get(&format!("issues/{number}")).await)? else { return Ok(None) };
        read(self, listed).await.map(Some)
    }

    async fn create_issue(&self, new: &NewIssue) -> Result<Option<IssueId>> {
        let mut assignees = Vec::new();
        for login in codeowners::people(&new.owners).into_iter().take(MAX_ASSIGNEES) {
            if self.is_assignable(&login).await? {
                assignees.push(login);
            }
        }
        let body = json!({ "title": new.title, "body": new.body, "labels": [LABEL], "assignees": assignees });
        match self.rest.write::<Listed>(Method::POST, "issues", body).await {
            Err(error) if refusal(&error) == Some(410) => Ok(None),
            made => Ok(Some(IssueId::numbered(made?.map_or(0, |made| made.number)))),
        }
    }

    async fn close_as_copy(&self, copy: &IssueId, first: &IssueId) -> Result<()> {
        let body = format!("Duplicate of {first}.");
        edit(self, copy, json!({ "body": body, "state": "closed", "state_reason": "not_planned" })).await
    }

    async fn rewrite_issue(&self, issue: &Issue, body: &str) -> Result<()> {
        if issue.body.trim() == body.trim() {
            return Ok(());
        }
        edit(self, &issue.id, json!({ "body": body })).await
    }

    async fn reopen_issue(&self, issue: &IssueId) -> Result<()> {
        edit(self, issue, json!({ "state": "open" })).await
    }

    async fn has_said(&self, issue: &IssueId, marker: &Marker) -> Result<bool> {
        Ok(!self.marked(&Thread::Issue(issue.clone()), marker).await?.is_empty())
    }

    async fn say_once(&self, issue: &IssueId, marker: &Marker, text: &str) -> Result<()> {
        self.comment_once(&Thread::Issue(issue.clone()), marker, text).await
    }
}

async fn read(client: &Client, listed: Listed) -> Result<Issue> {
    let body = listed.body.unwrap_or_default();
    Ok(Issue {
        id: IssueId::numbered(listed.number),
        marker: client.own_marker(&body, listed.user.as_ref()).await?,
        body,
        state: match (listed.state.as_str(), listed.state_reason.as_deref()) {
            ("open", _) => IssueState::Open,
            (_, Some("not_planned")) => IssueState::NotPlanned,
            (_, Some("duplicate")) => IssueState::Duplicate,
            _ => IssueState::Done,
        },
        assignees: listed.assignees.iter().flatten().map(|user| format!("@{}", user.login)).collect(),
        created_at: listed.created_at,
        closed_at: listed.closed_at,
    })
}

async fn edit(client: &Client, issue: &IssueId, fields: Value) -> Result<()> {
    client.rest.write::<Value>(Method::PATCH, &format!("issues/{}", issue.on_forge()?), fields).await.map(drop)
}
