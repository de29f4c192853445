//! The history file: repeats, parallel writers, kills, size and age.

use std::process::Stdio;

use itertools::Itertools;

use super::*;

const DB: &str = ".flakeward/local/history.db";

fn runs(sandbox: &Sandbox) -> u64 {
    sandbox.run(&["replay", "--format", "json"]).json()["policy"]["runs"].as_u64().unwrap()
}

fn large_report(tests: usize, trace: &str) -> String {
    let ids = (0..tests).map(|n| format!("shop.Feature{}Test.scenario{n}", n / 25)).collect_vec();
    report(&ids.iter().map(|id| (id.as_str(), trace)).collect_vec())
}

#[test]
fn looking_twice_records_once_and_leaves_nothing_for_git() {
    let sandbox = Sandbox::new();
    let [first, second] = ["a.xml", "b.xml"].map(|name| sandbox.run(&["triage", sandbox.write(name, cart(CLASH))]));
    assert_eq!(first.out, second.out);
    assert_eq!(runs(&sandbox), 1);
    assert_eq!(sandbox.read(".flakeward/local/.gitignore"), "*\n");
}

#[test]
fn parallel_jobs_make_and_share_one_file() {
    let sandbox = Sandbox::new();
    let start = |shard: usize| {
        let name = format!("{shard}.xml");
        sandbox.write(&name, report(&[(&format!("shop.Shard{shard}.t"), CLASH)]));
        sandbox.command(&["ingest", &name, "--run", "now", "--branch", "mine"]).stdout(Stdio::null()).spawn().unwrap()
    };
    let jobs = (0..8).map(start).collect_vec();
    assert!(jobs.into_iter().all(|mut job| job.wait().unwrap().success()));
    let ran = triage(&sandbox, &cart(""), &[]);
    assert_eq!((ran.failures().len(), ran.json()["incidents"].as_array().unwrap().len()), (8, 1));
}

#[test]
fn a_killed_write_loses_only_itself() {
    let sandbox = with_flake();
    let report = sandbox.write("large.xml", large_report(1500, &CLASH.repeat(10)));
    let mut job = sandbox.command(&["ingest", report, "--run", "now"]).stdout(Stdio::null()).spawn().unwrap();
    let is_writing = || sandbox.path(format!("{DB}-wal")).metadata().is_ok_and(|log| log.len() > 0);
    while !is_writing() && job.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    job.kill().unwrap();
    job.wait().unwrap();

    let ran = triage(&sandbox, &cart(CLASH), &[]);
    assert!(matches!(ran.failures().len(), 1 | 1501), "all of it or none");
    assert!(ran.failures().iter().any(|failure| failure["rule"] == "flake"));
}

#[test]
fn a_passing_result_costs_almost_nothing() {
    let sandbox = Sandbox::new();
    let size_after = |run: usize| {
        record(&sandbox, "ingest", &large_report(10_000 + run, ""), &["--run", &run.to_string()]);
        sandbox.path(DB).metadata().unwrap().len()
    };
    let sizes = (0..5).map(size_after).collect_vec();
    assert!(sizes[4] - sizes[0] < 40_000, "under a byte a result, though each run adds a test: {sizes:?}");
}

#[test]
fn a_file_that_is_no_history_is_left_alone() {
    let sandbox = Sandbox::new();
    let notes = "my notes, which are long enough to be taken for a database header".repeat(3);
    let ran = triage(&sandbox, &cart(""), &["--db", sandbox.write("notes.txt", &notes)]);
    assert!(ran.code == 2 && ran.err.contains("notes.txt"), "{ran:#?}");
    assert_eq!(sandbox.read("notes.txt"), notes);
}

#[test]
fn a_newer_format_is_refused() {
    let sandbox = with_history(".");
    let mut bytes = std::fs::read(sandbox.path(DB)).unwrap();
    // The low byte of SQLite's user_version.
    bytes[63] = 200;
    sandbox.write(DB, bytes);
    let ran = triage(&sandbox, &cart(""), &[]);
    assert!(ran.code == 2 && ran.err.contains("newer flakeward"), "{ran:#?}");
}

#[test]
fn pruning_deletes_old_runs_and_keeps_what_the_rest_need() {
    let sandbox = with_flake();
    let old = report(&[("shop.CartTest.adds", ""), ("shop.Gone.t", WRONG_TOTAL)]);
    record(&sandbox, "ingest", &old, &["--run", "old", "--at", "2025-01-01"]);
    let prune = |flags: &[&str]| sandbox.run(&[&["prune", "--at", NOW, "--older-than"], flags].concat());

    assert_eq!((prune(&["0"]).code, prune(&["0", "--dry-run"]).code, runs(&sandbox)), (2, 0, 21));
    assert!(prune(&["90"]).out.starts_with("Deleted 1 run"));
    assert_eq!(decided(&triage(&sandbox, &cart(CLASH), &[])), (1, "flake".into()));
    assert!(!String::from_utf8_lossy(&std::fs::read(sandbox.path(DB)).unwrap()).contains("but was"));
}

#[test]
fn backfill_takes_a_runs_time_from_its_reports_or_its_name_and_never_guesses() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "old/nightly/r.xml",
        cart(CLASH).replace("<testsuite ", "<testsuite timestamp='x' ").replace("'x'", "\"2026-06-02T08:00:00\""),
    );
    sandbox.write("old/build-2026-06-01T0930/r.xml", cart(""));
    sandbox.write("old/undated/r.xml", cart(""));
    for _ in 0..2 {
        let ran = sandbox.run(&["backfill", "old"]);
        assert!(
            ran.code == 2 && ran.out.contains("Recorded 2 runs") && ran.out.contains("undated.run.json"),
            "{ran:#?}"
        );
    }
    let history = sandbox.run(&["history", "adds", "--at", NOW, "--format", "json"]).json();
    let times = history["tests"][0]["outcomes"].as_array().unwrap().iter().map(|seen| &seen["at"]).collect_vec();
    assert_eq!(times, ["2026-06-01T09:30:00Z", "2026-06-02T08:00:00Z"]);
}

/// The fixture holds `with_flake`'s twenty runs. It is never made again: a new format adds a file.
#[test]
fn a_history_in_the_first_format_opens_whole() {
    let sandbox = Sandbox::new();
    sandbox.write(DB, std::fs::read(crate::support::fixture("history/format-1.db")).unwrap());
    assert_eq!(runs(&sandbox), 20);
    let ran = triage(&sandbox, &cart(CLASH), &[]);
    assert_eq!(ran.failures()[0]["history"], "not your change: failed 2 of the last 20 runs on main, first on 18 Jun");
    assert_eq!(ran.json()["incidents"][0]["new"], false);
}
