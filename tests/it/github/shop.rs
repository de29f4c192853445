//! A small repository on the fake, its pipeline, and the worker that watches it.

use std::io::{Cursor, Write};
use std::process::Command;
use std::sync::MutexGuard;

use flakeward::gate::Execution;
use flakeward::results::Slot;
use itertools::Itertools;
use jiff::SignedDuration;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::fake::{BOT, Fake, State};
use crate::fake::TOKEN;
use crate::support::{Ran, Sandbox};

pub const LIST: &str = ".flakeward/quarantine.txt";
pub const CONFIG: &str = ".flakeward/config.toml";
pub const HISTORY: &str = "flakeward/history";
pub const LIST_BRANCH: &str = "flakeward/quarantine";
pub const SOURCE: &str = "src/test/java/shop/CartTest.java";

/// Makes two or three runs enough for a rate that the policy acts on.
pub const QUICK_TO_QUARANTINE: (&str, &str) = (".flakeward/policy.toml", "[rate]\nquarantine_under = 0.9");
pub const QUICK_TO_IGNORE: (&str, &str) =
    (".flakeward/policy.toml", "[rate]\nignore_under = 0.9\nquarantine_under = 0.9");

pub const PORT: &str = "java.net.BindException: Address already in use";
pub const BUG: &str = "shop.NotImplementedException: discounts";
pub const WRONG: &str = "java.lang.AssertionError: expected 2 but was 3";

pub fn cart_test(body: &str) -> String {
    format!(
        "package shop;\nclass CartTest {{\n  @Test void adds() {{\n    {body}\n  }}\n  @Test void totals() {{}}\n}}\n"
    )
}

