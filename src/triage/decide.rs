//! Applies the policy to a run's facts and verdicts.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::facts::{Facts, FailureFacts};
use super::grouping::Group;
use super::listing::{self, Proposals};
use crate::calendar::utc_date;
use crate::history::FailurePattern;
use crate::incident::{IncidentId, Seen};
use crate::judgement::{Incident, JudgedFailure, Judgement};
use crate::policy::{self, Case, Policy};
use crate::results::{Trial, TrialFinding};
use crate::verdict::{Cause, Source, Verdict};

/// By incident, and by the likeness of the failure that was asked about.
pub(super) type Verdicts<'a> = BTreeMap<(&'a IncidentId, u64), Verdict>;

/// A failure that was not asked about has no proof, or has a label. All that it takes from its incident is a bug.
pub(super) fn verdict_for<'a>(
    verdicts: &'a Verdicts<'a>,
    group: &'a Group<FailureFacts>,
    subject: &FailureFacts,
    facts: &FailureFacts,
) -> Option<&'a Verdict> {
    let of = |facts: &FailureFacts| verdicts.get(&(&group.id, facts.likeness));
    of(facts).or_else(|| of(subject).filter(|verdict| verdict.cause == Cause::ProductBug))
}

pub(super) fn decide(facts: &Facts, verdicts: &Verdicts, policy: &Policy) -> Judgement {
    let (run, today) = (&facts.recorded.run, utc_date(facts.run.at));
    let proposed =
        facts.failures().filter(|it| is_proposable(it)).map(|it| (it.failure, it.history.failing_cells.as_slice()));
    let proposals = Proposals::new(run, proposed, today, policy);
    let incident = |group: &Group<FailureFacts>| {
        let subject = group.subject();
        let verdict = subject.and_then(|subject| verdicts.get(&(&group.id, subject.likeness)));
        let shown = subject.and_then(|subject| subject.label.as_ref()).or(verdict);
        let seen = group.commonest_first().filter_map(|it| it.seen.clone()).reduce(Seen::merge);
        Incident {
            new: Some(seen.is_none()),
            seen,
            came_back: group.commonest_first().any(|it| it.history.came_back),
            fix_pattern: shown.map(|verdict| policy.fix_pattern(verdict.cause).into()),
            verdict: shown.cloned(),
            ..group.incident(|it| {
                let own = subject.and_then(|subject| verdict_for(verdicts, group, subject, it));
                JudgedFailure {
                    entry: is_proposable(it).then(|| proposals.entry(it.failure)).flatten(),
                    verdict: it.label.as_ref().or(own).filter(|own| Some(*own) != shown && !it.is_listed()).cloned(),
                    ..decide_one(facts, it, own, policy)
                }
            })
        }
    };
    let mut judgement =
        Judgement::new(run.summary, run.problems.clone(), facts.groups.par_iter().map(incident).collect());
    judgement.notes.extend(listing::notes(&facts.project.list, today).chain(facts.refusals.iter().cloned()));
    judgement
}

/// A trial that is settled errs at most one time in twenty, whatever the history suggests.
fn blame(by_history: Option<f64>, trial: Option<&Trial>) -> Option<f64> {
    match trial.map(|trial| trial.finding) {
        Some(TrialFinding::Flaky | TrialFinding::BrokenBase) => Some(by_history.unwrap_or(1.0).min(0.05)),
        Some(TrialFinding::Introduced) => Some(by_history.unwrap_or(0.0).max(0.95)),
        Some(TrialFinding::Unsettled) | None => by_history,
    }
}

fn is_proposable(facts: &FailureFacts) -> bool {
    facts.proof.is_some() && !facts.is_listed()
}

fn decide_one(run: &Facts, facts: &FailureFacts, verdict: Option<&Verdict>, policy: &Policy) -> JudgedFailure {
    let (FailureFacts { failure, history, .. }, unasked) = (facts, Verdict::unknown(Source::BuiltIn, ""));
    let case = Case {
        failure,
        listing: facts.listing,
        accepted: run.project.accepted.iter().find(|acceptance| acceptance.covers(failure)),
        verdict: facts.label.as_ref().or(verdict).unwrap_or(&unasked),
        called_a_bug_before: facts.called_a_bug_before,
        history,
        on_base: run.run.is_on_base(),
    };
    let rule = policy::decide(&case, policy);
    JudgedFailure {
        label: facts.label.as_ref().map(|label| label.cause),
        proof: facts.proof,
        blame: blame(history.blame, failure.trial.as_ref()).map(|blame| (blame * 1000.0).round() / 1000.0),
        history: failure
            .trial
            .as_ref()
            .map(|trial| trial.sentence(&run.run.base))
            .or_else(|| history.sentence(run.run)),
        recent: history.recent.clone(),
        seen_outside_change: history.seen_outside_change,
        broken_since: match &history.pattern {
            FailurePattern::BrokenOnBase { since_commit, in_this_way: true, .. } => Some(since_commit.clone()),
            _ => None,
        },
        ..JudgedFailure::new(failure, rule, policy::reason(rule, &case))
    }
}
