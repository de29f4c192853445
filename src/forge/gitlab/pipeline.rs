//! Which change a pipeline tested, by the API's word alone.

use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use serde::Deserialize;

use super::Client;
use super::jobs::{CHILD, Jobs};
use super::merge_requests::MergeRequest;
use crate::forge::{Pipeline, Repository};
use crate::http::optional;
use crate::results::{Lineage, RunInfo};

const MERGE_REQUEST: &str = "merge_request_event";
/// These test the branch that they name. Under any other, such as a mirror's pull request, that is only a guess.
const SOURCES_ON_A_BRANCH: [&str; 7] = ["push", "web", "api", "trigger", "schedule", "pipeline", "webide"];

#[derive(Debug, Clone, Deserialize)]
pub struct Listed {
    pub id: u64,
    pub project_id: u64,
    pub sha: String,
    #[serde(rename = "ref")]
    pub reference: String,
    source: String,
    #[serde(default)]
    tag: bool,
    created_at: Timestamp,
    web_url: String,
}

#[derive(Debug)]
pub struct Snapshot {
    pub pipeline: Listed,
    pub jobs: Jobs,
}

/// What of a merge request a pipeline ran on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Tested {
    Head,
    /// The result of merging it.
    Merge,
    /// That, after the merge requests ahead of it.
    Train,
}

impl Listed {
    pub fn merge_request(&self) -> Option<(u32, Tested)> {
        let rest = self.reference.strip_prefix("refs/merge-requests/").filter(|_| self.source == MERGE_REQUEST)?;
        let (iid, tested) = rest.split_once('/')?;
        iid.parse().ok().zip(tested.parse().ok())
    }

    fn kind(&self) -> &'static str {
        match self.source.as_str() {
            MERGE_REQUEST => "merge request",
            "schedule" => "schedule",
            _ if self.tag => "tag",
            _ => "branch",
        }
    }
}

impl Client {
    pub(super) async fn look_up(&self, id: u64) -> Result<Rc<Snapshot>> {
        let pipeline: Listed = self.rest.get(&format!("pipelines/{id}")).await?;
        ensure!(pipeline.source != CHILD, "pipeline {id} is a child, and is judged with its parent");
        let snapshot = Rc::new(Snapshot { pipeline, jobs: self.jobs(id).await? });
        self.snapshots.borrow_mut().insert(id, snapshot.clone());
        Ok(snapshot)
    }

    pub(super) fn snapshot(&self, pipeline: &Pipeline) -> Result<Rc<Snapshot>> {
        self.snapshots.borrow().get(&pipeline.id).cloned().context("the pipeline was not looked up")
    }

    /// The pipeline itself, unless it is a child. GitLab does not name a child's parent, but the two share their commit.
    pub async fn top_pipeline(&self, id: u64) -> Result<u64> {
        let project = self.project().await?.id;
        let pipeline: Option<Listed> = optional(self.rest.get(&format!("pipelines/{id}")).await)?;
        let pipeline = pipeline.with_context(|| format!("project {project} has no pipeline {id}"))?;
        if pipeline.source != CHILD {
            return Ok(id);
        }
        let alike: Vec<Listed> = self.rest.list("pipelines", &[("sha", &pipeline.sha)], None).await?;
        for parent in alike.iter().filter(|it| it.id < id) {
            if self.jobs(parent.id).await?.children.contains(&id) {
                return Ok(parent.id);
            }
        }
        bail!("the parent of pipeline {id} was not found")
    }

    pub(super) async fn find(&self, repository: &Repository, id: u64) -> Result<Pipeline> {
        let Snapshot { pipeline, jobs } = &*self.look_up(id).await?;
        let (name, default) = (pipeline.reference.as_str(), &repository.default_branch);
        let (branch, request) = match pipeline.merge_request() {
            Some((iid, _)) => {
                let request: MergeRequest = self.rest.get(&format!("merge_requests/{iid}")).await?;
                let branch = match request.source_project_id {
                    Some(own) if own == repository.id && request.source_branch != *default => {
                        request.source_branch.clone()
                    }
                    source => format!("project-{}:{}", source.unwrap_or_default(), request.source_branch),
                };
                (branch, Some(request))
            }
            None if !SOURCES_ON_A_BRANCH.contains(&pipeline.source.as_str()) => {
                (format!("{}:{name}", pipeline.source), None)
            }
            None if pipeline.tag => (format!("tags/{name}"), None),
            None if name == default => (name.into(), None),
            None => (name.into(), likeliest(self.merge_requests_from(name).await?, pipeline, repository)),
        };
        let commit = self.commit(&self.commit_under_test(pipeline).await?).await?;
        let info = RunInfo {
            id: id.to_string(),
            at: pipeline.created_at,
            lineage: Lineage::new("", [(&*commit.id, &*commit.message)].into_iter()),
            commit: commit.id,
            branch,
            base: request.as_ref().map_or(default, |request| &request.target_branch).clone(),
            pull_request: request.as_ref().map(|request| request.iid),
        };
        Ok(Pipeline {
            id,
            info,
            url: pipeline.web_url.clone(),
            definition: 0,
            name: format!("Pipeline {id}"),
            trigger: pipeline.kind().into(),
            // A merge request heeds one pipeline of its own or of its branch, however that was started.
            check_name: format!("flakeward ({})", if pipeline.source == "schedule" { "schedule" } else { "result" }),
            attempt: jobs.attempt(),
            state: jobs.state(),
            is_queued: matches!(pipeline.merge_request(), Some((_, Tested::Train))),
            pull: request.map(Into::into),
        })
    }

    /// Each merged result is a new commit. The author's own is its second parent.
    pub(super) async fn commit_under_test(&self, pipeline: &Listed) -> Result<String> {
        if !matches!(pipeline.merge_request(), Some((_, Tested::Merge))) {
            return Ok(pipeline.sha.clone());
        }
        Ok(self.commit(&pipeline.sha).await?.parent_ids.into_iter().nth(1).unwrap_or(pipeline.sha.clone()))
    }

    pub(super) async fn pipeline_after(&self, pipeline: &Listed) -> Result<Option<u64>> {
        let query = [("ref", pipeline.reference.as_str()), ("source", &pipeline.source), ("per_page", "100")];
        let latest: Vec<Listed> = self.rest.query("pipelines", &query).await?;
        Ok(latest.iter().map(|it| it.id).filter(|&id| id > pipeline.id).min())
    }
}

/// A branch can have had many merge requests, and can have one for each target.
fn likeliest(requests: Vec<MergeRequest>, pipeline: &Listed, repository: &Repository) -> Option<MergeRequest> {
    let is_at_commit = |it: &MergeRequest| it.sha.as_ref() == Some(&pipeline.sha);
    requests
        .into_iter()
        .filter(|it| it.is_open() || is_at_commit(it) || it.merged_at.or(it.closed_at) > Some(pipeline.created_at))
        .max_by_key(|it| (it.is_open(), is_at_commit(it), it.target_branch == repository.default_branch))
}
