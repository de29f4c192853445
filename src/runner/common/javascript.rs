//! What the runners on Node share.

use itertools::Itertools;

use super::filter::joined;
use crate::runner::{Addition, Call, Selected, Variable};

pub const SEED_SCRIPT: (&str, &str) = ("flakeward_seed.cjs", include_str!("random_seed.cjs"));

pub fn with_random_seed(call: &Call, seed: u32) -> Option<Addition> {
    let script = serde_json::to_string(&call.support.join(SEED_SCRIPT.0)).ok()?;
    let mut addition = Addition::options("NODE_OPTIONS", format!("--require {script}"));
    addition.variables.push(Variable { name: "FLAKEWARD_RANDOM", value: seed.to_string(), separator: None });
    Some(Addition { needs_support: true, ..addition })
}

/// Reports join a test's groups with ` > `, and the filter sees them joined with a space.
pub fn by_name(call: &Call, tests: &[Selected]) -> Option<Addition> {
    if call.has_flag(&["-t", "--testNamePattern", "--coverage"]) {
        return None;
    }
    let pattern =
        |test: &Selected| (!test.is_whole_class).then(|| test.name.split(" > ").map(regex::escape).join(" (?:> )?"));
    Some(Addition::arguments([format!(r"--testNamePattern=^\s*(?:{})\s*$", joined(tests.iter().map(pattern), "|")?)]))
}
