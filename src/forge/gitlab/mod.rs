//! GitLab.com and GitLab Self-Managed, with GitLab CI.

mod artifacts;
mod client;
mod jobs;
mod merge_requests;
mod notes;
pub mod own_job;
mod people;
mod pipeline;
mod repository;
mod statuses;
mod text;

use std::collections::BTreeMap;

use anyhow::Result;
use async_trait::async_trait;
use itertools::Itertools;
use jiff::Timestamp;
use serde_json::json;

pub use client::Client;
pub(crate) use people::User;
pub(crate) use text::without_actions;

use super::marker::Marker;
use super::{
    Check, Comments, Conventions, EvidenceRules, Forge, NewPull, Pipeline, PipelineState, PublishedCheck, PullRequest,
    Repository, Revise, Site, Thread,
};
use crate::exec::git::Remote;
use crate::http::Timing;
use crate::project::{Config, ForgeKind};
use crate::report::Problem;
use crate::results::{Attempt, Recorded, RunInfo};
use artifacts::Collector;
use jobs::Job;

const NAME: &str = "GitLab";

/// The jobs that `init` writes. The first judges the pipeline.
pub const OWN_JOBS: [&str; 3] = ["flakeward", "flakeward-sync", "flakeward-list"];

pub const CONVENTIONS: Conventions = Conventions {
    commit_path: "/-/commit/",
    pull_path: "/-/merge_requests/",
    issue_path: "/-/issues/",
    pull_prefix: '!',
    pull_noun: "merge request",
    allow_pulls: "give its token the `api` scope and the Developer role",
    judge_again: "retry the job `flakeward`, or the tests",
};

fn site(url: &str) -> Site {
    Site { forge: ForgeKind::Gitlab, url: url.into() }
}

#[async_trait(?Send)]
impl Forge for Client {
    fn timing(&self) -> Timing {
        self.rest.timing
    }

    async fn repository(&self) -> Result<Repository> {
        self.project().await?.repository()
    }

    async fn git(&self, repository: &Repository) -> Result<Remote> {
        self.remote(&repository.clone_url).await
    }

    async fn pipeline(&self, repository: &Repository, id: u64) -> Result<Pipeline> {
        self.find(repository, id).await
    }

    async fn finished_attempts(&self, pipeline: u64) -> Result<u32> {
        let jobs = self.jobs(pipeline).await?;
        Ok(if jobs.state() == PipelineState::Running { 0 } else { jobs.attempt() })
    }

    async fn new_attempts(
        &self,
        pipeline: &Pipeline,
        recorded: &Recorded,
        rules: EvidenceRules<'_>,
    ) -> Result<Vec<Attempt>> {
        Collector { client: self, run: pipeline, rules }.attempts(&self.snapshot(pipeline)?.jobs, recorded).await
    }

    async fn unrun_jobs(&self, pipeline: &Pipeline, config: &Config) -> Result<Vec<Problem>> {
        Ok(self.snapshot(pipeline)?.jobs.unrun(config))
    }

    /// A job that its rules leave out is not listed at all, so only `test-jobs` can show that it is missing.
    async fn skipped_a_job(&self, _: &Pipeline, config: &Config) -> Result<bool> {
        Ok(!config.worker.test_jobs.is_empty())
    }

    async fn has_failed_test_job(&self, pipeline: &Pipeline, config: &Config) -> Result<bool> {
        Ok(self.snapshot(pipeline)?.jobs.tries.iter().any(|job| job.failed_by_itself() && job.may_hold_tests(config)))
    }

    async fn newer_run(&self, pipeline: &Pipeline) -> Result<Option<u64>> {
        self.pipeline_after(&self.snapshot(pipeline)?.pipeline).await
    }

    /// A job with only its own token writes no note.
    async fn unreported_runs(&self, pull: u32) -> Result<Vec<u64>> {
        Ok(self.pipelines_of(pull).await?.iter().unique_by(|it| &it.reference).map(|it| it.id).collect())
    }

    async fn ended_at(&self, pipeline: &Pipeline) -> Result<Option<Timestamp>> {
        Ok(self.snapshot(pipeline)?.jobs.tries.iter().filter_map(|job| job.finished_at).max())
    }

    /// Only test jobs: a deployment that failed is not flakeward's to try again.
    async fn rerun_failed_jobs(&self, pipeline: &Pipeline, config: &Config) -> Result<()> {
        let jobs = self.jobs(pipeline.id).await?;
        let is_due =
            |job: &&Job| job.attempt == pipeline.attempt && job.failed_by_itself() && job.archive_size().is_some();
        for job in jobs.latest().filter(is_due).filter(|job| job.may_hold_tests(config)) {
            self.retry(job.id).await?;
        }
        Ok(())
    }

    async fn checks(&self, pipeline: &Pipeline) -> Result<Vec<PublishedCheck>> {
        self.published(pipeline).await
    }

    async fn set_check(&self, pipeline: &Pipeline, check: &Check) -> Result<()> {
        self.publish(pipeline, check).await
    }

    async fn diffs(&self, run: &RunInfo) -> Result<BTreeMap<String, String>> {
        self.changed_files(run).await
    }

    async fn merge_base(&self, first: &str, second: &str) -> Result<Option<String>> {
        self.common_ancestor(first, second).await
    }

    async fn pulls_from(&self, _: &Repository, branch: &str) -> Result<Vec<PullRequest>> {
        Ok(self.merge_requests_from(branch).await?.into_iter().map(Into::into).collect())
    }

    async fn keep_pull(&self, new: &NewPull<'_>) -> Result<u32> {
        Ok(self.open_or_edit(new).await?.map_or(0, |request| request.iid))
    }

    async fn close_pull(&self, number: u32, body: &str) -> Result<()> {
        self.edit_merge_request(number, json!({ "description": without_actions(body), "state_event": "close" })).await
    }

    async fn can_write(&self, user: &str) -> Result<bool> {
        match self.user_named(user).await? {
            Some(user) => self.is_developer(&user).await,
            None => Ok(false),
        }
    }

    async fn own_comment(&self, thread: &Thread, marker: &Marker) -> Result<Option<String>> {
        Ok(self.marked(thread, marker).await?.into_iter().next().map(|note| note.body))
    }

    async fn keep_comment(&self, thread: &Thread, marker: &Marker, revise: Revise<'_>) -> Result<()> {
        self.keep(self.rest.timing, thread, marker, &|old| revise(old).as_deref().map(without_actions)).await
    }
}
