//! GitHub and GitHub Enterprise Server, with GitHub Actions.

pub(crate) mod api;
#[cfg(feature = "server")]
mod app;
mod artifacts;
mod client;
mod jobs;
mod pipeline;

use std::collections::BTreeMap;

use anyhow::Result;
use async_trait::async_trait;
use jiff::Timestamp;
use serde_json::json;

pub use client::{Client, Credentials};
pub use pipeline::check_name;

use super::marker::Marker;
use super::{
    Check, Comments, Conventions, EvidenceRules, Forge, NewPull, Pipeline, PipelineState, PublishedCheck, PullRequest,
    Repository, Revise, Thread,
};
use crate::exec::git::Remote;
use crate::http::{Timing, optional, refusal};
use crate::project::Config;
use crate::report::Problem;
use crate::results::{Attempt, Recorded, RunInfo};
use api::{Comparison, Job};
use artifacts::Collector;

const NAME: &str = "GitHub";
pub const CONVENTIONS: Conventions = Conventions {
    commit_path: "/commit/",
    pull_path: "/pull/",
    issue_path: "/issues/",
    pull_prefix: '#',
    pull_noun: "pull request",
    allow_pulls: "turn on Settings > Actions > General > \"Allow GitHub Actions to create and approve pull requests\"",
    judge_again: "start the triage workflow with that id, or re-run the tests",
};

#[async_trait(?Send)]
impl Forge for Client {
    fn timing(&self) -> Timing {
        self.rest.timing
    }

    async fn repository(&self) -> Result<Repository> {
        self.about().await
    }

    async fn git(&self, repository: &Repository) -> Result<Remote> {
        self.remote(&repository.clone_url).await
    }

    async fn pipeline(&self, repository: &Repository, id: u64) -> Result<Pipeline> {
        pipeline::find(self, repository, id).await
    }

    async fn finished_attempts(&self, pipeline: u64) -> Result<u32> {
        let run = self.run(pipeline).await?;
        Ok(run.run_attempt.saturating_sub(u32::from(run.state() == PipelineState::Running)))
    }

    async fn new_attempts(
        &self,
        pipeline: &Pipeline,
        recorded: &Recorded,
        rules: EvidenceRules<'_>,
    ) -> Result<Vec<Attempt>> {
        let mut attempts = Vec::new();
        for number in (1..=pipeline.finished_attempts()).filter(|number| !recorded.attempts.contains(number)) {
            attempts.push(Collector { client: self, run: pipeline, rules }.attempt(number).await?);
        }
        Ok(attempts)
    }

    async fn unrun_jobs(&self, pipeline: &Pipeline, config: &Config) -> Result<Vec<Problem>> {
        Ok(jobs::unrun(&self.jobs(pipeline.id, pipeline.attempt).await?, config))
    }

    async fn skipped_a_job(&self, pipeline: &Pipeline, _: &Config) -> Result<bool> {
        Ok(self.jobs(pipeline.id, pipeline.attempt).await?.iter().any(Job::was_skipped))
    }

    async fn has_failed_test_job(&self, pipeline: &Pipeline, config: &Config) -> Result<bool> {
        Ok(self.jobs(pipeline.id, pipeline.attempt).await?.iter().any(|job| jobs::failed_by_itself(job, config)))
    }

    async fn newer_run(&self, pipeline: &Pipeline) -> Result<Option<u64>> {
        self.run_after(&self.run(pipeline.id).await?).await
    }

    /// A re-run leaves the run's own date as it was, so its jobs are asked.
    async fn ended_at(&self, pipeline: &Pipeline) -> Result<Option<Timestamp>> {
        let jobs = self.jobs(pipeline.id, pipeline.finished_attempts()).await?;
        Ok(jobs.iter().filter(|job| job.is_real()).filter_map(|job| job.completed_at).max())
    }

    async fn rerun_failed_jobs(&self, pipeline: &Pipeline, _: &Config) -> Result<()> {
        self.rerun(pipeline).await
    }

    async fn checks(&self, pipeline: &Pipeline) -> Result<Vec<PublishedCheck>> {
        if self.is_an_app().await? {
            self.published_checks(pipeline).await
        } else {
            self.published_statuses(pipeline).await
        }
    }

    async fn set_check(&self, pipeline: &Pipeline, check: &Check) -> Result<()> {
        if self.is_an_app().await? {
            self.publish_check(pipeline, check).await
        } else {
            self.publish_status(pipeline, check).await
        }
    }

    async fn diffs(&self, run: &RunInfo) -> Result<BTreeMap<String, String>> {
        let change =
            if run.is_on_base() { self.commit(&run.commit).await } else { self.compare(&run.base, &run.commit).await };
        match change {
            // GitHub does not compare a commit that is gone, or a change that is too large.
            Err(error) if refusal(&error) == Some(422) => Ok(BTreeMap::new()),
            change => Ok(optional(change)?.map(Comparison::diffs).unwrap_or_default()),
        }
    }

    async fn merge_base(&self, first: &str, second: &str) -> Result<Option<String>> {
        Ok(self.compare(first, second).await?.merge_base())
    }

    async fn pulls_from(&self, repository: &Repository, branch: &str) -> Result<Vec<PullRequest>> {
        let pulls = self.pulls_with_head(&self.owner, branch).await?.into_iter();
        Ok(pulls
            .filter(|pull| pull.head.repo.as_ref().is_some_and(|source| source.id == repository.id))
            .map(Into::into)
            .collect())
    }

    async fn keep_pull(&self, new: &NewPull<'_>) -> Result<u32> {
        Ok(self.open_or_edit_pull(new).await?.map_or(0, |pull| pull.number))
    }

    async fn close_pull(&self, number: u32, body: &str) -> Result<()> {
        self.edit_pull(number, json!({ "body": body, "state": "closed" })).await
    }

    async fn can_write(&self, user: &str) -> Result<bool> {
        self.has_write_access(user).await
    }

    async fn own_comment(&self, thread: &Thread, marker: &Marker) -> Result<Option<String>> {
        Ok(self.marked(thread, marker).await?.into_iter().next().map(|comment| comment.body))
    }

    async fn keep_comment(&self, thread: &Thread, marker: &Marker, revise: Revise<'_>) -> Result<()> {
        self.keep(self.rest.timing, thread, marker, revise).await
    }
}
