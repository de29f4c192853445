//! `flakeward gate`, on a command that has already run.

use crate::scripted::*;
use crate::support::{Ran, Sandbox};

fn gate(sandbox: &Sandbox, flags: &[&str]) -> Ran {
    sandbox.run(&[&["gate", "out", "--format", "json"], flags].concat())
}

const WITH_EXIT_AND_LOG: &[&str] = &["--exit-code", "1", "--log", "log.txt"];

fn after_a_listed_failure(log: &str) -> Sandbox {
    let sandbox = listing();
    sandbox.write("log.txt", log);
    sandbox.write("out/report.xml", failing());
    sandbox
}

#[test]
fn a_test_that_never_passed_needs_both_exit_status_and_log() {
    let sandbox = after_a_listed_failure(&summary(&failing()));
    assert_green(&gate(&sandbox, WITH_EXIT_AND_LOG));
    for flags in [&[], &WITH_EXIT_AND_LOG[..2], &WITH_EXIT_AND_LOG[2..]] {
        let ran = gate(&sandbox, flags);
        assert!(ran.code == 1 && ran.out.contains("--exit-code") && ran.out.contains("--log"), "{ran:?}");
    }
}

#[test]
fn a_log_that_is_missing_or_empty_is_no_witness() {
    let sandbox = after_a_listed_failure("\n");
    assert_problem(&gate(&sandbox, WITH_EXIT_AND_LOG), "log.txt: the log is empty");
    assert_problem(&gate(&sandbox, &["--exit-code", "1", "--log", "gone.txt"]), "gone.txt");
}

#[test]
fn triage_sees_the_same_log_and_exit_status() {
    let sandbox = after_a_listed_failure("FAIL\tshop/orders [build failed]");
    assert_problem(
        &sandbox.run(&[&["triage", "out", "--format", "json"], WITH_EXIT_AND_LOG].concat()),
        "did not build",
    );
}

#[test]
fn gradle_needs_its_command_line() {
    let sandbox = after_a_listed_failure("2 tests completed, 1 failed\nBUILD FAILED in 2s");
    let after = |command| gate(&sandbox, &[WITH_EXIT_AND_LOG, &["--runner-command", command]].concat());
    assert_problem(&gate(&sandbox, WITH_EXIT_AND_LOG), "--runner-command");
    assert_problem(&after("./gradlew test"), "--continue");
    assert_green(&after("./gradlew test --continue"));
}

#[test]
#[cfg_attr(not(any(target_env = "gnu", target_os = "macos", windows)), ignore = "needs files' creation times")]
fn a_report_older_than_the_log_is_stale() {
    let sandbox = after_a_listed_failure(&summary(&failing()));
    age(&sandbox, "out/report.xml");
    assert_problem(&gate(&sandbox, WITH_EXIT_AND_LOG), "left by an earlier run");
}

#[test]
fn observing_exits_as_the_command_did() {
    let sandbox = after_a_listed_failure(&summary(&failing()));
    for (flags, status) in
        [(&["--exit-code", "0"][..], 0), (&["--exit-code", "3"], 3), (WITH_EXIT_AND_LOG, 1), (&[], 1)]
    {
        assert_eq!(gate(&sandbox, &[&["--observe"], flags].concat()).code, status, "{flags:?}");
    }
}

#[test]
fn a_misspelt_setting_is_an_error() {
    let sandbox = after_a_listed_failure(&summary(&failing()));
    sandbox.write(".flakeward/config.toml", "obsreve = true");
    let ran = gate(&sandbox, WITH_EXIT_AND_LOG);
    assert!(ran.code == 2 && ran.err.contains("config.toml") && ran.err.contains("obsreve"), "{ran:?}");
}

#[test]
fn evidence_is_kept_on_request() {
    let sandbox = after_a_listed_failure(&summary(&failing()));
    assert_green(&gate(&sandbox, &[WITH_EXIT_AND_LOG, &["--cell", "arm", "--evidence", "kept"]].concat()));
    let ran = sandbox.run(&["gate", "kept", "--format", "json"]);
    assert_green(&ran);
    assert_eq!(ran.failures()[0]["cell"], "arm");
    assert_eq!(sandbox.run(&["gate", "kept", "--exit-code", "137"]).code, 2);
}

#[test]
fn evidence_is_read_from_a_zip_with_the_reports_beside_it() {
    let sandbox = after_a_listed_failure(&summary(&failing()));
    gate(&sandbox, &[WITH_EXIT_AND_LOG, &["--evidence", "kept"]].concat());
    let records = std::fs::read_dir(sandbox.path("kept")).unwrap().map(|file| file.unwrap().path());
    let record = std::fs::read_to_string(records.max().unwrap()).unwrap();
    let judge = |files: &[(&str, &str)]| {
        let mut zip = zip::ZipWriter::new(std::fs::File::create(sandbox.path("job.zip")).unwrap());
        for (name, content) in files {
            zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            std::io::Write::write_all(&mut zip, content.as_bytes()).unwrap();
        }
        zip.finish().unwrap();
        sandbox.run(&["gate", "job.zip"]).code
    };
    let record = ("a.flakeward.json", record.as_str());
    assert_eq!(judge(&[record]), 0);
    assert_eq!(judge(&[record, ("same.xml", &failing())]), 0);
    assert_eq!(judge(&[record, ("other.xml", &junit(&[("adds", "port in use"), ("empties", "wrong")]))]), 1);
}