/// A report of `adds` and `totals`, with these failures. Any other test named is added.
pub fn report(failures: &[(&str, &str)]) -> String {
    let names = ["adds", "totals"].into_iter().chain(failures.iter().map(|(name, _)| *name)).unique();
    let case = |name: &str| {
        let failure = failures.iter().find(|(failed, _)| *failed == name).map_or(String::new(), |(_, error)| {
            let [error, name] = [*error, name].map(quick_xml::escape::escape);
            format!("<failure>{error}\n\tat shop.CartTest.{name}(CartTest.java:4)</failure>")
        });
        format!(
            r#"<testcase classname="shop.CartTest" name="{}">{failure}</testcase>"#,
            quick_xml::escape::escape(name)
        )
    };
    format!(r#"<testsuite name="shop.CartTest">{}</testsuite>"#, names.map(case).join(""))
}

pub fn zip(name: &str, content: &[u8]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(content).unwrap();
    zip.finish().unwrap().into_inner()
}

#[derive(Clone)]
pub struct Job {
    pub name: &'static str,
    pub conclusion: &'static str,
    pub steps: Vec<&'static str>,
    /// Of the first so many steps.
    pub step_conclusions: Vec<&'static str>,
    pub artifact: Option<Vec<u8>>,
}

impl Job {
    /// A test job that ran the tests once for each report.
    pub fn tests(tries: &[String]) -> Self {
        Self::tests_with(tries, |_| {})
    }

    /// `edit` is given the first try.
    pub fn tests_with(tries: &[String], edit: impl FnOnce(&mut Execution)) -> Self {
        let execution = |(retry, report): (u32, &String)| Execution {
            slot: Slot { cell: "linux".into(), retry, ..Slot::default() },
            has_exit_and_log: true,
            trials: Vec::new(),
            reports: flakeward::report::read_bytes("junit.xml", report.as_bytes()),
            ..Execution::default()
        };
        let mut executions = (0..).zip(tries).map(execution).collect_vec();
        edit(&mut executions[0]);
        let record = json!({ "format": if executions[0].trials.is_empty() { 1 } else { 2 }, "executions": executions });
        let artifact = Some(zip("a.flakeward.json", record.to_string().as_bytes()));
        let conclusion = if tries[0].contains("<failure>") { "failure" } else { "success" };
        Self { conclusion, artifact, ..Self::without_evidence() }
    }

    pub fn passes() -> Self {
        Self::tests(&[report(&[])])
    }

    pub fn fails(error: &str) -> Self {
        Self::tests(&[report(&[("adds", error)])])
    }

    pub fn flakes() -> Self {
        Self::tests(&[report(&[("adds", PORT)]), report(&[])])
    }

    pub fn without_evidence() -> Self {
        let steps = vec!["Test", "Keep flakeward evidence"];
        Self { name: "test", conclusion: "failure", steps, step_conclusions: Vec::new(), artifact: None }
    }

    pub fn with_steps(self, steps: &[(&'static str, &'static str)]) -> Self {
        let (steps, step_conclusions) = steps.iter().copied().unzip();
        Self { steps, step_conclusions, ..self }
    }

    pub fn skipped(name: &'static str) -> Self {
        Self::without_evidence().with_steps(&[]).named(name).ending("skipped")
    }

    pub fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    pub fn ending(self, conclusion: &'static str) -> Self {
        Self { conclusion, ..self }
    }
}

pub struct Shop {
    pub fake: Fake,
    pub sandbox: Sandbox,
}

impl Shop {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let (fake, mut sandbox) = (Fake::start(), Sandbox::new());
        sandbox.set_env("GITHUB_API_URL", &fake.api);
        sandbox.set_env("GITHUB_REPOSITORY", "acme/shop");
        sandbox.set_env("GITHUB_TOKEN", TOKEN);
        sandbox.set_env("GITHUB_STEP_SUMMARY", "summary.md");
        sandbox.set_env("FLAKEWARD_GITHUB_PAUSE", "1");
        let (source, owners) =
            (cart_test("new Server(8080).start();"), "* @maintainer\n/src/test/ @owner @left @acme/cart");
        fake.state().remote.commit("main", &[&[(SOURCE, &*source), (".github/CODEOWNERS", owners)], files].concat());
        Self { fake, sandbox }
    }

    /// With a main on which the tests have passed.
    pub fn settled(files: &[(&str, &str)]) -> Self {
        let shop = Self::new(files);
        assert_eq!(shop.on_main(Job::passes()).code, 0);
        shop
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.fake.state()
    }

    pub fn commit(&self, branch: &str, files: &[(&str, &str)]) -> String {
        self.state().remote.commit(branch, files)
    }

    pub fn read(&self, branch: &str, path: &str) -> String {
        self.state().remote.read(branch, path).unwrap_or_default()
    }

    pub fn pass_days(&self, days: i64) {
        self.state().now += SignedDuration::from_hours(24 * days);
    }

    pub fn open_pull(&self, branch: &str, files: &[(&str, &str)]) -> u64 {
        self.commit(branch, files);
        self.state().add_pull("author", branch, "main", "")
    }

    /// A finished run of the branch's tip.
    pub fn pipeline(&self, branch: &str, jobs: &[Job]) -> u64 {
        let run = self.state().add_run(if branch == "main" { "push" } else { "pull_request" }, branch);
        self.finish(run, jobs);
        run
    }

    /// Ends the run's current attempt. The jobs that are not named are taken over from the attempt before.
    pub fn finish(&self, run: u64, jobs: &[Job]) {
        let mut state = self.state();
        let attempt = state.run(run)["run_attempt"].as_u64().unwrap();
        let mut listed = state.jobs.get(&(run, attempt - 1)).cloned().unwrap_or_default();
        listed.retain(|old| jobs.iter().all(|job| old["name"] != job.name));
        let (started, ended) = (state.tick(), state.tick());
        for job in jobs {
            let (check_run, artifact) = (state.next_id(), state.next_id());
            let step =
                |(index, name): (usize, &&str)| json!({ "name": name, "conclusion": job.step_conclusions.get(index) });
            listed.push(json!({
                "name": job.name, "conclusion": job.conclusion, "started_at": started, "completed_at": ended,
                "check_run_url": format!("{}/repos/acme/shop/check-runs/{check_run}", state.api),
                "labels": ["ubuntu-24.04"], "steps": job.steps.iter().enumerate().map(step).collect_vec(),
            }));
            let Some(bytes) = &job.artifact else { continue };
            state.wire.blobs.insert(format!("/{artifact}"), bytes.clone());
            state.artifacts.entry(run).or_default().push(json!({
                "id": artifact, "name": format!("flakeward-{attempt}-{check_run}"), "size_in_bytes": bytes.len(),
                "expired": false, "digest": format!("sha256:{:02x}", Sha256::digest(bytes).iter().format("")),
            }));
        }
        let passed = listed.iter().all(|job| job["conclusion"] == "success" || job["conclusion"] == "skipped");
        state.jobs.insert((run, attempt), listed);
        state.run(run)["status"] = "completed".into();
        state.run(run)["conclusion"] = if passed { "success" } else { "failure" }.into();
    }

    /// As when a person presses the button.
    pub fn rerun(&self, run: u64, jobs: &[Job]) {
        let attempt = self.state().run(run)["run_attempt"].as_u64().unwrap();
        self.state().run(run)["run_attempt"] = (attempt + 1).into();
        self.finish(run, jobs);
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let now = self.state().tick().to_string();
        self.sandbox.command(&[&["github"], args, &["--at", &now]].concat())
    }

    pub fn worker(&self, args: &[&str]) -> Ran {
        let now = self.state().tick().to_string();
        self.sandbox.run(&[&["github"], args, &["--at", &now]].concat())
    }

    pub fn triage(&self, run: u64) -> Ran {
        self.worker(&["triage", "--run", &run.to_string(), "--format", "json"])
    }

    /// Runs one job on the branch's tip, and triages that.
    pub fn test(&self, branch: &str, job: Job) -> Ran {
        self.triage(self.pipeline(branch, &[job]))
    }

    /// The same, on a new commit of main.
    pub fn on_main(&self, job: Job) -> Ran {
        self.commit("main", &[]);
        self.test("main", job)
    }

    /// Comments, and gives flakeward's answer.
    pub fn say(&self, by: &str, issue: u64, text: &str) -> String {
        let id = self.state().add_comment(by, issue, text);
        let ran = self.worker(&["reply", "--comment", &id.to_string()]);
        assert_eq!(ran.code, 0, "{ran:#?}");
        self.said_on(issue).into_iter().find(|body| body.contains(&format!(r#""to":{id}"#))).unwrap_or_default()
    }

    pub fn said_on(&self, issue: u64) -> Vec<String> {
        let own = self.state().comments_on(issue).into_iter().filter(|comment| comment["user"]["login"] == BOT);
        own.map(|comment| comment["body"].as_str().unwrap().into()).collect()
    }

    /// The one comment with the verdict.
    #[track_caller]
    pub fn verdict_on(&self, pull: u64) -> String {
        self.said_on(pull).into_iter().filter(|body| body.contains(r#"{"is":"verdict"}"#)).exactly_one().unwrap()
    }

    /// Those that flakeward opened, pull requests aside.
    pub fn issues(&self) -> Vec<Value> {
        let is_own = |issue: &&Value| issue["user"]["login"] == BOT && issue.get("pull_request").is_none();
        self.state().issues.iter().filter(is_own).cloned().collect()
    }

    /// The number and body of the only issue.
    #[track_caller]
    pub fn the_issue(&self) -> (u64, String) {
        let issue = self.issues().into_iter().exactly_one().unwrap();
        (issue["number"].as_u64().unwrap(), issue["body"].as_str().unwrap().into())
    }

    pub fn rolling_pull(&self) -> Option<u64> {
        let state = self.state();
        let list_pull = state.branches.iter().filter(|(_, ends)| ends.0 == LIST_BRANCH).map(|(&number, _)| number);
        list_pull.filter(|&number| state.pull(number)["state"] == "open").at_most_one().ok().unwrap()
    }

    pub fn merge_the_list(&self) {
        let pull = self.rolling_pull().unwrap();
        self.state().merge(pull, LIST);
    }

    /// The conclusion of the newest check.
    pub fn check(&self) -> String {
        self.state().checks.last().unwrap()["conclusion"].as_str().unwrap().into()
    }

    pub fn writes(&self) -> usize {
        self.state().wire.writes()
    }
}

/// The rule that decided the only failure.
#[track_caller]
pub fn rule(ran: &Ran) -> String {
    ran.failures().into_iter().exactly_one().unwrap()["rule"].as_str().unwrap().into()
}

pub fn problems(ran: &Ran) -> String {
    ran.json()["problems"].as_array().unwrap().iter().map(|problem| problem.as_str().unwrap()).join("\n")
}
