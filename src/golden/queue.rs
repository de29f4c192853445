//! The order in which failures are offered for labelling.

use itertools::Itertools;

use crate::evidence::Evidence;
use crate::verdict::GoldenCase;
use crate::verdict::Verdict;

pub struct Candidate {
    pub id: String,
    pub evidence: Evidence,
    pub verdict: Verdict,
}

/// The most informative first: the causes that were given take turns, those with the fewest labels leading, and each
/// starts with the verdicts nearest the threshold, where a label moves a calibration most. A test's further failures
/// come after every other test's first.
pub fn order(candidates: Vec<Candidate>, labelled: &[GoldenCase], act: f64) -> Vec<Candidate> {
    let labels = labelled.iter().counts_by(|case| case.label);
    let distance = |candidate: &Candidate| (candidate.verdict.confidence.get() - act.min(1.0)).abs();
    let scarcity = |candidate: &Candidate| labels.get(&candidate.verdict.cause).copied().unwrap_or_default();
    let ranked = candidates
        .into_iter()
        .sorted_by(|a, b| scarcity(a).cmp(&scarcity(b)).then(distance(a).total_cmp(&distance(b))));
    let mixed = super::in_turns(ranked, |candidate| candidate.verdict.cause);
    super::in_turns(mixed, |candidate| candidate.evidence.test.clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::{Cause, Source};

    #[test]
    fn causes_take_turns_from_the_threshold_outwards() {
        let candidate = |(id, cause, confidence): (&str, Cause, f64)| Candidate {
            id: id.into(),
            evidence: Evidence { test: id.into(), ..Evidence::default() },
            verdict: Verdict {
                cause,
                confidence: confidence.try_into().unwrap(),
                ..Verdict::unknown(Source::Model, "")
            },
        };
        let candidates =
            [("sure", Cause::AsyncTiming, 0.99), ("near", Cause::AsyncTiming, 0.72), ("rare", Cause::ProductBug, 0.95)];
        let evidence = Evidence::default();
        let known =
            GoldenCase { id: "a".into(), label: Cause::AsyncTiming, also: vec![], labelled_by: "t".into(), evidence };
        let ordered = order(candidates.map(candidate).into(), &[known], 0.7);
        assert_eq!(ordered.iter().map(|candidate| &candidate.id).collect_vec(), ["rare", "near", "sure"]);
    }
}
