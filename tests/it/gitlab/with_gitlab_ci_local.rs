//! The pipeline that `init` writes, executed by gitlab-ci-local on a suite that pytest runs.

use std::path::Path;
use std::process::Command;

use super::project::Project;
use crate::fake::TOKEN;
use crate::github::shop::{CONFIG, Job, WRONG};
use crate::github::{assert_has, tool};
use crate::support::{Ran, Sandbox};

const PIPELINE: &str = "test:\n  parallel:\n    matrix:\n      - LEG: [a, b]\n  script:\n    - pytest -q\n  tags: [any]\nship:\n  stage: deploy\n  script: ['true']\n  rules: [when: manual]\n";
const FAILS_IN_ONE_LEG: &str = "import os\n\ndef test_leg():\n    assert os.environ['LEG'] == 'a'\n";

fn execute(project: &Project, sandbox: &Sandbox, variables: &[(&str, &str)]) -> Ran {
    let folders =
        [Path::new(env!("CARGO_BIN_EXE_flakeward")).parent().unwrap().into(), tool("conda/bin"), tool("rsync/bin")];
    let path = std::env::join_paths(std::env::split_paths(&std::env::var_os("PATH").unwrap()).chain(folders)).unwrap();
    let mut command = Command::new(tool("conda/bin/node"));
    command.arg(tool("local/node_modules/.bin/gitlab-ci-local")).args([
        "--force-shell-executor",
        "--shell-isolation",
        "--no-color",
    ]);
    let url = project.state().remote.url();
    let own = [
        ("CI_PROJECT_URL", url.trim_end_matches(".git")),
        ("CI_API_V4_URL", &project.fake.api),
        ("CI_PROJECT_ID", "7"),
        ("CI_JOB_TOKEN", "job-token-0123456789"),
    ];
    for (name, value) in own.iter().chain(variables) {
        command.args(["--variable", &format!("{name}={value}")]);
    }
    Ran::of(
        command.env("PATH", path).env("HOME", sandbox.path(".git/home")).env_remove("CI").current_dir(sandbox.path("")),
    )
}

#[test]
#[ignore = "needs gitlab-ci-local and pytest; see .ci/try-gitlab-pipeline"]
fn the_pipeline_runs_with_the_jobs_token_and_with_a_real_one() {
    let (project, sandbox) = (Project::new(&[]), Sandbox::new());
    sandbox.shell(&format!("git clone --quiet {} .", project.state().remote.url()));
    sandbox.write(".gitlab-ci.yml", PIPELINE);
    sandbox.write("pytest.ini", "[pytest]");
    sandbox.write("test_shop.py", "def test_leg():\n    pass\n");
    assert_eq!(sandbox.run(&["init", "--write", "--install", "exit 9"]).code, 0);
    sandbox.write(CONFIG, sandbox.read(CONFIG).replace("observe = true", "observe = false"));
    sandbox.shell("git add . && git commit --quiet -m adopt && git push --quiet origin main");

    let green = execute(&project, &sandbox, &[]);
    assert_eq!(green.code, 0, "{}{}", green.out, green.err);
    assert_has(&green.out, &["2 passed", "PASS  flakeward"]);

    let base = project.state().remote.tip("main").unwrap();
    sandbox.write("test_shop.py", FAILS_IN_ONE_LEG);
    sandbox.shell("git checkout --quiet -b change && git commit --quiet -am break");
    let request = [
        ("CI_PIPELINE_SOURCE", "merge_request_event"),
        ("CI_MERGE_REQUEST_IID", "1"),
        ("CI_MERGE_REQUEST_DIFF_BASE_SHA", &base),
    ];
    let red = execute(&project, &sandbox, &request);
    assert_has(
        &(red.out + &red.err),
        &["FAIL  test: [b]", "FAIL  flakeward", "test_shop.test_leg", "GITLAB_TOKEN adds", "0 of"],
    );

    // It has no API, so the fake's own pipeline stands in for what GitLab would list.
    sandbox.shell("git checkout --quiet main");
    let pipeline = project.push("main", &[Job::fails(WRONG)]);
    let with_token = execute(&project, &sandbox, &[("GITLAB_TOKEN", TOKEN), ("CI_PIPELINE_ID", &pipeline.to_string())]);
    assert_has(&with_token.out, &["There is nothing to answer.", "FAIL  flakeward", "PASS  flakeward-sync"]);
    assert_eq!(project.status(pipeline), "failed");
}
