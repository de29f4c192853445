//! Repeats tests to find flakes, and varies their conditions to find what brings each one out.
//!
//! A [`Suite`] runs once under a [`Setting`], a [`Lab`] does so within a budget, and a [`Tally`] counts the outcomes.
//! `campaign` puts these together for `flakeward stress`; `flakeward fix` uses them too.

mod campaign;
pub mod child;
mod correlate;
mod experiment;
mod lab;
mod runner;
mod setting;
pub mod statistics;
mod suite;
mod summary;
mod tally;

pub use campaign::{Campaign, Plan};
pub use experiment::{Design, Experiments, Trigger};
pub use lab::{Budget, Lab};
pub use setting::{Condition, Kind, Setting};
pub use suite::{Repeat, Suite};
pub use summary::Summary;
pub use tally::{Tally, Way};
