//! JUnit XML. There is no standard, so this reads what the common runners write.

mod case;
mod dialect;

use std::sync::Arc;

use self::case::{Case, Fail};
use self::dialect::Runner;
use crate::report::error::ReadError;
use crate::report::identity::{self, Files};
use crate::report::xml::Xml;
use crate::report::{Failure, Outcome, Report};

/// A header may say anything.
const MAX_RESERVED: u64 = 100_000;

pub fn read(xml: &mut Xml, report: &mut Report) -> Result<(), ReadError> {
    let first = report.results.len();
    let mut reader = Reader {
        runner: Runner::of_root(xml)?,
        report,
        files: Files::default(),
        spec: None,
        last_break: String::new(),
    };
    let header = Header::read(xml)?;
    // Growing by doubling would touch twice the memory, which is most of what a large report costs.
    reader.report.results.reserve(header.tests.min(MAX_RESERVED) as usize);
    let listed = reader.suite(xml, &Suite::default());
    dialect::drop_files_given_only_on_failure(&mut reader.report.results[first..]);
    let listed = listed?;
    // To Node, a test with subtests is a test as well as a suite.
    let parents = if reader.runner == Runner::Bare { listed.suites } else { 0 };
    reader.report.written.entries += listed.counted.max(listed.cases + parents);
    reader.report.written.failures += listed.failures;
    // Some runners count assertions or subtests as tests, so a shortfall is believed only where a failure could
    // have stopped the run.
    let unlisted = header.tests.saturating_sub(listed.cases + header.skipped);
    let counts_only_tests = !listed.has_retries && !listed.has_subtests;
    if unlisted > 0 && listed.failures > 0 && counts_only_tests && reader.report.problems.is_empty() {
        reader.report.add_unrun_tests(unlisted);
    }
    Ok(())
}

struct Reader<'a> {
    report: &'a mut Report,
    runner: Runner,
    files: Files,
    /// Cypress names the spec file only on an empty suite that comes before the others.
    spec: Option<Arc<str>>,
    /// Jest writes a file that did not load twice.
    last_break: String,
}

#[derive(Default)]
struct Suite {
    name: Arc<str>,
    file: Option<Arc<str>>,
    is_playwright: bool,
    /// Its report may be Node's.
    is_bare: bool,
}

struct Header {
    tests: u64,
    failures: u64,
    skipped: u64,
}

impl Header {
    fn read(xml: &Xml) -> Result<Self, ReadError> {
        let [tests, failures, errors, skipped, skips, disabled, ignored] =
            xml.counts(["tests", "failures", "errors", "skipped", "skips", "disabled", "ignored"])?;
        Ok(Self { tests, failures: failures + errors, skipped: skipped + skips + disabled + ignored })
    }
}

/// What a suite really holds, to set against its header.
#[derive(Default)]
struct Listed {
    cases: u64,
    suites: u64,
    /// By pytest's header, which has each subtest.
    counted: u64,
    /// Every try counts, as it does in some headers.
    failures: u64,
    has_retries: bool,
    has_subtests: bool,
}

