//! What people read, and what must never be in it.

use itertools::Itertools;

use super::*;

#[test]
fn thousands_of_failures_fit_on_two_screens() {
    let word = |number: usize| {
        format!("{:x}", number * 2_654_435_761).bytes().map(|digit| (digit % 26 + b'a') as char).collect::<String>()
    };
    let tests = (1..=1000)
        .map(|n| (format!("shop.{}.t", word(n)), format!("{} {}", word(n % 300 + 2000), word(n % 300 + 3000))))
        .collect_vec();
    let sandbox = Sandbox::new();
    let path =
        sandbox.write("r.xml", report(&tests.iter().map(|(id, trace)| (id.as_str(), trace.as_str())).collect_vec()));
    let ran = sandbox.run(&["triage", path]);
    assert!(ran.out.starts_with("RED  1000 failures in") && ran.out.lines().count() < 80, "{}", ran.out);
    assert!(!ran.out.contains('\u{1b}'), "colour is for terminals");
}

#[test]
fn secrets_are_not_printed_or_stored() {
    let secrets = ["ghp_Zk81QpLmW3xYv9Tb2NcR5dHs0JfG4aq7", "hunter2hunter2", "from-the-environment", "in-the-source"];
    let mut sandbox = Sandbox::new();
    sandbox.set_env("DEPLOY_TOKEN", secrets[2]);
    sandbox.write(
        "src/shop/CartTest.java",
        "package shop;\nclass CartTest { @Test void adds() { String password = \"in-the-source\"; } }",
    );
    let leak =
        format!("shop.ApiException: {} at https://ci:{}@git.example with {}", secrets[0], secrets[1], secrets[2]);
    let tests = report(&[("shop.CartTest.adds", &leak), ("shop.LoginTest.works[from-the-environment]", CLASH)]);

    let printed =
        [triage(&sandbox, &tests, &[]), sandbox.run(&["explain", "adds"])].map(|ran| ran.out + &ran.err).concat();
    let stored =
        String::from_utf8_lossy(&std::fs::read(sandbox.path(".flakeward/local/history.db")).unwrap()).into_owned();
    for text in [printed, stored] {
        assert!(text.contains("git.example") && text.contains("String password"));
        assert_eq!(secrets.iter().find(|secret| text.contains(**secret)), None);
    }
}

#[test]
fn a_tests_text_issues_no_command_in_any_format() {
    let hostile = "x ##[add-mask]y ###vso[task.complete]\n::stop-commands::z\n```\n@team <img src=x>";
    let sandbox = Sandbox::new();
    let tests = passed_on_retry(&report(&[("::error::shop.##[group]adds", hostile)]));
    for format in ["text", "markdown", "json"] {
        let flags = ["--format", format];
        for ran in [triage(&sandbox, &tests, &flags), sandbox.run(&[&["explain", "adds"], &flags[..]].concat())] {
            assert!(ran.out.contains("add-mask"), "{ran:#?}");
            let obeyed =
                |line: &&str| line.contains("##[") || line.contains("##vso[") || line.trim_start().starts_with("::");
            assert_eq!(ran.out.lines().find(obeyed), None);
        }
    }
    assert_eq!(triage(&sandbox, &tests, &[]).failures()[0]["trace"], hostile);
}

#[test]
fn evidence_keeps_the_root_cause_of_a_huge_trace_within_its_budget() {
    let frames = (0..3000)
        .map(|n| format!("\tat shop.Deep.f{n}(Deep.java:1)\n\tat org.junit.Runner.run(Runner.java:1)\n"))
        .join("");
    let trace = format!(
        "shop.ApiException: {}\n{frames}Caused by: java.io.EOFException: the end\n\tat shop.Db.get(Db.java:4)",
        "lorem ".repeat(900)
    );
    let sandbox = with_history(&".".repeat(25));
    triage(&sandbox, &cart(&trace), &[]);
    let evidence =
        &sandbox.run(&["explain", "shop.CartTest.adds", "--format", "json"]).json()["failures"][0]["evidence"];
    let [trace, history] = ["trace", "history"].map(|field| evidence[field].as_str().unwrap());
    assert!(
        trace.contains("EOFException: the end") && trace.contains("shop.Db.get") && !trace.contains("org.junit"),
        "{trace}"
    );
    assert_eq!((trace.lines().count(), history.lines().count()), (40, 20));
    assert!(evidence.to_string().len() < 13_000);
}

#[test]
fn explain_says_which_test_it_needs() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run(&["explain", "adds"]).err.contains("there is no history"));
    triage(&sandbox, &report(&[("shop.CartTest.adds", CLASH), ("shop.CartTest.addsTwice", CLASH)]), &[]);
    assert!(sandbox.run(&["explain", "ADDS"]).err.contains("fits 2 tests"));
    assert!(sandbox.run(&["explain", "pays"]).err.contains("no test like pays"));
    let ran = sandbox.run(&["explain", "shop.CartTest.adds"]);
    assert!(ran.out.contains("by the rule no-proof") && ran.out.contains("source was not found"), "{ran:#?}");
}
