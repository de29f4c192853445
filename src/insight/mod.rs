//! The questions that a maintainer asks of the history. Each is a pure function of a [`Ledger`].

mod incidents;
mod ledger;
mod rates;
mod red_time;
mod trend;

pub use incidents::{IncidentSummary, incidents};
pub use ledger::{Described, Ledger, LedgerRun, Occurrence};
pub use rates::{Estimate, FlakyTest, Repeats, TestHistory, flakiest, test_history};
pub use red_time::{RedTime, red_time};
pub use trend::{Week, monday, trend};
