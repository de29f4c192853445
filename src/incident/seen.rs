//! When an incident was first and last seen.

use jiff::Timestamp;
use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Sighting {
    pub at: Timestamp,
    pub commit: String,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Seen {
    pub first: Sighting,
    pub last: Sighting,
}

impl Seen {
    pub fn merge(self, other: Self) -> Self {
        Self { first: self.first.min(other.first), last: self.last.max(other.last) }
    }
}
