//! The gate around real test runners, on the suites in `tests/fixtures/runners`. `.ci/install-runners` provides them.

#![cfg(unix)]

use std::process::Command;

use crate::scripted::{assert_green, assert_problem};
use crate::support::{Ran, Sandbox, fixture};

struct Suite {
    sandbox: Sandbox,
    reports: &'static str,
}

impl Suite {
    fn new(name: &str, reports: &'static str) -> Self {
        let mut sandbox = Sandbox::new();
        let copy =
            Command::new("cp").args(["-R", &fixture(&format!("runners/{name}/."))]).arg(sandbox.path("")).status();
        assert!(copy.unwrap().success());
        sandbox.set_env("SHOP_MARKER", sandbox.path("marker").to_str().unwrap());
        sandbox.set_env("CARGO_TARGET_DIR", "target");
        Self { sandbox, reports }
    }

    /// Runs a command so that its first attempt fails.
    fn run(&self, flags: &str, command: &str) -> Ran {
        let _ = std::fs::remove_dir(self.sandbox.path("marker"));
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
        assert_eq!(self.tests_in_last_attempt(), 1, "{ran:?}");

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

    fn append(&self, file: &str, text: &str) {
        self.sandbox.write(file, self.sandbox.read(file) + text);
    }
}

#[test]
#[ignore = "needs pytest"]
fn pytest() {
    let (suite, command) = (Suite::new("pytest", "junit.xml"), "pytest --junitxml=junit.xml");
    suite.quarantine_the_flake(command);
    assert_problem(&suite.run("", &format!("{command} -qq -x")), "drop -x");
    assert_green(&suite.run("--retries 1 --only-failed", &format!("{command} -x")));
    suite.append("test_orders.py", "import missing\n");
    assert_problem(&suite.run("", &format!("{command} --continue-on-collection-errors")), "could not be loaded");
}

#[test]
#[ignore = "needs Maven"]
fn maven() {
    let suite = Suite::new("java", "**/surefire-reports/*.xml");
    let command = "mvn -B test -Dmaven.test.failure.ignore=true";
    suite.quarantine_the_flake(command);
    assert_problem(&suite.run("", "mvn -B test"), "SKIPPED");
    assert_green(&suite.run("--retries 1", "mvn -B test"));
    let exits = "package shop; class OrderTest { @org.junit.jupiter.api.Test void pays() { System.exit(0); } }";
    suite.sandbox.write("orders/src/test/java/shop/OrderTest.java", exits);
    assert_problem(&suite.run("", command), "JVM crashed");
}

#[test]
#[ignore = "needs Gradle"]
fn gradle() {
    let (suite, command) =
        (Suite::new("java", "**/test-results/**/*.xml"), "gradle --no-daemon cleanTest test --continue");
    suite.quarantine_the_flake(command);
    assert_problem(&suite.run("", "gradle --no-daemon cleanTest test"), "add --continue");
    suite.append("orders/src/test/java/shop/OrderTest.java", "}");
    assert_problem(&suite.run("", command), "compileTestJava");
}

#[test]
#[ignore = "needs Go and gotestsum"]
fn go() {
    let (suite, command) = (Suite::new("go", "junit.xml"), "gotestsum --junitfile junit.xml");
    suite.quarantine_the_flake(command);
    assert_problem(&suite.run("", &format!("{command} -- -failfast ./...")), "drop -failfast");
    let cart = suite.sandbox.read("cart/cart_test.go");
    suite.sandbox.write("cart/cart_test.go", cart.replace("t.Fatal(\"cold start\")", "os.Exit(1)"));
    assert_problem(&suite.run("", command), "did not run");
    suite.append("orders/orders_test.go", "var _ int = \"\"\n");
    assert_problem(&suite.run("", command), "did not build");
}

#[test]
#[ignore = "needs Jest and jest-junit"]
fn jest() {
    let (suite, command) = (Suite::new("jest", "junit.xml"), "jest -i --reporters=default --reporters=jest-junit");
    suite.quarantine_the_flake(command);
    assert_problem(&suite.run("", &format!("{command} --bail")), "drop --bail");
    suite.append("orders.test.js", "require('missing');\n");
    assert_problem(&suite.run("", command), "could not run");
    assert_problem(&suite.run("", "jest --reporters=jest-junit"), "--reporters=default");
}

#[test]
#[ignore = "needs Vitest"]
fn vitest() {
    let suite = Suite::new("vitest", "junit.xml");
    let command = "vitest run --reporter=default --reporter=junit --outputFile=junit.xml";
    suite.quarantine_the_flake(command);
    assert_problem(&suite.run("", &format!("{command} --bail=1")), "drop --bail");
    suite.append("orders.test.js", "Promise.reject(new Error('queue closed'));\n");
    assert_problem(&suite.run("", command), "outside any test");
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest() {
    let (suite, command) =
        (Suite::new("nextest", "target/nextest/default/junit.xml"), "cargo nextest run --no-fail-fast");
    suite.quarantine_the_flake(command);
    assert_problem(&suite.run("", "cargo nextest run -j1"), "--no-fail-fast");
    suite.append("src/lib.rs", "}");
    assert_problem(&suite.run("", command), "status 101");
}
