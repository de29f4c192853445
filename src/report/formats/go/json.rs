//! The event stream of `go test -json`, with whatever else was written to the same file.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::BufRead;
use std::sync::Arc;

use serde::Deserialize;

use super::{drop_echoing_parents, is_crash, split_off_race};
use crate::report::error::ReadError;
use crate::report::failure::Excerpt;
use crate::report::input::Input;
use crate::report::{Failure, Outcome, Report, TestResult, identity, retries};

pub fn recognises(head: &str) -> bool {
    const ACTIONS: [&str; 8] = ["start", "run", "output", "pass", "fail", "skip", "build-output", "build-fail"];
    let mut events = head.lines().filter(|line| line.starts_with('{') && line.contains("\"Action\""));
    events.any(|line| serde_json::from_str::<Event>(line).is_ok_and(|event| ACTIONS.contains(&&*event.action)))
}

/// Before Go 1.24, a package that did not build has this plain line and no event.
pub fn is_build_failure(line: &str) -> bool {
    line.starts_with("FAIL") && (line.contains("[build failed]") || line.contains("[setup failed]"))
}

pub fn read(input: Input, report: &mut Report) -> Result<(), ReadError> {
    report.written.is_event_stream = true;
    let mut stream = Stream { report, packages: BTreeMap::new(), builds: BTreeMap::new(), tries: Vec::new() };
    let read = stream.read(input);
    let Stream { packages, mut tries, .. } = stream;
    tries.extend(packages.into_values().flat_map(Package::into_tries));
    // A package that appears again was run again, as by `gotestsum --rerun-fails`.
    retries::fold(tries, retries::join_tries).into_iter().for_each(|result| report.add(result));
    read
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event<'a> {
    #[serde(borrow)]
    action: Cow<'a, str>,
    #[serde(borrow, default)]
    package: Cow<'a, str>,
    #[serde(borrow, default)]
    test: Cow<'a, str>,
    #[serde(borrow, default)]
    output: Cow<'a, str>,
    #[serde(borrow, default)]
    import_path: Cow<'a, str>,
    #[serde(borrow, default)]
    failed_build: Cow<'a, str>,
}

struct Stream<'a> {
    report: &'a mut Report,
    /// The packages that have begun and not ended.
    packages: BTreeMap<String, Package>,
    /// The compiler's output by import path; under the empty one, the lines that are not JSON.
    builds: BTreeMap<String, Excerpt>,
    tries: Vec<TestResult>,
}

impl Stream<'_> {
    fn read(&mut self, mut input: Input) -> Result<(), ReadError> {
        let (mut text, mut line, mut is_building) = (String::new(), 0, false);
        while input.read_line(&mut text)? > 0 {
            line += 1;
            match serde_json::from_str::<Event>(&text) {
                Ok(event) => {
                    is_building = event.action == "build-output";
                    self.event(&event);
                }
                Err(_) if text.starts_with('{') && !text.ends_with('\n') => return Err(ReadError::CutOff { line }),
                // A mangled event may have been the only word of a failure.
                Err(error) if text.contains("\"Action\":") => {
                    self.report.add_unreadable(ReadError::malformed_json(line, &error))
                }
                Err(_) => self.plain_line(&text),
            }
            text.clear();
        }
        if is_building || !self.packages.is_empty() { Err(ReadError::CutOff { line }) } else { Ok(()) }
    }

    fn plain_line(&mut self, line: &str) {
        if is_build_failure(line) {
            self.build_failed(line.split_whitespace().nth(1).unwrap_or_default(), "");
        } else if !line.starts_with("go: downloading") {
            self.builds.entry(String::new()).or_default().push(line);
        }
    }

    fn build_failed(&mut self, package: &str, import_path: &str) {
        let output = String::from(self.builds.remove(import_path).unwrap_or_default());
        self.report.add_broken_run(format!("{package} did not build"), Some(&Failure::new("", "", &output)));
    }

    fn event(&mut self, event: &Event) {
        if matches!(&*event.action, "pass" | "fail" | "skip") && !event.test.is_empty() {
            self.report.written.entries += 1;
            self.report.written.failures += u64::from(event.action == "fail");
        }
        match (&*event.action, &*event.test) {
            ("build-output", _) => self.builds.entry(event.import_path.to_string()).or_default().push(&event.output),
            ("build-fail", _) => {
                self.build_failed(event.import_path.split(' ').next().unwrap_or_default(), &event.import_path);
            }
            ("pass" | "fail" | "skip", "") => {
                let mut package = self.packages.remove(&*event.package).unwrap_or_else(|| Package::new(&event.package));
                if event.action != "fail" {
                    package.pass();
                } else if event.failed_build.is_empty() || self.report.problems.is_empty() {
                    package.fail(self.report);
                }
                self.tries.extend(package.into_tries());
            }
            _ => match self.packages.get_mut(&*event.package) {
                Some(package) => package.event(event),
                None => {
                    self.packages.entry(event.package.to_string()).or_insert(Package::new(&event.package)).event(event)
                }
            },
        }
    }
}

