//! The workflows that `init` writes, and the action, executed by act. `.ci/try-workflows` runs this.

#![cfg(target_os = "linux")]

use std::process::Command;

use itertools::Itertools;
use serde_json::{Value, json};

use super::assert_has;
use super::init::ACTION;
use super::shop::*;
use crate::fake::TOKEN;
use crate::support::Sandbox;

const CI: &str = "name: CI
on: [push, pull_request]
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - run: pytest -q
";

/// It fails once, when the marker is there.
const TESTS: &str = r#"import os

def test_serves():
    if os.path.exists(os.environ["MARKER"]):
        os.remove(os.environ["MARKER"])
        raise OSError("Address already in use")
"#;

/// Stand-ins for what is on github.com.
const UPLOAD: &str = r#"inputs: { name: {}, path: {}, if-no-files-found: {} }
runs:
  using: composite
  steps:
    - run: cd "${{ inputs.path }}" && python3 -m zipfile -c "$OUTSIDE/${{ inputs.name }}.zip" *
      shell: bash
"#;
const GH: &str = r#"#!/bin/sh
echo "$*" >> "$OUTSIDE/gh.log"
case $1 in
  release) cp "$OUTSIDE"/release/* . ;;
  attestation) [ ! -e "$OUTSIDE/unattested" ] ;;
esac
"#;

struct Act<'a> {
    shop: &'a Shop,
    outside: Sandbox,
}

impl<'a> Act<'a> {
    fn new(shop: &'a Shop) -> Self {
        let devices = std::fs::read_to_string("/proc/net/dev").unwrap();
        let names = devices.lines().filter_map(|line| Some(line.split_once(':')?.0.trim())).collect_vec();
        assert_eq!(names, ["lo"], "act may run only where loopback is the whole network");
        let outside = Sandbox::new();
        outside.write("upload/action.yml", UPLOAD);
        outside.write("bin/gh", GH);
        outside.write("flakeward", format!("#!/bin/sh\nexec '{}' \"$@\"\n", env!("CARGO_BIN_EXE_flakeward")));
        outside.shell(&format!(
            "chmod +x bin/gh flakeward; mkdir action release home; cp -R '{}'/action.yml '{0}'/Cargo.toml '{0}'/packaging action
            cd release; tar -czf flakeward-Linux-X64.tar.gz -C .. flakeward; sha256sum *.gz > flakeward-Linux-X64.tar.gz.sha256",
            env!("CARGO_MANIFEST_DIR")
        ));
        Self { shop, outside }
    }

    /// Gives the output, as an error if the workflow failed.
    fn run(&self, event: &str, workflow: &str, mut payload: Value) -> Result<String, String> {
        let at = |name: &str| self.outside.path(name).to_str().unwrap().to_owned();
        payload["repository"] = json!({ "default_branch": "main", "full_name": "acme/shop" });
        self.outside.write("event.json", payload.to_string());
        let workflows = self.shop.sandbox.read(".github/workflows/ci.yml");
        let upload = workflows.split_whitespace().find(|word| word.starts_with("actions/upload-artifact")).unwrap();
        let mut act = Command::new("act");
        act.args([event, "-W", &format!(".github/workflows/{workflow}.yml"), "-e", &at("event.json")]);
        act.args(["-P", "ubuntu-latest=-self-hosted", "--action-offline-mode", "-s", &format!("GITHUB_TOKEN={TOKEN}")]);
        act.args(["--artifact-server-addr", "127.0.0.1", "--cache-server-addr", "127.0.0.1"]);
        let action = std::fs::read_to_string(at("action/action.yml")).unwrap();
        let caches = action.split_whitespace().filter_map(|word| word.strip_prefix("actions/cache/")?.split_once('@'));
        let caches = caches.map(|(_, commit)| format!("actions/cache@{commit}={}", at("cache")));
        for folder in ["restore", "save"] {
            self.outside.write(&format!("cache/{folder}/action.yml"), "runs: { using: composite, steps: [] }");
        }
        for mapping in caches.chain([format!("{ACTION}={}", at("action")), format!("{upload}={}", at("upload"))]) {
            act.args(["--local-repository", &mapping]);
        }
        for variable in [format!("GITHUB_API_URL={}", self.shop.fake.api), "GITHUB_REPOSITORY=acme/shop".into()] {
            act.args(["--env", &variable]);
        }
        let path = format!("{}:{}", at("bin"), std::env::var("PATH").unwrap());
        act.env_clear().envs([("PATH", path), ("HOME", at("home")), ("OUTSIDE", at("")), ("MARKER", at("marker"))]);
        act.envs([("ACT_DISABLE_VERSION_CHECK", "1"), ("FLAKEWARD_GITHUB_PAUSE", "1")]);
        let output = act.current_dir(self.shop.sandbox.path("")).output().unwrap();
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        if output.status.success() { Ok(said) } else { Err(said) }
    }

    /// Tests a pull request's merge commit, and has the run judged. Gives whether its own job passed.
    fn pull_request(&self, branch: &str, files: &[(&str, &str)]) -> (u64, bool) {
        let (shop, pull) = (self.shop, self.shop.open_pull(branch, files));
        let url = shop.state().remote.url();
        shop.sandbox.shell(&format!(
            "git fetch -q '{url}' {branch}; git checkout -q --detach main; git merge -q --no-ff -m Merge FETCH_HEAD"
        ));
        let payload = json!({ "number": pull, "pull_request": shop.state().pull(pull) });
        let tested = self.run("pull_request", "ci", payload);
        println!("{}", tested.as_ref().unwrap_or_else(|said| said));

        self.outside.shell("mv flakeward-1-*.zip evidence.zip");
        let artifact = std::fs::read(self.outside.path("evidence.zip")).ok();
        let job =
            Job { artifact, ..Job::without_evidence() }.ending(if tested.is_ok() { "success" } else { "failure" });
        let run = shop.pipeline(branch, &[job]);
        self.run("workflow_run", "flakeward-triage", json!({ "workflow_run": { "id": run } }))
            .unwrap_or_else(|said| panic!("{said}"));
        (pull, tested.is_ok())
    }
}

#[test]
#[ignore = "needs act, pytest and a network of its own; see .ci/try-workflows"]
fn a_failing_pull_request_gets_its_check_comment_and_issue() {
    let shop = Shop::new(&[("test_shop.py", TESTS), ("pytest.ini", ""), (".github/workflows/ci.yml", CI)]);
    shop.state().now = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(1);
    let (act, url) = (Act::new(&shop), shop.state().remote.url());
    shop.sandbox.shell(&format!("git clone -q '{url}' ."));
    assert_eq!(shop.sandbox.run(&["init", "--write", "--action", ACTION]).code, 0);
    shop.sandbox.shell(&format!(
        "sed -i 's/^observe = true/observe = false/' {CONFIG}; git add -A; git commit -qm Adopt; git push -q"
    ));

    act.outside.write("marker", "");
    let (pull, passed) = act.pull_request("harmless", &[("README", "new")]);
    assert_eq!((passed, shop.check()), (true, "success".into()));
    assert_has(&shop.verdict_on(pull), &["cleared by a trial"]);
    assert_has(&shop.the_issue().1, &["test_serves"]);
    assert_has(&act.outside.read("gh.log"), &["release download v0.", "--source-digest 0123456789abcdef"]);

    let (pull, passed) = act.pull_request("broken", &[("test_shop.py", &format!("{TESTS}    assert 1 == 2\n"))]);
    assert_eq!((passed, shop.check()), (false, "failure".into()));
    let comment = shop.state().add_comment("maintainer", pull, "/flakeward explain");
    let payload = json!({ "comment": { "id": comment, "body": "/flakeward explain" } });
    act.run("issue_comment", "flakeward-reply", payload).unwrap();
    assert_eq!(shop.said_on(pull).len(), 2);
    for workflow in ["flakeward-sync", "flakeward-list"] {
        act.run("schedule", workflow, json!({})).unwrap();
    }

    act.outside.write("unattested", "");
    assert_has(&act.run("schedule", "flakeward-list", json!({})).unwrap_err(), &["not built by this commit"]);
    act.outside.shell("echo >> release/flakeward-Linux-X64.tar.gz");
    assert_has(&act.run("schedule", "flakeward-list", json!({})).unwrap_err(), &["does not match its checksum"]);
}
