//! Holds the client and the fake against Jira Cloud's OpenAPI description, and against Atlassian's document schema.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::fake::openapi::{Description, shape};
use crate::fake::{Exchange, TRANSCRIPT};
use crate::github::tool;

fn read(path: &str) -> Value {
    serde_json::from_slice(&std::fs::read(tool(path)).unwrap()).unwrap()
}

/// The packaged description is older than paging by token, and than the paged lists of a project's fields.
fn as_described(call: &Exchange) -> Option<Exchange> {
    let mut call = call.clone();
    if let Some(path) = call.path.strip_suffix("/jql") {
        call.path = path.into();
        call.query.remove("nextPageToken");
        call.reply.as_object_mut()?.remove("nextPageToken");
    }
    (call.path.starts_with("/rest/api/3/") && !call.path.contains("createmeta") && call.status < 300).then_some(call)
}

#[test]
#[ignore = "needs Jira's OpenAPI description and document schema; see .ci/install-service-tools"]
fn requests_replies_and_documents_follow_the_published_descriptions() {
    super::a_flake_gets_one_assigned_ticket_that_its_entry_names();
    super::a_ticket_is_reopened_by_category_unless_it_was_declined();
    super::a_missing_field_is_named_with_its_setting();

    let description = Description(read("jira/api/atlassian.com/jira.json"));
    let calls = TRANSCRIPT.with_borrow(|all| all.iter().filter_map(as_described).collect_vec());
    let id = |call: &Exchange| description.operation(call)["operationId"].to_string();
    let kinds =
        calls.iter().unique_by(|call| (id(call), call.query.keys().join(","), shape(&call.body), shape(&call.reply)));
    let faults: BTreeSet<_> = kinds.flat_map(|call| description.check(call)).collect();
    assert!(faults.is_empty(), "{faults:#?}");
    assert_eq!(calls.iter().map(id).unique().count(), 12);

    let schema = jsonschema::draft4::new(&read("jira/json-schema/v1/full.json")).unwrap();
    let documents = calls
        .iter()
        .flat_map(|call| [&call.body["fields"]["description"], &call.body["body"]])
        .filter(|it| it.is_object());
    let documents = documents.collect_vec();
    assert!(documents.iter().any(|document| document.to_string().contains("tableHeader")));
    for document in documents {
        assert!(schema.is_valid(document), "{document:#}");
    }
    assert!(
        !schema.is_valid(&json!({ "version": 1, "type": "doc", "content": [{ "type": "text", "text": "" }] })),
        "the check can fail"
    );
}
