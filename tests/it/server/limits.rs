//! Senders that stop half-way, say nothing, or bring too much.

use std::io::{Cursor, Read, Write};
use std::net::{Shutdown, TcpStream};

use itertools::Itertools;
use zip::write::SimpleFileOptions;

use super::Ends::{Failing, Passing};
use super::harness::{Database, Server, TOKEN, eventually};
use super::{PORT_CLASH, cart};

on_both!(
    an_upload_that_dies_with_its_server_is_a_problem_of_its_run,
    an_upload_counts_though_its_sender_hangs_up_at_once,
    a_cut_upload_keeps_its_run_from_being_green_until_it_comes_whole,
    a_try_that_is_given_up_after_the_next_one_came_whole_is_no_problem,
);

/// Sends the headers for `body`, and the first half of it.
fn begin_upload(server: &Server, query: &str, headers: &str, body: &str) -> TcpStream {
    let (mut stream, length) = (server.connect(), body.len());
    let head = format!("POST /api/runs?{query} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {TOKEN}\r\n{headers}");
    write!(stream, "{head}Expect: 100-continue\r\nContent-Length: {length}\r\n\r\n").unwrap();
    stream.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();
    stream.write_all(&body.as_bytes()[..length / 2]).unwrap();
    stream
}

fn cut(mut stream: TcpStream) {
    stream.shutdown(Shutdown::Write).unwrap();
    let _ = stream.read_to_end(&mut Vec::new());
}

fn exit_status(server: &Server, run: &str) -> String {
    server.result(run).headers["flakeward-exit-status"].to_str().unwrap().into()
}

fn a_cut_upload_keeps_its_run_from_being_green_until_it_comes_whole(database: Database) {
    let sandbox = database.sandbox();
    let server = Server::start(&sandbox, &[]);
    let (shard, other_shard) = (cart(Passing), cart(Passing).replace("shop", "blog"));
    assert_eq!(server.judged("1", other_shard.clone())["green"], true);

    let arriving = begin_upload(&server, "run=1", "", &shard);
    assert_eq!(server.get("/api/runs/1").status, 202);
    cut(arriving);
    server.result("1").assert_says(200, "cut off in transit");
    assert_eq!(exit_status(&server, "1"), "2");

    server.upload("run=1", other_shard);
    server.upload("run=1&cell=mac", shard.clone());
    assert_eq!(exit_status(&server, "1"), "2");
    assert_eq!(server.judged("1", shard)["green"], true);
}

fn a_try_that_is_given_up_after_the_next_one_came_whole_is_no_problem(database: Database) {
    let sandbox = database.sandbox();
    let server = Server::start(&sandbox, &[]);
    for (run, key, status) in [("1", "a", "0"), ("2", "b", "2")] {
        let stalled = begin_upload(&server, &format!("run={run}"), "Idempotency-Key: a\r\n", &cart(Passing));
        let headers = [("authorization", &*format!("Bearer {TOKEN}")), ("idempotency-key", key)];
        assert_eq!(server.send("POST", &format!("/api/runs?run={run}"), &headers, cart(Passing)).status, 202);
        cut(stalled);
        assert_eq!(exit_status(&server, run), status);
    }
}

#[test]
fn a_later_attempt_of_its_job_clears_a_cut_upload() {
    let sandbox = Database::Sqlite.sandbox();
    let server = Server::start(&sandbox, &[]);
    cut(begin_upload(&server, "run=1&job=a", "", &cart(Failing(PORT_CLASH))));
    server.upload("run=1&job=b&attempt=2", cart(Passing));
    server.upload("run=1&job=a&cell=mac&attempt=2", cart(Passing));
    assert_eq!(exit_status(&server, "1"), "2");
    server.upload("run=1&job=a&attempt=2", cart(Passing));
    assert_eq!(exit_status(&server, "1"), "0");
}

