//! `golden eval`

use serde_json::json;

use super::server::{Reply, Request, Server, says};
use super::{PORT_CLASH, cases};
use crate::support::{Ran, Sandbox};

/// The built-in classifier gets the first four right, takes the bug for a flake, and has no idea of the last.
fn six_cases() -> Sandbox {
    let sandbox = Sandbox::new();
    let labelled = [
        ("ResourceCollision", PORT_CLASH),
        ("ResourceCollision", "No space left on device"),
        ("RealNetworkDependency", "getaddrinfo ENOTFOUND shop"),
        ("AsyncTiming", "Timed out"),
        ("ProductBug", "Too many requests"),
        ("SharedTestState", "expected 1 but was 2"),
    ];
    sandbox.write("cases.jsonl", cases(labelled.map(|(label, message)| (label, message.to_owned()))));
    sandbox
}

fn eval(sandbox: &Sandbox, flags: &[&str]) -> Ran {
    sandbox.run(&[&["golden", "eval", "cases.jsonl"], flags].concat())
}

#[test]
fn the_figures_are_those_worked_out_on_paper() {
    let sandbox = six_cases();
    let report = eval(&sandbox, &["--format", "json"]).json();
    let near = |value: &serde_json::Value, expected: f64| (value.as_f64().unwrap() - expected).abs() < 1e-9;
    assert!(near(&report["macro_f1"], (1.0 + 2.0 / 3.0 + 1.0) / 5.0));
    assert!(near(&report["right_when_acted_on"]["value"], 0.75));
    assert!(near(&report["calibration_error"], ((4.0 * 0.91 - 3.0) + 0.5) / 5.0));
    assert_eq!(report["excused_bugs"][0]["id"], "case-4");
    assert_eq!(report["confusion"]["SharedTestState"], json!({ "Unknown": 1 }));
    assert_eq!(report["cases"][3]["verdict"]["cause"], "AsyncTiming");
    assert!(!sandbox.path(".flakeward").exists());

    let timeless = |ran: Ran| ran.out.lines().filter(|line| !line.starts_with("time ")).collect::<Vec<_>>().join("\n");
    insta::assert_snapshot!(timeless(eval(&sandbox, &[])));
    assert!(eval(&sandbox, &["--format", "markdown"]).out.contains("|---|---|"));
}

#[test]
fn floors_fail_the_job() {
    let sandbox = six_cases();
    for [flag, met, missed] in
        [["--max-excused-bugs", "1", "0"], ["--min-precision", "0.75", "0.8"], ["--min-f1", "0.5", "0.6"]]
    {
        assert_eq!(eval(&sandbox, &[flag, met]).code, 0);
        let ran = eval(&sandbox, &[flag, missed]);
        assert!(ran.code == 1 && ran.out.contains(flag), "{ran:?}");
    }
    assert_eq!(eval(&sandbox, &["--threshold", "1", "--min-precision", "0.1"]).code, 1);
}

#[test]
fn only_masked_evidence_reaches_the_model() {
    let mut sandbox = Sandbox::new();
    let server = Server::start(&mut sandbox, says(json!({})));
    let case = json!({
        "id": "HIDDEN", "label": "TimeZoneOrClock", "also": ["AsyncTiming"], "labelled_by": "HIDDEN", "note": "HIDDEN",
        "message": "cannot reach postgres://app:HIDDENpassword@db/shop",
    });
    sandbox.write("cases.jsonl", case.to_string());
    eval(&sandbox, &["--model", "m"]);
    let request = server.take_requests().remove(0);
    assert!(request.evidence().contains("cannot reach") && !request.body.to_string().contains("HIDDEN"));
    assert!(!request.evidence().contains("TimeZone") && !request.evidence().contains("Async"));
}

#[test]
fn a_model_that_fails_midway_loses_no_verdict() {
    let mut sandbox = six_cases();
    let (mut left, mut answer) = (0..4, says(json!({})));
    let server = Server::start(&mut sandbox, move |request: &Request| match left.next() {
        Some(_) => answer(request),
        None => Reply::Http(403, "out of credit".into()),
    });
    let broken = eval(&sandbox, &["--model", "m"]);
    assert!(broken.code == 2 && broken.out.contains("INCOMPLETE: m left 2 cases unanswered"), "{broken:?}");

    server.rescript(says(json!({})));
    let resumed = eval(&sandbox, &["--model", "m", "--format", "json"]);
    assert_eq!(
        (resumed.code, &resumed.json()["usage"]["calls"], &resumed.json()["usage"]["cached"]),
        (0, &json!(2), &json!(4))
    );
    assert_eq!(eval(&sandbox, &["--model", "m", "--fresh", "--format", "json"]).json()["usage"]["calls"], 6);
}

#[test]
fn an_invalid_answer_is_not_a_right_unknown() {
    let mut sandbox = Sandbox::new();
    let _server = Server::start(&mut sandbox, says(json!({ "cause": "Gremlins" })));
    sandbox.write("cases.jsonl", cases([("Unknown", "exit status 1".into())]));
    let report = eval(&sandbox, &["--model", "m", "--format", "json"]).json();
    assert_eq!((&report["invalid"], &report["accuracy"]["hits"]), (&json!(1), &json!(0)));
}

#[test]
fn models_and_prompts_are_compared() {
    let mut sandbox = six_cases();
    let server = Server::start(&mut sandbox, says(json!({})));
    let report = eval(&sandbox, &["--model", "m", "--against", "built-in", "--format", "json"]).json();
    assert_eq!(
        report["comparison"],
        json!({ "only_first_right": [], "only_second_right": ["case-2", "case-3"], "p_value": report["comparison"]["p_value"] })
    );

    server.take_requests();
    let ran = eval(&sandbox, &["--model", "m", "--against-prompt", sandbox.write("draft.md", "Be brief.")]);
    assert!(ran.out.contains("m (prompt ") && ran.out.contains("chance could explain it"), "{ran:?}");
    let requests = server.take_requests();
    assert!(
        requests.len() == 6 && requests.iter().all(|request| request.body["messages"][0]["content"] == "Be brief.")
    );
}

#[test]
fn every_malformed_case_is_named_with_its_line() {
    let sandbox = Sandbox::new();
    let good = r#"{"id": "a", "label": "AsyncTiming", "labelled_by": "x", "message": "m"}"#;
    let lines = [
        good,
        "",
        &good[..30],
        &good.replace("AsyncTiming", "Gremlins"),
        good,
        &good.replace("labelled_by", "by"),
        &good.replace("message", "msg"),
    ];
    sandbox.write("cases.jsonl", lines.join("\n"));
    let ran = eval(&sandbox, &[]);
    assert_eq!((ran.code, ran.out.as_str()), (2, ""));
    insta::assert_snapshot!(ran.err);
}

#[test]
fn a_file_as_people_save_it_reads_the_same() {
    let sandbox = six_cases();
    let clean = eval(&sandbox, &["--format", "json"]).json();
    let typed =
        sandbox.read("cases.jsonl").replace('\n', " \r\n\r\n").replace("ResourceCollision", "resource collision");
    sandbox
        .write("cases.jsonl", format!("\u{feff}{typed}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(eval(&sandbox, &["--format", "json"]).json()["cases"], clean["cases"]);
}

#[test]
fn a_sample_spreads_over_the_labels() {
    let report = eval(&six_cases(), &["--sample", "5", "--format", "json"]).json();
    assert_eq!((report["cases"].as_array().unwrap().len(), report["confusion"].as_object().unwrap().len()), (5, 5));
}
