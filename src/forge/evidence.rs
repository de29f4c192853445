//! Turns a job's artifact into parts of the run, and an end that those do not account for into a problem.

use anyhow::Result;
use jiff::Timestamp;

use crate::calendar::utc_date;
use crate::gate::{self, Execution, Observed, folder};
use crate::http::{ServiceError, optional};
use crate::mask::Masker;
use crate::project::Config;
use crate::quarantine::{Coverage, List};
use crate::report::Problem;
use crate::results::{Part, Run, Slot};
use crate::text::clip;

pub const MAX_ARTIFACT_BYTES: usize = 512 << 20;

/// The base branch's settings, by which a pipeline's evidence is read.
#[derive(Clone, Copy)]
pub struct EvidenceRules<'a> {
    pub config: &'a Config,
    pub list: &'a List,
    pub masker: &'a Masker,
}

/// How a job ended, by the forge's word.
pub(super) struct JobEnd<'a> {
    pub name: &'a str,
    pub at: Timestamp,
    pub succeeded: bool,
    pub was_cut_short: bool,
    /// What it has to do to leave evidence; `None` for a job that owes none.
    pub duty: Option<String>,
    /// Whether it failed in more places than its tests can explain, given whether the gate let those pass.
    pub fails_beside_tests: &'a dyn Fn(bool) -> bool,
}

pub(super) enum Download {
    Bytes(Vec<u8>),
    TooLarge,
    Gone,
}

impl Download {
    /// An artifact that can never be read is a problem with the run. A forge that is down is an error.
    pub async fn of(size: u64, download: impl Future<Output = Result<Vec<u8>>>) -> Result<Self> {
        if size > MAX_ARTIFACT_BYTES as u64 {
            return Ok(Self::TooLarge);
        }
        match optional(download.await) {
            Err(error) if matches!(error.downcast_ref(), Some(ServiceError::TooLarge(_))) => Ok(Self::TooLarge),
            found => Ok(found?.map_or(Self::Gone, Self::Bytes)),
        }
    }
}

pub(super) fn unreadable(artifact: &str, why: &str) -> Vec<Execution> {
    vec![with_problem(Problem::unreadable(format!("{artifact}: {why}")))]
}

pub(super) fn too_large(artifact: &str) -> Vec<Execution> {
    unreadable(artifact, &format!("the artifact is over {} MiB; upload the evidence alone", MAX_ARTIFACT_BYTES >> 20))
}

pub(super) fn expired(artifact: &str) -> Vec<Execution> {
    unreadable(artifact, "the artifact has expired; re-run its job")
}

pub(super) fn with_problem(problem: Problem) -> Execution {
    Execution { problems: vec![problem], ..Execution::default() }
}

impl EvidenceRules<'_> {
    /// Whatever the evidence says of its attempt and its job is overwritten.
    pub fn part(&self, mut execution: Execution, attempt: u32, job: &str, labels: &[String]) -> Part {
        let Slot { cell, retry, .. } = execution.slot;
        let cell = clip(&self.masker.mask(&cell), 200);
        execution.slot = Slot { cell, attempt, retry, job: self.masker.mask(job), runner: labels.join(",") };
        execution.part(self.masker)
    }

    /// A problem that may stand for real failures. It belongs to no job, so no later attempt clears it.
    pub(super) fn permanent_problem(&self, attempt: u32, what: &str) -> Part {
        let text = format!("attempt {attempt}: {what}; a re-run cannot clear that, so push a new commit");
        self.part(with_problem(Problem::broken_run(text)), attempt, "", &[])
    }

    pub(super) fn lost(&self, attempt: u32, job: &str) -> Part {
        self.permanent_problem(
            attempt,
            &format!("the test job \"{job}\" failed, and its evidence was gone before it was read"),
        )
    }

    /// Why `parts` do not account for how the job ended.
    pub(super) fn unaccounted(&self, job: &JobEnd, parts: &[Part]) -> Option<Problem> {
        let what = match parts {
            [] if job.succeeded => format!("left no evidence: {}", job.duty.as_ref()?),
            [] => job.duty.as_ref().map(|_| "ended without evidence: its log has the cause")?.into(),
            _ if job.succeeded || parts.iter().any(|part| !part.problems.is_empty()) => return None,
            _ if parts.iter().all(|part| part.failures.is_empty()) => {
                "failed, but none of its tests did: its log has the cause".into()
            }
            _ if job.was_cut_short => "was cancelled or timed out, and may have left tests unrun: re-run it".into(),
            _ => {
                let was_watched = !self.config.observe && parts.iter().all(|part| part.has_exit_and_log);
                (job.fails_beside_tests)(was_watched && self.is_excused(parts, job.at))
                    .then_some("failed in a step that its tests' failures do not explain: its log has the cause")?
                    .into()
            }
        };
        Some(Problem::broken_run(format!("the test job \"{}\" {what}", job.name)))
    }

    /// Whether the list or a trial lets each failure through the test job.
    fn is_excused(&self, parts: &[Part], at: Timestamp) -> bool {
        Run::fold(parts).failures.iter().all(|failure| match &failure.trial {
            Some(trial) if trial.clears() => true,
            Some(trial) if trial.counts_against_the_change() => false,
            _ => matches!(
                self.list.coverage(&failure.test, &failure.cell, failure.fingerprints(), utc_date(at)),
                Coverage::Live(_)
            ),
        })
    }

    /// The records and the reports in an artifact that holds nothing else.
    pub(super) fn parse(&self, name: &str, bytes: &[u8]) -> Vec<Execution> {
        let mut contents = folder::read_bytes(name, bytes);
        contents.drop_recorded_reports(self.masker);
        let (mut executions, reports) = (contents.executions, contents.reports);
        if !reports.is_empty() {
            let problems = gate::inspect(&reports, &Observed::default(), self.config).into_problems();
            executions.push(Execution { reports, problems, ..Execution::default() });
        }
        executions
    }
}
