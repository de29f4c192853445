//! Questions about the history: search, rankings, an incident's start, and a lead's figures.

use flakeward::results::TrialFinding;
use itertools::Itertools;

use super::driver::{ENTER, TAB};
use super::{Database, Team, tried};
use crate::github::shop::{Job, PORT, WRONG, report};
use crate::server::Ends::{Failing, Flaky, Passing};
use crate::server::harness::{TOKEN, eventually};
use crate::server::webhooks::wait_until_handled;
use crate::server::{PORT_CLASH, WRONG_TOTAL, cart, hours_ago, junit};
use crate::support::Sandbox;

in_browser!(
    a_pasted_trace_finds_its_incident_and_owner_in_any_repository,
    tests_are_ranked_by_cost_by_period_and_owner,
    an_incident_shows_its_first_failure,
    namesakes_are_told_apart,
    time_to_green_is_a_figure_or_no_data,
);

/// Uploads as a CI job does, from a working copy with these owners.
fn upload_from_a_job(team: &Team, owners: &str, flags: &[&str], report: String) {
    let mut job = Sandbox::new();
    job.set_env("FLAKEWARD_SERVER", &team.server.url);
    job.set_env("FLAKEWARD_TOKEN", TOKEN);
    job.write("CODEOWNERS", owners);
    let report = report.replace("<testcase ", "<testcase file=\"src/test/Test.java\" ");
    let ran = job.run(&[&["upload", job.write("r.xml", report), "--wait", "--branch", "main"], flags].concat());
    assert!(ran.code < 2, "{ran:?}");
}

fn a_pasted_trace_finds_its_incident_and_owner_in_any_repository(database: Database) {
    let team = Team::new(database, &[]);
    upload_from_a_job(&team, "/src/test/ @acme/web", &["--repository", "acme/web"], cart(Failing(PORT_CLASH)));
    let browser = &team.browser;
    let search = |text: &str| {
        team.open("/search?repository=acme/shop", "Paste a failure");
        browser.tab_to("textarea");
        browser.press(&format!("{}{TAB}{ENTER}", text.replace('\n', ENTER)));
    };
    search("java.lang.IllegalStateException: the basket is closed\n  at shop.Basket.add(Basket.java:9)");
    browser.sees("Nothing like this has failed");
    search(
        "java.net.BindException: Address already in use: localhost:51877\n  at shop.CartTest.adds(CartTest.java:44)",
    );
    browser.sees("In acme/web. Owned by @acme/web.");
    browser.screenshot("search");
    browser.press(&format!("j{ENTER}"));
    browser.sees("Began");
    assert!(browser.text("h1").contains("BindException") && browser.text("header summary") == "acme/web");
}

fn tests_are_ranked_by_cost_by_period_and_owner(database: Database) {
    let team = Team::new(database, &[]);
    // Each was red until the next run: for 20 hours three weeks ago, and for 3 hours yesterday.
    for (test, owners, red, green) in [("old.SlowTest.a", "* @old", 500, 480), ("new.QuickTest.b", "* @new", 30, 27)] {
        for (hours, ends) in [(red, Failing(WRONG_TOTAL)), (green, Passing)] {
            let flags =
                ["--repository", "acme/shop", "--run", &hours.to_string(), "--at", &hours_ago(hours).to_string()];
            upload_from_a_job(&team, owners, &flags, junit(&[(test, ends)]));
        }
    }
    team.shop.open_pull("change", &[]);
    team.run("change", tried(PORT, TrialFinding::Flaky, 0));
    team.settle(6);

    let browser = &team.browser;
    let rows = || browser.texts("tbody tr").iter().map(|row| row.split_whitespace().join(" ")).collect_vec();
    team.open("/tests", "In the last 30 days");
    browser.screenshot("tests");
    let expected = [
        "old.SlowTest.a @old 20h 0 1 0",
        "new.QuickTest.b @new 3h 0 1 0",
        "shop.CartTest.adds @owner @left @acme/cart none 1.5 1 1",
    ];
    assert!(
        rows().len() == 3 && rows().iter().zip(expected).all(|(row, start)| row.starts_with(start)),
        "{:#?}",
        rows()
    );
    browser.activate(".periods a");
    browser.sees("In the last 7 days");
    assert_eq!(browser.texts("tbody code"), ["new.QuickTest.b", "shop.CartTest.adds"]);
    browser.tab_to("[name=owner]");
    browser.press(&format!("@new{TAB}{ENTER}"));
    eventually(|| (browser.texts("tbody code") == ["new.QuickTest.b"]).then_some(()));

    team.open("/owners?days=14", "The last 14 days against the 14 before");
    browser.screenshot("owners");
    for row in [
        "All tests 1 against 0 1.5 against 0 3h against 20h better 0 against 0",
        "@old 0 against 0 0 against 0 none against 20h better 0 against 0",
        "@new 0 against 0 0 against 0 3h against none worse 0 against 0",
        "@acme/cart 1 against 0 1.5 against 0 none against none 0 against 0",
    ] {
        assert!(rows().iter().any(|it| it == row), "{row} in {:#?}", rows());
    }
}

