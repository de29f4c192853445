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
use crate::forge::evidence::{Download, JobEnd, MAX_ARTIFACT_BYTES, expired, too_large, unreadable, with_problem};
use crate::forge::size_limit::{SizeLimit, TooMuchEvidence};
use crate::forge::{EvidenceRules, Pipeline};
use crate::gate::Execution;
use crate::results::{Attempt, Part};

pub struct Collector<'a> {
    pub client: &'a Client,
    pub run: &'a Pipeline,
    pub rules: EvidenceRules<'a>,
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
            Err(error) if error.is::<TooMuchEvidence>() => {
                vec![self.rules.permanent_problem(number, &error.to_string())]
            }
            parts => parts?,
        };
        Ok(Attempt { number, ended, parts, jobs: Vec::new() })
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
            for execution in executions.unwrap_or_else(|| expired(&artifact.name)) {
                let part = self.rules.part(execution, number, name, labels);
                size_limit.add(&part)?;
                home.push(part);
            }
        }
        for (job, JobEvidence { parts: own, has_expired }) in jobs.iter().zip(evidence) {
            let is_gone = has_expired || own.is_empty() && jobs::uploaded_evidence(job);
            // Asked anew, as the button may have been pressed a moment ago.
            if is_gone && job.failed() && self.client.run(self.run.id).await?.run_attempt > number {
                parts.push(self.rules.lost(number, &job.name));
                continue;
            }
            let duty = || format!("it has to upload the artifact {prefix}{}", job.check_run_id());
            let end = JobEnd {
                name: &job.name,
                at: ended,
                succeeded: job.succeeded(),
                was_cut_short: job.was_cut_short(),
                duty: jobs::owes_evidence(job, self.rules.config).then(duty),
                fails_beside_tests: &|passes_gate| jobs::fails_beside_tests(job, passes_gate),
            };
            let problem = self.rules.unaccounted(&end, &own);
            parts.extend(own);
            parts.extend(problem.map(|problem| self.rules.part(with_problem(problem), number, &job.name, &job.labels)));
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

    /// `None` for one that is gone.
    async fn read(&self, artifact: &Artifact) -> Result<Option<Vec<Execution>>> {
        if artifact.expired {
            return Ok(None);
        }
        let route = format!("actions/artifacts/{}/zip", artifact.id);
        let bytes =
            match Download::of(artifact.size_in_bytes, self.client.rest.download(&route, MAX_ARTIFACT_BYTES)).await? {
                Download::Bytes(bytes) => bytes,
                Download::TooLarge => return Ok(Some(too_large(&artifact.name))),
                Download::Gone => return Ok(None),
            };
        let digest = format!("sha256:{}", hex::encode(Sha256::digest(&bytes)));
        if artifact.digest.as_ref().is_some_and(|promised| *promised != digest) {
            return Ok(Some(unreadable(&artifact.name, "the download does not match its checksum; re-run its job")));
        }
        Ok(Some(self.rules.parse(&artifact.name, &bytes)))
    }
}

/// By its `job.check_run_id`, or on a server that has none, by its name.
fn is_named(job: &Job, label: &str) -> bool {
    let words = |text: &str| {
        text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect_vec()
    };
    label.split('-').next() == Some(job.check_run_id()) || words(label) == words(&job.name)
}
