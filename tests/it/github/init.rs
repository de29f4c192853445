//! `flakeward init`, and the workflows that it writes.

use std::process::Command;

use super::{assert_has, tool};
use crate::support::Sandbox;

pub const ACTION: &str = "acme/flakeward@0123456789abcdef0123456789abcdef01234567";
const TEST: &str = ".github/workflows/test.yml";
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
        ("pom.xml", "", "./mvnw test", "-- ./mvnw test"),
        ("build.gradle.kts", "", "./gradlew test", "--continue"),
        ("Shop.sln", "", "dotnet test", "--logger trx"),
        ("go.mod", "go 1.24", "go test ./...", "-- gotestsum --junitfile"),
        ("go.mod", "go 1.20", "go test ./...", "-- sh -c 'go test -json ./... > go.jsonl'"),
        ("pytest.ini", "addopts = --junitxml=out/r.xml", "pytest", "--reports 'out/r.xml' -- pytest\n"),
        ("pytest.ini", "", "pytest --junitxml=${{ matrix.os }}.xml", "--reports '${{ matrix.os }}.xml'"),
        ("pytest.ini", "", "cd api && pytest", "**/flakeward-evidence"),
        ("Cargo.toml", "", "cargo test", "nextest"),
        ("package.json", r#"{"devDependencies":{"vitest":"4"}}"#, "npm test", "npx vitest run"),
        ("package.json", r#"{"devDependencies":{"jest":"30"}}"#, "npm test", "npx jest"),
        ("pyproject.toml", "", "pytest", "--junitxml"),
    ] {
        let sandbox = with_workflow("name: 'C++ tests' # ours", command);
        sandbox.write(file, content);
        assert_has(
            &sandbox.run(&["init"]).out,
            &[suggested, "FLAKEWARD_CELL: ${{ matrix.os }}", "\"flakeward (C++ tests)\""],
        );
        assert_has(&sandbox.read(TRIAGE), &[r#"workflows: ["C\\+\\+ tests"]"#]);
    }
    assert_has(&Sandbox::new().run(&["init"]).out, &["Found no test runner", "Found no workflow"]);
}

#[test]
fn of_several_workflows_that_use_a_launcher_only_the_tests_are_watched() {
    let sandbox = with_workflow("name: Test", "tox -e py");
    sandbox.write("tox.ini", "");
    sandbox.write(
        ".github/workflows/lint.yml",
        "name: Lint\non: [pull_request]\njobs: { lint: { steps: [run: tox -e lint] } }",
    );
    sandbox.run(&["init", "--write", "--action", ACTION]);
    assert_has(&sandbox.read(TRIAGE), &[r#"workflows: ["Test"]"#]);
    assert_has(&sandbox.run(&["doctor"]).out, &["by hand"]);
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

const COMMENTED: &str = r#"# Our tests.
name: CI
on: [pull_request]
jobs:
  unit:
    strategy:
      matrix: { python: ["3.11", "3.12"], shard: [1, 2] }
    steps:
    - uses: actions/checkout@v6 # pinned by policy
      with:
        submodules: true

    - run: pip install pytest
    # The slow part.
    - name: Test
      run: |
        # Quietly.
        make data && DEBUG=1 python -m pytest -q \
          --splits 2 --group ${{ matrix.shard }}
      env:
        TZ: UTC

    # Afterwards.
    - run: coverage report
  web:
    defaults: { run: { working-directory: web } }
    steps:
      - uses: actions/checkout@v6
      - run: 'npm test' # all of them
  optional:
    steps:
      - run: pytest
        if: github.ref == 'refs/heads/main'
"#;

#[test]
fn write_edits_the_test_jobs_once_and_keeps_everything_else() {
    for line_end in ["\n", "\r\n"] {
        let (sandbox, before) = (Sandbox::new(), COMMENTED.replace('\n', line_end));
        sandbox.write(TEST, &before);
        sandbox.write("web/package.json", r#"{"scripts": {"test": "vitest run"}}"#);
        assert_has(
            &sandbox.run(&["init"]).out,
            &["--write would edit", "+        fetch-depth: 2", "OWNER/flakeward@SHA"],
        );
        assert_eq!((sandbox.run(&["init", "--write"]).code, sandbox.read(TEST)), (2, before));
        for _ in 0..2 {
            assert_eq!(sandbox.run(&["init", "--write", "--action", ACTION]).code, 0);
            let after = sandbox.read(TEST);
            assert_eq!(after.matches(line_end).count(), after.lines().count());
            insta::assert_snapshot!("edited_workflow", after.replace("\r\n", "\n"));
        }
        assert_eq!(sandbox.run(&["doctor"]).code, 0);
    }
}

#[test]
fn a_command_that_cannot_be_wrapped_with_certainty_is_left_to_a_person() {
    for command in [
        "pytest | tee log",
        "pip install pytest",
        "tox",
        "uv run --with pytest mypy src",
        "pytest --co",
        "pytest --junitxml=$OUT/j.xml",
        "go test -c ./...",
        "|\r\n          sh << END\r\n          pytest\r\n          END",
        "|\r\n          docker run image sh -c \"\r\n          pytest\r\n          \"",
        "pytest\r\n    container: python",
        "mvn -DskipTests package",
        "npx jest",
        "&a pytest\r\n      - run: *a",
    ] {
        let sandbox = with_workflow("name: CI", command);
        let before = sandbox.read(TEST);
        assert_has(&sandbox.run(&["init", "--write", "--action", ACTION]).out, &["put these steps"]);
        assert_eq!(sandbox.read(TEST), before, "{command}");
    }
}

#[test]
fn dotnet_gets_the_options_of_the_platform_that_its_projects_use() {
    let (own, bridged) =
        (r#"{"test": {"runner": "Microsoft.Testing.Platform"}}"#, "<TestingPlatformDotnetTestSupport>true");
    for (global, project, options) in [
        ("{}", "xunit.v3", "--logger trx"),
        (own, "MSTest", "--report-trx"),
        (own, "xunit.v3", "--report-xunit-trx"),
        ("{}", &format!("xunit.v3 {bridged}"), "-- --report-xunit-trx"),
        ("{}", r#"<Project Sdk="MSTest.Sdk/3.8.3">"#, "-- --report-trx"),
    ] {
        let sandbox = with_workflow("name: CI", "dotnet test --no-build");
        for (file, text) in [("Shop.sln", ""), ("global.json", global), ("tests/Shop/Shop.csproj", project)] {
            sandbox.write(file, text);
        }
        assert_has(&sandbox.run(&["init"]).out, &[&format!("-- dotnet test --no-build {options}\n")]);
        assert_has(&sandbox.run(&["doctor"]).out, &[&format!("-- dotnet test {options}\n")]);
    }
}

#[test]
fn doctor_names_the_next_step_for_each_fault_in_the_workflows() {
    for (file, old, new, next) in [
        (TEST, "name: CI", "name: Tests", "no workflow has that name"),
        (TEST, "name: CI", "name: Tests", "add \"Tests\" to the workflows"),
        (TEST, "flakeward run --confirm --reports 'junit.xml' -- ", "", "flakeward init --write"),
        (TEST, "fetch-depth: 2", "fetch-depth: 1", "`fetch-depth: 2`"),
        (TEST, "if: always()", "if: success()", "does not always upload"),
        (TEST, &format!("name: Install flakeward\n        uses: {ACTION}"), "run: make", "no step that installs"),
        (TRIAGE, "OPENAI_BASE_URL", "UNUSED", "key without its address"),
        (TRIAGE, ACTION, "./.github/flakeward", "build: true"),
        (TRIAGE, ACTION, "OWNER/flakeward@SHA", "flakeward init --action"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(TEST, "name: CI\non: [pull_request]\njobs:\n  test:\n    steps:\n      - uses: actions/checkout@v6\n      - run: pytest\n");
        sandbox.run(&["init", "--write", "--action", ACTION]);
        sandbox.write(file, sandbox.read(file).replace(old, new));
        let ran = sandbox.run(&["doctor"]);
        assert!(ran.code == 1 && ran.out.contains(next), "{next}: {}", ran.out);
    }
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
#[ignore = "needs actionlint and zizmor, from .ci/install-service-tools"]
fn the_workflows_pass_actionlint_and_zizmor() {
    let own = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    for flags in [&[][..], &["--build"]] {
        let sandbox = Sandbox::new();
        let job = "name: Tests\non: [pull_request]\npermissions: {}\njobs:\n  test:\n    runs-on: ${{ matrix.os }}\n    \
                   strategy:\n      matrix:\n        os: [ubuntu-latest]\n    steps:\n      - run: pytest\n";
        sandbox.write(TEST, job);
        assert_has(
            &sandbox.run(&[&["init", "--write", "--with", "stress,fix", "--action", ACTION], flags].concat()).out,
            &["edited"],
        );
        sandbox.shell(&format!("cp '{}'/.github/workflows/* .github/workflows", own.display()));
        sandbox.write(".github/flakeward/action.yml", std::fs::read(own.join("action.yml")).unwrap());
        std::fs::create_dir(sandbox.path(".git")).unwrap();

        let zizmor = ["--offline", "--strict-collection", ".github/workflows", ".github/flakeward/action.yml"];
        for (linter, args) in [("conda/bin/actionlint", &[][..]), ("python/bin/zizmor", &zizmor)] {
            let output = Command::new(tool(linter)).args(args).current_dir(sandbox.path("")).output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
        }
    }
}
