//! The flags that say which run this is. Each has a default, from the CI's variables or from git.

use jiff::Timestamp;

use crate::calendar::parse_time;
use crate::ci::Job;
use crate::results::Slot;
use crate::workspace::run::{GivenRun, slot};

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
    pub at: Option<Timestamp>,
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

impl RunArgs {
    pub fn get(self) -> GivenRun {
        let Self { run, commit, branch, base, pull_request, at } = self;
        GivenRun { job: Job { run, commit, branch, base, pull_request, ..Job::default() }, at: at.at }
    }
}

impl SlotArgs {
    pub fn get(self) -> Slot {
        let Self { cell, attempt, job, runner_label } = self;
        slot(&cell.unwrap_or_default(), Job { attempt, name: job, runner: runner_label, ..Job::default() })
    }
}
