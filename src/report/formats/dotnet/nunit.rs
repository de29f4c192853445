//! NUnit 3's own XML.

use std::sync::Arc;

use super::{read_failure, suite_of};
use crate::report::error::ReadError;
use crate::report::xml::Xml;
use crate::report::{Failure, Outcome, Report, TestResult, identity};

pub fn read(xml: &mut Xml, report: &mut Report) -> Result<(), ReadError> {
    read_suite(xml, report, &Arc::default(), None).map(drop)
}

/// Gives the number of failures that the suite accounts for. `set_up` is the failure of an enclosing set-up.
fn read_suite(
    xml: &mut Xml,
    report: &mut Report,
    assembly: &Arc<str>,
    set_up: Option<&Failure>,
) -> Result<u64, ReadError> {
    let [kind, name, full_name, result, site] =
        xml.attributes(["type", "name", "fullname", "result", "site"])?.map(String::from);
    let [counted] = xml.counts(["failed"])?;
    let path = if full_name.is_empty() { &name } else { &full_name };
    let assembly = if kind == "Assembly" { &suite_of(path) } else { assembly };
    let (mut own, mut failures) = (None, 0);
    xml.children(|xml| {
        let set_up = if site == "SetUp" { own.as_ref().or(set_up) } else { set_up };
        match xml.name() {
            "test-suite" => failures += read_suite(xml, report, assembly, set_up)?,
            "test-case" => failures += u64::from(read_case(xml, report, assembly, set_up)? == Outcome::Failed),
            "failure" | "reason" => own = Some(read_failure(xml)?),
            _ => {}
        }
        Ok(())
    })?;

    let title = if name.is_empty() { "the run" } else { &name };
    let failed = result.starts_with("Failed");
    if failed && (site == "TearDown" || own.as_ref().is_some_and(|own| own.message.contains("TearDown :"))) {
        report.add_broken_run(format!("the teardown of {title} failed"), own.as_ref());
    } else if failed && failures == 0 {
        report.add_broken_run(format!("{title} failed outside any test"), own.as_ref());
    } else if counted > failures {
        report.add_unexplained_failures(title, counted - failures);
    }
    Ok(failures.max(counted).max(u64::from(failed)))
}

fn read_case(
    xml: &mut Xml,
    report: &mut Report,
    assembly: &Arc<str>,
    set_up: Option<&Failure>,
) -> Result<Outcome, ReadError> {
    let [name, full_name, class, result, label] =
        xml.attributes(["name", "fullname", "classname", "result", "label"])?;
    // Unlike `classname`, the full name has a fixture's arguments.
    let class = full_name.strip_suffix(&*name).and_then(|class| class.strip_suffix('.')).unwrap_or(&class);
    let test = identity::test(class, &name, assembly, None);
    let outcome = match result.split([':', '(']).next() {
        Some("Passed" | "Warning") => Outcome::Passed,
        Some("Skipped" | "Inconclusive") => Outcome::Skipped,
        _ => Outcome::Failed,
    };
    let mut failures = Vec::new();
    if outcome == Outcome::Failed {
        let (label, mut failure) = (label.into_owned(), Failure::default());
        xml.children(|xml| {
            if matches!(xml.name(), "failure" | "reason") && failure.is_blank() {
                failure = read_failure(xml)?;
            }
            Ok(())
        })?;
        if label == "Cancelled" {
            report.add_broken_run(format!("the run was cancelled in {}", test.id()), None);
        }
        failures.push(match set_up {
            // Only the fixture has the trace.
            Some(set_up) if failure.trace.is_empty() => Failure { trace: set_up.trace.clone(), ..failure },
            _ if failure.is_blank() => Failure::new("", &label, ""),
            _ => failure,
        });
    }
    report.add(TestResult { test, outcome, failures });
    Ok(outcome)
}
