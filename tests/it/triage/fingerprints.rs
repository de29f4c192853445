//! Fingerprints and incidents in each language, on failures that real runners wrote.

use itertools::Itertools;

use super::*;
use crate::scripted::LIST;
use crate::support::fixture;

/// A copy of one of `tests/fixtures/causes`.
fn project(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.shell(&format!("cp -R '{}/.' .", fixture(&format!("causes/{name}"))));
    sandbox
}

#[test]
fn one_cause_is_one_incident_and_unrelated_assertions_stay_apart() {
    let causes = ["orders anaddress stock", "receipt invoice", "books food", "deposits", "job", "mail", "tags", "date"];
    for name in ["jest", "vitest", "go", "dotnet"] {
        let cause = |failure: &serde_json::Value| {
            let test = failure["test"].as_str().unwrap().to_lowercase().replace(' ', "");
            causes.iter().position(|words| words.split(' ').any(|word| test.contains(word))).unwrap()
        };
        let judged = project(name).run(&["gate", "report.xml", "--format", "json"]).json();
        let of_incident = |incident: &serde_json::Value| {
            incident["failures"].as_array().unwrap().iter().map(cause).unique().collect_vec()
        };
        let found = judged["incidents"].as_array().unwrap().iter().map(of_incident).sorted().collect_vec();
        assert_eq!(found, (0..causes.len()).map(|cause| vec![cause]).collect_vec(), "{name}");
    }
}

#[test]
fn a_regression_does_not_join_another_tests_assertion_from_an_earlier_run() {
    let sandbox = Sandbox::new();
    let failed =
        |got: u32| format!("AssertionError: expected {got} to be 100 // Object.is equality\n ❯ src/shop.test.ts:7:21");
    triage(&sandbox, &report(&[("shop.deposits", &failed(50))]), &["--run", "first", "--at", &hours_ago(1)]);
    assert_eq!(triage(&sandbox, &report(&[("shop.refunds", &failed(0))]), &[]).json()["incidents"][0]["new"], true);
}

#[test]
fn a_playwright_failure_is_the_same_whether_or_not_its_source_is_quoted() {
    let error =
        "Error: expect(locator).toHaveCount(expected) failed\n\nLocator:  locator('li')\nExpected: 2\nReceived: 0\n";
    let excerpt = "\n    > 19 |   await expect(page.locator('li')).toHaveCount(2);\n         |                  ^\n";
    let fingerprint = |excerpt| {
        triage(&Sandbox::new(), &cart(&format!("{error}{excerpt}    at /src/shop.spec.ts:19:45")), &[]).failures()[0]["fingerprint"].clone()
    };
    assert_eq!(fingerprint(""), fingerprint(excerpt));
}

/// Each file fails in the same words on its lines 4, 6 and 7. `@` in the trace stands for the line.
const SAME_WORDS: [(&str, &str, &str); 6] = [
    (
        "src/test/java/shop/CartTest.java",
        "class CartTest {\n void adds() {\n  assertThat(mail.sent())\n   .isTrue();\n  assertThat(cart.paid())\n   .isTrue();\n  assertThat(mail.sent())\n   .isTrue();\n }\n}",
        "java.lang.AssertionError: Expecting value to be true\n\tat shop.CartTest.adds(CartTest.java:@)",
    ),
    (
        "CartTest.kt",
        "class CartTest {\n fun adds() {\n\n  assertTrue(sent)\n\n  assertTrue(paid)\n  assertTrue(sent)\n }\n}",
        "java.lang.AssertionError\n\tat shop.CartTest.adds(CartTest.kt:@)",
    ),
    (
        "CartTest.cs",
        "class CartTest {\n void Adds() {\n\n  Assert.True(sent);\n\n  Assert.True(paid);\n  Assert.True(sent);\n }\n}",
        "Assert.True() Failure\n   at Shop.CartTest.Adds() in /work/shop/CartTest.cs:line @",
    ),
    (
        "cart_test.go",
        "package shop\nfunc TestAdds(t *testing.T) {\n if !sent {\n  t.Fatal(err)\n }\n check(t, paid)\n t.Fatal(err)\n}",
        "    cart_test.go:@: EOF",
    ),
    (
        "cart.test.ts",
        "\ntest('adds', () => {\n\n expect(sent).toBe(true);\n\n expect(paid).toBe(true);\n expect(sent).toBe(true);\n});",
        "AssertionError: expected false to be true\n ❯ cart.test.ts:@:21",
    ),
    (
        "src/cart.rs",
        "#[test]\nfn adds() {\n\n sent.unwrap();\n\n paid.unwrap();\n sent.unwrap();\n}",
        "thread 'adds' panicked at src/cart.rs:@:5:\ncalled `Option::unwrap()` on a `None` value",
    ),
];

