//! `triage`, `ingest` and what is asked of the history.

mod decisions;
mod example;
mod fingerprints;
mod grouping;
mod output;
mod proof;
mod questions;
mod store;

use jiff::{SignedDuration, Timestamp};
use quick_xml::escape::escape;

use crate::support::{Ran, Sandbox};

const NOW: &str = "2026-06-19T12:00:00Z";

const CLASH: &str = "java.net.BindException: Address already in use: localhost:40123
\tat java.base/sun.nio.ch.Net.bind0(Native Method)\n\tat shop.Server.start(Server.java:31)\n\tat shop.CartTest.adds(CartTest.java:40)";
const WRONG_TOTAL: &str =
    "java.lang.AssertionError: expected: <30> but was: <20>\n\tat shop.CartTest.adds(CartTest.java:44)";

/// A report of tests given as id and trace. One with no trace passed.
fn report(tests: &[(&str, &str)]) -> String {
    let case = |(id, trace): &(&str, &str)| {
        let (class, name) = id.rsplit_once('.').unwrap();
        let failure = if trace.is_empty() { String::new() } else { format!("<failure>{}</failure>", escape(*trace)) };
        format!("<testcase classname='{class}' name='{}'>{failure}</testcase>", escape(name))
    };
    format!("<testsuite name='shop'>{}</testsuite>", tests.iter().map(case).collect::<String>())
}

/// A report in which `shop.CartTest.adds` ends with this trace.
fn cart(trace: &str) -> String {
    report(&[("shop.CartTest.adds", trace), ("shop.CartTest.empties", "")])
}

fn passed_on_retry(report: &str) -> String {
    report.replace("<failure>", "<flakyFailure><stackTrace>").replace("</failure>", "</stackTrace></flakyFailure>")
}

fn hours_ago(hours: usize) -> String {
    (NOW.parse::<Timestamp>().unwrap() - SignedDuration::from_hours(hours as i64)).to_string()
}

/// Hourly runs of main that end an hour before `NOW`: `.` passed, `x` hit a port clash, `o` got a wrong total.
fn with_history(outcomes: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for (number, outcome) in outcomes.chars().enumerate() {
        let trace = match outcome {
            'x' => CLASH,
            'o' => WRONG_TOTAL,
            _ => "",
        };
        sandbox.write(&format!("old/{number}.xml"), cart(trace));
        let about = serde_json::json!({ "at": hours_ago(outcomes.len() - number), "commit": format!("c{number}") });
        sandbox.write(&format!("old/{number}.run.json"), about.to_string());
    }
    let ran = sandbox.run(&["backfill", "old"]);
    assert_eq!(ran.code, 0, "{ran:#?}");
    sandbox
}

/// One lone port clash in 110 runs.
fn with_rare_flake() -> Sandbox {
    with_history(&format!("..x{}", ".".repeat(107)))
}

/// Two lone port clashes in twenty runs.
fn with_flake() -> Sandbox {
    with_history("...x.......x........")
}

/// Adds a report to the run `now` of the branch `mine`.
fn record(sandbox: &Sandbox, verb: &str, report: &str, flags: &[&str]) -> Ran {
    let defaults = [["--run", "now"], ["--branch", "mine"], ["--commit", "abc"], ["--at", NOW], ["--format", "json"]];
    let defaults = defaults.into_iter().filter(|[flag, _]| !flags.contains(flag)).flatten();
    sandbox.run(
        &[verb, sandbox.write("report.xml", report)]
            .into_iter()
            .chain(defaults)
            .chain(flags.iter().copied())
            .collect::<Vec<_>>(),
    )
}

fn triage(sandbox: &Sandbox, report: &str, flags: &[&str]) -> Ran {
    record(sandbox, "triage", report, flags)
}

/// The exit status, and the rule of the only failure.
fn decided(ran: &Ran) -> (i32, String) {
    let [failure] = &ran.failures()[..] else { panic!("not one failure: {ran:#?}") };
    assert_eq!(ran.json()["green"], ran.code == 0);
    (ran.code, failure["rule"].as_str().unwrap().into())
}
