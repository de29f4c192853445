//! Why a rule applied, in a sentence.

use super::{Case, Listing, Rule};
use crate::calendar::day;
use crate::history::FailurePattern;
use crate::results::TestFailure;
use crate::text::{count, percent, short_commit};
use crate::verdict::Cause;

pub fn reason(rule: Rule, case: &Case) -> String {
    let rate = case.history.rate;
    let rate = match &case.failure.trial {
        Some(trial) if trial.clears() => {
            format!("{} over {}, the trial's included", percent(rate.share()), count(rate.changes, "run"))
        }
        _ => format!("{} over {} in {} days", percent(rate.share()), count(rate.changes, "change"), rate.days),
    };
    match rule {
        Rule::Listed | Rule::ListedWithoutLog | Rule::NotListed | Rule::Expired => case.listing.reason(rule),
        Rule::MadeSteady | Rule::Introduced | Rule::BrokenBase | Rule::Unsettled => after_trial(rule, case.failure),
        Rule::Unanswered => format!(
            "trials have cleared it for {} days, and nobody has fixed, listed or labelled it",
            case.history.cleared_for_days.unwrap_or_default()
        ),
        Rule::Accepted => case.accepted.map(|it| format!("accepted by {}: {}", it.by, it.reason)).unwrap_or_default(),
        Rule::ProductBug if case.verdict.cause == Cause::ProductBug => "the cause is a bug in the product".into(),
        Rule::ProductBug => {
            "an earlier verdict on this commit found a product bug, and a re-run does not clear that".into()
        }
        Rule::NewFailure => {
            let remark = case.failure.trial.iter().map(|trial| &trial.remark).filter(|remark| !remark.is_empty());
            let new = "the test has been passing, and nothing shows that this failure comes and goes";
            remark.fold(new.into(), |new, remark| format!("{new}: {remark}"))
        }
        Rule::NoProof => match &case.history.pattern {
            FailurePattern::BrokenOnBase { in_this_way: false, .. } => {
                "the test already fails on the base branch, in another way".into()
            }
            FailurePattern::BrokenOnBase { since_commit, since, .. } if since_commit.is_empty() => {
                format!("already broken on the base branch, since {}", day(*since))
            }
            FailurePattern::BrokenOnBase { since_commit, .. } => {
                format!("already broken on the base branch, since commit {}", short_commit(since_commit))
            }
            FailurePattern::Repeating { .. } => {
                "a known flake, but it is repeating more than its past rate explains".into()
            }
            _ => "no history yet, so nothing shows that this failure comes and goes".into(),
        },
        Rule::OnlyThisChange => {
            "it passed on retry, but only this change has shown it, and may have brought it in".into()
        }
        Rule::UnsureCause if case.verdict.cause == Cause::Unknown => {
            "it comes and goes, but its cause is unknown".into()
        }
        Rule::UnsureCause => format!(
            "it comes and goes, but the verdict's confidence of {:.2} is not enough to act on",
            case.verdict.confidence.get()
        ),
        Rule::RareFlake => format!("a proven flake, and rare: {rate}"),
        Rule::Flake => format!("a proven flake that fails too often to ignore: {rate}"),
        Rule::TooFlaky => format!("it comes and goes, but too often to hide: {rate}"),
    }
}

/// The reason for a rule that a trial decides.
pub fn after_trial(rule: Rule, failure: &TestFailure) -> String {
    let remark = failure.trial.as_ref().map_or("", |trial| &trial.remark);
    match rule {
        Rule::MadeSteady => {
            "it is in the quarantine list, but fails far more often with this change than without".into()
        }
        Rule::BrokenBase => "the base commit fails in the same way, every time".into(),
        Rule::Introduced if remark.is_empty() => "it fails far more often with this change than without".into(),
        _ => remark.into(),
    }
}

impl Listing<'_> {
    /// The reason for a rule that the list alone decides.
    pub fn reason(self, rule: Rule) -> String {
        match self {
            Self::Live(entry) if rule == Rule::Listed => {
                format!("quarantined through {} under {}", entry.expires, entry.ticket)
            }
            Self::Live(_) => {
                "it is in the list but never passed, and without --exit-code and --log a crash would look the same"
                    .into()
            }
            Self::Lapsed(expired) => format!("its quarantine expired on {expired}, and only a person renews one"),
            Self::Absent => "no quarantine entry covers this failure".into(),
        }
    }
}
