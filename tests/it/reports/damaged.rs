//! Files as they are really saved, files that are damaged, and the limits.

use flakeward::report::ProblemKind::Unreadable;

use super::*;
use crate::support::Sandbox;

#[test]
fn every_encoding_reads_alike() {
    let declared = |encoding| format!("<?xml version=\"1.0\" encoding=\"{encoding}\"?>\n{FAILING}");
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect_vec();
    for bytes in [
        format!("\u{feff}{}", declared("ISO-8859-1")).into_bytes(),
        declared("UTF-16").into_bytes(),
        declared("UTF-8").replace('\n', "\r\n").into_bytes(),
        format!("\n\n{}", declared("utf8")).into_bytes(),
        format!("> shop@1.0.0 test\n{}", declared("UTF-8")).into_bytes(),
        declared("ISO-8859-1").chars().map(|character| character as u8).collect(),
        utf16(&format!("\u{feff}{}", declared("UTF-8")), u16::to_le_bytes),
        utf16(&format!("\u{feff}{FAILING}"), u16::to_be_bytes),
        utf16(&declared("UTF-16"), u16::to_le_bytes),
    ] {
        assert_eq!(read(&bytes), read(FAILING), "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn json_may_be_redirected_by_powershell() {
    for name in ["recorded/go-reruns.jsonl", "recorded/playwright-ctrf.json"] {
        let text = format!("\u{feff}{}", std::fs::read_to_string(path_of(name)).unwrap().replace('\n', "\r\n"));
        assert_eq!(read(text.encode_utf16().flat_map(u16::to_le_bytes).collect_vec()), read_fixture(name));
    }
}

#[test]
fn a_byte_that_is_not_utf8_does_not_lose_the_report() {
    let report = read(b"<testsuite><testcase name='a'><failure>\xff!</failure></testcase></testsuite>");
    assert_eq!(first_failure(&report).trace, "\u{fffd}!");
}

#[test]
fn a_cut_off_report_names_its_line_and_keeps_what_came_before() {
    let report = read(format!("<testsuite>\n{}<testcase na", "<testcase name='a'/>\n".repeat(10_000)));
    assert_problem(&report, Unreadable, "report.xml: cut off at line 10002;");
    assert_eq!(report.results.len(), 10_000);
}

#[test]
fn damage_is_named() {
    for (text, words) in [
        ("", "the file is empty"),
        ("\0\0\0\0", "the file is empty"),
        ("<?xml version=\"1.0\"?>\n", "cut off at line 2"),
        ("<testsuite>\n<testcase name='a'></testsuite>", "malformed at line 2"),
        ("<testsuite/></testsuite>", "malformed at line 1"),
        ("<testsuite/><testcase name='a'><failure/></testcase>", "<testcase> after the report's end"),
        ("<testsuite><testcase name='it's'/><testcase name='it's'/></testsuite>", "malformed at line 1"),
        (
            "{\"Action\":\"start\"}\n{\"Action\":\"fa{\"Action\":\"run\"}\n{\"Action\":\"pass\"}\n",
            "malformed at line 2",
        ),
        ("{\"results\": {\"tool\": {},\n\"tests\": [{\"name\": \"a\"}]}}", "malformed at line 2"),
        ("[\n{\n\"Action\": \"fail\",\n\"Package\": \"p\"}]", "one event a line"),
        ("// edited\n{\"reportFormat\": \"CTRF\"}", "malformed at line 1"),
        ("<project/>", "not a test report"),
        ("All tests passed", "not a test report"),
    ] {
        assert_problem(&read(text), Unreadable, words);
    }
}

#[test]
fn declared_entities_are_never_expanded() {
    let report = read(
        r#"<!DOCTYPE t [<!ENTITY a "expanded"><!ENTITY b SYSTEM "Cargo.toml">]>
        <testsuite><testcase name="t"><failure message="&a;">&a;&b;</failure></testcase></testsuite>"#,
    );
    let failure = first_failure(&report);
    assert_eq!((&*failure.message, &*failure.trace), ("&a;", "&a;&b;"));
}

#[test]
fn nesting_has_a_limit() {
    let nested =
        |depth| read(format!("{}<testcase name='a'/>{}", "<testsuite>".repeat(depth), "</testsuite>".repeat(depth)));
    assert_eq!(outcomes(&nested(99)), ["passed a"]);
    assert_problem(&nested(100), Unreadable, "nested more than 100 deep");
}

#[test]
fn size_has_a_limit_that_holds_only_for_reports() {
    let sandbox = Sandbox::new();
    for (name, start) in [("out/huge.xml", PASSING), ("out/video.webm", "video")] {
        let file = std::fs::File::options().write(true).open(sandbox.path(sandbox.write(name, start))).unwrap();
        file.set_len((1 << 30) + 1).unwrap();
    }
    let report = report::read(&[sandbox.path("out")]).into_iter().exactly_one().unwrap();
    assert_problem(&report, Unreadable, "huge.xml: larger than 1024 MiB");
}

/// A zip of one report, whose directory gives `size` as its inflated size.
fn zip_claiming(size: u32) -> Vec<u8> {
    let mut bytes = zip(&[("a.xml", PASSING.as_bytes())]);
    let directory = bytes.windows(4).position(|window| window == b"PK\x01\x02").unwrap();
    bytes[directory + 24..directory + 28].copy_from_slice(&size.to_le_bytes());
    bytes
}

#[test]
fn a_zip_has_limits_that_it_cannot_lie_its_way_past() {
    assert_problem(&read(zip_claiming(3 << 30)), Unreadable, "holds more than 2048 MiB");
    assert_problem(&read(zip_claiming(30)), Unreadable, "report.xml/a.xml");
    let in_zip = |bytes: Vec<u8>| zip(&[("inner.zip", &bytes)]);
    assert_problem(&read(in_zip(in_zip(zip_claiming(30)))), Unreadable, "hold no zip itself");
}

#[test]
fn a_zip_that_is_cut_off_or_holds_no_report_is_a_problem() {
    assert_problem(&read(&zip(&[("a.xml", PASSING.as_bytes())])[..60]), Unreadable, "cannot be unzipped");
    assert_problem(&read(zip(&[("notes.txt", b"hello")])), Unreadable, "holds no test report");
}

#[test]
fn an_unreadable_report_ends_with_status_2_and_the_rest_is_still_judged() {
    let sandbox = Sandbox::new();
    sandbox.write("out/cut.xml", &FAILING[..40]);
    sandbox.write("out/whole.xml", FAILING);
    let ran = sandbox.run(&["gate", "out", "--format", "json"]);
    assert_eq!(ran.code, 2);
    assert!(ran.json()["problems"][0].as_str().unwrap().contains("cut.xml: cut off at line 2"), "{ran:#?}");
    assert_eq!(ran.failures()[0]["test"], "Café.totals");
}
