//! xUnit.net's own XML, versions 2 and 3.

use std::sync::Arc;

use super::{is_cleanup_failure, read_failure, suite_of};
use crate::report::error::ReadError;
use crate::report::xml::Xml;
use crate::report::{Failure, Outcome, Report, TestResult, identity};

pub fn read(xml: &mut Xml, report: &mut Report) -> Result<(), ReadError> {
    match xml.name() {
        "assemblies" => xml.children(|xml| read(xml, report)),
        "assembly" => read_assembly(xml, report),
        _ => Ok(()),
    }
}

fn read_assembly(xml: &mut Xml, report: &mut Report) -> Result<(), ReadError> {
    let suite = suite_of(&xml.attribute("name")?);
    let counted: u64 = xml.counts(["failed", "errors"])?.iter().sum();
    let mut failures = 0;
    xml.children(|xml| {
        xml.children(|xml| {
            match xml.name() {
                "test" => failures += u64::from(read_test(xml, report, &suite)? == Outcome::Failed),
                "error" => {
                    failures += 1;
                    let what = format!("{suite} failed outside any test ({})", xml.attribute("type")?);
                    report.add_broken_run(what, Some(&failure_in(xml)?));
                }
                _ => {}
            }
            Ok(())
        })
    })?;
    if counted > failures {
        report.add_unexplained_failures(&suite, counted - failures);
    }
    Ok(())
}

fn read_test(xml: &mut Xml, report: &mut Report, suite: &Arc<str>) -> Result<Outcome, ReadError> {
    let [class, name, result] = xml.attributes(["type", "name", "result"])?;
    let test = identity::test(&class, &name, suite, None);
    let (outcome, failures) = match &*result {
        "Pass" => (Outcome::Passed, Vec::new()),
        "Skip" | "NotRun" => (Outcome::Skipped, Vec::new()),
        _ => (Outcome::Failed, vec![failure_in(xml)?]),
    };
    if outcome == Outcome::Failed && is_cleanup_failure(test.id()) {
        report.add_broken_run(test.id(), failures.first());
    }
    report.add(TestResult { test, outcome, failures });
    Ok(outcome)
}

fn failure_in(xml: &mut Xml) -> Result<Failure, ReadError> {
    let mut failure = Failure::default();
    xml.children(|xml| {
        if xml.name() == "failure" {
            failure = read_failure(xml)?;
        }
        Ok(())
    })?;
    Ok(failure)
}
