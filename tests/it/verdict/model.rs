//! Triage with a model that works, lies or breaks.

use itertools::Itertools;
use serde_json::json;

use super::server::{KEY, Reply, Request, Server, completion, says};
use super::{PORT_CLASH, triage, verdict, with_history};
use crate::support::Sandbox;

const MODEL: [&str; 2] = ["--model", "m"];
const UNLIKE: [&str; 7] =
    ["apple rots", "bridge sways", "cloud bursts", "door jams", "engine stalls", "fuse blows", "glue fails"];

#[test]
fn a_valid_answer_is_used_counted_and_cached() {
    let mut sandbox = with_history();
    let server = Server::start(&mut sandbox, says(json!({})));
    let ran = triage(&sandbox, &[PORT_CLASH], &MODEL);
    assert_eq!((ran.code, ran.err.as_str()), (0, ""), "{ran:?}");
    assert_eq!((&verdict(&ran)["source"], &verdict(&ran)["model"]), (&json!("model"), &json!("m-2027-01")));
    assert_eq!(ran.json()["usage"], json!({ "calls": 1, "cached": 0, "prompt_tokens": 100, "completion_tokens": 10 }));

    let request = server.take_requests().remove(0);
    assert_eq!(request.url, "/v1/chat/completions");
    assert!(request.headers.contains(&format!("authorization: bearer {KEY}")));
    insta::assert_snapshot!(serde_json::to_string_pretty(&request.body["response_format"]).unwrap());

    assert_eq!(triage(&sandbox, &[PORT_CLASH], &MODEL).json()["usage"]["cached"], 1);
    assert!(server.take_requests().is_empty());
    triage(&sandbox, &[PORT_CLASH], &["--model", "other"]);
    sandbox.write(".flakeward/prompt.md", "Our own prompt.");
    triage(&sandbox, &[PORT_CLASH], &MODEL);
    let prompts =
        server.take_requests().iter().map(|request| request.body["messages"][0]["content"].clone()).collect_vec();
    assert_eq!((prompts.len(), &prompts[1]), (2, &json!("Our own prompt.")));
}

#[test]
fn no_model_is_called_unless_one_is_named() {
    let mut sandbox = with_history();
    let server = Server::start(&mut sandbox, says(json!({})));
    sandbox.set_env("FLAKEWARD_MODEL", "");
    assert_eq!(verdict(&triage(&sandbox, &[PORT_CLASH], &[]))["source"], "built-in");
    assert!(server.take_requests().is_empty());
}

