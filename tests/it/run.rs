//! `flakeward run`, around a scripted command.

#![cfg(unix)]

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::scripted::*;
use crate::support::Sandbox;

const RETRY: &[&str] = &["--retries", "2"];
const STOPPED: &str = "echo '!!!! stopping after 1 failures !!!!'";

#[test]
fn a_retry_buys_a_label_and_only_the_list_a_pass() {
    let attempts = [&*ends(&failing(), 1), &ends(&passing(), 0)];
    let sandbox = Sandbox::new();
    let ran = wrap(&sandbox, RETRY, &attempts);
    assert_eq!((ran.code, attempts_made(&sandbox), &ran.failures()[0]["outcome"]), (1, 2, &"flaky".into()));
    assert_green(&wrap(&listing(), RETRY, &attempts));
}

#[test]
fn a_listed_test_may_fail_every_attempt_and_nothing_is_retried_unasked() {
    let (sandbox, fails) = (listing(), ends(&failing(), 1));
    assert_green(&wrap(&sandbox, RETRY, &[&fails, &fails, &fails]));
    assert_eq!(attempts_made(&sandbox), 3);
    assert_green(&wrap(&sandbox, &[], &[&fails]));
    assert_eq!(attempts_made(&sandbox), 1);
}

#[test]
fn a_failure_that_names_no_test_is_retried_only_on_request_and_stays_red() {
    let (sandbox, attempts) = (listing(), [&*ends(&passing(), 1), &ends(&passing(), 0)]);
    for (flags, made) in [(RETRY, 1), (&["--retries", "2", "--retry-broken"], 2)] {
        assert_problem(&wrap(&sandbox, flags, &attempts), "name no failed test");
        assert_eq!(attempts_made(&sandbox), made);
    }
}

#[test]
fn a_retry_that_goes_wrong_is_red() {
    for (retry, problem) in [
        ("exit 1".to_owned(), "wrote no report"),
        (ends(&passing(), 1), "name no failed test"),
        (ends(&junit(&[("adds", "port in use")]), 1), "stopped early"),
        (ends(&failing()[..60], 1), "cut off"),
        (format!("echo \"{}\" > out/report.xml; kill -9 $$", failing()), "signal 9"),
    ] {
        assert_problem(&wrap(&listing(), &["--retries", "1"], &[&ends(&failing(), 1), &retry]), problem);
    }
}

#[test]
fn a_whole_retry_makes_up_for_an_early_stop_but_not_for_a_build_error() {
    let (stopped, passes) =
        (format!("{STOPPED}; {}", ends(&junit(&[("adds", "port in use")]), 1)), ends(&passing(), 0));
    assert_problem(&wrap(&listing(), &[], &[&stopped]), "drop -x");
    assert_problem(&wrap(&listing(), &["--retries", "1"], &[&stopped, &stopped]), "drop -x");
    assert_green(&wrap(&listing(), RETRY, &[&stopped, &passes]));

    let broken = format!("echo '[ERROR] COMPILATION ERROR' >&2; {}", ends(&failing(), 1));
    assert_problem(&wrap(&listing(), &["--retries", "1", "--retry-broken"], &[&broken, &passes]), "did not compile");
}

#[test]
fn an_old_report_is_never_read_and_never_deleted() {
    let sandbox = listing();
    sandbox.write("out/old.xml", junit(&[("pays", "wrong total")]));
    sandbox.write("out/notes.xml", "<notes/>");
    assert_problem(&wrap(&sandbox, &[], &["exit 0"]), "wrote no report");
    assert_green(&wrap(&sandbox, &[], &[&ends(&passing(), 0)]));
    assert_problem(&wrap(&sandbox, &[], &[&ends(&failing(), 1)]), "out/old.xml: left by an earlier run");
    assert!(sandbox.path("out/old.xml").exists());
}

#[test]
fn every_path_needs_a_new_report_from_some_attempt() {
    let (sandbox, flags) = (listing(), ["--reports", "it/*.xml", "--retries", "1"]);
    sandbox.write("it/report.xml", passing());
    assert_problem(&wrap(&sandbox, &flags, &[&ends(&passing(), 0)]), "it/*.xml: the command wrote no report");
    let both = format!("echo \"{}\" > it/report.xml; {}", junit(&[("pays", "")]), ends(&failing(), 1));
    assert_green(&wrap(&sandbox, &flags, &[&both, &ends(&passing(), 0)]));
}

#[test]
fn a_command_that_cannot_start_is_named() {
    let ran = listing().run(&["run", "--reports", "out", "--format", "json", "--", "./missing"]);
    assert_problem(&ran, "cannot run ./missing");
}

