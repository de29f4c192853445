//! The only place that starts a process, runs git or makes a scratch checkout.

pub mod attended;
mod dry_run;
pub mod git;
mod link;
mod process;
mod signals;
pub mod unattended;

pub use dry_run::DryRun;
pub use link::link;
pub use process::{Exit, Process};
pub use signals::Signals;
