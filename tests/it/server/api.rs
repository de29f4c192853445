use serde_json::{Value, json};

use super::Ends::{Failing, Passing};
use super::harness::{Database, Server, eventually};
use super::{PORT_CLASH, WRONG_TOTAL, cart, junit};

on_both!(
    a_run_is_judged_with_all_its_uploads,
    a_refused_upload_keeps_its_run_from_being_green,
    repositories_are_kept_apart,
    lists_come_in_pages,
    answers_fit_the_openapi_document,
);

fn is_new(server: &Server, query: &str, [kind, message]: [&str; 2]) -> Value {
    let trace = format!("{kind}: {message}\n\tat shop.CartTest.adds(CartTest.java:77)");
    let failure = json!({ "type": kind, "message": message, "trace": trace });
    server.post(&format!("/api/match{query}"), "application/json", failure.to_string()).json()
}

fn a_run_is_judged_with_all_its_uploads(database: Database) {
    let sandbox = database.sandbox();
    let server = Server::start(&sandbox, &[]);
    server.get("/api/runs/7").assert_says(404, "no run 7");
    assert_eq!(server.judged("7", cart(Passing))["green"], true);

    for _ in 0..2 {
        assert_eq!(server.upload("run=7&cell=mac&attempt=&commit=", cart(Failing(PORT_CLASH))).status, 202);
        let result = server.result("7");
        assert_eq!(result.json()["summary"], json!({ "tests": 4, "passed": 3, "failed": 1, "flaky": 0, "skipped": 0 }));
        assert_eq!(result.headers["flakeward-exit-status"], "1");
    }
    server.result("7?format=markdown").assert_says(200, "BindException");
    assert_eq!([&is_new(&server, "", PORT_CLASH)["new"], &is_new(&server, "", WRONG_TOTAL)["new"]], [false, true]);
    server.get("/metrics").assert_says(200, "flakeward_results_total 6\n");

    // A command can add to the run too, and the answer on record is then out of date.
    sandbox.run(&["ingest", sandbox.write("r.xml", cart(Failing(WRONG_TOTAL))), "--run", "7", "--cell", "bsd"]);
    assert_eq!(server.result("7").json()["summary"]["failed"], 2);
}

fn a_refused_upload_keeps_its_run_from_being_green(database: Database) {
    let sandbox = database.sandbox();
    let server = Server::start(&sandbox, &[]);
    for (run, body, cause) in
        [("cut", &cart(Passing)[..70], "cut off"), ("empty", "", "empty"), ("other", "<html/>", "report")]
    {
        server.upload(&format!("run={run}"), body).assert_says(422, cause);
        assert_eq!(server.judged(run, cart(Passing))["green"], false);
        assert_eq!(server.result(run).headers["flakeward-exit-status"], "2");
    }
}

#[test]
fn a_body_over_the_limit_is_refused() {
    let sandbox = Database::Sqlite.sandbox();
    let server = Server::start(&sandbox, &[]);
    server.upload("run=1", vec![b' '; (100 << 20) + 1]).assert_says(413, "100 MiB");
    assert_eq!(server.judged("1", cart(Passing))["green"], false);
    server.post("/api/match", "application/json", vec![b' '; (2 << 20) + 1]).assert_says(413, "limit");
}

#[test]
fn a_wrong_request_is_told_what_is_wrong() {
    let sandbox = Database::Sqlite.sandbox();
    let server = Server::start(&sandbox, &[]);
    let long = format!("run=1&cell={}", "x".repeat(501));
    for (query, cause) in [
        ("cell=linux", "`run`"),
        ("run=1&attempt=last", "attempt"),
        ("run=1&brnach=topic", "brnach"),
        ("run=1&repository=../x", "acme/shop"),
        ("run=a%0Ab", "one line"),
        (&long, "`cell`"),
    ] {
        server.upload(query, cart(Passing)).assert_says(400, cause);
    }
    assert_eq!(server.upload("run=1&commit=aaa", cart(Failing(WRONG_TOTAL))).status, 202);
    server.upload("run=1&commit=bbb&attempt=2", cart(Passing)).assert_says(409, "commit aaa");
    assert_eq!(server.result("1").json()["summary"]["failed"], 1);
    server.post("/api/match", "application/json", "{}").assert_says(422, "`trace`");
    server.get("/api/incidents?page=0").assert_says(400, "page");
}

