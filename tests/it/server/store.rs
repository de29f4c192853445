//! PostgreSQL gives the answers that SQLite does, and both stay right with many writers.

use std::collections::BTreeSet;

use serde_json::Value;
use sqlx::Connection;

use super::Ends::{Failing, Flaky, Passing};
use super::harness::Database;
use super::{PORT_CLASH, WRONG_TOTAL, cart, junit};
use crate::support::{Sandbox, fixture};

on_both!(
    jobs_that_start_together_agree_on_one_incident,
    odd_text_is_stored,
    what_format_1_knew_is_still_known,
    repositories_share_nothing
);

const NOW: &str = "2027-01-20T00:00:00Z";

fn json(sandbox: &Sandbox, args: &[&str]) -> Value {
    sandbox.run(&[args, &["--format", "json"]].concat()).json()
}

/// Flakes, a breakage, re-runs, two cells, a branch, a known failure, an expired entry and a label.
fn fill(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.write(".flakeward/quarantine.txt", "shop.CartTest.adds | * | * | SHOP-1 | 2027-01-03 | port");
    sandbox.write(".flakeward/known-failures.toml", "[[failure]]\ntext = 'ALREADY in use'\nticket = 'SHOP-2'");
    let case = r#"{"id": "a", "label": "AsyncTiming", "labelled_by": "a test", "message": "timed out"}"#;
    assert_eq!(sandbox.run(&["golden", "import", sandbox.write("cases.jsonl", case)]).code, 0);
    let (flaky, broken) = (Flaky(PORT_CLASH), Failing(WRONG_TOTAL));
    let runs = [(1, "main", "1", flaky), (2, "main", "1", Passing), (4, "main", "1", Failing(PORT_CLASH))];
    let later = [(4, "main", "2", Passing), (9, "topic", "1", broken), (11, "main", "1", flaky)];
    let triage = |(day, branch, attempt, ends)| {
        let (run, at, report) = (format!("r{day}"), format!("2027-01-{day:02}"), sandbox.write("r.xml", cart(ends)));
        let place = ["--branch", branch, "--attempt", attempt, "--cell", if day == 2 { "Mac" } else { "linux" }];
        json(sandbox, &[&["triage", report, "--run", &run, "--commit", &run, "--at", &at], &place[..]].concat())
    };
    runs.into_iter().chain(later).map(triage).collect()
}

fn answers(sandbox: &Sandbox) -> Vec<Value> {
    let trace = sandbox.write("trace.txt", WRONG_TOTAL.join(": "));
    let questions: [&[&str]; 8] = [
        &["history", "adds"],
        &["new", "--days", "30"],
        &["red-time"],
        &["flakiest"],
        &["trend"],
        &["replay"],
        &["match", trace],
        &["quarantine", "list"],
    ];
    let timed = questions.iter().map(|question| json(sandbox, &[question, &["--at", NOW][..]].concat()));
    timed.chain([json(sandbox, &["explain", "adds"]), sandbox.run(&["golden", "export"]).json()]).collect()
}

#[test]
#[ignore = "needs PostgreSQL"]
fn every_command_answers_alike_on_both() {
    let databases = [Database::Sqlite, Database::postgres()];
    let [sqlite, postgres] = databases.each_ref().map(|database| {
        let sandbox = database.sandbox();
        let (triaged, before) = (fill(&sandbox), answers(&sandbox));
        let pruned = json(&sandbox, &["prune", "--older-than", "17", "--force", "--at", NOW]);
        assert_eq!((&pruned["runs"], sandbox.run(&["doctor"]).out.contains("sound and writable")), (&2.into(), true));
        [triaged, before, answers(&sandbox)].concat()
    });
    std::iter::zip(sqlite, postgres).for_each(|(sqlite, postgres)| assert_eq!(sqlite, postgres));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_copied_history_answers_as_before_and_goes_on() {
    let (mut sandbox, postgres) = (Database::Sqlite.sandbox(), Database::postgres());
    fill(&sandbox);
    assert_eq!(sandbox.run(&["ingest", "r.xml", "--history-of", "acme/shop"]).code, 0);
    let copied = sandbox.run(&["copy-history", "history.db", "--db", postgres.name()]);
    assert_eq!(copied.out, "Copied 5 runs to the history of default.\nCopied 1 run to the history of acme/shop.\n");

    let go_on = |sandbox: &Sandbox| {
        let report = sandbox.write("r.xml", cart(Failing(["KeyError", "basket"])));
        (answers(sandbox), json(sandbox, &["triage", report, "--run", "next", "--at", NOW]))
    };
    let from_sqlite = go_on(&sandbox);
    sandbox.set_env("FLAKEWARD_DB", postgres.name());
    assert_eq!(go_on(&sandbox), from_sqlite);

    let again = sandbox.run(&["copy-history", "history.db"]);
    assert!(again.code == 2 && again.err.contains("not empty"), "{again:?}");
}

fn jobs_that_start_together_agree_on_one_incident(database: Database) {
    let sandbox = database.sandbox();
    let report = sandbox.write("r.xml", cart(Failing(PORT_CLASH)));
    let judged: Vec<Value> = std::thread::scope(|scope| {
        let sandbox = &sandbox;
        let jobs = ["a", "a", "a", "b", "c", "d"]
            .map(|run| scope.spawn(move || json(sandbox, &["triage", report, "--run", run])));
        jobs.map(|job| job.join().unwrap()).into()
    });
    assert!(judged.iter().all(|one| one["summary"]["tests"] == 2), "{judged:#?}");
    let incidents: BTreeSet<_> = judged.iter().map(|one| one["incidents"][0]["id"].as_str().unwrap()).collect();
    assert_eq!(incidents.len(), 1);
    assert_eq!(json(&sandbox, &["history", "adds"])["tests"][0]["failures"]["count"], 4);
}

fn odd_text_is_stored(database: Database) {
    let sandbox = database.sandbox();
    // Hashes, because PostgreSQL would squeeze a repetitive name into its index.
    let noise =
        |seed: u8| (0..120).map(|n| format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&[seed, n]))).collect::<String>();
    let test = format!("shop.T{}.t{}", noise(0), noise(1));
    sandbox.write(".flakeward/quarantine.txt", format!("{test} | * | * | SHOP-1 | 2027-01-21 | long"));
    let report = sandbox.write("r.xml", junit(&[(&test, Failing(["Odd", "a \0 b ' $1 ? \\ ☃"]))]));
    let judged = json(&sandbox, &["triage", report, "--at", NOW]);
    assert!(judged["incidents"][0]["failures"][0]["message"].as_str().unwrap().ends_with("b ' $1 ? \\ ☃"));
}

