//! Which run this is: what the user said, else what the CI does, else what git does.

use std::path::Path;

use jiff::Timestamp;

use crate::ci::{self, Job};
use crate::evidence::source::Repository;
use crate::exec::git::working_copy::{self, branch_name};
use crate::project::has_edits;
use crate::results::{Lineage, RunInfo, Slot};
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
        let cis_commit = job.commit.as_ref().filter(|_| given.commit.is_none() && given.branch.is_none());
        let is_elsewhere =
            cis_commit.is_some_and(|named| working_copy::commit(repo).is_some_and(|head| !head.starts_with(named)));
        let commit = given.commit.or(job.commit).or_else(|| working_copy::commit(repo)).unwrap_or_default();
        let base = given.base.or(job.base).or_else(ci::default_branch).or_else(|| working_copy::default_branch(repo));
        let base = base.map_or("main".into(), |base| branch_name(&base));
        let is_the_cis_branch = given.branch.is_none() || given.branch == job.branch;
        let named = given.branch.or(job.branch).map(|branch| branch_name(&branch));
        let queued = named.as_deref().and_then(ci::github::merge_queue_entry).map(|(_, number)| number);
        let branch = named.unwrap_or_else(|| local_branch(repo, &commit, &base));
        // Whoever names the branch knows better than a guess, but not than a fork.
        let doubt = job.fork.filter(|_| is_the_cis_branch).or(job.guessed_under.filter(|_| self.job.branch.is_none()));
        // A job of the base branch may have checked out anything.
        let doubt = doubt.or((is_elsewhere && branch == base).then(|| "checkout".into()));
        RunInfo {
            id: given.run.or(job.run).unwrap_or_else(content_id),
            at: self.at.unwrap_or_else(Timestamp::now),
            pull_request: given.pull_request.or(job.pull_request.filter(|_| is_the_cis_branch)).or(queued),
            branch: doubt.filter(|_| !branch.contains(':')).map_or(branch.clone(), |doubt| format!("{doubt}:{branch}")),
            lineage: if commit.is_empty() { Lineage::default() } else { lineage(repo, &commit) },
            commit,
            base,
        }
    }

    /// The source that the run tested, unless the checkout may hold some other.
    pub fn source(&self, repo: &Path) -> Option<Repository> {
        let named = self.job.commit.as_ref().and_then(|commit| working_copy::resolve(repo, commit));
        match named {
            Some(commit) if Some(&commit) != working_copy::commit(repo).as_ref() => {
                Some(Repository::around(repo).at_commit(&commit))
            }
            None if ci::job().guessed_under.is_some() => None,
            _ => Some(Repository::around(repo)),
        }
    }
}

/// A detached checkout is a change of its own, and so are edits. With no git at all there is only the base.
fn local_branch(repo: &Path, commit: &str, base: &str) -> String {
    match working_copy::branch(repo) {
        Some(branch) if branch == base && has_edits(repo) => format!("edits-{}:{branch}", short_commit(commit)),
        Some(branch) => branch,
        None if working_copy::commit(repo).is_some() => format!("detached-{}", short_commit(commit)),
        None => base.into(),
    }
}

pub fn lineage(repo: &Path, commit: &str) -> Lineage {
    let commits = working_copy::latest_commits(repo, commit);
    let tree = commits.first().map_or("", |[_, tree, _]| tree);
    // A shallow clone lacks the push's other commits.
    let pushed = ci::github::pushed_commits(commit);
    let messages =
        commits.iter().map(|[id, _, message]| (id, message)).chain(pushed.iter().map(|(id, message)| (id, message)));
    Lineage::new(tree, messages.map(|(id, message)| (id.as_str(), message.as_str())))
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
