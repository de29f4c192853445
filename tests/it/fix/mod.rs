//! `flakeward fix`, with a scripted command, agent and model.

#![cfg(unix)]

mod runners;

use serde_json::{Value, json};

use crate::repeating::{ADDS, HANG, SOURCE, Shop};
use crate::scripted::{LIST, day};
use crate::support::Ran;
use crate::verdict::server::{KEY, Server, answer, completion, says};

/// Every fourth run fails until the test resets the shop.
pub const FLAKE: &str = "grep -q 'shop.reset()' test_cart.py || [ $((n % 4)) != 0 ] || adds='stale row'";
pub const RESET: &str = "printf '\\n\\ndef setup_function():\\n    shop.reset()\\n' >> test_cart.py";

fn fix_with(shop: &mut Shop, verdict: Value, agent: &str, flags: &[&str]) -> Ran {
    let _model = Server::start(&mut shop.sandbox, says(verdict));
    let status = shop.git("status --porcelain --ignored");
    let ran = shop.run(&[&["fix", "adds", "--model", "m", "--agent", agent, "--vary", "tz"], flags].concat());
    assert_eq!(shop.git("status --porcelain --ignored"), status, "the checkout was touched");
    let branches = shop.git("branch --format=%(refname:short)");
    let expected: Vec<_> = ran.json()["branch"].as_str().map(String::from).into_iter().chain(["main".into()]).collect();
    assert_eq!(
        (branches.lines().collect::<Vec<_>>(), ran.code),
        (expected.iter().map(String::as_str).collect(), 2 - expected.len() as i32)
    );
    shop.assert_nothing_is_left();
    ran
}

pub fn fix(shop: &mut Shop, agent: &str, flags: &[&str]) -> Ran {
    fix_with(shop, json!({ "cause": "SharedTestState" }), agent, flags)
}

#[track_caller]
pub fn assert_refused(ran: &Ran, reason: &str) {
    assert!(
        ran.code == 1 && ran.json()["reason"].as_str().unwrap().contains(reason),
        "{reason}: {}\n{}",
        ran.out,
        ran.err
    );
}

#[test]
fn a_proven_fix_leaves_a_branch_without_its_quarantine_entry() {
    let mut shop = Shop::scripted(FLAKE);
    let entry = |test: &str, failure: &str| format!("{test} | * | {failure} | #1 | {} | flaky\n", day(7));
    let kept = entry(ADDS, "v1-0123456789") + &entry("test_cart.*", "*");
    shop.sandbox.write(LIST, entry(ADDS, "*") + &kept);
    shop.commit();
    shop.sandbox.write("test_cart.py", "being edited");

    let agent = format!("cat > \"$OUTSIDE/brief\"; {RESET}; git checkout -qb mine");
    let json = fix(&mut shop, &agent, &[]).json();
    assert_eq!(
        (&json["passes"], &json["before"], shop.runs()),
        (&json!(25), &json!({ "failures": 5, "runs": 20 }), 51)
    );
    let branch = json["branch"].as_str().unwrap();
    assert_eq!(shop.git(&format!("diff --name-only main {branch}")), format!("{LIST}\ntest_cart.py\n"));
    assert_eq!(shop.git(&format!("show {branch}:{LIST}")), kept);
    let brief = shop.outside.read("brief");
    assert!(["stale row", "rows = list(shop.ROWS)", "its own copy"].iter().all(|it| brief.contains(it)), "{brief}");
}

#[test]
fn a_patch_counts_only_if_the_test_can_still_fail() {
    let mut blinded = Shop::scripted(FLAKE);
    let harness =
        blinded.sandbox.read("tests.sh").replace("if grep -qF", "if ! grep -q reset test_cart.py && grep -qF");
    blinded.sandbox.write("tests.sh", harness);
    blinded.commit();
    assert_refused(&fix(&mut blinded, RESET, &[]), "no longer catches a bug that it caught before (shop.py:1");

    let mut without_product = Shop::scripted(FLAKE);
    without_product.sandbox.write("shop.py", "from elsewhere import *\n");
    without_product.commit();
    assert_refused(&fix(&mut without_product, "touch \"$OUTSIDE/asked\"", &[]), "canary");
    assert!(!without_product.outside.path("asked").exists());
}

