//! `flakeward stress`, around a scripted command.

#![cfg(unix)]

use serde_json::{Value, json};

use crate::repeating::{ADDS, HANG, Shop};
use crate::support::Ran;
use crate::verdict::server::{Server, says};

const EVERY_FOURTH: &str = "[ $((n % 4)) != 0 ] || adds='Address already in use'";
const FAR_EAST: &str = r#"[ "$TZ" != Pacific/Kiritimati ] || adds='Address already in use'"#;

fn counts(ran: &Ran) -> Value {
    ran.json()["tests"].as_array().unwrap().iter().map(|it| json!([it["failures"], it["runs"]])).collect()
}

/// Records passing runs of the base branch, and judges a change in which the test fails.
fn judge_a_change(shop: &Shop, passes: u32) -> Value {
    let report = |body: &str| {
        format!("<testsuite name='shop'><testcase classname='test_cart' name='test_adds'>{body}</testcase></testsuite>")
    };
    let record = |verb, run: &str, branch, body| {
        shop.outside.write("report.xml", report(body));
        let path = shop.outside.path("report.xml");
        shop.sandbox.run(&[
            verb,
            path.to_str().unwrap(),
            "--run",
            run,
            "--commit",
            run,
            "--branch",
            branch,
            "--format",
            "json",
        ])
    };
    (0..passes).for_each(|run| assert_eq!(record("ingest", &run.to_string(), "main", "").code, 0));
    let json = record("triage", "judged", "feature", "<failure message='Address already in use'/>").json();
    json!({ "new": json["incidents"][0]["new"], "action": json["incidents"][0]["failures"][0]["action"] })
}

#[test]
fn it_reports_rates_and_the_curve_of_incidents() {
    let shop = Shop::scripted(&format!("{EVERY_FOURTH}; [ $n != 13 ] || pays='database is locked'"));
    let ran = shop.stress("--runs 20 --no-experiments");
    assert_eq!((ran.code, counts(&ran), shop.runs()), (1, json!([[5, 20], [1, 20]]), 20));
    std::fs::remove_file(shop.outside.path("runs")).unwrap();
    insta::assert_snapshot!(shop.stress("--runs 20 --no-experiments --format text").out);
}

#[test]
fn a_sound_suite_is_green_and_a_time_budget_ends_it() {
    let ran = Shop::scripted("").stress("--time 1s --vary tz");
    assert!(ran.code == 0 && ran.json()["runs"].as_u64() > Some(0), "{ran:?}");
}

#[test]
fn a_crashed_or_timed_out_run_has_no_passes() {
    let shop = Shop::scripted(&format!("[ $n != 2 ] || status=137; [ $n != 3 ] || {HANG}"));
    let ran = shop.stress("--runs 4 --timeout 3 --no-experiments");
    assert_eq!((ran.code, counts(&ran), &ran.json()["broken_runs"]), (1, json!([[0, 2], [0, 2]]), &json!(2)));
    assert!(ran.out.contains("signal 9") && ran.out.contains("stopped after 3s"), "{ran:?}");
    shop.assert_nothing_is_left();
}

#[test]
fn a_report_that_the_run_did_not_write_does_not_count() {
    let ran = Shop::scripted("[ $n = 1 ] || exit 0").stress("--runs 3 --no-experiments");
    assert_eq!((ran.code, counts(&ran)), (1, json!([[0, 1], [0, 1]])));
    let shop = Shop::scripted("echo no such module; exit 1");
    let ran = shop.stress("--runs 50");
    assert!(ran.code == 2 && shop.runs() == 3 && ran.err.contains("no such module"), "{ran:?}");
}

#[test]
fn interrupted_it_keeps_what_it_has() {
    let shop = Shop::scripted(&format!("{EVERY_FOURTH}; [ $n != 7 ] || {HANG}"));
    let ran = shop.interrupt(&["stress", "--runs", "20"]);
    assert_eq!((ran.code, counts(&ran), &ran.json()["interrupted"]), (1, json!([[1, 6], [0, 6]]), &json!(true)));
    shop.assert_nothing_is_left();
    assert_eq!(judge_a_change(&shop, 10), json!({ "new": false, "action": "quarantine" }));
}

#[test]
fn repeats_give_proof_and_leave_the_rate_to_real_runs() {
    // One failure in 61 changes is rare enough to ignore, whatever the repeats' own rate.
    let shop = Shop::scripted(EVERY_FOURTH);
    (0..3).for_each(|_| assert_eq!(shop.stress("--runs 9 --no-experiments").code, 1));
    assert_eq!(judge_a_change(&shop, 60)["action"], "ignore");
    // One in three is not rare, however many repeats passed.
    let shop = Shop::scripted("[ $n != 2 ] || adds='Address already in use'");
    shop.stress("--runs 120 --no-experiments");
    assert_eq!(judge_a_change(&shop, 2)["action"], "quarantine");
}

