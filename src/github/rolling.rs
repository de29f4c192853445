//! The one pull request in which changes to the quarantine list wait for a person.
//!
//! Its branch is always a single commit on top of the default branch. What is pending is carried over by entry, not by
//! line, so edits to the list on either side never conflict.

use anyhow::{Context, Result};
use itertools::Itertools;
use jiff::SignedDuration;
use jiff::civil::Date;
use serde_json::json;
use xxhash_rust::xxh3::xxh3_64;

use super::api::{NewPull, Pull};
use super::marker::Marker;
use super::settings::list_at;
use super::{Visit, refusal, words};
use crate::exec::git::{Edits, PushRejected};
use crate::quarantine::{self, Entry, List};

const BRANCH: &str = "flakeward/quarantine";
const TITLE: &str = "Update the quarantine list";

/// For this long after a person closes the pull request, what was in it is not proposed again.
const DECLINED_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Proposed {
    /// In this pull request; 0 in a dry run.
    In(u32),
    /// The list needs no change.
    Nothing,
    /// The repository does not let the token push the branch, or open the pull request.
    Forbidden,
}

pub struct Rolling {
    base_commit: String,
    base: List,
    tip: Option<String>,
    open: Option<Pull>,
    /// The list as it will be once the pull request is merged.
    pub pending: List,
    declined: Vec<String>,
}

/// Names an addition (`+`) or a removal (`-`), whatever its ticket and date.
pub fn change_key(sign: char, entry: &Entry) -> String {
    format!("{sign}{:08x}", xxh3_64(format!("{}|{}", entry.test, entry.failures).as_bytes()) >> 32)
}

/// The entries of `list` that `other` lacks.
fn only_in<'a>(list: &'a List, other: &List) -> Vec<&'a Entry> {
    let others = other.entries().iter().map(Entry::to_string).collect_vec();
    list.entries().iter().filter(|entry| !others.contains(&entry.to_string())).collect()
}

/// Adds `entry`. Where its failure is listed already, that line gains the cells and keeps its date.
pub fn with_entry(list: &List, entry: &Entry, today: Date) -> List {
    let is_alike = |other: &&Entry| (&other.test, &other.failures) == (&entry.test, &entry.failures);
    match list.entries().iter().filter(is_alike).max_by_key(|other| other.expires) {
        None => list.with(entry),
        Some(old) if old.has_expired(today) => list.without(&[old.line]).with(entry),
        Some(old) if old.holds_in("") || entry.cells.iter().all(|cell| old.cells.contains(cell)) => list.clone(),
        Some(old) => {
            let cells =
                old.cells.iter().filter(|_| !entry.holds_in("")).chain(&entry.cells).unique().cloned().collect();
            list.without(&[old.line]).with(&Entry { cells, ..old.clone() })
        }
    }
}

impl Visit<'_> {
    pub(super) async fn rolling(&self) -> Result<Rolling> {
        let default = &self.repository.default_branch;
        let base_commit = self.git.fetch_branch(default).await?.with_context(|| format!("there is no {default}"))?;
        let (base, tip) = (list_at(&self.git, &base_commit).await?, self.git.fetch_branch(BRANCH).await?);
        let mut pulls = self.client.pulls_from(self.client.owner(), BRANCH).await?;
        pulls.retain(|pull| pull.head.repo.as_ref().is_some_and(|source| source.id == self.repository.id));

        let was_declined = |pull: &&Pull| {
            pull.merged_at.is_none() && pull.closed_at.is_some_and(|at| self.now.duration_since(at) < DECLINED_FOR)
        };
        let changes = |pull: &Pull| match Marker::of(pull.body.as_deref()?)? {
            Marker::Proposals { changes } => Some(changes),
            _ => None,
        };
        let declined = pulls.iter().filter(was_declined).filter_map(changes).concat();
        let open = pulls.iter().find(|pull| pull.is_open()).cloned();
        let is_waiting = |tip: &&String| open.is_some() || pulls.iter().all(|pull| pull.head.sha != **tip);
        let pending = match tip.as_ref().filter(is_waiting) {
            Some(tip) => self.carry_over(&base, &base_commit, tip).await?,
            None => base.clone(),
        };
        Ok(Rolling { base_commit, base, tip, open, pending, declined })
    }

    async fn carry_over(&self, base: &List, base_commit: &str, tip: &str) -> Result<List> {
        let Some(fork_point) = self.client.compare(base_commit, tip).await?.merge_base() else {
            return Ok(base.clone());
        };
        self.git.fetch_commit(&fork_point).await?;
        let (before, after) = (list_at(&self.git, &fork_point).await?, list_at(&self.git, tip).await?);
        let removed = only_in(&before, &after).into_iter().map(Entry::to_string).collect_vec();
        let lines = base.entries().iter().filter(|entry| removed.contains(&entry.to_string())).map(|entry| entry.line);
        let added = only_in(&after, &before).into_iter().filter(|entry| !entry.has_expired(self.today()));
        Ok(added.fold(base.without(&lines.collect_vec()), |list, entry| with_entry(&list, entry, self.today())))
    }

    /// `change` is given the pending list and the keys of what people have declined, and gives the list to propose.
    pub(super) async fn propose(&self, change: impl Fn(List, &[String]) -> List + Sync) -> Result<Proposed> {
        let proposed = self.git.until_pushed(|| async {
            let Rolling { base_commit, base, tip, open, pending, declined } = self.rolling().await?;
            let list = change(pending.clone(), &declined);
            let (added, removed) = (only_in(&list, &base), only_in(&base, &list));
            let keys = |sign, entries: &[&Entry]| entries.iter().map(|entry| change_key(sign, entry)).collect_vec();
            let changes = [keys('+', &added), keys('-', &removed)].concat();
            let is_empty = changes.is_empty();
            let body = Marker::Proposals { changes }.with(&words::proposals(&added, &removed));
            if is_empty && tip.is_none() {
                return Ok(Proposed::Nothing);
            }
            if is_empty && let Some(pull) = &open {
                self.client.edit_pull(pull, json!({ "body": body, "state": "closed" })).await?;
            }
            // Every push starts the pull request's checks again, so there is none without news.
            let is_published = match &tip {
                Some(tip) => open.is_some() && list_at(&self.git, tip).await?.text() == list.text(),
                None => false,
            };
            if !is_published && (!is_empty || pending != base) {
                let edits = Edits::from([(quarantine::DEFAULT_PATH.into(), Some(list.text().into()))]);
                self.git.push(BRANCH, tip.as_deref(), Some(&base_commit), TITLE, &edits).await?;
            }
            if is_empty {
                return Ok(Proposed::Nothing);
            }
            let new = NewPull { branch: BRANCH, base: &self.repository.default_branch, title: TITLE, body: &body };
            Ok(Proposed::In(self.client.keep_pull(&new).await?.map_or(0, |pull| pull.number)))
        });
        match proposed.await {
            Err(error) if refusal(&error) == Some(403) || error.is::<PushRejected>() => {
                tracing::warn!("cannot propose a change to the quarantine list: {error:#}");
                Ok(Proposed::Forbidden)
            }
            proposed => proposed,
        }
    }
}
