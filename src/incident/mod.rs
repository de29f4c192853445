//! Groups the failures that share a cause. An incident is for reading and routing; it never excuses anything.

mod assign;
mod cluster;
mod features;
mod known;
mod seen;
mod title;

use serde::Serialize;

pub use assign::{Signature, assign, closest};
pub use cluster::cluster;
pub use features::Features;
pub use known::{KnownFailure, KnownFailures};
pub use seen::{Seen, Sighting};
pub use title::title;

use crate::fingerprint::Fingerprint;

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct IncidentId(String);

impl IncidentId {
    /// Named after its first fingerprint, so that a history rebuilt from the same runs has the same ids.
    pub fn founded_by(fingerprint: &Fingerprint) -> Self {
        Self(format!("inc-{}", fingerprint.as_str().rsplit('-').next().unwrap_or_default()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<String> for IncidentId {
    fn from(stored: String) -> Self {
        Self(stored)
    }
}

impl std::fmt::Display for IncidentId {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}
