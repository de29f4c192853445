//! What was acknowledged gets done, whatever dies meanwhile.

use std::net::{TcpListener, TcpStream};

use super::Ends::{Failing, Passing};
use super::harness::{Database, Process, Server, eventually};
use super::{PORT_CLASH, cart, junit};
use crate::support::Sandbox;

on_both!(
    a_job_that_keeps_failing_is_set_aside_and_shown,
    a_stopped_server_first_finishes_the_job_in_hand,
    a_repository_does_not_wait_for_anothers_backlog
);

/// A model that never answers, and so holds a job half done for as long as a test needs.
struct SilentModel(TcpListener);

impl SilentModel {
    fn of(sandbox: &mut Sandbox) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        sandbox.set_env("OPENAI_BASE_URL", &format!("http://{}/v1", listener.local_addr().unwrap()));
        Self(listener)
    }

    fn asked(&self) -> TcpStream {
        eventually(|| self.0.accept().ok()).0
    }
}

fn upload_runs(server: &Server, runs: std::ops::Range<u32>) {
    for run in runs {
        eventually(|| (server.upload(&format!("run={run}"), cart(Failing(PORT_CLASH))).status == 202).then_some(()));
    }
}

fn assert_judged_once(server: &Server, runs: u32) {
    for run in 0..runs {
        assert_eq!(server.result(&run.to_string()).json()["summary"]["failed"], 1, "run {run}");
    }
    let incidents =
        eventually(|| Some(server.get("/api/incidents").json()).filter(|list| list["items"][0]["runs"] == runs));
    assert_eq!(incidents["total"], 1);
    assert_eq!(server.get("/api/jobs").text, "[]");
}

#[test]
fn a_killed_server_takes_up_its_jobs_again() {
    let mut sandbox = Database::Sqlite.sandbox();
    let model = SilentModel::of(&mut sandbox);
    let server = Server::start(&sandbox, &["--model", "m"]);
    upload_runs(&server, 0..10);
    let _call = model.asked();
    assert_eq!(server.get("/api/runs/0").status, 202);
    drop(server);
    assert_judged_once(&Server::start(&sandbox, &[]), 10);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn uploads_outlive_a_killed_worker_and_a_crashed_database() {
    let database = Database::postgres();
    let mut sandbox = database.sandbox();
    let model = SilentModel::of(&mut sandbox);
    let (server, doomed) = (Server::start(&sandbox, &["--jobs", "0"]), Process::worker(&sandbox, &["--model", "m"]));
    upload_runs(&server, 0..30);
    let _call = model.asked();
    drop(doomed);

    let _workers = [Process::worker(&sandbox, &[]), Process::worker(&sandbox, &[])];
    upload_runs(&server, 30..40);
    database.crash();
    upload_runs(&server, 40..50);
    assert_judged_once(&server, 50);
}

#[test]
fn a_job_that_kills_its_worker_is_set_aside_too() {
    let mut sandbox = Database::Sqlite.sandbox();
    let model = SilentModel::of(&mut sandbox);
    let server = Server::start(&sandbox, &["--model", "m"]);
    upload_runs(&server, 0..1);
    let _call = model.asked();
    drop(server);
    Server::start(&sandbox, &["--tries", "1"]).result("0").assert_says(500, "its worker died");
}

fn a_job_that_keeps_failing_is_set_aside_and_shown(database: Database) {
    let sandbox = database.sandbox();
    let server = Server::start(&sandbox, &["--tries", "2"]);
    sandbox.write(".flakeward/policy.toml", "not toml");
    server.upload("run=1", cart(Passing));
    server.result("1").assert_says(500, "policy.toml");
    let job = server.get("/api/jobs").json()[0].clone();
    assert!(job["set_aside"] == true && job["tries"] == 2, "{job}");
    server.get("/jobs").assert_says(200, "policy.toml");
    server.get("/metrics").assert_says(200, r#"flakeward_jobs{repository="default",state="set_aside"} 1"#);

    sandbox.write(".flakeward/policy.toml", "");
    let retry = || server.post(&format!("/api/jobs/{}/retry", job["id"]), "text/plain", "").status;
    assert_eq!([retry(), retry()], [202, 404]);
    assert_eq!(server.result("1").json()["green"], true);
}

fn a_stopped_server_first_finishes_the_job_in_hand(database: Database) {
    let mut sandbox = database.sandbox();
    let model = SilentModel::of(&mut sandbox);
    let mut server = Server::start(&sandbox, &["--model", "m", "--model-timeout", "2"]);
    upload_runs(&server, 0..1);
    let _call = model.asked();
    assert!(std::process::Command::new("kill").arg(server.process.0.id().to_string()).status().unwrap().success());
    assert_eq!(server.process.0.wait().unwrap().code(), Some(0));

    // A server with no model would have given the built-in classifier's verdict.
    let result = Server::start(&sandbox, &[]).get("/api/runs/0").json();
    assert_eq!(result["incidents"][0]["verdict"]["source"], "model");
}

fn a_repository_does_not_wait_for_anothers_backlog(database: Database) {
    let mut sandbox = database.sandbox();
    let _model = SilentModel::of(&mut sandbox);
    let server = Server::start(&sandbox, &["--model", "m", "--model-timeout", "3"]);
    upload_runs(&server, 0..30);
    server.upload("run=1&repository=quiet", cart(Passing));
    assert_eq!(server.result("1?repository=quiet").json()["green"], true);
    assert_eq!(server.get("/api/runs/25").status, 202);
}

#[test]
#[ignore = "needs PostgreSQL and PgBouncer"]
fn behind_a_pooler_repositories_are_never_mixed() {
    let database = Database::pooled();
    let sandbox = database.sandbox();
    let (server, _worker) = (Server::start(&sandbox, &["--tries", "1"]), Process::worker(&sandbox, &["--tries", "1"]));
    std::thread::scope(|threads| {
        for name in ["a", "b", "c", "d", "e", "f"] {
            let server = &server;
            threads.spawn(move || {
                let test = format!("{name}.OwnTest.fails");
                for run in 0..8 {
                    let uploaded =
                        server.upload(&format!("run={run}&repository={name}"), junit(&[(&test, Failing(PORT_CLASH))]));
                    assert_eq!(uploaded.status, 202, "{uploaded:?}");
                }
                for run in 0..8 {
                    let result = server.result(&format!("{run}?repository={name}")).json();
                    assert!(
                        result["summary"]["tests"] == 1 && result["incidents"][0]["failures"][0]["test"] == *test,
                        "{result}"
                    );
                }
                let tests = server.get(&format!("/api/tests?repository={name}")).json();
                assert!(tests["total"] == 1 && tests["items"][0]["failed"] == 8, "{tests}");
            });
        }
    });
}
