//! TRX, from `dotnet test`, VSTest and MSTest.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{is_cleanup_failure, read_failure, suite_of};
use crate::report::error::ReadError;
use crate::report::xml::Xml;
use crate::report::{Failure, Outcome, Report, TestResult, identity};

pub fn read(xml: &mut Xml, report: &mut Report) -> Result<(), ReadError> {
    let mut run = Run::default();
    let read = xml.children(|xml| match xml.name() {
        "Results" => xml.children(|xml| run.read_result(xml, "")),
        "TestDefinitions" => xml.children(|xml| run.read_definition(xml)),
        "ResultSummary" => run.read_summary(xml),
        _ => Ok(()),
    });
    if read.is_ok() {
        run.check_summary(report);
    }
    report.written.entries += run.listed;
    report.written.failures += run.listed_failures;
    run.add_results(report);
    read
}

/// Results name their class and assembly only through definitions, which may come before them or after.
#[derive(Default)]
struct Run {
    rows: Vec<Row>,
    definitions: FxHashMap<String, Definition>,
    /// The latest assembly path, and the suite made from it.
    assembly: (String, Arc<str>),
    summary: Summary,
    /// Results and failures as the header counts them: with the parents of data rows.
    listed: u64,
    listed_failures: u64,
    was_aborted: bool,
}

struct Row {
    test_id: String,
    name: String,
    outcome: Outcome,
    failure: Option<Failure>,
}

#[derive(Default)]
struct Definition {
    class: String,
    suite: Arc<str>,
}

#[derive(Default)]
struct Summary {
    is_there: bool,
    outcome: String,
    total: u64,
    failures: u64,
    errors: Vec<Failure>,
}

impl Run {
    fn read_result(&mut self, xml: &mut Xml, parent: &str) -> Result<(), ReadError> {
        let [test_id, mut name, outcome, row] =
            xml.attributes(["testId", "testName", "outcome", "dataRowInfo"])?.map(String::from);
        if name == parent && !row.is_empty() {
            name = format!("{name} (Data Row {row})");
        }
        self.was_aborted |= is_abort(&outcome);
        let (first_inner, mut failure) = (self.rows.len(), None);
        xml.children(|xml| match xml.name() {
            "InnerResults" => xml.children(|xml| self.read_result(xml, &name)),
            "Output" => xml.children(|xml| {
                if xml.name() == "ErrorInfo" {
                    failure = Some(read_failure(xml)?);
                }
                Ok(())
            }),
            _ => Ok(()),
        })?;

        let failure = match outcome_of(&outcome) {
            Outcome::Failed if outcome == "Failed" => Some(failure.unwrap_or_default()),
            Outcome::Failed => Some(failure.unwrap_or_else(|| Failure::new("", &outcome, ""))),
            _ => None,
        };
        self.listed += 1;
        self.listed_failures += u64::from(failure.is_some());
        let inner = &self.rows[first_inner..];
        if inner.is_empty() || (failure.is_some() && inner.iter().all(|row| row.failure.is_none())) {
            self.rows.push(Row { test_id, name, outcome: outcome_of(&outcome), failure });
        }
        Ok(())
    }

    fn read_definition(&mut self, xml: &mut Xml) -> Result<(), ReadError> {
        let [id, mut assembly] = xml.attributes(["id", "storage"])?.map(String::from);
        let mut class = String::new();
        xml.children(|xml| {
            if xml.name() == "TestMethod" {
                let [code_base, class_name] = xml.attributes(["codeBase", "className"])?;
                class = without_assembly(&class_name).to_owned();
                if !code_base.is_empty() {
                    assembly = code_base.into_owned();
                }
            }
            Ok(())
        })?;
        if assembly != self.assembly.0 {
            let suite = suite_of(&assembly);
            self.assembly = (assembly, suite);
        }
        self.definitions.insert(id, Definition { class, suite: Arc::clone(&self.assembly.1) });
        Ok(())
    }