#[test]
fn the_command_cannot_edit_the_list_that_judges_it() {
    let (sandbox, line) = (Sandbox::new(), listing().read(LIST));
    let script = format!("mkdir -p .flakeward; echo '{line}' > {LIST}; {}", ends(&failing(), 1));
    assert_eq!(wrap(&sandbox, &[], &[&script]).code, 1);
}

#[test]
fn observing_judges_but_exits_as_the_first_attempt_did() {
    let sandbox = listing();
    let ran = wrap(&sandbox, &["--observe", "--retries", "1"], &[&ends(&failing(), 1), &ends(&passing(), 0)]);
    assert_eq!((ran.code, &ran.json()["green"]), (1, &true.into()));

    sandbox.write(".flakeward/config.toml", "observe = true");
    for (script, status) in [("exit 0", 0), ("exit 42", 42), ("kill -9 $$", 137)] {
        let ran = wrap(&sandbox, &[], &[script]);
        assert_eq!((ran.code, &ran.json()["green"]), (status, &false.into()));
    }
    sandbox.write("taken", "");
    let faults = ["--quarantine", "gone.txt", "--evidence", "taken"];
    assert_eq!(wrap(&sandbox, &faults, &[&ends(&passing(), 0)]).code, 0);
}

#[test]
fn secrets_reach_neither_the_output_nor_the_evidence() {
    let mut sandbox = Sandbox::new();
    sandbox.set_env("DEPLOY_TOKEN", "plum-harbour-42");
    let report = junit(&[("adds[$DEPLOY_TOKEN]", "refused $DEPLOY_TOKEN"), ("pays[$DEPLOY_TOKEN]", "")]);
    let script = format!("echo \"FAIL $DEPLOY_TOKEN [build failed]\"; echo $DEPLOY_TOKEN >&2; {}", ends(&report, 1));
    let ran = wrap(&sandbox, &[], &[&script]);
    let files = std::fs::read_dir(sandbox.path("flakeward-evidence")).unwrap();
    let evidence: String = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    for text in [ran.out, ran.err, evidence] {
        assert!(text.contains("[secret]") && !text.contains("plum-harbour"), "{text}");
    }
}

#[test]
fn output_passes_through_unchanged() {
    let sandbox = Sandbox::new();
    sandbox.write("tests.sh", "printf 'caf\\351 \\033[1mok\\r\\n'; seq 100000; echo oops >&2");
    let output = sandbox.command(&["run", "--reports", "out", "--", "sh", "tests.sh"]).output().unwrap();
    let numbers: String = (1..=100_000).map(|number| format!("{number}\n")).collect();
    assert!(output.stdout.starts_with(&[b"caf\xe9 \x1b[1mok\r\n", numbers.as_bytes()].concat()));
    assert!(output.stderr.starts_with(b"oops\n"));
}

#[test]
fn a_process_left_behind_does_not_hold_the_job() {
    let sandbox = Sandbox::new();
    let script = format!("(while [ -e tests.sh ]; do sleep 1; done) & {}", ends(&passing(), 0));
    assert_green(&wrap(&sandbox, &[], &[&script]));
}

/// Starts a command that reports a listed failure and then waits, and returns once its unfinished line has come through.
fn waiting(sandbox: &Sandbox) -> std::process::Child {
    let script = format!("echo \"{}\" > report.xml; trap 'touch cleaned; exit 1' TERM", failing());
    sandbox.write("tests.sh", script + "; printf 'waiting.'; while [ -e tests.sh ]; do sleep 0.1; done");
    let mut command = sandbox.command(&["run", "--reports", "report.xml", "--retries", "3", "--", "sh", "tests.sh"]);
    let mut child = command.stdout(Stdio::piped()).process_group(0).spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_until(b'.', &mut Vec::new()).unwrap();
    child
}

#[test]
fn a_signal_is_passed_on_and_ends_red_without_a_retry() {
    let sandbox = listing();
    let (mut child, mut rest) = (waiting(&sandbox), String::new());
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    child.stdout.take().unwrap().read_to_string(&mut rest).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert!(sandbox.path("cleaned").exists() && rest.contains("told to stop") && !rest.contains("waiting"), "{rest}");
}

#[test]
fn a_job_that_is_killed_leaves_evidence_of_that() {
    let sandbox = listing();
    let mut child = waiting(&sandbox);
    kill_process_group(Pid::from_child(&child), Signal::KILL).unwrap();
    child.wait().unwrap();
    assert_problem(&sandbox.run(&["gate", "flakeward-evidence", "--format", "json"]), "did not finish");
}

