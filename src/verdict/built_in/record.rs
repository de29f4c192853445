//! What a test's outcomes say of its failure.

use itertools::Itertools;

use crate::evidence::Evidence;

/// This many failures in a row are not bad luck. A failed retry counts as one.
const STEADY_FAILURES: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Record {
    /// This failure comes and goes. So does, by assumption, a test that is given without any failure.
    Flaky,
    /// The test has failed and recovered before, though perhaps not from this failure.
    Patchy,
    /// It has failed several times running, and has never recovered.
    Steady,
    Unproven,
}

impl Record {
    pub fn of(evidence: &Evidence) -> Self {
        let has_failure = [&evidence.kind, &evidence.message, &evidence.trace].iter().any(|text| !text.is_empty());
        if evidence.passed_on_retry == Some(true) || evidence.known_flake == Some(true) || !has_failure {
            return Self::Flaky;
        }
        let outcomes = evidence.history.lines().filter_map(|line| {
            line.split(|c: char| !c.is_alphabetic()).find(|word| matches!(*word, "passed" | "failed" | "flaky"))
        });
        let since_first_failure = outcomes.skip_while(|outcome| *outcome == "passed").collect_vec();
        let failed_retries = usize::from(evidence.passed_on_retry == Some(false));
        if since_first_failure.iter().any(|outcome| *outcome != "failed") {
            Self::Patchy
        } else if since_first_failure.len() + failed_retries >= STEADY_FAILURES {
            Self::Steady
        } else {
            Self::Unproven
        }
    }
}
