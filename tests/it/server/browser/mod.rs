//! The dashboard in a real browser, on both databases, with the fake GitHub connected.

/// Makes two tests of each function that takes a [`Database`].
macro_rules! in_browser {
    ($($test:ident),* $(,)?) => {
        mod sqlite {
            $(#[test] #[ignore = "needs Chromium and openssl"] fn $test() { super::$test(super::Database::Sqlite) })*
        }
        mod postgres {
            $(#[test] #[ignore = "needs Chromium, openssl and PostgreSQL"] fn $test() { super::$test(super::Database::postgres()) })*
        }
    };
}

mod driver;
mod history;
mod labels;
mod runs;

use flakeward::mask::Masker;
use flakeward::results::{Count, Trial, TrialFinding};
use serde_json::Value;

use super::harness::{Database, Server, TOKEN, eventually};
use super::webhooks::{SECRET, deliver, finished, installed, wait_until_handled};
use crate::github::shop::{Job, Shop, report};
use crate::support::Sandbox;
use driver::{Browser, ENTER};

/// A person who has signed in, and the repository acme/shop, whose main has passed once.
struct Team {
    browser: Browser,
    server: Server,
    shop: Shop,
    sandbox: Sandbox,
    _database: Database,
}

impl Team {
    fn new(database: Database, files: &[(&str, &str)]) -> Self {
        let shop = Shop::new(files);
        let mut sandbox = installed(&shop, &database);
        sandbox.set_env("JIRA_URL", "https://jira.example.invalid/");
        let team = Self {
            server: Server::start(&sandbox, &[]),
            browser: Browser::start(),
            shop,
            sandbox,
            _database: database,
        };
        team.run("main", Job::passes());
        team.open("/", "Sign in with");
        // Autofocus can come after the page has loaded.
        eventually(|| (team.browser.evaluate("document.activeElement.id") == "token").then_some(()));
        team.browser.press(&format!("{TOKEN}{ENTER}"));
        team.browser.sees("Overview");
        team
    }

    /// A pipeline on the branch's tip, of which GitHub tells the server.
    fn run(&self, branch: &str, job: Job) -> u64 {
        let run = self.shop.pipeline(branch, &[job]);
        self.deliver(run);
        run
    }

    fn deliver(&self, run: u64) {
        assert_eq!(deliver(&self.server, SECRET, &fastrand::u64(..).to_string(), finished("CI", run)).status, 202);
        wait_until_handled(&self.server);
    }

    fn upload(&self, query: &str, report: String) {
        let uploaded = self.server.upload(&format!("repository=acme/shop&{query}"), report);
        assert_eq!(uploaded.status, 202, "{uploaded:?}");
    }

    /// Waits until what was uploaded is judged, and is in the summary that pages are made of.
    fn settle(&self, runs: usize) {
        wait_until_handled(&self.server);
        self.server.page_with("/?repository=acme/shop", &format!(" {runs} runs, "));
    }

    #[track_caller]
    fn open(&self, path: &str, text: &str) {
        self.browser.go(&format!("{}{path}", self.server.url));
        self.browser.sees(text);
    }
}

impl Drop for Team {
    /// No page has run into its own content policy, or a fault in its script.
    fn drop(&mut self) {
        let errors = self.browser.call("/se/log", serde_json::json!({ "type": "browser" }));
        let is_a_refusal =
            |error: &Value| error["message"].as_str().unwrap().contains("the server responded with a status of 40");
        assert!(std::thread::panicking() || errors.as_array().unwrap().iter().all(is_a_refusal), "{errors:#}");
    }
}

/// A job whose `adds` failed with `error`, and what its trial then found in a minute and a half.
fn tried(error: &str, finding: TrialFinding, failures: u32) -> Job {
    let first = report(&[("adds", error)]);
    let reports = if finding == TrialFinding::Flaky { vec![first, report(&[])] } else { vec![first] };
    Job::tests_with(&reports, |execution| {
        let failure = execution.part(&Masker::from_env()).failures.remove(0);
        let [change, base] = [failures, 0].map(|failures| Count { failures, runs: 20 });
        let fingerprints = vec![failure.fingerprint];
        execution.trials = vec![Trial {
            key: failure.key.0,
            finding,
            change,
            base,
            fingerprints,
            remark: String::new(),
            milliseconds: 90_000,
        }];
    })
}
