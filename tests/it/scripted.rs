//! Reports, lists and a stand-in test command for the gate's tests.

use std::time::{Duration, SystemTime};

use flakeward::calendar::{days_after, utc_date};
use jiff::Timestamp;

use crate::support::{Ran, Sandbox};

pub const LIST: &str = ".flakeward/quarantine.txt";

/// A report of `shop.Cart`'s tests. A test fails with its message, unless that is empty.
pub fn junit(tests: &[(&str, &str)]) -> String {
    let case = |(name, message): &(&str, &str)| match *message {
        "" => format!("<testcase classname='shop.Cart' name='{name}'/>"),
        _ => format!("<testcase classname='shop.Cart' name='{name}'><failure message='{message}'/></testcase>"),
    };
    format!("<testsuite name='shop'>{}</testsuite>", tests.iter().map(case).collect::<String>())
}

pub fn failing() -> String {
    junit(&[("adds", "port in use"), ("empties", "")])
}

pub fn passing() -> String {
    junit(&[("adds", ""), ("empties", "")])
}

pub fn day(offset: i32) -> String {
    days_after(utc_date(Timestamp::now()), offset).to_string()
}

/// Settings that describe the stand-in runner.
pub const DESCRIBED: &str = "runner.summary = '^(?<tests>\\d+) ran, (?<failed>\\d+) failed$'\n";

/// The stand-in runner's last line.
pub fn summary(report: &str) -> String {
    format!("{} ran, {} failed", report.matches("<testcase").count(), report.matches("<failure").count())
}

/// A folder whose list covers `shop.Cart.adds`, and whose settings describe the stand-in runner.
pub fn listing() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".flakeward/config.toml", DESCRIBED);
    sandbox.write(LIST, format!("shop.Cart.adds | * | * | #1 | {} | shared port\n", day(7)));
    sandbox
}

/// Shell that writes a report and exits.
pub fn ends(report: &str, status: i32) -> String {
    format!("echo \"{report}\" > out/report.xml; echo {}; exit {status}", summary(report))
}

/// Wraps a command that runs the next of `attempts` each time.
pub fn wrap(sandbox: &Sandbox, flags: &[&str], attempts: &[&str]) -> Ran {
    let cases: String = (1..).zip(attempts).map(|(number, script)| format!("{number}) {script};;\n")).collect();
    sandbox.write("attempts", "");
    sandbox.write("tests.sh", format!("mkdir -p out; echo >> attempts\ncase $(($(wc -l < attempts))) in\n{cases}esac"));
    sandbox.run(&[&["run", "--reports", "out/*.xml", "--format", "json"], flags, &["--", "sh", "tests.sh"]].concat())
}

pub fn attempts_made(sandbox: &Sandbox) -> usize {
    sandbox.read("attempts").len()
}

#[track_caller]
pub fn assert_green(ran: &Ran) {
    assert!(ran.code == 0 && ran.json()["green"] == true, "{}\n{}", ran.err, ran.out);
}

#[track_caller]
pub fn assert_problem(ran: &Ran, text: &str) {
    assert!(ran.code != 0 && ran.json()["problems"].to_string().contains(text), "{}\n{}", ran.err, ran.out);
}

pub fn age(sandbox: &Sandbox, name: &str) {
    let file = std::fs::File::options().write(true).open(sandbox.path(name)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
}