#[test]
fn a_wrong_or_broken_model_excuses_nothing_and_is_not_cached() {
    let mut sandbox = with_history();
    let server = Server::start(&mut sandbox, says(json!({})));
    let expect = |reason: &str| {
        let ran = triage(&sandbox, &[PORT_CLASH], &["--model", "m", "--model-timeout", "20"]);
        assert_eq!((ran.code, &verdict(&ran)["cause"]), (1, &json!("Unknown")), "{reason}");
        assert!(verdict(&ran)["evidence"].as_str().unwrap().contains(reason), "{reason}: {}", verdict(&ran));
    };
    for (changes, reason) in [
        (json!({ "cause": "Gremlins" }), "breaks the schema"),
        (json!({ "confidence": 7 }), "not between 0 and 1"),
        (json!({ "action": "ignore" }), "unknown field"),
        (json!({ "quote": "Thread.sleep(250)" }), "quote is not a span"),
        (json!({ "quote": "" }), "quote is not a span"),
        (json!({ "quote": "e" }), "quote is not a span"),
    ] {
        server.rescript(says(changes));
        expect(reason);
    }
    for (reply, reason) in [
        (completion("m", json!({ "message": { "content": "It is flaky." } })), "breaks the schema"),
        (completion("m", json!({ "message": { "refusal": "No." } })), "refused: No."),
        (Reply::Http(200, "<html>Sign in</html>".into()), "not a chat completion"),
        (Reply::Http(200, " ".repeat(2 << 20)), "over 1 MiB"),
        (Reply::Http(400, r#"{"error": {"code": 400, "message": "context too small"}}"#.into()), "context too small"),
        (Reply::Http(404, String::new()), "usually ends in /v1"),
        (Reply::WithHeader(429, "Retry-After: 3600".into()), "429"),
        (Reply::WithHeader(307, format!("Location: {}/elsewhere", server.address)), "307"),
    ] {
        server.take_requests();
        server.rescript(move |_| reply.clone());
        expect(reason);
        assert_eq!(server.take_requests().len(), 1, "{reason}");
    }
}

#[test]
fn an_answer_is_read_from_a_fence_and_after_thinking() {
    let answer = json!({ "quote": PORT_CLASH, "evidence": "", "cause": "ResourceCollision", "confidence": 0.9, "suggested_fix": "" });
    for form in ["```json\n@\n```", "Here it is:\n```\n@\n```", "<think>```{}```</think>\n@"] {
        let (mut sandbox, content) = (with_history(), form.replace('@', &answer.to_string()));
        let _server =
            Server::start(&mut sandbox, move |_| completion("m", json!({ "message": { "content": content } })));
        assert_eq!(triage(&sandbox, &[PORT_CLASH], &MODEL).code, 0, "{form}");
    }
}

#[test]
fn a_model_that_thinks_gets_room_once() {
    let mut sandbox = with_history();
    let thinking = completion("m", json!({ "message": { "reasoning_content": "Hm" }, "finish_reason": "length" }));
    let always = thinking.clone();
    let server = Server::start(&mut sandbox, move |_| always.clone());
    let ran = triage(&sandbox, &[PORT_CLASH], &MODEL);
    assert!(ran.code == 1 && ran.out.contains("token limit on thinking"), "{ran:?}");
    assert_eq!(server.take_requests().iter().map(|it| it.body["max_tokens"].clone()).collect_vec(), [400, 8000]);

    let mut answer = says(json!({}));
    server.rescript(move |request| if request.body["max_tokens"] == 400 { thinking.clone() } else { answer(request) });
    assert_eq!(triage(&sandbox, &[PORT_CLASH], &MODEL).code, 0);
}

#[test]
fn a_model_sees_the_code_under_test_and_its_change_unless_that_is_turned_off() {
    let mut sandbox = Sandbox::new();
    let server = Server::start(&mut sandbox, says(json!({})));
    sandbox.write("shop.py", "def total(a):\n    return a + 1\n\n\ndef banner():\n    return 'old banner'\n");
    sandbox.write("test_shop.py", "import shop\n\ndef test_total():\n    assert shop.total(1) == 2\n");
    sandbox.shell("git init -qb main; git add -A; git commit -qm Start; git checkout -qb mine");
    sandbox.write("shop.py", sandbox.read("shop.py").replace("a + 1", "a - 1").replace("old", "new"));
    sandbox.shell("git commit -qam Change");
    let cases = "<testcase classname='test_shop' name='test_earlier'/>\
        <testcase classname='test_shop' name='test_total'><failure message='assert 0 == 2'>def total(a):\n>   return a - 1\nE   assert 0 == 2\n\nshop.py:2: AssertionError</failure></testcase>";
    let sent = || {
        sandbox.run(&["triage", sandbox.write("r.xml", format!("<testsuite>{cases}</testsuite>")), "--model", "m"]);
        let request = server.take_requests().remove(0);
        ["def total", "-    return a + 1", "test_earlier", "banner"].map(|text| request.evidence().contains(text))
    };
    assert_eq!(sent(), [true, true, true, false]);
    sandbox.shell("rm -r .flakeward");
    sandbox.write(".flakeward/config.toml", "[evidence]\nproduct-code = false\n");
    assert_eq!(sent(), [false, false, true, false]);
    let case =
        json!({ "id": "1", "label": "Unknown", "labelled_by": "a test", "message": "no", "product": "def total" });
    sandbox.run(&["golden", "eval", sandbox.write("cases.jsonl", case.to_string()), "--model", "m"]);
    assert!(!server.take_requests()[0].evidence().contains("def total"));
}

#[test]
fn a_silent_model_times_out() {
    let mut sandbox = with_history();
    let _server = Server::start(&mut sandbox, |_| Reply::Silence);
    let ran = triage(&sandbox, &[PORT_CLASH], &["--model", "m", "--model-timeout", "0.3"]);
    assert_eq!(ran.code, 1);
    assert!(verdict(&ran)["evidence"].as_str().unwrap().contains("no answer within 0.3 s"));
}

#[test]
fn a_product_bug_stands_without_its_quote() {
    let mut sandbox = with_history();
    let _server =
        Server::start(&mut sandbox, says(json!({ "cause": "ProductBug", "confidence": 0.1, "quote": "made up" })));
    let ran = triage(&sandbox, &[PORT_CLASH], &MODEL);
    assert_eq!((&ran.failures()[0]["action"], &verdict(&ran)["quote"]), (&json!("block"), &json!("")));
}

#[test]
fn passing_faults_are_retried_a_bounded_number_of_times() {
    let mut sandbox = with_history();
    let busy = Reply::WithHeader(503, "Retry-After: 0".into());
    let always = busy.clone();
    let server = Server::start(&mut sandbox, move |_| always.clone());
    assert_eq!(triage(&sandbox, &[PORT_CLASH], &MODEL).code, 1);
    assert_eq!(server.take_requests().len(), 4);

    let (mut first, mut later) = (Some(busy), says(json!({})));
    server.rescript(move |request| first.take().unwrap_or_else(|| later(request)));
    assert_eq!(triage(&sandbox, &[PORT_CLASH], &MODEL).code, 0);
}

#[test]
fn calls_stop_at_the_cap_and_in_an_outage() {
    let mut sandbox = Sandbox::new();
    let server = Server::start(&mut sandbox, |_| Reply::Http(401, String::new()));
    let ran = triage(&sandbox, &UNLIKE, &["--model", "m", "--model-concurrency", "1"]);
    assert_eq!((server.take_requests().len(), ran.out.matches("after 4 failures in a row").count()), (4, 3));

    server.rescript(says(json!({})));
    let ran = triage(&sandbox, &UNLIKE, &["--model", "m", "--model-calls", "2"]);
    assert_eq!((server.take_requests().len(), ran.out.matches("--model-calls").count()), (2, 5));
}

#[test]
fn a_reasoning_model_gets_the_parameters_it_takes() {
    let mut sandbox = with_history();
    let mut answer = says(json!({}));
    let server = Server::start(&mut sandbox, move |request: &Request| match request.body.get("max_tokens") {
        Some(_) => Reply::Http(400, r#"{"error": {"message": "Unsupported parameter: 'max_tokens'"}}"#.into()),
        None => answer(request),
    });
    assert_eq!(triage(&sandbox, &[PORT_CLASH], &MODEL).code, 0);
    let last = server.take_requests().pop().unwrap().body;
    assert!(last.get("temperature").is_none() && last["max_completion_tokens"].is_u64());
}

#[test]
fn keys_and_secrets_in_replies_are_neither_printed_nor_stored() {
    let token = format!("ghp_{}", "aB3x".repeat(9));
    let mut sandbox = with_history();
    let server = Server::start(&mut sandbox, |_| Reply::Http(401, format!("Incorrect API key provided: {KEY}")));
    let refused = triage(&sandbox, &[PORT_CLASH], &["--model", "m", "--log-level", "debug"]);
    assert!(refused.out.contains("check OPENAI_API_KEY"));
    server.rescript(says(json!({ "evidence": token, "suggested_fix": format!("{KEY} {}", "long ".repeat(9000)) })));
    let answered = triage(&sandbox, &[PORT_CLASH], &MODEL);
    assert!(verdict(&answered)["suggested_fix"].as_str().unwrap().len() <= 400);

    let stored = std::fs::read(sandbox.path(".flakeward/local/history.db")).unwrap();
    for text in [refused.out, refused.err, answered.out, String::from_utf8_lossy(&stored).into()] {
        assert!(!text.contains(KEY) && !text.contains(&token));
    }
}

#[test]
fn azure_is_asked_at_its_own_paths_with_its_own_key() {
    let mut sandbox = with_history();
    let server = Server::start(&mut sandbox, says(json!({})));
    sandbox.set_env("OPENAI_BASE_URL", "");
    sandbox.set_env("AZURE_OPENAI_ENDPOINT", &format!("{}/", server.address));
    let keyless = triage(&sandbox, &[PORT_CLASH], &MODEL);
    assert_eq!(verdict(&keyless)["evidence"], "The model was not asked: AZURE_OPENAI_API_KEY is not set.");

    sandbox.set_env("AZURE_OPENAI_API_KEY", "azure-key");
    triage(&sandbox, &[PORT_CLASH], &MODEL);
    sandbox.set_env("OPENAI_API_VERSION", "2024-10-21");
    triage(&sandbox, &[PORT_CLASH], &["--model", "dated"]);
    let [current, dated] = server.take_requests().try_into().ok().unwrap();
    assert_eq!(current.url, "/openai/v1/chat/completions");
    assert!(current.headers.contains(&"authorization: bearer azure-key".into()));
    assert_eq!(dated.url, "/openai/deployments/dated/chat/completions?api-version=2024-10-21");
    assert!(dated.headers.contains(&"api-key: azure-key".into()));
}

#[cfg(unix)]
#[test]
fn a_linked_prompt_is_refused() {
    let sandbox = with_history();
    sandbox.write("private.txt", "not a prompt");
    std::os::unix::fs::symlink(sandbox.path("private.txt"), sandbox.path(".flakeward/prompt.md")).unwrap();
    let ran = triage(&sandbox, &[PORT_CLASH], &[]);
    assert!(ran.code == 2 && ran.err.contains("prompt.md is a symbolic link"), "{ran:?}");
}
