//! A run's results: what each execution of the tests gave, and all of them taken together.

mod count;
mod fold;
mod identity;
mod part;
mod retry;
mod test_set;
mod trial;

pub use count::{Count, chance_of_gap};
pub use fold::{Run, Summary, TestFailure};
pub use identity::{Change, Lineage, Round, RunInfo, Slot};
pub use part::{Attempt, FailureRecord, Part, Recorded, masked};
pub use retry::{TryResult, seen_to_pass};
pub use test_set::{TestKey, TestSet};
pub use trial::{Trial, TrialFinding};

#[cfg(test)]
mod identity_tests;
#[cfg(test)]
mod tests;
