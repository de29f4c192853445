//! What the jobs and their steps say about a run that its evidence does not.

use super::api::{Job, Step};
use crate::project::Config;
use crate::report::Problem;

/// A job with a step that has this in its name is a test job, even when it never got as far.
const EVIDENCE_STEP: &str = "flakeward evidence";

/// The runner adds these to every job.
const RUNNERS_STEPS: [&str; 4] = ["Set up job", "Set up runner", "Complete runner", "Complete job"];

fn is_evidence_step(step: &Step) -> bool {
    step.name.to_lowercase().contains(EVIDENCE_STEP)
}

fn is_listed(job: &Job, config: &Config) -> bool {
    config.worker.lists(&job.name)
}

pub fn owes_evidence(job: &Job, config: &Config) -> bool {
    is_listed(job, config) || job.steps.iter().any(is_evidence_step)
}

/// A cancelled job's upload fails for want of files, which says nothing.
pub fn failed_by_itself(job: &Job, config: &Config) -> bool {
    let has_failed_step = job.steps.iter().any(|step| step.failed_by_itself() && !is_evidence_step(step));
    let ended_in_failure = job.failed() && job.conclusion.as_deref() != Some("cancelled");
    owes_evidence(job, config) && (ended_in_failure || job.failed() && has_failed_step)
}

pub fn uploaded_evidence(job: &Job) -> bool {
    job.steps.iter().any(|step| is_evidence_step(step) && step.succeeded())
}

/// Failing tests explain one failed step before the upload, and none when the gate lets them pass.
pub fn fails_beside_tests(job: &Job, passes_gate: bool) -> bool {
    let upload = job.steps.iter().rposition(is_evidence_step).unwrap_or(job.steps.len());
    let (before, after) = job.steps.split_at(upload);
    before.iter().filter(|step| step.failed()).count() > usize::from(!passes_gate) || after.iter().any(Step::failed)
}

/// The jobs of a run that did not succeed which may hold tests, and did not run. They list none of their steps, so
/// nothing says whether they do. These problems are not recorded: they end with the attempt.
pub fn unrun(jobs: &[Job], config: &Config) -> Vec<Problem> {
    let failed = || jobs.iter().filter(|job| job.failed());
    // A test job that failed keeps its own check red, and its re-run starts the jobs that waited for it.
    let only_tests_failed = failed().next().is_some() && failed().all(|job| owes_evidence(job, config));
    let problem = |job: &Job| {
        let what = if job.was_skipped() && (is_listed(job, config) || !only_tests_failed) {
            "was skipped in a run that failed, and may hold tests: mend or re-run the jobs that failed"
        } else if job.failed() && job.steps.iter().all(|step| RUNNERS_STEPS.contains(&step.name.as_str())) {
            "never started, and may hold tests: re-run it"
        } else {
            return None;
        };
        Some(Problem::broken_run(format!("the job \"{}\" {what}", job.name)))
    };
    jobs.iter().filter_map(problem).collect()
}
