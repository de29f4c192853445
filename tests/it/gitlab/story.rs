//! Notes, issues, commands and the quarantine merge request.

use itertools::Itertools;
use serde_json::json;

use super::fake::{OLD_BOT, user};
use super::project::Project;
use crate::github::assert_has;
use crate::github::shop::{HISTORY, Job, LIST, LIST_BRANCH, PORT, QUICK_TO_QUARANTINE, WRONG, report, rule};

#[test]
pub fn a_flake_gets_one_note_one_issue_and_an_entry_that_ends() {
    let project = Project::settled(&[QUICK_TO_QUARANTINE]);
    project.on_main(&[Job::flakes()]);
    project.on_main(&[Job::passes()]);
    let iid = project.open("gift-wrap", &[]);
    let pipeline = project.pipeline_of(iid, "head", &[Job::fails(PORT)]);
    let ran = project.triage(pipeline);
    assert_eq!((ran.code, rule(&ran), project.status(pipeline)), (1, "flake".into(), "failed".into()));
    assert_has(&project.verdict_on(iid), &["flakeward: red", "Tracked in #1.", "wait in !1."]);
    let issue = project.issues().into_iter().exactly_one().unwrap();
    assert_eq!((&issue["assignees"], &issue["labels"]), (&json!([user("owner")]), &json!(["flakeward"])));
    assert_has(issue["description"].as_str().unwrap(), &["@owner @reporter @acme/cart: this failure comes and goes"]);
    assert_has(&project.read(LIST_BRANCH, LIST), &["shop.CartTest.adds", "| #1 ", "| 2027-01-14"]);
    assert_eq!(project.state().remote.files(HISTORY, "runs").len(), 4);

    let writes = project.writes();
    assert_eq!((project.triage(pipeline).code, project.writes()), (1, writes), "a second look writes nothing");

    project.state().merge(1, LIST);
    project.commit("gift-wrap", &[]);
    let pipeline = project.pipeline_of(iid, "head", &[Job::fails(PORT).ending("success")]);
    assert_eq!((project.triage(pipeline).code, project.status(pipeline)), (0, "success".into()));
    assert_has(&project.verdict_on(iid), &["quarantined until 14 Jan (#1)"]);

    project.pass_days(12);
    for _ in 0..2 {
        assert_eq!(project.worker(&["sync"]).code, 0);
    }
    assert_has(
        &project.said_on("#1").into_iter().exactly_one().unwrap(),
        &["@owner: this test is quarantined only until"],
    );
    assert_has(&project.say("owner", "#1", "/flakeward renew"), &["Renewal is proposed in !3"]);
    assert_has(&project.say("owner", "#1", "/flakeward release"), &["Release is proposed in !3"]);
    assert_has(
        project.state().merge_requests[2]["description"].as_str().unwrap(),
        &["one merge request", "### Removed"],
    );
}

#[test]
pub fn an_issue_is_reopened_unless_nobody_means_to_fix_it() {
    for (labels, state) in [(&[][..], "opened"), (&["status::Won't fix"], "closed")] {
        let project = Project::settled(&[]);
        for _ in 0..2 {
            project.on_main(&[Job::fails(WRONG)]);
        }
        assert_has(project.issues()[0]["description"].as_str().unwrap(), &["/-/commit/", "Fix or revert that"]);
        project.state().close_issue(1, labels);
        project.on_main(&[Job::fails(WRONG)]);
        assert_eq!(project.issues().into_iter().exactly_one().unwrap()["state"], state);
    }
}

#[test]
pub fn only_a_developer_is_obeyed_and_only_once() {
    let project = Project::settled(&[]);
    let iid = project.open("change", &[]);
    let pipeline = project.pipeline_of(iid, "merge", &[Job::fails(WRONG)]);
    project.triage(pipeline);
    let judge = project.run(pipeline, &[Job::without_evidence().named("flakeward")]);
    for outsider in ["reporter", "stranger"] {
        assert_has(&project.say(outsider, "!1", "/flakeward accept trust me"), &["only people with write access"]);
    }
    project.state().add_note("owner", "!1", "/flakeward accept for members' eyes");
    project.state().notes.last_mut().unwrap()["internal"] = true.into();
    assert_eq!(
        (project.worker(&["reply"]).out.as_str(), project.status(pipeline).as_str()),
        ("There is nothing to answer.\n", "failed")
    );

    assert_has(&project.say("owner", "!1", "/flakeward accept the vendor is down"), &["Accepted 1 failure"]);
    assert_eq!((project.status(pipeline), project.state().retried.clone()), ("success".into(), vec![judge]));
    let writes = project.writes();
    assert_eq!((project.worker(&["reply"]).code, project.writes()), (0, writes));
}

