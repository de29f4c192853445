//! TestNG's `testng-results.xml`.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::report::error::ReadError;
use crate::report::xml::Xml;
use crate::report::{Failure, Outcome, Report, TestResult, identity, retries};

pub fn read(xml: &mut Xml, report: &mut Report) -> Result<(), ReadError> {
    let [counted] = xml.counts(["failed"])?;
    let first = report.results.len();
    // The levels are suite, test and class. A `<test>` is often a browser or a device, so it tells namesakes apart.
    xml.children(|xml| {
        xml.children(|xml| {
            let suite = identity::suite(&xml.attribute("name")?).into();
            xml.children(|xml| if xml.name() == "class" { read_class(xml, report, &suite) } else { Ok(()) })
        })
    })?;
    let failures = report.results[first..].iter().map(|result| result.failures.len() as u64).sum();
    if counted > failures {
        report.add_unexplained_failures("the run", counted - failures);
    }
    Ok(())
}

fn read_class(xml: &mut Xml, report: &mut Report, suite: &Arc<str>) -> Result<(), ReadError> {
    let class = xml.attribute("name")?;
    let (mut results, mut retried) = (Vec::new(), Vec::new());
    let read = xml.children(|xml| {
        if xml.name() != "test-method" {
            return Ok(());
        }
        let Method { name, status, is_config, was_retried, failure } = Method::read(xml)?;
        let test = identity::test(&class, &name, suite, None);
        let outcome = match &*status {
            "PASS" => Outcome::Passed,
            "SKIP" if !was_retried => Outcome::Skipped,
            _ => Outcome::Failed,
        };
        if is_config {
            if outcome == Outcome::Failed {
                report.add_broken_run(format!("the configuration method {} failed", test.id()), Some(&failure));
            }
            return Ok(());
        }
        if outcome == Outcome::Skipped && failure.message.contains("depends on not successfully finished") {
            report.add_broken_run(format!("{} did not run, as a test that it depends on failed", test.id()), None);
        }
        let failures = if outcome == Outcome::Failed { vec![failure] } else { Vec::new() };
        if was_retried { &mut retried } else { &mut results }.push(TestResult { test, outcome, failures });
        Ok(())
    });
    if !retried.is_empty() {
        join_retried(&mut results, retried);
    }
    results.into_iter().for_each(|result| report.add(result));
    read
}

/// Gives the retried tries to the test's last try. Among namesakes they go to one that failed, if any did.
fn join_retried(results: &mut Vec<TestResult>, retried: Vec<TestResult>) {
    let mut places = FxHashMap::default();
    for (index, result) in results.iter().enumerate() {
        let place = places.entry(result.test.clone()).or_insert(index);
        if result.outcome == Outcome::Failed {
            *place = index;
        }
    }
    for tries in retries::fold(retried, retries::join_tries) {
        match places.get(&tries.test) {
            Some(&place) => retries::join_tries(&mut results[place], tries),
            None => results.push(tries),
        }
    }
}

struct Method {
    /// With a data provider's arguments.
    name: String,
    status: String,
    is_config: bool,
    was_retried: bool,
    failure: Failure,
}

impl Method {
    fn read(xml: &mut Xml) -> Result<Self, ReadError> {
        let [mut name, status, is_config, retried] =
            xml.attributes(["name", "status", "is-config", "retried"])?.map(String::from);
        let is_config = is_config == "true";
        let (mut arguments, mut failure) = (Vec::new(), Failure::default());
        xml.children(|xml| match xml.name() {
            "params" if !is_config => xml.children(|xml| {
                arguments.push(xml.text()?.trim().to_owned());
                Ok(())
            }),
            "exception" if status != "PASS" => read_exception(xml).map(|read| failure = read),
            _ => Ok(()),
        })?;
        if !arguments.is_empty() {
            name = format!("{name}[{}]", arguments.join(", "));
        }
        Ok(Self { name, status, is_config, was_retried: retried == "true", failure })
    }
}

fn read_exception(xml: &mut Xml) -> Result<Failure, ReadError> {
    let kind = xml.attribute("class")?;
    let (mut message, mut trace) = (String::new(), String::new());
    xml.children(|xml| {
        match xml.name() {
            "message" => message = xml.text()?,
            "full-stacktrace" => trace = xml.text()?,
            "short-stacktrace" if trace.is_empty() => trace = xml.text()?,
            _ => {}
        }
        Ok(())
    })?;
    Ok(Failure::new(&kind, &message, trace.trim_start()))
}
