//! Where issues are kept: one file a tracker, behind [`Tracker`].

mod github;

use anyhow::Result;
use async_trait::async_trait;
use jiff::Timestamp;

use crate::forge::IssueId;
use crate::forge::marker::Marker;

/// It decides nothing. Every write first looks for its own earlier result, so it is safe to repeat.
#[async_trait(?Send)]
pub trait Tracker {
    /// All that flakeward ever opened, oldest first.
    async fn own_issues(&self) -> Result<Vec<Issue>>;

    /// The issue that a quarantine entry's ticket names, if it is one of this tracker's.
    async fn issue(&self, ticket: &str) -> Result<Option<Issue>>;

    /// Opens the issue unless one has a marker that `is_it`. `None` where issues are turned off.
    async fn open_issue(&self, new: &NewIssue, is_it: &dyn for<'m> Fn(&'m Marker) -> bool) -> Result<Option<IssueId>>;

    async fn rewrite_issue(&self, issue: &Issue, body: &str) -> Result<()>;

    async fn reopen_issue(&self, issue: &IssueId) -> Result<()>;

    async fn has_said(&self, issue: &IssueId, marker: &Marker) -> Result<bool>;

    /// Comments, unless something with this marker has been said.
    async fn say_once(&self, issue: &IssueId, marker: &Marker, text: &str) -> Result<()>;
}

#[derive(Debug, Clone, PartialEq)]
pub struct Issue {
    pub id: IssueId,
    /// Only on one that flakeward wrote: anyone can type a marker.
    pub marker: Option<Marker>,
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
}

pub struct NewIssue {
    pub title: String,
    /// With its marker.
    pub body: String,
    /// As the code owners are listed. Those who can be assigned are.
    pub owners: Vec<String>,
}
