//! What a repository says about its tests' output.

use regex::bytes::Regex;
use serde::{Deserialize, Deserializer, de};

use super::totals::Count;

#[derive(Debug, Clone, Copy)]
pub struct CustomRules<'a> {
    /// Lines that no rule applies to.
    pub harmless: &'a regex::RegexSet,
    pub summary: Option<&'a SummaryPattern>,
}

/// The lines in which a runner that flakeward does not know gives its totals.
#[derive(Debug, Clone)]
pub struct SummaryPattern(pub(super) Regex);

impl<'de> Deserialize<'de> for SummaryPattern {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        const GROUPS: &str = "tests, passed, failed, errors, skipped, outside and unrun";
        let pattern = Regex::new(&String::deserialize(input)?).map_err(de::Error::custom)?;
        let count = |name| {
            Count::of_group(name).ok_or_else(|| de::Error::custom(format!("no group is called `{name}`; use {GROUPS}")))
        };
        let counts: Vec<Count> = pattern.capture_names().flatten().map(count).collect::<Result<_, D::Error>>()?;
        if !counts.contains(&Count::Failed) || !counts.contains(&Count::Tests) && !counts.contains(&Count::Passed) {
            return Err(de::Error::custom(r"it needs the groups (?<failed>\d+), and (?<tests>\d+) or (?<passed>\d+)"));
        }
        Ok(Self(pattern))
    }
}
