//! The flags that say which run this is. Each has a default, from the CI's variables or from git.

use std::path::Path;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

use crate::ci;
use crate::exec::git::working_copy::{self, branch_name};
use crate::results::{RunInfo, Slot};
use crate::text::short_commit;

#[derive(clap::Args)]
#[command(next_help_heading = "Run (defaults come from the CI, or from git)")]
pub struct RunArgs {
    /// The pipeline run's id; outside CI, a hash of the reports
    #[arg(long, value_name = "ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub run: Option<String>,
    /// The commit that was tested
    #[arg(long, value_name = "SHA")]
    pub commit: Option<String>,
    /// Its branch
    #[arg(long)]
    pub branch: Option<String>,
    /// The branch that changes merge into
    #[arg(long, value_name = "BRANCH", env = "FLAKEWARD_BASE")]
    pub base: Option<String>,
    /// Its pull request, which makes its pushes and merge-queue runs one change
    #[arg(long, value_name = "NUMBER")]
    pub pull_request: Option<u32>,
    #[command(flatten)]
    pub at: Now,
}

#[derive(clap::Args)]
pub struct Now {
    /// "Now" for every time window, such as 2027-01-14T09:30:00Z
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    at: Option<Timestamp>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Place in the run")]
pub struct SlotArgs {
    /// The leg of the build matrix; its shards share it
    #[arg(long, env = "FLAKEWARD_CELL")]
    pub cell: Option<String>,
    /// Which try of the run this is, from 1
    #[arg(long, value_name = "N")]
    pub attempt: Option<u32>,
    /// The job's name, different for each shard; lets a later attempt clear this job's problems
    #[arg(long, env = "FLAKEWARD_JOB")]
    pub job: Option<String>,
    /// The machine's label, shown in evidence
    #[arg(long, value_name = "LABEL")]
    pub runner_label: Option<String>,
}

impl Now {
    pub fn get(&self) -> Timestamp {
        self.at.unwrap_or_else(Timestamp::now)
    }
}

/// A time with no offset, or a bare date, is in UTC like everything else in flakeward.
pub fn parse_time(text: &str) -> Result<Timestamp, String> {
    let text = text.trim();
    let in_utc = |_| text.parse::<DateTime>().and_then(|time| Offset::UTC.to_timestamp(time));
    text.parse().or_else(in_utc).map_err(|_| "write it as 2027-01-14T09:30:00Z or 2027-01-14".into())
}

impl RunArgs {
    /// `content_id` is asked only when nothing else names the run.
    pub fn info(&self, repo: &Path, content_id: impl FnOnce() -> String) -> RunInfo {
        let job = ci::job();
        let commit = self.commit.clone().or(job.commit).or_else(|| working_copy::commit(repo)).unwrap_or_default();
        let base = self.base.clone().or(job.base).or_else(|| working_copy::default_branch(repo));
        let base = base.map_or("main".into(), |base| branch_name(&base));
        let is_the_cis_branch = self.branch.is_none() || self.branch == job.branch;
        // A detached checkout is a change of its own, never the base. With no git at all there is only the base.
        let detached = || working_copy::commit(repo).map(|_| format!("detached-{}", short_commit(&commit)));
        let branch = self.branch.clone().or(job.branch).or_else(|| working_copy::branch(repo)).or_else(detached);
        let queued = || Some(ci::github::merge_queue_entry(branch.as_deref()?)?.1);
        RunInfo {
            id: self.run.clone().or(job.run).unwrap_or_else(content_id),
            at: self.at.get(),
            pull_request: self.pull_request.or(job.pull_request.filter(|_| is_the_cis_branch)).or_else(queued),
            branch: branch.map_or(base.clone(), |branch| branch_name(&branch)),
            commit,
            base,
        }
    }
}

impl SlotArgs {
    pub fn slot(&self) -> Slot {
        let job = ci::job();
        Slot {
            cell: self.cell.as_deref().unwrap_or_default().trim().into(),
            attempt: self.attempt.or(job.attempt).unwrap_or(1),
            retry: 0,
            job: self.job.clone().or(job.name).unwrap_or_default(),
            runner: self.runner_label.clone().or(job.runner).unwrap_or_default(),
        }
    }
}
