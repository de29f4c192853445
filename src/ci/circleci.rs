//! CircleCI.

use super::{Job, System, pull_request, variable};

pub(super) struct CircleCi;

impl System for CircleCi {
    fn job(&self) -> Job {
        Job {
            run: variable("CIRCLE_WORKFLOW_ID"),
            commit: variable("CIRCLE_SHA1"),
            branch: variable("CIRCLE_BRANCH"),
            pull_request: pull_request("CIRCLE_PULL_REQUEST"),
            ..Job::default()
        }
    }

    fn job_variables(&self) -> &'static [&'static str] {
        &["CIRCLE_WORKFLOW_JOB_ID"]
    }
}
