//! A GitHub App's deliveries, against the fake GitHub. Its key is made by `openssl`.

use std::process::Command;
use std::sync::mpsc;
use std::time::Duration;

use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};

use super::harness::{Database, Process, Reply, Server, eventually};
use crate::fake::{Fault, Trouble};
use crate::github::shop::{Job, Shop, WRONG};
use crate::support::Sandbox;

pub const SECRET: &str = "a-secret-for-these-tests-only";

pub fn installed(shop: &Shop, database: &Database) -> Sandbox {
    shop.state().now = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(2);
    let mut sandbox = database.sandbox();
    sandbox.write("app.pem", Command::new("openssl").args(["genrsa", "2048"]).output().unwrap().stdout);
    for (name, value) in [
        ("GITHUB_API_URL", shop.fake.api.as_str()),
        ("FLAKEWARD_GITHUB_APP", "1"),
        ("FLAKEWARD_GITHUB_KEY", "app.pem"),
        ("FLAKEWARD_GITHUB_WORKFLOWS", "nightly *, CI"),
        ("FLAKEWARD_GITHUB_PAUSE", "1"),
        ("FLAKEWARD_WEBHOOK_SECRET", SECRET),
    ] {
        sandbox.set_env(name, value);
    }
    sandbox
}

pub fn deliver(server: &Server, secret: &str, id: &str, (event, mut payload): (&str, Value)) -> Reply {
    (payload["repository"], payload["installation"]) = (json!({ "full_name": "acme/shop" }), json!({ "id": 7 }));
    let mac = Hmac::<sha2::Sha256>::new_from_slice(secret.as_bytes()).unwrap().chain_update(payload.to_string());
    let signature = format!("sha256={}", hex::encode(mac.finalize().into_bytes()));
    let headers = [("x-github-event", event), ("x-github-delivery", id), ("x-hub-signature-256", &signature)];
    server.send("POST", "/webhooks/github", &headers, payload.to_string())
}

pub fn finished(workflow: &str, run: u64) -> (&'static str, Value) {
    ("workflow_run", json!({ "action": "completed", "workflow": { "name": workflow }, "workflow_run": { "id": run } }))
}

fn commented(id: u64, body: &str) -> (&'static str, Value) {
    ("issue_comment", json!({ "action": "created", "comment": { "id": id, "body": body } }))
}

pub fn wait_until_handled(server: &Server) {
    eventually(|| (server.get("/api/jobs?repository=acme/shop").text == "[]").then_some(()));
}

#[test]
fn without_an_app_no_delivery_is_taken() {
    let sandbox = Sandbox::new();
    assert_eq!(deliver(&Server::start(&sandbox, &[]), "", "a", finished("CI", 1)).status, 401);
}

#[test]
#[ignore = "needs openssl"]
fn a_signed_delivery_is_handled_once_and_others_never() {
    let shop = Shop::new(&[]);
    let sandbox = installed(&shop, &Database::Sqlite);
    let server = Server::start(&sandbox, &[]);
    let pull = shop.open_pull("change", &[]);
    let run = shop.pipeline("change", &[Job::fails(WRONG)]);

    assert_eq!(deliver(&server, "another secret", "a", finished("CI", run)).status, 401);
    assert_eq!(server.send("POST", "/webhooks/github", &[("x-github-event", "workflow_run")], "{}").status, 401);
    for event in [finished("Deploy", run), commented(1, "Thanks!"), ("ping", json!({}))] {
        deliver(&server, SECRET, "a", event).assert_says(200, "nothing to do");
    }
    deliver(&server, SECRET, "a", ("workflow_run", json!({}))).assert_says(400, "`action`");
    assert_eq!(server.get("/api/repositories").json(), json!(["default"]));

    assert_eq!([(); 2].map(|()| deliver(&server, SECRET, "a", finished("CI", run)).status), [202, 200]);
    wait_until_handled(&server);
    assert!(shop.verdict_on(pull).contains("flakeward: red") && shop.check() == "failure");
    server.page_with("/", "expected 2 but was 3");
    let result = server.result(&format!("{run}?repository=acme/shop")).json();
    assert!(result["green"] == false && result["classifier"].is_object(), "{result}");
    let requests = shop.state().wire.requests;
    deliver(&server, SECRET, "a", finished("CI", run)).assert_says(200, "delivered before");
    wait_until_handled(&server);
    assert_eq!(shop.state().wire.requests, requests);

    let command = "/flakeward accept the vendor is down";
    let comment = shop.state().add_comment("maintainer", pull, command);
    assert_eq!(deliver(&server, SECRET, "b", commented(comment, command)).status, 202);
    wait_until_handled(&server);
    assert_eq!((shop.check(), shop.said_on(pull).len()), ("success".into(), 2));
}

#[test]
#[ignore = "needs PostgreSQL and openssl"]
fn nothing_is_posted_twice_when_a_worker_dies_between_posting_and_hearing_back() {
    let (shop, database) = (Shop::new(&[]), Database::postgres());
    let sandbox = installed(&shop, &database);
    let (server, doomed) = (Server::start(&sandbox, &["--jobs", "0"]), Process::worker(&sandbox, &[]));
    let pull = shop.open_pull("change", &[]);
    let run = shop.pipeline("change", &[Job::fails(WRONG)]);
    let (halted, has_halted) = mpsc::channel();
    shop.state().wire.faults.push(Fault("/comments?", 1, Trouble::Halt { after: 0, applies: true, halted }));

    for delivery in ["a", "b", "c"] {
        assert_eq!(deliver(&server, SECRET, delivery, finished("CI", run)).status, 202);
    }
    has_halted.recv_timeout(Duration::from_secs(90)).unwrap();
    drop(doomed);
    let _workers = [Process::worker(&sandbox, &[]), Process::worker(&sandbox, &[])];
    database.crash();
    wait_until_handled(&server);
    assert_eq!((shop.said_on(pull).len(), shop.check()), (1, "failure".into()));
    assert_eq!(shop.state().checks.len(), 1);
}
