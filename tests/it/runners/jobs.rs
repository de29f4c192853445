//! Whole jobs (reports, log and exit status) that real runners wrote, with every failure in them listed.
//!
//! `RECORD=all`, or a runner's name, makes the ignored tests replace the recordings in `tests/fixtures/jobs`.

use std::path::Path;

use itertools::Itertools;
use regex::Regex;

use super::Suite;
use crate::scripted::{LIST, assert_green, assert_problem};
use crate::support::{Sandbox, fixture};

pub struct Runner {
    name: &'static str,
    pub suite: &'static str,
    pub reports: &'static str,
    pub set_up: &'static str,
    pub command: &'static str,
    /// Its name, which is also `SHOP_FAULT`; further arguments; and its problem, unless it is green.
    jobs: &'static [(&'static str, &'static str, &'static str)],
}

const USUAL: Runner =
    Runner { name: "", suite: "", reports: "junit.xml", set_up: "true", command: "", jobs: &[("flake", "", "")] };

const PYTEST: Runner = Runner {
    name: "pytest",
    suite: "pytest",
    command: "pytest --junitxml=junit.xml",
    jobs: &[("flake", "", ""), ("quiet", "-q", ""), ("silent", "-qq", "do not use -qq")],
    ..USUAL
};
const MAVEN: Runner = Runner {
    name: "maven",
    suite: "java",
    reports: "**/surefire-reports/*.xml",
    command: "mvn -B --no-transfer-progress test",
    jobs: &[("flake", "-pl cart", ""), ("throws", "-pl cart", ""), ("stop", "", "SKIPPED")],
    ..USUAL
};
const GRADLE: Runner = Runner {
    name: "gradle",
    suite: "java",
    reports: "**/test-results/**/*.xml",
    command: "gradle --no-daemon test --continue",
    ..USUAL
};
const GO: Runner =
    Runner { name: "go", suite: "go", reports: "log.txt", command: "go test -count=1 -json ./...", ..USUAL };
const GOTESTSUM: Runner = Runner {
    name: "gotestsum",
    suite: "go",
    command: "gotestsum --junitfile junit.xml -- ./...",
    jobs: &[("flake", "-count=1", ""), ("count", "-count=3", "")],
    ..USUAL
};
const GOTESTSUM_RERUN: Runner = Runner {
    name: "gotestsum-rerun",
    command: "gotestsum --junitfile junit.xml --rerun-fails --packages ./...",
    jobs: USUAL.jobs,
    ..GOTESTSUM
};
const JEST: Runner =
    Runner { name: "jest", suite: "jest", command: "jest --reporters=default --reporters=jest-junit", ..USUAL };
