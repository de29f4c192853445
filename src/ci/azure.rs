//! Azure Pipelines.

use super::{Job, System, attempt, first_of, pull_request, variable};

pub(super) struct Pipelines;

impl System for Pipelines {
    fn job(&self) -> Job {
        Job {
            run: variable("BUILD_BUILDID"),
            attempt: attempt("SYSTEM_JOBATTEMPT"),
            commit: variable("BUILD_SOURCEVERSION"),
            branch: first_of(&["SYSTEM_PULLREQUEST_SOURCEBRANCH", "BUILD_SOURCEBRANCH"]),
            base: variable("SYSTEM_PULLREQUEST_TARGETBRANCH"),
            pull_request: pull_request("SYSTEM_PULLREQUEST_PULLREQUESTID"),
            fork: variable("SYSTEM_PULLREQUEST_ISFORK")
                .filter(|it| it.eq_ignore_ascii_case("true"))
                .map(|_| "fork".into()),
            runner: variable("AGENT_NAME"),
            ..Job::default()
        }
    }

    fn base_commit(&self, _: &str, parents: &[String]) -> Option<String> {
        variable("SYSTEM_PULLREQUEST_PULLREQUESTID").and(parents.first().filter(|_| parents.len() == 2).cloned())
    }

    fn job_variables(&self) -> &'static [&'static str] {
        &["SYSTEM_PLANID", "SYSTEM_JOBID"]
    }
}
