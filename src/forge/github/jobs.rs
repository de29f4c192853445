//! What the jobs and their steps say about a run that its evidence does not.

use wildmatch::WildMatch;

use super::api::{Job, Step};
use crate::project::Config;
use crate::report::Problem;
use crate::results::Part;

/// A job with a step that has this in its name is a test job, even when it never got as far.
const EVIDENCE_STEP: &str = "flakeward evidence";

/// The runner adds these to every job.
const RUNNERS_STEPS: [&str; 4] = ["Set up job", "Set up runner", "Complete runner", "Complete job"];

fn is_evidence_step(step: &Step) -> bool {
    step.name.to_lowercase().contains(EVIDENCE_STEP)
}

fn is_listed(job: &Job, config: &Config) -> bool {
    config.worker.test_jobs.iter().any(|name| WildMatch::new(name).matches(&job.name))
}

fn owes_evidence(job: &Job, config: &Config) -> bool {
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

/// Why `parts` do not account for how the job ended. `prefix` starts its artifact's name, and `is_excused` says
/// whether the list or a trial excuses all of its failures.
pub fn unaccounted(job: &Job, parts: &[Part], is_excused: bool, prefix: &str, config: &Config) -> Option<Problem> {
    let what = match parts {
        [] if !owes_evidence(job, config) => return None,
        [] if job.succeeded() => {
            format!("left no evidence: it has to upload the artifact {prefix}{}", job.check_run_id())
        }
        [] => "ended without evidence: its log has the cause".into(),
        _ if job.succeeded() || parts.iter().any(|part| !part.problems.is_empty()) => return None,
        _ if parts.iter().all(|part| part.failures.is_empty()) => {
            "failed, but none of its tests did: its log has the cause".into()
        }
        _ if job.was_cut_short() => "was cancelled or timed out, and may have left tests unrun: re-run it".into(),
        _ => {
            let passes_gate = is_excused && !config.observe && parts.iter().all(|part| part.has_exit_and_log);
            fails_beside_tests(job, passes_gate)
                .then_some("failed in a step that its tests' failures do not explain: its log has the cause")?
                .into()
        }
    };
    Some(Problem::broken_run(format!("the test job \"{}\" {what}", job.name)))
}

/// Failing tests explain one failed step before the upload, and none when the gate lets them pass.
fn fails_beside_tests(job: &Job, passes_gate: bool) -> bool {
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
