//! Which files are read.

use flakeward::report::ProblemKind::Unreadable;

use super::*;
use crate::support::Sandbox;

fn with_reports(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in names {
        sandbox.write(name, PASSING);
    }
    sandbox
}

/// Each report's file, marked with `!` where it has a problem.
fn origins(sandbox: &Sandbox, paths: &[&str]) -> Vec<String> {
    let root = sandbox.path("").display().to_string();
    let reports = report::read(&paths.iter().map(|path| sandbox.path(path)).collect_vec());
    let mark = |report: &Report| if report.problems.is_empty() { "" } else { "!" };
    reports.iter().map(|report| report.origin.replace(&root, mark(report)).replace('\\', "/")).collect()
}

#[test]
fn a_folder_is_searched_by_content_whatever_git_ignores() {
    let sandbox = with_reports(&["b.xml", "a/.hidden/report.out", ".git/c.xml", "node_modules/d.xml"]);
    sandbox.write(".gitignore", "*");
    sandbox.write(".ignore", "*");
    sandbox.write("pom.xml", "<project><unclosed>");
    sandbox.write("assembly.xml", "<assembly><id>all</id></assembly>");
    sandbox.write("package.json", r#"{"name": "shop", "results": 1}"#);
    sandbox.write("empty.log", "");
    sandbox.write("tests.jar", zip(&[("e.xml", PASSING.as_bytes())]));
    sandbox.write("trace.zip", zip(&[("trace.txt", b"clicked")]));
    assert_eq!(origins(&sandbox, &[""]), ["a/.hidden/report.out", "b.xml"]);
}

#[test]
fn a_damaged_or_unsupported_report_in_a_folder_is_not_passed_over() {
    let sandbox = with_reports(&["whole.xml"]);
    sandbox.write("TEST-garbled.xml", "garbage");
    sandbox.write("cut.json", r#"{"resu"#);
    sandbox.write("cut.xml", "<testsu");
    sandbox.write("empty.XML", "");
    sandbox.write("nunit2.xml", "<test-results/>");
    let expected = ["!TEST-garbled.xml", "!cut.json", "!cut.xml", "!empty.XML", "!nunit2.xml", "whole.xml"];
    assert_eq!(origins(&sandbox, &[""]), expected);
}

#[test]
fn globs_match_files_and_folders() {
    let sandbox = with_reports(&["a/out/1.xml", "a/out/deep/2.xml", "b/out/3.trx", "b/other/4.xml", "c[1]/5.xml"]);
    assert_eq!(origins(&sandbox, &["*/out/*.xml"]), ["a/out/1.xml"]);
    assert_eq!(origins(&sandbox, &["**/out/**/*.{xml,trx}"]), ["a/out/1.xml", "a/out/deep/2.xml", "b/out/3.trx"]);
    assert_eq!(origins(&sandbox, &["b/ou*"]), ["b/out/3.trx"]);
    assert_eq!(origins(&sandbox, &["c[1]"]), ["c[1]/5.xml"]);
}

#[test]
fn a_file_is_read_once_however_it_is_reached() {
    let sandbox = with_reports(&["out/a.xml"]);
    assert_eq!(origins(&sandbox, &["out/a.xml", "out", "out/../out/*.xml"]), ["out/a.xml"]);
}

#[test]
fn every_path_must_lead_to_a_report() {
    let sandbox = with_reports(&["a.xml"]);
    sandbox.write("docs/notes.txt", "hello");
    let paths = ["a.xml", "gone.xml", "docs", "*.trx"];
    assert_eq!(origins(&sandbox, &paths), ["a.xml", "!gone.xml", "!docs", "!*.trx"]);
}

#[test]
fn files_taken_out_of_a_search_are_not_read() {
    let sandbox = with_reports(&["out/stale.xml"]);
    let mut found = report::find(&[sandbox.path("out")]);
    assert!(found.unmatched().is_empty());
    found.files.clear();
    assert_eq!(found.unmatched(), [sandbox.path("out")]);
    assert_problem(&found.read()[0], Unreadable, "no test report found");
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_a_loop_ends() {
    let sandbox = with_reports(&["cache/a.xml", "out/b.xml"]);
    std::os::unix::fs::symlink(sandbox.path("cache"), sandbox.path("out/logs")).unwrap();
    std::os::unix::fs::symlink(sandbox.path("out"), sandbox.path("out/loop")).unwrap();
    assert_eq!(origins(&sandbox, &["out"]), ["out/b.xml", "out/logs/a.xml"]);
}

#[test]
fn a_zip_reads_like_a_folder() {
    let (sandbox, report) = (Sandbox::new(), PASSING.as_bytes());
    let inner = zip(&[("c.xml", report)]);
    let entries = [("b.xml", report), ("a.xml", b""), ("log.txt", b"hello"), ("more.zip", &inner)];
    sandbox.write("artifact", zip(&entries));
    assert_eq!(origins(&sandbox, &["artifact"]), ["!artifact/a.xml", "artifact/b.xml", "artifact/more.zip/c.xml"]);
}

#[test]
fn testngs_copies_are_dropped_unless_they_know_worse() {
    let sandbox = Sandbox::new();
    let original = r#"<testng-results><suite><test><class name="Cart">
        <test-method name="adds" status="PASS"/></class></test></suite></testng-results>"#;
    sandbox.write("a/testng-results.xml", original);
    sandbox.write("a/copy.xml", PASSING);
    sandbox.write("a/other.xml", PASSING.replace("adds", "empties"));
    sandbox.write("a/worse.xml", PASSING.replace("/>", "><failure/></testcase>"));
    sandbox.write("b/elsewhere.xml", PASSING);
    assert_eq!(origins(&sandbox, &[""]), ["a/other.xml", "a/testng-results.xml", "a/worse.xml", "b/elsewhere.xml"]);
}