impl Reader<'_> {
    fn suite(&mut self, xml: &mut Xml, parent: &Suite) -> Result<Listed, ReadError> {
        let (header, errors) = (Header::read(xml)?, xml.counts(["errors"])?[0]);
        let is_wrapper = xml.name() == "testsuites";
        let suite = if is_wrapper {
            Suite { is_bare: self.runner == Runner::Bare, ..Suite::default() }
        } else {
            self.identify(xml, parent)?
        };
        let mut runner = self.runner.of_suite(&suite.name);
        let (first, mut listed) = (self.report.results.len(), Listed::default());
        let (mut has_cases, problems) = (false, self.report.problems.len());
        let read = xml.children(|xml| {
            match xml.name() {
                "testcase" => {
                    has_cases = true;
                    self.case(xml, &suite, &mut listed)?;
                }
                "testsuite" | "testsuites" => {
                    let inner = self.suite(xml, &suite)?;
                    listed.cases += inner.cases;
                    listed.suites += inner.suites + 1;
                    listed.counted += inner.counted;
                    listed.failures += inner.failures;
                    listed.has_retries |= inner.has_retries;
                    listed.has_subtests |= inner.has_subtests;
                }
                "properties" => runner = runner.of_properties(xml)?,
                "error" | "failure" => {
                    listed.failures += 1;
                    let failure = Fail::read(xml)?.into_failure("");
                    self.report.add_broken_run(format!("{} failed outside any test", suite.title()), Some(&failure));
                }
                "system-out" | "system-err" if listed.cases == 1 => self.explain_with_output(xml, first)?,
                _ => {}
            }
            Ok(())
        });
        if has_cases {
            dialect::check_vitest_hooks(self.report, first, &suite.name);
            // pytest counts a rerun test once. Where it counts every entry, those with one name are namesakes.
            let may_repeat = errors > 0 || listed.cases != header.tests;
            runner.fold(self.report, first, may_repeat);
            if runner == Runner::Pytest {
                (listed.has_subtests, listed.counted) = (true, header.tests);
            }
        }
        read?;
        if header.failures > listed.failures && !(is_wrapper && self.report.problems.len() > problems) {
            self.report.add_unexplained_failures(&suite.title(), header.failures - listed.failures);
            listed.failures = header.failures;
        }
        Ok(listed)
    }

    fn identify(&mut self, xml: &Xml, parent: &Suite) -> Result<Suite, ReadError> {
        let [name, file, hostname] = xml.attributes(["name", "file", "hostname"])?;
        let own_file = self.files.get(&file).cloned();
        if name == "Root Suite" {
            self.spec.clone_from(&own_file);
        }
        let name = identity::suite(&name);
        let is_playwright = self.runner == Runner::Playwright && dialect::is_script(&name);
        let name = if is_playwright && !hostname.is_empty() {
            // Here the host name is the project, such as a browser.
            format!("[{}] {name}", identity::suite(&hostname))
        } else if parent.name.is_empty() || own_file.is_some() {
            // PHPUnit's outer suites say only how it was called.
            name
        } else {
            identity::suite(&format!("{} > {name}", parent.name))
        };
        let file = own_file.or_else(|| parent.file.clone()).or_else(|| self.spec.clone());
        Ok(Suite { name: name.into(), file, is_playwright, is_bare: parent.is_bare && xml.has_attribute("disabled") })
    }

    fn case(&mut self, xml: &mut Xml, suite: &Suite, listed: &mut Listed) -> Result<(), ReadError> {
        let case = Case::read(xml, suite, &mut self.files)?;
        listed.cases += 1;
        listed.failures += case.failure_marks;
        listed.has_retries |= case.was_retried;
        if let Some(reason) = &case.not_run {
            self.report.add_broken_run(format!("{} could not be run", case.test.id()), Some(reason));
        }
        let result = case.into_result();
        if result.outcome == Outcome::Failed
            && let Some(what) = dialect::broken_run(&result)
            && what != self.last_break
        {
            self.report.add_broken_run(&what, result.failures.first());
            self.last_break = what;
        }
        self.report.add(result);
        Ok(())
    }

    /// Bazel reports a whole target as one test, whose only explanation is the suite's output.
    fn explain_with_output(&mut self, xml: &mut Xml, only: usize) -> Result<(), ReadError> {
        let failure = self.report.results.get_mut(only).and_then(|result| result.failures.first_mut());
        if let Some(failure) = failure.filter(|failure| failure.trace.is_empty()) {
            let output = xml.text()?;
            if let Some((_, log)) = output.split_once("Executing tests from ") {
                let log = log.splitn(3, '\n').nth(2).unwrap_or_default();
                let explained = Failure::new(&failure.kind, &failure.message, log);
                *failure = Failure { trace: format!("{}\n{}", explained.trace, failure.message), ..explained };
            }
        }
        Ok(())
    }
}

impl Suite {
    fn title(&self) -> String {
        if self.name.is_empty() { "the run".to_owned() } else { format!("suite {}", self.name) }
    }
}
