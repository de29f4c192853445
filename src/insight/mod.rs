//! The questions that a maintainer asks of the history. Each is a pure function of a [`Period`].

mod incidents;
mod period;
mod rates;
mod red_time;
mod trend;

pub use incidents::{IncidentSummary, incidents};
pub use period::{IncidentInfo, Occurrence, Period, PeriodRun};
pub use rates::{Estimate, FlakyTest, Repeats, TestHistory, flakiest, test_history};
pub use red_time::{RedTime, red_time};
pub use trend::{Week, monday, trend};