const VITEST: Runner = Runner {
    name: "vitest",
    suite: "vitest",
    command: "vitest run --reporter=default --reporter=junit --outputFile=junit.xml",
    ..USUAL
};
const NEXTEST: Runner = Runner {
    name: "nextest",
    suite: "nextest",
    reports: "target/nextest/default/junit.xml",
    command: "cargo nextest run --no-fail-fast",
    ..USUAL
};
pub const PLAYWRIGHT: Runner = Runner {
    name: "playwright",
    suite: "playwright",
    command: "env PLAYWRIGHT_JUNIT_OUTPUT_FILE=junit.xml PLAYWRIGHT_JUNIT_INCLUDE_RETRIES=1 playwright test --reporter=list,junit",
    jobs: &[
        ("flake", "", ""),
        ("skip", "", ""),
        ("retry", "--retries=1", ""),
        ("crash", "", ""),
        ("set-up", "", "left 1 test unrun"),
        ("serial", "", "left 1 test unrun"),
        ("stop", "-x", "left 2 tests unrun"),
        ("global-timeout", "", "global time-out"),
        ("teardown", "", "1 error outside any test"),
    ],
    ..USUAL
};
pub const MOCHA: Runner = Runner {
    name: "mocha",
    suite: "mocha",
    command: "mocha --reporter xunit --reporter-option output=junit.xml",
    jobs: &[
        ("skip", "", ""),
        ("second", "", ""),
        ("set-up", "", "rest of its suite did not run"),
        ("late", "", "after Mocha's last test"),
        ("stop", "--bail", "drop --bail"),
    ],
    ..USUAL
};
pub const MOCHA_JUNIT: Runner = Runner {
    name: "mocha-junit-reporter",
    suite: "mocha",
    reports: "test-results.xml",
    command: "mocha --reporter mocha-junit-reporter",
    jobs: &[("skip", "", ""), ("second", "", "")],
    ..USUAL
};
pub const NODE: Runner = Runner {
    name: "node",
    suite: "node",
    command: "node --test --test-reporter=junit --test-reporter-destination=junit.xml --test-reporter=spec --test-reporter-destination=stdout",
    jobs: &[
        ("skip", "", ""),
        ("second", "", ""),
        ("set-up", "", "set-up or teardown"),
        ("teardown", "", "counted 2 failures"),
        ("crash", "", "failed outside any test"),
        ("late", "", "failed outside any test"),
    ],
    ..USUAL
};
const NODE_TAP: Runner = Runner {
    name: "node-tap",
    command: "node --test --test-reporter=junit --test-reporter-destination=junit.xml --test-reporter=tap --test-reporter-destination=stdout",
    jobs: &[("second", "", ""), ("teardown", "", "counted 2 failures")],
    ..NODE
};
pub const BUN: Runner = Runner {
    name: "bun",
    suite: "bun",
    command: "bun test --reporter=junit --reporter-outfile=junit.xml",
    jobs: &[
        ("skip", "", ""),
        ("set-up", "", "a hook"),
        ("load", "", "1 error outside any test"),
        ("stop", "--bail", "drop --bail"),
    ],
    ..USUAL
};
pub const RSPEC: Runner = Runner {
    name: "rspec",
    suite: "rspec",
    command: "rspec --format progress --format RspecJunitFormatter --out junit.xml",
    jobs: &[
        ("skip", "", ""),
        ("teardown", "", "1 error outside any test"),
        ("late", "", "1 error outside any test"),
        ("stop", "--fail-fast", "drop --fail-fast"),
    ],
    ..USUAL
};
pub const PHPUNIT: Runner = Runner {
    name: "phpunit",
    suite: "phpunit",
    command: "phpunit tests --log-junit junit.xml",
    jobs: &[
        ("skip", "", ""),
        ("second", "", ""),
        ("risky", "--fail-on-risky", "more than failed tests"),
        ("stop", "--stop-on-failure", "drop --stop-on-failure"),
    ],
    ..USUAL
};
pub const CTEST: Runner = Runner {
    name: "ctest",
    suite: "cpp",
    reports: "build/junit.xml",
    set_up: "cmake -B build . && cmake --build build",
    command: "ctest --test-dir build --output-junit junit.xml",
    jobs: &[
        ("skip", "--output-on-failure", ""),
        ("load", "", "could not be run"),
        ("stop", "--stop-on-failure", "drop --stop-on-failure"),
    ],
};
pub const GOOGLE_TEST: Runner = Runner {
    name: "google-test",
    reports: "junit.xml",
    command: "build/shop_test --gtest_output=xml:junit.xml",
    jobs: &[
        ("skip", "", ""),
        ("set-up", "", "1 error outside any test"),
        ("teardown", "", "set-up or teardown"),
        ("stop", "--gtest_fail_fast", "drop --gtest_fail_fast"),
    ],
    ..CTEST
};
pub const BAZEL: Runner = Runner {
    name: "bazel",
    suite: "bazel",
    reports: "bazel-testlogs/**/test.xml",
    // Every test depends on the coverage tools, which would be downloaded.
    set_up: "echo \"test --override_repository=remote_coverage_tools=$PWD/offline\" >> .bazelrc",
    command: "bazel test --keep_going //...",
    jobs: &[("flake", "", ""), ("load", "//:broken", "did not build")],
};

pub const COMMON: &[Runner] = &[
    PYTEST,
    MAVEN,
    GRADLE,
    GO,
    GOTESTSUM,
    GOTESTSUM_RERUN,
    JEST,
    VITEST,
    NEXTEST,
    PLAYWRIGHT,
    MOCHA,
    MOCHA_JUNIT,
    NODE,
    NODE_TAP,
];
pub const FURTHER: &[Runner] = &[BUN, RSPEC, PHPUNIT, CTEST, GOOGLE_TEST, BAZEL];

