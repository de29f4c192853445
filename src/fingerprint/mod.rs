//! How a failure looks without its noise. Quarantine entries and proof match on this alone, so it is exact.

mod denoise;
pub mod trace;

use std::fmt;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::report::Failure;
use crate::text::pattern;
pub use denoise::{Values, denoise};
use trace::{Link, Origin, Trace};

/// Raise this whenever a failure could get another fingerprint, since users keep them in their lists.
const VERSION: &str = "v1";

/// Of a failure with neither words nor place. No list can hold it.
const BLIND: &str = "blind";

/// Deeper frames say more about the test that got there than about the failure.
const TOP_FRAMES: usize = 3;

/// Wrappers come and go between an error and its root cause, so of them only an HTTP status counts.
static STATUS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)\b(?:status|http|code)[\x20:=]+[1-5]\d\d\b"));

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fingerprint(String);

impl Fingerprint {
    pub fn of(trace: &Trace) -> Self {
        let is_blind = |link: &Link| link.telling_frames().next().is_none() && Failure::is_stock_message(&link.message);
        if trace.links().all(is_blind) {
            return Self(BLIND.into());
        }
        let mut hash = Sha256::new();
        for ingredient in ingredients(trace) {
            hash.update(ingredient);
            hash.update([0]);
        }
        let digits = hex::encode(&hash.finalize()[..6]);
        Self(format!("{VERSION}-{digits}"))
    }

    /// Whether nothing tells this failure from any other, so that it matches none.
    pub fn is_blind(&self) -> bool {
        self.0 == BLIND
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<String> for Fingerprint {
    fn from(stored: String) -> Self {
        Self(stored)
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// What counts towards a fingerprint, as labelled lines. Statuses, error codes and model ids count through the messages.
pub fn ingredients(trace: &Trace) -> Vec<String> {
    let said = |link: &Link| {
        let message = denoise(&link.message, Values::in_error(&link.kind, &link.message));
        format!("{}: {}", link.kind, message.split_whitespace().collect::<Vec<_>>().join(" "))
    };
    let mut lines = vec![format!("error {}", said(&trace.error))];
    lines.extend(trace.error.telling_frames().take(TOP_FRAMES).map(|frame| format!("frame {}", frame.name)));
    // Two bare `assert`s in one function say the same, and only their source tells them apart.
    let statement = trace.error.telling_frames().next().map(|frame| &frame.code).filter(|code| !code.is_empty());
    lines.extend(statement.map(|code| format!("code {code}")));
    if let Some((root, between)) = trace.causes.split_last() {
        let statuses = between.iter().flat_map(|link| STATUS.find_iter(&link.message));
        lines.extend(statuses.map(|status| status.as_str()).unique().map(|status| format!("through {status}")));
        lines.push(format!("cause {}", said(root)));
        let thrown_in = root.frames.iter().find(|frame| frame.origin == Origin::Application);
        lines.extend(thrown_in.map(|frame| format!("frame {}", frame.name)));
    }
    lines
}

#[cfg(test)]
mod tests;
