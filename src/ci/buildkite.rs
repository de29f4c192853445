//! Buildkite.

use super::{Job, System, attempt, first_of, pull_request, variable};

pub(super) struct Buildkite;

impl System for Buildkite {
    fn job(&self) -> Job {
        Job {
            run: variable("BUILDKITE_BUILD_ID"),
            attempt: attempt("BUILDKITE_RETRY_COUNT"),
            commit: variable("BUILDKITE_COMMIT"),
            branch: variable("BUILDKITE_BRANCH"),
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
