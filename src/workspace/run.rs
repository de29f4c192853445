//! Which run this is: what the user said, else what the CI does, else what git does.

use std::path::Path;

use jiff::Timestamp;

use crate::ci::{self, Job};
use crate::exec::git::working_copy::{self, branch_name};
use crate::results::{RunInfo, Slot};
use crate::text::short_commit;

#[derive(Debug, Clone)]
pub struct GivenRun {
    /// In place of what the CI says of its job.
    pub job: Job,
    pub at: Option<Timestamp>,
}

impl GivenRun {
    /// `content_id` is asked only when nothing else names the run.
    pub fn info(&self, repo: &Path, content_id: impl FnOnce() -> String) -> RunInfo {
        let (given, job) = (self.job.clone(), ci::job());
        let commit = given.commit.or(job.commit).or_else(|| working_copy::commit(repo)).unwrap_or_default();
        let base = given.base.or(job.base).or_else(ci::default_branch).or_else(|| working_copy::default_branch(repo));
        let base = base.map_or("main".into(), |base| branch_name(&base));
        let is_the_cis_branch = given.branch.is_none() || given.branch == job.branch;
        // A detached checkout is a change of its own, never the base. With no git at all there is only the base.
        let detached = || working_copy::commit(repo).map(|_| format!("detached-{}", short_commit(&commit)));
        let branch = given.branch.or(job.branch).or_else(|| working_copy::branch(repo)).or_else(detached);
        let queued = || Some(ci::github::merge_queue_entry(branch.as_deref()?)?.1);
        RunInfo {
            id: given.run.or(job.run).unwrap_or_else(content_id),
            at: self.at.unwrap_or_else(Timestamp::now),
            pull_request: given.pull_request.or(job.pull_request.filter(|_| is_the_cis_branch)).or_else(queued),
            branch: branch.map_or(base.clone(), |branch| branch_name(&branch)),
            commit,
            base,
        }
    }
}

pub fn slot(cell: &str, given: Job) -> Slot {
    let job = ci::job();
    Slot {
        cell: cell.trim().into(),
        attempt: given.attempt.or(job.attempt).unwrap_or(1),
        retry: 0,
        job: given.name.or(job.name).unwrap_or_default(),
        runner: given.runner.or(job.runner).unwrap_or_default(),
    }
}
