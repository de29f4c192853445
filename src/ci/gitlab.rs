//! GitLab CI.

use super::{Job, System, attempt, first_of, pull_request, tag, variable};

pub(super) struct GitLab;

impl System for GitLab {
    fn job(&self) -> Job {
        let differing = |source, target| variable(source).filter(|source| Some(source) != variable(target).as_ref());
        Job {
            run: variable("CI_PIPELINE_ID"),
            // GitLab does not number attempts, but a retried job gets a higher id.
            attempt: attempt("CI_JOB_ID"),
            commit: variable("CI_COMMIT_SHA"),
            branch: tag("CI_COMMIT_TAG")
                .or_else(|| first_of(&["CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_COMMIT_REF_NAME"])),
            fork: differing("CI_MERGE_REQUEST_SOURCE_PROJECT_ID", "CI_MERGE_REQUEST_PROJECT_ID")
                .map(|id| variable("CI_MERGE_REQUEST_SOURCE_PROJECT_PATH").unwrap_or(id))
                .or_else(|| {
                    differing(
                        "CI_EXTERNAL_PULL_REQUEST_SOURCE_REPOSITORY",
                        "CI_EXTERNAL_PULL_REQUEST_TARGET_REPOSITORY",
                    )
                }),
            guessed_under: None,
            base: first_of(&[
                "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
                "CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_NAME",
                "CI_DEFAULT_BRANCH",
            ]),
            pull_request: pull_request("CI_MERGE_REQUEST_IID").or_else(|| pull_request("CI_EXTERNAL_PULL_REQUEST_IID")),
            name: variable("CI_JOB_NAME"),
            runner: variable("CI_RUNNER_DESCRIPTION"),
        }
    }

    fn job_variables(&self) -> &'static [&'static str] {
        &["CI_JOB_ID"]
    }

    /// The first is set only for merged results, whose commit has the target branch in it.
    fn base_commit(&self, _: &str, _: &[String]) -> Option<String> {
        let is_default =
            || variable("CI_COMMIT_BRANCH").is_some_and(|branch| Some(branch) == variable("CI_DEFAULT_BRANCH"));
        first_of(&["CI_MERGE_REQUEST_TARGET_BRANCH_SHA", "CI_MERGE_REQUEST_DIFF_BASE_SHA"])
            .or_else(|| variable("CI_COMMIT_BEFORE_SHA").filter(|_| is_default()))
    }

    fn repository(&self) -> Option<String> {
        variable("CI_PROJECT_PATH")
    }
}
