//! Holds the client and the fake against GitLab's own Go client, whose types describe each route's fields.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use regex::Regex;
use serde_json::{Value, json};

use super::{faults, pipelines, story};
use crate::fake::{Exchange, TRANSCRIPT};
use crate::github::tool;

/// Each call with `*` for an id, and the types of its parameters and of its reply or that reply's items.
const ROUTES: [(&str, &str, &str); 30] = [
    ("GET user", "", "User"),
    ("GET users", "ListUsersOptions", "User"),
    ("GET users/*", "", "User"),
    ("GET personal_access_tokens/self", "", "PersonalAccessToken"),
    ("GET projects/*", "", "Project"),
    ("GET projects/*/members/all/*", "", "ProjectMember"),
    ("GET projects/*/events", "ListProjectVisibleEventsOptions", "ProjectEvent"),
    ("GET projects/*/repository/commits/*", "", "Commit"),
    ("GET projects/*/repository/commits/*/diff", "GetCommitDiffOptions", "Diff"),
    ("GET projects/*/repository/commits/*/statuses", "GetCommitStatusesOptions", "CommitStatus"),
    ("GET projects/*/repository/compare", "CompareOptions", "Compare"),
    ("GET projects/*/repository/merge_base", "MergeBaseOptions", "Commit"),
    ("POST projects/*/statuses/*", "SetCommitStatusOptions", "CommitStatus"),
    ("GET projects/*/pipelines", "ListProjectPipelinesOptions", "PipelineInfo"),
    ("GET projects/*/pipelines/*", "", "Pipeline"),
    ("GET projects/*/pipelines/*/jobs", "ListJobsOptions", "Job"),
    ("GET projects/*/pipelines/*/bridges", "ListJobsOptions", "Bridge"),
    ("GET projects/*/jobs/*/artifacts", "", ""),
    ("POST projects/*/jobs/*/retry", "", "Job"),
    ("GET projects/*/issues", "ListProjectIssuesOptions", "Issue"),
    ("POST projects/*/issues", "CreateIssueOptions", "Issue"),
    ("GET|PUT projects/*/issues/*", "UpdateIssueOptions", "Issue"),
    ("GET projects/*/merge_requests", "ListProjectMergeRequestsOptions", "BasicMergeRequest"),
    ("POST projects/*/merge_requests", "CreateMergeRequestOptions", "MergeRequest"),
    ("GET|PUT projects/*/merge_requests/*", "UpdateMergeRequestOptions", "MergeRequest"),
    ("GET projects/*/merge_requests/*/pipelines", "ListOptions", "PipelineInfo"),
    ("GET projects/*/(issues|merge_requests)/*/notes", "ListMergeRequestNotesOptions", "Note"),
    ("POST projects/*/issues/*/notes", "CreateIssueNoteOptions", "Note"),
    ("POST projects/*/merge_requests/*/notes", "CreateMergeRequestNoteOptions", "Note"),
    ("PUT projects/*/merge_requests/*/notes/*", "UpdateMergeRequestNoteOptions", "Note"),
];

/// By name, each struct's fields with their Go types.
struct Types(BTreeMap<String, BTreeMap<String, String>>);

