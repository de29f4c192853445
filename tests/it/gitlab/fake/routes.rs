//! The fake's REST API.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{ACCOUNTS, BOT, State, user};
use crate::fake::{Exchange, Service, TOKEN, Wire};

const PAGE_SIZE: usize = 3;

type Answer = Result<(u16, Value), (u16, &'static str)>;
const NOT_FOUND: (u16, &str) = (404, "404 Not Found");

impl Service for State {
    const API: &'static str = "/api/v4";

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
        for text in ["body", "description"].into_iter().filter_map(|field| call.body[field].as_str()) {
            let actions =
                text.replace('\r', "").lines().filter(|line| line.starts_with('/')).map(String::from).collect_vec();
            self.quick_actions.extend(actions);
        }
        let answer =
            if call.authorization.ends_with(TOKEN) { self.answer(call) } else { Err((401, "401 Unauthorized")) };
        (call.status, call.reply) = answer.unwrap_or_else(|(status, message)| (status, json!({ "message": message })));
    }
}

fn number(text: &str) -> u64 {
    text.parse().unwrap()
}

impl State {
    fn answer(&mut self, call: &mut Exchange) -> Answer {
        let (method, path) = (call.method.clone(), call.path.clone());
        let account = |id: &str| ACCOUNTS.get(number(id) as usize - 1).ok_or(NOT_FOUND);
        match (method.as_str(), &path.split('/').skip(1).collect_vec()[..]) {
            ("GET", ["user"]) => Ok((200, user(BOT))),
            ("GET", ["users"]) => {
                let named = ACCOUNTS.iter().filter(|account| account.0 == call.query["username"]);
                Ok((200, named.map(|account| user(account.0)).collect()))
            }
            ("GET", ["users", id]) => {
                account(id).map(|it| (200, json!({ "id": number(id), "username": it.0, "bot": it.2 })))
            }
            ("GET", ["personal_access_tokens", "self"]) => {
                Ok((200, json!({ "scopes": self.scopes, "expires_at": "2027-06-01" })))
            }
            ("GET", ["projects", "7" | "acme%2Fweb%2Fshop", "members", "all", id]) => match account(id)?.1 {
                0 => Err(NOT_FOUND),
                level => Ok((200, json!({ "access_level": level, "state": "active" }))),
            },
            (_, ["projects", "7" | "acme%2Fweb%2Fshop", rest @ ..]) => match rest {
                [] => Ok((200, self.project.clone())),
                ["repository", rest @ ..] => self.repository(rest, call),
                [kind @ ("issues" | "merge_requests"), iid, "notes", rest @ ..] => {
                    self.notes(&format!("{}{iid}", if *kind == "issues" { '#' } else { '!' }), rest, call)
                }
                ["events"] => {
                    let is_after = |note: &&Value| note["created_at"].as_str().unwrap()[..10] > *call.query["after"];
                    self.page(self.notes.iter().filter(is_after).map(|note| json!({ "note": note })).collect(), call)
                }
                ["issues", rest @ ..] => self.issues(rest, call),
                ["merge_requests", rest @ ..] => self.merge_requests(rest, call),
                rest => self.pipelines(rest, call),
            },
            _ => Err(NOT_FOUND),
        }
    }

    fn page(&self, all: Vec<Value>, call: &mut Exchange) -> Answer {
        let page = call.query.get("page").map_or(1, |page| number(page) as usize);
        if all.len() > page * PAGE_SIZE {
            let query = call.query.iter().filter(|(name, _)| *name != "page");
            let next = reqwest::Url::parse_with_params(&format!("{}{}", self.api, call.path), query).unwrap();
            call.headers.push(("link", format!("<{next}&page={}>; rel=\"next\"", page + 1)));
        }
        Ok((200, all.into_iter().skip((page - 1) * PAGE_SIZE).take(PAGE_SIZE).collect()))
    }

