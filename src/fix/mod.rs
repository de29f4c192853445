//! Has an agent fix a flaky test, and trusts nothing about the result.
//!
//! `attempt` takes the steps in order: `reproduce`, a verdict, `canary`, then rounds of `agent`, `guard` and `proof`.

mod agent;
mod attempt;
mod canary;
mod command;
pub mod guard;
mod outcome;
mod patch;
mod proof;
mod reproduce;
mod secrets;

pub use agent::{Agent, Author};
pub use attempt::{Attempt, FIXABLE, Limits};
pub use command::Fix;
pub use outcome::{Outcome, Proposal};
pub use secrets::Withheld;
