//! Headless Chromium, by WebDriver. Screenshots are kept in the folder that `SCREENSHOTS` names, if it is set.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::server::harness::{Process, http};

pub const TAB: &str = "\u{E004}";
pub const ENTER: &str = "\u{E007}";
const PATIENCE: Duration = Duration::from_secs(60);

/// A WebDriver session.
pub struct Browser {
    session: String,
    _driver: Process,
    /// Chromium's profile, which a killed driver does not remove.
    _files: TempDir,
}

/// With its port. It picks one that is free for IPv6, and exits if that is taken for IPv4.
fn start_driver(files: &TempDir) -> Option<(Process, String)> {
    let driver =
        Command::new("chromedriver").arg("--port=0").env("TMPDIR", files.path()).stdout(Stdio::piped()).spawn();
    let mut driver = Process(driver.expect("run .ci/install-server-tools"));
    let mut lines = BufReader::new(driver.0.stdout.take().unwrap()).lines().map_while(Result::ok);
    let port = lines.find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', "")))?;
    std::thread::spawn(move || lines.for_each(drop));
    Some((driver, port))
}

impl Browser {
    pub fn start() -> Self {
        let files = tempfile::tempdir().unwrap();
        let (driver, port) = (0..20).find_map(|_| start_driver(&files)).expect("chromedriver does not start");
        let flags = "--headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-sync --no-proxy-server \
                     --disable-background-networking --disable-component-update --hide-scrollbars --window-size=1200,1000";
        let mut flags: Vec<_> = flags.split_whitespace().collect();
        flags.push("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        let wanted = json!({ "goog:chromeOptions": { "args": flags }, "goog:loggingPrefs": { "browser": "SEVERE" } });
        let mut browser = Self { session: format!("http://127.0.0.1:{port}/session"), _driver: driver, _files: files };
        let opened = browser.call("", json!({ "capabilities": { "alwaysMatch": wanted } }));
        browser.session += &format!("/{}", opened["sessionId"].as_str().unwrap());
        browser
    }

    pub fn call(&self, path: &str, body: Value) -> Value {
        let (method, body) = if body.is_null() { ("GET", String::new()) } else { ("POST", body.to_string()) };
        http(method, &format!("{}{path}", self.session), &[], body.into()).json()["value"].take()
    }

    pub fn evaluate(&self, expression: &str) -> Value {
        self.call("/execute/sync", json!({ "script": format!("return {expression}"), "args": [] }))
    }

    pub fn press(&self, keys: &str) {
        let strokes =
            keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "value": key })));
        self.call(
            "/actions",
            json!({ "actions": [{ "type": "key", "id": "keys", "actions": strokes.collect::<Vec<_>>() }] }),
        );
    }

    pub fn go(&self, url: &str) {
        self.call("/url", json!({ "url": url }));
    }

    /// Gets there by keyboard alone.
    #[track_caller]
    pub fn tab_to(&self, selector: &str) {
        let is_there = || self.evaluate(&format!("document.activeElement.matches({})", json!(selector))) == true;
        assert!(
            (0..120).any(|_| is_there() || {
                self.press(TAB);
                false
            }),
            "Tab never reaches {selector}"
        );
    }

    #[track_caller]
    pub fn activate(&self, selector: &str) {
        self.tab_to(selector);
        self.press(ENTER);
    }

    pub fn paste(&self) {
        let stroke = |kind: &str, key: &str| json!({ "type": kind, "value": key });
        let strokes =
            [stroke("keyDown", "\u{E009}"), stroke("keyDown", "v"), stroke("keyUp", "v"), stroke("keyUp", "\u{E009}")];
        self.call("/actions", json!({ "actions": [{ "type": "key", "id": "keys", "actions": strokes }] }));
    }

    /// Of each element that fits, what a person can see of it.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let script = format!("[...document.querySelectorAll({})].map(it => it.innerText.trim())", json!(selector));
        serde_json::from_value(self.evaluate(&script)).unwrap()
    }

    pub fn text(&self, selector: &str) -> String {
        self.texts(selector).join("\n")
    }

    /// Where the link with this text leads.
    pub fn link(&self, text: &str) -> String {
        let found = self.evaluate(&format!("[...document.links].find(it => it.innerText == {})?.href", json!(text)));
        found.as_str().unwrap_or_else(|| panic!("no link says {text}: {}", self.text("body"))).into()
    }

    /// Waits for the page to say `text`, and checks that it fits the window.
    #[track_caller]
    pub fn sees(&self, text: &str) {
        let shown = format!("document.readyState == 'complete' && document.body.innerText.includes({})", json!(text));
        let start = Instant::now();
        while self.evaluate(&shown) != true {
            assert!(start.elapsed() < PATIENCE, "the page never says {text:?}:\n{}", self.text("body"));
            std::thread::sleep(Duration::from_millis(50));
        }
        let fits = "[document.documentElement, ...document.querySelectorAll('.card')].every(it => it.scrollWidth <= it.clientWidth)";
        assert_eq!(self.evaluate(fits), true, "the page that says {text:?} scrolls sideways");
    }

    pub fn screenshot(&self, name: &str) {
        if let Some(folder) = std::env::var_os("SCREENSHOTS") {
            let png = BASE64_STANDARD.decode(self.call("/screenshot", Value::Null).as_str().unwrap()).unwrap();
            std::fs::write(std::path::Path::new(&folder).join(format!("{name}.png")), png).unwrap();
        }
    }

    pub fn become_a_phone(&self) {
        let screen = json!({ "width": 360, "height": 720, "deviceScaleFactor": 1, "mobile": false });
        self.call("/goog/cdp/execute", json!({ "cmd": "Emulation.setDeviceMetricsOverride", "params": screen }));
    }

    /// Opens another tab and goes to it. Gives the one that was left.
    pub fn new_tab(&self) -> Value {
        let left = self.call("/window", Value::Null);
        self.switch_to(self.call("/window/new", json!({}))["handle"].clone());
        left
    }

    pub fn switch_to(&self, tab: Value) {
        self.call("/window", json!({ "handle": tab }));
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        http("DELETE", &self.session, &[], Vec::new());
    }
}
