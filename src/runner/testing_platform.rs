//! Microsoft.Testing.Platform, whose tests are programs of their own.

use super::{LineRule, Runner};

pub struct TestingPlatform;

impl Runner for TestingPlatform {
    fn name(&self) -> &'static str {
        "Microsoft.Testing.Platform"
    }

    fn failure_codes(&self) -> &'static [i64] {
        &[2]
    }

    fn output(&self) -> Vec<LineRule> {
        vec![
            LineRule::banner("^Test run summary: (?:Passed|Failed)!"),
            LineRule::broken(
                "^Test run summary: (?:Aborted|Zero tests ran|Minimum expected)",
                "a test application did not run its tests",
            ),
        ]
    }

    fn keep_going(&self) -> &'static str {
        "drop --maximum-failed-tests"
    }
}
