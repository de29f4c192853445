//! The runs of a period, and every failure in them.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::fingerprint::Fingerprint;
use crate::incident::IncidentId;
use crate::incident::Seen;
use crate::report::Outcome;
use crate::results::{RunInfo, TestKey, Trial};

#[derive(Debug)]
pub struct Period {
    pub start: Timestamp,
    pub end: Timestamp,
    /// Oldest first.
    pub runs: Vec<PeriodRun>,
    /// Over the whole history, not just the period.
    pub incidents: BTreeMap<IncidentId, IncidentInfo>,
}

#[derive(Debug)]
pub struct PeriodRun {
    pub info: RunInfo,
    /// When the last of its results was recorded.
    pub ended: Timestamp,
    /// Re-runs of the pipeline, repeats of the command, and tests that their runner retried.
    pub retries: usize,
    pub has_problem: bool,
    /// Whether a person or the worker started a job again.
    pub was_rerun: bool,
    /// Whether flakeward first judged it green, and whether it last did. `None` where that is not on record.
    pub was_green: Option<bool>,
    pub is_green: Option<bool>,
    pub trials: Vec<Trial>,
    pub failures: Vec<Occurrence>,
}

#[derive(Debug)]
pub struct Occurrence {
    pub test: String,
    pub key: TestKey,
    pub cell: String,
    pub outcome: Outcome,
    pub fingerprint: Fingerprint,
    pub aliases: Vec<Fingerprint>,
    pub incident: IncidentId,
    /// Whether it was ever a failure that the runner's own retry did not hide.
    pub failed_a_job: bool,
}

#[derive(Debug)]
pub struct IncidentInfo {
    pub title: String,
    pub ticket: Option<String>,
    pub seen: Seen,
}

impl PeriodRun {
    /// As flakeward last judged it. Where it never did: whether it had neither a problem nor a test that never passed.
    pub fn ended_green(&self) -> bool {
        self.is_green
            .unwrap_or_else(|| !self.has_problem && self.failures.iter().all(|it| it.outcome != Outcome::Failed))
    }

    pub fn was_ever_red(&self) -> bool {
        self.has_problem || !self.ended_green() || self.would_have_failed() && !self.spared_a_rerun()
    }

    /// Whether a job would have failed without flakeward, and nobody had to start it again.
    pub fn spared_a_rerun(&self) -> bool {
        self.was_green == Some(true) && !self.was_rerun && self.would_have_failed()
    }

    /// Those that failed a job. With none, a run can still be held back for a failure that passed on retry.
    pub fn at_fault(&self) -> impl Iterator<Item = &Occurrence> {
        let is_held_for_flakes = !self.would_have_failed() && !self.has_problem;
        self.failures.iter().filter(move |failure| failure.failed_a_job || is_held_for_flakes)
    }

    fn would_have_failed(&self) -> bool {
        self.failures.iter().any(|failure| failure.failed_a_job)
    }

    pub fn has(&self, incident: &IncidentId) -> bool {
        self.failures.iter().any(|failure| &failure.incident == incident)
    }
}