    fn repository(&mut self, path: &[&str], call: &mut Exchange) -> Answer {
        let git = |args: &[&str]| self.remote.git(args, b"").ok_or(NOT_FOUND);
        let commit = |name: &str| {
            let text = git(&["log", "-1", "--format=%H%n%P%n%B", name])?;
            let (id, parents, message) = text.splitn(3, '\n').collect_tuple().unwrap();
            Ok((200, json!({ "id": id, "parent_ids": parents.split_whitespace().collect_vec(), "message": message })))
        };
        let diffs = |range: &str| {
            let file = |path| json!({ "new_path": path, "diff": git(&["diff", range, "--", path]).unwrap() });
            git(&["diff", "--name-only", range]).unwrap_or_default().lines().map(file).collect_vec()
        };
        match path {
            ["commits", sha] => commit(sha),
            ["commits", sha, "diff"] => self.page(diffs(&format!("{sha}^..{sha}")), call),
            ["compare"] => {
                Ok((200, json!({ "diffs": diffs(&format!("{}...{}", call.query["from"], call.query["to"])) })))
            }
            ["merge_base"] => {
                let (first, second) = call.query["refs[]"].split_once(',').unwrap();
                commit(git(&["merge-base", first, second])?.trim())
            }
            ["commits", sha, "statuses"] => {
                let is_it = |status: &&Value| status["sha"] == *sha && status["name"] == call.query["name"];
                self.page(self.statuses.iter().filter(is_it).cloned().collect(), call)
            }
            _ => Err(NOT_FOUND),
        }
    }

    fn pipelines(&mut self, path: &[&str], call: &mut Exchange) -> Answer {
        match (call.method.as_str(), path) {
            ("GET", ["pipelines"]) => {
                let fits = |it: &&Value| {
                    ["sha", "ref", "source"]
                        .iter()
                        .all(|key| call.query.get(*key).is_none_or(|wanted| it[key] == *wanted))
                };
                self.page(
                    self.pipelines
                        .values()
                        .rev()
                        .filter(|it| it["source"] != "parent_pipeline")
                        .filter(fits)
                        .cloned()
                        .collect(),
                    call,
                )
            }
            ("GET", ["pipelines", id]) => Ok((200, self.pipelines.get(&number(id)).ok_or(NOT_FOUND)?.clone())),
            ("GET", ["pipelines", id, kind]) => {
                let all = self.jobs.get(&number(id)).ok_or(NOT_FOUND)?.iter().rev();
                let all = all.filter(|job| job.get("downstream_pipeline").is_some() == (*kind == "bridges"));
                let field = if call.query.contains_key("include_retried") { "id" } else { "name" };
                self.page(all.unique_by(|job| job[field].to_string()).cloned().collect(), call)
            }
            ("GET", ["jobs", id, "artifacts"]) if self.wire.blobs.contains_key(&format!("/{id}")) => {
                call.headers.push(("location", format!("{}/{id}", self.storage)));
                Ok((302, Value::Null))
            }
            ("POST", ["jobs", id, "retry"]) if self.retried.contains(&number(id)) => {
                Err((403, "403 Forbidden - Job is not retryable"))
            }
            ("POST", ["jobs", id, "retry"]) => {
                let (new, old) = (self.next_id(), self.job(number(id)).clone());
                let job = json!({ "id": new, "name": old["name"], "stage": old["stage"], "status": "pending", "allow_failure": false });
                self.jobs.values_mut().find(|jobs| jobs.contains(&old)).unwrap().push(job.clone());
                self.retried.push(number(id));
                Ok((201, job))
            }
            ("POST", ["statuses", sha]) => {
                let (id, body) = (self.next_id(), &call.body);
                let pipeline = body["pipeline_id"].as_u64().and_then(|id| self.pipelines.get(&id));
                let pipeline = pipeline.filter(|it| it["sha"] == *sha && it["source"] != "parent_pipeline");
                let reference = &pipeline.ok_or((404, "404 Pipeline for pipeline_id, sha and ref Not Found"))?["ref"];
                if body["description"].as_str().unwrap().chars().count() > 255 {
                    return Err((400, "description is too long"));
                }
                self.statuses.push(json!({
                    "id": id, "sha": sha, "ref": reference, "name": body["name"], "status": body["state"], "description": body["description"],
                    "pipeline_id": body["pipeline_id"],
                }));
                Ok((201, self.statuses.last().unwrap().clone()))
            }
            _ => Err(NOT_FOUND),
        }
    }

