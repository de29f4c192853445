//! Finds flakeward's tickets, including those that Jira's index does not have yet.

use anyhow::{Result, bail};
use itertools::Itertools;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::Jira;
use super::client::Edition;
use crate::http::{MAX_PAGES, optional, refusal};

const FIELDS: &str = "description,status,resolution,resolutiondate,statuscategorychangedate,created,creator,labels";
const PAGE_SIZE: usize = 100;

/// The index may have skipped any of the project's latest so many numbers.
const RECENT: u32 = 20;
/// A deleted or hidden ticket leaves a gap. After so many in a row, the numbers have ended.
const MAX_GAP: u32 = 5;

#[derive(Debug, Deserialize)]
pub struct Ticket {
    pub key: String,
    pub fields: Fields,
}

#[derive(Debug, Deserialize)]
pub struct Fields {
    #[serde(default)]
    pub description: Value,
    pub status: Value,
    #[serde(default)]
    pub resolution: Value,
    pub resolutiondate: Option<Timestamp>,
    pub statuscategorychangedate: Option<Timestamp>,
    pub created: Timestamp,
    #[serde(default)]
    pub creator: Value,
    #[serde(default)]
    labels: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    issues: Vec<Ticket>,
    next_page_token: Option<String>,
    total: Option<usize>,
}

impl Jira {
    /// It follows a ticket that has moved, and is never out of date.
    pub(super) async fn ticket(&self, key: &str) -> Result<Option<Ticket>> {
        self.account().await?;
        match self.rest.query(&format!("issue/{key}"), &[("fields", FIELDS)]).await {
            // So Data Center says that this account may not see it.
            Err(error) if refusal(&error) == Some(403) => Ok(None),
            found => optional(found),
        }
    }

    /// Those with this repository's label, in any project, oldest first.
    pub(super) async fn labelled(&self) -> Result<Vec<Ticket>> {
        let mut tickets = self.unindexed().await?;
        tickets.retain(|ticket| ticket.fields.labels.contains(&self.label));
        tickets.extend(self.search(&format!("labels = \"{}\" ORDER BY created ASC", self.label), usize::MAX).await?);
        let tickets = tickets.into_iter().unique_by(|ticket| ticket.key.clone());
        Ok(tickets.sorted_by_key(|ticket| (ticket.fields.created, ticket.key.len(), ticket.key.clone())).collect())
    }

    /// A project numbers its tickets in order, so the ones that a search misses can be asked for by key.
    async fn unindexed(&self) -> Result<Vec<Ticket>> {
        let latest = self.search(&format!("project = \"{}\" ORDER BY key DESC", self.project), RECENT as usize).await?;
        let indexed: Vec<u32> =
            latest.iter().filter_map(|ticket| ticket.key.rsplit('-').next()?.parse().ok()).collect();
        let mut last = indexed.iter().copied().max().unwrap_or(0);
        let (mut number, mut found) = (last.saturating_sub(RECENT), Vec::new());
        while number < last + MAX_GAP {
            number += 1;
            if !indexed.contains(&number)
                && let Some(ticket) = self.ticket(&format!("{}-{number}", self.project)).await?
            {
                last = last.max(number);
                found.push(ticket);
            }
        }
        Ok(found)
    }

    async fn search(&self, jql: &str, most: usize) -> Result<Vec<Ticket>> {
        self.account().await?;
        let (mut tickets, mut from) = (Vec::new(), None::<String>);
        let (route, cursor) = match self.edition() {
            Edition::Cloud => ("search/jql", "nextPageToken"),
            Edition::DataCenter => ("search", "startAt"),
        };
        for _ in 0..MAX_PAGES {
            let size = PAGE_SIZE.min(most).to_string();
            let query = [("jql", jql), ("fields", FIELDS), ("maxResults", &size)];
            let query = query.into_iter().chain(from.as_deref().map(|from| (cursor, from))).collect_vec();
            let Page { issues, next_page_token, total } = self.rest.query(route, &query).await?;
            let has_more = !issues.is_empty() && total.is_some_and(|total| tickets.len() + issues.len() < total);
            tickets.extend(issues);
            from = next_page_token.or(has_more.then(|| tickets.len().to_string()));
            if from.is_none() || tickets.len() >= most {
                return Ok(tickets);
            }
        }
        bail!("the search for {jql} has more than {MAX_PAGES} pages")
    }
}