#[test]
fn statements_with_the_same_words_are_told_apart_wherever_they_move() {
    for (path, source, trace) in SAME_WORDS {
        let sandbox = Sandbox::new();
        let at = |line: u32| {
            let report = sandbox.write("r.xml", cart(&trace.replace('@', &line.to_string())));
            sandbox.run(&["gate", report, "--format", "json"]).failures()[0]["fingerprint"].to_string()
        };
        sandbox.write(path, source);
        let before = [4, 6, 7].map(at);
        assert!(before.iter().all_unique(), "{path}");
        sandbox.write(path, format!("\r\n\r\n{}", source.replace('\n', "\r\n\t")));
        assert_eq!([6, 8, 9].map(at), before, "{path}");
    }
}

#[test]
fn the_statement_travels_with_the_evidence_and_an_entry_made_without_it_still_holds() {
    let (path, source, trace) = SAME_WORDS[0];
    let (job, worker, report) = (Sandbox::new(), Sandbox::new(), passed_on_retry(&cart(&trace.replace('@', "4"))));
    job.write(path, source);
    let gate = || job.run(&["gate", job.write("r.xml", &report), "--evidence", "kept", "--format", "json"]);
    let in_job = gate().failures().remove(0);
    let carried = worker.run(&["triage", job.path("kept").to_str().unwrap(), "--format", "json"]).failures().remove(0);
    assert_eq!(carried["fingerprint"], in_job["fingerprint"]);
    assert!(worker.run(&["explain", "adds"]).out.contains("statement assertThat(mail.sent()).isTrue()"));

    let without_source = worker.run(&["gate", worker.write("r.xml", &report), "--format", "json"]).failures().remove(0);
    assert_ne!(without_source["fingerprint"], in_job["fingerprint"]);
    job.write(LIST, without_source["entry"].as_str().unwrap().replace("<ticket>", "#1"));
    assert_eq!(gate().code, 0);
}

#[test]
fn a_report_of_another_commit_is_read_against_that_commits_source() {
    let (sandbox, (path, source, trace)) = (Sandbox::new(), SAME_WORDS[0]);
    let report = cart(&trace.replace('@', "4"));
    sandbox.write(path, source);
    sandbox.shell("git init -q -b main; git add -A; git commit -qm Start; git tag old");
    let then = triage(&sandbox, &report, &["--run", "then", "--commit", "old"]).failures().remove(0);
    sandbox.write(path, source.replace("mail.sent", "till.open"));
    sandbox.shell("git commit -qam Change");
    assert_eq!(triage(&sandbox, &report, &["--commit", "old"]).failures()[0]["fingerprint"], then["fingerprint"]);
}

#[test]
fn layout_and_comments_do_not_count_and_an_added_twin_takes_over_no_entry() {
    let (sandbox, (path, source, trace)) = (Sandbox::new(), SAME_WORDS[4]);
    let at = |source: &str, line: u32| {
        sandbox.write(path, source);
        let report = sandbox.write("r.xml", cart(&trace.replace('@', &line.to_string())));
        sandbox.run(&["gate", report, "--format", "json"]).failures()[0]["fingerprint"].to_string()
    };
    assert_eq!(at(&source.replace("(paid)", "( /* soon */\n paid,\n)"), 6), at(source, 6));
    assert_ne!(at(&source.replace("{\n\n", "{\n expect(sent).toBe(true);\n"), 3), at(source, 4));
}

#[test]
fn add_refuses_source_that_is_newer_than_its_report_unless_the_commit_is_named() {
    let (sandbox, (path, source, trace)) = (Sandbox::new(), SAME_WORDS[0]);
    sandbox.write(path, source);
    sandbox.shell("git init -q -b main; git add -A; git commit -qm Start");
    crate::scripted::age(&sandbox, sandbox.write("r.xml", cart(&trace.replace('@', "4"))));
    sandbox.write(path, source.replace("mail.sent", "till.open"));
    let add = ["quarantine", "add", "adds", "--ticket", "#1", "--from", "r.xml"];
    assert!(sandbox.run(&add).err.contains("newer than the report"));
    assert!(sandbox.run(&[&add[..], &["--commit", "HEAD"]].concat()).out.contains("failure of: assertThat(mail.sent"));
}

#[test]
fn add_takes_the_flake_from_the_history_and_not_a_later_bug() {
    let sandbox = with_flake();
    triage(&sandbox, &cart(WRONG_TOTAL), &[]);
    assert_eq!(sandbox.run(&["quarantine", "add", "adds", "--ticket", "#1"]).code, 0);
    let is_listed = |trace| sandbox.run(&["gate", sandbox.write("r.xml", passed_on_retry(&cart(trace)))]).code == 0;
    assert_eq!([CLASH, WRONG_TOTAL].map(is_listed), [true, false]);
}
