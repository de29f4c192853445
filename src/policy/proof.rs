//! What shows that a failure comes and goes. Without it, no verdict excuses anything.

use crate::history::{FailureHistory, FailurePattern};
use crate::report::Outcome;
use crate::results::{TestFailure, Trial};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Proof {
    /// A trial found that the change did not bring it in.
    Cleared,
    /// The test passed in this run and cell.
    PassedInThisRun,
    /// Outside this change it failed in this way and recovered, and it is not repeating more than that explains.
    RecoveredBefore,
}

impl Proof {
    pub fn of(failure: &TestFailure, history: &FailureHistory) -> Option<Self> {
        match (failure.outcome, &history.pattern) {
            _ if failure.trial.as_ref().is_some_and(Trial::clears) => Some(Self::Cleared),
            (Outcome::Flaky, _) => Some(Self::PassedInThisRun),
            (_, FailurePattern::KnownFlake { .. }) => Some(Self::RecoveredBefore),
            _ => None,
        }
    }
}
