//! A pipeline's jobs with its children's, and what they say about the run.
//!
//! GitLab has no attempts. A retried job is a new job with the same name, so a job's tries are numbered by their ids.

use std::sync::LazyLock;

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use regex::Regex;
use serde::Deserialize;

use super::{Client, OWN_JOBS};
use crate::forge::PipelineState;
use crate::project::Config;
use crate::report::Problem;
use crate::text::pattern;

pub const CHILD: &str = "parent_pipeline";
/// A job in a child pipeline is named after the job that started that, as `backend > test`.
const WITHIN: &str = " > ";
/// GitLab's own limit.
const MAX_DEPTH: usize = 2;

#[derive(Debug, Clone, Deserialize)]
pub struct Job {
    pub id: u64,
    pub name: String,
    stage: String,
    status: Status,
    allow_failure: bool,
    failure_reason: Option<String>,
    pub finished_at: Option<Timestamp>,
    erased_at: Option<Timestamp>,
    artifacts_expire_at: Option<Timestamp>,
    #[serde(default)]
    artifacts: Vec<Artifact>,
    #[serde(default)]
    pub tag_list: Vec<String>,
    downstream_pipeline: Option<Downstream>,
    /// From 1.
    #[serde(skip)]
    pub attempt: u32,
    #[serde(skip)]
    pub was_retried: bool,
    #[serde(skip)]
    pub is_trigger: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Success,
    Failed,
    Canceled,
    Skipped,
    /// It waits for earlier jobs.
    Created,
    Manual,
    Scheduled,
    /// Pending, running, and whatever else GitLab adds.
    #[serde(other)]
    Active,
}

#[derive(Debug, Clone, Deserialize)]
struct Artifact {
    file_type: String,
    size: Option<u64>,
}

#[derive(Debug, Clone, Deserialize)]
struct Downstream {
    id: u64,
    project_id: u64,
    source: Option<String>,
}

impl Job {
    pub fn succeeded(&self) -> bool {
        self.status == Status::Success
    }

    /// In any way: a time-out and a cancellation count.
    pub fn failed(&self) -> bool {
        matches!(self.status, Status::Failed | Status::Canceled)
    }

    pub fn failed_by_itself(&self) -> bool {
        self.status == Status::Failed
    }

    pub fn was_cut_short(&self) -> bool {
        self.failed() && self.failure_reason.as_deref() != Some("script_failure")
    }

    pub fn has_ended(&self) -> bool {
        self.succeeded() || self.failed()
    }

    pub fn archive_size(&self) -> Option<u64> {
        self.artifacts.iter().find(|it| it.file_type == "archive").map(|archive| archive.size.unwrap_or_default())
    }

    /// Whether it may have had artifacts, and has none now.
    pub fn lost_its_artifacts(&self) -> bool {
        self.archive_size().is_none()
            && (self.erased_at.is_some() || self.artifacts_expire_at.is_some_and(|at| at < Timestamp::now()))
    }

    /// Without what `parallel` adds to it: `test 1/3` and `test: [a, 1]` are both `test`.
    pub fn defined_as(&self) -> &str {
        static LEG: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?: \d+/\d+|: \[.*\])$"));
        let name = self.name.rsplit(WITHIN).next().unwrap_or_default();
        &name[..LEG.find(name).map_or(name.len(), |leg| leg.start())]
    }

    pub fn is_listed(&self, config: &Config) -> bool {
        !self.is_trigger && [self.defined_as(), &self.name].iter().any(|name| config.worker.lists(name))
    }

    /// Where `test-jobs` names none, any job may.
    pub fn may_hold_tests(&self, config: &Config) -> bool {
        config.worker.test_jobs.is_empty() || self.is_listed(config)
    }

    fn is_in_a_child(&self) -> bool {
        self.name.contains(WITHIN)
    }
}

/// Every try of every job but flakeward's own, oldest first.
#[derive(Debug)]
pub struct Jobs {
    pub tries: Vec<Job>,
    /// The latest try of the job that `init` writes to show the result.
    pub judge: Option<Job>,
    /// The child pipelines, at any depth.
    pub children: Vec<u64>,
    is_seen_from_inside: bool,
}

impl Jobs {
    pub fn latest(&self) -> impl Iterator<Item = &Job> + Clone {
        self.tries.iter().filter(|job| !job.was_retried)
    }

    pub fn attempt(&self) -> u32 {
        self.tries.iter().map(|job| job.attempt).max().unwrap_or(1)
    }

