//! What CI systems and git say about the run at hand.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::evidence::source::Language;

/// The variables of one CI system. Of several for one fact, the first that is set counts.
pub struct Ci {
    pub run: &'static [&'static str],
    pub attempt: &'static [&'static str],
    pub commit: &'static [&'static str],
    pub branch: &'static [&'static str],
    pub base: &'static [&'static str],
    pub pull_request: &'static [&'static str],
    /// Only where it tells shards apart.
    pub job: &'static [&'static str],
    pub runner: &'static [&'static str],
}

const NONE: Ci =
    Ci { run: &[], attempt: &[], commit: &[], branch: &[], base: &[], pull_request: &[], job: &[], runner: &[] };

static SYSTEMS: [Ci; 6] = [
    Ci {
        run: &["GITHUB_RUN_ID"],
        attempt: &["GITHUB_RUN_ATTEMPT"],
        commit: &["GITHUB_SHA"],
        branch: &["GITHUB_HEAD_REF", "GITHUB_REF_NAME"],
        base: &["GITHUB_BASE_REF"],
        pull_request: &["GITHUB_REF"],
        runner: &["ImageOS", "RUNNER_NAME"],
        ..NONE
    },
    Ci {
        run: &["CI_PIPELINE_ID"],
        // GitLab does not number attempts, but a retried job gets a higher id.
        attempt: &["CI_JOB_ID"],
        commit: &["CI_COMMIT_SHA"],
        branch: &["CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_COMMIT_REF_NAME"],
        base: &["CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "CI_DEFAULT_BRANCH"],
        pull_request: &["CI_MERGE_REQUEST_IID"],
        job: &["CI_JOB_NAME"],
        runner: &["CI_RUNNER_DESCRIPTION"],
    },
    // Azure Pipelines
    Ci {
        run: &["BUILD_BUILDID"],
        attempt: &["SYSTEM_JOBATTEMPT"],
        commit: &["BUILD_SOURCEVERSION"],
        branch: &["SYSTEM_PULLREQUEST_SOURCEBRANCH", "BUILD_SOURCEBRANCH"],
        base: &["SYSTEM_PULLREQUEST_TARGETBRANCH"],
        pull_request: &["SYSTEM_PULLREQUEST_PULLREQUESTID"],
        runner: &["AGENT_NAME"],
        ..NONE
    },
    Ci {
        run: &["BUILDKITE_BUILD_ID"],
        attempt: &["BUILDKITE_RETRY_COUNT"],
        commit: &["BUILDKITE_COMMIT"],
        branch: &["BUILDKITE_BRANCH"],
        base: &["BUILDKITE_PULL_REQUEST_BASE_BRANCH", "BUILDKITE_PIPELINE_DEFAULT_BRANCH"],
        pull_request: &["BUILDKITE_PULL_REQUEST"],
        runner: &["BUILDKITE_AGENT_NAME"],
        ..NONE
    },
    Ci {
        run: &["CIRCLE_WORKFLOW_ID"],
        commit: &["CIRCLE_SHA1"],
        branch: &["CIRCLE_BRANCH"],
        pull_request: &["CIRCLE_PULL_REQUEST"],
        ..NONE
    },
    // Jenkins
    Ci {
        run: &["BUILD_TAG"],
        commit: &["GIT_COMMIT"],
        branch: &["CHANGE_BRANCH", "BRANCH_NAME", "GIT_BRANCH"],
        base: &["CHANGE_TARGET"],
        pull_request: &["CHANGE_ID"],
        runner: &["NODE_NAME"],
        ..NONE
    },
];

impl Ci {
    /// The system that names this run. Outside CI, one with no variables.
    pub fn detect() -> &'static Self {
        SYSTEMS.iter().find(|ci| variable(ci.run).is_some()).unwrap_or(&NONE)
    }

    pub fn attempt_number(&self) -> Option<u32> {
        u32::try_from(variable(self.attempt)?.parse::<u64>().ok()? % (1 << 31)).ok()
    }
}

pub fn variable(names: &[&str]) -> Option<String> {
    names.iter().filter_map(|name| std::env::var(name).ok()).find(|value| !value.is_empty())
}

/// The number in `104`, `refs/pull/104/merge`, a pull request's URL, or a merge queue's `gh-readonly-queue/main/pr-104-…`.
pub fn pull_request_in(text: &str) -> Option<u32> {
    let queued = text.split_once("gh-readonly-queue/").and_then(|(_, rest)| rest.rsplit_once("/pr-"));
    let rest = queued.or(text.split_once("/pull/")).map_or(text, |(_, rest)| rest);
    rest.split(['/', '-']).next()?.parse().ok()
}

pub fn branch_name(reference: &str) -> String {
    ["refs/heads/", "origin/"]
        .iter()
        .fold(reference.trim(), |name, prefix| name.strip_prefix(prefix).unwrap_or(name))
        .into()
}

/// GitHub names the default branch only in the event's payload.
pub fn github_default_branch() -> Option<String> {
    let event: serde_json::Value =
        serde_json::from_slice(&std::fs::read(variable(&["GITHUB_EVENT_PATH"])?).ok()?).ok()?;
    Some(event["repository"]["default_branch"].as_str()?.into())
}

pub fn git_commit(repo: &Path) -> Option<String> {
    git(repo, &["rev-parse", "--verify", "--quiet", "HEAD"])
}

pub fn git_branch(repo: &Path) -> Option<String> {
    git(repo, &["symbolic-ref", "--short", "--quiet", "HEAD"])
}

/// The remote's default branch or, without a remote, whichever of the usual names is there.
pub fn git_base(repo: &Path) -> Option<String> {
    let references = ["refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master"];
    let found = git(repo, &[&["for-each-ref", "--format=%(symref:short) %(refname:short)"], &references[..]].concat())?;
    let (remote, local): (Vec<_>, Vec<_>) = found.lines().partition(|line| line.contains("origin"));
    Some(branch_name(remote.first().or(local.first())?.split_whitespace().next()?))
}

/// Such as `acme/shop`: what the CI calls the repository, or the path in the address of its origin.
pub fn repository(repo: &Path) -> Option<String> {
    variable(&["GITHUB_REPOSITORY", "CI_PROJECT_PATH"]).or_else(|| {
        let origin = git(repo, &["remote", "get-url", "origin"])?;
        let (_, path) = origin.split_once("://").map_or(origin.split_once(':'), |(_, rest)| rest.split_once('/'))?;
        Some(path.trim_matches('/').trim_end_matches(".git").into())
    })
}

/// Whether a tracked file differs from the commit, or a source file is not in it. Tests leave other files behind.
pub fn git_has_edits(repo: &Path) -> bool {
    let status = git(repo, &["--no-optional-locks", "status", "--porcelain", "-z", "--untracked-files=all"]);
    let is_edit = |entry: &str| entry.strip_prefix("?? ").is_none_or(|new| Language::of_path(Path::new(new)).is_some());
    status.is_some_and(|status| status.split_terminator('\0').any(is_edit))
}

pub fn git_user(repo: &Path) -> Option<String> {
    git(repo, &["config", "user.name"])
}

fn git(repo: &Path, args: &[&str]) -> Option<String> {
    let output = Command::new("git").arg("-C").arg(repo).args(args).stdin(Stdio::null()).output().ok()?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
        .filter(|text| output.status.success() && !text.is_empty())
}
