//! What a failure's own past says about it: whether it comes and goes, how often, and whose fault it probably is.

mod blame;
mod change;
mod failure;
mod sentence;
mod series;
mod streaks;
mod timeline;

pub use failure::{FailureHistory, FailurePattern, Mark, Rate, Windows};
pub use sentence::BlameLevel;
pub use series::{Reproduction, Series, SeriesFailure, ShownCause, StressEvidence};
pub use streaks::{STEADY, came_back, flaky_failures};
pub use timeline::{History, OUTAGE_TESTS, Observation, RecordedFailure, RecordedPart};

#[cfg(test)]
mod tests;
