//! Workflow runs, their jobs and their artifacts.

use anyhow::Result;
use jiff::Timestamp;
use reqwest::Method;
use serde::Deserialize;
use serde_json::Value;

use super::RepositoryRef;
use crate::forge::github::Client;
use crate::forge::{Pipeline, PipelineState};

#[derive(Debug, Clone, Deserialize)]
pub struct WorkflowRun {
    pub id: u64,
    pub workflow_id: u64,
    pub event: String,
    status: Option<String>,
    conclusion: Option<String>,
    #[serde(default = "first")]
    pub run_attempt: u32,
    pub head_sha: String,
    pub head_commit: Option<HeadCommit>,
    pub head_branch: Option<String>,
    /// Absent when it was a fork that has been deleted.
    pub head_repository: Option<RepositoryRef>,
    pub created_at: Timestamp,
    pub html_url: String,
}

#[derive(Debug, Clone, Deserialize)]
pub struct HeadCommit {
    pub tree_id: String,
    pub message: String,
}

fn first() -> u32 {
    1
}

impl WorkflowRun {
    pub fn state(&self) -> PipelineState {
        match self.conclusion.as_deref() {
            _ if self.status.as_deref() != Some("completed") => PipelineState::Running,
            // One that waits for a maintainer's approval is "completed" too, though it has not begun.
            Some("action_required") => PipelineState::Running,
            Some("success" | "skipped") => PipelineState::Succeeded,
            Some("failure") => PipelineState::Failed,
            Some("cancelled") => PipelineState::Cancelled,
            _ => PipelineState::Stopped,
        }
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Job {
    pub name: String,
    pub conclusion: Option<String>,
    pub started_at: Option<Timestamp>,
    pub completed_at: Option<Timestamp>,
    check_run_url: String,
    /// What `runs-on` asked for.
    pub labels: Vec<String>,
    #[serde(default)]
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Step {
    pub name: String,
    conclusion: Option<String>,
}

impl Step {
    pub fn succeeded(&self) -> bool {
        self.conclusion.as_deref() == Some("success")
    }

    pub fn failed_by_itself(&self) -> bool {
        self.failed() && self.conclusion.as_deref() != Some("cancelled")
    }

    pub fn failed(&self) -> bool {
        matches!(self.conclusion.as_deref(), Some("failure" | "cancelled" | "timed_out"))
    }
}

impl Job {
    /// What the job knows as `job.check_run_id`.
    pub fn check_run_id(&self) -> &str {
        self.check_run_url.rsplit('/').next().unwrap_or_default()
    }

    /// A check that a job published is listed among the jobs too, but has no step and asked for no runner.
    pub fn is_real(&self) -> bool {
        !self.steps.is_empty() || !self.labels.is_empty()
    }

    /// In any way: a time-out and a cancellation count.
    pub fn failed(&self) -> bool {
        self.is_real() && !self.succeeded() && !self.was_skipped()
    }

    pub fn was_cut_short(&self) -> bool {
        self.failed() && self.conclusion.as_deref() != Some("failure")
    }

    pub fn was_skipped(&self) -> bool {
        self.conclusion.as_deref() == Some("skipped")
    }

    pub fn succeeded(&self) -> bool {
        self.conclusion.as_deref() == Some("success")
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Artifact {
    pub id: u64,
    pub name: String,
    pub size_in_bytes: u64,
    pub expired: bool,
    /// `sha256:…`
    pub digest: Option<String>,
}

impl Client {
    pub async fn run(&self, id: u64) -> Result<WorkflowRun> {
        self.rest.get(&format!("actions/runs/{id}")).await
    }

    pub async fn run_after(&self, run: &WorkflowRun) -> Result<Option<u64>> {
        let (route, since) = (format!("actions/workflows/{}/runs", run.workflow_id), format!(">={}", run.created_at));
        let query =
            [("branch", run.head_branch.as_deref().unwrap_or_default()), ("event", &run.event), ("created", &since)];
        let runs: Vec<WorkflowRun> = self.rest.list(&route, &query, Some("workflow_runs")).await?;
        let source = |run: &WorkflowRun| run.head_repository.as_ref().map(|head| head.id);
        Ok(runs.iter().filter(|it| it.id > run.id && source(it) == source(run)).map(|it| it.id).min())
    }

    /// A run's own `name` is whatever its `run-name` or its fork chose.
    pub async fn workflow_name(&self, run: &WorkflowRun) -> Result<String> {
        #[derive(Deserialize)]
        struct Workflow {
            name: String,
        }
        Ok(self.rest.get::<Workflow>(&format!("actions/workflows/{}", run.workflow_id)).await?.name)
    }

    /// A partial re-run also lists the jobs that it took over from the attempt before.
    pub async fn jobs(&self, run: u64, attempt: u32) -> Result<Vec<Job>> {
        self.rest.list(&format!("actions/runs/{run}/attempts/{attempt}/jobs"), &[], Some("jobs")).await
    }

    pub async fn artifacts(&self, run: u64) -> Result<Vec<Artifact>> {
        self.rest.list(&format!("actions/runs/{run}/artifacts"), &[], Some("artifacts")).await
    }

    pub async fn rerun(&self, run: &Pipeline) -> Result<()> {
        self.rest
            .timing
            .exactly_once(|| async {
                if self.run(run.id).await?.run_attempt == run.attempt {
                    let route = format!("actions/runs/{}/rerun-failed-jobs", run.id);
                    self.rest.write::<Value>(Method::POST, &route, Value::Null).await?;
                }
                Ok(())
            })
            .await
    }
}
