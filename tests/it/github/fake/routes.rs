//! The fake's REST API.

use itertools::Itertools;
use serde_json::{Value, json};

use super::state::{BOT, State, WEB, user};
use crate::fake::{Exchange, Service, TOKEN, Wire};

const MAX_BODY_LEN: usize = 65_535;

/// Everyone else can read.
const WRITERS: [&str; 2] = ["maintainer", "owner"];

type Answer = Result<(u16, Value), (u16, &'static str)>;
const NOT_FOUND: (u16, &str) = (404, "Not Found");

impl Service for State {
    const API: &'static str = "/api/v3";

    fn new(api: &str, storage: &str) -> Self {
        Self::empty(api, storage)
    }

    fn wire(&mut self) -> &mut Wire {
        &mut self.wire
    }

    fn clean_up(&mut self) {
        self.remote.remove();
    }

    fn route(&mut self, call: &mut Exchange) {
        let is_too_long = |text: &Value| text.as_str().is_some_and(|text| text.chars().count() > MAX_BODY_LEN);
        let answer = match is_too_long(&call.body["body"]) || is_too_long(&call.body["output"]["summary"]) {
            _ if !call.authorization.ends_with(TOKEN) && !call.authorization.starts_with("Bearer ey") => {
                Err((401, "Bad credentials"))
            }
            true => Err((422, "Body is too long")),
            false => self.answer(call),
        };
        (call.status, call.reply) = answer.unwrap_or_else(|(status, message)| (status, json!({ "message": message })));
    }
}

impl State {
    fn answer(&mut self, call: &mut Exchange) -> Answer {
        let (method, path) = (call.method.clone(), call.path.clone());
        match (method.as_str(), &path.split('/').skip(1).collect_vec()[..]) {
            ("GET", ["user"]) => {
                self.person.map(|it| (200, user(it))).ok_or((403, "Resource not accessible by integration"))
            }
            ("GET", ["app"]) => Ok((200, json!({ "slug": "triager" }))),
            ("POST", ["app", "installations", "7", "access_tokens"]) => {
                Ok((201, json!({ "token": TOKEN, "expires_at": "2999-01-01T00:00:00Z", "permissions": {} })))
            }
            (_, ["repos", "acme", "shop", "actions", rest @ ..]) => self.actions(&method, rest, call),
            (_, ["repos", "acme", "shop", "issues", rest @ ..]) => self.issues(&method, rest, call),
            (_, ["repos", "acme", "shop", "pulls", rest @ ..]) => self.pulls(&method, rest, call),
            (_, ["repos", "acme", "shop", rest @ ..]) => self.repository(&method, rest, call),
            _ => Err(NOT_FOUND),
        }
    }

    fn repository(&mut self, method: &str, path: &[&str], call: &mut Exchange) -> Answer {
        match (method, path) {
            ("GET", []) => Ok((
                200,
                json!({ "id": 1, "full_name": "acme/shop", "default_branch": "main", "clone_url": self.remote.url(), "html_url": WEB }),
            )),
            ("GET", ["collaborators", login, "permission"]) => {
                Ok((200, json!({ "permission": if WRITERS.contains(login) { "write" } else { "read" } })))
            }
            ("GET", ["assignees", login]) if WRITERS.contains(login) => Ok((204, Value::Null)),
            ("GET", ["compare", range]) => {
                let (base, head) = range.split_once("...").ok_or(NOT_FOUND)?;
                let sha = self.remote.git(&["merge-base", base, head], b"").ok_or(NOT_FOUND)?;
                Ok((200, json!({ "merge_base_commit": { "sha": sha.trim() }, "files": self.diff(sha.trim(), head) })))
            }
            ("GET", ["commits", sha]) => Ok((200, json!({ "files": self.diff(&format!("{sha}^"), sha) }))),
            ("GET", ["commits", sha, "check-runs"]) => {
                let is_it = |check: &&Value| check["head_sha"] == *sha && check["name"] == call.query["check_name"];
                let found = self.checks.iter().filter(is_it).cloned().collect();
                Ok((200, json!({ "check_runs": self.page(found, call) })))
            }
            ("GET", ["commits", sha, "statuses"]) => {
                let found = self.statuses.iter().rev().filter(|it| it["url"].as_str().unwrap().ends_with(sha)).cloned();
                Ok((200, self.page(found.collect(), call)))
            }
            ("POST", ["statuses", _]) if call.body["description"].as_str().unwrap().chars().count() > 140 => {
                Err((422, "Description is too long"))
            }
            ("POST", ["statuses", sha]) => {
                let own = json!({ "id": self.next_id(), "url": format!("{}/statuses/{sha}", self.api) });
                self.statuses.push(patch(&mut call.body.clone(), &own));
                Ok((201, self.statuses.last().unwrap().clone()))
            }
            ("POST", ["check-runs"]) if self.person.is_some() => Err((403, "You must authenticate via a GitHub App.")),
            ("POST", ["check-runs"]) => {
                let mut check = call.body.clone();
                check["id"] = self.next_id().into();
                self.checks.push(check.clone());
                Ok((201, check))
            }
            ("PATCH", ["check-runs", id]) => Ok((200, patch(by_id(&mut self.checks, id)?, &call.body))),
            _ => Err(NOT_FOUND),
        }
    }

    fn diff(&self, from: &str, to: &str) -> Vec<Value> {
        let diff = self.remote.git(&["diff", from, to], b"").unwrap_or_default();
        let file = |text: &str| {
            let (name, patch) = text.split_once("\n+++ b/")?.1.split_once('\n')?;
            Some(json!({ "filename": name, "patch": patch }))
        };
        diff.split("diff --git ").filter_map(file).collect()
    }

    fn actions(&mut self, method: &str, path: &[&str], call: &mut Exchange) -> Answer {
        let id = number(path.get(1))?;
        match (method, path) {
            ("GET", ["workflows", _]) => Ok((200, json!({ "name": if id == 1 { "CI" } else { "Nightly" } }))),
            ("GET", ["workflows", _, "runs"]) => {
                let is_asked = |run: &&Value| {
                    run["workflow_id"] == id
                        && run["head_branch"] == call.query["branch"]
                        && run["event"] == call.query["event"]
                };
                let found = self.runs.values().rev().filter(is_asked).cloned().collect();
                Ok((200, json!({ "workflow_runs": self.page(found, call) })))
            }
            ("GET", ["runs", _]) => Ok((200, self.runs.get(&id).ok_or(NOT_FOUND)?.clone())),
            ("GET", ["runs", _, "attempts", attempt, "jobs"]) => {
                let jobs = self.jobs.get(&(id, number(Some(attempt))?)).ok_or(NOT_FOUND)?.clone();
                Ok((200, json!({ "jobs": self.page(jobs, call) })))
            }
            ("GET", ["runs", _, "artifacts"]) => {
                Ok((200, json!({ "artifacts": self.page(self.artifacts.get(&id).cloned().unwrap_or_default(), call) })))
            }
            ("GET", ["artifacts", _, "zip"]) if !self.wire.blobs.contains_key(&format!("/{id}")) => Err((410, "Gone")),
            ("GET", ["artifacts", _, "zip"]) => {
                call.headers.push(("location", format!("{}/{id}", self.storage)));
                Ok((302, Value::Null))
            }
            ("POST", ["runs", _, "rerun-failed-jobs"]) => {
                let run = self.run(id);
                let attempt = run["run_attempt"].as_u64().unwrap() + 1;
                patch(run, &json!({ "run_attempt": attempt, "status": "queued", "conclusion": null }));
                Ok((201, json!({})))
            }
            _ => Err(NOT_FOUND),
        }
    }

    fn issues(&mut self, method: &str, path: &[&str], call: &mut Exchange) -> Answer {
        let body = call.body.clone();
        let text = |field: &str| body[field].as_str().unwrap_or_default();
        let issue = number(path.first()).and_then(|it| (it <= self.issues.len() as u64).then_some(it).ok_or(NOT_FOUND));
        match (method, path) {
            ("GET", []) => {
                let asked = |name: &str| call.query.get(name).map(String::as_str);
                let fits = |issue: &&Value| {
                    (asked("state") == Some("all") || issue["state"] == "open")
                        && asked("creator").is_none_or(|login| issue["user"]["login"] == login)
                        && asked("labels").is_none_or(|label| issue["labels"][0] == label)
                };
                let found = self.issues.iter().rev().filter(fits).cloned().collect();
                Ok((200, self.page(found, call)))
            }
            ("POST", []) => {
                let logins = body["assignees"].as_array().unwrap().iter().map(|login| login.as_str().unwrap());
                if logins.clone().any(|login| !WRITERS.contains(&login)) || text("title").chars().count() > 256 {
                    return Err((422, "Validation Failed"));
                }
                let number = self.add_issue(BOT, text("title"), text("body"));
                let fields = json!({ "labels": body["labels"], "assignees": logins.map(user).collect_vec() });
                Ok((201, patch(self.issue(number), &fields)))
            }
            ("GET", ["comments", id]) => Ok((200, by_id(&mut self.comments, id)?.clone())),
            ("PATCH", ["comments", id]) => Ok((200, patch(by_id(&mut self.comments, id)?, &body))),
            ("DELETE", ["comments", id]) => {
                let gone = by_id(&mut self.comments, id)?.clone();
                self.comments.retain(|comment| *comment != gone);
                Ok((204, Value::Null))
            }
            ("GET", [_]) => Ok((200, self.issue(issue?).clone())),
            ("PATCH", [_]) => Ok((200, self.edit(issue?, &body))),
            ("GET", [_, "comments"]) => Ok((200, self.page(self.comments_on(issue?), call))),
            ("POST", [_, "comments"]) => {
                self.add_comment(BOT, issue?, text("body"));
                Ok((201, self.comments.last().unwrap().clone()))
            }
            _ => Err(NOT_FOUND),
        }
    }

    fn edit(&mut self, number: u64, fields: &Value) -> Value {
        match fields["state"].as_str() {
            Some("closed") => self.close(number, "completed"),
            Some(_) => drop(patch(self.issue(number), &json!({ "closed_at": null, "state_reason": "reopened" }))),
            None => {}
        }
        patch(self.issue(number), fields)
    }

    fn pulls(&mut self, method: &str, path: &[&str], call: &mut Exchange) -> Answer {
        let pull = number(path.first()).and_then(|it| self.branches.contains_key(&it).then_some(it).ok_or(NOT_FOUND));
        let from = |head: &str| {
            let numbers = self.branches.iter().rev().filter(|(_, ends)| ends.0 == head.trim_start_matches("acme:"));
            numbers.map(|(&number, _)| self.pull(number)).collect_vec()
        };
        match (method, path) {
            ("GET", []) => Ok((200, self.page(from(&call.query["head"]), call))),
            ("GET", [_]) => Ok((200, self.pull(pull?))),
            ("POST", []) if !self.allows_pulls => {
                Err((403, "GitHub Actions is not permitted to create or approve pull requests."))
            }
            ("POST", []) => {
                let [head, base, body] = ["head", "base", "body"].map(|field| call.body[field].as_str().unwrap());
                if self.remote.tip(head).is_none() || from(head).iter().any(|pull| pull["state"] == "open") {
                    return Err((422, "Validation Failed"));
                }
                let number = self.add_pull(BOT, head, base, body);
                Ok((201, self.pull(number)))
            }
            ("PATCH", [_]) => {
                self.edit(pull?, &call.body);
                Ok((200, self.pull(pull?)))
            }
            _ => Err(NOT_FOUND),
        }
    }

    /// Pages are tiny, so that every test has to follow the links.
    fn page(&self, items: Vec<Value>, call: &mut Exchange) -> Value {
        let page: usize = call.query.get("page").map_or(1, |page| page.parse().unwrap());
        if items.len() > page * self.page_size {
            let mut query = call.query.clone();
            query.insert("page".into(), (page + 1).to_string());
            let next = reqwest::Url::parse_with_params(&format!("{}{}", self.api, call.path), query).unwrap();
            call.headers.push(("link", format!("<{}>; rel=\"first\", <{next}>; rel=\"next\"", self.api)));
        }
        items.into_iter().skip((page - 1) * self.page_size).take(self.page_size).collect()
    }
}

fn number(segment: Option<&&str>) -> Result<u64, (u16, &'static str)> {
    segment.and_then(|text| text.parse().ok()).ok_or(NOT_FOUND)
}

fn by_id<'a>(items: &'a mut [Value], id: &str) -> Result<&'a mut Value, (u16, &'static str)> {
    let id = number(Some(&id))?;
    items.iter_mut().find(|item| item["id"] == id).ok_or(NOT_FOUND)
}

fn patch(item: &mut Value, fields: &Value) -> Value {
    item.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    item.clone()
}