    fn notes(&mut self, on: &str, path: &[&str], call: &mut Exchange) -> Answer {
        let body = call.body["body"].as_str().unwrap_or_default().trim().to_owned();
        let [id] = path else {
            if call.method == "GET" {
                return self.page(self.notes_on(on), call);
            }
            self.add_note(BOT, on, &body);
            return Ok((201, self.notes.last().unwrap().clone()));
        };
        let note = self.notes_on(on).into_iter().find(|note| note["id"] == number(id)).ok_or(NOT_FOUND)?;
        let at = self.notes.iter().position(|other| *other == note).unwrap();
        match call.method.as_str() {
            "GET" => Ok((200, note)),
            _ if note["author"] != user(BOT) => Err((403, "403 Forbidden")),
            "PUT" => {
                self.notes[at]["body"] = body.into();
                Ok((200, self.notes[at].clone()))
            }
            _ => {
                self.notes.remove(at);
                Ok((204, Value::Null))
            }
        }
    }

    fn issues(&mut self, path: &[&str], call: &mut Exchange) -> Answer {
        let body = call.body.clone();
        match (call.method.as_str(), path) {
            _ if self.project["issues_access_level"] == "disabled" => Err((403, "403 Forbidden")),
            ("GET", []) => {
                let fits = |issue: &&Value| match call.query.get("labels") {
                    Some(label) => issue["labels"].as_array().unwrap().contains(&json!(label)),
                    None => issue["author"]["id"] == number(&call.query["author_id"]),
                };
                self.page(self.issues.iter().rev().filter(fits).cloned().collect(), call)
            }
            ("POST", []) => {
                self.add_issue(BOT, body["title"].as_str().unwrap(), body["description"].as_str().unwrap().trim());
                let issue = self.issues.last_mut().unwrap();
                issue["labels"] = body["labels"].as_str().unwrap().split(',').collect();
                let ids = body["assignee_ids"].as_array().unwrap().iter();
                issue["assignees"] = ids.map(|id| user(ACCOUNTS[id.as_u64().unwrap() as usize - 1].0)).collect();
                Ok((201, issue.clone()))
            }
            (_, [iid]) => {
                let now = self.tick();
                Ok((200, edited(self.issues.get_mut(number(iid) as usize - 1).ok_or(NOT_FOUND)?, &body, now)))
            }
            _ => Err(NOT_FOUND),
        }
    }

    fn merge_requests(&mut self, path: &[&str], call: &mut Exchange) -> Answer {
        let (body, all) = (
            call.body.clone(),
            (1..=self.merge_requests.len() as u64).rev().map(|iid| self.merge_request(iid)).collect_vec(),
        );
        match (call.method.as_str(), path) {
            ("GET", []) => self
                .page(all.into_iter().filter(|it| it["source_branch"] == call.query["source_branch"]).collect(), call),
            ("POST", [])
                if all.iter().any(|it| it["source_branch"] == body["source_branch"] && it["state"] == "opened") =>
            {
                Err((409, "Another open merge request already exists for this source branch"))
            }
            ("POST", []) => {
                let [source, target, text] =
                    ["source_branch", "target_branch", "description"].map(|key| body[key].as_str().unwrap());
                let iid = self.add_merge_request(source, target, text.trim());
                Ok((201, self.merge_request(iid)))
            }
            ("GET", [iid, "pipelines"]) => {
                let is_its = |it: &&Value| {
                    it["ref"].as_str().unwrap().starts_with(&format!("refs/merge-requests/{iid}/"))
                        || it["ref"] == self.merge_request(number(iid))["source_branch"]
                };
                Ok((
                    200,
                    self.pipelines
                        .values()
                        .rev()
                        .filter(|it| it["source"] != "parent_pipeline")
                        .filter(is_its)
                        .cloned()
                        .collect(),
                ))
            }
            (_, [iid]) => {
                let now = self.tick();
                edited(self.merge_requests.get_mut(number(iid) as usize - 1).ok_or(NOT_FOUND)?, &body, now);
                Ok((200, self.merge_request(number(iid))))
            }
            _ => Err(NOT_FOUND),
        }
    }
}

fn edited(item: &mut Value, fields: &Value, now: jiff::Timestamp) -> Value {
    if let Some(text) = fields["description"].as_str() {
        item["description"] = text.trim().into();
    }
    match fields["state_event"].as_str() {
        Some("close") => (item["state"], item["closed_at"]) = (json!("closed"), json!(now)),
        Some("reopen") => (item["state"], item["closed_at"]) = (json!("opened"), Value::Null),
        _ => {}
    }
    item.clone()
}
