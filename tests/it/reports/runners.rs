//! What each runner's own files say.

use std::fmt::Write;

use flakeward::report::ProblemKind::BrokenRun;

use super::*;

fn describe(folder: &str) -> String {
    let mut text = String::new();
    for report in report::read(&[path_of(folder)]) {
        writeln!(text, "{}", report.origin.rsplit(['/', '\\']).next().unwrap()).unwrap();
        for result in &report.results {
            let file = result.test.file.as_ref().map(|file| format!(" in {file}")).unwrap_or_default();
            writeln!(text, "  {} {} <{}>{file}", result.outcome, result.test.id(), result.test.suite).unwrap();
            for failure in &result.failures {
                writeln!(text, "    [{}] {:?}", failure.kind, failure.message).unwrap();
            }
        }
        for problem in &report.problems {
            writeln!(text, "  {:?}{}", problem.kind, problem.text.strip_prefix(&report.origin).unwrap()).unwrap();
        }
    }
    text
}

#[test]
fn recorded_reports() {
    insta::assert_snapshot!(describe("recorded"));
}

#[test]
fn handmade_reports() {
    insta::assert_snapshot!(describe("handmade"));
}

#[test]
fn what_breaks_outside_a_test_is_a_problem_that_no_quarantine_covers() {
    for (file, words) in [
        ("recorded/ctest.xml", "Unable to find executable"),
        ("recorded/go-build-error.jsonl", "undefined: missing"),
        ("recorded/go-panic.jsonl", "crashed in TestRates"),
        ("recorded/go-testmain.jsonl", "leaked a connection"),
        ("recorded/go-timeout.jsonl", "crashed in TestHangs"),
        ("recorded/gotestsum-broken.xml", "nobuild did not build"),
        ("recorded/gotestsum-broken.xml", "leaked a connection"),
        ("recorded/gotestsum-broken.xml", "crashed in TestRates"),
        ("recorded/jest-import-error.xml", "Cannot find module"),
        ("recorded/mocha-bail.xml", "1 test left unrun"),
        ("recorded/mocha-hook.xml", "no till"),
        ("recorded/pytest-import-error.xml", "No module named"),
        ("recorded/pytest-worker-crash.xml", "crashed"),
        ("recorded/testng-set-up.xml", "no till"),
        ("recorded/vitest-before-all.xml", "no till"),
        ("recorded/vitest-import-error.xml", "Cannot find module"),
        ("handmade/host-crash.trx", "Test host process crashed"),
        ("handmade/nunit.xml", "stock.db is in use"),
        ("handmade/xunit.xml", "stock.db is in use"),
    ] {
        assert_problem(&read_fixture(file), BrokenRun, words);
    }
}

#[test]
fn a_passing_namesake_is_not_a_retry() {
    let jest = outcomes(&read_fixture("recorded/jest.xml"));
    assert_eq!(jest[1..3], ["failed cart is never negative", "passed cart is never negative"]);
    assert_eq!(outcomes(&read_fixture("recorded/go-namesakes.jsonl")), ["failed example.com/shop/twins.TestOpen"]);
}

#[test]
fn a_failure_reads_the_same_on_every_try() {
    let report = read_fixture("recorded/surefire-reruns.xml");
    let failures = report.results.iter().flat_map(|result| &result.failures).collect_vec();
    let texts = failures.iter().map(|it| (&it.kind, &it.message, it.trace.lines().take(3).collect_vec()));
    assert_eq!(failures.len(), 3);
    assert!(texts.into_iter().all_equal(), "{failures:#?}");
    assert_eq!(failures[0].message, "stock is not loaded\nfor <shelf> 1");
}

#[test]
fn only_a_class_set_up_stands_for_a_whole_class() {
    for file in ["recorded/surefire-before-all.xml", "recorded/gradle-before-all.xml"] {
        let test = &read_fixture(file).results[0].test;
        assert!(test.is_whole_class() && test.class() == "shop.TillTest", "{test:?}");
    }
    assert!(!read_fixture("recorded/jest.xml").results.iter().any(|result| result.test.is_whole_class()));
}

#[test]
fn an_nunit_test_gets_the_trace_of_its_failed_set_up() {
    let report = read_fixture("handmade/nunit.xml");
    let rings = report.results.iter().find(|result| result.test.name() == "Rings").unwrap();
    assert!(rings.failures[0].trace.contains("Shop.TillTests.Open()"));
}

