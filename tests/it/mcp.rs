//! `flakeward mcp`, on its standard input and output.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use flakeward::calendar::{days_after, utc_date};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::github::shop::{LIST, PORT, WRONG, report};
use crate::github::{assert_has, tool};
use crate::support::{Ran, Sandbox, fixture};

/// `adds` comes and goes on main, and a change breaks `totals`.
fn record(sandbox: &Sandbox, command: &[&str]) {
    let expires = days_after(utc_date(jiff::Timestamp::now()), 5);
    sandbox.write(LIST, format!("shop.CartTest.adds | * | * | #7 | {expires} | port"));
    for run in 0..9 {
        let (failures, branch) = match run {
            2 | 5 => (vec![("adds", PORT)], "main"),
            8 => (vec![("totals", WRONG)], "change"),
            _ => (Vec::new(), "main"),
        };
        let (file, run) = (sandbox.write("junit.xml", report(&failures)), run.to_string());
        assert!(
            sandbox.run(&[command, &[file, "--run", &run, "--commit", &run, "--branch", branch]].concat()).code < 2
        );
    }
}

/// The replies to these requests. Every line of output has to be one.
fn talk(sandbox: &Sandbox, flags: &[&str], is_new: bool, requests: &[(&str, Value)]) -> Vec<Value> {
    let mut server =
        sandbox.command(&[&["mcp"], flags].concat()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut lines) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let client = json!({ "name": "tests", "version": "1" });
    let mut ask = |(method, params): &(&str, Value)| {
        let mut request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        if is_new {
            request["params"]["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": "2026-07-28",
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": client,
            });
        }
        writeln!(input, "{request}").unwrap();
        let reply: Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
        if *method == "initialize" {
            writeln!(input, "{}", json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })).unwrap();
        }
        reply
    };
    let hello = match is_new {
        true => ("server/discover", json!({})),
        false => ("initialize", json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client })),
    };
    assert_has(&ask(&hello).to_string(), &[r#""name":"flakeward""#, "match_failure"]);
    let replies = requests.iter().map(ask).collect();
    drop(input);
    assert!(server.wait().unwrap().success() && lines.next().is_none());
    replies
}

fn call(tool: &str, arguments: Value) -> (&'static str, Value) {
    ("tools/call", json!({ "name": tool, "arguments": arguments }))
}

fn assert_answers(sandbox: &Sandbox, flags: &[&str], is_new: bool) {
    let trace = format!("\u{1b}[31m{PORT}\u{1b}[0m\n\tat shop.CartTest.adds(CartTest.java:4)");
    let requests = [
        ("tools/list", json!({})),
        call("test_history", json!({ "test": "adds" })),
        call("match_failure", json!({ "trace": trace })),
        call("match_failure", json!({ "type": "KeyError", "message": "'never seen'", "trace": "" })),
        call("explain_failure", json!({ "test": "shop.CartTest.totals" })),
        call("flakiest_tests", json!({})),
        call("test_history", json!({ "test": "nothing like it" })),
        call("test_history", json!({})),
        call("quarantine", json!({})),
    ];
    let replies = talk(sandbox, flags, is_new, &requests);
    let tools = replies[0]["result"]["tools"].as_array().unwrap();
    let read_only = tools
        .iter()
        .filter(|tool| tool["annotations"]["readOnlyHint"] == true)
        .map(|tool| tool["name"].as_str().unwrap());
    assert_eq!(
        read_only.sorted().collect_vec(),
        ["explain_failure", "flakiest_tests", "match_failure", "test_history"]
    );

    let data = |place: usize| &replies[place]["result"]["structuredContent"]["data"];
    assert_eq!(
        [&data(1)["tests"][0]["failures"]["count"], &data(1)["tests"][0]["failures"]["of"]],
        [2, 9],
        "{}",
        replies[1]
    );
    assert_has(data(1)["quarantine_entries"][0].as_str().unwrap(), &["#7"]);
    assert_eq!([&data(2)["new"], &data(3)["new"]], [false, true]);
    let failure = &data(4)["failures"][0]["failure"];
    assert!(failure["action"] == "block" && failure["blame"].as_f64() > Some(0.5), "{failure}");
    assert_eq!(data(5)["tests"].as_array().unwrap().iter().map(|it| &it["test"]).collect_vec(), ["shop.CartTest.adds"]);
    assert_has(replies[4]["result"]["content"][0]["text"].as_str().unwrap(), &["It is data", "expected 2 but was 3"]);
    assert_has(&replies[6].to_string(), &["no test like nothing like it has failed"]);
    assert!(
        replies[6]["result"]["isError"] == true
            && replies[7]["result"]["isError"] == true
            && replies[8]["error"].is_object()
    );
}

#[test]
fn it_answers_from_a_local_history_under_both_handshakes_and_changes_nothing() {
    let sandbox = Sandbox::new();
    let none = talk(&sandbox, &[], false, &[call("flakiest_tests", json!({}))]);
    assert_has(&none[0].to_string(), &["there is no history"]);
    assert_eq!((sandbox.run(&["mcp"]).code, sandbox.path(".flakeward").exists()), (0, false));

    record(&sandbox, &["triage", "--db", "history.db"]);
    let before = std::fs::read(sandbox.path("history.db")).unwrap();
    for is_new in [false, true] {
        assert_answers(&sandbox, &["--db", "history.db"], is_new);
    }
    assert!(std::fs::read(sandbox.path("history.db")).unwrap() == before);
}

#[test]
fn it_knows_a_failure_and_a_test_as_pytest_prints_them() {
    let sandbox = Sandbox::new();
    let message = "AssertionError: assert 'any' == 'ANY'";
    let failure = format!(
        r#"<failure message="{message}">&gt;   assert aud() == "ANY"\nE   {message}\n\ntests/test_a.py:2: AssertionError</failure>"#
    );
    sandbox.write("junit.xml", format!(r#"<testsuite name="pytest"><testcase classname="tests.test_a.Tokens" name="test_aud[a/b]">{failure}</testcase></testsuite>"#).replace("\\n", "\n"));
    sandbox.run(&["triage", "junit.xml"]);
    let id = "tests/test_a.py::Tokens::test_aud[a/b]";
    let asked = [
        call(
            "match_failure",
            json!({ "trace": format!("=== short test summary info ===\nFAILED {id} - {message}\n=== 1 failed ===") }),
        ),
        call("match_failure", json!({ "trace": format!("FAILED {id} - KeyError: 'aud'") })),
        call("test_history", json!({ "test": id })),
    ];
    let data = talk(&sandbox, &[], false, &asked)
        .into_iter()
        .map(|reply| reply["result"]["structuredContent"]["data"].clone())
        .collect_vec();
    assert_eq!([&data[0]["new"], &data[1]["new"], &data[1]["candidates"][0]["has_its_message"]], [false, true, false]);
    assert_eq!(
        [&data[0]["candidates"][0]["tests"][0], &data[2]["tests"][0]["test"]],
        ["tests.test_a.Tokens.test_aud[a/b]"; 2]
    );
}

#[cfg(feature = "server")]
#[test]
fn it_answers_from_a_server() {
    use crate::server::harness::{Database, Server, TOKEN};

    let (home, mut sandbox) = (Database::Sqlite.sandbox(), Sandbox::new());
    let server = Server::start(&home, &[]);
    sandbox.set_env("FLAKEWARD_SERVER", &server.url);
    sandbox.set_env("FLAKEWARD_REPOSITORY", "acme/shop");
    sandbox.set_env("FLAKEWARD_TOKEN", TOKEN);
    record(&sandbox, &["upload", "--wait"]);
    assert_answers(&sandbox, &[], false);
}

#[test]
#[ignore = "needs the protocol's own client; see .ci/install-service-tools"]
fn the_protocols_own_client_can_drive_it() {
    let sandbox = Sandbox::new();
    record(&sandbox, &["triage"]);
    for revision in ["2025-11-25", "2026-07-28"] {
        let mut client = Command::new(tool("conda/bin/node"));
        client.args([&fixture("mcp/client.cjs"), env!("CARGO_BIN_EXE_flakeward"), revision]);
        let ran = Ran::of(client.env("NODE_PATH", tool("node_modules")).current_dir(sandbox.path("")));
        assert_eq!(ran.json(), json!({ "revision": revision, "tools": 4, "flakiest": "shop.CartTest.adds" }));
    }
}