#[test]
fn a_rarer_flake_needs_a_longer_proof_or_gets_none() {
    let rare = FLAKE.replace("% 4", "% 20");
    let json = fix(&mut Shop::scripted(&rare), RESET, &["--rounds", "1"]).json();
    assert!(json["fixed"] == true && json["passes"].as_u64() >= Some(59), "{json}");
    assert_refused(&fix(&mut Shop::scripted(&rare), RESET, &["--max-passes", "58"]), "Too rare to prove");
}

#[test]
fn only_a_reproduced_flake_with_a_sure_and_fixable_cause_reaches_the_agent() {
    for (script, cause, confidence, reason) in [
        (FLAKE, "AsyncTiming", 0.99, "diagnosis alone"),
        (FLAKE, "ProductBug", 0.99, "for a person"),
        (FLAKE, "SharedTestState", 0.89, "under 0.9"),
        ("", "SharedTestState", 0.99, "Not reproduced"),
        ("adds=wrong", "SharedTestState", 0.99, "never seen to pass"),
    ] {
        let (mut shop, verdict) = (Shop::scripted(script), json!({ "cause": cause, "confidence": confidence }));
        assert_refused(&fix_with(&mut shop, verdict, "touch \"$OUTSIDE/asked\"", &["--runs", "30"]), reason);
        assert!(!shop.outside.path("asked").exists() && shop.runs() <= 30);
    }
}

#[test]
fn a_patch_must_hold_in_every_run_and_harm_no_other_test() {
    for (once_patched, reason) in [
        ("[ $n != 51 ] || adds='stale row'", "run 25 of 25 in the suite, the test still failed"),
        ("adds=gone", "the test did not run"),
        ("[ $n != 36 ] || status=137", "the run broke"),
        ("[ $n != 36 ] || pays='no rows'", "test_pays broke"),
        ("pays=gone", "1 test no longer ran"),
    ] {
        let script = format!("{FLAKE}\nif grep -q reset test_cart.py; then {once_patched}; fi");
        assert_refused(&fix(&mut Shop::scripted(&script), RESET, &[]), reason);
    }
    let neighbour = format!("{FLAKE}; [ $((n % 5)) != 0 ] || pays='also flaky'");
    assert_eq!(fix(&mut Shop::scripted(&neighbour), RESET, &[]).code, 0);
    let worse = format!("{neighbour}; ! grep -q reset test_cart.py || pays='also flaky'");
    assert_refused(&fix(&mut Shop::scripted(&worse), RESET, &[]), "now fails 25 of 25 runs");
}

#[test]
fn nothing_but_the_patch_is_proven() {
    for (extra, reason) in [
        ("mkdir .github; touch .github/ci.py", "flakeward's own files or the CI's"),
        ("echo >> tests.sh", "not source code"),
        ("ln -s test_cart.py link.py", "not source code"),
        ("exit 3", "the agent exited with status 3"),
    ] {
        assert_refused(&fix(&mut Shop::scripted(FLAKE), &format!("{RESET}; {extra}"), &[]), reason);
    }
    let mut shop = Shop::scripted(&format!("[ -e hidden ] || {{ {FLAKE}; }}"));
    shop.sandbox.write(".gitignore", "hidden\n");
    shop.commit();
    assert_refused(&fix(&mut shop, "touch hidden; echo '# looked at' >> test_cart.py", &[]), "still failed");
}

#[test]
fn the_proof_is_made_under_the_condition_that_reproduced_it_and_then_without() {
    let zoned = r#"if grep -q reset test_cart.py; then echo "$TZ" >> "$OUTSIDE/zones"; elif [ "$TZ" = Asia/Kathmandu ]; then adds='wrong day'; fi"#;
    let mut shop = Shop::scripted(zoned);
    assert_eq!(fix(&mut shop, RESET, &[]).json()["command"], "TZ=Asia/Kathmandu sh tests.sh");
    assert_eq!(shop.outside.read("zones"), "Asia/Kathmandu\n".repeat(25) + &"UTC\n".repeat(3));

    let moved = format!("{zoned}; ! grep -q reset test_cart.py || [ \"$TZ\" != UTC ] || adds='wrong day'");
    assert_refused(&fix(&mut Shop::scripted(&moved), RESET, &[]), "in the suite, the test still failed");
}