fn repositories_share_nothing(database: Database) {
    let sandbox = database.sandbox();
    let report = sandbox.write("r.xml", cart(Failing(PORT_CLASH)));
    let is_new = |run, name| {
        json(&sandbox, &["triage", report, "--run", run, "--history-of", name])["incidents"][0]["new"] == true
    };
    assert_eq!([is_new("1", "acme/shop"), is_new("2", "acme/blog"), is_new("3", "Acme/Shop")], [true, true, false]);
    assert!(sandbox.run(&["trend", "--history-of", "acme/shpo"]).err.contains("no history of acme/shpo"));
    assert_eq!(sandbox.run(&["ingest", report, "--history-of", "../out"]).code, 2);
}

#[test]
fn a_database_that_is_away_is_named_without_its_password() {
    // Held without listening, so that no other test is given the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let closed = socket.local_addr().unwrap();
    for command in ["trend", "doctor"] {
        let ran = Sandbox::new().run(&[command, "--db", &format!("postgres://me:hunter22@{closed}/history")]);
        let said = ran.out + &ran.err;
        assert!(ran.code != 0 && said.contains("PostgreSQL") && !said.contains("hunter22"), "{said}");
    }
}

/// Both fixtures hold what 0.1.0 stored of twenty runs, two of them with this port clash.
fn what_format_1_knew_is_still_known(database: Database) {
    const OLD: &str = "v1-b952f7f129a7";
    let sandbox = database.sandbox();
    let rows_of = |sql: &'static str| {
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            if let Database::Postgres { url, .. } = &database {
                let mut link = sqlx::PgConnection::connect(url).await.unwrap();
                sqlx::raw_sql("SET search_path = flakeward").execute(&mut link).await.unwrap();
                return sqlx::raw_sql(sql).fetch_all(&mut link).await.unwrap().len();
            }
            let mut link =
                sqlx::SqliteConnection::connect(sandbox.path(database.name()).to_str().unwrap()).await.unwrap();
            let rows = sqlx::raw_sql(sql).fetch_all(&mut link).await.unwrap().len();
            link.close().await.unwrap();
            rows
        })
    };
    match &database {
        Database::Sqlite => drop(std::fs::copy(fixture("history/format-1.db"), sandbox.path(database.name())).unwrap()),
        Database::Postgres { .. } => drop(rows_of(include_str!("../../fixtures/history/format-1.sql"))),
    }
    rows_of("INSERT INTO questions SELECT 'v1-000000000000', max(id), 'still open' FROM runs");
    let trace = "java.net.BindException: Address already in use: localhost:50000\n\tat shop.Server.start(Server.java:31)\n\tat shop.CartTest.adds(CartTest.java:40)";
    sandbox.write("r.xml", format!("<testsuite name='shop'><testcase classname='shop.CartTest' name='adds'><failure>{trace}</failure></testcase></testsuite>"));
    let at = ["--at", "2026-06-19T12:00:00Z"];
    let triage = || {
        json(&sandbox, &[&["triage", "r.xml", "--run", "now", "--branch", "mine"][..], &at].concat())["incidents"][0]
            .clone()
    };

    let renew = || {
        sandbox.write(".flakeward/quarantine.txt", format!("shop.CartTest.adds | * | {OLD} | #1 | 2026-06-20 | port"));
        sandbox.run(&[&["quarantine", "renew", "adds"][..], &at].concat()).out
    };
    assert_eq!(renew(), "Renewed:\nshop.CartTest.adds | * | v2-b952f7f129a7 | #1 | 2026-07-03 | port\n");
    sandbox.write(".flakeward/quarantine.txt", "");

    let known = triage();
    assert_eq!(
        (&known["new"], &known["id"], &known["failures"][0]["rule"]),
        (&false.into(), &"inc-b952f7f129a7".into(), &"flake".into())
    );
    assert_eq!(rows_of("SELECT 1 FROM questions WHERE fingerprint = 'v1-000000000000' AND reason = 'still open'"), 1);
    let label = format!(r#"{{"id": "{OLD}", "label": "ProductBug", "labelled_by": "a test", "message": "in use"}}"#);
    assert_eq!(sandbox.run(&["golden", "import", sandbox.write("cases.jsonl", label)]).code, 0);
    assert_eq!(triage()["failures"][0]["rule"], "product-bug");
    sandbox.write(".flakeward/quarantine.txt", format!("shop.CartTest.adds | * | {OLD} | #1 | 2026-06-20 |"));
    assert_eq!(triage()["failures"][0]["rule"], "listed-but-unwitnessed");
}
