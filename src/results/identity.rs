//! Which run, and where in it.

use crate::text::pattern;
use jiff::Timestamp;
use regex::Regex;
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;

/// One pipeline run of one commit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct RunInfo {
    pub id: String,
    pub at: Timestamp,
    /// Empty when unknown.
    pub commit: String,
    /// A fork's is `owner:branch`, and one that is only a guess is marked alike. Git allows no colon in a branch, so
    /// neither is ever one of the repository's own.
    pub branch: String,
    pub base: String,
    /// The pull request, which ties its merge-queue runs to its pushes.
    pub pull_request: Option<u32>,
    #[serde(skip)]
    pub lineage: Lineage,
}

/// What tells a reverted bug from a flake. Each is empty when unknown.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lineage {
    /// The commit's tree.
    pub tree: String,
    /// The latest commit, up to this one, whose message says that it reverts something.
    pub last_revert: String,
}

impl Lineage {
    /// `commits` are ids and messages, the latest first.
    pub fn new<'a>(tree: &str, mut commits: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        // As git, GitHub and GitLab word it, in a commit of its own or in the merge of its branch.
        static REVERTS: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?im)^\W*reverts?\b|^This reverts |^Merge .*\brevert-"));
        let last_revert = commits.find(|(_, message)| REVERTS.is_match(message)).map_or("", |(commit, _)| commit);
        Self { tree: tree.into(), last_revert: last_revert.into() }
    }

    /// Whether this run's commit was undone by the time of the run `after`.
    pub fn was_reverted(&self, before: &Self, after: &Self) -> bool {
        let is_as_before = !before.tree.is_empty() && before.tree == after.tree && before.tree != self.tree;
        is_as_before || !after.last_revert.is_empty() && after.last_revert != self.last_revert
    }
}

/// What casts one vote in a failure rate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Change<'a> {
    BaseRun(&'a str),
    PullRequest(u32),
    Branch(&'a str),
}

impl RunInfo {
    /// Starts an id that was made from the reports, where nothing else named the run.
    pub const CONTENT_PREFIX: &str = "local-";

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

    /// Either may be abbreviated.
    pub fn has_commit_of(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.commit, &other.commit);
        ours == theirs && !ours.is_empty()
            || ours.len().min(theirs.len()) >= 7 && (ours.starts_with(theirs) || theirs.starts_with(ours))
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
