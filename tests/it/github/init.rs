//! `flakeward init`, and the workflows that it writes.

use std::process::Command;

use super::{assert_has, tool};
use crate::support::Sandbox;

const ACTION: &str = "acme/flakeward@0123456789abcdef0123456789abcdef01234567";
const TRIAGE: &str = ".github/workflows/flakeward-triage.yml";

fn with_workflow(name: &str, command: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let text = format!(
        "{name}\r\non: [pull_request]\r\njobs:\r\n  test:\r\n    strategy:\r\n      matrix:\r\n        os:\r\n          - linux\r\n        shard: [1, 2]\r\n    steps:\r\n      - run: {command}"
    );
    sandbox.write(".github/workflows/test.yml", text);
    sandbox.write(".github/workflows/docs.yml", "name: Docs\non: [pull_request]\n");
    sandbox
}

#[test]
fn it_finds_the_runner_and_its_workflow() {
    for (file, content, command, suggested) in [
        ("pom.xml", "", "./mvnw test", "-- mvn -B verify"),
        ("build.gradle.kts", "", "./gradlew test", "--continue"),
        ("Shop.sln", "", "dotnet test", "--logger trx"),
        ("go.mod", "", "go test ./...", "gotestsum"),
        ("Cargo.toml", "", "cargo test", "nextest"),
        ("package.json", r#"{"devDependencies":{"vitest":"4"}}"#, "npm test", "npx vitest run"),
        ("package.json", r#"{"devDependencies":{"jest":"30"}}"#, "npm test", "npx jest"),
        ("pyproject.toml", "", "pytest", "--junitxml"),
    ] {
        let sandbox = with_workflow("name: 'C++ tests' # ours", command);
        sandbox.write(file, content);
        assert_has(
            &sandbox.run(&["init"]).out,
            &[suggested, "FLAKEWARD_CELL: ${{ matrix.os }} #", "\"flakeward (C++ tests)\""],
        );
        assert_has(&sandbox.read(TRIAGE), &[r#"workflows: ["C\\+\\+ tests"]"#]);
    }
    assert_has(&Sandbox::new().run(&["init"]).out, &["Found no test runner", "Found no workflow"]);
}

#[test]
fn it_starts_by_observing_and_overwrites_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write(TRIAGE, "ours");
    let ran = sandbox.run(&["init", "--action", ACTION]);
    assert_has(&ran.out, &[&format!("kept  {TRIAGE}"), "wrote .flakeward/config.toml", &format!("uses: {ACTION}")]);
    assert_eq!((sandbox.read(TRIAGE).as_str(), sandbox.run(&["quarantine", "check"]).code), ("ours", 0));
    let config = flakeward::project::config::Config::load(&sandbox.path("")).unwrap();
    assert!(config.observe);
    assert_eq!(format!("{:?}", config.worker), format!("{:?}", flakeward::project::config::WorkerConfig::default()));
    assert!(!sandbox.run(&["init"]).out.contains("wrote"));
    assert_has(&sandbox.run(&["init", "--action", "acme/flakeward@main"]).err, &["40 digits"]);
}

#[test]
fn the_jobs_that_run_tests_or_an_agent_can_only_read() {
    let sandbox = Sandbox::new();
    sandbox.write("pytest.ini", "");
    assert!(!sandbox.run(&["init"]).out.contains("flakeward-fix.yml"));
    sandbox.run(&["init", "--with", "stress,fix", "--action", ACTION]);
    for name in ["stress", "fix"] {
        let text = sandbox.read(&format!(".github/workflows/flakeward-{name}.yml"));
        let (reading, writing) = text.split_once("# This job can write").unwrap();
        assert_has(reading, &["-- pytest", "persist-credentials: false", "default_branch"]);
        assert!(!reading.contains(": write") && !writing.contains("checkout") && !text.contains("__"), "{text}");
    }
}

#[test]
#[ignore = "needs actionlint and zizmor, from .ci/install-github-tools"]
fn the_workflows_pass_actionlint_and_zizmor() {
    let own = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    for args in [&["init", "--with", "stress,fix"][..], &["init", "--with", "stress,fix", "--action", ACTION]] {
        let sandbox = with_workflow("name: CI", "pytest");
        sandbox.write("pytest.ini", "");
        let printed = sandbox.run(args).out;
        let steps: String = printed.split_inclusive('\n').filter(|line| line.starts_with("      ")).collect();
        let job = "name: CI\non: [pull_request]\npermissions: {}\njobs:\n  test:\n    runs-on: ${{ matrix.os }}\n    \
                   strategy:\n      matrix:\n        os: [ubuntu-latest]\n    steps:\n";
        sandbox.write(".github/workflows/test.yml", job.to_owned() + &steps);
        std::fs::remove_file(sandbox.path(".github/workflows/docs.yml")).unwrap();
        std::fs::copy(own.join(".github/workflows/release.yml"), sandbox.path(".github/workflows/release.yml"))
            .unwrap();
        sandbox.write(".github/flakeward/action.yml", std::fs::read(own.join("action.yml")).unwrap());
        std::fs::create_dir(sandbox.path(".git")).unwrap();

        let zizmor = ["--offline", "--strict-collection", ".github/workflows", ".github/flakeward/action.yml"];
        for (linter, args) in [("conda/bin/actionlint", &[][..]), ("python/bin/zizmor", &zizmor)] {
            let output = Command::new(tool(linter)).args(args).current_dir(sandbox.path("")).output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
        }
    }
}
