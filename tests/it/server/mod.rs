//! The server, and the store on both of its back ends.

/// Makes two tests of each function that takes a [`Database`].
macro_rules! on_both {
    ($($test:ident),* $(,)?) => {
        mod sqlite {
            $(#[test] fn $test() { super::$test(crate::server::harness::Database::Sqlite) })*
        }
        mod postgres {
            $(#[test] #[ignore = "needs PostgreSQL"] fn $test() { super::$test(crate::server::harness::Database::postgres()) })*
        }
    };
}

mod access;
mod api;
mod browser;
mod dashboard;
mod gitlab_webhooks;
pub mod harness;
mod jobs;
mod limits;
mod store;
mod tokens;
mod upload;
mod webhooks;

use itertools::Itertools;

const PORT_CLASH: [&str; 2] = ["java.net.BindException", "Address already in use: localhost:40123"];
const WRONG_TOTAL: [&str; 2] = ["org.opentest4j.AssertionFailedError", "expected: <30> but was: <20>"];

#[derive(Clone, Copy)]
enum Ends<'a> {
    Passing,
    /// With an error's type and message.
    Failing([&'a str; 2]),
    Flaky([&'a str; 2]),
}

/// A Surefire report. A test is given as `class.name`.
fn junit(tests: &[(&str, Ends)]) -> String {
    let case = |&(test, ends): &(&str, Ends)| {
        let (class, name) = test.rsplit_once('.').unwrap();
        let element = |tag: &str, [kind, message]: [&str; 2], [open, close]: [&str; 2]| {
            let (message, file) = (quick_xml::escape::escape(message), class.rsplit('.').next().unwrap());
            let trace = format!("{kind}: {message}\n\tat {test}({file}.java:40)");
            format!(r#"<{tag} type="{kind}" message="{message}">{open}{trace}{close}</{tag}>"#)
        };
        let body = match ends {
            Ends::Passing => String::new(),
            Ends::Failing(error) => element("failure", error, ["", ""]),
            Ends::Flaky(error) => element("flakyFailure", error, ["<stackTrace>", "</stackTrace>"]),
        };
        format!(r#"<testcase classname="{class}" name="{name}">{body}</testcase>"#)
    };
    format!("<testsuite name=\"shop\">\n{}\n</testsuite>", tests.iter().map(case).join("\n"))
}

/// Two tests, of which `shop.CartTest.adds` ends as given.
fn cart(ends: Ends) -> String {
    junit(&[("shop.CartTest.adds", ends), ("shop.CartTest.empties", Ends::Passing)])
}

fn days_ahead(days: i32) -> jiff::civil::Date {
    flakeward::calendar::days_after(flakeward::calendar::utc_date(jiff::Timestamp::now()), days)
}

fn hours_ago(hours: i64) -> jiff::Timestamp {
    jiff::Timestamp::now() - jiff::SignedDuration::from_hours(hours)
}
