//! Turns one attempt's artifacts into parts of the run, and a test job that left none into a problem.
//!
//! An artifact knows neither its job nor its attempt, so its name carries both: `flakeward-ATTEMPT-JOB`. Whatever it
//! says inside about either is overwritten.

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use sha2::{Digest, Sha256};
use wildmatch::WildMatch;

use super::api::{Artifact, Job, WorkflowRun};
use super::client::{Client, Fault, optional};
use crate::config::Config;
use crate::gate::{self, Execution, Witness, folder};
use crate::mask::Masker;
use crate::report::Problem;
use crate::results::{Part, Slot};
use crate::text::clip;

const LARGEST_ARTIFACT: usize = 512 << 20;

/// A job with a step that has this in its name is a test job, even when it never got as far.
const EVIDENCE_STEP: &str = "flakeward evidence";

pub struct Attempt {
    pub number: u32,
    pub ended: Timestamp,
    pub parts: Vec<Part>,
}

pub struct Collector<'a> {
    pub client: &'a Client,
    pub run: &'a WorkflowRun,
    pub config: &'a Config,
    pub masker: &'a Masker,
}

impl Collector<'_> {
    pub async fn attempt(&self, number: u32) -> Result<Attempt> {
        let jobs = self.jobs_started_in(number).await?;
        let prefix = format!("flakeward-{number}-");
        let (mut parts, mut delivered) = (Vec::new(), vec![Vec::new(); jobs.len()]);
        for artifact in self.client.artifacts(self.run.id).await? {
            let Some(label) = artifact.name.strip_prefix(&prefix) else { continue };
            let executions = self.read(&artifact).await?;
            match jobs.iter().position(|job| is_named(job, label)) {
                Some(index) => delivered[index].extend(executions),
                None => parts.extend(executions.into_iter().map(|it| self.part(it, number, label, &[]))),
            }
        }
        for (job, executions) in jobs.iter().zip(delivered) {
            let start = parts.len();
            parts.extend(executions.into_iter().map(|it| self.part(it, number, &job.name, &job.labels)));
            let problem = self.shortfall(job, &parts[start..], &prefix).map(Problem::broken_run);
            parts.extend(problem.map(|problem| self.part(troubled(problem), number, &job.name, &job.labels)));
        }
        let ended = jobs.iter().filter_map(|job| job.completed_at).max().unwrap_or(self.run.created_at);
        Ok(Attempt { number, ended, parts })
    }

    async fn jobs_started_in(&self, attempt: u32) -> Result<Vec<Job>> {
        let mut jobs = self.client.jobs(self.run.id, attempt).await?;
        if attempt > 1 {
            let before = self.client.jobs(self.run.id, attempt - 1).await?;
            jobs.retain(|job| !before.iter().any(|old| (&old.name, old.started_at) == (&job.name, job.started_at)));
        }
        jobs.retain(|job| !job.was_skipped());
        Ok(jobs)
    }

    fn shortfall(&self, job: &Job, parts: &[Part], prefix: &str) -> Option<String> {
        let is_listed = self.config.github.test_jobs.iter().any(|name| WildMatch::new(name).matches(&job.name));
        let owes = is_listed || job.steps.iter().any(|step| step.name.to_lowercase().contains(EVIDENCE_STEP));
        let is_clean = |part: &Part| part.failures.is_empty() && part.problems.is_empty();
        let name = &job.name;
        match parts {
            [] if !owes => None,
            [] if job.succeeded() => Some(format!(
                "the test job \"{name}\" left no evidence: it has to upload the artifact {prefix}{}",
                job.check_run_id()
            )),
            [] => Some(format!("the test job \"{name}\" ended without evidence: its log has the cause")),
            _ if !job.succeeded() && parts.iter().all(is_clean) => {
                Some(format!("the test job \"{name}\" failed, but none of its tests did: its log has the cause"))
            }
            _ => None,
        }
    }

    fn part(&self, mut execution: Execution, attempt: u32, job: &str, labels: &[String]) -> Part {
        let Slot { cell, retry, .. } = execution.slot;
        let cell = clip(&self.masker.mask(&cell), 200);
        execution.slot = Slot { cell, attempt, retry, job: self.masker.mask(job), runner: labels.join(",") };
        execution.part(self.masker)
    }

    /// An artifact that can never be read is a problem with the run. A GitHub that is down is an error.
    async fn read(&self, artifact: &Artifact) -> Result<Vec<Execution>> {
        let unreadable = |why: &str| Ok(vec![troubled(Problem::unreadable(format!("{}: {why}", artifact.name)))]);
        let too_large = format!("the artifact is over {} MiB; upload the evidence alone", LARGEST_ARTIFACT >> 20);
        if artifact.size_in_bytes > LARGEST_ARTIFACT as u64 {
            return unreadable(&too_large);
        }
        let route = format!("actions/artifacts/{}/zip", artifact.id);
        let found =
            if artifact.expired { Ok(None) } else { optional(self.client.download(&route, LARGEST_ARTIFACT).await) };
        let bytes = match found {
            Err(error) if matches!(error.downcast_ref(), Some(Fault::TooLarge(_))) => return unreadable(&too_large),
            found => found?,
        };
        let Some(bytes) = bytes else { return unreadable("the artifact has expired; re-run its job") };
        let digest = format!("sha256:{:02x}", Sha256::digest(&bytes).iter().format(""));
        if artifact.digest.as_ref().is_some_and(|promised| *promised != digest) {
            return unreadable("the download does not match its checksum; re-run its job");
        }
        self.parse(&artifact.name, &bytes)
    }

    fn parse(&self, name: &str, bytes: &[u8]) -> Result<Vec<Execution>> {
        // An artifact may also be one bare file.
        let is_record = bytes.starts_with(b"{\"format\":");
        let file = if bytes.starts_with(b"PK") {
            "a.zip"
        } else if is_record {
            "a.flakeward.json"
        } else {
            "a"
        };
        let scratch = tempfile::tempdir()?;
        let path = scratch.path().join(file);
        std::fs::write(&path, bytes)?;

        let mut contents = folder::read(std::slice::from_ref(&path));
        contents.drop_recorded_reports(self.masker);
        let (mut executions, reports) = (contents.executions, contents.reports);
        if !reports.is_empty() {
            let problems = gate::inspect(&reports, &Witness::default(), self.config).into_problems();
            executions.push(Execution { reports, problems, ..Execution::default() });
        }
        for Execution { problems, reports, .. } in &mut executions {
            for problem in problems.iter_mut().chain(reports.iter_mut().flat_map(|report| &mut report.problems)) {
                problem.text = problem.text.replace(&*path.to_string_lossy(), name);
            }
        }
        Ok(executions)
    }
}

/// By its `job.check_run_id`, or on a server that has none, by its name.
fn is_named(job: &Job, label: &str) -> bool {
    let words = |text: &str| {
        text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect_vec()
    };
    label.split('-').next() == Some(job.check_run_id()) || words(label) == words(&job.name)
}

fn troubled(problem: Problem) -> Execution {
    Execution { problems: vec![problem], ..Execution::default() }
}

/// A job that never started lists no step, so nothing says whether it is a test job. That doubt is not recorded: it
/// ends with the attempt.
pub fn unstarted(jobs: &[Job]) -> impl Iterator<Item = Problem> {
    // A check that a job published is listed among the jobs too, but asked for no runner.
    let unstarted =
        |job: &&Job| job.steps.is_empty() && !job.labels.is_empty() && !job.succeeded() && !job.was_skipped();
    let problem = |job: &Job| format!("the job \"{}\" never started, and may hold tests: re-run it", job.name);
    jobs.iter().filter(unstarted).map(problem).map(Problem::broken_run)
}
