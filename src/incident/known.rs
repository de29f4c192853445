//! Known failures, written by people. A pattern names an incident and points at its ticket; it excuses nothing.

use itertools::Itertools;
use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;

use super::{Features, IncidentId, cluster, title};
use crate::fingerprint::trace::Trace;
use crate::report::Failure;

/// One outage can look several ways. A pattern that matches more kinds of failure than this is about none of them.
const MAX_KINDS: usize = 5;
const EXAMPLES: usize = 3;

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownFailures {
    /// The first that matches wins.
    #[serde(default, rename = "failure")]
    pub patterns: Vec<KnownFailure>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownFailure {
    /// Looked for in the failure's type, message and trace, in any letter case.
    pub text: String,
    pub ticket: String,
    name: Option<String>,
}

impl KnownFailure {
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(self.text.trim())
    }

    pub fn incident(&self) -> IncidentId {
        format!("known-{:08x}", xxh3_64(self.text.trim().to_ascii_lowercase().as_bytes()) >> 32).into()
    }

    pub fn matches(&self, failure: &Failure) -> bool {
        let wanted = self.text.trim().to_ascii_lowercase();
        let texts = [&failure.kind, &failure.message, &failure.trace];
        !wanted.is_empty() && texts.iter().any(|text| text.to_ascii_lowercase().contains(&wanted))
    }

    /// Why the pattern cannot be used, given failures that it might match.
    pub fn refusal<'a>(&self, failures: impl IntoIterator<Item = &'a Failure>) -> Option<String> {
        let traces =
            failures.into_iter().filter(|failure| self.matches(failure)).unique().map(Trace::parse).collect_vec();
        let kinds = cluster(&traces.iter().map(Features::of_root_cause).collect_vec());
        (kinds.len() > MAX_KINDS).then(|| {
            let examples = kinds.iter().take(EXAMPLES).map(|kind| format!("\"{}\"", title(&traces[kind[0]]))).join(", ");
            let (text, kinds) = (&self.text, kinds.len());
            format!("the known failure \"{text}\" is refused: it matches {kinds} unrelated incidents, such as {examples}. Make its text more specific")
        })
    }
}
