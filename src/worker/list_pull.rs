//! The one pull request in which changes to the quarantine list wait for a person.
//!
//! Its branch is always a single commit on top of the default branch.

use anyhow::{Context as _, Result};
use itertools::Itertools;
use jiff::SignedDuration;

use super::context::Context;
use super::messages;
use super::plan::Proposed;
use super::plan::list::{ListChange, change_key, only_in, rebased};
use super::settings::list_at;
use crate::exec::git::{Edits, PushRejected};
use crate::forge::marker::Marker;
use crate::forge::{NewPull, PullRequest};
use crate::http::refusal;
use crate::quarantine::{self, Entry, List};

const TITLE: &str = "Update the quarantine list";

/// For this long after a person closes the pull request, what was in it is not proposed again.
const DECLINED_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);

pub struct ListPull {
    branch: String,
    base_commit: String,
    base: List,
    tip: Option<String>,
    open: Option<PullRequest>,
    /// The list as it will be once the pull request is merged.
    pub pending: List,
    declined: Vec<String>,
}

impl Context<'_> {
    pub async fn list_pull(&self) -> Result<ListPull> {
        let default = &self.repository.default_branch;
        let base_commit = self.git.fetch_branch(default).await?.with_context(|| format!("there is no {default}"))?;
        let branch = self.git.own_branch("quarantine").await?;
        let (base, tip) = (list_at(&self.git, &base_commit).await?, self.git.fetch_branch(&branch).await?);
        let pulls = self.forge.pulls_from(&self.repository, &branch).await?;

        let was_declined = |pull: &&PullRequest| {
            !pull.is_merged && pull.closed_at.is_some_and(|at| self.now.duration_since(at) < DECLINED_FOR)
        };
        let changes = |pull: &PullRequest| match Marker::of(&pull.body)? {
            Marker::Proposals { changes } => Some(changes),
            _ => None,
        };
        let declined = pulls.iter().filter(was_declined).filter_map(changes).concat();
        let open = pulls.iter().find(|pull| pull.is_open).cloned();
        let is_waiting = |tip: &&String| open.is_some() || pulls.iter().all(|pull| pull.head != **tip);
        let pending = match tip.as_ref().filter(is_waiting) {
            Some(tip) => self.carry_over(&base, &base_commit, tip).await?,
            None => base.clone(),
        };
        Ok(ListPull { branch, base_commit, base, tip, open, pending, declined })
    }

    async fn carry_over(&self, base: &List, base_commit: &str, tip: &str) -> Result<List> {
        let Some(fork_point) = self.forge.merge_base(base_commit, tip).await? else {
            return Ok(base.clone());
        };
        self.git.fetch_commit(&fork_point).await?;
        let (before, after) = (list_at(&self.git, &fork_point).await?, list_at(&self.git, tip).await?);
        Ok(rebased(base, &before, &after, self.today()))
    }

    pub async fn propose(&self, change: &ListChange) -> Result<Proposed> {
        let proposed = self.git.until_pushed(|| async {
            let ListPull { branch, base_commit, base, tip, open, pending, declined } = self.list_pull().await?;
            let list = change.applied_to(&pending, &declined, self.today());
            let (added, removed) = (only_in(&list, &base), only_in(&base, &list));
            let keys = |sign, entries: &[&Entry]| entries.iter().map(|entry| change_key(sign, entry)).collect_vec();
            let changes = [keys('+', &added), keys('-', &removed)].concat();
            let is_empty = changes.is_empty();
            let body = Marker::Proposals { changes }.with(&messages::proposals(
                &added,
                &removed,
                self.repository.site.conventions(),
            ));
            if is_empty && tip.is_none() {
                return Ok(Proposed::Nothing);
            }
            if is_empty && let Some(pull) = &open {
                self.forge.close_pull(pull.number, &body).await?;
            }
            // Every push starts the pull request's checks again, so there is none without news.
            let is_published = match &tip {
                Some(tip) => open.is_some() && list_at(&self.git, tip).await?.text() == list.text(),
                None => false,
            };
            if !is_published && (!is_empty || pending != base) {
                let edits = Edits::from([(quarantine::DEFAULT_PATH.into(), Some(list.text().into()))]);
                self.git.push(&branch, tip.as_deref(), Some(&base_commit), TITLE, &edits).await?;
            }
            if is_empty {
                return Ok(Proposed::Nothing);
            }
            let new = NewPull { branch: &branch, base: &self.repository.default_branch, title: TITLE, body: &body };
            Ok(Proposed::In(self.repository.site.pull(self.forge.keep_pull(&new).await?)))
        });
        match proposed.await {
            Err(error) if refusal(&error) == Some(403) || error.is::<PushRejected>() => {
                tracing::warn!("cannot propose a change to the quarantine list: {error:#}");
                Ok(Proposed::Forbidden(messages::issue::forbidden(self.repository.site.conventions())))
            }
            proposed => proposed,
        }
    }
}
