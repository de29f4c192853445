//! The pages as text. `browser` uses them as a person would.

use std::collections::BTreeSet;

use super::Ends::{Failing, Flaky, Passing};
use super::harness::{Database, Server};
use super::{PORT_CLASH, WRONG_TOTAL, cart, days_ahead, hours_ago, junit};

on_both!(every_link_leads_to_a_page_where_text_stays_text, a_label_goes_into_the_golden_set_and_can_be_taken_back);

const FORM: &str = "application/x-www-form-urlencoded";

fn every_link_leads_to_a_page_where_text_stays_text(database: Database) {
    let sandbox = database.sandbox();
    let server = Server::start(&sandbox, &[]);
    let markup = Failing(["MarkupError", "<img src=x onerror=\"alert(1)\">"]);
    let report = junit(&[("shop.Odd.&lt;img src=x&gt; a/b?c#d", markup), ("shop.CartTest.adds", Flaky(PORT_CLASH))]);
    server.upload("repository=acme/shop&run=%3Cimg%20src/1&cell=%3Cimg%20src&branch=%22%3E%3Cimg%20src", report);
    server.result("%3Cimg%20src%2F1?repository=acme/shop");

    let links = regex::Regex::new(r#"href="(/[^"]*)""#).unwrap();
    let (mut seen, mut waiting) = (BTreeSet::new(), vec!["/".to_owned(), "/search?q=%22%3E%3Cimg%20src".into()]);
    while let Some(path) = waiting.pop() {
        let page = server.get(&path);
        assert!(page.status == 200 && !page.text.contains("<img src"), "{path}: {page:#?}");
        assert!(page.headers["content-security-policy"].to_str().unwrap().starts_with("default-src 'none'"));
        let found = links.captures_iter(&page.text).map(|link| link[1].replace("&#38;", "&"));
        waiting.extend(found.filter(|link| seen.insert(link.clone())));
    }
    for kind in ["/incidents/inc-", "/test?id=shop.Odd", "/runs/", "/quarantine"] {
        assert!(seen.iter().any(|link| link.starts_with(kind) && link.ends_with("=acme/shop")), "{kind} in {seen:#?}");
    }
}

fn a_label_goes_into_the_golden_set_and_can_be_taken_back(database: Database) {
    let sandbox = database.sandbox();
    let server = Server::start(&sandbox, &[]);
    let asked = server.judged("1", cart(Failing(PORT_CLASH)))["incidents"][0]["failures"][0].clone();
    assert_eq!(asked["action"], "ask");
    let fingerprint = asked["fingerprint"].as_str().unwrap();
    server.get("/inbox").assert_says(200, "1 incident that the policy left");

    assert_eq!(server.post("/labels", FORM, format!("cause=ResourceCollision&shown=none:{fingerprint}")).status, 303);
    let case = sandbox.run(&["golden", "export"]).json();
    assert_eq!(
        [&case["label"], &case["labelled_by"], &case["test"]],
        ["ResourceCollision", "a dashboard user", "shop.CartTest.adds"]
    );
    server.get("/inbox").assert_says(200, "Nothing waits for a person");
    server.post("/labels", FORM, format!("cause=none&shown=ResourceCollision:{fingerprint}"));
    server.get("/inbox").assert_says(200, fingerprint);
    server.post("/labels", FORM, format!("cause=Gremlins&shown=none:{fingerprint}")).assert_says(400, "cause");
}

#[test]
fn a_local_history_is_shown_with_no_flags_and_no_uploads() {
    let sandbox = crate::support::Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    server.get("/").assert_says(200, "No runs in the last 90 days");

    let entry = |test, days| format!("shop.CartTest.{test} | * | * | SHOP-1 | {} | port\n", days_ahead(days));
    sandbox.write(".flakeward/quarantine.txt", entry("adds", 9) + &entry("gone", -1));
    let outcomes = [Failing(WRONG_TOTAL), Flaky(PORT_CLASH)].into_iter().chain([Passing; 10]);
    for (run, ends) in (0..).zip(outcomes) {
        let at = hours_ago(20 - run).to_string();
        sandbox.run(&["triage", sandbox.write("r.xml", cart(ends)), "--run", &run.to_string(), "--at", &at]);
    }
    server.page_with("/", "12 runs, 2 incidents");
    let quarantine = server.get("/quarantine").text;
    assert!(["days left", "expired", "recovering: passed 10 of 12"].iter().all(|text| quarantine.contains(text)));
    let grid = server.get("/test?id=shop.CartTest.adds").text;
    assert_eq!(
        ["passed", "flaky", "failed"].map(|outcome| grid.matches(&format!("<a class=\"{outcome}\"")).count()),
        [10, 1, 1]
    );
    server.get("/runs/0").assert_says(200, "AssertionFailedError");
    server.get("/inbox").assert_says(200, "Nothing waits for a person");
}

#[test]
fn a_label_does_not_change_what_a_recorded_run_was_decided_to_be() {
    let sandbox = crate::support::Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    sandbox.write(".flakeward/policy.toml", "[rate]\nignore_under = 0.9\nquarantine_under = 0.9");
    let triage = |run: &str, ends| {
        sandbox.run(&["triage", sandbox.write("r.xml", cart(ends)), "--run", run, "--format", "json"])
    };
    (0..5).for_each(|run| drop(triage(&run.to_string(), Passing)));
    let first = triage("5", Flaky(["OddError", "something odd"]));
    assert_eq!(first.code, 1);
    server.post(
        "/labels",
        FORM,
        format!("cause=AsyncTiming&shown=none:{}", first.failures()[0]["fingerprint"].as_str().unwrap()),
    );
    let page = server.get("/runs/5").text;
    for said in ["Red.", "its cause is unknown", "green</span> now", "Labelled AsyncTiming by"] {
        assert!(page.contains(said), "{said} in {page}");
    }
}

#[test]
fn a_label_under_an_older_fingerprint_is_shown_and_not_overruled_unseen() {
    let sandbox = Database::Sqlite.sandbox();
    let server = Server::start(&sandbox, &[]);
    let reports = flakeward::report::read_bytes("r.xml", cart(Failing(PORT_CLASH)).as_bytes());
    let part = flakeward::results::Part::new(
        Default::default(),
        &reports,
        vec![],
        false,
        &flakeward::mask::Masker::from_env(),
    );
    let (new, old) = (&part.failures[0].fingerprint, part.failures[0].aliases.last().unwrap());
    let case = serde_json::json!({ "id": old, "label": "ProductBug", "labelled_by": "QA", "message": "in use" });
    assert_eq!(sandbox.run(&["golden", "import", sandbox.write("cases.jsonl", case.to_string())]).code, 0);
    assert_eq!(server.judged("1", cart(Failing(PORT_CLASH)))["incidents"][0]["failures"][0]["rule"], "product-bug");

    server.get(&format!("/incidents/{new}")).assert_says(200, "labelled by QA");
    server.get("/test?id=shop.CartTest.adds").assert_says(200, &format!("{new}\">ProductBug</a>, labelled by QA"));
    assert!(!server.get("/runs/1").text.contains("Since then"));
    server
        .post("/labels", FORM, format!("cause=AsyncTiming&shown=none:{new}"))
        .assert_says(409, "Labelled ProductBug by QA");
}

#[test]
fn an_old_run_that_was_held_for_a_flake_has_red_time_and_a_line_that_holds_today() {
    let sandbox = Database::Sqlite.sandbox();
    let server = Server::start(&sandbox, &[]);
    for (run, hours, ends) in [("1", 490, Flaky(PORT_CLASH)), ("2", 480, Passing)] {
        server.upload(&format!("run={run}&branch=topic&at={}", hours_ago(hours)), cart(ends));
        assert_eq!(server.result(run).json()["green"], run == "2");
    }
    server.page_with("/", "Time to green: 10h");
    server.get("/tests").assert_says(200, ">10h<");
    // Midnight may pass.
    let (before, page, after) = (days_ahead(14), server.get("/runs/1").text, days_ahead(14));
    assert!([before, after].iter().any(|day| page.contains(&format!("ticket&#62; | {day} |"))), "{page}");
    server.get("/search?q=topic").assert_says(200, "/runs/2");
}
