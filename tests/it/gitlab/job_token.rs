//! A job that has only its own token.

use std::io::Cursor;

use super::project::Project;
use crate::github::assert_has;
use crate::github::shop::{CONFIG, HISTORY, Job, LIST, PORT, QUICK_TO_IGNORE, WRONG, rule};
use crate::support::{Ran, Sandbox};

/// In merge request 1, with the artifacts of this job before it.
fn judge(project: &Project, job: Job, variables: &[(&str, &str)]) -> Ran {
    let sandbox = Sandbox::new();
    job.artifact.inspect(|bytes| {
        zip::ZipArchive::new(Cursor::new(bytes)).unwrap().extract(sandbox.path("sub/flakeward-evidence")).unwrap()
    });
    sandbox.write(CONFIG, "observe = true");
    sandbox.write(LIST, "shop.CartTest.adds | * | * | #1 | 2027-01-10 | the change's own");
    let (head, url) = (project.commit("unrelated", &[]), project.state().remote.url());
    let now = project.state().tick();
    let source = project.state().remote.tip("change").unwrap();
    let mut command = sandbox.command(&["gitlab", "triage", "--format", "json", "--at", &now.to_string()]);
    command.envs([
        ("CI_API_V4_URL", project.fake.api.as_str()),
        ("CI_JOB_TOKEN", "job-token-0123456789"),
        ("CI_PIPELINE_ID", "900"),
        ("CI_PROJECT_ID", "7"),
        ("CI_DEFAULT_BRANCH", "main"),
        ("CI_COMMIT_SHA", &head),
        ("CI_MERGE_REQUEST_IID", "1"),
        ("CI_MERGE_REQUEST_PROJECT_ID", "7"),
        ("CI_MERGE_REQUEST_PROJECT_URL", url.trim_end_matches(".git")),
        ("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "change"),
        ("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", &source),
        ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main"),
    ]);
    Ran::of(command.envs(variables.iter().copied()))
}

#[test]
fn it_judges_by_the_targets_settings_and_history_and_writes_nothing() {
    let project = Project::settled(&[QUICK_TO_IGNORE]);
    project.on_main(&[Job::flakes().ending("success")]);
    let iid = project.open("change", &[]);
    let before = (project.writes(), project.state().remote.tip(HISTORY));

    let ran = judge(&project, Job::fails(WRONG), &[]);
    assert_eq!((ran.code, rule(&ran)), (1, "new-failure".into()));
    assert_has(&ran.err, &["GITLAB_TOKEN adds"]);
    assert_eq!(rule(&judge(&project, Job::fails(PORT), &[])), "rare-flake");
    assert_eq!([Job::passes(), Job::without_evidence()].map(|job| judge(&project, job, &[]).code), [0, 1]);
    let in_a_fork = [("CI_PROJECT_ID", "8"), ("GITLAB_TOKEN", "the-forks-own-token")];
    assert_eq!(judge(&project, Job::fails(WRONG), &in_a_fork).code, 1);
    assert_has(
        &judge(&project, Job::passes(), &[("CI_MERGE_REQUEST_PROJECT_URL", "file:///private")]).err,
        &["allowlist"],
    );
    assert_eq!((project.writes(), project.state().remote.tip(HISTORY)), before);

    project.pipeline_of(iid, "merge", &[Job::fails(WRONG)]);
    project.say("owner", "!1", "/flakeward accept known");
    assert_eq!(judge(&project, Job::fails(WRONG), &[]).code, 0);
}
