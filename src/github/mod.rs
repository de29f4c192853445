//! The worker on GitHub: from a finished run to one check, one comment, and one issue an incident.
//!
//! It holds a write token while it reads what forks made. So it executes nothing that it fetches, takes its settings
//! from the base branch, and believes only the API about which commit and pull request a run belongs to. Every write
//! first looks for its own earlier result, which makes each entry point safe to repeat.

pub mod api;
mod artifacts;
mod client;
pub mod codeowners;
mod command;
mod git;
pub mod init;
mod journal;
mod judge;
pub mod marker;
mod mending;
mod publish;
mod reply;
mod rolling;
mod settings;
mod stressed;
mod subject;
mod sync;
mod tickets;
mod words;

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use jiff::civil::Date;

pub use client::{Client, Credentials, Fault, Pace, refusal};
pub use publish::Triaged;

use crate::store::Store;
use crate::text::utc_date;
use crate::verdict::{Classifier, Prompt};
use git::Git;
use journal::Journal;

/// Makes the classifier once the base branch's prompt is known.
pub type ClassifierFor = dyn Fn(&Prompt) -> Classifier + Send + Sync;

pub struct Worker {
    pub client: Client,
    /// `None` keeps the history on the repository's data branch.
    pub store: Option<Store>,
    pub classifier: Box<ClassifierFor>,
    /// "Now", if it is not to be read from the clock.
    pub at: Option<Timestamp>,
}

impl Worker {
    /// Records every finished attempt of a workflow run, judges it and publishes the result.
    pub async fn triage(&self, run: u64) -> Result<Triaged> {
        let mut visit = self.visit().await?;
        let triaged = visit.triage(run).await;
        // Someone who sees no check will press "Re-run all jobs", which puts the artifacts out of reach.
        if triaged.as_ref().is_err_and(|error| !matches!(error.downcast_ref(), Some(Fault::Down(_))))
            && let Err(error) = visit.journal.save(&format!("Record run {run}")).await
        {
            tracing::warn!("cannot keep the run's evidence either: {error:#}");
        }
        triaged
    }

    /// Obeys a comment on an issue or a pull request. Gives the answer, if one was due.
    pub async fn reply(&self, comment: u64) -> Result<Option<String>> {
        reply::answer(self, comment).await
    }

    /// The daily round of the quarantine list, and the digest. Gives the digest.
    pub async fn sync(&self) -> Result<String> {
        self.visit().await?.sync().await
    }

    /// Rebuilds the data branch's history in `store`, and says how many attempts that held.
    pub async fn copy_history(&self, store: &Store) -> Result<usize> {
        let repository = self.client.repository().await?;
        let mut journal = Journal::on_branch(&self.client, &repository, Some(store.clone())).await?;
        journal.recall_since(Date::MIN, usize::MAX).await
    }

    /// Whether the run finishes an attempt after `attempt` within `patience`.
    pub async fn wait_for_rerun(&self, run: u64, attempt: u32, patience: Duration) -> Result<bool> {
        let poll = async {
            while self.client.run(run).await?.finished_attempts() <= attempt {
                tokio::time::sleep(self.client.pace().pause * 30).await;
            }
            Ok(true)
        };
        tokio::time::timeout(patience, poll).await.unwrap_or(Ok(false))
    }

    async fn visit(&self) -> Result<Visit<'_>> {
        let (client, repository) = (&self.client, self.client.repository().await?);
        let journal = match &self.store {
            Some(store) => Journal::in_store(store.clone()),
            None => Journal::on_branch(client, &repository, None).await?,
        };
        let (git, now) = (Git::connect(client, &repository.clone_url).await?, self.at.unwrap_or_else(Timestamp::now));
        Ok(Visit { client, classifier: &*self.classifier, repository, git, journal, now })
    }
}

/// Whether [`Worker::reply`] could have anything to say to this comment.
pub fn is_command(comment: &str) -> bool {
    command::Command::parse(comment).is_some()
}

/// What one call of the worker works with.
struct Visit<'a> {
    client: &'a Client,
    classifier: &'a ClassifierFor,
    repository: api::Repository,
    git: Git<'a>,
    journal: Journal<'a>,
    now: Timestamp,
}

impl Visit<'_> {
    fn today(&self) -> Date {
        utc_date(self.now)
    }
}

/// A server runs these on any of its threads.
const _: fn(&Worker) = |worker| {
    fn can_be_spawned(_: impl Send) {}
    can_be_spawned((worker.triage(0), worker.reply(0), worker.sync()));
};
