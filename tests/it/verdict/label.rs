//! `golden label`, `import` and `export`.

use std::fs::File;

use itertools::Itertools;
use serde_json::Value;

use super::{PORT_CLASH, cases, triage};
use crate::support::Sandbox;

fn label(sandbox: &Sandbox, keys: &str) -> String {
    let keys = File::open(sandbox.path(sandbox.write("keys", keys))).unwrap();
    let output = sandbox.command(&["golden", "label", "--by", "the tester"]).stdin(keys).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn exported(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.run(&["golden", "export"]).out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn labelling_can_be_corrected_stopped_and_resumed() {
    let sandbox = Sandbox::new();
    triage(&sandbox, &[PORT_CLASH, "the total is wrong", "getaddrinfo ENOTFOUND shop"], &[]);
    assert!(label(&sandbox, "x1b8q2").contains("Labelled 1; the set has 1 case. Run this again for the other 2."));
    let [case] = exported(&sandbox).try_into().unwrap();
    assert_eq!((case["label"].as_str(), case["labelled_by"].as_str()), (Some("ProductBug"), Some("the tester")));

    let resumed = label(&sandbox, "s\n3\n");
    assert!(resumed.contains("Failure 1 of 2") && !resumed.contains(case["message"].as_str().unwrap()));
    assert_eq!(sandbox.run(&["golden", "eval", "--format", "json"]).json()["cases"].as_array().unwrap().len(), 2);
}

#[test]
fn the_verdict_is_shown_only_after_the_label() {
    let sandbox = Sandbox::new();
    triage(&sandbox, &[PORT_CLASH], &[]);
    let shown = label(&sandbox, "9");
    let (before, after) = shown.split_once("Saved as Unknown.").unwrap();
    assert!(before.contains(PORT_CLASH) && after.contains("was ResourceCollision"));
    assert_eq!(before.matches("ResourceCollision").count(), 1, "only the menu names it");
}

#[test]
fn a_set_survives_export_and_import_and_no_label_is_overwritten_unasked() {
    let (first, second) = (Sandbox::new(), Sandbox::new());
    let written = cases([("AsyncTiming", "timed out ##[error] é".into()), ("ProductBug", "wrong".into())]);
    assert_eq!(first.run(&["golden", "import", first.write("a.jsonl", &written)]).code, 0);
    let export = first.run(&["golden", "export"]).out;
    second.run(&["golden", "import", second.write("b.jsonl", &export)]);
    assert_eq!(exported(&second), written.lines().map(|line| line.parse::<Value>().unwrap()).collect_vec());
    assert!(second.run(&["golden", "import", "b.jsonl"]).out.starts_with("0 added, 0 replaced, 2 there already"));

    second.write("b.jsonl", export.replace("ProductBug", "Unknown"));
    let refused = second.run(&["golden", "import", "b.jsonl"]);
    assert!(refused.code == 2 && refused.err.contains("case-1"), "{refused:?}");
    assert_eq!(exported(&second)[1]["label"], "ProductBug");
    second.run(&["golden", "import", "b.jsonl", "--replace"]);
    assert_eq!(exported(&second)[1]["label"], "Unknown");
}
