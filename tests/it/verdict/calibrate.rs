//! `golden calibrate`, and what its file does to triage.

use serde_json::json;

use super::server::{Reply, Request, Server, answer, says};
use super::{PORT_CLASH, cases, triage, with_history};
use crate::support::{Ran, Sandbox};

const FILE: &str = ".flakeward/calibration.toml";

fn calibrate(sandbox: &Sandbox, bands: &[(&str, &str, usize)], flags: &[&str]) -> Ran {
    let band = |&(label, word, size)| (0..size).map(move |n| (label, format!("{word} {n}")));
    let file = sandbox.write("cases.jsonl", cases(bands.iter().flat_map(band)));
    sandbox.run(&[&["golden", "calibrate", file], flags].concat())
}

/// A model that says `ResourceCollision` at 0.97 of the evidence that holds "sure", and at `otherwise` of the rest.
fn model(served: &'static str, otherwise: f64) -> impl FnMut(&Request) -> Reply + Send {
    move |request| {
        let confidence = if request.evidence().contains("sure") { 0.97 } else { otherwise };
        answer(request, served, json!({ "confidence": confidence }))
    }
}

/// The action on a rare flake, and what the report says of the calibration.
fn judged(sandbox: &Sandbox, run: &str) -> (String, String) {
    let ran = triage(sandbox, &[PORT_CLASH], &["--model", "m", "--run", run]);
    let word = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    (word(&ran.failures()[0]["action"]), word(&ran.json()["classifier"]["calibration"]))
}

#[track_caller]
fn expect(sandbox: &Sandbox, run: &str, action: &str, calibration: &str) {
    assert_eq!(judged(sandbox, run), (action.into(), calibration.into()));
}

#[test]
fn an_overconfident_model_is_held_to_what_it_earned_even_once_stale() {
    let mut sandbox = with_history();
    let _server = Server::start(&mut sandbox, model("m-1", 0.85));
    expect(&sandbox, "now", "ignore", "uncalibrated");

    let ran = calibrate(&sandbox, &[("ResourceCollision", "sure", 50), ("ProductBug", "hunch", 20)], &["--model", "m"]);
    assert!(ran.code == 0 && ran.out.contains("act: from a confidence of 0.97"), "{ran:?}");
    expect(&sandbox, "now", "ask", "calibrated");
    assert_eq!(
        sandbox.run(&["explain", "shop.CartTest.adds", "--format", "json"]).json()["failures"][0]["failure"]["action"],
        "ask"
    );

    sandbox.write(".flakeward/prompt.md", "Another prompt.");
    expect(&sandbox, "now", "ask", "stale");
    for format in ["text", "markdown"] {
        let ran = triage(&sandbox, &[PORT_CLASH], &["--model", "m", "--run", "now", "--format", format]);
        assert!(ran.out.contains("calibration stale (the prompt changed"), "{ran:?}");
    }
}

#[test]
fn a_modest_model_earns_a_lower_threshold_until_another_is_served() {
    let mut sandbox = with_history();
    let server = Server::start(&mut sandbox, model("m-1", 0.6));
    let bands = [("ResourceCollision", "hunch", 30)];
    assert_eq!(calibrate(&sandbox, &bands, &["--model", "m"]).code, 0);
    expect(&sandbox, "now", "ignore", "calibrated");

    server.rescript(model("m-2", 0.6));
    expect(&sandbox, "later", "ask", "stale");

    server.take_requests();
    assert_eq!(calibrate(&sandbox, &bands, &["--model", "m"]).code, 0);
    assert_eq!(server.take_requests().len(), 31, "the old model's answers were reused");
    expect(&sandbox, "later", "ignore", "calibrated");
}

#[test]
fn a_model_that_earns_nothing_excuses_nothing() {
    for (bands, reason) in [
        (
            &[("ResourceCollision", "sure", 20), ("ProductBug", "sure bug", 20)][..],
            "No threshold reaches 80% precision",
        ),
        (&[("ResourceCollision", "sure", 8)], "Too few cases to tell"),
    ] {
        let mut sandbox = with_history();
        let _server = Server::start(&mut sandbox, says(json!({ "confidence": 1.0 })));
        let ran = calibrate(&sandbox, bands, &["--model", "m"]);
        assert!(ran.code == 1 && ran.out.contains(reason), "{ran:?}");
        assert!(sandbox.read(FILE).contains("act = \"never\"") && sandbox.read(FILE).contains("fix = \"never\""));
        expect(&sandbox, "now", "ask", "calibrated");
        sandbox.write(".flakeward/prompt.md", "Another prompt.");
        expect(&sandbox, "now", "ask", "stale");
    }
}

#[test]
fn the_built_in_classifier_has_a_calibration_of_its_own() {
    let mut sandbox = with_history();
    let _server = Server::start(&mut sandbox, says(json!({})));
    calibrate(&sandbox, &[("ProductBug", "bug", 20)], &["--model", "m"]);
    assert_eq!(calibrate(&sandbox, &[("ResourceCollision", PORT_CLASH, 30)], &[]).code, 0);
    let ran = triage(&sandbox, &[PORT_CLASH], &["--run", "now"]);
    assert_eq!((ran.code, &ran.json()["classifier"]["calibration"]), (0, &json!("calibrated")));
    expect(&sandbox, "now", "ask", "calibrated");
}

#[test]
fn an_outage_or_a_dry_run_saves_nothing() {
    let mut sandbox = Sandbox::new();
    let mut works = says(json!({}));
    let _server = Server::start(&mut sandbox, move |request: &Request| {
        if request.evidence().contains("sure 29") { Reply::Http(403, String::new()) } else { works(request) }
    });
    let ran = calibrate(&sandbox, &[("ResourceCollision", "sure", 30)], &["--model", "m"]);
    assert!(ran.code == 2 && ran.err.contains("1 case went unanswered"), "{ran:?}");
    assert_eq!(calibrate(&sandbox, &[("ResourceCollision", "sure", 29)], &["--model", "m", "--dry-run"]).code, 0);
    assert!(!sandbox.path(FILE).exists());
}

#[test]
fn a_damaged_calibration_is_never_green() {
    let sandbox = with_history();
    calibrate(&sandbox, &[("ResourceCollision", PORT_CLASH, 30)], &[]);
    sandbox.write(FILE, sandbox.read(FILE).replace("act = 0.", "act = -0."));
    let ran = triage(&sandbox, &[PORT_CLASH], &[]);
    assert!(ran.code == 2 && ran.err.contains("calibration.toml") && ran.err.contains("from 0 to 1"), "{ran:?}");
}
