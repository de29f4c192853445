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

/// How a job reaches the project that its change is for, which in a fork is not its own.
pub struct JobAccess {
    pub token: String,
    pub project: String,
    pub project_url: String,
    pub default_branch: String,
}

pub fn job_access() -> Option<JobAccess> {
    Some(JobAccess {
        token: variable("CI_JOB_TOKEN")?,
        project: first_of(&["CI_MERGE_REQUEST_PROJECT_ID", "CI_PROJECT_ID"])?,
        project_url: first_of(&["CI_MERGE_REQUEST_PROJECT_URL", "CI_PROJECT_URL"])?,
        default_branch: variable("CI_DEFAULT_BRANCH")?,
    })
}

/// Whether this pipeline runs in a fork, for a merge request to another project.
pub fn runs_in_a_fork() -> bool {
    variable("CI_MERGE_REQUEST_PROJECT_ID").is_some_and(|target| Some(target) != variable("CI_PROJECT_ID"))
}

/// The author's own commit, where the job has a merge of it.
pub fn source_commit() -> Option<String> {
    variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA")
}

/// The pipeline that flakeward is running in, and the name of its job.
pub fn own_job() -> Option<(u64, String)> {
    variable("CI_PIPELINE_ID")?.parse().ok().zip(variable("CI_JOB_NAME"))
}
