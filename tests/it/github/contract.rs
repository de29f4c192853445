//! Holds the client and the fake to account: against GitHub's OpenAPI description, and against an emulator that others
//! wrote.

use std::collections::BTreeSet;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use flakeward::exec::DryRun;
use flakeward::forge::github::{Client, Credentials};
use flakeward::forge::marker::Marker;
use flakeward::forge::{Forge, Thread};
use flakeward::http::Timing;
use flakeward::tracker::{NewIssue, Tracker};
use itertools::Itertools;
use reqwest::Method;
use serde_json::{Value, json};

use super::{faults, first_day, replies, story, tool, triage};
use crate::fake::openapi::{Description, shape};
use crate::fake::{Exchange, TRANSCRIPT};
use crate::support::Sandbox;

const QUICK: Timing = Timing { timeout: Duration::from_secs(15), pause: Duration::from_millis(1) };

/// How many of GitHub's operations the worker uses. Each has to be seen here.
const OPERATIONS: usize = 33;

#[test]
#[ignore = "needs GitHub's OpenAPI description and openssl; see .ci/install-service-tools"]
fn requests_and_replies_follow_the_published_description() {
    #[cfg(unix)]
    story::a_flake_is_found_quarantined_and_blocks_again_when_its_time_is_up();
    triage::a_rare_flake_is_run_again_once_and_has_to_pass();
    triage::a_broken_base_has_one_issue_that_names_the_first_bad_commit_and_reopens();
    triage::workflows_and_the_merge_queue_share_the_one_comment();
    replies::only_a_writer_is_obeyed_and_only_once();
    replies::an_entry_is_proposed_renewed_released_and_withdrawn();
    first_day::a_persons_token_gives_a_commit_status_under_the_same_rules();
    first_day::a_run_that_a_newer_one_replaced_says_so_and_passes_nothing();
    faults::a_second_copy_of_the_comment_is_removed();
    faults::an_artifact_that_cannot_be_read_is_named();
    #[cfg(feature = "server")]
    an_app_can_drive_the_worker();

    for file in ["api.github.com.json", "ghes-3.19.json"] {
        let text = std::fs::read(tool("node_modules/@octokit/openapi/generated").join(file)).unwrap();
        let description = Description(serde_json::from_slice(&text).unwrap());
        let id = |call: &Exchange| description.operation(call)["operationId"].to_string();
        let kind = |call: &&Exchange| (id(call), call.query.keys().join(","), shape(&call.body), shape(&call.reply));
        let transcript = TRANSCRIPT.with_borrow(Clone::clone);
        let calls = transcript.iter().unique_by(kind).collect_vec();
        let mut faults: BTreeSet<_> = calls.iter().flat_map(|call| description.check(call)).collect();
        // Enterprise Server gives an artifact no checksum, and the client does not insist on one.
        faults.retain(|fault| !(file.starts_with("ghes") && fault.ends_with("('digest' was unexpected)")));
        assert!(faults.is_empty(), "{file}:\n{}", faults.iter().join("\n"));
        let seen: BTreeSet<_> = calls.iter().map(|call| id(call)).collect();
        assert_eq!(seen.len(), OPERATIONS, "{seen:#?}");

        let mut wrong = (*calls.iter().find(|call| id(call) == "\"checks/create\"").unwrap()).clone();
        (wrong.body["conclusion"], wrong.reply["headSha"]) = (json!("green"), json!("a"));
        assert_eq!(description.check(&wrong).len(), 2, "the check can fail");
    }
}

