//! A small project on the fake, its pipelines, and the worker that watches them.

use std::process::Command;
use std::sync::MutexGuard;

use itertools::Itertools;
use serde_json::{Value, json};

use super::fake::{BOT, State};
use crate::fake::{Fake, TOKEN};
use crate::github::shop::{CONFIG, Job, SOURCE, cart_test};
use crate::support::{Ran, Sandbox};

pub const LISTED: (&str, &str) = (CONFIG, "[gitlab]\ntest-jobs = ['test']");

pub struct Project {
    pub fake: Fake<State>,
    pub sandbox: Sandbox,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let (fake, mut sandbox) = (Fake::<State>::start(), Sandbox::new());
        sandbox.set_env("CI_API_V4_URL", &fake.api);
        sandbox.set_env("CI_PROJECT_ID", "7");
        sandbox.set_env("GITLAB_TOKEN", TOKEN);
        sandbox.set_env("FLAKEWARD_GITLAB_PAUSE", "1");
        let source = cart_test("new Server(8080).start();");
        let owners = "* @maintainer\n!src/\n[Cart] @owner @reporter @acme/cart\ntest/java/shop/";
        fake.state().remote.commit("main", &[&[(SOURCE, &*source), (".gitlab/CODEOWNERS", owners)], files].concat());
        Self { fake, sandbox }
    }

    /// With a main on which the tests have passed.
    pub fn settled(files: &[(&str, &str)]) -> Self {
        let project = Self::new(files);
        assert_eq!(project.on_main(&[Job::passes()]).code, 0);
        project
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
        self.state().now += jiff::SignedDuration::from_hours(24 * days);
    }

    pub fn open(&self, branch: &str, files: &[(&str, &str)]) -> u64 {
        self.commit(branch, files);
        self.state().add_merge_request(branch, "main", "")
    }

    /// `tested` is `head`, `merge` or `train`. The last two run on a new merge commit.
    pub fn pipeline_of(&self, iid: u64, tested: &str, jobs: &[Job]) -> u64 {
        let mut state = self.state();
        let mut sha = state.merge_request(iid)["sha"].as_str().unwrap().to_owned();
        if tested != "head" {
            let script = format!(
                "commit refs/merged\ncommitter a <a@example.com> now\ndata 4\n{:04}\nfrom refs/heads/main\nmerge {sha}\n",
                state.next_id()
            );
            state.remote.git(&["fast-import", "--quiet", "--force", "--date-format=now"], script.as_bytes()).unwrap();
            sha = state.remote.git(&["rev-parse", "refs/merged"], b"").unwrap().trim().into();
        }
        let pipeline = state.add_pipeline("merge_request_event", &format!("refs/merge-requests/{iid}/{tested}"), &sha);
        drop(state);
        self.run(pipeline, jobs);
        pipeline
    }

    pub fn push(&self, branch: &str, jobs: &[Job]) -> u64 {
        let sha = self.commit(branch, &[]);
        let pipeline = self.state().add_pipeline("push", branch, &sha);
        self.run(pipeline, jobs);
        pipeline
    }

    /// Adds these jobs, as retries where the names are there already. Gives the id of the last.
    pub fn run(&self, pipeline: u64, jobs: &[Job]) -> u64 {
        let (mut state, mut id) = (self.state(), 0);
        for job in jobs {
            let (status, reason) = match job.conclusion {
                "failure" => ("failed", Some("script_failure")),
                "timed_out" => ("failed", Some("job_execution_timeout")),
                "cancelled" => ("canceled", None),
                other => (other, None),
            };
            id = state.next_id();
            let ended = ["success", "failed", "canceled"].contains(&status).then(|| state.tick());
            let archive = job.artifact.iter().map(|bytes| json!({ "file_type": "archive", "size": bytes.len() }));
            state.wire.blobs.extend(job.artifact.clone().map(|bytes| (format!("/{id}"), bytes)));
            let jobs = state.jobs.get_mut(&pipeline).unwrap();
            jobs.retain(|old| old["name"] != job.name || old["finished_at"].is_string());
            jobs.push(json!({
                "id": id, "name": job.name, "stage": if job.name == "flakeward" { ".post" } else { "test" }, "status": status,
                "failure_reason": reason, "allow_failure": false, "finished_at": ended, "tag_list": ["linux"],
                "artifacts": archive.chain([json!({ "file_type": "trace", "size": 9 })]).collect_vec(),
            }));
        }
        id
    }

    /// Runs a trigger job that does not wait, and gives its child pipeline.
    pub fn trigger(&self, parent: u64, name: &str, jobs: &[Job]) -> u64 {
        let mut state = self.state();
        let [reference, sha] = ["ref", "sha"].map(|field| state.pipelines[&parent][field].as_str().unwrap().to_owned());
        let (id, child) = (state.next_id(), state.add_pipeline("parent_pipeline", &reference, &sha));
        let job = json!({
            "id": id, "name": name, "stage": "test", "status": "success", "allow_failure": false, "finished_at": state.now,
            "downstream_pipeline": state.pipelines[&child],
        });
        state.jobs.get_mut(&parent).unwrap().push(job);
        drop(state);
        self.run(child, jobs);
        child
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let now = self.state().tick().to_string();
        self.sandbox.command(&[&["gitlab"], args, &["--at", &now]].concat())
    }

    pub fn worker(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }

    pub fn triage(&self, pipeline: u64) -> Ran {
        self.worker(&["triage", "--pipeline", &pipeline.to_string(), "--wait", "0", "--format", "json"])
    }

    pub fn on_main(&self, jobs: &[Job]) -> Ran {
        self.triage(self.push("main", jobs))
    }

    /// Writes a note, and gives flakeward's answer.
    pub fn say(&self, by: &str, on: &str, text: &str) -> String {
        let id = self.state().add_note(by, on, text);
        let ran = self.worker(&["reply"]);
        assert_eq!(ran.code, 0, "{ran:#?}");
        self.said_on(on).into_iter().find(|body| body.contains(&format!(r#""to":{id}"#))).unwrap_or_default()
    }

    pub fn said_on(&self, on: &str) -> Vec<String> {
        let own = self.state().notes_on(on).into_iter().filter(|note| note["author"]["username"] == BOT);
        own.map(|note| note["body"].as_str().unwrap().into()).collect()
    }

    #[track_caller]
    pub fn verdict_on(&self, iid: u64) -> String {
        self.said_on(&format!("!{iid}"))
            .into_iter()
            .filter(|body| body.contains(r#"{"is":"verdict"}"#))
            .exactly_one()
            .unwrap()
    }

    /// flakeward's, for incidents.
    pub fn issues(&self) -> Vec<Value> {
        let is_own =
            |issue: &&Value| issue["author"]["username"] == BOT && issue["title"] != "flakeward: weekly digest";
        self.state().issues.iter().filter(is_own).cloned().collect()
    }

    /// The one that the pipeline shows.
    pub fn status(&self, pipeline: u64) -> String {
        let state = self.state();
        let latest = state.statuses.iter().rfind(|status| status["pipeline_id"] == pipeline);
        latest.map_or("none", |status| status["status"].as_str().unwrap()).into()
    }

    pub fn writes(&self) -> usize {
        self.state().wire.writes()
    }
}
