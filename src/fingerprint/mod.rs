//! How a failure looks without its noise. Quarantine entries and proof match on this alone, so it is exact.

mod denoise;
mod ingredients;
pub mod trace;

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::report::Failure;
pub use denoise::{Values, denoise};
pub use ingredients::{TOP_FRAMES, could_be_any_line, ingredients, without_callers, without_layout};
use trace::{Link, Trace};

/// Raise this whenever a failure could get another fingerprint, and keep the last one among the aliases.
const VERSION: &str = "v2";
/// Of a failure with neither words nor place. No list can hold it.
const BLIND: &str = "blind";

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fingerprint(String);

impl Fingerprint {
    pub fn of(trace: &Trace) -> Self {
        Self::with_aliases(trace).0
    }

    /// The aliases are what the same failure is called where its source was not at hand, and what version 1 called it.
    pub fn with_aliases(trace: &Trace) -> (Self, Vec<Self>) {
        let is_blind = |link: &Link| link.telling_frames().next().is_none() && Failure::is_stock_message(&link.message);
        if trace.links().all(is_blind) {
            return (Self(BLIND.into()), Vec::new());
        }
        let (versions, first) = ingredients::of_each_version(trace);
        let mut all =
            versions.iter().map(|lines| Self::hashed(VERSION, lines)).chain([Self::hashed("v1", &first)]).dedup();
        (all.next().unwrap_or_else(|| Self(BLIND.into())), all.collect())
    }

    fn hashed(version: &str, ingredients: &[String]) -> Self {
        let mut hash = Sha256::new();
        for ingredient in ingredients {
            hash.update(ingredient);
            hash.update([0]);
        }
        Self(format!("{version}-{}", hex::encode(&hash.finalize()[..6])))
    }

    /// Whether nothing tells this failure from any other, so that it matches none.
    pub fn is_blind(&self) -> bool {
        self.0 == BLIND
    }

    /// What the failure that was stored with this fingerprint and `text` is called today, if that can be told.
    pub fn successor(&self, text: &Failure) -> Option<Self> {
        let (current, aliases) = Self::with_aliases(&Trace::parse(text));
        aliases.contains(self).then_some(current)
    }

    /// Whether an earlier version of flakeward made it.
    pub fn is_outdated(&self) -> bool {
        self.0.starts_with("v1-")
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for Fingerprint {
    fn as_ref(&self) -> &str {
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

#[cfg(test)]
mod tests;
