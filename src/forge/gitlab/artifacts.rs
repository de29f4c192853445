//! Turns the jobs that have not been read yet into attempts.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;

use super::Client;
use super::jobs::{Job, Jobs};
use crate::forge::evidence::{Download, JobEnd, MAX_ARTIFACT_BYTES, expired, too_large, with_problem};
use crate::forge::size_limit::{SizeLimit, TooMuchEvidence};
use crate::forge::{EvidenceRules, Pipeline};
use crate::gate::folder;
use crate::results::{Attempt, Part, Recorded};

/// The artifacts of a job that `test-jobs` does not name are searched up to this size. Larger ones are mostly builds.
const MAX_UNLISTED_BYTES: u64 = 32 << 20;

pub struct Collector<'a> {
    pub client: &'a Client,
    pub run: &'a Pipeline,
    pub rules: EvidenceRules<'a>,
}

/// What one try's artifacts gave.
struct Found<'a> {
    job: &'a Job,
    parts: Vec<Part>,
    is_gone: bool,
}

impl Collector<'_> {
    /// One job can be retried after another's retry was recorded, so an attempt is numbered as it comes. Each part
    /// has the number of its own job's try.
    pub async fn attempts(&self, jobs: &Jobs, recorded: &Recorded) -> Result<Vec<Attempt>> {
        let is_new = |job: &&Job| job.has_ended() && !job.is_trigger && !recorded.jobs.contains(&job.id);
        let new = jobs.tries.iter().filter(is_new).collect_vec();
        let mut numbers = recorded.attempts.iter().max().map_or(1, |last| last + 1)..;
        let mut attempt = |jobs: Vec<&Job>, parts| Attempt {
            number: numbers.next().unwrap_or(u32::MAX),
            ended: jobs.iter().filter_map(|job| job.finished_at).max().unwrap_or(self.run.info.at),
            jobs: jobs.iter().map(|job| job.id).collect(),
            parts,
        };
        let found = match self.read_all(&new).await {
            Err(error) if error.is::<TooMuchEvidence>() => {
                return Ok(vec![attempt(new, vec![self.rules.permanent_problem(jobs.attempt(), &error.to_string())])]);
            }
            found => found?,
        };
        let with_tests: HashSet<_> =
            found.iter().filter(|it| !it.parts.is_empty()).map(|it| it.job.defined_as()).collect();
        let owes = |job: &Job| job.is_listed(self.rules.config) || with_tests.contains(job.defined_as());
        // A job that shows no sign of tests is left unread, as a later try may show that it had some.
        let read = found.into_iter().filter(|it| owes(it.job) || it.job.succeeded() && it.job.archive_size().is_some());
        let mut attempts = Vec::new();
        for (_, alike) in read.into_group_map_by(|it| it.job.attempt).into_iter().sorted_by_key(|group| group.0) {
            let jobs = alike.iter().map(|it| it.job).collect();
            attempts.push(attempt(
                jobs,
                alike.into_iter().filter(|it| owes(it.job)).flat_map(|it| self.accounted(it)).collect(),
            ));
        }
        attempts.extend((attempts.is_empty() && recorded.attempts.is_empty()).then(|| attempt(Vec::new(), Vec::new())));
        Ok(attempts)
    }

    async fn read_all<'j>(&self, jobs: &[&'j Job]) -> Result<Vec<Found<'j>>> {
        let (mut all, mut size_limit) = (Vec::new(), SizeLimit::default());
        for job in jobs {
            let found = self.read(job).await?;
            found.parts.iter().try_for_each(|part| size_limit.add(part))?;
            all.push(found);
        }
        Ok(all)
    }

    /// A job has one archive for all that it keeps, so only the records in that are read.
    async fn read<'j>(&self, job: &'j Job) -> Result<Found<'j>> {
        let (is_listed, origin) = (job.is_listed(self.rules.config), format!("the artifacts of job {}", job.id));
        let Some(size) = job.archive_size().filter(|&size| is_listed || size <= MAX_UNLISTED_BYTES) else {
            return Ok(Found { job, parts: Vec::new(), is_gone: job.lost_its_artifacts() });
        };
        let route = format!("jobs/{}/artifacts", job.id);
        let download = Download::of(size, self.client.rest.download(&route, MAX_ARTIFACT_BYTES)).await?;
        let executions = match &download {
            Download::Bytes(bytes) => folder::read_records(&origin, bytes),
            Download::TooLarge => too_large(&origin),
            Download::Gone => Vec::new(),
        };
        let parts =
            executions.into_iter().map(|it| self.rules.part(it, job.attempt, &job.name, &job.tag_list)).collect();
        Ok(Found { job, parts, is_gone: matches!(download, Download::Gone) })
    }

    /// A test job's parts, and a problem where those do not account for how it ended.
    fn accounted(&self, Found { job, parts, is_gone }: Found) -> Vec<Part> {
        let part = |execution| self.rules.part(execution, job.attempt, &job.name, &job.tag_list);
        if is_gone && job.failed() {
            return vec![self.rules.lost(job.attempt, &job.name)];
        } else if is_gone {
            return expired(&format!("job {}", job.id)).into_iter().map(part).collect();
        }
        let end = JobEnd {
            name: &job.name,
            at: job.finished_at.unwrap_or(self.run.info.at),
            succeeded: job.succeeded(),
            was_cut_short: job.was_cut_short(),
            duty: Some(format!("it has to keep {} among its artifacts, with `when: always`", folder::DEFAULT_PATH)),
            // A script ends with its first command that fails.
            fails_beside_tests: &|passes_gate| passes_gate,
        };
        let problem = self.rules.unaccounted(&end, &parts);
        parts.into_iter().chain(problem.map(|problem| part(with_problem(problem)))).collect()
    }
}
