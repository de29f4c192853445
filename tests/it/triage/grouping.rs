//! Incidents: within a run, across runs, and named by people.

use itertools::Itertools;

use super::*;

const KNOWN: &str = ".flakeward/known-failures.toml";

fn report_of(tests: &[(String, String)]) -> String {
    report(&tests.iter().map(|(id, trace)| (id.as_str(), trace.as_str())).collect_vec())
}

/// Each incident's id and size.
fn incidents(ran: &Ran) -> Vec<(String, usize)> {
    let size = |incident: &serde_json::Value| incident["failures"].as_array().unwrap().len();
    ran.json()["incidents"]
        .as_array()
        .unwrap()
        .iter()
        .map(|one| (one["id"].as_str().unwrap().into(), size(one)))
        .sorted()
        .collect()
}

fn sizes(ran: &Ran) -> Vec<usize> {
    incidents(ran).into_iter().map(|(_, size)| size).sorted().collect()
}

/// Tests with nothing in common but the error.
fn outage(error: &str) -> Vec<(String, String)> {
    let classes = ["Search", "Invoice", "Refund", "Login", "Shipping", "Review", "Coupon", "Export"];
    let names = ["ranksByRelevance", "rejectsExpiredCard", "sendsReceipt", "handlesUnicode", "survivesRestart"];
    let failure = |(class, name)| {
        let id = format!("shop.{class}Test.{name}");
        (
            id.clone(),
            format!(
                "{error}\n\tat shop.Llm.call(Llm.java:7)\n\tat shop.{class}Service.ask({class}Service.java:3)\n\tat {id}(T.java:1)"
            ),
        )
    };
    classes.into_iter().cartesian_product(names).map(failure).collect()
}

#[test]
fn one_outage_is_one_incident_and_the_regression_stands_alone() {
    let mut tests = outage("shop.ApiException: 429 rate_limit_exceeded");
    tests.push(("shop.InvoiceTest.adds".into(), WRONG_TOTAL.replace("Cart", "Invoice")));
    let forwards = triage(&Sandbox::new(), &report_of(&tests), &[]);
    assert_eq!(sizes(&forwards), [1, 40]);

    tests.reverse();
    assert_eq!(incidents(&triage(&Sandbox::new(), &report_of(&tests), &[])), incidents(&forwards));
}

#[test]
fn two_outages_on_the_same_classes_stay_apart() {
    let limited = outage("shop.ApiException: 429 rate_limit_exceeded").into_iter().step_by(2);
    let full = outage("java.io.IOException: No space left on device").into_iter().skip(1).step_by(2);
    let full = full.map(|(id, trace)| (id, trace.replace("Llm.call(Llm", "Disk.write(Disk")));
    assert_eq!(sizes(&triage(&Sandbox::new(), &report_of(&limited.chain(full).collect_vec()), &[])), [20, 20]);
}

#[test]
fn different_errors_in_one_class_stay_apart() {
    let other = WRONG_TOTAL.replace("adds", "addsTwice");
    let both = report(&[("shop.CartTest.adds", CLASH), ("shop.CartTest.addsTwice", &other)]);
    assert_eq!(sizes(&triage(&Sandbox::new(), &both, &[])), [1, 1]);
}

#[test]
fn a_new_failure_does_not_hide_in_an_old_incident() {
    let sandbox = with_history(".o.");
    let [beside, elsewhere] =
        ["CartTest.addsTwice", "OrderTest.pays"].map(|test| WRONG_TOTAL.replace("CartTest.adds", test));
    let tests = [
        ("shop.CartTest.adds", WRONG_TOTAL),
        ("shop.CartTest.addsTwice", &beside),
        ("shop.OrderTest.pays", &elsewhere),
    ];
    let ran = triage(&sandbox, &report(&tests), &[]);
    let new = ran.json()["incidents"]
        .as_array()
        .unwrap()
        .iter()
        .map(|incident| incident["new"] == true)
        .sorted()
        .collect_vec();
    assert_eq!(new, [false, true, true]);
}

