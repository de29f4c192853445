//! The inbox, and labels.

use itertools::Itertools;

use super::driver::{ENTER, TAB};
use super::{Database, Team};
use crate::github::shop::{Job, LIST};
use crate::server::Ends::{self, Failing, Flaky, Passing};
use crate::server::{PORT_CLASH, days_ahead, hours_ago, junit};

in_browser!(
    a_label_covers_what_was_shown_and_appears_on_its_pages,
    enter_in_a_tick_box_gives_no_label,
    a_label_is_corrected_later_and_two_tabs_are_told_of_each_other,
    a_long_inbox_is_paged_filtered_and_rid_of_what_is_settled,
    made_up_parameters_give_no_notice,
);

/// One incident with three fingerprints, which waits in the inbox.
fn team_with_a_question(database: Database) -> Team {
    let team = Team::new(database, &[]);
    team.upload("run=a", junit(&["net.ATest.a", "net.BTest.b", "net.CTest.c"].map(|test| (test, Failing(PORT_CLASH)))));
    team.settle(2);
    team.open("/inbox", "1 incident that the policy left");
    team
}

fn labels(team: &Team) -> Vec<String> {
    let exported = team.sandbox.run(&["golden", "export", "--history-of", "acme/shop"]).out;
    let cases = exported.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    cases
        .map(|it| ["test", "label", "labelled_by"].map(|field| it[field].as_str().unwrap()).join(" "))
        .sorted()
        .collect()
}

fn a_label_covers_what_was_shown_and_appears_on_its_pages(database: Database) {
    let team = team_with_a_question(database);
    let browser = &team.browser;
    browser.tab_to("[name=name]");
    browser.press(&format!("QA{ENTER}"));
    browser.sees("Your name is remembered");
    browser.screenshot("inbox");
    assert_eq!(browser.texts(".ways li").len(), 3);
    browser.tab_to(".ways li:last-child input");
    browser.press(" 3");
    browser.sees("Saved 2 failures as ResourceCollision");
    assert_eq!(labels(&team), ["net.ATest.a ResourceCollision QA", "net.BTest.b ResourceCollision QA"]);
    assert_eq!(browser.texts(".ways li .muted"), ["net.CTest.c"]);

    browser.activate("article h2 a");
    browser.sees("ResourceCollision, labelled by QA for 2 of its 3 failures");
    assert_eq!(browser.evaluate("document.querySelectorAll(':checked').length"), 2);
    browser.tab_to(".ways li:last-child input");
    browser.press(" 3");
    browser.sees("Saved 3 failures");
    team.open("/test?id=net.CTest.c", "ResourceCollision, labelled by QA");
    team.open("/runs/a", "Labelled ResourceCollision by QA.");
    team.open("/inbox", "Nothing waits for a person");
}

fn enter_in_a_tick_box_gives_no_label(database: Database) {
    let team = team_with_a_question(database);
    let browser = &team.browser;
    // A second request can overtake the first, so ask the browser what it sent and not the server what it kept.
    browser.evaluate(
        "addEventListener('submit', it => sessionStorage.sent = (sessionStorage.sent ?? '') + it.submitter.value)",
    );
    browser.activate(".ways input");
    browser.press("3");
    assert_eq!(browser.evaluate("sessionStorage.sent"), "ResourceCollision");
    browser.sees("Saved 3 failures as ResourceCollision");
}

