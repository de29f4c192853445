//! Which change a workflow run tested, by the API's word alone.

use anyhow::Result;

use super::Client;
use super::api::{Pull, WorkflowRun};
use crate::ci::github::{EVENTS_ON_A_BRANCH, merge_queue_entry};
use crate::forge::{Pipeline, Repository};
use crate::http::optional;
use crate::results::{Lineage, RunInfo};

const QUEUE: &str = "merge_group";

/// A merge queue reports under the pull request's name, since one required check has to cover both. A push of the same
/// commit does not, so that neither can hide the other's failure.
pub fn check_name(workflow: &str, event: &str) -> String {
    match event {
        "pull_request" | "pull_request_target" | QUEUE => format!("flakeward ({workflow})"),
        _ => format!("flakeward ({workflow}, {event})"),
    }
}

pub async fn find(client: &Client, repository: &Repository, run: u64) -> Result<Pipeline> {
    let run = client.run(run).await?;
    let head = run.head_branch.as_deref().unwrap_or_default();
    let owner = run.head_repository.as_ref().map_or("ghost", |head| &head.owner.login);
    let is_own = run.head_repository.as_ref().is_some_and(|head| head.id == repository.id);
    let on_default = is_own && head == repository.default_branch;
    let is_base = on_default && EVENTS_ON_A_BRANCH.contains(&run.event.as_str());
    let queued = merge_queue_entry(head).filter(|_| run.event == QUEUE);
    let pull = match queued {
        Some((_, number)) => optional(client.pull(number).await)?,
        None if is_base || on_default && run.event != "pull_request" || head.is_empty() => None,
        None => likeliest(client.pulls_with_head(owner, head).await?, &run, repository),
    };
    let base = queued.map(|(base, _)| base).or(pull.as_ref().map(|pull| pull.base.branch.as_str()));
    let info = RunInfo {
        id: run.id.to_string(),
        at: run.created_at,
        commit: run.head_sha.clone(),
        branch: if is_base || is_own && !on_default { head.into() } else { format!("{owner}:{head}") },
        base: base.unwrap_or(&repository.default_branch).into(),
        pull_request: pull.as_ref().map(|pull| pull.number),
        lineage: run.head_commit.as_ref().map_or_else(Lineage::default, |head| {
            Lineage::new(&head.tree_id, [(&*run.head_sha, &*head.message)].into_iter())
        }),
    };
    let name = client.workflow_name(&run).await?;
    Ok(Pipeline {
        id: run.id,
        info,
        definition: run.workflow_id,
        check_name: check_name(&name, &run.event),
        name,
        attempt: run.run_attempt,
        state: run.state(),
        is_queued: run.event == QUEUE,
        pull: pull.map(Into::into),
        trigger: run.event,
        url: run.html_url,
    })
}

/// A branch can have had many pull requests, and can have one for each base.
fn likeliest(pulls: Vec<Pull>, run: &WorkflowRun, repository: &Repository) -> Option<Pull> {
    let source = run.head_repository.as_ref().map(|head| head.id);
    let is_at_commit = |pull: &Pull| pull.head.sha == run.head_sha;
    pulls
        .into_iter()
        .filter(|pull| pull.head.repo.as_ref().map(|head| head.id) == source)
        .filter(|pull| pull.is_open() || is_at_commit(pull) || pull.closed_at > Some(run.created_at))
        .max_by_key(|pull| (pull.is_open(), is_at_commit(pull), pull.base.branch == repository.default_branch))
}
