//! Turns one attempt's artifacts into parts of the run, and a test job that left none into a problem.
//!
//! An artifact knows neither its job nor its attempt, so its name carries both: `flakeward-ATTEMPT-JOB`. Whatever it
//! says inside about either is overwritten.

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use sha2::{Digest, Sha256};

use super::Client;
use super::api::{Artifact, Job};
use super::jobs;
use crate::calendar::utc_date;
use crate::forge::size_limit::{SizeLimit, TooMuchEvidence};
use crate::forge::{ForgeError, Pipeline, optional};
use crate::gate::{self, Execution, Observed, folder};
use crate::mask::Masker;
use crate::project::Config;
use crate::quarantine::{Coverage, List};
use crate::report::Problem;
use crate::results::Run;
use crate::results::{Attempt, Part, Slot};
use crate::text::clip;

const MAX_ARTIFACT_BYTES: usize = 512 << 20;

pub struct Collector<'a> {
    pub client: &'a Client,
    pub run: &'a Pipeline,
    pub config: &'a Config,
    pub list: &'a List,
    pub masker: &'a Masker,
}

/// What one job's artifacts gave.
#[derive(Clone, Default)]
struct JobEvidence {
    parts: Vec<Part>,
    has_expired: bool,
}

impl Collector<'_> {
    pub async fn attempt(&self, number: u32) -> Result<Attempt> {
        let jobs = self.jobs_started_in(number).await?;
        let ended = jobs.iter().filter_map(|job| job.completed_at).max().unwrap_or(self.run.info.at);
        let parts = match self.parts(number, &jobs, ended).await {
            Err(error) if error.is::<TooMuchEvidence>() => vec![self.permanent_problem(number, &error.to_string())],
            parts => parts?,
        };
        Ok(Attempt { number, ended, parts })
    }

    async fn parts(&self, number: u32, jobs: &[Job], ended: Timestamp) -> Result<Vec<Part>> {
        let prefix = format!("flakeward-{number}-");
        let (mut parts, mut evidence) = (Vec::new(), vec![JobEvidence::default(); jobs.len()]);
        let mut size_limit = SizeLimit::default();
        for artifact in self.client.artifacts(self.run.id).await? {
            let Some(label) = artifact.name.strip_prefix(&prefix) else { continue };
            let executions = self.read(&artifact).await?;
            let (name, labels, home) = match jobs.iter().position(|job| is_named(job, label)) {
                Some(index) => {
                    evidence[index].has_expired |= executions.is_none();
                    (jobs[index].name.as_str(), jobs[index].labels.as_slice(), &mut evidence[index].parts)
                }
                None => (label, &[][..], &mut parts),
            };
            let expired = Problem::unreadable(format!("{}: the artifact has expired; re-run its job", artifact.name));
            for execution in executions.unwrap_or_else(|| vec![with_problem(expired)]) {
                let part = self.part(execution, number, name, labels);
                size_limit.add(&part)?;
                home.push(part);
            }
        }
        for (job, JobEvidence { parts: own, has_expired }) in jobs.iter().zip(evidence) {
            let is_gone = has_expired || own.is_empty() && jobs::uploaded_evidence(job);
            // Asked anew, as the button may have been pressed a moment ago.
            if is_gone && job.failed() && self.client.run(self.run.id).await?.run_attempt > number {
                let lost =
                    format!("the test job \"{}\" failed, and its evidence was gone before it was read", job.name);
                parts.push(self.permanent_problem(number, &lost));
                continue;
            }
            let problem = jobs::unaccounted(job, &own, self.is_excused(&own, ended), &prefix, self.config);
            parts.extend(own);
            parts.extend(problem.map(|problem| self.part(with_problem(problem), number, &job.name, &job.labels)));
        }
        Ok(parts)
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

    /// A problem that may stand for real failures. It belongs to no job, so no later attempt clears it.
    fn permanent_problem(&self, attempt: u32, what: &str) -> Part {
        let text = format!("attempt {attempt}: {what}; a re-run cannot clear that, so push a new commit");
        self.part(with_problem(Problem::broken_run(text)), attempt, "", &[])
    }

    fn part(&self, mut execution: Execution, attempt: u32, job: &str, labels: &[String]) -> Part {
        let Slot { cell, retry, .. } = execution.slot;
        let cell = clip(&self.masker.mask(&cell), 200);
        execution.slot = Slot { cell, attempt, retry, job: self.masker.mask(job), runner: labels.join(",") };
        execution.part(self.masker)
    }

    /// An artifact that can never be read is a problem with the run. A GitHub that is down is an error. `None` for one
    /// that is gone.
    async fn read(&self, artifact: &Artifact) -> Result<Option<Vec<Execution>>> {
        let unreadable =
            |why: &str| Ok(Some(vec![with_problem(Problem::unreadable(format!("{}: {why}", artifact.name)))]));
        let too_large = format!("the artifact is over {} MiB; upload the evidence alone", MAX_ARTIFACT_BYTES >> 20);
        if artifact.size_in_bytes > MAX_ARTIFACT_BYTES as u64 {
            return unreadable(&too_large);
        }
        let route = format!("actions/artifacts/{}/zip", artifact.id);
        let found =
            if artifact.expired { Ok(None) } else { optional(self.client.download(&route, MAX_ARTIFACT_BYTES).await) };
        let bytes = match found {
            Err(error) if matches!(error.downcast_ref(), Some(ForgeError::TooLarge(_))) => {
                return unreadable(&too_large);
            }
            found => found?,
        };
        let Some(bytes) = bytes else { return Ok(None) };
        let digest = format!("sha256:{}", hex::encode(Sha256::digest(&bytes)));
        if artifact.digest.as_ref().is_some_and(|promised| *promised != digest) {
            return unreadable("the download does not match its checksum; re-run its job");
        }
        self.parse(&artifact.name, &bytes).map(Some)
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
            let problems = gate::inspect(&reports, &Observed::default(), self.config).into_problems();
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

fn with_problem(problem: Problem) -> Execution {
    Execution { problems: vec![problem], ..Execution::default() }
}
