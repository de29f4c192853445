//! Jira Cloud and Jira Data Center.

mod body;
mod client;
mod create;
mod document;
mod search;
mod wiki;

use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use async_trait::async_trait;
use regex::Regex;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use xxhash_rust::xxh3::xxh3_64;

pub use client::Access;

use super::{Issue, IssueState, LABEL, NewIssue, Tracker, means_not_planned};
use crate::forge::marker::Marker;
use crate::forge::{IssueId, Repository};
use crate::http::{self, MAX_PAGES, Rest, Timing, refusal};
use crate::project::config::{self, JiraConfig};
use crate::text::pattern;
use client::{Credentials, Edition};
use search::Ticket;

static KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[A-Z][A-Z0-9_]*-\d+$"));

pub struct Jira {
    rest: Rest<Credentials>,
    config: JiraConfig,
    project: String,
    /// Tells one repository's tickets from another's.
    label: String,
    account: OnceCell<Account>,
}

struct Account {
    me: Value,
    /// With a key after it, the address of a ticket's page. A scoped token's API lies elsewhere.
    browse_url: String,
}

impl Edition {
    fn account_field(self) -> &'static str {
        if self == Self::Cloud { "accountId" } else { "name" }
    }
}

impl Jira {
    /// `None` where the settings name no project. Without a repository it can only be examined.
    pub fn new(access: &Access, config: &JiraConfig, repository: Option<&Repository>) -> Result<Option<Self>> {
        let Some(project) = config.project.as_deref().map(|key| key.trim().to_uppercase()) else { return Ok(None) };
        ensure!(KEY.is_match(&format!("{project}-1")), "`jira.project` in {} takes a key, such as SHOP", config::PATH);
        // A repository keeps its id when it is renamed.
        let identity =
            repository.map(|it| (http::address(&it.site.url).and_then(|url| url.host_str().map(String::from)), it.id));
        let identity = identity.map(|(host, id)| format!("{}/{id}", host.unwrap_or_default())).unwrap_or_default();
        let label = format!("{LABEL}-{:010x}", xxh3_64(identity.as_bytes()) >> 24);
        Ok(Some(Self { rest: access.connect()?, config: config.clone(), project, label, account: OnceCell::new() }))
    }

    pub async fn browse_url(&self) -> Result<&str> {
        Ok(&self.account().await?.browse_url)
    }

    fn edition(&self) -> Edition {
        self.rest.service.edition()
    }

    /// Every read waits for this: with a dead token Jira answers as to a stranger, who sees no tickets.
    async fn account(&self) -> Result<&Account> {
        let sign_in = async || {
            let me: Value = match self.rest.get("myself").await {
                Err(error) if matches!(refusal(&error), Some(401 | 403)) => Err(error.context(
                    "Jira does not accept JIRA_TOKEN: it may have expired, and on Jira Cloud it needs JIRA_EMAIL too",
                )),
                me => me,
            }?;
            ensure!(me[self.edition().account_field()].is_string(), "Jira names no account for JIRA_TOKEN");
            let about: Value = self.rest.get("serverInfo").await?;
            let site = about["baseUrl"].as_str().and_then(http::address).context("Jira did not give its address")?;
            Ok(Account { me, browse_url: format!("{}/browse/", site.as_str().trim_end_matches('/')) })
        };
        self.account.get_or_try_init(sign_in).await
    }

    /// Every page of a list that is counted by `startAt`. The editions call that list by different `names`.
    async fn paged(&self, route: &str, names: &[&str]) -> Result<Vec<Value>> {
        self.account().await?;
        let mut all = Vec::new();
        for _ in 0..MAX_PAGES {
            let page: Value =
                self.rest.query(route, &[("startAt", &all.len().to_string()), ("maxResults", "100")]).await?;
            let items = names.iter().find_map(|name| page[name].as_array());
            let items = items.with_context(|| format!("cannot understand Jira's reply to {route}"))?;
            all.extend(items.iter().cloned());
            if items.is_empty() || page["total"].as_u64().is_some_and(|total| all.len() as u64 >= total) {
                return Ok(all);
            }
        }
        bail!("{route} has more than {MAX_PAGES} pages")
    }

