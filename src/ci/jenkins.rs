//! Jenkins.

use super::{Job, System, first_of, pull_request, tag, variable};

pub(super) struct Jenkins;

impl System for Jenkins {
    fn job(&self) -> Job {
        Job {
            run: variable("BUILD_TAG"),
            commit: variable("GIT_COMMIT"),
            branch: tag("TAG_NAME").or_else(|| first_of(&["CHANGE_BRANCH", "BRANCH_NAME", "GIT_BRANCH"])),
            base: variable("CHANGE_TARGET"),
            pull_request: pull_request("CHANGE_ID"),
            fork: variable("CHANGE_FORK"),
            runner: variable("NODE_NAME"),
            ..Job::default()
        }
    }

    fn job_variables(&self) -> &'static [&'static str] {
        &["BUILD_TAG"]
    }
}
