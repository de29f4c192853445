//! The runners that `.ci/install-runners` provides.

use super::{Suite, jobs};
use crate::scripted::{assert_green, assert_problem};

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

#[test]
#[ignore = "needs Go and gotestsum"]
fn go_repeats_are_not_cached() {
    let suite = Suite::new("go", "junit.xml");
    let retried = suite.run("--retries 1", "gotestsum --junitfile junit.xml");
    assert!(
        retried.err.contains("retry 1 of 1") && !retried.err.split("retry 1").last().unwrap().contains("(cached)"),
        "{retried:?}"
    );
}

#[test]
#[ignore = "needs Playwright"]
fn playwright() {
    let suite = Suite::new("playwright", "junit.xml");
    suite.quarantine_the_flake(jobs::PLAYWRIGHT.command);
    let mut set_up = suite;
    set_up.sandbox.set_env("SHOP_FAULT", "set-up");
    set_up.sandbox.write(crate::scripted::LIST, format!("cart.spec.js.* | * | * | #1 | {} |", crate::scripted::day(1)));
    assert_green(&set_up.run("--retries 1 --only-failed", jobs::PLAYWRIGHT.command));
}

#[test]
#[ignore = "needs Mocha"]
fn mocha() {
    let suite = Suite::new("mocha", "junit.xml");
    suite.quarantine_the_flake(jobs::MOCHA.command);
    suite.sandbox.write(".mocharc.json", r#"{ "bail": true }"#);
    assert_problem(&suite.run("", jobs::MOCHA.command), ".mocharc.json");
    Suite::new("mocha", "test-results.xml").quarantine_the_flake(jobs::MOCHA_JUNIT.command);
}

#[test]
#[ignore = "needs Node 20"]
fn node() {
    Suite { narrowed_to: 2, ..Suite::new("node", "junit.xml") }.quarantine_the_flake(jobs::NODE.command);
}

#[test]
#[ignore = "needs the runners of .ci/install-runners"]
fn jobs_end_as_they_were_recorded() {
    jobs::COMMON.iter().for_each(|runner| runner.run_again());
}
