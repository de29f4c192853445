//! The ways in which JUnit XML is written, beyond the recorded files.

use flakeward::report::ProblemKind::BrokenRun;

use super::*;

fn suite(cases: &str) -> Report {
    read(format!(r#"<testsuite name="shop">{cases}</testsuite>"#))
}

fn failure(element: &str) -> Failure {
    first_failure(&suite(&format!(r#"<testcase name="a">{element}</testcase>"#))).clone()
}

#[test]
fn outcomes_come_from_children_or_attributes() {
    let report = suite(
        r#"<testcase name="a" status="FAILED"/>
        <testcase name="b" status="run" result="skipped"/>
        <testcase name="c" status="disabled"/>
        <testcase name="d"><skipped/><error/></testcase>
        <testcase name="e" status="passed"><failure/></testcase>
        <testcase name="f"><rerunFailure/></testcase>
        <testcase name="g"><flakyError/></testcase>
        <testcase name="h"><failure type="flaky failure"/><flakyFailure/></testcase>
        <testcase time="0"/>"#,
    );
    let expected = ["failed a", "skipped b", "skipped c", "failed d", "failed e", "failed f", "flaky g", "failed h"];
    assert_eq!(outcomes(&report), expected);
}

#[test]
fn a_failure_with_no_name_belongs_to_its_suite() {
    assert_eq!(outcomes(&suite("<testcase><failure/></testcase>")), ["failed shop"]);
}

#[test]
fn several_roots_and_nested_suites_are_all_read() {
    let report =
        read(format!("{PASSING}<?xml version=\"1.0\"?><testsuites><testsuite>{FAILING}</testsuite></testsuites>"));
    assert_eq!(outcomes(&report), ["passed Cart.adds", "failed Café.totals"]);
}

#[test]
fn markup_in_captured_output_is_no_result() {
    let report = suite(
        r#"<testcase name="a"><system-out><![CDATA[</testcase><testcase name="b"><failure/>]]></system-out></testcase>
        <!-- <testcase name="c"/> -->"#,
    );
    assert_eq!(outcomes(&report), ["passed a"]);
}

#[test]
fn failures_in_a_header_must_be_explained() {
    let unexplained = read(r#"<testsuite name="shop" errors="1,002"><testcase name="a"/></testsuite>"#);
    assert_problem(&unexplained, BrokenRun, "suite shop counts 1002 failures");
    let explained = r#"<testsuite tests="2" failures="1"><testcase name="a"><flakyFailure/></testcase></testsuite>"#;
    assert_eq!(read(explained).problems, []);
}

#[test]
fn a_green_header_may_count_assertions_as_tests() {
    assert!(is_green(&read(r#"<testsuite tests="40"><testcase name="a"/></testsuite>"#)));
}

#[test]
fn crashes_dressed_as_tests_are_problems() {
    assert_problem(&suite(r#"<error message="no such class"/>"#), BrokenRun, "no such class");
    for text in [
        r#"<testsuite><testcase classname="Gradle Test Executor 4" name="failed to execute tests"><failure/></testcase></testsuite>"#,
        r#"<testsuite name="vitest unhandled errors"><testcase name="Unhandled Rejection"><error/></testcase></testsuite>"#,
        r#"<testsuite><testcase classname="shop/tax" name="[build failed]"><error/></testcase></testsuite>"#,
        r#"<testsuite><testcase classname="pytest" name="internal"><error/></testcase></testsuite>"#,
        r#"<testsuite><testcase name="[Test Class Cleanup Failure (Shop.CartTests)]"><failure/></testcase></testsuite>"#,
    ] {
        assert_problem(&read(text), BrokenRun, "");
    }
}

#[test]
fn pytest_entries_that_its_header_counts_twice_are_not_reruns() {
    let twice = |tests| {
        read(format!(
            r#"<testsuite name="pytest" tests="{tests}"><testcase name="a"/><testcase name="a"/></testsuite>"#
        ))
    };
    assert_eq!(outcomes(&twice(1)), ["flaky a"]);
    assert_eq!(outcomes(&twice(2)), ["passed a", "passed a"]);
}

#[test]
fn a_later_pytest_pass_does_not_hide_a_failure() {
    let text = r#"<testsuite name="pytest" tests="1"><testcase name="a"><failure/></testcase><testcase name="a"/></testsuite>"#;
    assert_eq!(outcomes(&read(text)), ["failed a"]);
}

#[test]
fn text_is_joined_unescaped_and_made_plain() {
    let failure = failure(
        "<failure message='R&D &lt;1&#x3E; &#0;&nbsp;'>\r\n\u{1b}[31ma\u{1b}[0m &amp; b\u{8}\r\n\t<![CDATA[]]]]><![CDATA[>]]> & c</failure>",
    );
    assert_eq!(failure.message, "R&D <1> &nbsp;");
    assert_eq!(failure.trace, "a & b\n\t]]> & c");
}

#[test]
fn a_missing_or_boilerplate_message_comes_from_the_body() {
    for (element, message) in [
        ("<failure type='a.Oops'>a.Oops: no till\n\tat a.B.c(B.java:1)</failure>", "no till"),
        (
            "<failure message='Failed'>=== RUN   TestA\n    a_test.go:3: no till\n--- FAIL: TestA</failure>",
            "a_test.go:3: no till",
        ),
        (
            "<error>Traceback (most recent call last):\n  File \"a.py\", line 1\n    f()\nOSError: no till</error>",
            "OSError: no till",
        ),
        ("<failure/><error message='no till'/>", "no till"),
        ("<failure/><system-out>opening</system-out><system-err>no till</system-err>", "no till"),
        ("<failure message='Failed'>at a.B.c(B.java:1)</failure>", "Failed"),
    ] {
        assert_eq!(failure(element).message, message);
    }
}

#[test]
fn a_long_trace_keeps_both_ends() {
    let trace = failure(&format!("<failure>first{}last</failure>", "&lt;frame&gt; é\n".repeat(100_000))).trace;
    assert!(trace.starts_with("first") && trace.ends_with("last"));
    assert!((60_000..=65_536).contains(&trace.len()), "{}", trace.len());
}
