//! The daily round.

use itertools::Itertools;

use super::assert_has;
use super::shop::*;

/// A repository whose flake is quarantined until 14 January, and that flake's issue.
fn quarantined() -> (Shop, u64) {
    let shop = Shop::settled(&[QUICK_TO_QUARANTINE]);
    shop.on_main(Job::flakes());
    shop.merge_the_list();
    let issue = shop.the_issue().0;
    (shop, issue)
}

/// Runs the round twice, and gives the one thing that it said on the issue.
#[track_caller]
fn notice(shop: &Shop, issue: u64) -> String {
    let before = shop.said_on(issue).len();
    for _ in 0..2 {
        let ran = shop.worker(&["sync"]);
        assert_eq!(ran.code, 0, "{ran:#?}");
    }
    shop.said_on(issue).into_iter().skip(before).exactly_one().unwrap()
}

#[test]
fn an_owner_hears_of_a_breakage_a_closed_ticket_and_the_end() {
    let (shop, issue) = quarantined();
    let first_bad = shop.commit("main", &[]);
    shop.test("main", Job::fails(PORT));
    for _ in 0..4 {
        assert_eq!(shop.on_main(Job::fails(PORT)).code, 0);
    }
    assert_has(&notice(&shop, issue), &["@owner: ", "no longer flaky but broken", &format!("/commit/{first_bad}")]);
    shop.state().close(issue, "completed");
    assert_has(&notice(&shop, issue), &["its ticket is closed"]);
    shop.pass_days(11);
    assert_has(&notice(&shop, issue), &["only until 14 Jan"]);
}

#[test]
fn a_recovered_test_is_proposed_for_release() {
    let (shop, issue) = quarantined();
    for _ in 0..10 {
        shop.on_main(Job::passes());
    }
    assert_has(&notice(&shop, issue), &["has recovered", "proposed in #3"]);
    assert!(!shop.read(LIST_BRANCH, LIST).contains("CartTest"));

    // A released entry never expires, so the flake's return is no lapsed quarantine.
    shop.merge_the_list();
    shop.on_main(Job::passes());
    shop.pass_days(20);
    assert_ne!(rule(&shop.on_main(Job::flakes())), "expired");
}

#[test]
fn there_is_one_digest_of_the_last_whole_week() {
    let shop = Shop::settled(&[(LIST, "shop.Tax.* | * | * | SHOP-4 | 2027-01-06 | tracked elsewhere")]);
    let run = shop.pipeline("main", &[Job::fails(PORT)]);
    shop.triage(run);
    shop.state().now += jiff::SignedDuration::from_hours(2);
    shop.rerun(run, &[Job::passes()]);
    shop.commit("main", &[(CONFIG, "observe = true")]);
    shop.triage(run);
    shop.pass_days(5);
    assert_has(&shop.worker(&["sync"]).out, &["28 Dec to 3 Jan"]);
    assert!(shop.issues().is_empty(), "an observer opens none");

    shop.commit("main", &[(CONFIG, "")]);
    shop.worker(&["sync"]);
    let expected =
        ["| 2 | 1 | 1 | 2h 5m | 1 | 2h 5m |", "BindException", "`shop.Tax.*` (`SHOP-4`) is quarantined only"];
    assert_has(&shop.the_issue().1, &expected);
    shop.pass_days(7);
    shop.worker(&["sync"]);
    assert_has(&shop.the_issue().1, &["4 Jan to 10 Jan", "No run was recorded"]);
}