    /// Teams name statuses as they like, so only a status's category counts. False where no transition leads to one.
    async fn move_to(&self, id: &IssueId, categories: &[&str]) -> Result<bool> {
        let route = format!("issue/{id}/transitions");
        let has = |status: &Value, category: &str| status["statusCategory"]["key"] == category;
        let transition = || async {
            let ticket = self.ticket(&id.0).await?.with_context(|| format!("{id} is gone"))?;
            if categories.iter().any(|category| has(&ticket.fields.status, category)) {
                return Ok(true);
            }
            let possible: Value = self.rest.get(&route).await?;
            let leads_to =
                |category: &&str| possible["transitions"].as_array()?.iter().find(|it| has(&it["to"], category));
            let Some(chosen) = categories.iter().find_map(leads_to) else { return Ok(false) };
            self.rest.submit(Method::POST, &route, json!({ "transition": { "id": chosen["id"] } })).await.map(|_| true)
        };
        self.rest.timing.exactly_once(transition).await
    }

    async fn describe(&self, id: &IssueId, markdown: &str) -> Result<()> {
        let fields = json!({ "fields": { "description": body::write(markdown, self.edition()) } });
        self.rest.submit(Method::PUT, &format!("issue/{id}"), fields).await.map(drop)
    }
}

#[async_trait(?Send)]
impl Tracker for Jira {
    fn timing(&self) -> Timing {
        self.rest.timing
    }

    async fn candidates(&self) -> Result<Vec<Issue>> {
        let (field, mut issues) = (self.edition().account_field(), Vec::<Issue>::new());
        for ticket in self.labelled().await? {
            let is_own = ticket.fields.creator[field] == self.account().await?.me[field];
            let issue = Issue::from(ticket);
            // A person's clone of a ticket is theirs, and is not closed as a copy.
            if is_own || !issues.iter().any(|older| older.has_same_topic(&issue)) {
                issues.push(issue);
            }
        }
        Ok(issues)
    }

    async fn issue(&self, ticket: &str) -> Result<Option<Issue>> {
        let key = match ticket.contains("/browse/") {
            true => ticket.strip_prefix(self.browse_url().await?).unwrap_or_default().to_uppercase(),
            false => ticket.to_uppercase(),
        };
        if !KEY.is_match(&key) {
            return Ok(None);
        }
        Ok(self.ticket(&key).await?.map(Into::into))
    }

    async fn create_issue(&self, new: &NewIssue) -> Result<Option<IssueId>> {
        self.create(new).await.map(Some)
    }

    async fn close_as_copy(&self, copy: &IssueId, first: &IssueId) -> Result<()> {
        self.move_to(copy, &["done"]).await?;
        self.describe(copy, &format!("Duplicate of {first}.")).await
    }

    async fn rewrite_issue(&self, issue: &Issue, body: &str) -> Result<()> {
        if body::last_block(body).as_ref() == Some(&issue.body) {
            return Ok(());
        }
        self.describe(&issue.id, body).await
    }

    async fn reopen_issue(&self, issue: &IssueId) -> Result<()> {
        if !self.move_to(issue, &["new", "indeterminate"]).await? {
            tracing::warn!("{issue} stays closed: its workflow gives this account no way to reopen it");
        }
        Ok(())
    }

    async fn has_said(&self, issue: &IssueId, marker: &Marker) -> Result<bool> {
        let comments = self.paged(&format!("issue/{issue}/comment"), &["comments"]).await?;
        Ok(comments.iter().filter_map(|comment| body::read(&comment["body"])).any(|(_, said)| said == *marker))
    }

    async fn say_once(&self, issue: &IssueId, marker: &Marker, text: &str) -> Result<()> {
        let comment = json!({ "body": body::write(&marker.with(text), self.edition()) });
        let say = || async {
            if !self.has_said(issue, marker).await? {
                self.rest.submit(Method::POST, &format!("issue/{issue}/comment"), comment.clone()).await?;
            }
            Ok(())
        };
        self.rest.timing.exactly_once(say).await
    }
}

impl From<Ticket> for Issue {
    fn from(Ticket { key, fields }: Ticket) -> Self {
        let (body, marker) = body::read(&fields.description).unzip();
        let resolution = fields.resolution["name"].as_str().unwrap_or_default();
        let state = match fields.status["statusCategory"]["key"].as_str() {
            Some("done") if resolution.eq_ignore_ascii_case("duplicate") => IssueState::Duplicate,
            Some("done") if means_not_planned(resolution) => IssueState::NotPlanned,
            Some("done") => IssueState::Done,
            _ => IssueState::Open,
        };
        // A resolution can outlive a reopening, and a workflow need not set one.
        let closed_at = fields.statuscategorychangedate.or(fields.resolutiondate).unwrap_or(fields.created);
        Self {
            id: IssueId(key),
            marker,
            body: body.unwrap_or_default(),
            state,
            // Jira tells the assignee of every comment by itself.
            assignees: Vec::new(),
            created_at: fields.created,
            closed_at: (state != IssueState::Open).then_some(closed_at),
        }
    }
}
