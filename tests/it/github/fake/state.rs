//! What the fake holds, in the shapes that its API gives out, and what people do to it.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::fake::{Remote, Wire};

pub const BOT: &str = "github-actions[bot]";
pub const WEB: &str = "https://github.example/acme/shop";

pub struct State {
    pub api: String,
    pub storage: String,
    pub remote: Remote,
    pub now: Timestamp,
    pub page_size: usize,
    pub allows_pulls: bool,
    pub wire: Wire,
    last_id: u64,
    /// Pull requests too; the number is the position, from 1.
    pub issues: Vec<Value>,
    /// The head and base of those that are pull requests.
    pub branches: BTreeMap<u64, (String, String)>,
    /// Where the head was when each was closed.
    closed_at_commit: BTreeMap<u64, String>,
    pub comments: Vec<Value>,
    pub checks: Vec<Value>,
    pub statuses: Vec<Value>,
    /// Whose the token is, where it is not an App's.
    pub person: Option<&'static str>,
    pub runs: BTreeMap<u64, Value>,
    pub jobs: BTreeMap<(u64, u64), Vec<Value>>,
    pub artifacts: BTreeMap<u64, Vec<Value>>,
}

pub fn user(login: &str) -> Value {
    json!({ "login": login, "type": if login.ends_with("[bot]") { "Bot" } else { "User" } })
}

/// The repository that holds `branch`, which is `owner:branch` in a fork, and the branch's name there.
fn home(branch: &str) -> (Value, &str) {
    let (owner, name) = branch.split_once(':').unwrap_or(("acme", branch));
    (json!({ "id": if owner == "acme" { 1 } else { 2 }, "owner": user(owner) }), name)
}

impl State {
    pub fn empty(api: &str, storage: &str) -> Self {
        Self {
            api: api.into(),
            storage: storage.into(),
            remote: Remote::new(),
            now: "2026-12-31T09:00:00Z".parse().unwrap(),
            page_size: 2,
            allows_pulls: true,
            wire: Wire::default(),
            last_id: 100,
            issues: Vec::new(),
            branches: BTreeMap::new(),
            closed_at_commit: BTreeMap::new(),
            comments: Vec::new(),
            checks: Vec::new(),
            statuses: Vec::new(),
            person: None,
            runs: BTreeMap::new(),
            jobs: BTreeMap::new(),
            artifacts: BTreeMap::new(),
        }
    }

    pub fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn tick(&mut self) -> Timestamp {
        self.now += SignedDuration::from_mins(1);
        self.now
    }

    pub fn add_issue(&mut self, by: &str, title: &str, body: &str) -> u64 {
        let (number, now) = (self.issues.len() as u64 + 1, self.tick());
        self.issues.push(json!({
            "number": number, "title": title, "body": body, "user": user(by), "state": "open", "state_reason": null,
            "labels": [], "assignees": [], "created_at": now, "closed_at": null,
        }));
        number
    }

    pub fn issue(&mut self, number: u64) -> &mut Value {
        &mut self.issues[number as usize - 1]
    }

    pub fn add_pull(&mut self, by: &str, head: &str, base: &str, body: &str) -> u64 {
        let number = self.add_issue(by, head, body);
        self.issue(number)["pull_request"] = json!({ "merged_at": null });
        self.branches.insert(number, (head.into(), base.into()));
        number
    }

    pub fn pull(&self, number: u64) -> Value {
        let (issue, (head, base)) = (&self.issues[number as usize - 1], &self.branches[&number]);
        let end = |branch: &str, sha: Option<String>| {
            let (repo, name) = home(branch);
            json!({ "ref": name, "sha": sha.or_else(|| self.remote.tip(branch)), "repo": repo })
        };
        json!({
            "number": number, "state": issue["state"], "body": issue["body"], "draft": false,
            "closed_at": issue["closed_at"], "merged_at": issue["pull_request"]["merged_at"],
            "head": end(head, self.closed_at_commit.get(&number).cloned()), "base": end(base, None),
        })
    }

    pub fn close(&mut self, number: u64, reason: &str) {
        let now = self.tick();
        let issue = self.issue(number);
        (issue["state"], issue["state_reason"], issue["closed_at"]) = (json!("closed"), json!(reason), json!(now));
        if let Some((head, _)) = self.branches.get(&number) {
            self.closed_at_commit.insert(number, self.remote.tip(head).unwrap());
        }
    }

    /// Squashes a pull request that changes one file, and leaves its branch.
    pub fn merge(&mut self, number: u64, path: &str) {
        let content = self.remote.read(&self.branches[&number].0, path).unwrap();
        self.remote.commit("main", &[(path, &content)]);
        self.close(number, "completed");
        self.issue(number)["pull_request"]["merged_at"] = json!(self.now);
    }

    pub fn add_comment(&mut self, by: &str, issue: u64, body: &str) -> u64 {
        let (id, now) = (self.next_id(), self.tick());
        let issue_url = format!("{}/repos/acme/shop/issues/{issue}", self.api);
        self.comments
            .push(json!({ "id": id, "body": body, "user": user(by), "created_at": now, "issue_url": issue_url }));
        id
    }

    pub fn comments_on(&self, issue: u64) -> Vec<Value> {
        let is_on_it = |comment: &&Value| comment["issue_url"].as_str().unwrap().ends_with(&format!("/{issue}"));
        self.comments.iter().filter(is_on_it).cloned().collect()
    }

    /// A run of the branch's tip, with no attempt yet.
    pub fn add_run(&mut self, event: &str, branch: &str) -> u64 {
        let (id, now, (repository, name)) = (self.next_id(), self.tick(), home(branch));
        let run = json!({
            "id": id, "workflow_id": 1, "event": event, "status": "queued", "conclusion": null, "run_attempt": 1,
            "head_sha": self.remote.tip(branch), "head_branch": name, "head_repository": repository,
            "created_at": now, "html_url": format!("{WEB}/actions/runs/{id}"),
        });
        self.runs.insert(id, run);
        id
    }

    pub fn run(&mut self, id: u64) -> &mut Value {
        self.runs.get_mut(&id).unwrap()
    }
}
