//! What a failure's own past says about it: whether it comes and goes, how often, and whose fault it probably is.

mod blame;
mod past;
mod sentence;
mod series;
mod streaks;
mod timeline;

pub use past::{Mark, Past, Rate, Standing, Windows};
pub use sentence::Fault;
pub use series::{Count, Finding, Reproduction, Series, Stressed};
pub use streaks::{STEADY, came_back, flaky_failures};
pub use timeline::{History, Observation, PastFailure, PastPart};

#[cfg(test)]
mod tests;
