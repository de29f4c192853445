//! GitHub Actions.

use std::io::Write;

use anyhow::{Context, Result};
use serde_json::Value;

use super::{Job, System, attempt, first_of, pull_request, tag, variable};

pub(super) struct Actions;

impl System for Actions {
    fn job(&self) -> Job {
        let is_tag = variable("GITHUB_REF_TYPE").as_deref() == Some("tag");
        Job {
            run: variable("GITHUB_RUN_ID"),
            attempt: attempt("GITHUB_RUN_ATTEMPT"),
            commit: variable("GITHUB_SHA"),
            branch: tag("GITHUB_REF_NAME")
                .filter(|_| is_tag)
                .or_else(|| first_of(&["GITHUB_HEAD_REF", "GITHUB_REF_NAME"])),
            fork: variable("GITHUB_HEAD_REF").and_then(|_| fork()),
            guessed_under: variable("GITHUB_EVENT_NAME").filter(|event| !is_tag && !tests_its_ref(event)),
            base: variable("GITHUB_BASE_REF"),
            pull_request: pull_request("GITHUB_REF").or_else(|| Some(merge_queue_entry(&variable("GITHUB_REF")?)?.1)),
            runner: first_of(&["ImageOS", "RUNNER_NAME"]),
            ..Job::default()
        }
    }

    fn job_variables(&self) -> &'static [&'static str] {
        &["GITHUB_RUN_ID", "GITHUB_RUN_ATTEMPT", "GITHUB_JOB", "RUNNER_TRACKING_ID"]
    }

    fn default_branch(&self) -> Option<String> {
        Some(event()?["repository"]["default_branch"].as_str()?.into())
    }

    /// The event's own `pull_request.base.sha` can lag behind what the merge commit was made from.
    fn base_commit(&self, head: &str, parents: &[String]) -> Option<String> {
        let reference = variable("GITHUB_REF").filter(|_| variable("GITHUB_SHA").as_deref() == Some(head))?;
        if reference.starts_with("refs/pull/") {
            return parents.first().filter(|_| parents.len() == 2).cloned();
        }
        let event = event()?;
        let is_default = reference.strip_prefix("refs/heads/") == event["repository"]["default_branch"].as_str();
        event["merge_group"]["base_sha"].as_str().or(event["before"].as_str().filter(|_| is_default)).map(String::from)
    }

    fn repository(&self) -> Option<String> {
        variable("GITHUB_REPOSITORY")
    }
}

/// Under any other event, a run that names the default branch may be testing something else.
pub const EVENTS_ON_A_BRANCH: [&str; 3] = ["push", "schedule", "workflow_dispatch"];

fn tests_its_ref(event: &str) -> bool {
    EVENTS_ON_A_BRANCH.contains(&event)
        || event == "merge_group"
        || event.starts_with("pull_request") && event != "pull_request_target"
}

/// A fork that has been deleted has no repository.
fn fork() -> Option<String> {
    let pull = &event()?["pull_request"];
    let (head, base) = (&pull["head"]["repo"], &pull["base"]["repo"]);
    (head["id"] != base["id"]).then(|| head["owner"]["login"].as_str().unwrap_or("ghost").into())
}

/// GitHub drops a step's summary that is over 1 MiB.
pub const MAX_SUMMARY_LEN: usize = 500_000;

/// The base and the number in a merge queue's branch, `gh-readonly-queue/main/pr-104-…`.
pub fn merge_queue_entry(branch: &str) -> Option<(&str, u32)> {
    let (base, rest) = branch.split_once("gh-readonly-queue/")?.1.rsplit_once("/pr-")?;
    Some((base, rest.split('-').next()?.parse().ok()?))
}

/// Whether lines such as `::error` are read as annotations.
pub fn reads_annotations() -> bool {
    variable("GITHUB_ACTIONS").is_some()
}

/// `file` and `message` are on one line each, and `severity` is `error` or `warning`.
pub fn annotation(severity: &str, file: &str, line: usize, title: &str, message: &str) -> String {
    let data = |text: &str| text.replace('%', "%25");
    let file = data(file).replace(':', "%3A").replace(',', "%2C");
    format!("::{severity} file={file},line={line},title={title}::{}", data(message))
}

/// The id and message of each commit in the push that ended at `head`, the latest first.
pub fn pushed_commits(head: &str) -> Vec<(String, String)> {
    let event = event().filter(|event| event["after"] == head).unwrap_or_default();
    let commit = |it: &Value| Some((it["id"].as_str()?.into(), it["message"].as_str()?.into()));
    event["commits"].as_array().into_iter().flatten().rev().filter_map(commit).collect()
}

/// The comment that started this workflow.
pub fn comment() -> Option<u64> {
    event()?["comment"]["id"].as_u64()
}

/// Does nothing outside a job.
pub fn add_to_summary(markdown: &str) -> Result<()> {
    let Some(path) = variable("GITHUB_STEP_SUMMARY") else { return Ok(()) };
    let file = std::fs::File::options().create(true).append(true).open(&path);
    file.and_then(|mut file| writeln!(file, "{markdown}"))
        .with_context(|| format!("cannot write the job summary {path}"))
}

fn event() -> Option<Value> {
    serde_json::from_slice(&std::fs::read(variable("GITHUB_EVENT_PATH")?).ok()?).ok()
}