fn a_label_is_corrected_later_and_two_tabs_are_told_of_each_other(database: Database) {
    let team = team_with_a_question(database);
    let (browser, causes) = (&team.browser, || labels(&team).iter().map(|it| it.split(' ').nth(1).unwrap()).join(" "));
    let first_tab = browser.new_tab();
    team.open("/inbox", "1 incident");
    browser.press("j8");
    browser.sees("Saved 3 failures as ProductBug");
    browser.switch_to(first_tab);
    browser.activate("[data-key='2']");
    browser.sees("Not saved: the label changed after you opened the page");
    assert_eq!(browser.text("[role=alert]"), "Labelled ProductBug by a dashboard user.");
    assert_eq!(causes(), "ProductBug ProductBug ProductBug");
    browser.activate("[name=cause]");
    browser.sees("Saved 3 failures as AsyncTiming");

    browser.press("gl");
    browser.sees("3 labels");
    browser.screenshot("labels");
    for (row, typed, notice) in
        [(1, "Resource", "Saved 1 failure as ResourceCollision"), (3, "no label", "Took back 1 label")]
    {
        browser.tab_to(&format!("tr:nth-child({row}) select"));
        browser.press(&format!("{typed}{TAB}{ENTER}"));
        browser.sees(notice);
    }
    assert_eq!(causes(), "ResourceCollision AsyncTiming");
}

fn a_long_inbox_is_paged_filtered_and_rid_of_what_is_settled(database: Database) {
    let team = Team::new(database, &[]);
    let word = |n: u8| String::from_utf8(vec![b'A' + n, b'a' + n, b'z' - n, b'a' + n]).unwrap();
    let (errors, tests) = (
        (0..26).map(|n| [format!("x.{}Error", word(n)), word(n).repeat(3)]).collect_vec(),
        (0..26).map(|n| format!("p.{}Test.t", word(n))).collect_vec(),
    );
    let report = |which: &[usize], ends: &dyn Fn([&str; 2]) -> Ends| {
        junit(&which.iter().map(|&n| (&*tests[n], ends(errors[n].each_ref().map(String::as_str)))).collect_vec())
    };
    team.upload(&format!("run=stale&branch=old&at={}", hours_ago(24 * 20)), report(&[0], &|error| Failing(error)));
    team.upload(
        &format!("run=a&branch=a&at={}", hours_ago(3)),
        report(&(1..25).collect_vec(), &|error| Failing(error)),
    );
    team.upload(&format!("run=b&branch=b&at={}", hours_ago(3)), report(&[25], &|error| Flaky(error)));
    team.settle(4);
    team.open("/inbox", "25 incidents that the policy left");

    // One is mended on its branch, one passes only on another, one is quarantined, and a flake merely passes.
    team.upload("run=c&branch=a", report(&[1], &|_| Passing));
    team.upload("run=d&branch=b", report(&[2, 25], &|_| Passing));
    team.shop.commit("main", &[(LIST, &format!("{} | * | * | #97 | {} | slow", tests[3], days_ahead(9)))]);
    team.run("main", Job::passes());
    team.settle(7);
    let browser = &team.browser;
    team.open("/inbox", "1 to 20 of 23");
    let mut seen = browser.texts(".ways .muted");
    browser.press("n");
    browser.sees("21 to 23 of 23");
    seen.extend(browser.texts(".ways .muted"));
    let waiting = (0..26).filter(|n| ![0, 1, 3].contains(n)).map(|n| tests[n].clone());
    assert_eq!(seen.into_iter().sorted().collect_vec(), waiting.collect_vec());

    team.open("/inbox?rule=only-this-change", "Filter");
    assert_eq!(browser.texts(".ways .muted"), [&*tests[25]]);
    browser.tab_to("main [name=q]");
    browser.press(&format!("{}{ENTER}", tests[7]));
    browser.sees("Nothing fits the filter");
    team.open(&format!("/inbox?q={}", tests[7]), "Filter");
    assert_eq!(browser.texts(".ways .muted"), [&*tests[7]]);
}

fn made_up_parameters_give_no_notice(database: Database) {
    let team = team_with_a_question(database);
    team.open("/inbox?labelled=v2-0123456789ab&cause=AsyncTiming&notice=Saved&flakeward_notice=Saved", "1 incident");
    assert!(team.browser.texts("[role=status]").is_empty() && !team.browser.text("body").contains("Saved"));
    team.browser.press("j2");
    team.browser.sees("Saved 3 failures");
    team.open("/inbox", "Nothing waits");
    assert!(team.browser.texts("[role=status]").is_empty());
}