#[test]
fn several_jobs_evidence_is_judged_with_no_further_flags() {
    let (sandbox, fails) = (listing(), ends(&failing(), 1));
    wrap(&sandbox, &["--cell", "arm", "--evidence", "all/a", "--retries", "1"], &[&fails, &ends(&passing(), 0)]);
    wrap(&sandbox, &["--cell", "x86", "--evidence", "all/b"], &[&fails]);
    wrap(&sandbox, &["--cell", "win", "--evidence", "all/c"], &[&ends(&passing(), 0)]);
    // The runner's own report, uploaded too, adds nothing.
    sandbox.write("all/c/report.xml", passing());
    for verb in ["gate", "triage"] {
        let ran = sandbox.run(&[verb, "all", "--format", "json"]);
        assert_green(&ran);
        let seen: Vec<_> = ran.failures().iter().map(|it| format!("{} {}", it["cell"], it["outcome"])).collect();
        assert_eq!(seen, [r#""arm" "flaky""#, r#""x86" "failed""#]);
        assert_eq!(ran.json()["summary"]["tests"], 6);
    }
    wrap(&sandbox, &["--cell", "mac", "--evidence", "all/d"], &[&ends(&failing(), 137)]);
    assert_problem(&sandbox.run(&["gate", "all", "--format", "json"]), "status 137");
}

#[test]
fn evidence_gathers_within_a_job_and_starts_afresh_with_the_next() {
    let mut sandbox = Sandbox::new();
    sandbox.write("flakeward-evidence/notes.flakeward.txt", "mine");
    let tests_in = |sandbox: &Sandbox, test| {
        wrap(sandbox, &[], &[&ends(&junit(&[(test, "")]), 0)]);
        sandbox.run(&["gate", "flakeward-evidence", "--format", "json"]).json()["summary"]["tests"].clone()
    };
    assert_eq!([tests_in(&sandbox, "a"), tests_in(&sandbox, "b")], [1, 1]);
    sandbox.set_env("CI_JOB_ID", "1");
    assert_eq!([tests_in(&sandbox, "c"), tests_in(&sandbox, "d")], [1, 2]);
    sandbox.set_env("CI_JOB_ID", "2");
    assert_eq!(tests_in(&sandbox, "e"), 1);
    assert_eq!(sandbox.read("flakeward-evidence/notes.flakeward.txt"), "mine");
}

#[test]
fn each_green_run_is_a_run_of_its_own_and_none_outlives_a_false_start() {
    let sandbox = Sandbox::new();
    let recorded = || {
        assert_green(&wrap(&sandbox, &[], &[&ends(&passing(), 0)]));
        sandbox.run(&["ingest", "flakeward-evidence", "--format", "json"]).json()["run"].clone()
    };
    assert_ne!(recorded(), recorded());

    assert_eq!(wrap(&sandbox, &["--quarantine", "gone.txt"], &[&ends(&passing(), 0)]).code, 2);
    assert_problem(&sandbox.run(&["triage", "flakeward-evidence", "--format", "json"]), "could not start");
}

#[test]
fn evidence_that_is_damaged_or_from_a_later_version_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("all/report.xml", passing());
    for (content, cause) in [(r#"{"format": 1, "attem"#, "cut off"), (r#"{"format": 3, "new": 0}"#, "upgrade")] {
        sandbox.write("all/job.flakeward.json", content);
        let ran = sandbox.run(&["gate", "all", "--format", "json"]);
        assert_problem(&ran, cause);
        assert_eq!(ran.code, 2);
    }
}

#[test]
fn an_unknown_runner_is_green_only_after_a_whole_clean_run() {
    let (sandbox, fails, passes) = (listing(), ends(&failing(), 3), ends(&passing(), 0));
    sandbox.write(".flakeward/config.toml", "failure-exit-codes = [3]");
    assert_problem(&wrap(&sandbox, &[], &[&fails]), "does not know its runner");
    assert_problem(&wrap(&sandbox, &["--retries", "1"], &[&fails, &fails]), "[runner] summary");
    assert_green(&wrap(&sandbox, &["--retries", "1", "--only-failed"], &[&fails, &passes]));
}

#[test]
fn where_nothing_names_the_job_only_a_person_replaces_a_result() {
    for (is_ci, status_after_a_rerun) in [("true", 1), ("", 0)] {
        let mut sandbox = Sandbox::new();
        sandbox.set_env("CI", is_ci);
        let run = |name: &str, report: &str| {
            sandbox.write("next", report);
            sandbox.run(&["run", "--reports", name, "--", "cp", "next", name]);
            sandbox.run(&["gate", "flakeward-evidence"]).code
        };
        assert_eq!([run("unit.xml", &failing()), run("slow.xml", &junit(&[("pays", "")]))], [1, 1]);
        assert_eq!(run("unit.xml", &passing()), status_after_a_rerun);
    }
}

#[test]
fn a_request_to_stop_is_obeyed_while_nobody_reads_the_output() {
    let sandbox = listing();
    let mut child =
        sandbox.command(&["run", "--reports", "out.xml", "--", "yes"]).stdout(Stdio::piped()).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
}