    /// The pipeline's own status will not do: flakeward's job and its status are part of that.
    pub fn state(&self) -> PipelineState {
        let counted = self.latest().filter(|job| !job.allow_failure);
        let is_held = counted.clone().any(|job| matches!(job.status, Status::Manual | Status::Scheduled));
        let is_awaited = |job: &Job| match job.status {
            _ if self.is_seen_from_inside && job.stage == ".post" && !job.is_in_a_child() => false,
            Status::Created => !is_held && (!self.is_seen_from_inside || job.is_in_a_child()),
            status => status == Status::Active,
        };
        let has = |status| counted.clone().any(|job| job.status == status);
        match () {
            () if self.latest().any(is_awaited) => PipelineState::Running,
            () if has(Status::Canceled) => PipelineState::Cancelled,
            () if has(Status::Failed) => PipelineState::Failed,
            () if is_held || has(Status::Created) || has(Status::Active) => PipelineState::Stopped,
            () => PipelineState::Succeeded,
        }
    }

    /// For a run that did not succeed. These problems are not recorded: they end when the job runs.
    pub fn unrun(&self, config: &Config) -> Vec<Problem> {
        let problem = |job: &Job| {
            let may_start_tests = job.is_trigger && job.downstream_pipeline.is_none();
            let what = match job.status {
                Status::Skipped if job.may_hold_tests(config) || may_start_tests => {
                    "was skipped in a pipeline that did not succeed, and may hold tests: mend or retry the jobs before it"
                }
                Status::Failed | Status::Canceled if may_start_tests => {
                    "started no pipeline, which may hold tests: retry it"
                }
                Status::Created | Status::Active | Status::Scheduled if job.is_listed(config) => {
                    "has not ended, and holds tests: let it run before flakeward's job"
                }
                Status::Manual if job.is_listed(config) && !job.allow_failure => "holds tests, and waits to be started",
                _ => return None,
            };
            Some(Problem::broken_run(format!("the job \"{}\" {what}", job.name)))
        };
        self.latest().filter_map(problem).collect()
    }
}

impl Client {
    pub(super) async fn jobs(&self, pipeline: u64) -> Result<Jobs> {
        let (mut tries, mut children) = (Vec::new(), Vec::new());
        // Each with what its jobs' names start with, and whether its trigger job has been retried since.
        let mut pipelines = vec![(pipeline, String::new(), false)];
        while let Some((pipeline, prefix, is_replaced)) = pipelines.pop() {
            for (route, is_trigger) in [("jobs", false), ("bridges", true)] {
                let route = format!("pipelines/{pipeline}/{route}");
                let listed: Vec<Job> = self.rest.list(&route, &[("include_retried", "true")], None).await?;
                for job in &listed {
                    let name = format!("{prefix}{}", job.name);
                    let was_retried =
                        is_replaced || is_trigger && listed.iter().any(|it| it.name == job.name && it.id > job.id);
                    if let Some(child) =
                        self.child_of(job).await?.filter(|_| prefix.matches(WITHIN).count() < MAX_DEPTH)
                    {
                        children.push(child);
                        pipelines.push((child, format!("{name}{WITHIN}"), was_retried));
                    }
                    tries.push(Job { name, is_trigger, was_retried, ..job.clone() });
                }
            }
        }
        tries.sort_by_key(|job| job.id);
        tries.dedup_by_key(|job| job.id);
        let own_job = self.own_job_in(pipeline);
        let judge = tries.iter().rfind(|job| job.name == OWN_JOBS[0]).cloned();
        tries.retain(|job| !OWN_JOBS.contains(&job.defined_as()) && own_job != Some(&job.name));
        for alike in tries.iter_mut().into_group_map_by(|job| job.name.clone()).into_values() {
            let last = alike.len() as u32;
            for (job, attempt) in alike.into_iter().zip(1..) {
                (job.attempt, job.was_retried) = (attempt, job.was_retried || attempt < last);
            }
        }
        Ok(Jobs { tries, judge, children, is_seen_from_inside: own_job.is_some() })
    }

    /// Another project's pipeline tests another commit.
    async fn child_of(&self, trigger: &Job) -> Result<Option<u64>> {
        let own = self.project().await?.id;
        let is_child =
            |it: &&Downstream| it.project_id == own && it.source.as_deref().is_none_or(|source| source == CHILD);
        Ok(trigger.downstream_pipeline.as_ref().filter(is_child).map(|child| child.id))
    }
}
