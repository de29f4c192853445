//! The gate around real test runners, on the suites in `tests/fixtures/runners`.

#![cfg(unix)]

mod further;
mod jobs;
mod live;

use std::process::Command;

use crate::scripted::assert_green;
use crate::support::{Ran, Sandbox, fixture};

struct Suite {
    sandbox: Sandbox,
    reports: &'static str,
    /// How many tests a retry of `adds` runs.
    narrowed_to: usize,
}

impl Suite {
    fn new(name: &str, reports: &'static str) -> Self {
        let mut sandbox = Sandbox::new();
        let copy =
            Command::new("cp").args(["-R", &fixture(&format!("runners/{name}/."))]).arg(sandbox.path("")).status();
        assert!(copy.unwrap().success());
        sandbox.set_env("SHOP_MARKER", sandbox.path("marker").to_str().unwrap());
        sandbox.set_env("CARGO_TARGET_DIR", "target");
        Self { sandbox, reports, narrowed_to: 1 }
    }

    /// Runs a command so that its first attempt fails.
    fn run(&self, flags: &str, command: &str) -> Ran {
        let _ = std::fs::remove_dir(self.sandbox.path("marker"));
        let _ = std::fs::remove_dir_all(self.sandbox.path("flakeward-evidence"));
        let line = format!("run --format json --reports {} {flags} -- {command}", self.reports);
        self.sandbox.run(&line.split_whitespace().collect::<Vec<_>>())
    }

    /// What every runner must do: flake, be retried narrowly, and be excused once the failure is listed.
    fn quarantine_the_flake(&self, command: &str) {
        let ran = self.run("--retries 1 --only-failed", command);
        let (json, failure) = (ran.json(), &ran.failures()[0]);
        assert_eq!(
            (ran.code, &json["problems"], &failure["outcome"]),
            (1, &serde_json::json!([]), &"flaky".into()),
            "{ran:?}"
        );
        assert_eq!((&json["summary"]["passed"], &json["summary"]["tests"]), (&2.into(), &3.into()), "{ran:?}");
        assert_eq!(self.tests_in_last_attempt(), self.narrowed_to, "{ran:?}");

        let test = failure["test"].as_str().unwrap();
        assert_eq!(
            self.sandbox.run(&["quarantine", "add", test, "--from", "flakeward-evidence", "--ticket", "#1"]).code,
            0
        );
        assert_green(&self.run("", command));
    }

    fn tests_in_last_attempt(&self) -> usize {
        let records = flakeward::gate::folder::read(&[self.sandbox.path("flakeward-evidence")]).executions;
        records.last().unwrap().reports.iter().map(|report| report.results.len()).sum()
    }

    /// Runs a line in the suite's folder, with its output in `log.txt`.
    fn shell(&self, line: &str) -> i32 {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("({line}) > log.txt 2>&1")]).current_dir(self.sandbox.path(""));
        shell.env("SHOP_MARKER", self.sandbox.path("marker")).env("CARGO_TARGET_DIR", "target").env("NO_COLOR", "1");
        shell.status().unwrap().code().unwrap()
    }

    fn append(&self, file: &str, text: &str) {
        self.sandbox.write(file, self.sandbox.read(file) + text);
    }
}