#[test]
fn an_incident_keeps_its_id_when_it_strikes_another_test() {
    let sandbox = Sandbox::new();
    let first = triage(&sandbox, &cart(CLASH), &["--run", "first", "--at", &hours_ago(5)]);
    let elsewhere = CLASH.replace("CartTest.adds", "OrderTest.pays");
    let second = triage(&sandbox, &report(&[("shop.OrderTest.pays", &elsewhere)]), &[]);
    assert_ne!(first.failures()[0]["fingerprint"], second.failures()[0]["fingerprint"]);
    assert_eq!(incidents(&first), incidents(&second));
    assert_eq!(second.json()["incidents"][0]["seen"]["first"]["at"], hours_ago(5));
}

#[test]
fn a_pasted_trace_is_matched() {
    let sandbox = with_history(".x.");
    let matched = |trace: &str| sandbox.run(&["match", sandbox.write("pasted.txt", trace), "--format", "json"]).json();
    let exact = matched(&CLASH.replace("40123", "5000").replace('\n', "\r\n"));
    assert_eq!(
        (&exact["new"], &exact["similarity"], &exact["seen"]["first"]["commit"]),
        (&false.into(), &1.0.into(), &"c1".into())
    );
    assert_eq!(matched(&CLASH.replace("adds", "removes"))["incident"], exact["incident"]);
    assert_eq!(matched(WRONG_TOTAL)["new"], true);
    assert_eq!(sandbox.run(&["match"]).code, 2);
}

#[test]
fn a_known_failure_names_its_incident_and_excuses_nothing() {
    let sandbox = with_history("....");
    sandbox
        .write(KNOWN, "[[failure]]\ntext = 'ADDRESS already in use'\nticket = 'OPS-7'\nname = 'Runners share ports'");
    let ran = triage(&sandbox, &cart(CLASH), &[]);
    let incident = &ran.json()["incidents"][0];
    assert_eq!((&incident["title"], &incident["ticket"]), (&"Runners share ports".into(), &"OPS-7".into()));
    assert_eq!(decided(&ran), (1, "new-failure".into()));
    assert!(
        sandbox
            .run(&["history", incident["id"].as_str().unwrap(), "--at", NOW])
            .out
            .contains("Runners share ports (OPS-7)")
    );
}

#[test]
fn a_pattern_that_swallows_everything_is_refused_with_examples() {
    let errors = [
        "IOException: disk full",
        "SQLException: deadlock found",
        "ParseException: stray comma",
        "BindException: port taken",
    ];
    let errors = errors.into_iter().chain([
        "CastException: not a cart",
        "AuthException: bad login",
        "MathException: divided by zero",
    ]);
    let tests = errors.enumerate().map(|(n, error)| (format!("shop.T{n}.t"), format!("shop.{error}"))).collect_vec();
    let sandbox = Sandbox::new();
    sandbox.write(KNOWN, "[[failure]]\ntext = 'Exception'\nticket = 'OPS-7'");
    for ran in [triage(&sandbox, &report_of(&tests), &[]), sandbox.run(&["gate", "report.xml", "--format", "json"])] {
        let note = ran.json()["notes"][0].as_str().unwrap().to_owned();
        assert!(note.contains("refused: it matches 7 unrelated incidents, such as \""), "{note}");
        assert_eq!(sizes(&ran).len(), 7);
    }
}

#[test]
fn a_pattern_that_splits_a_fingerprint_leaves_each_incident_its_own_verdict() {
    let sandbox = Sandbox::new();
    sandbox.write(KNOWN, "[[failure]]\ntext = 'localhost:63790'\nticket = 'OPS-7'");
    sandbox.write(
        "t.py",
        "import time\ndef test_a():\n    time.sleep(0.1)\n    connect()\ndef test_b():\n    connect()\n",
    );
    let [a, b] = [54321, 63790].map(|port| format!("TimeoutError: timed out waiting for localhost:{port}"));
    let ran = triage(&sandbox, &passed_on_retry(&report(&[("t.test_a", &a), ("t.test_b", &b)])), &[]);
    assert!(ran.failures().iter().map(|failure| &failure["fingerprint"]).all_equal());
    let incidents = ran.json()["incidents"].as_array().unwrap().clone();
    let blame_a_sleep = incidents.iter().filter(|it| it["verdict"]["evidence"].as_str().unwrap().contains("sleeps"));
    assert_eq!((incidents.len(), blame_a_sleep.count()), (2, 1), "{}", ran.out);
}