impl Types {
    fn read() -> Self {
        let files = std::fs::read_dir(tool("gitlab-client")).unwrap().map(|file| file.unwrap().path());
        let source = files.filter_map(|path| std::fs::read_to_string(path).ok()).join("\n");
        let declared = Regex::new(r"(?ms)^\t?(?:type )?(\w+) struct \{\n(.*?)^\t?\}").unwrap();
        let field = Regex::new(r#"(?m)^\s+\w+\s+(\S+)\s+`[^`]*json:"([\w\[\]]+)|^\s+(\w+)$"#).unwrap();
        let fields = |body: &str| {
            let named = |it: regex::Captures| match it.get(3) {
                Some(embedded) => (format!("+{}", embedded.as_str()), embedded.as_str().to_owned()),
                None => (it[2].trim_end_matches("[]").to_owned(), it[1].replace(['*', '[', ']'], "")),
            };
            field.captures_iter(body).map(named).collect()
        };
        // A field's own nameless struct looks like a declaration too, and is the smaller.
        let all = declared.captures_iter(&source).map(|it| (it[1].to_owned(), fields(&it[2])));
        Self(all.sorted_by_key(|it: &(_, BTreeMap<_, _>)| it.1.len()).collect())
    }

    fn field(&self, of: &str, name: &str) -> Option<&String> {
        let fields = self.0.get(of)?;
        fields
            .get(name)
            .or_else(|| fields.iter().filter(|it| it.0.starts_with('+')).find_map(|it| self.field(it.1, name)))
    }

    fn faults(&self, kind: &str, value: &Value) -> Vec<String> {
        let of_field = |(name, value): (&String, &Value)| match self.field(kind, name.trim_end_matches("[]")) {
            Some(inner) => self.faults(inner, value),
            None => vec![format!("{kind} has no {name}")],
        };
        match (value, kind) {
            (Value::Array(items), _) => items.iter().flat_map(|item| self.faults(kind, item)).collect(),
            (Value::Object(fields), _) => fields.iter().flat_map(of_field).collect(),
            (Value::Null, _) | (Value::Bool(_), "bool") => Vec::new(),
            (Value::Number(_), "int" | "int64" | "AccessLevelValue") => Vec::new(),
            (Value::String(_), _) if !["bool", "int", "int64"].contains(&kind) => Vec::new(),
            _ => vec![format!("{value} is no {kind}")],
        }
    }

    fn check(&self, call: &Exchange) -> (usize, Vec<String>) {
        let fits = |route: &str| {
            let (methods, path) = route.split_once(' ').unwrap();
            let pattern = format!("^(?:{methods}) /{}$", path.replace('*', "[^/]+"));
            Regex::new(&pattern).unwrap().is_match(&format!("{} {}", call.method, call.path))
        };
        let place = ROUTES.iter().position(|route| fits(route.0)).unwrap_or_else(|| panic!("no such route: {call:?}"));
        let (_, parameters, reply) = ROUTES[place];
        let query = call.query.keys().map(|name| (name.clone(), Value::Null)).collect();
        let reply = if call.status < 300 { self.faults(reply, &call.reply) } else { Vec::new() };
        (place, [self.faults(parameters, &query), self.faults(parameters, &call.body), reply].concat())
    }
}

#[test]
#[ignore = "needs GitLab's Go client; see .ci/install-service-tools"]
fn requests_and_replies_have_the_fields_of_gitlabs_own_client() {
    story::a_flake_gets_one_note_one_issue_and_an_entry_that_ends();
    story::an_issue_is_reopened_unless_nobody_means_to_fix_it();
    story::only_a_developer_is_obeyed_and_only_once();
    story::a_forged_note_is_ignored_and_an_earlier_tokens_is_known();
    pipelines::child_pipelines_are_judged_with_their_parent();
    faults::doctor_tries_the_token_and_the_merge_rule();

    let (types, transcript) = (Types::read(), TRANSCRIPT.with_borrow(Clone::clone));
    let calls = transcript.iter().unique_by(|call| (&call.method, &call.path, &call.query, call.body.to_string()));
    let (seen, faults): (BTreeSet<_>, Vec<_>) = calls.map(|call| types.check(call)).unzip();
    // GitLab gives an event's note in full, and its client reads only a part.
    assert_eq!(faults.concat().into_iter().unique().collect_vec(), ["ProjectEventNote has no internal"]);
    assert_eq!(
        (0..ROUTES.len()).filter(|place| !seen.contains(place)).map(|place| ROUTES[place].0).collect_vec(),
        [""; 0]
    );

    let mut wrong = transcript.iter().find(|call| call.path.contains("/statuses/")).unwrap().clone();
    (wrong.body["pipeline"], wrong.reply["id"]) = (json!(1), json!("1"));
    assert_eq!(types.check(&wrong).1.len(), 2, "the check can fail");
}
