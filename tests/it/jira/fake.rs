//! A Jira with one project, SHOP. Its index lags, and it answers a dead token as it would a stranger.

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::fake::{Exchange, Service, TOKEN, Wire};

pub const EMAIL: &str = "bot@example.com";
const PAGE_SIZE: usize = 2;
/// Each with its category. No name says what it is.
const STATUSES: [(&str, &str); 3] = [("Triage", "new"), ("Baking", "indeterminate"), ("Shipped", "done")];

#[derive(Default)]
pub struct State {
    pub wire: Wire,
    /// The number is the position, from 1.
    pub tickets: Vec<Value>,
    /// By number, with their bodies.
    pub comments: Vec<(usize, Value)>,
    /// The numbers that a search does not find yet. No new ticket is indexed until this is cleared.
    pub unindexed: Vec<usize>,
    pub requires_a_team: bool,
    pub hides_the_assignee: bool,
    pub now: String,
}

type Answer = Result<(u16, Value), (u16, Value)>;

fn status(place: usize) -> Value {
    json!({ "name": STATUSES[place].0, "statusCategory": { "key": STATUSES[place].1 } })
}

fn account(name: &str, is_cloud: bool) -> Value {
    json!({ if is_cloud { "accountId" } else { "name" }: if is_cloud { format!("id-{name}") } else { name.into() }, "displayName": name })
}

impl Service for State {
    const API: &'static str = "/jira";

    fn new(_: &str, _: &str) -> Self {
        Self { now: "2026-12-31T10:00:00.000+0100".into(), ..Self::default() }
    }

    fn wire(&mut self) -> &mut Wire {
        &mut self.wire
    }

    fn route(&mut self, call: &mut Exchange) {
        let path = call.path.clone();
        let ["", "rest", "api", version, route @ ..] = &path.split('/').collect_vec()[..] else { panic!("{path}") };
        let expected = match *version {
            "3" => format!("Basic {}", BASE64_STANDARD.encode(format!("{EMAIL}:{TOKEN}"))),
            _ => format!("Bearer {TOKEN}"),
        };
        let answer = match route {
            _ if call.authorization == expected => self.answer(route, *version == "3", call),
            ["search", ..] => Ok((200, json!({ "issues": [] }))),
            ["myself"] => Err((401, Value::Null)),
            _ => Err((404, Value::Null)),
        };
        let (Ok(answer) | Err(answer)) = answer;
        (call.status, call.reply) = answer;
    }
}

impl State {
    pub fn add(&mut self, mut fields: Value, creator: Value) -> usize {
        (fields["status"], fields["created"], fields["creator"]) = (status(0), json!(self.now), creator);
        self.tickets.push(json!({ "key": format!("SHOP-{}", self.tickets.len() + 1), "fields": fields }));
        self.tickets.len()
    }

    pub fn resolve(&mut self, number: usize, resolution: &str, at: jiff::Timestamp) {
        let fields = &mut self.tickets[number - 1]["fields"];
        (fields["status"], fields["resolution"]) = (status(2), json!({ "name": resolution }));
        fields["resolutiondate"] = at.strftime("%FT%T.000+0000").to_string().into();
    }

