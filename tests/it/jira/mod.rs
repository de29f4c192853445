//! Jira as the tracker, against a fake on loopback.

mod contract;
mod fake;

use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::fake::{Fake, Fault, TOKEN, Trouble};
use crate::github::assert_has;
use crate::github::shop::{CONFIG, Job, LIST, LIST_BRANCH, PORT, QUICK_TO_QUARANTINE, Shop, WRONG};
use crate::gitlab::project::Project;
use crate::support::Sandbox;
use fake::{EMAIL, State};

const SETTINGS: &str = "[jira]\nproject = 'shop'\n";

fn connect(sandbox: &mut Sandbox, is_cloud: bool) -> Fake<State> {
    let jira = Fake::<State>::start();
    sandbox.set_env("JIRA_URL", &format!("{}/", jira.api));
    sandbox.set_env("JIRA_TOKEN", TOKEN);
    sandbox.set_env("JIRA_EMAIL", if is_cloud { EMAIL } else { "" });
    jira
}

/// On GitLab, with a pipeline that shows main to be broken, and has not been judged.
fn broken(settings: &str, is_cloud: bool) -> (Project, Fake<State>, u64) {
    let mut project = Project::settled(&[(CONFIG, settings)]);
    let jira = connect(&mut project.sandbox, is_cloud);
    project.on_main(&[Job::fails(WRONG)]);
    let pipeline = project.push("main", &[Job::fails(WRONG)]);
    (project, jira, pipeline)
}

fn fields(jira: &Fake<State>, number: usize) -> Value {
    jira.state().tickets[number - 1]["fields"].clone()
}

#[test]
fn a_flake_gets_one_assigned_ticket_that_its_entry_names() {
    for (is_cloud, assignee) in [(true, json!({ "accountId": "id-owner" })), (false, json!({ "name": "owner" }))] {
        let mut shop = Shop::settled(&[(CONFIG, SETTINGS), QUICK_TO_QUARANTINE]);
        let jira = connect(&mut shop.sandbox, is_cloud);
        shop.on_main(Job::flakes());
        shop.on_main(Job::passes());
        let pull = shop.open_pull("change", &[]);
        let run = shop.pipeline("change", &[Job::fails(PORT)]);
        assert_eq!(shop.triage(run).code, 1);
        let writes = jira.state().wire.writes();
        shop.triage(run);
        assert_eq!((jira.state().tickets.len(), shop.issues().len()), (1, 0));
        assert_eq!((&fields(&jira, 1)["assignee"], jira.state().wire.writes()), (&assignee, writes));
        assert_has(
            &fields(&jira, 1)["description"].to_string(),
            &["comes and goes", &format!("/actions/runs/{run}"), "Server(8080)"],
        );
        assert_has(&shop.verdict_on(pull), &["Tracked in [SHOP-1](https://jira.example/browse/SHOP-1)."]);
        assert_has(&shop.read(LIST_BRANCH, LIST), &["| SHOP-1 |"]);

        shop.merge_the_list();
        jira.state().resolve(1, "Done", shop.state().tick());
        for _ in 0..2 {
            assert_has(&shop.worker(&["sync"]).out, &["is still listed, though its ticket is closed"]);
        }
        let (_, reminder) = jira.state().comments.iter().exactly_one().unwrap().clone();
        assert_has(
            &reminder.to_string(),
            &["its ticket is closed", "reads no comments here", "https://github.example/acme/shop"],
        );
        shop.pass_days(7);
        shop.worker(&["sync"]);
        assert_has(&fields(&jira, 2).to_string(), &["weekly digest", "Red runs"]);
    }
}

#[test]
fn a_ticket_is_reopened_by_category_unless_it_was_declined() {
    for (is_cloud, resolution, status) in
        [(true, "Fixed", "Triage"), (false, "Done", "Triage"), (true, "Won't Do", "Shipped")]
    {
        let (project, jira, pipeline) = broken(SETTINGS, is_cloud);
        project.triage(pipeline);
        jira.state().resolve(1, resolution, project.state().tick());
        assert_eq!(project.on_main(&[Job::fails(WRONG)]).code, 1);
        assert_eq!((jira.state().tickets.len(), project.issues().len()), (1, 0));
        assert_eq!(fields(&jira, 1)["status"]["name"], status);
        assert_eq!(jira.state().comments.len(), usize::from(status == "Triage"));
    }
}

