//! Decides what happens to a failure. A verdict can make the outcome stricter; only recorded proof makes it milder.

pub mod calibration;
mod proof;
mod reason;
mod rule;
mod settings;

use jiff::civil::Date;

pub use proof::Proof;
pub use reason::{after_trial, reason};
pub use rule::{Action, Rule};
pub use settings::{Policy, PolicyError, Thresholds};

use crate::fingerprint::Fingerprint;
use crate::history::{FailureHistory, FailurePattern};
use crate::quarantine::Entry;
use crate::report::Outcome;
use crate::results::{TestFailure, TrialFinding};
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
        failure.fingerprints().any(|it| *it == self.fingerprint) && self.test == failure.test.id()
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
    let (trial, proof) = (failure.trial.as_ref(), Proof::of(failure, history));
    let found = |finding| trial.is_some_and(|trial| trial.finding == finding);
    let is_listed = matches!(listing, Listing::Live(_));
    let is_cleared = proof == Some(Proof::Cleared);
    let is_rare = history.rate.share() < policy.rate.ignore_under;
    let is_label = verdict.source == Source::Person;
    let is_guess = matches!(verdict.source, Source::BuiltIn | Source::Model);
    let is_bug = verdict.cause == Cause::ProductBug || case.called_a_bug_before && !is_label;
    let is_overdue = history.cleared_for_days >= Some(policy.trial.answer_days.into()) && !is_rare && !is_label;
    let is_new = proof.is_none() && matches!(history.pattern, FailurePattern::New { .. });
    let is_only_here = !case.on_base && !history.seen_outside_change && !is_cleared;
    // A cleared failure is judged by its repeats on the change, which the failure that began them does not swell.
    let rate = trial.filter(|_| is_cleared).map(|trial| trial.change.share());
    let rate = rate.or(history.rate.is_telling().then(|| history.rate.share()));
    let is_unsure = verdict.cause == Cause::Unknown || is_guess && verdict.confidence.get() < policy.confidence.act;
    let is_base_broken = matches!(history.pattern, FailurePattern::BrokenOnBase { .. });
    let listed = match by_list(failure, listing) {
        Rule::Unsettled if is_base_broken => Rule::Listed,
        Rule::Listed | Rule::ListedWithoutLog if history.is_steady_here && trial.is_none() => Rule::MadeSteady,
        rule => rule,
    };
    let rows = [
        (case.accepted.is_some(),                                   Rule::Accepted),
        (is_listed,                                                 listed),
        (is_bug,                                                    Rule::ProductBug),
        (matches!(listing, Listing::Lapsed(_)),                     Rule::Expired),
        (found(TrialFinding::Introduced),                           Rule::Introduced),
        (is_overdue,                                                Rule::Unanswered),
        (found(TrialFinding::BrokenBase),                           Rule::BrokenBase),
        (is_new,                                                    Rule::NewFailure),
        (found(TrialFinding::Unsettled),                            Rule::Unsettled),
        (proof.is_none(),                                           Rule::NoProof),
        (is_only_here && policy.rules.ask_when_only_this_change,    Rule::OnlyThisChange),
        (rate >= Some(policy.rate.quarantine_under),                Rule::TooFlaky),
        (is_unsure,                                                 Rule::UnsureCause),
        (is_rare,                                                   Rule::RareFlake),
    ];
    rows.into_iter().find_map(|(fits, rule)| fits.then_some(rule)).unwrap_or(Rule::Flake)
}

/// The rows about a listed failure, which is all that plain `run` and `gate` apply.
pub fn by_list(failure: &TestFailure, listing: Listing) -> Rule {
    match (listing, &failure.trial) {
        (Listing::Lapsed(_) | Listing::Absent, _) => Rule::NotListed,
        (_, Some(trial)) if trial.finding == TrialFinding::Introduced => Rule::MadeSteady,
        (_, Some(trial))
            if trial.finding == TrialFinding::Unsettled
                && trial.change.passes() == 0
                && failure.outcome == Outcome::Failed =>
        {
            Rule::Unsettled
        }
        _ if failure.outcome == Outcome::Flaky || failure.has_exit_and_log => Rule::Listed,
        _ => Rule::ListedWithoutLog,
    }
}

#[cfg(test)]
mod tests;
