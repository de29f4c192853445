//! A GitLab that is slow, down or limiting, and a worker that is killed.

use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use super::project::Project;
use crate::fake::{Fault, TOKEN, Trouble};
use crate::github::assert_has;
use crate::github::shop::{HISTORY, Job, PORT, QUICK_TO_QUARANTINE};

/// With a pipeline that is due a status, a note, an issue and a merge request.
fn struck() -> (Project, u64) {
    let project = Project::settled(&[QUICK_TO_QUARANTINE]);
    let pipeline = project.push("main", &[Job::flakes()]);
    project.worker(&["triage", "--pipeline", &pipeline.to_string()]);
    let mut state = project.state();
    (state.issues, state.merge_requests, state.statuses) = Default::default();
    drop(state);
    let pipeline = project.pipeline_of(project.open("change", &[]), "head", &[Job::fails(PORT)]);
    (project, pipeline)
}

#[track_caller]
fn assert_one_of_each(project: &Project) {
    let state = project.state();
    assert_eq!((state.statuses.len(), state.notes.len(), state.issues.len(), state.merge_requests.len()), (1, 1, 1, 2));
}

#[test]
fn lost_answers_limits_and_conflicts_make_no_duplicate() {
    let (project, pipeline) = struck();
    project.state().wire.faults = vec![
        Fault(
            "POST /projects/7/statuses",
            1,
            Trouble::Answer(409, "Another update to this commit status is in progress", Vec::new()),
        ),
        Fault("POST /projects/7/statuses", 1, Trouble::LostReply),
        Fault("POST /projects/7/issues?", 1, Trouble::LostReply),
        Fault("POST /projects/7/merge_requests?", 1, Trouble::LostReply),
        Fault(
            "POST /projects/7/merge_requests/1/notes",
            1,
            Trouble::Answer(429, "Retry later", vec![("retry-after", "0".into())]),
        ),
        Fault("POST /projects/7/merge_requests/1/notes", 1, Trouble::LostReply),
        Fault("GET /projects/7/pipelines/", 2, Trouble::Answer(503, "", Vec::new())),
    ];
    assert_eq!(project.triage(pipeline).code, 1);
    assert!(project.state().wire.faults.iter().all(|fault| fault.1 == 0));
    assert_one_of_each(&project);
}

#[test]
fn a_worker_that_is_killed_at_any_write_makes_no_duplicate() {
    let (project, pipeline) = struck();
    for _ in 0..4 {
        let (halted, has_halted) = mpsc::channel();
        project.state().wire.faults = vec![Fault("", 1, Trouble::Halt { after: 0, applies: true, halted })];
        let mut worker =
            project.command(&["triage", "--pipeline", &pipeline.to_string()]).stdout(Stdio::null()).spawn().unwrap();
        has_halted.recv_timeout(Duration::from_secs(60)).unwrap();
        worker.kill().and_then(|()| worker.wait()).unwrap();
    }
    assert_eq!(project.triage(pipeline).code, 1);
    assert_one_of_each(&project);
}

#[test]
fn an_outage_a_redirect_and_a_dead_token_are_named() {
    let (mut project, pipeline) = struck();
    let elsewhere = Project::new(&[]);
    for (trouble, message) in [
        (Trouble::Answer(500, "", Vec::new()), "GitLab is not answering"),
        (Trouble::Answer(429, "", vec![("retry-after", "900".into())]), "for another 900 seconds"),
        (
            Trouble::Answer(301, "", vec![("location", format!("{}/projects/7", elsewhere.fake.api))]),
            "no token follows a redirect",
        ),
        (Trouble::Answer(404, "", Vec::new()), "no such project"),
    ] {
        project.state().wire.faults = vec![Fault("", usize::MAX, trouble)];
        let ran = project.triage(pipeline);
        assert!(ran.code == 2 && ran.err.contains(message) && !ran.err.contains(TOKEN), "{ran:#?}");
    }
    assert_eq!(elsewhere.state().wire.requests, 0);
    project.state().wire.faults.clear();
    project.sandbox.set_env("GITLAB_TOKEN", "expired-0123456789");
    assert_has(&project.triage(pipeline).err, &["GITLAB_TOKEN is wrong or has expired"]);
}

#[test]
fn a_fault_is_harmless_while_observing_and_never_beside_a_red_result() {
    let (project, red) = struck();
    let exit =
        |pipeline: u64| project.worker(&["triage", "--pipeline", &pipeline.to_string(), "--harmless-exit", "3"]).code;
    project.state().wire.faults = vec![Fault("/issues", usize::MAX, Trouble::Answer(500, "", Vec::new()))];
    assert_eq!(exit(red), 2);
    project.sandbox.write(".flakeward/config.toml", "observe = true");
    project.state().wire.faults = vec![Fault("", usize::MAX, Trouble::Answer(401, "", Vec::new()))];
    assert_eq!(exit(red), 3);
}

#[test]
fn a_dry_run_shows_every_write_and_makes_none() {
    let (project, pipeline) = struck();
    let before = (project.writes(), project.read(HISTORY, "runs/2026/12/31"));
    let ran = project.worker(&["triage", "--pipeline", &pipeline.to_string(), "--dry-run"]);
    assert_has(
        &ran.out,
        &["Would PUSH flakeward/history", "/statuses/", "Would POST /api/v4/projects/7/issues", "/1/notes"],
    );
    assert_eq!((project.writes(), project.read(HISTORY, "runs/2026/12/31")), before);
}

#[test]
pub fn doctor_tries_the_token_and_the_merge_rule() {
    let project = Project::new(&[]);
    let doctor = || project.sandbox.run(&["doctor", "--project", "acme/web/shop"]);
    assert_has(&doctor().out, &["ok       gitlab       project_7_bot_new can work in acme/web/shop, until 2027-06-01"]);
    project.state().project["only_allow_merge_if_pipeline_succeeds"] = false.into();
    assert_has(&doctor().out, &["Pipelines must succeed"]);
    project.state().scopes = vec!["read_api"];
    assert_has(&doctor().out, &["PROBLEM  gitlab       GITLAB_TOKEN lacks the `api` scope"]);
    assert_eq!((doctor().code, project.writes()), (1, 0));
}