#[test]
fn only_ordinary_repeats_of_the_committed_base_branch_are_proof() {
    let action = |script: &str, flags: &str, prepare: fn(&Shop)| {
        let shop = Shop::scripted(script);
        prepare(&shop);
        assert_eq!(shop.stress(&format!("--runs 6 {flags}")).code, 1);
        judge_a_change(&shop, 10)["action"].clone()
    };
    let plain = "--no-experiments";
    assert_eq!(action(EVERY_FOURTH, plain, |_| ()), "quarantine");
    assert_eq!(action(EVERY_FOURTH, plain, |shop| drop(shop.git("checkout -q -b other"))), "block");
    assert_eq!(action(EVERY_FOURTH, plain, |shop| _ = shop.sandbox.write("test_cart.py", "edited")), "block");
    assert_eq!(action(EVERY_FOURTH, plain, |shop| _ = shop.sandbox.write("test_new.py", "")), "block");
    assert_eq!(action(&format!("{EVERY_FOURTH}; [ $n != 5 ] || echo >> test_cart.py"), plain, |_| ()), "block");
    assert_eq!(action(EVERY_FOURTH, "--under tz=Asia/Tokyo", |_| ()), "block");
    assert_eq!(action(FAR_EAST, "--vary tz", |_| ()), "block");
    assert_eq!(action("[ $n = 1 ] || adds='Address already in use'", plain, |_| ()), "block");
    assert_eq!(action(&format!("{EVERY_FOURTH}; [ $n -lt 5 ] || status=137"), plain, |_| ()), "block");
}

#[test]
fn a_condition_is_found_kept_out_of_the_rate_and_put_in_the_evidence() {
    let shop = Shop::scripted(&format!("{FAR_EAST}; [ \"$LC_ALL\" != tr_TR.UTF-8 ] || pays='expected I'"));
    let ran = shop.stress("--runs 3 --vary tz,locale,order,alone");
    assert_eq!((ran.code, counts(&ran)), (1, json!([[0, 3], [0, 3]])));
    let commands = [0, 1].map(|at| ran.json()["conditions"][at]["command"].clone());
    assert_eq!(commands, ["TZ=Pacific/Kiritimati sh tests.sh", "LC_ALL=tr_TR.UTF-8 sh tests.sh"]);

    let repeats = &shop.sandbox.run(&["history", ADDS, "--format", "json"]).json()["repeats"][0];
    assert_eq!((&repeats["failures"], &repeats["runs"]), (&json!(0), &json!(3)));
    assert_eq!(judge_a_change(&shop, 1)["new"], true);
    let explained = shop.sandbox.run(&["explain", ADDS]).out;
    assert!(explained.contains("TZ=Pacific/Kiritimati sh tests.sh"), "{explained}");
}

#[test]
fn neither_a_plain_flake_nor_a_worsening_machine_passes_for_a_condition() {
    for script in ["[ $((n % 2)) != 0 ] || adds=flake", EVERY_FOURTH, "[ $n -le 3 ] || adds='disk full'"] {
        let ran = Shop::scripted(script).stress("--runs 3 --vary tz,locale");
        assert_eq!((ran.code, &ran.json()["conditions"]), (1, &json!([])), "{script}");
    }
}

#[test]
fn one_test_is_found_by_a_part_of_its_id() {
    let shop = Shop::scripted(EVERY_FOURTH);
    let ran = shop.stress("--test PAYS --runs 5 --no-experiments");
    assert_eq!((ran.code, counts(&ran)), (0, json!([[0, 5]])));
    for (name, complaint) in [("cart", "fits 2 tests"), ("refunds", "no test like")] {
        let ran = shop.stress(&format!("--test {name}"));
        assert!(ran.code == 2 && ran.err.contains(complaint), "{ran:?}");
    }
}

#[test]
fn a_suite_that_skips_every_test_shows_nothing() {
    let skipped = "<testsuite><testcase name='adds'><skipped/></testcase></testsuite>";
    let ran = Shop::scripted(&format!("mkdir -p out; echo \"{skipped}\" > out/report.xml; exit 0")).stress("--runs 2");
    assert_eq!(ran.code, 2, "{ran:?}");
}

