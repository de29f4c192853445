//! The part that runs inside the test job: it starts the tests, and finds what went wrong beside them.
//!
//! `inspect` and `narrow` are pure, and take what they know of each runner from `runners.toml`.

mod attempts;
mod command;
mod execution;
pub mod folder;
mod freshness;
mod inspect;
mod log;
mod narrow;
mod process;
mod runners;
mod signals;

pub(crate) use attempts::no_report;
pub use attempts::{Attempt, Plan};
pub use command::CommandLine;
pub use execution::{Execution, own_status};
pub(crate) use freshness::Watch;
pub use freshness::older_than_log;
pub use inspect::{Exit, Observed, RunProblems, discard_doubtful_passes, inspect};
pub use log::Log;
pub(crate) use narrow::{Invocation, Narrowing};
pub use process::Echo;
pub(crate) use process::exit_of;
pub(crate) use signals::Signals;

#[cfg(test)]
mod tests;
