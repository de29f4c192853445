//! What Jest and Vitest share.

use itertools::Itertools;

use super::filter::joined;
use crate::runner::{Addition, Call, Selected};

/// Reports join a test's groups with ` > `, and the filter sees them joined with a space.
pub fn by_name(call: &Call, tests: &[Selected]) -> Option<Addition> {
    if call.has_flag(&["-t", "--testNamePattern", "--coverage"]) {
        return None;
    }
    let pattern =
        |test: &Selected| (!test.is_whole_class).then(|| test.name.split(" > ").map(regex::escape).join(" (?:> )?"));
    Some(Addition::arguments([format!(r"--testNamePattern=^\s*(?:{})\s*$", joined(tests.iter().map(pattern), "|")?)]))
}
