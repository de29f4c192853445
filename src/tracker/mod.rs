//! Where issues are kept: one file or folder a tracker, behind [`Tracker`].

mod github;
mod gitlab;
pub mod jira;

use anyhow::{Context, Result};
use async_trait::async_trait;
use jiff::Timestamp;

use crate::forge::IssueId;
use crate::forge::marker::Marker;
use crate::http::Timing;

/// On every issue that flakeward opens.
const LABEL: &str = "flakeward";

/// It decides nothing. Every write first looks for its own earlier result, so it is safe to repeat.
#[async_trait(?Send)]
pub trait Tracker {
    fn timing(&self) -> Timing;

    /// Those that flakeward may have opened, oldest first.
    async fn candidates(&self) -> Result<Vec<Issue>>;

    /// The issue that a quarantine entry's ticket names, if it is one of this tracker's.
    async fn issue(&self, ticket: &str) -> Result<Option<Issue>>;

    /// The one write that is not safe to repeat. `None` where issues are turned off. A dry run gives the number 0.
    async fn create_issue(&self, new: &NewIssue) -> Result<Option<IssueId>>;

    /// It loses its marker, so that a person who reopens it keeps it.
    async fn close_as_copy(&self, copy: &IssueId, first: &IssueId) -> Result<()>;

    async fn rewrite_issue(&self, issue: &Issue, body: &str) -> Result<()>;

    async fn reopen_issue(&self, issue: &IssueId) -> Result<()>;

    async fn has_said(&self, issue: &IssueId, marker: &Marker) -> Result<bool>;

    /// Comments, unless something with this marker has been said.
    async fn say_once(&self, issue: &IssueId, marker: &Marker, text: &str) -> Result<()>;

    /// All that flakeward ever opened, oldest first. A copy that a race has left open is closed on the way.
    async fn own_issues(&self) -> Result<Vec<Issue>> {
        let mut own: Vec<Issue> = Vec::new();
        for issue in self.candidates().await.context("cannot list the existing issues, so none was opened")? {
            match own.iter().find(|older| issue.is_open() && older.has_same_topic(&issue)) {
                Some(first) => self.close_as_copy(&issue.id, &first.id).await?,
                None => own.extend(issue.marker.is_some().then_some(issue)),
            }
        }
        Ok(own)
    }

    /// Opens the issue unless one has a marker that `is_it`. When two workers race, the later closes its own.
    async fn open_issue(&self, new: &NewIssue, is_it: &dyn for<'m> Fn(&'m Marker) -> bool) -> Result<Option<IssueId>> {
        let oldest = || async {
            let own = self.own_issues().await?;
            anyhow::Ok(own.into_iter().find(|issue| issue.marker.as_ref().is_some_and(is_it)).map(|issue| issue.id))
        };
        let find_or_create = || async {
            if let Some(issue) = oldest().await? {
                return Ok(Some(issue));
            }
            let Some(made) = self.create_issue(new).await? else { return Ok(None) };
            match oldest().await? {
                Some(first) if first < made => self.close_as_copy(&made, &first).await.map(|()| Some(first)),
                _ => Ok(Some(made)),
            }
        };
        self.timing().exactly_once(find_or_create).await
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Issue {
    pub id: IssueId,
    /// Only on one that flakeward wrote: anyone can type a marker.
    pub marker: Option<Marker>,
    /// As much of it as tells whether it needs rewriting.
    pub body: String,
    pub state: IssueState,
    /// As they are mentioned.
    pub assignees: Vec<String>,
    pub created_at: Timestamp,
    pub closed_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IssueState {
    Open,
    Done,
    /// Nobody means to act on it, or nobody could reproduce it.
    NotPlanned,
    Duplicate,
}

impl Issue {
    pub fn is_open(&self) -> bool {
        self.state == IssueState::Open
    }

    fn has_same_topic(&self, other: &Self) -> bool {
        self.marker.as_ref().zip(other.marker.as_ref()).is_some_and(|(ours, theirs)| ours.has_same_topic(theirs))
    }
}

pub struct NewIssue {
    pub title: String,
    /// With its marker.
    pub body: String,
    /// As the code owners are listed. Those who can be assigned are.
    pub owners: Vec<String>,
}

/// For a label or a resolution, where a tracker has no such state.
fn means_not_planned(name: &str) -> bool {
    let name = name.to_lowercase().replace(|c: char| !c.is_ascii_alphabetic(), "");
    ["wontfix", "wontdo", "notplanned", "cannotreproduce", "declined"].iter().any(|word| name.ends_with(word))
}
