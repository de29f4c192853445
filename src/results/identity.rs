//! Which run, and where in it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// One pipeline run of one commit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct RunInfo {
    pub id: String,
    pub at: Timestamp,
    /// Empty when unknown.
    pub commit: String,
    /// A fork's is `owner:branch`. Git allows no colon in a branch, so that is never one of the repository's own.
    pub branch: String,
    pub base: String,
    /// The pull request, which ties its merge-queue runs to its pushes.
    pub pull_request: Option<u32>,
}

/// What casts one vote in a failure rate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Change<'a> {
    BaseRun(&'a str),
    PullRequest(u32),
    Branch(&'a str),
}

impl RunInfo {
    /// A pull request is never the base, whatever its branch is called.
    pub fn is_on_base(&self) -> bool {
        self.branch == self.base && self.pull_request.is_none()
    }

    /// Anyone can make a fork's run say anything, so it counts for its own change alone.
    pub fn is_trusted(&self) -> bool {
        !self.branch.contains(':')
    }

    pub fn change(&self) -> Change<'_> {
        match self.pull_request {
            Some(number) => Change::PullRequest(number),
            None if self.is_on_base() => Change::BaseRun(&self.id),
            None => Change::Branch(&self.branch),
        }
    }

    /// A push to a branch and a run of its pull request are one change, though only one knows the number.
    pub fn shares_change_with(&self, other: &Self) -> bool {
        self.change() == other.change() || !self.is_on_base() && !other.is_on_base() && self.branch == other.branch
    }
}

/// Where in a run one execution of the tests belongs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slot {
    /// The leg of the build matrix; empty when there is none.
    pub cell: String,
    /// The CI's attempt, from 1.
    pub attempt: u32,
    /// How many times `flakeward run` had already run the command in this attempt.
    pub retry: u32,
    /// The job, named so that shards differ; empty when unknown.
    pub job: String,
    /// The machine's label; empty when unknown.
    pub runner: String,
}

/// The attempt and the retry. Results of one round are never retries of each other.
pub type Round = (u32, u32);

impl Slot {
    pub fn round(&self) -> Round {
        (self.attempt, self.retry)
    }
}

impl Default for Slot {
    fn default() -> Self {
        Self { cell: String::new(), attempt: 1, retry: 0, job: String::new(), runner: String::new() }
    }
}
