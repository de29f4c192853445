//! `flakeward quarantine`

use jiff::{Timestamp, ToSpan};

use crate::scripted::*;
use crate::support::{Ran, Sandbox};

fn quarantine(sandbox: &Sandbox, args: &[&str]) -> Ran {
    sandbox.run(&[&["quarantine"], args].concat())
}

fn add(sandbox: &Sandbox, test: &str, flags: &[&str]) -> Ran {
    quarantine(sandbox, &[&["add", test, "--from", "seen.xml"], flags].concat())
}

fn is_excused(sandbox: &Sandbox, report: &str) -> bool {
    sandbox.write(".flakeward/config.toml", DESCRIBED);
    let (report, log) = (sandbox.write("now.xml", report), sandbox.write("log.txt", summary(report)));
    sandbox.run(&["gate", report, "--exit-code", "1", "--log", log]).code == 0
}

#[test]
fn an_added_entry_covers_that_test_failing_in_that_way() {
    let sandbox = Sandbox::new();
    let seen = junit(&[("adds[a|*]", "port in use")]);
    sandbox.write("seen.xml", &seen);
    assert_eq!(add(&sandbox, "shop.Cart.adds[a|*]", &["--ticket", "#1"]).code, 0);
    assert!(sandbox.read(LIST).contains(&day(14)));
    assert_eq!(quarantine(&sandbox, &["check"]).code, 0);
    assert!(is_excused(&sandbox, &seen));
    assert!(!is_excused(&sandbox, &junit(&[("adds[a|*]", "wrong total")])));
    assert!(!is_excused(&sandbox, &junit(&[("adds[a|b]", "port in use")])));
}

#[test]
fn the_line_to_paste_holds_only_once_it_has_a_ticket() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run(&["gate", sandbox.write("seen.xml", failing()), "--format", "json"]);
    let line = ran.failures()[0]["entry"].as_str().unwrap().to_owned();
    for (text, holds) in [(line.clone(), false), (line.replace("<ticket>", "SHOP-4"), true)] {
        sandbox.write(LIST, text);
        assert_eq!((is_excused(&sandbox, &failing()), quarantine(&sandbox, &["check"]).code == 0), (holds, holds));
    }
}

#[test]
fn an_entry_that_would_not_hold_is_refused_and_the_list_left_alone() {
    let sandbox = listing();
    sandbox.write("seen.xml", junit(&[("adds", "port in use"), ("pays", "no reply"), ("empties", "")]));
    sandbox.write(".flakeward/config.toml", "cells = ['linux']");
    let (before, past, far) = (sandbox.read(LIST), day(-1), day(91));
    for (test, flags, cause) in [
        ("shop.Cart.empties", &["--ticket", "#1"][..], "These did:\n  shop.Cart.adds"),
        ("shop.Cart.adds", &["--ticket", "#1"], "line 1"),
        ("*", &["--ticket", "#1"], "nearly every test"),
        ("shop.Cart.pays", &["--ticket", "later"], "no ticket"),
        ("shop.Cart.pays", &["--ticket", "#1 | 2099-01-01"], "cannot hold"),
        ("shop.Cart.pays", &["--ticket", "#1", "--reason", "a\nb"], "one line"),
        ("shop.Cart.pays", &["--ticket", "#1", "--expires", &past], "choose a day"),
        ("shop.Cart.pays", &["--ticket", "#1", "--expires", &far], "choose a day"),
        ("shop.Cart.pays", &["--ticket", "#1", "--cells", "linus"], "none of the configured cells"),
    ] {
        let ran = add(&sandbox, test, flags);
        assert!(ran.code == 2 && ran.err.contains(cause), "{flags:?}: {ran:?}");
    }
    assert_eq!(sandbox.read(LIST), before);
}

#[test]
fn edits_made_at_once_all_land() {
    let sandbox = Sandbox::new();
    let names: Vec<String> = (0..6).map(|n| format!("t{n}")).collect();
    sandbox.write("seen.xml", junit(&names.iter().map(|name| (name.as_str(), "no reply")).collect::<Vec<_>>()));
    std::thread::scope(|scope| {
        for name in &names {
            scope.spawn(|| assert_eq!(add(&sandbox, &["shop.Cart.", name].concat(), &["--ticket", "#1"]).code, 0));
        }
    });
    assert_eq!(sandbox.read(LIST).matches("shop.Cart.t").count(), names.len());
}

