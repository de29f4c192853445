//! Slack's incoming webhooks, against a fake on loopback.

use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use itertools::Itertools;
use serde_json::json;

use crate::fake::{Exchange, Fake, Fault, Service, Trouble, Wire};
use crate::github::assert_has;
use crate::github::shop::{Job, LIST, PORT, WRONG, report};
use crate::gitlab::project::Project;
use crate::support::Ran;

const SECRET: &str = "T0/B0/s3cr3tpart";

#[derive(Default)]
struct Slack {
    wire: Wire,
    /// Each with its channel.
    messages: Vec<(String, String)>,
}

impl Service for Slack {
    const API: &'static str = "/services";

    fn new(_: &str, _: &str) -> Self {
        Self::default()
    }

    fn wire(&mut self) -> &mut Wire {
        &mut self.wire
    }

    fn route(&mut self, call: &mut Exchange) {
        let (channel, text) =
            (call.path.strip_prefix(&format!("/{SECRET}-")), call.body["text"].as_str().unwrap_or_default());
        let (status, reply) = match channel {
            None | Some("gone") => (404, "no_service"),
            _ if text.is_empty() => (400, "no_text"),
            _ if text.chars().count() > 2_000 => (400, "invalid_payload"),
            Some(channel) => {
                self.messages.push((channel.into(), text.into()));
                (200, "ok")
            }
        };
        (call.status, call.reply) = (status, json!(reply));
    }
}

/// `routes` has `§` for the start of a webhook's address.
fn connected(routes: &str) -> (Project, Fake<Slack>) {
    let (mut project, slack) = (Project::settled(&[]), Fake::<Slack>::start());
    project.sandbox.set_env("FLAKEWARD_SLACK_WEBHOOK", &routes.replace('§', &format!("{}/{SECRET}-", slack.api)));
    (project, slack)
}

fn taken(slack: &Fake<Slack>) -> Vec<(String, String)> {
    std::mem::take(&mut slack.state().messages)
}

#[test]
fn each_event_is_one_message_to_its_owners() {
    for db in ["", "history.db"] {
        let (mut project, slack) = connected("§all, @ACME/cart=§cart\n@owner=§cart,@acme/web=§web");
        if !db.is_empty() {
            project.sandbox.set_env("FLAKEWARD_DB", db);
            project.on_main(&[Job::passes()]);
        }
        project.triage(project.push("change", &[Job::fails(PORT)]));
        let first = project.push("main", &[Job::fails(WRONG)]);
        project.triage(first);
        project.triage(first);
        let (channel, text) = taken(&slack).into_iter().exactly_one().unwrap();
        assert_eq!(channel, "cart");
        assert_has(
            &text,
            &["|acme/web/shop>: failures on `main`", "• New: `AssertionError", "in `shop.CartTest.adds`"],
        );

        for _ in 0..2 {
            project.on_main(&[Job::fails(WRONG)]);
        }
        assert_has(&taken(&slack).into_iter().exactly_one().unwrap().1, &["Broken since <", "/-/issues/1|#1>"]);

        let entries = "shop.A.a | * | * | #1 | 2027-01-06 | a\nshop.A.b | * | * | #1 | 2027-01-06 | b\nshop.B.c | * | * | X-1 | 2027-01-06 | c";
        project.commit("main", &[(LIST, entries)]);
        project.pass_days(4);
        for _ in 0..2 {
            assert_eq!(project.worker(&["sync"]).code, 0);
        }
        let messages = taken(&slack);
        assert_eq!(messages.iter().map(|message| &message.0).collect_vec(), ["all", "cart", "all", "cart", "web"]);
        assert_has(&messages[0].1, &["quarantines that end", "`shop.B.c` until 6 Jan"]);
        assert_has(&messages[1].1, &["`shop.A.a` until 6 Jan", "`shop.A.b`"]);
        assert_has(&messages[3].1, &["the week from 28 Dec to 3 Jan", "runs,", "AssertionError"]);
        assert!(!messages[4].1.contains("AssertionError"));
    }
}

