//! A run's page, and the buttons that act on the forge.

use flakeward::results::TrialFinding;
use itertools::Itertools;

use super::driver::{ENTER, TAB};
use super::{Database, Team, tried};
use crate::github::shop::{Job, LIST, LIST_BRANCH, PORT, WRONG, report};
use crate::server::Ends::{Failing, Flaky};
use crate::server::{PORT_CLASH, WRONG_TOTAL, cart, days_ahead, junit};

in_browser!(
    a_red_run_says_whose_fault_it_is_and_what_to_do,
    all_of_300_failures_are_paged_and_filtered,
    a_run_shows_its_decision_as_it_was_and_what_changed_since,
    buttons_quarantine_renew_and_release_through_the_forge,
    without_a_forge_there_are_lines_to_copy,
    a_run_is_read_on_a_phone,
);

fn a_red_run_says_whose_fault_it_is_and_what_to_do(database: Database) {
    let team = Team::new(database, &[]);
    team.shop.open_pull("change", &[]);
    let (run, browser) = (team.run("change", tried(WRONG, TrialFinding::Introduced, 20)), &team.browser);
    team.settle(2);
    team.open(&format!("/runs/{run}"), "Red. Probably this change's fault");
    browser.screenshot("run-red");
    assert!(browser.text(".answer").contains("Next: look at what changed, and fix it"));
    let failure = browser.text(".failure");
    for said in [
        "expected 2 but was 3",
        "your change: failed 20 of 20",
        "introduced",
        "0 of 20 on main",
        "@owner",
        "at shop.CartTest.adds",
    ] {
        assert!(failure.contains(said), "{said} in {failure}");
    }
    browser.activate("[data-copy]");
    browser.sees("Copied");
    browser.press("/");
    browser.paste();
    browser.sees("the same failure, or one like it");
}

fn all_of_300_failures_are_paged_and_filtered(database: Database) {
    let team = Team::new(database, &[]);
    let names = (0..300).map(|n| format!("shop.BigTest.case{n:03}")).collect_vec();
    let ends = |n: usize| if n.is_multiple_of(10) { Failing(PORT_CLASH) } else { Failing(WRONG_TOTAL) };
    team.upload("run=big", junit(&names.iter().enumerate().map(|(n, name)| (&**name, ends(n))).collect_vec()));
    team.settle(2);
    team.open("/runs/big", "300 failures");
    let (browser, mut seen) = (&team.browser, Vec::new());
    for first in (1..300).step_by(50) {
        browser.sees(&format!("{first} to {} of 300", first + 49));
        seen.extend(browser.texts(".failure a code"));
        browser.press("n");
    }
    assert_eq!(seen.into_iter().sorted().collect_vec(), names);

    browser.tab_to("main [name=q]");
    browser.press(&format!("ADDRESS in use{ENTER}"));
    browser.sees("30 failures");
    assert!(browser.texts(".failure a code").iter().all(|name| name.ends_with('0')));
    team.open("/runs/big?action=ignore", "No failure fits the filter");
}

fn a_run_shows_its_decision_as_it_was_and_what_changed_since(database: Database) {
    let team = Team::new(database, &[]);
    let pull = team.shop.open_pull("change", &[]);
    let (run, browser) = (team.run("change", Job::fails(WRONG)), &team.browser);
    let (page, accept) = (format!("/runs/{run}"), || {
        browser.tab_to("#accept [name=name]");
        browser.press(&format!("QA{TAB}the vendor is down{ENTER}"));
    });
    team.open(&page, "Red.");
    assert!(!browser.text("main").contains("Since then"));
    team.shop.rerun(run, &[Job::tests(&[report(&[("totals", PORT)])])]);
    team.deliver(run);
    accept();
    browser.sees("Nothing was accepted: the run has new results");
    assert_eq!(team.shop.check(), "failure");

    team.open(&page, "Red.");
    accept();
    browser.sees("Accepted 2 failures");
    assert_eq!(team.shop.check(), "success");
    assert!(team.shop.said_on(pull).last().unwrap().contains("QA, on the dashboard"));
    browser.activate("main [data-stop]");
    browser.sees("It is green now");
    browser.screenshot("run-accepted");
    assert!(
        browser.text("h1") == "Red. It may be this change's fault" && !browser.text(".failure .tag").contains("ignore")
    );
    assert!(browser.text("#since").contains("Accepted by QA, on the dashboard: the vendor is down"));

    browser.activate("h2 a");
    browser.sees("Label it");
    browser.press("jj8");
    browser.sees("Saved 1 failure as ProductBug");
    team.open(&page, "Labelled ProductBug by a dashboard user.");
    assert!(browser.text("h1").starts_with("Red."));
}

