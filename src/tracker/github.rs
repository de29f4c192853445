//! GitHub's issues.

use anyhow::{Context, Result};
use async_trait::async_trait;
use jiff::Timestamp;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Issue, IssueState, NewIssue, Tracker};
use crate::forge::github::api::User;
use crate::forge::github::{Client, issue_number};
use crate::forge::marker::Marker;
use crate::forge::{IssueId, codeowners, optional, refusal};

const LABEL: &str = "flakeward";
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
    /// People remove labels and change tokens, so both are asked for. A copy that a race has left open is closed on
    /// the way.
    async fn own_issues(&self) -> Result<Vec<Issue>> {
        let mut listed: Vec<Listed> = Vec::new();
        for filter in [("labels", LABEL), ("creator", self.login().await?)] {
            let page = self.list("issues", &[filter, ("state", "all")], None).await;
            listed.extend(page.context("cannot list the existing issues, so none was opened")?);
        }
        listed.sort_by_key(|issue| issue.number);
        listed.dedup_by_key(|issue| issue.number);
        let mut own: Vec<Issue> = Vec::new();
        for listed in listed.into_iter().filter(|issue| issue.pull_request.is_none()) {
            let issue = read(self, listed).await?;
            let Some(marker) = &issue.marker else { continue };
            let is_original = |older: &&Issue| older.marker.as_ref().is_some_and(|older| older.has_same_topic(marker));
            match own.iter().find(is_original).filter(|_| issue.is_open()) {
                Some(first) => close_as_copy(self, &issue.id, &first.id).await?,
                None => own.push(issue),
            }
        }
        Ok(own)
    }

    async fn issue(&self, ticket: &str) -> Result<Option<Issue>> {
        let url = self.issue_url().await?;
        let number =
            ticket.strip_prefix('#').or(ticket.strip_prefix(&url)).and_then(|number| number.parse::<u32>().ok());
        let Some(number) = number else { return Ok(None) };
        let Some(listed) = optional(self.get(&format!("issues/{number}")).await)? else { return Ok(None) };
        read(self, listed).await.map(Some)
    }

    /// When two workers race, the later closes its own. A dry run gives `#0`.
    async fn open_issue(&self, new: &NewIssue, is_it: &dyn for<'m> Fn(&'m Marker) -> bool) -> Result<Option<IssueId>> {
        let mut assignees = Vec::new();
        for login in codeowners::people(&new.owners).into_iter().take(MAX_ASSIGNEES) {
            if self.is_assignable(&login).await? {
                assignees.push(login);
            }
        }
        let body = json!({ "title": new.title, "body": new.body, "labels": [LABEL], "assignees": assignees });
        let oldest = || async {
            let own = self.own_issues().await?;
            anyhow::Ok(own.into_iter().find(|issue| issue.marker.as_ref().is_some_and(is_it)).map(|issue| issue.id))
        };
        let opened = self.exactly_once(|| async {
            if let Some(issue) = oldest().await? {
                return Ok(issue);
            }
            let Some::<Listed>(made) = self.write(Method::POST, "issues", body.clone()).await? else {
                return Ok(id(0));
            };
            match oldest().await? {
                Some(first) if first < id(made.number) => {
                    close_as_copy(self, &id(made.number), &first).await.map(|()| first)
                }
                _ => Ok(id(made.number)),
            }
        });
        match opened.await {
            Err(error) if refusal(&error) == Some(410) => Ok(None),
            opened => opened.map(Some),
        }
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
        Ok(!self.marked_comments(issue_number(issue)?, marker).await?.is_empty())
    }

    async fn say_once(&self, issue: &IssueId, marker: &Marker, text: &str) -> Result<()> {
        self.keep_marked_comment(issue_number(issue)?, marker, &|said| said.is_none().then(|| marker.with(text))).await
    }
}

fn id(number: u32) -> IssueId {
    IssueId(format!("#{number}"))
}

async fn read(client: &Client, listed: Listed) -> Result<Issue> {
    let body = listed.body.unwrap_or_default();
    Ok(Issue {
        id: id(listed.number),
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

/// It loses its marker, so that a person who reopens it keeps it.
async fn close_as_copy(client: &Client, copy: &IssueId, first: &IssueId) -> Result<()> {
    edit(
        client,
        copy,
        json!({ "body": format!("Duplicate of {first}."), "state": "closed", "state_reason": "not_planned" }),
    )
    .await
}

async fn edit(client: &Client, issue: &IssueId, fields: Value) -> Result<()> {
    client.write::<Value>(Method::PATCH, &format!("issues/{}", issue_number(issue)?), fields).await.map(drop)
}