    fn answer(&mut self, route: &[&str], is_cloud: bool, call: &Exchange) -> Answer {
        let from =
            call.query.get("startAt").or(call.query.get("nextPageToken")).map_or(0, |from| from.parse().unwrap());
        let page = |name: &str, all: Vec<Value>| {
            Ok((200, json!({ "total": all.len(), name: all.into_iter().skip(from).take(PAGE_SIZE).collect_vec() })))
        };
        let body = &call.body;
        for text in [&body["fields"]["description"], &body["body"]].into_iter().filter(|text| !text.is_null()) {
            if text.is_object() != is_cloud || text.to_string().len() > 32_767 {
                return Err((400, json!({ "errors": { "description": "Operation value is not valid" } })));
            }
        }
        match (call.method.as_str(), route) {
            ("GET", ["myself"]) => Ok((200, account("bot", is_cloud))),
            ("GET", ["serverInfo"]) => Ok((200, json!({ "baseUrl": "https://jira.example" }))),
            ("GET", ["search", rest @ ..]) if rest.is_empty() != is_cloud => {
                let indexed = (1..)
                    .zip(&self.tickets)
                    .filter(|(number, _)| !self.unindexed.contains(number))
                    .map(|it| it.1.clone());
                let found = match call.query["jql"].split('"').collect_vec()[..] {
                    ["labels = ", label, _] => indexed
                        .filter(|it| it["fields"]["labels"].as_array().unwrap().contains(&json!(label)))
                        .collect_vec(),
                    ["project = ", "SHOP", " ORDER BY key DESC"] => indexed.collect_vec().into_iter().rev().collect(),
                    _ => {
                        return Err((
                            400,
                            json!({ "errorMessages": ["The value does not exist for the field 'project'."] }),
                        ));
                    }
                };
                let next = (from + PAGE_SIZE < found.len()).then(|| (from + PAGE_SIZE).to_string());
                let (_, reply) = page("issues", found)?;
                Ok((200, if is_cloud { json!({ "issues": reply["issues"], "nextPageToken": next }) } else { reply }))
            }
            ("GET", ["user", "assignable", "search"]) => {
                let wanted = ["query", "username", "accountId"].iter().find_map(|name| call.query.get(*name)).unwrap();
                let wanted = wanted.trim_start_matches("id-").split('@').next().unwrap();
                Ok((
                    200,
                    ["owner", "owners-twin", "lead"]
                        .iter()
                        .filter(|name| name.starts_with(wanted))
                        .map(|name| account(name, is_cloud))
                        .collect(),
                ))
            }
            ("GET", ["issue", "createmeta", "SHOP", "issuetypes"]) => page(
                if is_cloud { "issueTypes" } else { "values" },
                ["Epic", "Task", "Bug"].map(|name| json!({ "id": name, "name": name })).into(),
            ),
            ("GET", ["issue", "createmeta", "SHOP", "issuetypes", _]) => {
                let fields = [
                    ("summary", "Summary", true),
                    ("description", "Description", false),
                    ("labels", "Labels", false),
                    ("customfield_10001", "Team", self.requires_a_team),
                ];
                let field = |(id, name, required)| json!({ "fieldId": id, "name": name, "required": required, "hasDefaultValue": false });
                page(if is_cloud { "fields" } else { "values" }, fields.map(field).into())
            }
            ("POST", ["issue"]) if self.requires_a_team && body["fields"]["customfield_10001"].is_null() => {
                Err((400, json!({ "errorMessages": [], "errors": { "customfield_10001": "Team is required." } })))
            }
            ("POST", ["issue"]) if self.hides_the_assignee && !body["fields"]["assignee"].is_null() => Err((
                400,
                json!({ "errors": { "assignee": "Field 'assignee' cannot be set. It is not on the appropriate screen." } }),
            )),
            ("POST", ["issue"]) => {
                let number = self.add(body["fields"].clone(), account("bot", is_cloud));
                self.unindexed.push(number);
                Ok((201, json!({ "id": number.to_string(), "key": format!("SHOP-{number}") })))
            }
            (method, ["issue", key, rest @ ..]) => {
                let number = self.tickets.iter().position(|it| it["key"] == *key).ok_or((404, Value::Null))? + 1;
                let fields = &mut self.tickets[number - 1]["fields"];
                match (method, rest) {
                    ("GET", []) if fields["security"].is_object() => {
                        return Err((if is_cloud { 404 } else { 403 }, Value::Null));
                    }
                    ("GET", []) => return Ok((200, self.tickets[number - 1].clone())),
                    ("PUT", []) => fields["description"] = body["fields"]["description"].clone(),
                    ("PUT", ["assignee"]) => fields["assignee"] = body.clone(),
                    ("GET", ["transitions"]) => {
                        let others = (0..3).rev().filter(|&to| status(to) != fields["status"]);
                        return Ok((
                            200,
                            json!({ "transitions": others.map(|to| json!({ "id": to.to_string(), "to": status(to) })).collect_vec() }),
                        ));
                    }
                    ("POST", ["transitions"]) => {
                        fields["status"] = status(body["transition"]["id"].as_str().unwrap().parse().unwrap())
                    }
                    ("GET", ["comment"]) => {
                        return page(
                            "comments",
                            self.comments
                                .iter()
                                .filter(|it| it.0 == number)
                                .map(|it| json!({ "body": it.1 }))
                                .collect(),
                        );
                    }
                    _ => {
                        self.comments.push((number, body["body"].clone()));
                        return Ok((201, body.clone()));
                    }
                }
                Ok((204, Value::Null))
            }
            _ => Err((404, Value::Null)),
        }
    }
}
