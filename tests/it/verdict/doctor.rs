//! `doctor`

use serde_json::json;

use super::server::{Reply, Server, says};
use super::with_history;
use crate::support::Sandbox;

#[test]
fn a_fresh_repository_is_healthy_and_stays_untouched() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run(&["doctor"]);
    assert!(ran.code == 0 && ran.out.contains("built-in, uncalibrated"), "{ran:?}");
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 0);
}

#[test]
fn a_working_model_is_really_asked() {
    let mut sandbox = with_history();
    let server = Server::start(&mut sandbox, says(json!({})));
    for _ in 0..2 {
        let ran = sandbox.run(&["doctor", "--model", "m"]);
        assert!(ran.code == 0 && ran.out.contains("m-2027-01 at http") && ran.out.contains("3 runs"), "{ran:?}");
        assert_eq!(server.take_requests().len(), 1);
    }
}

#[test]
fn every_problem_is_named_at_once() {
    let mut sandbox = Sandbox::new();
    let _server = Server::start(&mut sandbox, |_| Reply::Http(401, "bad key".into()));
    sandbox.write(".flakeward/policy.toml", "typo = 1");
    sandbox.write(".flakeward/quarantine.txt", "# old\nshop.CartTest.adds | * | * | T-1 | 2020-01-01 | why");
    let ran =
        sandbox.run(&["doctor", "--model", "m", "--db", sandbox.write("notes.db", "no database"), "--format", "json"]);
    assert_eq!(ran.code, 1);
    let checks = ran.json()["checks"].as_array().unwrap().clone();
    assert_eq!(checks.iter().filter(|it| it["ok"] == false).count(), 4);
    for (check, detail) in checks.iter().zip(["policy.toml", "notes.db", "line 2", "check OPENAI_API_KEY"]) {
        assert!(check["ok"] == false && check["detail"].as_str().unwrap().contains(detail), "{check}");
    }
}

#[test]
fn a_mistyped_setting_is_a_problem() {
    let sandbox = Sandbox::new();
    sandbox.write(".flakeward/config.toml", "observ = true");
    let ran = sandbox.run(&["doctor"]);
    assert!(ran.code == 1 && ran.out.contains("observ"), "{ran:#?}");
}