#[test]
fn another_cell_does_not_clear_an_unreadable_upload() {
    let sandbox = Database::Sqlite.sandbox();
    let server = Server::start(&sandbox, &[]);
    assert_eq!(server.upload("run=1&job=a", &cart(Failing(PORT_CLASH))[..30]).status, 422);
    server.upload("run=1&job=a&cell=mac&attempt=2", cart(Passing));
    assert_eq!(exit_status(&server, "1"), "2");
    server.upload("run=1&job=a&attempt=2", cart(Passing));
    assert_eq!(exit_status(&server, "1"), "0");
}

#[test]
fn an_attempt_that_came_before_it_does_not_clear_a_cut_upload_that_named_none() {
    let sandbox = Database::Sqlite.sandbox();
    let server = Server::start(&sandbox, &[]);
    server.upload("run=1&job=a&attempt=2", cart(Passing));
    cut(begin_upload(&server, "run=1&job=a", "", &cart(Failing(PORT_CLASH))));
    assert_eq!(exit_status(&server, "1"), "2");
    server.upload("run=1&job=a&attempt=3", cart(Passing));
    assert_eq!(exit_status(&server, "1"), "0");
}

#[test]
fn stalled_uploads_hold_up_nobody_and_end_as_problems() {
    let sandbox = Database::Sqlite.sandbox();
    let server = Server::start(&sandbox, &[]);
    let stall = |run| begin_upload(&server, &format!("run={run}"), "", &cart(Passing));
    let stalled = (0..20).map(stall).collect_vec();
    // A byte at a time keeps them under way, however slow this machine is.
    let whole = std::thread::scope(|scope| {
        let whole = scope.spawn(|| server.judged("whole", cart(Passing)));
        while !whole.is_finished() {
            stalled.iter().for_each(|mut stream| stream.write_all(b" ").unwrap());
            std::thread::sleep(std::time::Duration::from_secs(2));
        }
        whole.join().unwrap()
    });
    assert_eq!(whole["green"], true);
    assert_eq!(server.get("/api/runs/0").status, 202);
    assert_eq!(exit_status(&server, "0"), "2");
}

#[test]
fn silent_connections_make_room_and_an_upload_under_way_does_not() {
    let sandbox = Database::Sqlite.sandbox();
    let server = Server::with_files(&sandbox, 128);
    let (report, mut upload) = (cart(Passing), begin_upload(&server, "run=1", "Connection: close\r\n", &cart(Passing)));
    let silent = (0..150).map(|_| server.connect()).collect_vec();
    assert_eq!(server.get("/healthz").status, 200);
    assert_eq!((&silent[0]).read(&mut [0]).unwrap(), 0);

    upload.write_all(&report.as_bytes()[report.len() / 2..]).unwrap();
    assert!(std::io::read_to_string(upload).unwrap().starts_with("HTTP/1.1 202"));
}

#[test]
fn there_can_be_more_repositories_than_open_files_allow_for() {
    let sandbox = Database::Sqlite.sandbox();
    let server = Server::with_files(&sandbox, 400);
    for n in 0..120 {
        assert_eq!(server.upload(&format!("run=1&repository=acme/r{n}"), cart(Passing)).status, 202);
    }
    eventually(|| (!server.get("/metrics").text.contains("\"waiting\"} 1")).then_some(()));
    drop(server);
    let server = Server::with_files(&sandbox, 400);
    for n in [0, 119] {
        assert_eq!(server.result(&format!("1?repository=acme/r{n}")).json()["green"], true);
    }
}

