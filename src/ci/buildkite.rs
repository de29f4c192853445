//! Buildkite.

use super::{Job, System, attempt, first_of, pull_request, tag, variable};

pub(super) struct Buildkite;

impl System for Buildkite {
    fn job(&self) -> Job {
        Job {
            run: variable("BUILDKITE_BUILD_ID"),
            attempt: attempt("BUILDKITE_RETRY_COUNT").map(|retries| retries.saturating_add(1)),
            commit: variable("BUILDKITE_COMMIT"),
            branch: tag("BUILDKITE_TAG").or_else(|| variable("BUILDKITE_BRANCH")),
            fork: owner("BUILDKITE_PULL_REQUEST_REPO").filter(|head| Some(head) != owner("BUILDKITE_REPO").as_ref()),
            // A step keeps its id through retries, and its parallel jobs share it.
            name: variable("BUILDKITE_STEP_ID")
                .map(|step| [step, variable("BUILDKITE_PARALLEL_JOB").unwrap_or_default()].join(" ").trim().into()),
            base: first_of(&["BUILDKITE_PULL_REQUEST_BASE_BRANCH", "BUILDKITE_PIPELINE_DEFAULT_BRANCH"]),
            pull_request: pull_request("BUILDKITE_PULL_REQUEST"),
            runner: variable("BUILDKITE_AGENT_NAME"),
            ..Job::default()
        }
    }

    fn job_variables(&self) -> &'static [&'static str] {
        &["BUILDKITE_JOB_ID"]
    }
}

/// In a repository's address, whether that is for SSH or for HTTPS.
fn owner(name: &str) -> Option<String> {
    Some(variable(name)?.trim_end_matches('/').rsplit(['/', ':']).nth(1)?.to_lowercase())
}