fn repositories_are_kept_apart(database: Database) {
    let sandbox = database.sandbox();
    let server = Server::start(&sandbox, &[]);
    server.upload("run=1&repository=acme/shop", cart(Failing(PORT_CLASH)));
    server.upload("run=1&repository=acme/blog", cart(Passing));
    let greens =
        ["1?repository=acme/shop", "1?repository=acme/blog"].map(|run| server.result(run).json()["green"].clone());
    assert_eq!((greens, server.result("1").status), ([json!(false), json!(true)], 404));
    assert_eq!(is_new(&server, "?repository=acme/shop", PORT_CLASH)["new"], false);
    assert_eq!(is_new(&server, "?repository=acme/blog", PORT_CLASH)["new"], true);
    server.get("/api/tests?repository=acme/nope").assert_says(404, "acme/nope");
    assert_eq!(server.get("/api/repositories").json(), json!(["default", "acme/blog", "acme/shop"]));
}

fn lists_come_in_pages(database: Database) {
    let sandbox = database.sandbox();
    let server = Server::start(&sandbox, &[]);
    let errors = [PORT_CLASH, WRONG_TOTAL, ["java.lang.NullPointerException", "basket is null"]];
    let tests = ["a.One.x", "b.Two.y", "c.Three.z"];
    server.judged("1", junit(&[0, 1, 2].map(|n| (tests[n], Failing(errors[n])))));
    for list in ["incidents", "tests"] {
        let [first, second] = [1, 2].map(|page| server.get(&format!("/api/{list}?per_page=2&page={page}")).json());
        assert_eq!((&first["total"], &first["next_page"], &second["next_page"]), (&json!(3), &json!(2), &Value::Null));
        let items = |page: &Value| page["items"].as_array().unwrap().clone();
        assert!(items(&first).len() == 2 && items(&second).len() == 1 && !items(&first).contains(&items(&second)[0]));
    }
    assert_eq!(server.get("/api/incidents?q=NULL+basket").json()["items"][0]["tests"], json!(["c.Three.z"]));
    server.judged("2", junit(&[(tests[1], Failing(errors[1]))]));
    let first =
        eventually(|| Some(server.get("/api/tests").json()["items"][0].clone()).filter(|test| test["failed"] == 2));
    assert_eq!(first["test"], "b.Two.y");
}

fn answers_fit_the_openapi_document(database: Database) {
    let sandbox = database.sandbox();
    let server = Server::start(&sandbox, &[]);
    let queued = server.upload("run=1&cell=linux", cart(Failing(PORT_CLASH))).json();
    let mut answers = vec![
        ("/api/runs", "post", "202", queued),
        ("/api/runs/{run}", "get", "200", server.result("1").json()),
        ("/api/runs/{run}", "get", "404", serde_json::from_str(&server.result("2").text).unwrap()),
        ("/api/match", "post", "200", is_new(&server, "", PORT_CLASH)),
    ];
    let lists = ["/api/incidents", "/api/tests", "/api/repositories", "/api/jobs"];
    answers.extend(lists.map(|path| (path, "get", "200", server.get(path).json())));

    let document = server.get("/api/openapi.json").json();
    for (path, method, status, answer) in answers {
        let mut schema =
            document["paths"][path][method]["responses"][status]["content"]["application/json"]["schema"].clone();
        schema["components"] = document["components"].clone();
        let validator = jsonschema::validator_for(&schema).unwrap();
        validator.validate(&answer).unwrap_or_else(|error| panic!("{path}: {error}"));
        assert!(!validator.is_valid(&json!({})), "{path} has no schema to speak of");
    }
}