fn zipped(name: &str, pieces: &[(&str, usize)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file(name, SimpleFileOptions::default().compression_level(Some(1))).unwrap();
    pieces.iter().for_each(|(text, times)| zip.write_all(text.repeat(*times).as_bytes()).unwrap());
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_small_body_that_stands_for_too_much_is_a_problem_of_its_run() {
    let sandbox = Database::Sqlite.sandbox();
    let server = Server::start(&sandbox, &[]);
    let suite = |name: &str, case, times| {
        zipped("r.xml", &[(&format!("<testsuite name='{name}'>"), 1), (case, times), ("</testsuite>", 1)])
    };
    for (run, body, cause) in [
        ("elements", suite("s", "<a/>", 3_000_001), "a million tests"),
        ("failures", suite("s", "<testcase name='a'><error/></testcase>", 100_001), "over 100000 failures"),
        ("names", suite(&"s".repeat(2_000), "<testcase name='a'/>", 300_000), "a million tests"),
    ] {
        server.upload(&format!("run={run}"), body).assert_says(422, cause);
        server.upload(&format!("run={run}"), cart(Passing));
        assert_eq!(exit_status(&server, run), "2");
    }
}

fn an_upload_that_dies_with_its_server_is_a_problem_of_its_run(database: Database) {
    let sandbox = database.sandbox();
    let (doomed, other) = (Server::start(&sandbox, &[]), Server::start(&sandbox, &[]));
    assert_eq!(doomed.judged("1", cart(Passing))["green"], true);
    let _arriving = begin_upload(&doomed, "run=1&cell=mac", "", &cart(Passing));
    other.page_with("/runs/1", "An upload is on its way");
    assert_eq!(other.get("/api/runs/1").status, 202);
    drop(doomed);
    other.result("1").assert_says(200, "its server stopped before it was whole");
    other.upload("run=1&cell=mac", cart(Passing));
    assert_eq!(exit_status(&other, "1"), "0");
}

fn an_upload_counts_though_its_sender_hangs_up_at_once(database: Database) {
    let sandbox = database.sandbox();
    let server = Server::start(&sandbox, &[]);
    let (token, report) = (sandbox.run(&["token", "add", "ci", "--can", "upload"]).out, cart(Failing(PORT_CLASH)));
    for run in 0..10 {
        let head =
            format!("POST /api/runs?run={run} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {}\r\n", token.trim());
        server
            .connect()
            .write_all(format!("{head}Content-Length: {}\r\n\r\n{report}", report.len()).as_bytes())
            .unwrap();
    }
    for run in 0..10 {
        let result = eventually(|| Some(server.result(&run.to_string())).filter(|reply| reply.status != 404));
        assert_eq!(result.json()["green"], false);
    }
}

#[test]
fn a_cut_body_of_unknown_length_is_not_cleared_by_the_next_from_its_job() {
    let sandbox = Database::Sqlite.sandbox();
    let server = Server::start(&sandbox, &[]);
    let (mut stream, head) =
        (server.connect(), format!("Host: x\r\nAuthorization: Bearer {TOKEN}\r\nTransfer-Encoding: chunked"));
    write!(stream, "POST /api/runs?run=1&job=a HTTP/1.1\r\n{head}\r\n\r\n5\r\n<test\r\n").unwrap();
    cut(stream);
    eventually(|| server.result("1").text.contains("only a later attempt").then_some(()));
    let (mut stream, report) = (server.connect(), cart(Passing));
    write!(
        stream,
        "POST /api/runs?run=1&job=a HTTP/1.1\r\n{head}\r\nConnection: close\r\n\r\n{:x}\r\n{report}\r\n0\r\n\r\n",
        report.len()
    )
    .unwrap();
    assert!(std::io::read_to_string(stream).unwrap().starts_with("HTTP/1.1 202"));
    assert_eq!(exit_status(&server, "1"), "2");
}

#[test]
fn a_run_cannot_grow_past_what_a_job_may_hold() {
    let sandbox = Database::Sqlite.sandbox();
    let server = Server::start(&sandbox, &[]);
    server.judged("1", cart(Passing));
    // As if it had had enough failures already, which would take minutes to send.
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let store = flakeward::store::Store::open(&sandbox.path("history.db")).await.unwrap();
        let mut session = store.write().await.unwrap();
        let (run, _) = session.run_named("1").await.unwrap().unwrap();
        let receipt = flakeward::store::Receipt { digest: 0, identity: None, token: "", memory: (1536 << 20) - 15_000 };
        session.add_receipt(run, &receipt).await.unwrap();
        session.commit().await.unwrap();
    });
    server.upload("run=1&cell=mac", cart(Failing(PORT_CLASH))).assert_says(413, "too many failures");
    assert_eq!(exit_status(&server, "1"), "2");
}
