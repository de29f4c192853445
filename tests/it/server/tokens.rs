//! Tokens that may do less than everything, and sign-ins that end.

use serde_json::json;

use super::Ends::{Failing, Passing};
use super::access::FORM;
use super::harness::{Database, Reply, Server, TOKEN};
use super::{PORT_CLASH, cart};
use crate::support::Sandbox;

on_both!(a_token_does_only_what_it_was_made_for, a_sign_in_ends_on_signing_out_and_with_its_token);

fn new_token(sandbox: &Sandbox, args: &[&str]) -> String {
    let ran = sandbox.run(&[&["token", "add"], args].concat());
    assert_eq!(ran.code, 0, "{ran:?}");
    ran.out.trim().into()
}

fn ask(server: &Server, token: &str, request: &str) -> Reply {
    let (method, path) = request.split_once(' ').unwrap();
    let (kind, body) = match path {
        "/api/match" => ("application/json", r#"{"message": "x"}"#.into()),
        _ => ("application/xml", cart(Passing)),
    };
    server.send(method, path, &[("authorization", &format!("Bearer {token}")), ("content-type", kind)], body)
}

fn a_token_does_only_what_it_was_made_for(database: Database) {
    let sandbox = database.sandbox();
    let server = Server::start(&sandbox, &[]);
    server.judged("theirs", cart(Failing(PORT_CLASH)));
    server.upload("run=1&repository=acme/secret", cart(Failing(PORT_CLASH)));
    let upload = new_token(&sandbox, &["ci", "--can", "upload"]);
    let read = new_token(&sandbox, &["viewer", "--can", "read"]);
    let shop = new_token(&sandbox, &["shop", "--can", "all", "--repository", "Acme/Shop"]);
    for (request, allowed) in [
        ("POST /api/runs?run=own", [true, false, true]),
        ("GET /api/runs/own", [true, true, true]),
        ("GET /api/runs/theirs?repository=default", [false, true, false]),
        ("GET /", [false, true, true]),
        ("POST /api/match", [false, true, true]),
        ("GET /metrics", [false, true, false]),
        ("POST /jobs/1/retry", [false, false, true]),
        ("GET /api/tests?repository=acme/secret", [false, true, false]),
        ("GET /api/tests?%72epository=acme/secret", [false, true, false]),
        ("POST /api/runs?run=2&repository=&repository=acme/secret", [true, false, false]),
    ] {
        let statuses = [&upload, &read, &shop].map(|token| ask(&server, token, request).status);
        assert!(statuses.iter().all(|&status| status < 400 || status == 403), "{request}: {statuses:?}");
        assert_eq!(statuses.map(|status| status != 403), allowed, "{request}");
    }
    assert_eq!(ask(&server, &shop, "GET /api/repositories").json(), json!(["acme/shop"]));
    for page in ["GET /", "GET /search?q=BindException"] {
        assert!(!ask(&server, &shop, page).text.contains("acme/secret"), "{page}");
    }

    let listed = sandbox.run(&["token", "list"]).out;
    assert!(listed.contains("acme/shop") && !listed.contains(&shop), "{listed}");
    assert_eq!([0, 1].map(|_| sandbox.run(&["token", "revoke", "Viewer"]).code), [0, 2]);
    assert_eq!([&*read, TOKEN].map(|token| ask(&server, token, "GET /").status), [401, 200]);
}

fn a_sign_in_ends_on_signing_out_and_with_its_token(database: Database) {
    let mut sandbox = database.sandbox();
    let server = Server::start(&sandbox, &[]);
    let sign_in = |token: &str| {
        let reply = server.send("POST", "/sign-in", &[FORM], format!("token={token}"));
        Some(reply.headers.get("set-cookie")?.to_str().unwrap().split(';').next().unwrap().to_owned())
    };
    assert_eq!(sign_in(&new_token(&sandbox, &["ci", "--can", "upload"])), None);
    let viewer = new_token(&sandbox, &["viewer", "--can", "read"]);
    let cookies = [TOKEN, TOKEN, &viewer].map(|token| sign_in(token).unwrap());
    let statuses =
        |server: &Server| cookies.each_ref().map(|cookie| server.send("GET", "/", &[("cookie", cookie)], "").status);
    assert_eq!(statuses(&server), [200, 200, 200]);
    assert_eq!(server.send("POST", "/name", &[("cookie", &cookies[2]), FORM], "").status, 403);

    server.send("POST", "/sign-out", &[("cookie", &cookies[0])], "");
    sandbox.run(&["token", "revoke", "viewer"]);
    new_token(&sandbox, &["viewer", "--can", "all"]);
    assert_eq!(statuses(&server), [401, 200, 401]);
    sandbox.set_env("FLAKEWARD_TOKEN", "another-token-altogether");
    assert_eq!(statuses(&Server::start(&sandbox, &[])), [401; 3]);

    sandbox.set_env("FLAKEWARD_TOKEN", "");
    let ran = sandbox.run(&["serve", "--listen", "127.0.0.1:0"]);
    assert!(ran.code == 2 && ran.err.contains("this database has tokens"), "{ran:?}");
}
