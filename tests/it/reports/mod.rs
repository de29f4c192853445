//! Reading reports: real runners' files, damaged ones, and finding them.

mod damaged;
mod finding;
mod identity;
mod junit;
mod properties;
mod runners;

use std::io::{Cursor, Write};
use std::path::PathBuf;

use flakeward::report::{self, Failure, Outcome, ProblemKind, Report};
use itertools::Itertools;
use zip::write::SimpleFileOptions;

use crate::support::fixture;

const PASSING: &str = r#"<testsuite name="shop"><testcase classname="Cart" name="adds"/></testsuite>"#;
const FAILING: &str = r#"<testsuite name="shop">
<testcase classname="Café" name="totals"><failure message="want 4,50 £">line 1
line 2</failure></testcase>
</testsuite>"#;

fn path_of(name: &str) -> PathBuf {
    fixture(&format!("reports/{name}")).into()
}

fn read_fixture(name: &str) -> Report {
    read(std::fs::read(path_of(name)).unwrap())
}

fn read(bytes: impl AsRef<[u8]>) -> Report {
    report::read_bytes("report.xml", bytes.as_ref()).into_iter().exactly_one().unwrap()
}

fn outcomes(report: &Report) -> Vec<String> {
    report.results.iter().map(|result| format!("{} {}", result.outcome, result.test.id())).collect()
}

fn first_failure(report: &Report) -> &Failure {
    report.results.iter().flat_map(|result| &result.failures).next().unwrap()
}

fn is_green(report: &Report) -> bool {
    report.problems.is_empty() && report.results.iter().all(|result| result.outcome != Outcome::Failed)
}

#[track_caller]
fn assert_problem(report: &Report, kind: ProblemKind, words: &str) {
    let found = report.problems.iter().any(|problem| problem.kind == kind && problem.text.contains(words));
    assert!(found, "no {kind:?} problem says {words:?}: {:#?}", report.problems);
}

fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}
