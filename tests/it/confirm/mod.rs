//! `flakeward run --confirm`, on repositories with a base commit and a change.

#![cfg(unix)]

mod base;
mod checkout;
mod findings;
mod runners;

use std::process::Command;

use serde_json::Value;

use crate::scripted::{DESCRIBED, failing, passing};
use crate::support::{Ran, Sandbox};

/// The stand-in's product is a schedule: which side it is, and which of that side's runs fail.
const PRODUCT: &str = "src/shop.rb";
const TESTS: &str = r#"schedule=$(cat "${SHOP_PRODUCT:-src/shop.rb}"); counter="$SHOP_DICE/${schedule%%:*}"
run=$(cat "$counter" 2>/dev/null | wc -l); echo >> "$counter"; fails=0
case "$schedule" in *" $((run)) "* | *" all "*) fails=1 ;; esac
. tests/more.sh
cp "tests/report-$fails.txt" junit.xml; echo "2 ran, $fails failed"; exit $fails
"#;

pub struct Repository {
    sandbox: Sandbox,
    /// The counters of runs, and whatever else is outside the repository.
    outside: Sandbox,
}

impl Repository {
    fn empty() -> Self {
        let (mut sandbox, outside) = (Sandbox::new(), Sandbox::new());
        std::fs::create_dir(outside.path("tmp")).unwrap();
        sandbox.set_env("SHOP_DICE", outside.path("").to_str().unwrap());
        sandbox.set_env("TMPDIR", outside.path("tmp").to_str().unwrap());
        sandbox.write(".gitignore", "junit.xml\nnode_modules\ntarget\nbuild\n.gradle\n.cache\ntest-results\n");
        let repository = Self { sandbox, outside };
        repository.git("init -q -b main");
        repository
    }

    /// On the branch `feature`. `base` and `change` are the runs that fail, such as `0 2` or `all`.
    pub fn new(base: &str, change: &str) -> Self {
        Self::with(base, change, "")
    }

    /// `more` is shell that each run of the tests ends with.
    fn with(base: &str, change: &str, more: &str) -> Self {
        let repository = Self::empty();
        let (reports, product) = ([passing(), failing()], format!("base: {base} "));
        let files = [
            ("tests/run.sh", TESTS),
            ("tests/more.sh", more),
            (".flakeward/config.toml", DESCRIBED),
            ("tests/report-0.txt", &reports[0]),
            ("tests/report-1.txt", &reports[1]),
        ];
        repository.commit(&[&files[..], &[(PRODUCT, &product), ("tests/data.txt", "clean")]].concat());
        repository.git("checkout -q -b feature");
        repository.commit(&[(PRODUCT, &format!("change: {change} "))]);
        repository
    }

    fn git(&self, arguments: &str) -> String {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=tests", "-c", "user.email=tests@example.com"]).args(arguments.split(' '));
        let output = git.current_dir(self.sandbox.path("")).output().unwrap();
        assert!(output.status.success(), "git {arguments}: {output:?}");
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    fn commit(&self, files: &[(&str, &str)]) {
        for (name, text) in files {
            self.sandbox.write(name, text);
        }
        self.git("add -A");
        self.git("commit -q --allow-empty -m Change");
    }

    fn arguments<'a>(flags: &[&'a str]) -> Vec<&'a str> {
        [&["run", "--confirm", "--format", "json", "--reports", "junit.xml"], flags, &["--", "sh", "tests/run.sh"]]
            .concat()
    }

    pub fn confirm(&self, flags: &[&str]) -> Ran {
        self.sandbox.run(&Self::arguments(flags))
    }

    pub fn runs_of(&self, side: &str) -> usize {
        std::fs::read(self.outside.path(side)).map_or(0, |counter| counter.len())
    }

    pub fn reset_counters(&self) {
        ["base", "change"].iter().for_each(|side| drop(std::fs::remove_file(self.outside.path(side))));
    }
}

/// The exit status, and the first failure's finding and rule.
#[track_caller]
pub fn assert_ends(ran: &Ran, code: i32, finding: &str, rule: &str) -> Value {
    let failure = ran.failures().remove(0);
    let got = (ran.code, failure["trial"]["finding"].as_str(), failure["rule"].as_str());
    assert_eq!(got, (code, Some(finding), Some(rule)), "{}\n{}", ran.err, ran.out);
    failure
}

#[track_caller]
fn assert_unsettled(ran: &Ran, why: &str) {
    let failure = assert_ends(ran, 1, "unsettled", "unsettled");
    assert!(failure["reason"].as_str().unwrap().contains(why), "{failure}");
}
