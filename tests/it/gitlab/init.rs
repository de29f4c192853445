//! `flakeward init` and `doctor`, where there is a `.gitlab-ci.yml`.

use crate::github::assert_has;
use crate::support::Sandbox;

const PIPELINE: &str = ".gitlab-ci.yml";
const WRITE: [&str; 4] = ["init", "--write", "--install", "pip install flakeward"];

const VARIED: &str = r#"# Our pipeline.
include:
  template: Jobs/SAST.gitlab-ci.yml

.cached: &cached
  cache:
    paths: [.cache]

.python:
  script:
  - pip install -e .   # editable
  - pytest -q

unit:
  extends: .python
  tags: [linux]
  parallel:
    matrix:
      - PYTHON: ["3.11", "3.12"]
        SHARD: [1, 2]

api:
  <<: *cached
  script: cd api && pytest
  artifacts:
    when: on_failure
    paths:
      - api/logs

deploy:
  variables:
    OPTIONS: -Dmaven.test.skip=true
  script: mvn package $OPTIONS
  rules:
    - when: manual

lint:
  script: [ruff check]

end to end:
  script:
    - make test
"#;

fn repository(pipeline: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("pytest.ini", "[pytest]");
    sandbox.write(PIPELINE, pipeline);
    sandbox
}

#[test]
fn it_edits_the_pipeline_only_when_told_and_only_once() {
    let sandbox = repository(VARIED);
    let shown = sandbox.run(&["init"]);
    assert_has(
        &shown.out,
        &[
            "wrote .gitlab/flakeward.yml",
            "--write would edit .gitlab-ci.yml",
            r#"Give this to "end to end""#,
            "Anyone who can push a branch can read it",
        ],
    );
    assert_eq!(sandbox.read(PIPELINE), VARIED);
    assert_has(&sandbox.run(&["init", "--write"]).err, &["--install"]);
    assert_has(
        &sandbox.run(&["doctor"]).out,
        &["does not include .gitlab/flakeward.yml", "does not say how to get flakeward"],
    );

    assert_eq!(sandbox.run(&WRITE).code, 0);
    let edited = sandbox.read(PIPELINE);
    insta::assert_snapshot!("edited_pipeline", edited);
    assert_has(
        &sandbox.read(".gitlab/flakeward.yml"),
        &["image: python:3", r#"tags: ["linux"]"#, r#"- { job: "api", optional: true }"#, "  pip install flakeward\n"],
    );
    assert_has(&sandbox.read(".flakeward/config.toml"), &["[gitlab]", r#"test-jobs = ["unit", "api"]"#]);
    assert_eq!((sandbox.run(&WRITE).code, sandbox.read(PIPELINE)), (0, edited.clone()));
    assert_eq!(sandbox.run(&["doctor"]).code, 0);

    sandbox.write(PIPELINE, edited.replace("when: always", "when: on_success").replace("unit:", "renamed:"));
    assert_has(
        &sandbox.run(&["doctor"]).out,
        &["the job api needs flakeward-evidence", "the job renamed is not in `test-jobs`"],
    );
}

#[test]
fn a_job_that_would_lose_what_it_inherits_is_left_to_a_person() {
    for pipeline in [
        "default:\n  artifacts:\n    paths: [dist]\ntest:\n  script: [pytest]\n",
        ".a: &a\n  artifacts:\n    expire_in: 1 day\ntest:\n  <<: *a\n  script: [pytest]\n",
        "test:\n  extends: .elsewhere\n  script: [pytest]\n",
        ".a:\n  script: [pytest]\ntest:\n  extends: .a\n  artifacts:\n    paths: [dist]\n",
    ] {
        let sandbox = repository(&pipeline.replace('\n', "\r\n"));
        assert_has(&sandbox.run(&WRITE).out, &[r#"Give this to "test""#]);
        assert_eq!(
            sandbox.read(PIPELINE),
            format!("{pipeline}\ninclude:\n  - local: .gitlab/flakeward.yml\n").replace('\n', "\r\n")
        );
    }
    assert_has(&repository("test: [").run(&["init"]).err, &[".gitlab-ci.yml is not valid YAML"]);
}
