//! Which tracker has an issue: the forge's own, or the one that the default branch's settings name.

use anyhow::Result;

use super::context::Context;
use super::messages::Venue;
use super::settings::config_of;
use crate::forge::IssueId;
use crate::forge::marker::Marker;
use crate::tracker::jira::Jira;
use crate::tracker::{Issue, Tracker};

impl Context<'_> {
    async fn jira(&self) -> Result<Option<&Jira>> {
        let find = async || {
            let config = config_of(&self.git, &self.repository.default_branch).await?;
            Jira::new(&self.worker.jira, &config.jira, Some(&self.repository))
        };
        Ok(self.jira.get_or_try_init(find).await?.as_ref())
    }

    /// The one that gets new issues.
    pub async fn tracker(&self) -> Result<&dyn Tracker> {
        Ok(self.jira().await?.map_or(&*self.worker.tracker, |jira| jira))
    }

    /// Older entries may name the forge's issues still.
    pub async fn tracker_of(&self, issue: &IssueId) -> Result<&dyn Tracker> {
        if issue.number().is_some() { Ok(&*self.worker.tracker) } else { self.tracker().await }
    }

    pub async fn own_issues(&self) -> Result<Vec<Issue>> {
        self.tracker().await?.own_issues().await
    }

    /// The one that a quarantine entry's ticket names.
    pub async fn issue(&self, ticket: &str) -> Result<Option<Issue>> {
        match (self.worker.tracker.issue(ticket).await?, self.jira().await?) {
            (None, Some(jira)) => jira.issue(ticket).await,
            (found, _) => Ok(found),
        }
    }

    pub async fn issue_url(&self, issue: &IssueId) -> Result<Option<String>> {
        if let Some(number) = issue.number() {
            return Ok(Some(self.repository.site.issue_url(number)));
        }
        let Some(jira) = self.jira().await? else { return Ok(None) };
        Ok(Some(format!("{}{issue}", jira.browse_url().await?)))
    }

    /// Where this issue is read, or else a new one.
    pub async fn venue(&self, issue: Option<&IssueId>) -> Result<Venue<'_>> {
        let is_forge = issue.is_some_and(|issue| issue.number().is_some()) || self.jira().await?.is_none();
        Ok(Venue { repository: &self.repository, is_forge })
    }

    pub async fn notice(&self, issue: &IssueId, about: String, text: &str) -> Result<()> {
        let text = self.venue(Some(issue)).await?.noted(text);
        self.tracker_of(issue).await?.say_once(issue, &Marker::Notice { about }, &text).await
    }
}
