//! What every forge has, in words that belong to none of them.

use std::fmt;

use jiff::Timestamp;

use super::Site;
use crate::results::RunInfo;

#[derive(Debug, Clone)]
pub struct Repository {
    pub id: u64,
    pub default_branch: String,
    /// Such as `acme/shop`.
    pub name: String,
    pub clone_url: String,
    pub site: Site,
}

/// It shows as its name, which the forge links by itself.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PullLink {
    pub number: u32,
    pub name: String,
    pub url: String,
}

impl fmt::Display for PullLink {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)
    }
}

/// One run of a pipeline, with all its attempts.
#[derive(Debug, Clone)]
pub struct Pipeline {
    pub id: u64,
    pub info: RunInfo,
    pub url: String,
    /// The id and name of what it is a run of, such as a workflow.
    pub definition: u64,
    pub name: String,
    /// What started it, such as `pull_request`.
    pub trigger: String,
    pub check_name: String,
    /// The latest, from 1.
    pub attempt: u32,
    pub state: PipelineState,
    /// Whether it tested a pull request's turn in a merge queue.
    pub is_queued: bool,
    pub pull: Option<PullRequest>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PipelineState {
    Running,
    Succeeded,
    Failed,
    Cancelled,
    /// Timed out, or the like.
    Stopped,
}

impl Pipeline {
    pub fn is_finished(&self) -> bool {
        self.state != PipelineState::Running
    }

    pub fn finished_attempts(&self) -> u32 {
        self.attempt.saturating_sub(u32::from(!self.is_finished()))
    }

    /// The pull request, if it is open and this run is of its latest commit.
    pub fn current_pull(&self) -> Option<&PullRequest> {
        self.pull.as_ref().filter(|pull| pull.is_open && (self.is_queued || pull.head == self.info.commit))
    }
}

#[derive(Debug, Clone, Default)]
pub struct PullRequest {
    pub number: u32,
    pub is_open: bool,
    pub is_draft: bool,
    pub is_merged: bool,
    pub closed_at: Option<Timestamp>,
    pub body: String,
    /// Its latest commit.
    pub head: String,
}

/// A pull request from one of the repository's own branches.
pub struct NewPull<'a> {
    pub branch: &'a str,
    pub base: &'a str,
    pub title: &'a str,
    pub body: &'a str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Conclusion {
    Success,
    Failure,
    Neutral,
    /// A newer run took its place. This neither passes nor fails.
    Replaced,
}

impl Conclusion {
    pub fn blocks(self) -> bool {
        matches!(self, Self::Failure | Self::Replaced)
    }
}

/// The result of one run, on its commit.
#[derive(Debug, Clone, PartialEq)]
pub struct Check {
    pub conclusion: Conclusion,
    pub title: String,
    /// Markdown.
    pub summary: String,
    /// The commit's runs whose red checks no longer hold.
    pub cleared: Vec<u64>,
}

/// What was last said about one run.
#[derive(Debug, Clone, Copy)]
pub struct PublishedCheck {
    pub id: u64,
    pub run: u64,
    pub conclusion: Conclusion,
}

impl PublishedCheck {
    /// From a [`Check::description`].
    pub fn described(id: u64, description: &str) -> Option<Self> {
        let (run, rest) = description.strip_prefix("Run ")?.split_once(", ")?;
        Some(Self { id, run: run.parse().ok()?, conclusion: rest.split_once(':')?.0.parse().ok()? })
    }

    pub fn is_red(&self) -> bool {
        self.conclusion == Conclusion::Failure
    }
}

impl Check {
    /// For a commit status, which has no other place for its run, and no neutral state.
    pub fn description(&self, run: u64) -> String {
        format!("Run {run}, {}: {}", self.conclusion, self.title)
    }

    /// A forge heeds the newest check of a name, so none but a red one is written while another run's red one holds.
    /// Nor does neutral replace a run's own red: its author can retarget a change at a branch that only observes.
    /// And a run that was replaced waits for a verdict, which one that skipped its tests does not give.
    pub fn is_held_back(&self, run: u64, published: &[PublishedCheck]) -> bool {
        self.held_back_by(run, published).is_some()
    }

    pub fn held_back_by(&self, run: u64, published: &[PublishedCheck]) -> Option<PublishedCheck> {
        use Conclusion::{Failure, Neutral, Replaced, Success};
        let holds = |other: &PublishedCheck| match (self.conclusion, other.conclusion) {
            (Success | Replaced, Failure) | (Replaced, Success) => other.run != run,
            (Neutral, Failure | Replaced) => true,
            _ => false,
        };
        published.iter().find(|other| holds(other) && !self.cleared.contains(&other.run)).copied()
    }
}

/// An issue as a ticket names it, such as `#97` or `SHOP-412`. Older ones sort first.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IssueId(pub String);

impl IssueId {
    pub fn numbered(number: u32) -> Self {
        Self(format!("#{number}"))
    }

    /// `None` for one that is not the forge's own.
    pub fn number(&self) -> Option<u32> {
        self.0.strip_prefix('#')?.parse().ok()
    }

    pub(crate) fn on_forge(&self) -> anyhow::Result<u32> {
        self.number().ok_or_else(|| anyhow::anyhow!("{self} is none of the repository's own issues"))
    }
}

impl Ord for IssueId {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        (self.0.len(), &self.0).cmp(&(other.0.len(), &other.0))
    }
}

impl PartialOrd for IssueId {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for IssueId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// Where comments are.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Thread {
    Pull(u32),
    Issue(IssueId),
}

/// A person's comment.
#[derive(Debug, Clone)]
pub struct Comment {
    pub id: u64,
    pub body: String,
    pub author: String,
    pub created_at: Timestamp,
    pub thread: Thread,
    /// The ways in which a quarantine entry's ticket can name that thread.
    pub tickets: Vec<String>,
}
