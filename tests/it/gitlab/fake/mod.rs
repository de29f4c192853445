//! A GitLab with one project, `acme/web/shop`: what it holds, and what people do to it.

mod routes;

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::fake::{Remote, Wire};

pub const WEB: &str = "https://gitlab.example/acme/web/shop";
pub const PROJECT: u64 = 7;
pub const FORK: u64 = 8;
pub const BOT: &str = "project_7_bot_new";
pub const OLD_BOT: &str = "project_7_bot_old";

/// Each account's name, its access level here, and whether it is a bot. Its id is its position, from 1.
const ACCOUNTS: [(&str, u8, bool); 8] = [
    (BOT, 40, true),
    (OLD_BOT, 0, true),
    ("maintainer", 40, false),
    ("owner", 30, false),
    ("reporter", 20, false),
    ("stranger", 0, false),
    ("project_7_bot_impostor", 0, false),
    ("project_9_bot_elsewhere", 0, true),
];

pub struct State {
    pub wire: Wire,
    api: String,
    storage: String,
    pub remote: Remote,
    pub now: Timestamp,
    pub project: Value,
    pub scopes: Vec<&'static str>,
    last_id: u64,
    /// In these two, the `iid` is the position, from 1.
    pub issues: Vec<Value>,
    pub merge_requests: Vec<Value>,
    pub notes: Vec<Value>,
    /// The lines that GitLab would have run as quick actions.
    pub quick_actions: Vec<String>,
    pub statuses: Vec<Value>,
    pub pipelines: BTreeMap<u64, Value>,
    /// By pipeline. A trigger job has the field `downstream_pipeline`.
    pub jobs: BTreeMap<u64, Vec<Value>>,
    /// The jobs that were retried through the API.
    pub retried: Vec<u64>,
}

pub fn user(name: &str) -> Value {
    json!({ "id": ACCOUNTS.iter().position(|account| account.0 == name).map_or(99, |at| at + 1), "username": name })
}

impl State {
    fn empty(api: &str, storage: &str) -> Self {
        let remote = Remote::new();
        let project = json!({
            "id": PROJECT, "path_with_namespace": "acme/web/shop", "default_branch": "main", "web_url": WEB,
            "http_url_to_repo": remote.url(), "issues_access_level": "enabled", "only_allow_merge_if_pipeline_succeeds": true,
        });
        Self {
            wire: Wire::default(),
            api: api.into(),
            storage: storage.into(),
            remote,
            now: "2026-12-31T09:00:00Z".parse().unwrap(),
            project,
            scopes: vec!["api"],
            last_id: 100,
            issues: Vec::new(),
            merge_requests: Vec::new(),
            notes: Vec::new(),
            quick_actions: Vec::new(),
            statuses: Vec::new(),
            pipelines: BTreeMap::new(),
            jobs: BTreeMap::new(),
            retried: Vec::new(),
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

    pub fn add_issue(&mut self, by: &str, title: &str, description: &str) -> u64 {
        let (iid, now) = (self.issues.len() as u64 + 1, self.tick());
        self.issues.push(json!({
            "iid": iid, "title": title, "description": description, "author": user(by), "state": "opened", "labels": [],
            "assignees": [], "created_at": now, "closed_at": null,
        }));
        iid
    }

    /// A fork's `source` is `fork:branch`.
    pub fn add_merge_request(&mut self, source: &str, target: &str, description: &str) -> u64 {
        let (project, branch) = source.split_once(':').map_or((PROJECT, source), |(_, branch)| (FORK, branch));
        self.merge_requests.push(json!({
            "iid": self.merge_requests.len() + 1, "state": "opened", "draft": false, "description": description,
            "source_branch": branch, "target_branch": target, "source_project_id": project, "closed_at": null, "merged_at": null,
        }));
        self.merge_requests.len() as u64
    }

    pub fn merge_request(&self, iid: u64) -> Value {
        let mut request = self.merge_requests[iid as usize - 1].clone();
        if request["sha"].is_null() {
            let fork = if request["source_project_id"] == FORK { "fork:" } else { "" };
            request["sha"] = json!(self.remote.tip(&format!("{fork}{}", request["source_branch"].as_str().unwrap())));
        }
        request
    }

    /// Squashes one that changes one file.
    pub fn merge(&mut self, iid: u64, path: &str) {
        let mut request = self.merge_request(iid);
        let content = self.remote.read(request["source_branch"].as_str().unwrap(), path).unwrap();
        self.remote.commit("main", &[(path, &content)]);
        (request["state"], request["merged_at"]) = (json!("merged"), json!(self.tick()));
        self.merge_requests[iid as usize - 1] = request;
    }

    pub fn close_issue(&mut self, iid: u64, labels: &[&str]) {
        let now = self.tick();
        let issue = &mut self.issues[iid as usize - 1];
        (issue["state"], issue["closed_at"]) = (json!("closed"), json!(now));
        issue["labels"].as_array_mut().unwrap().extend(labels.iter().map(|&label| json!(label)));
    }

    /// `on` is such as `!1` or `#2`.
    pub fn add_note(&mut self, by: &str, on: &str, body: &str) -> u64 {
        let (id, now, kind) = (self.next_id(), self.tick(), if on.starts_with('!') { "MergeRequest" } else { "Issue" });
        self.notes.push(json!({
            "id": id, "body": body, "author": user(by), "created_at": now, "system": false, "internal": false,
            "noteable_type": kind, "noteable_iid": on[1..].parse::<u64>().unwrap(),
        }));
        id
    }

    pub fn notes_on(&self, on: &str) -> Vec<Value> {
        let is_on_it = |note: &&Value| {
            format!("{}{}", if note["noteable_type"] == "Issue" { '#' } else { '!' }, note["noteable_iid"]) == on
        };
        self.notes.iter().filter(is_on_it).cloned().collect()
    }

    pub fn add_pipeline(&mut self, source: &str, reference: &str, sha: &str) -> u64 {
        let (id, now) = (self.next_id(), self.tick());
        let pipeline = json!({
            "id": id, "project_id": PROJECT, "sha": sha, "ref": reference, "source": source, "created_at": now,
            "web_url": format!("{WEB}/-/pipelines/{id}"),
        });
        self.pipelines.insert(id, pipeline);
        self.jobs.insert(id, Vec::new());
        id
    }

    pub fn job(&mut self, id: u64) -> &mut Value {
        self.jobs.values_mut().flatten().find(|job| job["id"] == id).unwrap()
    }
}
