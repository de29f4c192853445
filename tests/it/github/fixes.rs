//! A flake from its nightly reproduction to the pull request that fixes it.

#![cfg(unix)]

use std::process::Command;

use serde_json::{Value, json};

use super::assert_has;
use super::shop::*;
use crate::support::Ran;

const SUITE: [&str; 7] = ["--format", "json", "--reports", "junit.xml", "--", "sh", "tests.sh"];
const SERVER: &str = "src/main/java/shop/Server.java";
const AGENT: &str = "sed -i.old s/8080/0/ src/test/java/shop/CartTest.java && rm src/test/java/shop/*.old";

/// A repository with an issue about `adds`, checked out in the sandbox. The test fails when `condition` holds, until
/// its port is changed.
fn with_an_issue(condition: &str) -> (Shop, u64) {
    let script = format!(
        "if grep -q throw {SERVER}; then cp caught.txt junit.xml; exit 1; fi
        if grep -q 8080 {SOURCE} && {condition}; then cp red.txt junit.xml; exit 1; fi; cp green.txt junit.xml"
    );
    let (red, caught, green) = (report(&[("adds", PORT)]), report(&[("adds", "java.lang.Error")]), report(&[]));
    let mut shop = Shop::settled(&[
        QUICK_TO_QUARANTINE,
        (SERVER, "package shop;\nclass Server {\n  void start() { bind(); }\n}\n"),
        ("tests.sh", &script),
        ("red.txt", &red),
        ("caught.txt", &caught),
        ("green.txt", &green),
    ]);
    shop.sandbox.set_env("TZ", "UTC");
    shop.on_main(Job::flakes());
    shop.merge_the_list();
    let url = shop.state().remote.url();
    for args in
        [&["init", "-q", "-b", "main"][..], &["fetch", "-q", &url, "main"], &["reset", "-q", "--hard", "FETCH_HEAD"]]
    {
        assert!(Command::new("git").args(args).current_dir(shop.sandbox.path("")).status().unwrap().success());
    }
    let issue = shop.the_issue().0;
    (shop, issue)
}

fn local(shop: &Shop, args: &str, more: &[&str]) -> Ran {
    let now = shop.state().tick().to_string();
    shop.sandbox.run(&[&args.split(' ').collect::<Vec<_>>(), more, &["--at", &now], &SUITE].concat())
}

fn edit(shop: &Shop, file: &str, change: impl FnOnce(&mut Value)) {
    let mut json = serde_json::from_str(&shop.sandbox.read(file)).unwrap();
    change(&mut json);
    shop.sandbox.write("edited.json", json.to_string());
}

#[test]
fn a_condition_reopens_an_issue_that_was_given_up_once() {
    let (shop, issue) = with_an_issue(r#"[ "$TZ" = Asia/Kathmandu ]"#);
    assert_eq!(local(&shop, "stress --runs 2 --vary tz --save series.json", &[]).code, 1);
    let closed_as = |reason| {
        shop.state().close(issue, reason);
        let ran = shop.worker(&["series", "series.json"]);
        assert_eq!(ran.code, 0, "{ran:?}");
        shop.state().issue(issue)["state"].clone()
    };
    assert_eq!(
        ["completed", "duplicate", "not_planned", "not_planned"].map(closed_as),
        ["closed", "closed", "open", "closed"]
    );
    assert_has(&shop.said_on(issue).join(""), &["5 of 5 runs", "TZ=Asia/Kathmandu sh tests.sh"]);

    assert_eq!(shop.worker(&["history", "--db", "copy.db"]).code, 0);
    let now = shop.state().tick().to_string();
    assert_has(&shop.sandbox.run(&["history", "adds", "--db", "copy.db", "--at", &now]).out, &["TZ=Asia/Kathmandu"]);

    let elsewhere = shop.commit("feature", &[("README", "new")]);
    for (field, value) in [("branch", "feature"), ("commit", &elsewhere)] {
        edit(&shop, "series.json", |json| json["run"][field] = value.into());
        assert_eq!(shop.worker(&["series", "edited.json"]).code, 2, "{field}");
    }
}

#[test]
fn a_proven_fix_becomes_one_pull_request() {
    let (shop, issue) = with_an_issue(r#"[ "$TZ" = Asia/Tokyo ]"#);
    assert_eq!(shop.worker(&["next-fix"]).out, "shop.CartTest.adds\n");
    let main = shop.state().remote.tip("main");
    let ran = local(&shop, "fix shop.CartTest.adds --under tz=Asia/Tokyo --save fix.json --pr --agent", &[AGENT]);
    assert_eq!(ran.code, 0, "{ran:?}");

    let (number, branch) = (ran.json()["pull_request"].as_u64().unwrap(), ran.json()["branch"].clone());
    let (pull, branch) = (shop.state().pull(number), branch.as_str().unwrap());
    assert_has(pull["body"].as_str().unwrap(), &["5 of 5 runs", "0 of 25 runs", &format!("For #{issue}.")]);
    assert_has(&shop.read(branch, SOURCE), &["Server(0)"]);
    assert!(shop.read("main", LIST).contains("adds") && !shop.read(branch, LIST).contains("adds"));
    assert_eq!(shop.state().remote.tip("main"), main);
    assert_eq!(shop.worker(&["next-fix"]).out, "");

    let writes = shop.writes();
    assert_eq!((shop.worker(&["propose", "fix.json"]).code, shop.writes()), (0, writes));

    // The job that pushes believes nothing that the agent's job hands it.
    shop.state().close(number, "not_planned");
    let tip = shop.state().remote.tip(branch);
    let elsewhere = shop.commit("feature", &[("README", "new")]);
    for (field, value, complaint) in [
        ("files", json!({ ".github/workflows/ci.yml": "on: push" }), "the CI's"),
        ("files", json!({ SOURCE: cart_test("Thread.sleep(9);") }), "sleep"),
        ("parent", json!(elsewhere), "is not on main"),
    ] {
        edit(&shop, "fix.json", |json| json[field] = value);
        assert_has(&shop.worker(&["propose", "edited.json"]).err, &[complaint]);
    }
    assert_eq!(shop.state().remote.tip(branch), tip);
    assert_eq!(shop.worker(&["propose", "fix.json"]).code, 0);
    assert_eq!(shop.writes(), writes + 1);
}
