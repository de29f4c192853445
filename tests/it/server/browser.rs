//! The dashboard in headless Chromium. Screenshots are kept in the folder that `SCREENSHOTS` names, if it is set.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::Ends::{Failing, Flaky, Passing};
use super::harness::{Database, Process, Server, TOKEN, eventually, http};
use super::{PORT_CLASH, WRONG_TOTAL, days_ahead, hours_ago, junit};

const ENTER: &str = "\u{E007}";

/// A WebDriver session.
struct Browser {
    session: String,
    _driver: Process,
}

impl Browser {
    fn start() -> Self {
        let driver = Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn();
        let mut driver = Process(driver.expect("run .ci/install-server-tools"));
        let mut lines = BufReader::new(driver.0.stdout.take().unwrap()).lines().map_while(Result::ok);
        let port = lines.find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', ""))).unwrap();
        std::thread::spawn(move || lines.for_each(drop));
        let flags = "--headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-sync --no-proxy-server \
                     --disable-background-networking --disable-component-update --hide-scrollbars --window-size=1200,960";
        let mut flags: Vec<_> = flags.split_whitespace().collect();
        flags.push("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        let wanted = json!({ "goog:chromeOptions": { "args": flags }, "goog:loggingPrefs": { "browser": "SEVERE" } });
        let mut browser = Self { session: format!("http://127.0.0.1:{port}/session"), _driver: driver };
        let opened = browser.call("", json!({ "capabilities": { "alwaysMatch": wanted } }));
        browser.session += &format!("/{}", opened["sessionId"].as_str().unwrap());
        browser
    }

    fn call(&self, path: &str, body: Value) -> Value {
        let (method, body) = if body.is_null() { ("GET", String::new()) } else { ("POST", body.to_string()) };
        http(method, &format!("{}{path}", self.session), &[], body.into()).json()["value"].take()
    }

    fn evaluate(&self, expression: &str) -> Value {
        self.call("/execute/sync", json!({ "script": format!("return {expression}"), "args": [] }))
    }

    fn press(&self, keys: &str) {
        let strokes =
            keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "value": key })));
        self.call(
            "/actions",
            json!({ "actions": [{ "type": "key", "id": "keys", "actions": strokes.collect::<Vec<_>>() }] }),
        );
    }

    fn click(&self, selector: &str) {
        let found = self.call("/element", json!({ "using": "css selector", "value": selector }));
        let element = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.call(&format!("/element/{element}/click"), json!({}));
    }

    /// Waits for the page to say `text`, and checks that it fits the window.
    #[track_caller]
    fn sees(&self, text: &str, screenshot: &str) {
        let shown = format!("document.readyState == 'complete' && document.body.innerText.includes({})", json!(text));
        eventually(|| (self.evaluate(&shown) == true).then_some(()));
        if let Some(folder) = std::env::var_os("SCREENSHOTS") {
            let png = BASE64_STANDARD.decode(self.call("/screenshot", Value::Null).as_str().unwrap()).unwrap();
            std::fs::write(std::path::Path::new(&folder).join(format!("{screenshot}.png")), png).unwrap();
        }
        assert_eq!(
            self.evaluate("document.documentElement.scrollWidth <= innerWidth"),
            true,
            "{screenshot} is too wide"
        );
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        http("DELETE", &self.session, &[], Vec::new());
    }
}

/// Twelve made-up weeks of a shop: a flake in one cell that was mended, a steady one, a breakage, and two newcomers.
fn fill(server: &Server) {
    let timeout = ["java.util.concurrent.TimeoutException", "Timed out after 5000 ms waiting for the order's e-mail"];
    let network = ["java.net.UnknownHostException", "rates.example.com: Name or service not known"];
    let clock = ["org.opentest4j.AssertionFailedError", "expected: <2026-03-01> but was: <2026-02-28>"];
    for run in 0..84 {
        for cell in ["linux-jdk21", "linux-aarch64"] {
            let when = |strikes: bool, ends| if strikes { ends } else { Passing };
            let is_arm = cell.ends_with("64");
            let report = junit(&[
                ("shop.CartTest.addsAnItem", when(is_arm && run % 3 != 1 && run < 58, Flaky(PORT_CLASH))),
                ("shop.OrderTest.sendsConfirmation", when((run + i64::from(is_arm) * 3) % 9 == 0, Flaky(timeout))),
                (
                    "shop.PriceTest.appliesDiscount",
                    when(matches!(run, 11 | 12 | 30 | 44..=46 | 66), Failing(WRONG_TOTAL)),
                ),
                ("shop.RatesTest.convertsEuros", when(!is_arm && matches!(run, 79 | 82), Failing(network))),
                ("shop.InvoiceTest.isDueNextMonth", when(run == 81, Flaky(clock))),
            ]);
            let at = hours_ago((83 - run) * 24 + 1 + run * 7 % 11);
            let query = format!("run={}&cell={cell}&commit={:x}&at={at}", 4100 + run, 0x3fa9_c2d0_7b11 * (run + 7));
            assert_eq!(server.upload(&query, report).status, 202);
        }
    }
    server.result("4183");
    server.page_with("/", "84 runs, 5 incidents");
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn a_maintainer_follows_a_link_looks_round_and_labels_a_failure() {
    let sandbox = Database::Sqlite.sandbox();
    let entry =
        format!("shop.CartTest.addsAnItem | *aarch64* | * | SHOP-412 | {} | port 8080 is shared", days_ahead(2));
    let (server, browser) = (Server::start(&sandbox, &[]), Browser::start());

    browser.call("/url", json!({ "url": format!("{}/quarantine", server.url) }));
    browser.sees("Sign in with", "sign-in");
    browser.press(&format!("{TOKEN}{ENTER}"));
    browser.sees("Nothing is quarantined", "quarantine-empty");
    browser.press("go");
    browser.sees(&format!("--server {}", server.url), "front-empty");

    sandbox.write(".flakeward/quarantine.txt", entry);
    fill(&server);
    browser.press("go");
    browser.sees("New this week", "front");
    browser.press(&format!("/timed OUT{ENTER}"));
    browser.sees("1 incident", "search");
    browser.press(&format!("j{ENTER}"));
    browser.sees("AsyncTiming", "incident");
    browser.click("a[href^='/test?']");
    browser.sees("did not run", "test");
    browser.click(".grid a.flaky");
    browser.sees("flaky, 0 skipped", "run");
    browser.press("gq");
    browser.sees("recovering", "quarantine");

    let background = "getComputedStyle(document.body).backgroundColor";
    let light = browser.evaluate(background);
    browser.click("#theme");
    browser.press("ga");
    browser.sees("left to a person", "inbox-dark");
    assert_ne!(browser.evaluate(background), light);
    browser.press("j5");
    browser.sees("as RealNetworkDependency", "inbox-labelled");
    assert_eq!(sandbox.run(&["golden", "export"]).json()["label"], "RealNetworkDependency");

    browser.call("/window/rect", json!({ "width": 500, "height": 960 }));
    browser.press("go");
    browser.sees("New this week", "front-narrow");
    let errors = browser.call("/se/log", json!({ "type": "browser" }));
    let is_the_sign_in = |error: &Value| error["message"].as_str().unwrap().contains("401");
    assert!(errors.as_array().unwrap().iter().all(is_the_sign_in), "{errors:#}");
    assert_eq!(browser.evaluate("performance.getEntriesByType('resource').length"), 0);
}
