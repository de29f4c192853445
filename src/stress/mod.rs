//! Repeats tests to find flakes, and varies their conditions to find what brings each one out.
//!
//! A [`Suite`] runs once under a [`Setting`], a [`Repeater`] does so within a budget, and a [`Tally`] counts the outcomes.
//! `stress_run` puts these together for `flakeward stress`; `flakeward fix` uses them too.

mod command;
mod correlate;
mod diagnosis;
mod experiment;
mod polluter;
mod pressure;
mod repeater;
mod second_copy;
mod setting;
pub mod statistics;
mod stress_run;
mod suite;
mod summary;
mod tally;
mod trigger;

pub use command::{Stress, SuiteOptions};
pub use experiment::{Design, Experiments};
pub use pressure::{SPIN_COMMAND, spin};
pub use repeater::{Budget, Repeater};
pub use setting::{Condition, Kind, Setting};
pub use stress_run::{Plan, StressRun};
pub use suite::{Repeat, Suite};
pub use summary::StressSummary;
pub use tally::{FailureMode, Tally};
pub use trigger::Trigger;
