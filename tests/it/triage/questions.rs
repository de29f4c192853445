//! A maintainer's questions, on histories small enough to work out by hand.

use serde_json::{Value, json};

use super::*;

/// Two lone clashes, and a wrong total that broke main for three hours.
const STORY: &str = "..x...ooo...x.......";

fn ask(sandbox: &Sandbox, question: &[&str]) -> Value {
    let with = |format| sandbox.run(&[question, &["--at", NOW, "--format", format]].concat());
    assert!(["text", "markdown"].map(with).iter().all(|ran| ran.code == 0 && !ran.out.trim().is_empty()));
    with("json").json()
}

#[test]
fn red_time_goes_to_the_incident_that_kept_the_branch_red() {
    let costs = &ask(&with_history(STORY), &["red-time"])["incidents"];
    assert_eq!((&costs[0]["red_seconds"], &costs[0]["red_runs"]), (&json!(3 * 3600), &json!(3)));
    assert_eq!(
        (&costs[1]["red_seconds"], &costs[1]["title"]),
        (&json!(2 * 3600), &json!("BindException: Address already in use: localhost:40123"))
    );
}

#[test]
fn a_breakage_is_no_flake() {
    let flakiest = &ask(&with_history(STORY), &["flakiest"])["tests"][0];
    assert_eq!((&flakiest["count"], &flakiest["of"]), (&json!(2), &json!(20)));
    // The Jeffreys interval for 2 of 20.
    let in_percent = |end: &str| (flakiest[end].as_f64().unwrap() * 100.0).round();
    assert_eq!((in_percent("low"), in_percent("high")), (2.0, 28.0));
}

#[test]
fn a_frequent_flake_counts_its_streaks() {
    let flakiest = &ask(&with_history(".x.xxx.xx.x..xx.x."), &["flakiest"])["tests"][0];
    assert_eq!((&flakiest["count"], &flakiest["of"]), (&json!(10), &json!(18)));
}

#[test]
fn the_trend_counts_retries_and_time_to_green() {
    let sandbox = with_history(STORY);
    record(&sandbox, "ingest", &cart(CLASH), &["--at", &hours_ago(2)]);
    record(&sandbox, "ingest", &cart(""), &["--attempt", "2"]);
    let week =
        json!({ "week": "2026-06-15", "runs": 21, "red_runs": 6, "retries": 1, "median_seconds_to_green": 5400 });
    assert_eq!(ask(&sandbox, &["trend"])["weeks"], json!([week]));
}

#[test]
fn only_incidents_first_seen_this_week_are_new() {
    let sandbox = with_history(STORY);
    record(&sandbox, "ingest", &cart(CLASH), &["--at", "2026-05-01"]);
    let new = ask(&sandbox, &["new"])["incidents"].clone();
    assert_eq!((new.as_array().unwrap().len(), &new[0]["seen"]["first"]["commit"]), (1, &json!("c6")));

    let incident = ask(&sandbox, &["history", new[0]["id"].as_str().unwrap()]);
    assert_eq!(
        (&incident["tests"], &incident["seen"]["last"]["commit"]),
        (&json!(["shop.CartTest.adds"]), &json!("c8"))
    );
    assert_eq!(ask(&sandbox, &["history", "adds"])["tests"][0]["failures"]["count"], 6);
}

#[test]
fn replay_shows_each_run_only_its_past_and_owns_up_to_its_mistakes() {
    let sandbox = with_history("............x........x..........xxxx....");
    let strict = sandbox.write("strict.toml", "[confidence]\nact = 1.0");
    let replay = ask(&sandbox, &["replay", "--against", strict]);
    let failures = replay["policy"]["failures"].as_array().unwrap();
    let told = failures.iter().map(|failure| (failure["action"].as_str().unwrap(), failure["proved_steady"] == true));
    let (excused, wrongly) = (("quarantine", false), ("quarantine", true));
    assert_eq!(told.collect::<Vec<_>>(), [("block", false), excused, wrongly, wrongly, ("ask", false), ("ask", false)]);
    assert_eq!(replay["against"]["actions"], json!({ "block": 1, "ask": 5 }));
}
