//! The part that runs inside the test job: it starts the tests, and finds what went wrong beside them.

mod account;
mod attempts;
mod execution;
pub mod folder;
mod freshness;
mod inputs;
mod inspect;
mod job;
mod observed;

pub use attempts::{Attempt, TestCommand};
pub(crate) use attempts::{Plan, no_report, process, selected};
pub(crate) use execution::mask_result;
pub use execution::{Execution, own_status};
pub(crate) use freshness::Watch;
pub use freshness::older_than_log;
pub use inputs::Inputs;
pub use inspect::{RunProblems, discard_doubtful_passes, inspect};
pub use job::{Ended, JobOptions};
pub use observed::Observed;

#[cfg(test)]
mod tests;
