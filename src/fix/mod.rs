//! Has an agent fix a flaky test, and trusts nothing about the result.
//!
//! `attempt` takes the steps in order: `reproduce`, a verdict, then rounds of `agent`, `guard` and `proof`.

mod agent;
mod attempt;
mod checkout;
pub mod guard;
mod outcome;
mod proof;
mod reproduce;
mod scratch;
mod secrets;

pub use agent::{Agent, Author};
pub use attempt::{Attempt, FIXABLE, Limits};
pub use checkout::Checkout;
pub use outcome::{Outcome, Proposal};
pub use secrets::Withheld;