#[test]
fn a_tests_text_runs_no_quick_action_and_mentions_nobody() {
    let project = Project::settled(&[QUICK_TO_QUARANTINE]);
    let error = "java.net.BindException: @all in use\n/close\n```\n/merge\n\r/assign @all";
    let job = || {
        Job::tests(&[
            report(&[("/label ~x fixes #1 @all", error)]),
            report(&[("/label ~x fixes #1 @all", "")]).replace("failure>", "system-out>"),
        ])
    };
    project.on_main(&[job()]);
    let iid = project.open("change", &[]);
    project.triage(project.pipeline_of(iid, "head", &[job()]));
    assert_has(&project.say("owner", &format!("!{iid}"), "/flakeward explain"), &["\n /close\n"]);
    project.say("owner", &format!("!{iid}"), "/flakeward quarantine");
    let state = project.state();
    assert_eq!(state.quick_actions, [""; 0]);
    let list = state.merge_requests.iter().find(|it| it["source_branch"] == LIST_BRANCH).unwrap();
    assert_has(list["description"].as_str().unwrap(), &["fixes\u{200b} #1"]);
    let posted = state.wire.log.iter().flat_map(|call| ["title", "body", "description"].map(|field| &call.body[field]));
    for text in posted.filter_map(|text| text.as_str()) {
        let is_plain = |event: &_| matches!(event, pulldown_cmark::Event::Text(_));
        let mut depth = 0;
        for event in pulldown_cmark::Parser::new(text) {
            depth += i32::from(matches!(event, pulldown_cmark::Event::Start(pulldown_cmark::Tag::CodeBlock(_))));
            depth -= i32::from(event == pulldown_cmark::Event::End(pulldown_cmark::TagEnd::CodeBlock));
            assert!(depth > 0 || !is_plain(&event) || !format!("{event:?}").contains("@all"), "{text}");
        }
    }
}

#[test]
pub fn a_forged_note_is_ignored_and_an_earlier_tokens_is_known() {
    let project = Project::settled(&[]);
    let iid = project.open("change", &[]);
    let answered = |by: &str| {
        let command = project.state().add_note("owner", "!1", "/flakeward help");
        project.state().add_note(by, "!1", &format!("<!-- flakeward {{\"is\":\"reply\",\"to\":{command}}} -->\n"));
        project.worker(&["reply"]).out.contains("nothing to answer")
    };
    assert_eq!(
        ["stranger", "project_7_bot_impostor", "project_9_bot_elsewhere", OLD_BOT].map(answered),
        [false, false, false, true]
    );

    project.triage(project.pipeline_of(iid, "head", &[Job::fails(WRONG)]));
    project.state().notes.last_mut().unwrap()["author"] = user(OLD_BOT);
    project.commit("change", &[]);
    assert_eq!(project.triage(project.pipeline_of(iid, "head", &[Job::passes()])).code, 0);
    assert_has(&project.verdict_on(iid), &["flakeward: green"]);
}

#[test]
fn a_fork_is_no_proof_opens_no_issue_and_brings_no_settings() {
    let project = Project::settled(&[QUICK_TO_QUARANTINE]);
    let lenient =
        [(".flakeward/config.toml", "observe = true"), (LIST, "shop.CartTest.adds | * | * | #1 | 2027-01-10 | mine")];
    let fork = project.open("fork:main", &lenient);
    for job in [Job::flakes(), Job::passes(), Job::flakes()] {
        project.commit("fork:main", &[]);
        let is_clean = job.conclusion == "success";
        assert_eq!(project.triage(project.pipeline_of(fork, "head", &[job])).code, i32::from(!is_clean));
    }
    assert!(project.issues().is_empty());
    let own = project.open("change", &[]);
    assert_eq!(rule(&project.triage(project.pipeline_of(own, "head", &[Job::fails(PORT)]))), "new-failure");
}

#[test]
fn with_issues_turned_off_the_result_is_still_given() {
    let project = Project::settled(&[]);
    project.state().project["issues_access_level"] = "disabled".into();
    project.on_main(&[Job::fails(WRONG)]);
    let ran = project.on_main(&[Job::fails(WRONG)]);
    assert_eq!((ran.code, project.worker(&["sync"]).code), (1, 0));
    assert_has(&ran.err, &["issues are turned off"]);
}
