//! Holds the client and the fake to account: against GitHub's OpenAPI description, and against an emulator that others
//! wrote.

use std::collections::BTreeSet;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use flakeward::forge::github::{Client, Credentials};
use flakeward::forge::marker::Marker;
use flakeward::forge::{Forge, Thread, Timing};
use flakeward::tracker::{NewIssue, Tracker};
use itertools::Itertools;
use reqwest::Method;
use serde_json::{Map, Value, json};

use super::fake::{Exchange, TRANSCRIPT};
use super::{faults, first_day, replies, story, tool, triage};
use crate::support::Sandbox;

const QUICK: Timing = Timing { timeout: Duration::from_secs(15), pause: Duration::from_millis(1) };

/// How many of GitHub's operations the worker uses. Each has to be seen here.
const OPERATIONS: usize = 33;

struct Description(Value);

impl Description {
    fn resolve<'a>(&'a self, node: &'a Value) -> &'a Value {
        node["$ref"].as_str().map_or(node, |path| self.resolve(self.0.pointer(&path[1..]).unwrap()))
    }

    /// The operation whose path fits with the fewest parameters.
    fn operation(&self, call: &Exchange) -> &Value {
        let fits = |template: &str| {
            let (wanted, given) = (template.split('/').collect_vec(), call.path.split('/').collect_vec());
            wanted.len() == given.len() && wanted.iter().zip(given).all(|(a, b)| a.starts_with('{') || *a == b)
        };
        let (paths, method) = (self.0["paths"].as_object().unwrap(), call.method.to_lowercase());
        let found = paths.iter().filter(|(path, item)| fits(path) && item.get(&method).is_some());
        &found.min_by_key(|(path, _)| path.matches('{').count()).unwrap_or_else(|| panic!("no such route: {call:?}")).1
            [&method]
    }

    /// As JSON Schema, allowing no field that is not described. A reply need not have every required one: the fake
    /// gives only what flakeward reads.
    fn schema(&self, node: &Value, is_reply: bool) -> Value {
        let node = self.resolve(node);
        let mut schema = Map::new();
        for (key, value) in node.as_object().unwrap() {
            let convert = |inner: &Value| self.schema(inner, is_reply);
            let (key, value) = match key.as_str() {
                "properties" => {
                    schema.insert("additionalProperties".into(), false.into());
                    (
                        key.as_str(),
                        value.as_object().unwrap().iter().map(|(name, it)| (name.clone(), convert(it))).collect(),
                    )
                }
                "items" => ("items", convert(value)),
                "oneOf" | "anyOf" if node.get("properties").is_none() => {
                    ("anyOf", value.as_array().unwrap().iter().map(convert).collect())
                }
                "allOf" => {
                    let fields = |part: &Value| convert(part)["properties"].as_object().cloned().unwrap_or_default();
                    schema.insert("additionalProperties".into(), false.into());
                    ("properties", value.as_array().unwrap().iter().flat_map(fields).collect())
                }
                "required" if !is_reply => ("required", value.clone()),
                "type" | "enum" | "maxLength" | "maxItems" | "format" => (key.as_str(), value.clone()),
                _ => continue,
            };
            schema.insert(key.into(), value);
        }
        if node["nullable"] == true { json!({ "anyOf": [schema, { "type": "null" }] }) } else { schema.into() }
    }

    fn faults(&self, holder: &Value, value: &Value, is_reply: bool) -> Vec<String> {
        let holder = self.resolve(holder);
        match &holder["content"]["application/json"]["schema"] {
            _ if value.is_null() && holder["required"] != true => Vec::new(),
            Value::Null => vec!["no body is described".into()],
            schema => {
                let validator =
                    jsonschema::options().should_validate_formats(true).build(&self.schema(schema, is_reply));
                validator
                    .unwrap()
                    .iter_errors(value)
                    .map(|error| format!("{}: {error}", error.instance_path()))
                    .collect()
            }
        }
    }

