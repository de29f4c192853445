//! How often `stress` finds the right cause, with no model, on the flakes in `tests/fixtures/flaky/causes`.

use crate::repeating::Shop;
use crate::support::fixture;

/// By the last letter of the test's name, with the end of its polluter's.
const CAUSES: [(char, &str, Option<&str>); 13] = [
    ('a', "SharedTestState", Some("hold")),
    ('b', "SharedTestState", Some("pounds")),
    ('c', "OrderDependentFixture", None),
    ('d', "OrderDependentFixture", None),
    ('e', "TimeZoneOrClock", None),
    ('f', "TimeZoneOrClock", None),
    ('g', "ResourceCollision", None),
    ('h', "ResourceCollision", None),
    ('i', "NondeterministicData", None),
    ('j', "NondeterministicData", None),
    ('k', "NondeterministicData", None),
    ('l', "AsyncTiming", None),
    ('m', "AsyncTiming", None),
];

fn diagnose(language: &str, command: &str, at_least: usize) {
    let suite = fixture(&format!("flaky/causes/{language}"));
    let shop = Shop::with(|sandbox| sandbox.shell(&format!("cp -R '{suite}/.' .")));
    let line = format!("stress --format json {command}");
    let json = shop.sandbox.run(&line.split(' ').collect::<Vec<_>>()).json();
    let is_right = |&(letter, cause, polluter): &(char, &str, Option<&str>)| {
        let is_it = |id: &str| id.rsplit(['_', ' ']).next() == Some(&letter.to_string());
        let found = json["tests"].as_array().unwrap().iter().find(|it| is_it(it["test"].as_str().unwrap())).unwrap();
        println!("{language} {letter}: {cause}, found {} by {}", found["cause"], found["verdict"]["source"]);
        let named = found["polluter"].as_str().unwrap_or_default();
        found["cause"] == cause && polluter.map_or(named.is_empty(), |end| named.ends_with(end))
    };
    let right = CAUSES.iter().filter(|it| is_right(it)).count();
    println!("{language}: {right} of {} right, after {} experiments", CAUSES.len(), json["experiment_runs"]);
    assert!(right >= at_least, "{json:#}");
}

#[test]
#[ignore = "needs pytest, and a quiet machine"]
fn python() {
    diagnose("python", "--reports junit.xml -- pytest -q --junitxml=junit.xml", 11);
}

#[test]
#[ignore = "needs Jest, and a quiet machine"]
fn javascript() {
    diagnose("javascript", "--reports junit.xml -- jest --config={} --reporters=default --reporters=jest-junit", 11);
}

#[test]
#[ignore = "needs Maven, and a quiet machine"]
fn java() {
    diagnose("java", "--reports target/surefire-reports/*.xml -- mvn -B test", 10);
}
