//! The worker on GitHub: from a finished run to one check, one comment, and one issue an incident.
//!
//! It holds a write token while it reads what forks made. So it executes nothing that it fetches, takes its settings
//! from the base branch, and believes only the API about which commit and pull request a run belongs to. Every write
//! first looks for its own earlier result, which makes each entry point safe to repeat.

pub mod api;
mod artifacts;
mod bulk;
mod client;
pub mod codeowners;
mod command;
pub mod init;
mod jobs;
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

pub use client::{Client, Credentials, ForgeError, Timing, refusal};
pub use publish::Triaged;

use crate::calendar::utc_date;
use crate::exec::git::Remote;
use crate::store::Store;
use crate::verdict::{Classifier, Prompt};
use api::{Conclusion, Repository};
use journal::Journal;
use subject::Subject;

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
        let repository = self.client.repository().await?;
        let mut visit = match self.visit_to(repository.clone()).await {
            Ok(visit) => visit,
            Err(error) => {
                self.admit_fault(&repository, run).await;
                return Err(error);
            }
        };
        let triaged = visit.triage(run).await;
        // Someone who sees no check will press "Re-run all jobs", which puts the artifacts out of reach.
        if triaged.as_ref().is_err_and(|error| !matches!(error.downcast_ref(), Some(ForgeError::Down(_))))
            && let Err(error) = visit.journal.save(&format!("Record run {run}")).await
        {
            tracing::warn!("cannot keep the run's evidence either: {error:#}");
        }
        if triaged.is_err() && !visit.has_checked {
            self.admit_fault(&repository, run).await;
        }
        triaged
    }

    /// Tries, briefly, to say on the commit that the run was not judged. An earlier success would otherwise stand.
    async fn admit_fault(&self, repository: &Repository, run: u64) {
        let admit = async {
            let subject = Subject::find(&self.client, repository, run).await?;
            if !subject.run.is_finished() {
                return Ok(());
            }
            let observing = settings::observes(&self.client, repository, &subject.info.base).await.unwrap_or(false);
            let conclusion = if observing { Conclusion::Neutral } else { Conclusion::Failure };
            self.client.publish_check(&subject.check(conclusion, words::NOT_JUDGED, &words::not_judged(run))).await
        };
        let admitted = tokio::time::timeout(self.client.pace().timeout * 2, admit).await;
        if let Err(error) = admitted.unwrap_or_else(|late| Err(late.into())) {
            tracing::warn!("cannot mark the run as not judged either: {error:#}");
        }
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
        self.visit_to(self.client.repository().await?).await
    }

    async fn visit_to(&self, repository: Repository) -> Result<Visit<'_>> {
        let client = &self.client;
        let journal = match &self.store {
            Some(store) => Journal::in_store(store.clone()),
            None => Journal::on_branch(client, &repository, None).await?,
        };
        let (git, now) = (client.git(&repository.clone_url).await?, self.at.unwrap_or_else(Timestamp::now));
        Ok(Visit { client, classifier: &*self.classifier, repository, git, journal, now, has_checked: false })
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
    repository: Repository,
    git: Remote,
    journal: Journal,
    now: Timestamp,
    /// Whether the verdict is on the commit, so that a later fault need not be.
    has_checked: bool,
}

impl Visit<'_> {
    fn today(&self) -> Date {
        utc_date(self.now)
    }
}