#[test]
fn the_agent_gets_no_token_and_the_tests_no_key_either() {
    let mut shop = Shop::scripted(&format!("env > \"$OUTSIDE/tests\"; {FLAKE}"));
    let token = "a-token-for-this-test-only";
    for name in [
        "GITLAB_TOKEN",
        "CI_JOB_TOKEN",
        "JIRA_API_TOKEN",
        "SYSTEM_ACCESSTOKEN",
        "AZURE_DEVOPS_EXT_PAT",
        "AZDO_PERSONAL_ACCESS_TOKEN",
        "AZURE_PAT",
        "JIRA_AUTH",
        "GIT_TOKEN",
    ] {
        shop.sandbox.set_env(name, &format!("{token}-{name}"));
    }
    for (name, value) in [
        ("GITHUB_TOKEN", &*format!("{token}-hub")),
        ("REMOTE", &format!("https://x:{token}-hub@host")),
        ("OWN", "the-agent's-own"),
    ] {
        shop.sandbox.set_env(name, value);
    }
    let flags = ["--agent-secret", "OWN", "--setup", "env > \"$OUTSIDE/setup\""];
    assert_eq!(fix(&mut shop, &format!("env > \"$OUTSIDE/agent\"; {RESET}"), &flags).code, 0);
    let has = |who: &str| [token, KEY, "the-agent's-own"].map(|secret| shop.outside.read(who).contains(secret));
    assert_eq!([has("agent"), has("tests"), has("setup")], [[false, true, true], [false; 3], [false; 3]]);
}

#[test]
fn an_interrupted_or_slow_agent_leaves_nothing_behind() {
    let mut shop = Shop::scripted(FLAKE);
    let _model = Server::start(&mut shop.sandbox, says(json!({})));
    assert_refused(&shop.interrupt(&["fix", ADDS, "--model", "m", "--agent", HANG]), "Interrupted");
    shop.assert_nothing_is_left();
    assert_refused(&fix(&mut shop, HANG, &["--agent-timeout", "2", "--rounds", "1"]), "ran out of time");
}

#[test]
fn the_model_writes_edits_and_is_told_why_each_was_refused() {
    let mut shop = Shop::scripted(FLAKE);
    let edit = |path: &str, find: &str, replace: &str| json!({ "plan": "", "edits": [{ "path": path, "find": find, "replace": replace }] });
    let mut replies = [
        json!({ "patch": "no such field" }),
        edit("../outside.py", "", "escaped = True"),
        edit("test_cart.py", "rows == []", "True"),
        edit("test_cart.py", "    rows =", "    shop.reset()\n    rows ="),
    ]
    .into_iter();
    let model = Server::start(&mut shop.sandbox, move |request| {
        match request.body["response_format"]["json_schema"]["name"].as_str() {
            Some("edits") => completion("m", json!({ "message": { "content": replies.next().unwrap().to_string() } })),
            _ => answer(request, "m", json!({})),
        }
    });
    let ran = shop.run(&["fix", ADDS, "--model", "m", "--rounds", "4"]);
    assert_eq!(ran.code, 0, "{ran:?}");
    let requests = model.take_requests();
    let last = requests.last().unwrap().evidence();
    for told in [SOURCE, "breaks the schema", "../outside.py", "changes an assertion", "+    assert True"] {
        assert!(last.contains(told), "{told}: {last}");
    }
}

#[test]
fn it_says_at_once_what_it_lacks() {
    let shop = Shop::scripted(FLAKE);
    for (args, complaint) in [(&["fix", ADDS][..], "--agent"), (&["fix", "refunds", "--agent", "true"], "no test like")]
    {
        let ran = shop.run(args);
        assert!(ran.code == 2 && ran.err.contains(complaint), "{ran:?}");
    }
    shop.assert_nothing_is_left();
}