#[test]
fn many_tests_are_one_short_message_in_which_text_stays_text() {
    let (project, slack) = connected("§all");
    let names = (0..40).map(|number| format!("t{number}`<!channel> @here <https://a.example> & <@U1>")).collect_vec();
    project.on_main(&[Job::tests(&[report(&names.iter().map(|name| (name.as_str(), WRONG)).collect_vec())])]);
    assert_has(&taken(&slack).into_iter().exactly_one().unwrap().1, &["in 40 tests"]);

    project.commit(
        "main",
        &[(LIST, &names.iter().map(|name| format!("{name} | * | * | X-1 | 2027-01-01 | a")).join("\n"))],
    );
    project.worker(&["sync"]);
    let (_, text) = taken(&slack).into_iter().exactly_one().unwrap();
    assert_has(&text, &["`t0'&lt;!channel&gt; @\u{200b}here", "&amp;", " more"]);
    assert!(["<!", "<@", "@here", "https://a."].iter().all(|live| !text.contains(live)), "{text}");
}

#[test]
fn a_failed_message_changes_no_result_and_shows_no_address() {
    let (project, slack) = connected("§all");
    let pipeline = project.push("main", &[Job::fails(WRONG)]);
    let is_clean = |ran: &Ran| !format!("{ran:?}").contains("s3cr3t");
    let dry = project.worker(&["triage", "--pipeline", &pipeline.to_string(), "--dry-run"]);
    assert!(dry.out.contains("Would POST to the Slack webhook") && is_clean(&dry), "{dry:#?}");
    slack.state().wire.faults = vec![
        Fault("", 1, Trouble::Answer(404, SECRET, Vec::new())),
        Fault("", 1, Trouble::Answer(429, "", vec![("retry-after", "0".into())])),
        Fault("", 1, Trouble::LostReply),
    ];
    for complaint in ["Slack answered 404", "was not confirmed", ""] {
        let ran = project.triage(pipeline);
        assert!(ran.code == 1 && ran.err.contains(complaint) && is_clean(&ran), "{ran:#?}");
    }
    assert_eq!(taken(&slack).len(), 1, "a refused message is tried again, and an unanswered one is not");

    project.pass_days(4);
    slack.state().wire.faults = vec![Fault("", 1, Trouble::Answer(500, "", Vec::new()))];
    let ran = project.worker(&["sync"]);
    assert!(ran.code == 2 && ran.err.contains("Slack is not answering") && is_clean(&ran), "{ran:#?}");
}

#[test]
fn neither_a_race_nor_a_kill_repeats_a_message() {
    let (project, slack) = connected("§all");
    let start = |pipeline: u64| {
        project.command(&["triage", "--pipeline", &pipeline.to_string()]).stdout(Stdio::null()).spawn().unwrap()
    };
    let pipeline = project.push("main", &[Job::fails(WRONG)]);
    for mut worker in [(); 3].map(|()| start(pipeline)) {
        worker.wait().unwrap();
    }
    assert_eq!(taken(&slack).len(), 1);

    let (pipeline, (halted, has_halted)) = (project.push("main", &[Job::fails(PORT)]), mpsc::channel());
    slack.state().wire.faults = vec![Fault("", 1, Trouble::Halt { after: 0, applies: true, halted })];
    let mut worker = start(pipeline);
    has_halted.recv_timeout(Duration::from_secs(60)).unwrap();
    worker.kill().and_then(|()| worker.wait()).unwrap();
    project.triage(pipeline);
    assert_eq!(taken(&slack).len(), 1);
}

#[test]
fn doctor_tries_each_webhook_and_posts_nothing() {
    for (routes, wanted) in [
        ("§all,@owner=§cart", "ok       slack        2 webhooks answered"),
        (
            "§all,@owner=§gone",
            "the webhook for @owner: POST to the Slack webhook: Slack answered 404 Not Found: no_service",
        ),
        ("§all,owner=§cart", "part 2 of FLAKEWARD_SLACK_WEBHOOK is neither URL nor @OWNER=URL"),
    ] {
        let (project, slack) = connected(routes);
        assert_has(&project.sandbox.run(&["doctor"]).out, &[wanted]);
        assert_eq!(taken(&slack), []);
    }
}
