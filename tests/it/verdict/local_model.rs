//! The whole path against a real server. `docs/architecture.md` shows how to start it.

use super::{PORT_CLASH, triage, verdict, with_history};

#[test]
#[ignore = "needs SmolLM2-135M-Instruct under llama.cpp, at LOCAL_MODEL_URL"]
fn a_tiny_model_does_not_earn_the_right_to_act() {
    let mut sandbox = with_history();
    sandbox.set_env("OPENAI_BASE_URL", &std::env::var("LOCAL_MODEL_URL").expect("LOCAL_MODEL_URL is set"));
    sandbox.set_env("FLAKEWARD_MODEL", "local");
    sandbox.set_env("FLAKEWARD_MODEL_TIMEOUT", "600");
    sandbox.set_env("FLAKEWARD_MODEL_CONCURRENCY", "1");

    let cases = concat!(env!("CARGO_MANIFEST_DIR"), "/golden-set/tuning.jsonl");
    let calibrated = sandbox.run(&["golden", "calibrate", cases, "--sample", "14", "--format", "json"]);
    assert_eq!(calibrated.code, 1, "{calibrated:?}");
    assert_eq!(calibrated.json()["act"]["finding"], "not-reached");
    assert!(calibrated.json()["usage"]["completion_tokens"].as_u64().unwrap() > 0);

    let ran = triage(&sandbox, &[PORT_CLASH], &[]);
    assert_eq!(verdict(&ran)["model"], calibrated.json()["calibration"]["served"]);
    assert_eq!((ran.code, ran.json()["classifier"]["calibration"].as_str()), (1, Some("calibrated")));
}