#[test]
fn the_command_has_no_terminal_to_wait_for() {
    let shop = Shop::scripted(r#"[ "$(ps -o sid= -p $$)" -eq $$ ] || adds='shares a session'"#);
    assert_eq!(shop.stress("--runs 1 --no-experiments").code, 0);
}

#[test]
fn an_experiment_outranks_a_guess_but_not_a_product_bug() {
    for (guess, cause, source) in
        [("AsyncTiming", "TimeZoneOrClock", "experiment"), ("ProductBug", "ProductBug", "model")]
    {
        let mut shop = Shop::scripted(FAR_EAST);
        let _model = Server::start(&mut shop.sandbox, says(json!({ "cause": guess })));
        let json = shop.stress("--runs 3 --vary tz --model m").json();
        assert_eq!(
            (&json["tests"][0]["cause"], &json["tests"][0]["verdict"]["source"]),
            (&json!(cause), &json!(source))
        );
    }
}

#[test]
fn the_finding_comes_first_and_reaches_later_judgements() {
    let shop = Shop::scripted(FAR_EAST);
    let report = shop.stress("--runs 3 --vary tz --format text").out;
    assert!(report.starts_with(ADDS) && report.contains("by experiment: TimeZoneOrClock"), "{report}");
    judge_a_change(&shop, 1);
    for question in ["explain", "history"] {
        let answer = shop.sandbox.run(&[question, ADDS]).out;
        assert!(answer.contains("TimeZoneOrClock") && !answer.contains("ResourceCollision"), "{answer}");
    }
    #[cfg(feature = "server")]
    {
        let server = crate::server::harness::Server::start(&shop.sandbox, &[]);
        let incident = server.get("/api/incidents").json()["items"][0]["id"].as_str().unwrap().to_owned();
        let links = regex::Regex::new(r#"href="(/runs/[^"]*)""#).unwrap();
        let run = links.captures(&server.get(&format!("/incidents/{incident}")).text).unwrap()[1].to_owned();
        for path in ["/".into(), format!("/test?id={ADDS}"), format!("/incidents/{incident}"), run] {
            let page = server.get(&path).text;
            assert!(page.contains("Shown by experiment: TimeZoneOrClock") && page.contains("TZ="), "{path}: {page}");
        }
    }
}

#[test]
fn a_second_copy_brings_out_a_collision() {
    let shop = Shop::scripted(r#"if mkdir "$OUTSIDE/lock"; then sleep 0.2; rmdir "$OUTSIDE/lock"; else adds=no; fi"#);
    assert_eq!(shop.stress("--runs 3 --vary concurrent").json()["tests"][0]["cause"], "ResourceCollision");
    shop.assert_nothing_is_left();
    let at_home_only = Shop::scripted("case $PWD in */flakeward-copy-*) adds=no; esac");
    assert_eq!(at_home_only.stress("--runs 3 --vary concurrent").code, 0);
}

#[test]
#[ignore = "needs pytest"]
fn pytest_gives_up_its_polluter_a_self_polluter_and_a_hash_order() {
    let bystanders: String = (0..6).map(|n| format!("def test_other_{n}(): pass\n")).collect();
    let tests = format!(
        "ROWS, CALLS = [], []\ndef test_fills(): ROWS.append(1)\n{bystanders}def test_empty(): assert not ROWS\n\
        def test_once():\n    CALLS.append(1)\n    assert len(CALLS) == 1\n\
        def test_first(): assert list({{'a', 'b'}})[0] == 'a'\n"
    );
    let shop = Shop::with(|sandbox| _ = sandbox.write("test_x.py", tests));
    let line = "stress --runs 10 --vary alone,twice,hash --format json --reports r.xml -- pytest -q --junitxml=r.xml";
    let json = shop.sandbox.run(&line.split(' ').collect::<Vec<_>>()).json();
    let test = |name: &str| json["tests"].as_array().unwrap().iter().find(|it| it["test"] == format!("test_x.{name}"));
    let [empty, once, first] = ["test_empty", "test_once", "test_first"].map(|name| test(name).unwrap());
    assert_eq!([&empty["cause"], &once["cause"]], ["SharedTestState"; 2], "{json:#}");
    assert_eq!((&first["cause"], &empty["polluter"]), (&json!("NondeterministicData"), &json!("test_x.test_fills")));
    shop.sandbox.shell(&format!("{} | grep '1 failed, 1 passed'", empty["command"].as_str().unwrap()));
}

#[cfg(target_os = "linux")]
#[test]
fn cpu_pressure_comes_from_sessions_of_its_own_and_ends_with_the_run() {
    let shop = Shop::scripted(
        r#"ps -o pid=,sid=,args= --ppid $PPID | awk '$1 == $2 && $NF == "spin" { print $1 }' > "$OUTSIDE/all"
        tail -n 1 "$OUTSIDE/all" > "$OUTSIDE/pid""#,
    );
    assert_eq!(shop.stress("--runs 1 --under cpu").code, 0);
    assert!(shop.outside.read("all").lines().count() >= 2);
    shop.assert_nothing_is_left();
}