/// One run of one package's test binary.
struct Package {
    name: Arc<str>,
    running: BTreeMap<String, Running>,
    ended: Vec<TestResult>,
    /// What was printed outside any test.
    output: Excerpt,
}

#[derive(Default)]
struct Running {
    output: Excerpt,
    is_paused: bool,
}

impl Package {
    fn new(name: &str) -> Self {
        Self { name: name.into(), running: BTreeMap::new(), ended: Vec::new(), output: Excerpt::default() }
    }

    fn event(&mut self, event: &Event) {
        let name = &*event.test;
        let outcome = match (&*event.action, self.running.get_mut(name)) {
            ("pass" | "bench", _) => Outcome::Passed,
            ("fail", _) => Outcome::Failed,
            ("skip", _) => Outcome::Skipped,
            ("run", None) => return drop(self.running.insert(name.to_owned(), Running::default())),
            ("output", Some(test)) => return test.output.push(&event.output),
            ("output", None) => return self.output.push(&event.output),
            (action @ ("pause" | "cont"), Some(test)) => return test.is_paused = action == "pause",
            _ => return,
        };
        let test = self.running.remove(name).unwrap_or_default();
        self.end(name, outcome, test.output);
    }

    fn end(&mut self, name: &str, outcome: Outcome, output: Excerpt) {
        let failures = match outcome {
            Outcome::Failed => vec![super::failure(&String::from(output))],
            _ => Vec::new(),
        };
        self.ended.push(TestResult { test: identity::test(&self.name, name, &self.name, None), outcome, failures });
    }

    /// A benchmark has no closing event, and a test that prints half a line can lose its own.
    fn pass(&mut self) {
        for (name, test) in std::mem::take(&mut self.running) {
            self.end(&name, Outcome::Passed, test.output);
        }
    }

    /// A package fails with its tests. Any other reason is a fault of the run.
    fn fail(&mut self, report: &mut Report) {
        let mut unfinished = None;
        for (name, test) in std::mem::take(&mut self.running) {
            let outcome = if test.is_paused { Outcome::Skipped } else { Outcome::Failed };
            unfinished = if test.is_paused { unfinished.or(Some(self.ended.len())) } else { Some(self.ended.len()) };
            self.end(&name, outcome, test.output);
        }
        let own = super::failure(&String::from(std::mem::take(&mut self.output)));
        let crashed = self.ended.iter().position(|result| result.failures.iter().any(is_crash)).or(unfinished);
        if let Some(result) = crashed.map(|index| &self.ended[index]) {
            let what = format!("{} crashed in {}, so its later tests did not run", self.name, result.test.name());
            report.add_broken_run(what, if is_crash(&own) { Some(&own) } else { result.failures.first() });
        } else if is_crash(&own) || self.ended.iter().all(|result| result.outcome != Outcome::Failed) {
            report.add_broken_run(format!("{} failed outside any test", self.name), Some(&own));
        }
    }

    fn into_tries(mut self) -> Vec<TestResult> {
        drop_echoing_parents(&mut self.ended);
        self.ended.iter_mut().for_each(split_off_race);
        // One binary can hold two tests of one name, in `shop` and `shop_test`, so a repeat in it is no retry.
        retries::fold(self.ended, retries::join_worst)
    }
}
