//! CircleCI.

use super::{Job, System, pull_request, tag, variable};

pub(super) struct CircleCi;

impl System for CircleCi {
    fn job(&self) -> Job {
        Job {
            run: variable("CIRCLE_WORKFLOW_ID"),
            commit: variable("CIRCLE_SHA1"),
            branch: tag("CIRCLE_TAG").or_else(|| variable("CIRCLE_BRANCH")),
            fork: variable("CIRCLE_PR_USERNAME"),
            pull_request: pull_request("CIRCLE_PULL_REQUEST"),
            ..Job::default()
        }
    }

    fn job_variables(&self) -> &'static [&'static str] {
        &["CIRCLE_WORKFLOW_JOB_ID"]
    }
}