#[test]
fn renew_and_remove_touch_only_their_lines() {
    let sandbox = Sandbox::new();
    let line = |cells: &str, day: String| format!("shop.Cart.adds  | {cells} | * | #1 | {day} | port\r\n");
    sandbox.write(LIST, ["# ours\r\n", &line("arm", day(-3)), &line("win", day(-3))].concat());
    assert_eq!(quarantine(&sandbox, &["renew", "shop.Cart.adds", "--line", "3"]).code, 0);
    assert_eq!(sandbox.read(LIST), ["# ours\r\n", &line("arm", day(-3)), &line("win", day(14))].concat());
    assert_eq!(quarantine(&sandbox, &["remove", "shop.Till"]).code, 2);
    assert_eq!(quarantine(&sandbox, &["remove", "shop.Cart.adds"]).code, 0);
    assert_eq!(sandbox.read(LIST), "# ours\r\n");

    sandbox.write(LIST, [b"# caf\xe9\n", line("*", day(1)).as_bytes()].concat());
    assert!(quarantine(&sandbox, &["remove", "shop.Cart.adds"]).err.contains("UTF-8"));
}

#[test]
fn check_annotates_the_list_and_the_source_on_github() {
    let mut sandbox = Sandbox::new();
    sandbox.set_env("GITHUB_ACTIONS", "true");
    sandbox.write(LIST, "a.Soon | * | * | #1 | 2027-01-03 |\na.At100%##[x] | * | * | #1 | 2026-12-31 |\n");
    sandbox.write("tests/a,b.py", "@pytest.mark.quarantine('2026-12-01')\ndef test_adds(): ...");
    sandbox.write("venv/old.py", "@pytest.mark.quarantine('2020-01-01')");
    sandbox.write(".gitignore", "venv");
    let ran = quarantine(&sandbox, &["check", "--at", "2027-01-01"]);
    assert_eq!(ran.code, 1);
    insta::assert_snapshot!(ran.out, @r"
    .flakeward/quarantine.txt:1: warning: a.Soon: expires on 2027-01-03
    .flakeward/quarantine.txt:2: error: a.At100%# #[x]: expired on 2026-12-31; remove it if the test is fixed, or renew it
    tests/a,b.py:1: error: test_adds: expired on 2026-12-01; remove it if the test is fixed, or renew it
    2 entries, 2 errors, 1 warning.
    ::warning file=.flakeward/quarantine.txt,line=1,title=Quarantine::a.Soon: expires on 2027-01-03
    ::error file=.flakeward/quarantine.txt,line=2,title=Quarantine::a.At100%25# #[x]: expired on 2026-12-31; remove it if the test is fixed, or renew it
    ::error file=tests/a%2Cb.py,line=1,title=Quarantine::test_adds: expired on 2026-12-01; remove it if the test is fixed, or renew it
    ");
}

#[test]
fn only_the_default_list_may_be_missing() {
    let sandbox = Sandbox::new();
    assert_eq!(quarantine(&sandbox, &["check"]).code, 0);
    let ran = quarantine(&sandbox, &["check", "--quarantine", "gone.txt"]);
    assert!(ran.code == 1 && ran.out.contains("gone.txt"), "{ran:?}");
}

#[test]
fn list_tells_from_the_history_how_each_test_fares() {
    let sandbox = Sandbox::new();
    let tests = [("mended", "x..........."), ("flaky", "..x...x...x."), ("broken", "......xxxxxx"), ("gone", "x.")];
    for run in 0..12 {
        let ran = tests.iter().filter_map(|(name, marks)| Some((*name, marks.get(run..=run)?.trim_matches('.'))));
        let report = sandbox.write("report.xml", junit(&ran.collect::<Vec<_>>()));
        let at = (Timestamp::now() - (24 * (12 - run as i64)).hours()).to_string();
        assert_eq!(sandbox.run(&["ingest", report, "--run", &run.to_string(), "--at", &at]).code, 0);
    }
    let names = tests.iter().map(|(name, _)| *name).chain(["unseen"]);
    sandbox
        .write(LIST, names.map(|name| format!("shop.Cart.{name} | * | * | #1 | {} | x\n", day(7))).collect::<String>());
    let ran = quarantine(&sandbox, &["list"]);
    let trends: Vec<_> = ran.out.split("\n\n").map(|entry| entry.lines().last().unwrap().trim()).collect();
    let expected = [
        "recovering: passed 11 of 12 (91%)",
        "still flaky: passed 9 of 12 (75%)",
        "broken for good: passed 6 of 12 (50%)",
        "no longer running: passed 1 of 2 (50%)",
        "no recent run, or no failure, on record",
    ];
    assert_eq!(trends, expected);
}

#[test]
fn a_near_miss_is_pointed_out_and_renewing_never_shortens() {
    let sandbox = Sandbox::new();
    sandbox.write(LIST, format!("shop.Cart.adds | linux | v1-0123456789ab | #1 | {} | shared port\n", day(60)));
    let gate = |cell| sandbox.run(&["gate", sandbox.write("r.xml", failing()), "--cell", cell]).out;
    assert!(gate("windows").contains("line 1 of the quarantine list has this test, but for other cells"));
    assert!(gate("linux").contains("it has failed in another way"));

    assert_eq!(sandbox.run(&["quarantine", "renew", "shop.Cart.adds"]).code, 2);
    assert!(sandbox.read(LIST).contains(&day(60)));
}

#[test]
fn the_list_is_found_from_a_folder_inside_its_repository() {
    let sandbox = listing();
    sandbox.write("cart/tests/.flakeward/local/history.db", "");
    let is_found = || {
        String::from_utf8(
            sandbox.command(&["quarantine", "list"]).current_dir(sandbox.path("cart/tests")).output().unwrap().stdout,
        )
        .unwrap()
        .contains("shop.Cart.adds")
    };
    assert!(!is_found(), "outside a repository, the folders above may be anyone's");
    sandbox.write(".git/HEAD", "");
    assert!(is_found());
    sandbox.write("cart/.flakeward/config.toml", "");
    assert!(!is_found(), "a project inside the repository keeps its own settings");
}

#[test]
fn line_ends_of_any_kind_separate_entries() {
    let sandbox = Sandbox::new();
    for end in ["\n", "\r\n", "\r"] {
        sandbox.write(
            LIST,
            format!(
                "# ours{end}shop.Tax.rounds | * | * | #1 | {0} | a{end}shop.Cart.adds | * | * | #2 | {0} | b{end}",
                day(3)
            ),
        );
        assert!(is_excused(&sandbox, &failing()), "{end:?}");
    }
}

#[test]
fn a_failure_with_neither_words_nor_place_gets_no_fingerprint_to_list() {
    let sandbox = Sandbox::new();
    let blind =
        |failure| format!("<testsuite><testcase classname='shop.Cart' name='adds'>{failure}</testcase></testsuite>");
    for report in [
        "<failure type='AssertionError'/>",
        "<failure message='Failed'/>",
        "<failure>exited with error code 1</failure>",
    ]
    .map(blind)
    {
        let failure = &sandbox.run(&["gate", sandbox.write("seen.xml", &report), "--format", "json"]).failures()[0];
        assert!(failure["entry"].as_str().unwrap().starts_with("shop.Cart.adds | * | * | "), "{failure}");
        sandbox.write(
            LIST,
            format!("shop.Cart.adds | * | {} | #1 | {} |", failure["fingerprint"].as_str().unwrap(), day(3)),
        );
        assert!(!is_excused(&sandbox, &report));
    }
}

#[test]
fn part_of_a_name_and_a_ticket_are_enough() {
    for keep in [&["gate", "seen.xml", "--evidence", "flakeward-evidence"][..], &["ingest", "seen.xml"]] {
        let sandbox = Sandbox::new();
        sandbox.write("seen.xml", junit(&[("addsOne", "port in use"), ("addsTwo", "wrong total")]));
        assert!(quarantine(&sandbox, &["add", "one", "--ticket", "#1"]).err.contains("--from"));
        sandbox.run(keep);
        let lists_both = |ran: Ran| ran.code == 2 && ran.err.contains("shop.Cart.addsOne\n  shop.Cart.addsTwo");
        assert!(lists_both(quarantine(&sandbox, &["add", "adds", "--ticket", "#1"])));
        assert_eq!(quarantine(&sandbox, &["add", "ONE", "--ticket", "#1"]).code, 0);
        assert_eq!(quarantine(&sandbox, &["add", "two", "--ticket", "#2"]).code, 0);
        assert!(is_excused(&sandbox, &sandbox.read("seen.xml")));

        assert!(lists_both(quarantine(&sandbox, &["release", "adds"])));
        assert!(quarantine(&sandbox, &["release", "two"]).out.contains("addsTwo"));
        assert!(quarantine(&sandbox, &["release", "#1"]).out.contains("addsOne"));
        assert!(!sandbox.read(LIST).contains("adds"));
    }
}

#[test]
fn an_entry_of_version_1_covers_its_node_test() {
    let sandbox = Sandbox::new();
    let report = crate::support::fixture("jobs/node/skip/report-0.xml");
    sandbox.write(LIST, format!("test.adds ($1) | * | v1-b486b6753164 | #1 | {} |", day(7)));
    assert_ne!(sandbox.run(&["gate", &report, "--format", "json"]).failures()[0]["rule"], "not-listed");
}
