//! The part that runs inside the test job: it starts the tests, and finds what went wrong beside them.

mod attempts;
mod execution;
pub mod folder;
mod freshness;
mod inspect;

pub use attempts::{Attempt, Plan};
pub(crate) use attempts::{no_report, process, selected};
pub use execution::{Execution, own_status};
pub(crate) use freshness::Watch;
pub use freshness::older_than_log;
pub use inspect::{Observed, RunProblems, discard_doubtful_passes, inspect};

#[cfg(test)]
mod tests;
