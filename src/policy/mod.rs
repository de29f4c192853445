//! Decides what happens to a failure. A verdict can make the outcome stricter; only recorded proof makes it milder.

pub mod calibration;
mod proof;
mod reason;
mod rule;
mod settings;

use jiff::civil::Date;

pub use proof::Proof;
pub use reason::reason;
pub use rule::{Action, Rule};
pub use settings::{Policy, PolicyError, Thresholds};

use crate::fingerprint::Fingerprint;
use crate::history::{FailureHistory, FailurePattern};
use crate::quarantine::Entry;
use crate::report::Outcome;
use crate::results::TestFailure;
use crate::verdict::{Cause, Source, Verdict};

/// What the quarantine list says about a failure.
#[derive(Debug, Clone, Copy)]
pub enum Listing<'a> {
    Live(&'a Entry),
    /// Expired recently enough to be remembered.
    Lapsed(Date),
    Absent,
}

/// A person's word that one failure of one test may pass. Problems with a run are no failures, and have none.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Acceptance {
    pub test: String,
    pub fingerprint: Fingerprint,
    pub by: String,
    pub reason: String,
}

impl Acceptance {
    pub fn covers(&self, failure: &TestFailure) -> bool {
        self.fingerprint == failure.fingerprint && self.test == failure.test.id()
    }
}

/// Everything that a decision rests on.
#[derive(Debug, Clone, Copy)]
pub struct Case<'a> {
    pub failure: &'a TestFailure,
    pub listing: Listing<'a>,
    pub accepted: Option<&'a Acceptance>,
    /// A person's label where there is one, else the classifier's verdict.
    pub verdict: &'a Verdict,
    /// Whether an earlier verdict on this run or commit said `ProductBug`.
    pub called_a_bug_before: bool,
    pub history: &'a FailureHistory,
    pub on_base: bool,
}

/// The first row that fits decides.
#[rustfmt::skip]
pub fn decide(case: &Case, policy: &Policy) -> Rule {
    let Case { failure, listing, verdict, history, .. } = *case;
    let proof = Proof::of(failure, history).is_some();
    let rate = history.rate.share();
    let only_this_change = !case.on_base && !history.seen_outside_change && policy.rules.ask_when_only_this_change;
    let is_label = verdict.source == Source::Person;
    let is_bug = verdict.cause == Cause::ProductBug || case.called_a_bug_before && !is_label;
    let unsure = verdict.cause == Cause::Unknown || !is_label && verdict.confidence.get() < policy.confidence.act;

    let rows = [
        (case.accepted.is_some(),                                          Rule::Accepted),
        (matches!(listing, Listing::Live(_)),                              by_list(failure, listing)),
        (is_bug,                                                           Rule::ProductBug),
        (matches!(listing, Listing::Lapsed(_)),                            Rule::Expired),
        (!proof && matches!(history.pattern, FailurePattern::New { .. }),          Rule::NewFailure),
        (!proof,                                                           Rule::NoProof),
        (only_this_change,                                                 Rule::OnlyThisChange),
        (unsure,                                                           Rule::UnsureCause),
        (rate < policy.rate.ignore_under,                                  Rule::RareFlake),
        (rate < policy.rate.quarantine_under,                              Rule::Flake),
    ];
    rows.into_iter().find_map(|(fits, rule)| fits.then_some(rule)).unwrap_or(Rule::TooFlaky)
}

/// The first row alone, which is all that the test job applies.
pub fn by_list(failure: &TestFailure, listing: Listing) -> Rule {
    match listing {
        Listing::Live(_) if failure.outcome == Outcome::Flaky || failure.has_exit_and_log => Rule::Listed,
        Listing::Live(_) => Rule::ListedWithoutLog,
        Listing::Lapsed(_) | Listing::Absent => Rule::NotListed,
    }
}

#[cfg(test)]
mod tests;