#[test]
fn no_lag_lost_answer_or_kill_makes_a_second_ticket() {
    let (project, jira, pipeline) = broken(SETTINGS, true);
    let add_others = || [(); 5].map(|()| jira.state().add(json!({ "labels": [] }), Value::Null));
    add_others();
    let (halted, has_halted) = mpsc::channel();
    jira.state().wire.faults = vec![
        Fault("GET /rest/api/3/search", 1, Trouble::Answer(429, "", vec![("retry-after", "0".into())])),
        Fault("POST /rest/api/3/issue?", 1, Trouble::Halt { after: 0, applies: true, halted }),
    ];
    let mut worker =
        project.command(&["triage", "--pipeline", &pipeline.to_string()]).stdout(Stdio::null()).spawn().unwrap();
    has_halted.recv_timeout(Duration::from_secs(60)).unwrap();
    worker.kill().and_then(|()| worker.wait()).unwrap();
    project.triage(pipeline);
    // Later tickets reach the index first. Then it catches up, and someone clones flakeward's.
    add_others();
    project.triage(pipeline);
    jira.state().unindexed.clear();
    let clone = fields(&jira, 6);
    jira.state().add(clone, json!({ "accountId": "id-lead" }));
    assert_eq!((project.triage(pipeline).code, jira.state().tickets.len()), (1, 12));
    assert_eq!(fields(&jira, 12)["status"]["name"], "Triage");

    let (project, jira, pipeline) = broken(SETTINGS, false);
    jira.state().add(json!({ "security": { "name": "Private" } }), Value::Null);
    jira.state().unindexed.push(1);
    jira.state().wire.faults = vec![Fault("POST /rest/api/2/issue?", 1, Trouble::LostReply)];
    assert_eq!((project.triage(pipeline).code, jira.state().tickets.len()), (1, 2));
}

#[test]
fn a_missing_field_is_named_with_its_setting() {
    let (project, jira, pipeline) = broken(SETTINGS, true);
    jira.state().requires_a_team = true;
    jira.state().hides_the_assignee = true;
    let ran = project.triage(pipeline);
    assert_eq!((ran.code, project.status(pipeline)), (2, "failed".into()));
    assert_has(&ran.err, &["`customfield_10001`: Team is required.", "`jira.fields.ID`"]);
    project.sandbox.write(CONFIG, SETTINGS);
    assert_has(&project.sandbox.run(&["doctor"]).out, &["PROBLEM  jira", "Team (`jira.fields.customfield_10001`)"]);

    let settings = format!(
        "{SETTINGS}fields = {{ customfield_10001 = {{ id = '5' }}, labels = ['ci'] }}\nassignees.'@Acme/cart' = 'lead@example.com'"
    );
    project.commit("main", &[(CONFIG, &settings)]);
    project.sandbox.write(CONFIG, &settings);
    assert_has(&project.sandbox.run(&["doctor"]).out, &["bot can make a Bug in SHOP, on Jira Cloud"]);
    let dry = project.worker(&["triage", "--pipeline", &pipeline.to_string(), "--dry-run"]);
    assert!(dry.out.contains("Would POST /jira/rest/api/3/issue") && jira.state().tickets.is_empty(), "{dry:#?}");
    project.triage(pipeline);
    let made = fields(&jira, 1);
    assert_eq!(
        [&made["customfield_10001"]["id"], &made["labels"][0], &made["assignee"]["accountId"]],
        ["5", "ci", "id-lead"]
    );
}

#[test]
fn a_dead_token_or_an_outage_is_never_taken_for_no_tickets() {
    let (mut project, jira, pipeline) = broken(SETTINGS, true);
    project.commit("main", &[(LIST, "shop.CartTest.totals | * | * | SHOP-1 | 2027-01-14 | slow")]);
    jira.state().wire.faults = vec![Fault("search", usize::MAX, Trouble::Answer(503, "", Vec::new()))];
    let down = project.triage(pipeline);
    assert!(down.code == 2 && down.err.contains("Jira is not answering") && !down.err.contains(TOKEN), "{down:#?}");
    jira.state().wire.faults.clear();
    for (token, message) in
        [("expired-0123456789", "Jira does not accept JIRA_TOKEN"), ("", "the worker needs JIRA_TOKEN")]
    {
        project.sandbox.set_env("JIRA_TOKEN", token);
        for ran in [project.triage(pipeline), project.worker(&["sync"])] {
            assert!(ran.code == 2 && ran.err.contains(message), "{ran:#?}");
        }
    }
    assert_eq!((jira.state().wire.writes(), project.issues().len()), (0, 0));
}
