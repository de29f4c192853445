//! Commands in comments.

use super::assert_has;
use super::fake::BOT;
use super::shop::*;

#[test]
pub fn only_a_writer_is_obeyed_and_only_once() {
    let shop = Shop::settled(&[]);
    let pull = shop.open_pull("change", &[]);
    let run = shop.pipeline("change", &[Job::fails(WRONG)]);
    shop.triage(run);
    assert_has(&shop.say("author", pull, "/flakeward accept mine"), &["only people with write access", "| Command |"]);
    assert_has(&shop.say("author", pull, "/flakeward"), &["| Command |"]);
    for (by, text) in [(BOT, "/flakeward accept robot"), ("maintainer", "> /flakeward accept mine\n\nNo.")] {
        assert_eq!(shop.say(by, pull, text), "");
    }
    assert_eq!(shop.check(), "failure");

    assert_has(&shop.say("maintainer", pull, "/flakeward accept the vendor is down"), &["Accepted 1 failure"]);
    assert_eq!(shop.check(), "success");
    assert_has(&shop.verdict_on(pull), &["accepted by maintainer: the vendor is down"]);
    let id = shop.state().comments.iter().rfind(|it| it["user"]["login"] == "maintainer").unwrap()["id"].to_string();
    let writes = shop.writes();
    shop.worker(&["reply", "--comment", &id]);
    assert_eq!(shop.writes(), writes);

    // It is on the record for this commit and this failure, and for no other.
    assert_eq!(rule(&shop.triage(run)), "accepted");
    let queue = format!("gh-readonly-queue/main/pr-{pull}-0123abc");
    shop.commit(&queue, &[]);
    let queued = shop.pipeline(&queue, &[Job::fails(WRONG)]);
    shop.state().run(queued)["event"] = "merge_group".into();
    assert_eq!(rule(&shop.triage(queued)), "accepted");
    assert_eq!(shop.test("change", Job::fails(PORT)).code, 1);
    shop.commit("change", &[]);
    assert_eq!(shop.test("change", Job::fails(WRONG)).code, 1);
}

#[test]
fn accepting_clears_neither_a_problem_nor_a_later_push() {
    let shop = Shop::settled(&[]);
    let pull = shop.open_pull("change", &[]);
    shop.triage(shop.pipeline("change", &[Job::fails(WRONG), Job::without_evidence().named("other")]));
    assert_has(&shop.say("maintainer", pull, "/flakeward accept all of it"), &["The check stays red"]);
    assert_eq!(shop.check(), "failure");

    let early = shop.state().add_comment("maintainer", pull, "/flakeward accept what I saw");
    shop.commit("change", &[]);
    shop.test("change", Job::fails(BUG));
    assert_has(&shop.worker(&["reply", "--comment", &early.to_string()]).out, &["Nothing was done"]);
    assert_eq!(shop.check(), "failure");
}

#[test]
fn accepting_does_not_reach_an_attempt_that_ended_after_the_comment() {
    let shop = Shop::settled(&[]);
    let pull = shop.open_pull("change", &[]);
    let run = shop.pipeline("change", &[Job::fails(PORT)]);
    shop.triage(run);
    let early = shop.state().add_comment("maintainer", pull, "/flakeward accept only the port");
    shop.rerun(run, &[Job::fails(BUG)]);
    assert_has(&shop.worker(&["reply", "--comment", &early.to_string()]).out, &["ended after your comment"]);
    assert_eq!((shop.triage(run).code, shop.check()), (1, "failure".into()));
    assert_has(&shop.say("maintainer", pull, "/flakeward accept both"), &["Accepted 2 failures"]);
}

#[test]
fn a_label_replaces_the_verdict_but_is_no_proof() {
    let shop = Shop::settled(&[]);
    let pull = shop.open_pull("change", &[]);
    let run = shop.pipeline("change", &[Job::tests(&[report(&[("adds", BUG), ("totals", PORT)])])]);
    shop.triage(run);
    assert_has(&shop.say("owner", pull, "/flakeward label AsyncTiming"), &["add the test that you mean"]);
    assert_has(&shop.say("owner", pull, "/flakeward label AsyncTiming adds"), &["as AsyncTiming"]);

    let ran = shop.triage(run);
    let json = ran.json();
    let labelled = json["incidents"].as_array().unwrap().iter().find(|it| it["verdict"]["source"] == "person").unwrap();
    assert_eq!([&labelled["verdict"]["cause"], &labelled["failures"][0]["rule"]], ["AsyncTiming", "new-failure"]);

    assert_eq!(shop.worker(&["history", "--db", "copy.db"]).code, 0);
    let golden = shop.sandbox.run(&["golden", "export", "--db", "copy.db"]);
    assert_has(&golden.out, &[r#""labelled_by":"owner""#, r#""label":"AsyncTiming""#, "new Server(8080)"]);
}

#[test]
pub fn an_entry_is_proposed_renewed_released_and_withdrawn() {
    let shop = Shop::settled(&[]);
    let pull = shop.open_pull("change", &[]);
    shop.test("change", Job::fails(WRONG));
    assert_has(
        &shop.say("owner", pull, "/flakeward quarantine"),
        &["is proposed in #3", "| linux | v2-", "| #2 | 2027-01-14"],
    );
    assert_eq!(shop.check(), "failure", "a proposal excuses nothing");
    shop.merge_the_list();

    let (issue, _) = shop.the_issue();
    shop.pass_days(10);
    shop.say("owner", issue, "/flakeward renew");
    assert_eq!(shop.read(LIST_BRANCH, LIST).matches("2027-01-").count(), 1);
    assert_has(&shop.read(LIST_BRANCH, LIST), &["2027-01-24"]);
    assert_has(&shop.say("owner", pull, "/flakeward release shop.Other.test"), &["no entry"]);
    shop.say("owner", pull, "/flakeward release shop.CartTest.adds");
    shop.merge_the_list();
    assert!(!shop.read("main", LIST).contains("CartTest"));

    shop.say("owner", issue, "/flakeward quarantine");
    assert!(shop.rolling_pull().is_some());
    shop.say("owner", issue, "/flakeward not-flaky");
    assert_eq!(shop.rolling_pull(), None);
    assert_eq!(rule(&shop.on_main(Job::tests(&[report(&[("adds", WRONG)]), report(&[])]))), "product-bug");
}
