//! A test keeps one identity from run to run, and namesakes keep theirs apart.

use flakeward::report::Test;

use super::*;

fn test_in(suite: &str, case: &str) -> Test {
    read(format!("<testsuite {suite}><testcase {case}/></testsuite>")).results.remove(0).test
}

#[test]
fn suites_lose_what_changes_between_runs() {
    for (written, suite) in [
        ("api shard 3/8", "api"),
        ("api-shard-3", "api"),
        ("api (2 of 4)", "api"),
        ("nightly 2026-05-04T10:11:12Z", "nightly"),
        ("run 0fc41164-c6bd-405b-91e6-e8d3803022fc", "run"),
        ("rspec3", "rspec"),
        (r"src\cart.test.ts", "src/cart.test.ts"),
        ("/tmp/build-41/test/cart.test.ts", "test/cart.test.ts"),
    ] {
        assert_eq!(&*test_in(&format!("name='{written}'"), "name='a'").suite, suite);
    }
}

#[test]
fn suites_keep_what_tells_them_apart() {
    for suite in ["shop.Worker2Test", "shop.S3Test", "GET /v2/items", "/api/v1/items", "2 of 3 coupons"] {
        assert_eq!(&*test_in(&format!("name='{suite}'"), "name='a'").suite, suite);
    }
}

#[test]
fn files_lose_the_work_folder() {
    for written in [
        "./web/test/cart.js",
        r"web\test\cart.js",
        "/home/runner/work/shop/shop/web/test/cart.js",
        r"D:\a\shop\shop\web\test\cart.js",
        "/var/lib/jenkins/workspace/shop_PR-12/web/test/cart.js",
        "/var/lib/buildkite-agent/builds/agent-7/acme/shop/web/test/cart.js",
    ] {
        assert_eq!(test_in("", &format!("name='a' file='{written}'")).file.as_deref(), Some("web/test/cart.js"));
    }
}

#[test]
fn a_file_that_is_named_only_on_failure_is_left_out() {
    let report = read("<testsuite><testcase name='a'/><testcase name='b' file='b.c'><failure/></testcase></testsuite>");
    assert_eq!(report.results[1].test.file, None);
}

#[test]
fn a_host_name_counts_only_as_playwrights_project() {
    let on = |host| test_in(&format!("name='cart.test.js' hostname='{host}'"), "name='a'");
    assert_eq!(on("runner-1"), on("runner-2"));
    assert!(read_fixture("recorded/playwright.xml").results.iter().map(|result| &result.test).all_unique());
}

#[test]
fn one_assembly_built_for_two_frameworks_is_two_suites() {
    let trx = std::fs::read_to_string(path_of("handmade/xunit.trx")).unwrap();
    let test = |from, to| read(trx.replace(from, to)).results.remove(0).test;
    assert_eq!(test("Debug", "Debug"), test("Debug", "Release"));
    assert_ne!(test("net8.0", "net8.0"), test("net8.0", "net9.0"));
}

#[test]
fn a_test_that_is_named_like_its_class_is_still_a_test() {
    assert!(!test_in("", "classname=' adds' name='adds'").is_whole_class());
}

#[test]
fn an_entry_that_names_no_test_is_dropped_in_any_format() {
    let go = [r#"{"Action":"run"}"#, r#"{"Action":"pass"}"#].join("\n");
    for text in [&go, r#"<test-run><test-case result="Passed"/></test-run>"#] {
        assert_eq!(read(text).results, []);
    }
}

#[test]
fn names_fit_on_one_line_and_lose_object_addresses() {
    assert_eq!(test_in("", "name=' adds&#10;one '").id(), "adds one");
    assert_eq!(test_in("", "name='pays[shop.Card@18ce0030]'").id(), "pays[shop.Card]");
    assert_eq!(test_in("", "name='mails[bob@decade.org]'").id(), "mails[bob@decade.org]");
}