#[test]
fn a_trx_without_its_results_or_summary_cannot_be_judged() {
    for inside in [
        r#"<Results><UnitTestResult testName="a" outcome="Passed"/></Results>"#,
        r#"<ResultSummary><Counters failed="1"/></ResultSummary>"#,
    ] {
        assert_problem(
            &read(format!(r#"<TestRun id="1">{inside}</TestRun>"#)),
            flakeward::report::ProblemKind::Unreadable,
            "malformed",
        );
    }
}

#[test]
fn a_name_loses_its_addresses_and_keeps_its_values() {
    let id = |name: &str| {
        read(format!("<testsuite><testcase name='{}'/></testsuite>", name.replace('<', "&lt;"))).results[0]
            .test
            .id()
            .to_owned()
    };
    assert_eq!(id("till is #<Shop::Till:0x00007f45796c6270 @open=true>"), "till is #<Shop::Till @open=true>");
    assert_eq!(id("All/Till.Opens/0x55d0c8a1b2c0"), id("All/Till.Opens/0x5623aa01f3d8"));
    assert_eq!(
        id("Till/16-byte object <C0-B2 A1-C8 D0-55 00-00 01-00 00-00 00-00 00-00>"),
        "Till/16-byte object < 01-00 00-00 00-00 00-00>"
    );
    assert_eq!(id("Limits/0x7fffffffffff"), "Limits/0x7fffffffffff");
}

#[test]
fn a_data_race_beside_a_tests_own_complaint_is_a_second_failure() {
    let race = |first, second| {
        format!(
            "WARNING: DATA RACE\nRead at 0x00c1 by goroutine 8:\n  shop.{first}()\n      /shop/shop.go:5 +0x30\n\nPrevious write at 0x00c1 by goroutine 7:\n  shop.{second}()\n      /shop/shop_test.go:9 +0xe4\n"
        )
    };
    let failures = |output: String| {
        let report = format!(
            "<testsuite><properties><property name='go.version'/></properties><testcase name='TestAdds'><failure>{output}</failure></testcase></testsuite>"
        );
        read(&report).results[0].failures.clone()
    };
    assert_eq!(failures(race("Add", "Pay")).len(), 1);
    let both = failures(race("Add", "Pay") + "    shop_test.go:15: cold start\n");
    assert!(both[1].trace.contains("shop.Add()") && both[1].trace.contains("shop.Pay()"), "{both:?}");
}

#[test]
fn a_giant_attribute_keeps_its_ends_and_its_neighbours() {
    let report = read(format!(
        "<testsuite><testcase name='a'><failure message='first \"{}\" last' type='Big'/></testcase></testsuite>",
        "&lt;é".repeat(200_000)
    ));
    let failure = &report.results[0].failures[0];
    assert!(
        failure.kind == "Big" && failure.message.starts_with("first \"<é") && failure.message.ends_with("<é\" last")
    );
}

#[test]
fn a_header_that_no_test_explains_is_red_in_every_format() {
    for text in [
        r#"<TestRun id="1"><Results><UnitTestResult testName="a" outcome="Passed"/></Results><ResultSummary outcome="Completed"><Counters failed="1"/></ResultSummary></TestRun>"#,
        r#"<TestRun id="1"><ResultSummary outcome="Failed"/></TestRun>"#,
        r#"<TestRun id="1"><ResultSummary outcome="Aborted"/></TestRun>"#,
        r#"<test-run result="Failed"><test-case name="a" result="Passed"/></test-run>"#,
        r#"<test-run result="Passed" failed="1"/>"#,
        r#"<assemblies><assembly name="a.dll" failed="1"/></assemblies>"#,
        r#"<testng-results failed="1"/>"#,
        r#"{"results": {"tool": {}, "summary": {"failed": 1}, "tests": []}}"#,
    ] {
        assert_problem(&read(text), BrokenRun, "");
    }
}

#[test]
fn a_trx_parent_keeps_a_failure_that_none_of_its_rows_has() {
    let report = read(
        r#"<TestRun id="1"><Results><UnitTestResult testName="Totals" outcome="Failed"><InnerResults>
        <UnitTestResult testName="Totals (1)" outcome="Passed"/></InnerResults></UnitTestResult></Results></TestRun>"#,
    );
    assert_eq!(outcomes(&report), ["passed Totals (1)", "failed Totals"]);
}

#[test]
fn a_testng_test_that_was_skipped_for_another_is_left_unrun() {
    let report = read(
        r#"<testng-results><suite><test><class name="Cart"><test-method name="pays" status="SKIP"><exception>
        <message>Method pays() depends on not successfully finished methods</message>
        </exception></test-method></class></test></suite></testng-results>"#,
    );
    assert_problem(&report, BrokenRun, "Cart.pays did not run");
}

#[test]
fn old_go_tells_of_a_build_failure_only_in_plain_text() {
    let plain = "# shop/tax\ntax.go:3:1: undefined: rate\nFAIL\tshop/tax [build failed]\n";
    let green = r#"{"Action":"pass","Package":"shop/cart","Test":"TestAdds"}
{"Action":"pass","Package":"shop/cart"}"#;
    for text in [plain.to_owned(), format!("{plain}{green}"), format!("{green}\n{plain}")] {
        assert_problem(&read(text), BrokenRun, "shop/tax did not build: # shop/tax tax.go:3:1: undefined: rate");
    }
    assert!(is_green(&read(format!("go: downloading example.com/tax v1.0.0\n{green}"))));
}

#[test]
fn a_go_parent_with_a_failure_of_its_own_is_kept() {
    let report = read(
        r#"{"Action":"run","Package":"p","Test":"TestA"}
{"Action":"fail","Package":"p","Test":"TestA/sub"}
{"Action":"output","Package":"p","Test":"TestA","Output":"    a_test.go:9: leak\n"}
{"Action":"fail","Package":"p","Test":"TestA"}
{"Action":"fail","Package":"p"}"#,
    );
    assert_eq!(outcomes(&report), ["failed p.TestA/sub", "failed p.TestA"]);
}

#[test]
fn ctrf_statuses() {
    let report = read(
        r#"{"reportFormat": "CTRF", "results": {"tests": [
            {"name": "a", "status": "passed", "flaky": true, "suite": ["shop", "cart"], "message": null},
            {"name": "b", "status": "failed", "retries": 2},
            {"name": "c", "status": "pending"},
            {"name": "d", "status": "other", "rawStatus": "interrupted"},
            {"name": "e", "status": "exploded"}]}}"#,
    );
    assert_eq!(outcomes(&report), ["flaky a", "failed b", "skipped c", "failed d", "failed e"]);
    assert_problem(&report, BrokenRun, "interrupted in d");
}
