//! Models, golden cases, calibration and `doctor`.

mod calibrate;
mod doctor;
mod eval;
mod label;
mod local_model;
mod model;
pub mod server;

use serde_json::{Value, json};

use crate::support::{Ran, Sandbox};

const PORT_CLASH: &str = "java.net.BindException: Address already in use";

/// A report in which each message fails a test once, which then passes. A port clash strikes `shop.CartTest.adds`.
fn flaky_report(messages: &[&str]) -> String {
    let case = |&message: &&str| {
        let (class, name) = if message == PORT_CLASH { ("shop.CartTest", "adds") } else { ("", message) };
        format!(r#"<testcase classname="{class}" name="{name}"><flakyFailure message="{message}"/></testcase>"#)
    };
    format!("<testsuite>{}</testsuite>", messages.iter().map(case).collect::<String>())
}

/// A sandbox whose history has enough passes that one port clash is a rare flake, which a verdict can excuse.
fn with_history() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".flakeward/policy.toml", "[rate]\nignore_under = 0.9\nquarantine_under = 1.0\n");
    sandbox.write("passed.xml", r#"<testsuite><testcase classname="shop.CartTest" name="adds"/></testsuite>"#);
    for run in ["1", "2", "3"] {
        assert_eq!(sandbox.run(&["ingest", "passed.xml", "--run", run, "--branch", "main"]).code, 0);
    }
    sandbox
}

fn triage(sandbox: &Sandbox, messages: &[&str], flags: &[&str]) -> Ran {
    let report = sandbox.write("report.xml", flaky_report(messages));
    let format = if flags.contains(&"--format") { &[][..] } else { &["--format", "json"] };
    sandbox.run(&[&["triage", report, "--branch", "main"], format, flags].concat())
}

fn verdict(ran: &Ran) -> Value {
    ran.json()["incidents"][0]["verdict"].clone()
}

/// JSON Lines of (label, message) cases.
fn cases<'a>(cases: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let line = |(n, (label, message))| {
        format!(
            "{}\n",
            json!({ "id": format!("case-{n}"), "label": label, "labelled_by": "a test", "message": message })
        )
    };
    cases.into_iter().enumerate().map(line).collect()
}