fn an_incident_shows_its_first_failure(database: Database) {
    let team = Team::new(database, &[]);
    let first = "c0ffee1234567890c0ffee1234567890c0ffee12";
    for (cell, ends) in [("linux", Passing), ("mac", Failing(PORT_CLASH)), ("windows", Failing(PORT_CLASH))] {
        team.upload(&format!("run=first&cell={cell}&commit={first}&at={}", hours_ago(24 * 200)), cart(ends));
    }
    wait_until_handled(&team.server);
    team.upload("run=latest&cell=linux&commit=abcdef1", cart(Failing(PORT_CLASH)));
    team.settle(2);
    team.browser.press("gi");
    team.browser.sees("1 incident in 90 days");
    team.browser.press(&format!("j{ENTER}"));
    team.browser.sees("Began");
    let began = team.browser.text("#began");
    assert!(began.contains("shop.CartTest.adds, in mac, windows") && began.contains("on main"), "{began}");
    assert!(team.browser.link(flakeward::text::short_commit(first)).ends_with(&format!("/acme/shop/commit/{first}")));
    team.browser.press(&format!("j{ENTER}"));
    team.browser.sees("Run first on main");
}

fn namesakes_are_told_apart(database: Database) {
    let team = Team::new(database, &[]);
    let in_suite = |suite: &str, ends| cart(ends).replace("name=\"shop\"", &format!("name=\"{suite}\""));
    team.upload("run=a", in_suite("unit", Failing(WRONG_TOTAL)) + &in_suite("integration", Flaky(PORT_CLASH)));
    team.settle(2);
    let browser = &team.browser;
    for page in ["/runs/a", "/tests", "/search?q=adds", "/test?id=shop.CartTest.adds"] {
        team.open(page, "shop.CartTest.adds in unit");
        browser.sees("shop.CartTest.adds in integration");
    }
    let mut pages = Vec::new();
    for keys in ["j", "jj"] {
        team.open("/test?id=shop.CartTest.adds", "2 tests have this name");
        browser.press(&format!("{keys}{ENTER}"));
        browser.sees("Not to be taken for");
        pages.push((
            browser.text("#place"),
            browser.texts(".grid a.flaky").len(),
            browser.texts(".grid a.failed").len(),
        ));
    }
    browser.screenshot("test");
    assert_eq!(pages, [("integration".into(), 1, 0), ("unit".into(), 0, 1)]);
}

