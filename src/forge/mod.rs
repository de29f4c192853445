//! Where a repository and its pipelines live: one folder a forge, behind [`Forge`].

mod comments;
mod evidence;
pub mod github;
pub mod gitlab;
pub mod marker;
mod site;
mod size_limit;
mod types;

use std::collections::BTreeMap;

use anyhow::Result;
use async_trait::async_trait;
use jiff::Timestamp;

pub(crate) use comments::Comments;
pub use evidence::EvidenceRules;
pub use site::{Conventions, Site};
pub use types::{
    Check, Comment, Conclusion, IssueId, NewPull, Pipeline, PipelineState, PublishedCheck, PullLink, PullRequest,
    Repository, Thread,
};

use crate::exec::git::Remote;
use crate::http::Timing;
use crate::project::Config;
use crate::report::Problem;
use crate::results::{Attempt, Recorded, RunInfo};
use marker::Marker;

/// Given a comment's body, if it exists, gives the new one, if any.
pub type Revise<'a> = &'a dyn Fn(Option<&str>) -> Option<String>;

/// One repository on a forge. It decides nothing.
///
/// Every write first looks for its own earlier result, so it is safe to repeat. What is missing or forbidden is a
/// [`crate::http::refusal`].
#[async_trait(?Send)]
pub trait Forge {
    fn timing(&self) -> Timing;

    async fn repository(&self) -> Result<Repository>;

    async fn git(&self, repository: &Repository) -> Result<Remote>;

    /// Which commit and change it tested rests on the forge's word alone, never on what the pipeline uploaded.
    async fn pipeline(&self, repository: &Repository, id: u64) -> Result<Pipeline>;

    async fn finished_attempts(&self, pipeline: u64) -> Result<u32>;

    /// The evidence that is not `recorded` yet, with a problem for each test job whose end that does not account for.
    async fn new_attempts(
        &self,
        pipeline: &Pipeline,
        recorded: &Recorded,
        rules: EvidenceRules<'_>,
    ) -> Result<Vec<Attempt>>;

    /// A problem for each job of the latest attempt that did not run, and may hold tests.
    async fn unrun_jobs(&self, pipeline: &Pipeline, config: &Config) -> Result<Vec<Problem>>;

    /// Whether it left out a job that may hold tests.
    async fn skipped_a_job(&self, pipeline: &Pipeline, config: &Config) -> Result<bool>;

    /// Whether a test job of its latest attempt failed, other than by being stopped.
    async fn has_failed_test_job(&self, pipeline: &Pipeline, config: &Config) -> Result<bool>;

    /// A later run of the same definition, branch and trigger.
    async fn newer_run(&self, pipeline: &Pipeline) -> Result<Option<u64>>;

    /// A pull request's latest runs, where some may have been judged without a word in its comment.
    async fn unreported_runs(&self, _pull: u32) -> Result<Vec<u64>> {
        Ok(Vec::new())
    }

    /// When the last job of its latest finished attempt ended.
    async fn ended_at(&self, pipeline: &Pipeline) -> Result<Option<Timestamp>>;

    /// Does nothing when the pipeline has been started again since.
    async fn rerun_failed_jobs(&self, pipeline: &Pipeline, config: &Config) -> Result<()>;

    /// The newest check with this pipeline's name for each run of its commit, the newest first.
    async fn checks(&self, pipeline: &Pipeline) -> Result<Vec<PublishedCheck>>;

    /// It lets nothing through while [`Check::is_held_back`].
    async fn set_check(&self, pipeline: &Pipeline, check: &Check) -> Result<()>;

    /// By path: what the run's change did or, on the base branch, its commit. Empty where the forge cannot say.
    async fn diffs(&self, run: &RunInfo) -> Result<BTreeMap<String, String>>;

    async fn merge_base(&self, first: &str, second: &str) -> Result<Option<String>>;

    /// Those from one of the repository's own branches, open and closed, the newest first.
    async fn pulls_from(&self, repository: &Repository, branch: &str) -> Result<Vec<PullRequest>>;

    /// Opens the pull request, or brings the body of the branch's open one up to date. Gives its number; 0 in a dry run.
    async fn keep_pull(&self, new: &NewPull<'_>) -> Result<u32>;

    async fn close_pull(&self, number: u32, body: &str) -> Result<()>;

    async fn can_write(&self, user: &str) -> Result<bool>;

    /// The body of flakeward's comment with this marker.
    async fn own_comment(&self, thread: &Thread, marker: &Marker) -> Result<Option<String>>;

    /// Keeps one comment with this marker.
    async fn keep_comment(&self, thread: &Thread, marker: &Marker, revise: Revise<'_>) -> Result<()>;

    /// Leaves a comment with this marker as it is.
    async fn comment_once(&self, thread: &Thread, marker: &Marker, text: &str) -> Result<()> {
        self.keep_comment(thread, marker, &|said| said.is_none().then(|| marker.with(text))).await
    }
}
