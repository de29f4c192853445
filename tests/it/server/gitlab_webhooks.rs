//! GitLab's deliveries, against the fake GitLab.

use serde_json::{Value, json};

use super::harness::{Database, Server, eventually};
use crate::fake::TOKEN;
use crate::github::assert_has;
use crate::github::shop::{Job, WRONG};
use crate::gitlab::project::{LISTED, Project};
use crate::support::Sandbox;

const SECRET: &str = "a-secret-for-these-tests-only";

fn connected(project: &Project, sandbox: &mut Sandbox) -> Server {
    project.state().now = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(2);
    sandbox.set_env("GITLAB_TOKEN", TOKEN);
    sandbox.set_env("FLAKEWARD_GITLAB_WEBHOOK_SECRET", SECRET);
    Server::start(sandbox, &["--gitlab-api", &project.fake.api, "--gitlab-pause", "1"])
}

/// Gives the answer's status, once the work is done.
fn deliver(server: &Server, secret: &str, key: &str, mut payload: Value) -> u16 {
    payload["project"] = json!({ "path_with_namespace": "Acme/web/shop" });
    let status = server
        .send("POST", "/webhooks/gitlab", &[("x-gitlab-token", secret), ("idempotency-key", key)], payload.to_string())
        .status;
    eventually(|| (status != 202 || server.get("/api/jobs?repository=acme/web/shop").text == "[]").then_some(()));
    status
}

#[test]
fn a_pipeline_is_held_judged_and_accepted_through_webhooks() {
    let (project, mut sandbox) = (Project::new(&[LISTED]), Database::Sqlite.sandbox());
    let server = connected(&project, &mut sandbox);

    let pipeline = project.pipeline_of(project.open("change", &[]), "head", &[]);
    let child = project.trigger(pipeline, "backend", &[Job::fails(WRONG), Job::skipped("test").ending("running")]);
    let failed =
        json!({ "object_kind": "build", "build_name": "test", "build_status": "failed", "pipeline_id": child });
    assert_eq!((deliver(&server, "another-secret-altogether", "a", failed.clone()), project.writes()), (401, 0));
    assert_eq!((deliver(&server, SECRET, "a", failed), project.status(pipeline)), (202, "failed".into()));

    project.run(child, &[Job::passes()]);
    let ended =
        |status| json!({ "object_kind": "pipeline", "object_attributes": { "id": pipeline, "status": status } });
    assert_eq!(
        [("b", "running"), ("c", "failed"), ("c", "failed")].map(|(key, status)| deliver(
            &server,
            SECRET,
            key,
            ended(status)
        )),
        [200, 202, 200]
    );
    assert_has(&project.verdict_on(1), &["flakeward: red", "shop.CartTest.adds"]);
    assert_has(&server.get(&format!("/api/runs/{pipeline}?repository=acme/web/shop")).text, &["shop.CartTest.adds"]);

    // What the delivery says of the note is not believed.
    for (by, status) in [("stranger", "failed"), ("owner", "success")] {
        let note = project.state().add_note(by, "!1", "/flakeward accept known");
        let about = json!({ "id": note, "note": "/flakeward help", "noteable_type": "MergeRequest" });
        let payload = json!({ "object_kind": "note", "user": { "username": "owner" }, "object_attributes": about, "merge_request": { "iid": 1 } });
        assert_eq!((deliver(&server, SECRET, by, payload), project.status(pipeline)), (202, status.into()));
    }
}

#[test]
fn the_dashboards_buttons_act_on_gitlab_too() {
    let (project, mut sandbox) = (Project::new(&[LISTED]), Database::Sqlite.sandbox());
    let server = connected(&project, &mut sandbox);
    let pipeline = project.pipeline_of(project.open("change", &[]), "head", &[Job::fails(WRONG)]);
    let ended = json!({ "object_kind": "pipeline", "object_attributes": { "id": pipeline, "status": "failed" } });
    assert_eq!((deliver(&server, SECRET, "a", ended), project.status(pipeline)), (202, "failed".into()));
    assert_has(
        &server.get(&format!("/runs/{pipeline}")).text,
        &["/-/merge_requests/1", "/-/commit/", r#"name="parts" value="1""#],
    );

    let form = format!("order=accept&run={pipeline}&parts=1&name=%40all&reason=%2Fmerge");
    let job = server.post("/orders", "application/x-www-form-urlencoded", form).headers["location"].clone();
    server.page_with(job.to_str().unwrap(), "Accepted 1 failure");
    assert_eq!(project.status(pipeline), "success");
}