    fn check(&self, call: &Exchange) -> Vec<String> {
        let operation = self.operation(call);
        let parameters =
            operation["parameters"].as_array().into_iter().flatten().map(|it| self.resolve(it)).collect_vec();
        let is_described = |(name, value): &(&String, &String)| {
            let allows =
                |it: &Value| it["schema"]["enum"].as_array().is_none_or(|allowed| allowed.contains(&json!(value)));
            parameters.iter().any(|it| it["name"] == **name && it["in"] == "query" && allows(it))
        };
        let mut faults = call.query.iter().filter(|it| !is_described(it)).map(|it| format!("{it:?}")).collect_vec();
        faults.extend(self.faults(&operation["requestBody"], &call.body, false));
        match &operation["responses"][call.status.to_string()] {
            Value::Null => faults.push(format!("status {}", call.status)),
            response => faults.extend(self.faults(response, &call.reply, true)),
        }
        faults.iter().map(|fault| format!("{}: {fault}", operation["operationId"])).collect()
    }
}

/// Fields and their types, without their values.
fn shape(value: &Value) -> String {
    match value {
        Value::Object(fields) => fields.iter().map(|(name, value)| format!("{name}({})", shape(value))).join(","),
        Value::Array(items) => items.iter().map(shape).unique().join("|"),
        Value::String(text) if text.len() > 15 => "text".into(),
        Value::Number(_) => "number".into(),
        other => other.to_string(),
    }
}

#[test]
#[ignore = "needs GitHub's OpenAPI description and openssl; see .ci/install-github-tools"]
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
    let client = Client::new(&shop.fake.api, "acme/shop", credentials, QUICK).unwrap();
    let worker = Worker { at: Some(shop.state().now), ..Worker::on(client) };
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
#[ignore = "needs the `emulate` package, from .ci/install-github-tools"]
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
    let client = Client::new(&format!("http://127.0.0.1:{port}"), "acme/shop", token, QUICK).unwrap();

    let new = NewIssue { title: "Digest".into(), body: Marker::Digest.with("one"), owners: vec!["@nobody".into()] };
    let open = async || client.open_issue(&new, &|marker| *marker == Marker::Digest).await.unwrap().unwrap();
    let only = async || client.own_issues().await.unwrap().into_iter().exactly_one().unwrap();
    let id = open().await;
    client.rewrite_issue(&only().await, &Marker::Digest.with("two")).await.unwrap();
    let route = format!("issues/{}", &id.0[1..]);
    client.write::<Value>(Method::PATCH, &route, json!({ "state": "closed" })).await.unwrap();
    assert_eq!((&open().await, only().await.is_open()), (&id, false));
    client.reopen_issue(&id).await.unwrap();
    let found = only().await;
    assert_eq!((found.is_open(), found.body), (true, Marker::Digest.with("two")));

    // Enough talk to push flakeward's comment onto a second page.
    let mut talk = Value::Null;
    for _ in 0..105 {
        talk =
            client.write(Method::POST, &format!("{route}/comments"), json!({ "body": "+1" })).await.unwrap().unwrap();
    }
    let thread = client.comment(talk["id"].as_u64().unwrap()).await.unwrap().unwrap().thread;
    assert_eq!(thread, Thread::Issue(id.clone()));
    for text in ["red", "green"] {
        client.keep_comment(&thread, &Marker::Verdict, &|_| Some(Marker::Verdict.with(text))).await.unwrap();
        client.say_once(&id, &Marker::Reply { to: 1 }, text).await.unwrap();
    }
    let comments: Vec<Value> = client.list(&format!("{route}/comments"), &[], None).await.unwrap();
    assert_eq!(comments.len(), 107);
    for (marker, text) in [(Marker::Verdict, "green"), (Marker::Reply { to: 1 }, "red")] {
        assert_eq!(client.own_comment(&thread, &marker).await.unwrap(), Some(marker.with(text)));
    }
}