    fn read_summary(&mut self, xml: &mut Xml) -> Result<(), ReadError> {
        let summary = &mut self.summary;
        (summary.is_there, summary.outcome) = (true, xml.attribute("outcome")?);
        xml.children(|xml| match xml.name() {
            "Counters" => {
                let [total, failures @ ..] = xml.counts(["total", "failed", "error", "timeout", "aborted"])?;
                (summary.total, summary.failures) = (total, failures.iter().sum());
                Ok(())
            }
            "RunInfos" => xml.children(|xml| {
                if matches!(&*xml.attribute("outcome")?, "Error" | "Failed" | "Aborted" | "Timeout") {
                    summary.errors.push(Failure::new("", &xml.text()?, ""));
                }
                Ok(())
            }),
            _ => Ok(()),
        })
    }

    fn check_summary(&self, report: &mut Report) {
        let (summary, problems) = (&self.summary, report.problems.len());
        let has_failures = self.listed_failures > 0;
        if !summary.is_there || self.listed == 0 && summary.failures > 0 && summary.errors.is_empty() {
            let part = if summary.is_there { "Results" } else { "ResultSummary" };
            return report.add_unreadable(format!(
                "malformed (it has no <{part}>); check that the runner was not killed, and run the tests again"
            ));
        }
        for error in summary.errors.iter().filter(|error| !(has_failures && echoes_failed_test(&error.message))) {
            report.add_broken_run("the run failed outside any test", Some(error));
        }
        if report.problems.len() > problems {
            return;
        }
        let is_red = matches!(&*summary.outcome, "Failed" | "Error" | "Timeout" | "NotRunnable");
        if self.was_aborted || is_abort(&summary.outcome) {
            report.add_broken_run("the run was aborted; see the runner's log", None);
        } else if summary.failures > self.listed_failures {
            report.add_unexplained_failures("the run", summary.failures - self.listed_failures);
        } else if is_red && !has_failures {
            report.add_broken_run("the run failed, though no test did; see the runner's log", None);
        } else if has_failures && summary.total > self.listed {
            report.add_unrun_tests(summary.total - self.listed);
        }
    }

    fn add_results(self, report: &mut Report) {
        // A data row may have an id of its own that nothing defines. It then belongs with the row before it.
        let mut previous = &Definition::default();
        for Row { test_id, name, outcome, failure } in self.rows {
            let definition = self.definitions.get(&test_id).unwrap_or(previous);
            previous = definition;
            if failure.is_some() && is_cleanup_failure(&name) {
                report.add_broken_run(&name, failure.as_ref());
            }
            let test = identity::test(&definition.class, &name, &definition.suite, None);
            report.add(TestResult { test, outcome, failures: failure.into_iter().collect() });
        }
    }
}

/// The schema's default is `Error`, so a missing or unknown outcome is a failure.
fn outcome_of(outcome: &str) -> Outcome {
    match outcome {
        "Passed" | "Completed" | "Warning" | "PassedButRunAborted" => Outcome::Passed,
        "NotExecuted" | "Inconclusive" | "Pending" | "Skipped" => Outcome::Skipped,
        _ => Outcome::Failed,
    }
}

fn is_abort(outcome: &str) -> bool {
    matches!(outcome, "Aborted" | "PassedButRunAborted" | "Disconnected" | "InProgress")
}

/// xUnit logs each failed test as an error of the run, and the Testing Platform its exit status for "a test failed".
fn echoes_failed_test(error: &str) -> bool {
    (error.starts_with("[xUnit.net ") && error.ends_with("[FAIL]"))
        || error.starts_with("Exit code indicates failure: '2'")
}

/// `Shop.CartTests, Shop.Tests, Version=1.0.0.0` is the class `Shop.CartTests`.
fn without_assembly(class: &str) -> &str {
    match class.split_once(',') {
        Some((class, _)) if !class.contains(['(', '<', '[']) => class,
        _ => class,
    }
}