#[cfg(feature = "server")]
fn an_app_can_drive_the_worker() {
    use flakeward::worker::Worker;

    use super::assert_has;
    use super::shop::{Job, Shop, WRONG};

    let shop = Shop::new(&[]);
    let pull = shop.open_pull("change", &[]);
    let run = shop.pipeline("change", &[Job::fails(WRONG)]);
    shop.state().add_comment("stranger", pull, &Marker::Verdict.with("forged"));
    let private_key_pem = Command::new("openssl").args(["genrsa", "2048"]).output().unwrap().stdout;
    let credentials = Credentials::App { id: 1, private_key_pem, installation: 7 };
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let _inside = runtime.enter();
    let client = Client::new(&shop.fake.api, "acme/shop", credentials, QUICK, DryRun::default()).unwrap();
    let worker = Worker { at: Some(shop.state().now), ..Worker::on(client.into(), DryRun::default()) };
    runtime.block_on(worker.triage(run)).unwrap();
    assert_has(&shop.verdict_on(pull), &["flakeward: red"]);
}

struct Emulator(Child);

impl Drop for Emulator {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

#[tokio::test]
#[ignore = "needs the `emulate` package, from .ci/install-service-tools"]
async fn issues_and_comments_work_on_an_independent_emulator() {
    let sandbox = Sandbox::new();
    let seed = json!({
        "tokens": { "loopback": { "login": "acme", "scopes": ["repo", "user"] } },
        "github": { "users": [{ "login": "acme" }], "repos": [{ "owner": "acme", "name": "shop", "auto_init": true }] },
    });
    sandbox.write("seed.json", seed.to_string());
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut emulator = Command::new(tool("conda/bin/node"));
    emulator.arg(tool("node_modules/.bin/emulate")).args(["start", "-s", "github", "--seed", "seed.json", "-p"]);
    emulator.arg(port.to_string()).current_dir(sandbox.path("")).stdout(Stdio::null());
    let mut emulator = Emulator(emulator.spawn().unwrap());
    while std::net::TcpStream::connect(("127.0.0.1", port)).is_err() {
        assert!(emulator.0.try_wait().unwrap().is_none(), "the emulator did not start");
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    let token = Credentials::Token("loopback".into());
    let client =
        Client::new(&format!("http://127.0.0.1:{port}"), "acme/shop", token, QUICK, DryRun::default()).unwrap();

    let new = NewIssue { title: "Digest".into(), body: Marker::Digest.with("one"), owners: vec!["@nobody".into()] };
    let open = async || client.open_issue(&new, &|marker| *marker == Marker::Digest).await.unwrap().unwrap();
    let only = async || client.own_issues().await.unwrap().into_iter().exactly_one().unwrap();
    let id = open().await;
    client.rewrite_issue(&only().await, &Marker::Digest.with("two")).await.unwrap();
    let route = format!("issues/{}", &id.0[1..]);
    client.rest.write::<Value>(Method::PATCH, &route, json!({ "state": "closed" })).await.unwrap();
    assert_eq!((&open().await, only().await.is_open()), (&id, false));
    client.reopen_issue(&id).await.unwrap();
    let found = only().await;
    assert_eq!((found.is_open(), found.body), (true, Marker::Digest.with("two")));

    // Enough talk to push flakeward's comment onto a second page.
    let mut talk = Value::Null;
    for _ in 0..105 {
        talk = client
            .rest
            .write(Method::POST, &format!("{route}/comments"), json!({ "body": "+1" }))
            .await
            .unwrap()
            .unwrap();
    }
    let thread = client.comment(talk["id"].as_u64().unwrap()).await.unwrap().unwrap().thread;
    assert_eq!(thread, Thread::Issue(id.clone()));
    for text in ["red", "green"] {
        client.keep_comment(&thread, &Marker::Verdict, &|_| Some(Marker::Verdict.with(text))).await.unwrap();
        client.say_once(&id, &Marker::Reply { to: 1 }, text).await.unwrap();
    }
    let comments: Vec<Value> = client.rest.list(&format!("{route}/comments"), &[], None).await.unwrap();
    assert_eq!(comments.len(), 107);
    for (marker, text) in [(Marker::Verdict, "green"), (Marker::Reply { to: 1 }, "red")] {
        assert_eq!(client.own_comment(&thread, &marker).await.unwrap(), Some(marker.with(text)));
    }
}