impl Runner {
    pub fn run_again(&self) {
        let is_wanted = std::env::var("RECORD").map_or(true, |name| name == "all" || name == self.name);
        for &(name, arguments, problem) in self.jobs.iter().filter(|_| is_wanted) {
            let (suite, job) = (Suite::new(self.suite, self.reports), Sandbox::new());
            let status = suite.shell(&format!(
                "export SHOP_FAULT={name}; ({}) > /dev/null && {} {arguments}",
                self.set_up, self.command
            ));
            job.write("status", format!("{status}\n"));
            job.write("log.txt", portable(&suite, &suite.sandbox.path("log.txt")));
            for (number, report) in
                flakeward::report::find(&[suite.sandbox.path(self.reports)]).files.iter().enumerate()
            {
                job.write(
                    &format!("report-{number}.{}", if self.name == "go" { "jsonl" } else { "xml" }),
                    portable(&suite, &report.path),
                );
            }
            if std::env::var_os("RECORD").is_some() {
                let (from, to) = (job.path("."), self.recording(name));
                assert_eq!(suite.shell(&format!("rm -rf {to} && mkdir -p {to} && cp {}/* {to}", from.display())), 0);
            }
            self.check(&job.path(""), arguments, problem);
        }
    }

    fn recording(&self, job: &str) -> String {
        fixture(&format!("jobs/{}/{job}", self.name))
    }

    fn check(&self, job: &Path, arguments: &str, problem: &str) {
        println!("{} {arguments} ({})", self.command, job.display());
        let (sandbox, read) = (Sandbox::new(), |name| std::fs::read_to_string(job.join(name)).unwrap());
        let reports = std::fs::read_dir(job).unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
        for name in reports.filter(|name| name.starts_with("report-")).collect_vec() {
            sandbox.write(&format!("out/{name}"), std::fs::read(job.join(&name)).unwrap());
        }
        let gate = |status: &str, log: &str| {
            let (command, log) = (format!("{} {arguments}", self.command), sandbox.write("log.txt", log));
            sandbox.run(&[
                "gate",
                "out",
                "--format",
                "json",
                "--exit-code",
                status,
                "--log",
                log,
                "--runner-command",
                &command,
            ])
        };
        let (status, log) = (read("status"), read("log.txt"));
        let unlisted = gate(status.trim(), &log);
        assert_eq!(unlisted.code, 1, "{unlisted:?}");
        let lines = unlisted
            .failures()
            .iter()
            .map(|failure| failure["entry"].as_str().unwrap().replace("<ticket>", "#1"))
            .join("\n");
        sandbox.write(LIST, lines);
        if !problem.is_empty() {
            return assert_problem(&gate(status.trim(), &log), problem);
        }
        assert_green(&gate(status.trim(), &log));
        assert_problem(&gate("99", &log), "status 99");
        // Mocha's and Go's reports show their end, and a status of 0 needs no account.
        if !self.name.starts_with("mocha") && self.name != "go" && status.trim() != "0" {
            assert_problem(&gate(status.trim(), log.trim_start().lines().next().unwrap()), "closing summary");
            assert_problem(&gate(status.trim(), &log.repeat(2)), "but the reports hold");
        }
    }
}

/// A file's text without what is particular to this machine.
fn portable(suite: &Suite, file: &Path) -> String {
    let text = std::fs::read_to_string(file)
        .unwrap()
        .replace(suite.sandbox.path("").to_str().unwrap().trim_end_matches('/'), "/shop");
    let particular = [
        (r"(?s)\s*<properties>\s*<property name=.java\..*?</properties>", ""),
        (r#"hostname="[0-9a-z.-]{9,}""#, r#"hostname="ci""#),
        (r"(?m)^(?:declare -x|export) .*\n", ""),
        (r#"(?:/tmp|/root|/home)/[^\s"':)]*?(node_modules|execroot|bin)/"#, "/tools/$1/"),
    ];
    particular
        .iter()
        .fold(text, |text, (pattern, with)| Regex::new(pattern).unwrap().replace_all(&text, *with).into_owned())
}

#[test]
fn a_listed_failure_is_green_only_when_it_is_all_that_went_wrong() {
    std::thread::scope(|scope| {
        for runner in COMMON.iter().chain(FURTHER) {
            scope.spawn(|| {
                for &(name, arguments, problem) in runner.jobs {
                    runner.check(Path::new(&runner.recording(name)), arguments, problem);
                }
            });
        }
    });
}
