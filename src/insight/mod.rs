//! The questions that a maintainer asks of the history. Each is a pure function of a [`Period`].

mod costs;
mod incidents;
mod period;
mod rates;
mod red_time;
mod trend;

pub use costs::{Cost, Totals, costs};
pub use incidents::{IncidentSummary, incidents};
pub use period::{IncidentInfo, Occurrence, Period, PeriodRun};
pub use rates::{Estimate, FlakyTest, Repeats, TestHistory, fixed_at, flakiest, test_history};
pub use red_time::{RedTime, red_time};
pub use trend::{Week, median_time_to_green, monday, trend};
