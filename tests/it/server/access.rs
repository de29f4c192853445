use super::Ends::Passing;
use super::cart;
use super::harness::{Database, Server, TOKEN};
use crate::support::Sandbox;

pub const FORM: (&str, &str) = ("content-type", "application/x-www-form-urlencoded");

#[test]
fn with_a_token_only_health_and_the_sign_in_are_open() {
    let sandbox = Database::Sqlite.sandbox();
    let server = Server::start(&sandbox, &[]);
    let document = server.get("/api/openapi.json").json();
    let api = document["paths"].as_object().unwrap().keys().map(|path| path.replace(['{', '}'], ""));
    let others = ["/", "/metrics", "/inbox", "/jobs", "/runs/1", "/api/openapi.json", "/healthz/", "/nothing"];
    let nearly = format!("Bearer {TOKEN}x");
    for path in api.chain(others.map(String::from)) {
        for header in [("accept", "*/*"), ("authorization", &nearly), ("cookie", "flakeward_session=9999999999.00")] {
            let statuses = ["GET", "POST"].map(|method| server.send(method, &path, &[header], "").status);
            assert_eq!(statuses, [401, 401], "{path} with {header:?}");
        }
    }
    assert_eq!(["/healthz", "/sign-in"].map(|path| server.send("GET", path, &[], "").status), [200, 200]);
}

#[test]
fn signing_in_gives_a_cookie_and_leads_only_to_this_server() {
    let sandbox = Database::Sqlite.sandbox();
    let server = Server::start(&sandbox, &[]);
    server.send("GET", "/tests?q=x", &[("accept", "text/html")], "").assert_says(401, r#"value="/tests?q=x""#);
    let sign_in =
        |token: &str, next: &str| server.send("POST", "/sign-in", &[FORM], format!("token={token}&next={next}"));
    assert!(!sign_in("wrong", "/").headers.contains_key("set-cookie"));
    for (next, place) in
        [("/tests", "/tests"), ("//other.invalid", "/"), ("/%5Cother.invalid", "/"), ("/%09/other.invalid", "/")]
    {
        assert_eq!(sign_in(TOKEN, next).headers["location"], place);
    }

    let set = sign_in(TOKEN, "/").headers["set-cookie"].to_str().unwrap().to_owned();
    assert!(set.contains("HttpOnly") && !set.contains(TOKEN));
    let cookie = ("cookie", set.split(';').next().unwrap());
    assert_eq!(server.send("GET", "/", &[cookie], "").status, 200);
    assert_eq!(server.send("POST", "/name", &[cookie, FORM, ("origin", &server.url)], "").status, 303);
    assert_eq!(server.send("POST", "/name", &[cookie, FORM, ("origin", "http://other.invalid")], "").status, 403);
}

#[test]
fn without_a_token_other_hosts_and_origins_are_refused() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    let upload = |header| server.send("POST", "/api/runs?run=1", &[header], cart(Passing)).status;
    let foreign = [
        ("host", "other.invalid"),
        ("host", "localhost.other.invalid:80"),
        ("origin", "http://localhost:1"),
        ("origin", "null"),
    ];
    assert_eq!(foreign.map(upload), [403; 4]);
    assert_eq!([("host", "LOCALHOST:7878"), ("host", "[::1]:7878"), ("origin", &server.url)].map(upload), [202; 3]);
    let from_elsewhere =
        |to| server.send("GET", "/", &[("sec-fetch-site", "cross-site"), ("sec-fetch-dest", to)], "").status;
    assert_eq!(["document", "script"].map(from_elsewhere), [200, 403]);
}

#[test]
fn it_does_not_start_unguarded() {
    let everywhere = "0.0.0.0:7878".parse().unwrap();
    let refused = flakeward::server::Access::new(None, everywhere, std::num::NonZeroU32::MIN).err().unwrap();
    assert!(refused.to_string().contains("set FLAKEWARD_TOKEN"));

    let mut sandbox = Sandbox::new();
    sandbox.set_env("FLAKEWARD_TOKEN", "short");
    let ran = sandbox.run(&["serve", "--listen", "127.0.0.1:0"]);
    assert!(ran.code == 2 && ran.err.contains("16 or more"), "{ran:?}");
    assert!(sandbox.run(&["worker"]).err.contains("PostgreSQL"));
}

#[test]
fn too_many_requests_are_told_to_wait_and_strangers_use_up_only_their_own() {
    let sandbox = Database::Sqlite.sandbox();
    let server = Server::start(&sandbox, &["--requests-a-minute", "2"]);
    assert_eq!([(); 3].map(|()| server.send("GET", "/metrics", &[], "").status), [401, 401, 429]);
    assert_eq!([(); 3].map(|()| server.get("/metrics").status), [200, 200, 429]);
    assert!(server.get("/metrics").headers.contains_key("retry-after"));
    assert_eq!(server.get("/healthz").status, 200);
}