fn buttons_quarantine_renew_and_release_through_the_forge(database: Database) {
    let entry = |cells, ticket| format!("shop.OldTest.waits | {cells} | * | {ticket} | {} | slow\n", days_ahead(2));
    let team = Team::new(database, &[(LIST, &(entry("mac", "SHOP-412") + &entry("linux", "#97")))]);
    let (browser, pending, renewed) = (&team.browser, || team.shop.read(LIST_BRANCH, LIST), days_ahead(14));
    team.open("/quarantine", "2 of 2 need renewing");
    browser.screenshot("quarantine");
    assert_eq!(browser.link("SHOP-412"), "https://jira.example.invalid/browse/SHOP-412");
    assert!(browser.link("#97").ends_with("/acme/shop/issues/97"));

    browser.activate("tr:first-child [value=renew]");
    browser.sees("Renewal is proposed");
    let pull = team.shop.rolling_pull().unwrap();
    assert!(browser.link(&format!("#{pull}")).ends_with(&format!("/acme/shop/pull/{pull}")));
    team.open("/quarantine", "Release");
    browser.activate("tr:last-child [value=release]");
    browser.sees("Release is proposed");
    // Midnight may have passed.
    let is_renewed = [renewed, days_ahead(14)].iter().any(|day| pending().contains(&format!("SHOP-412 | {day}")));
    assert!(is_renewed && !pending().contains("#97"), "{}", pending());

    team.shop.open_pull("change", &[]);
    let run = team.run("change", Job::fails(PORT));
    team.open(&format!("/runs/{run}"), "Quarantine it all the same");
    browser.activate(".quarantining summary");
    browser.activate("[value=quarantine]");
    browser.sees("Quarantine is proposed");
    browser.screenshot("job");
    let added = pending().lines().find(|line| line.starts_with("shop.CartTest.adds")).unwrap().to_owned();
    assert!(
        added.contains("| v2-") && team.shop.issues().iter().any(|it| added.contains(&format!("#{} ", it["number"]))),
        "{added}"
    );
}

fn without_a_forge_there_are_lines_to_copy(database: Database) {
    let team = Team::new(database, &[]);
    let line = format!("shop.Odd.it's slow | * | * | https://tracker.example.invalid/7 | {} | slow", days_ahead(9));
    team.sandbox.write(LIST, line);
    team.server.upload("run=1&branch=topic&pull_request=4", cart(Flaky(PORT_CLASH)));
    team.server.result("1");
    let browser = &team.browser;
    team.open("/runs/1?repository=default", "/flakeward accept REASON");
    browser.screenshot("run-unconnected");
    assert!(browser.text(".quarantining pre").starts_with("shop.CartTest.adds | * | v2-"));
    assert_eq!(browser.texts("[name=order]"), [""; 0]);

    team.open("/quarantine?repository=default", "Renew or release");
    browser.activate("td summary");
    let commands = ["renew", "release"].map(|verb| format!("flakeward quarantine {verb} \"shop.Odd.it's slow\""));
    assert_eq!(browser.texts(".copy pre"), commands);
    browser.link("https://tracker.example.invalid/7");
}

fn a_run_is_read_on_a_phone(database: Database) {
    let entry = format!(
        "shop.CartTest.totals | * | * | https://tracker.example.invalid/browse/SHOP-412 | {} | slow",
        days_ahead(9)
    );
    let team = Team::new(database, &[(LIST, &entry)]);
    team.shop.open_pull("change", &[]);
    let (long_name, long_error) = ("aVeryLongName".repeat(12), format!("{WRONG} {}", "x".repeat(300)));
    let run = team.run("change", Job::tests(&[report(&[("adds", WRONG), (&long_name, &long_error)])]));
    team.settle(2);
    team.browser.become_a_phone();
    team.open(&format!("/runs/{run}"), "Next: look at what changed");
    team.browser.screenshot("run-phone");
    assert_eq!(
        team.browser.evaluate("document.querySelector('.answer').getBoundingClientRect().bottom < innerHeight"),
        true
    );
    for (keys, text) in [
        ("go", "Overview"),
        ("gr", "runs in 90 days"),
        ("gi", "look to have one cause"),
        ("gt", "cost most"),
        ("gw", "All tests"),
        ("gq", "SHOP-412"),
        ("ga", "goes into the golden set"),
        ("gl", "Nothing is labelled"),
        ("gj", "Everything has been handled"),
    ] {
        team.browser.press(keys);
        team.browser.sees(text);
        team.browser.screenshot(&format!("phone-{keys}"));
    }
}