fn time_to_green_is_a_figure_or_no_data(database: Database) {
    let team = Team::new(database, &[]);
    // Its failure and its pass are recorded at once.
    team.upload("run=a&branch=topic", cart(Failing(PORT_CLASH)));
    team.upload(&format!("run=a&branch=topic&attempt=2&at={}", hours_ago(1)), cart(Passing));
    team.shop.open_pull("change", &[]);
    team.run("change", Job::tests(&[report(&[("adds", WRONG)])]));
    team.settle(3);
    team.open("/", "Time to green: no data");
    assert!(team.browser.text(".figures").contains("no earlier runs"));
    team.upload(&format!("run=b&branch=other&at={}", hours_ago(9)), cart(Failing(WRONG_TOTAL)));
    team.upload(&format!("run=c&branch=other&at={}", hours_ago(4)), cart(Passing));
    team.settle(5);
    team.open("/", "Time to green: 5h");
}

/// Twelve made-up weeks of a shop: a flake in one cell that was mended, a steady one, a breakage, and two newcomers.
fn fill(team: &Team) {
    let timeout = ["java.util.concurrent.TimeoutException", "Timed out after 5000 ms waiting for the order's e-mail"];
    let network = ["java.net.UnknownHostException", "rates.example.com: Name or service not known"];
    let clock = ["org.opentest4j.AssertionFailedError", "expected: <2026-03-01> but was: <2026-02-28>"];
    for run in 0..84 {
        for cell in ["linux-jdk21", "linux-aarch64"] {
            let when = |strikes: bool, ends| if strikes { ends } else { Passing };
            let is_arm = cell.ends_with("64");
            let report = junit(&[
                ("shop.CartTest.addsAnItem", when(is_arm && run % 3 != 1 && run < 58, Flaky(PORT_CLASH))),
                ("shop.OrderTest.sendsConfirmation", when((run + i64::from(is_arm) * 3) % 9 == 0, Flaky(timeout))),
                (
                    "shop.PriceTest.appliesDiscount",
                    when(matches!(run, 11 | 12 | 30 | 44..=46 | 66), Failing(WRONG_TOTAL)),
                ),
                ("shop.RatesTest.convertsEuros", when(!is_arm && matches!(run, 79 | 82), Failing(network))),
                ("shop.InvoiceTest.isDueNextMonth", when(run == 81, Flaky(clock))),
            ]);
            let at = hours_ago((83 - run) * 24 + 1 + run * 7 % 11);
            let query = format!("run={}&cell={cell}&commit={:x}&at={at}", 4100 + run, 0x3fa9_c2d0_7b11 * (run + 7));
            team.upload(&query, report);
        }
    }
    team.settle(85);
}

/// Its screenshot of the front page is the one in the manual.
#[test]
#[ignore = "needs Chromium and openssl"]
fn a_lead_looks_round_by_keyboard() {
    let team = Team::new(Database::Sqlite, &[]);
    let browser = &team.browser;
    team.open("/?repository=default", &format!("--server {}", team.server.url));
    fill(&team);
    for (branch, failures) in [("a", 0), ("b", 1), ("c", 0)] {
        team.shop.open_pull(branch, &[]);
        team.run(branch, tried(PORT, TrialFinding::Flaky, failures));
    }
    team.settle(88);
    team.open("/", "New this week");
    browser.screenshot("front");
    let figures = browser.texts(".figures strong");
    assert_eq!([&figures[0], &figures[1], &figures[3]], ["3", "4.5", "1"], "{figures:?}");

    browser.press(&format!("/timed OUT{ENTER}"));
    browser.sees("1 incident");
    browser.press(&format!("j{ENTER}"));
    browser.sees("AsyncTiming");
    browser.screenshot("incident");
    browser.activate("a[href^='/test?']");
    browser.sees("did not run");
    browser.activate(".grid a.flaky");
    browser.sees("flaky, 0 skipped");

    let background = "getComputedStyle(document.body).backgroundColor";
    let light = browser.evaluate(background);
    browser.activate("#theme");
    browser.press("ga");
    browser.sees("Nothing waits for a person");
    browser.screenshot("inbox-dark");
    assert_ne!(browser.evaluate(background), light);
    assert_eq!(browser.evaluate("performance.getEntriesByType('resource').length"), 0);
}
