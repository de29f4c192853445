//! One issue an incident: which incidents get one, and how it is kept.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use jiff::SignedDuration;

use super::api::{Issue, NewIssue};
use super::judge::{Hearing, proposed_entries};
use super::marker::{Concern, IncidentMarker, Marker};
use super::rolling::{Proposed, change_key, with_entry};
use super::{Visit, codeowners, refusal, words};
use crate::incident::IncidentId;
use crate::judgement::{Incident, JudgedFailure, Judgement};
use crate::policy::{Action, Rule};
use crate::quarantine::Entry;

const MAX_FINGERPRINTS: usize = 50;
/// One run touches at most so many issues, the most urgent.
const MAX_ISSUES: usize = 10;

/// What was done about a run, for its comment to tell.
#[derive(Default)]
pub struct Filed {
    pub issues: BTreeMap<IncidentId, u32>,
    /// The incidents that were due an issue when the day's cap had been reached.
    pub over_the_cap: usize,
    /// The code owners who are asked in the comment, as the question concerns this change alone.
    pub asked: Vec<String>,
    pub proposed: Option<Proposed>,
    pub rerun: bool,
}

/// What only one change has shown is for that change to deal with, and gets no issue. Nor does the base branch's
/// first failure, which may yet prove to be a flake.
fn concern(failure: &JudgedFailure, on_base: bool) -> Option<Concern> {
    let is_shared = on_base || failure.seen_outside_change;
    match failure.rule {
        Rule::ProductBug if is_shared => Some(Concern::Bug),
        Rule::NoProof if failure.broken_since.is_some() => Some(Concern::Broken),
        Rule::Flake => Some(Concern::Flake),
        Rule::Expired => Some(Concern::Question),
        _ if failure.action == Action::Ask && is_shared => Some(Concern::Question),
        _ => None,
    }
}

pub fn is_about(marker: &IncidentMarker, incident: &Incident) -> bool {
    let is_named = |failure: &JudgedFailure| marker.fingerprints.iter().any(|it| it == failure.fingerprint.as_str());
    marker.incident == incident.id.as_str() || incident.failures.iter().any(is_named)
}

pub fn issue_about<'a>(own: &'a [(Marker, Issue)], incident: &Incident) -> Option<(&'a IncidentMarker, &'a Issue)> {
    own.iter().find_map(|(marker, issue)| match marker {
        Marker::Incident(marker) if is_about(marker, incident) => Some((marker, issue)),
        _ => None,
    })
}

impl Visit<'_> {
    /// A fork's run files nothing: its author would be writing the issue.
    pub(super) async fn file_incidents(
        &self,
        hearing: &Hearing,
        judgement: &Judgement,
        filed: &mut Filed,
    ) -> Result<()> {
        let (info, config) = (&hearing.subject.info, &hearing.settings.config);
        if config.observe || !info.is_trusted() {
            return Ok(());
        }
        let mut due = Vec::new();
        for incident in judgement.incidents() {
            match incident.failures.iter().filter_map(|failure| concern(failure, info.is_on_base())).min() {
                // A known failure has its ticket already.
                Some(concern) if incident.ticket.is_none() || concern == Concern::Flake => {
                    due.push((concern, incident))
                }
                None if filed.asked.is_empty() && incident.failures.iter().any(|it| it.action == Action::Ask) => {
                    filed.asked = hearing.owners(&incident.failures);
                }
                _ => {}
            }
        }
        filed.asked.retain(|_| hearing.subject.pull.as_ref().is_some_and(|pull| !pull.draft));
        if due.is_empty() {
            return Ok(());
        }

        let own = self.client.own_issues().await?;
        let is_recent = |(marker, issue): &&(Marker, Issue)| {
            *marker != Marker::Digest && self.now.duration_since(issue.created_at) < SignedDuration::from_hours(24)
        };
        let mut allowance = config.github.new_issues_a_day.saturating_sub(own.iter().filter(is_recent).count());
        let mut entries = Vec::new();
        for (concern, incident) in due.into_iter().sorted_by_key(|(concern, _)| *concern).take(MAX_ISSUES) {
            let existing = issue_about(&own, incident);
            if existing.is_none() {
                let Some(left) = allowance.checked_sub(1) else {
                    filed.over_the_cap += 1;
                    continue;
                };
                allowance = left;
            }
            let Some(number) = self.keep_issue(hearing, incident, concern, existing).await? else { continue };
            filed.issues.insert(incident.id.clone(), number);
            let flakes = incident.failures.iter().filter(|failure| failure.rule == Rule::Flake);
            entries.extend(proposed_entries(flakes, &format!("#{number}")));
        }
        if !entries.is_empty() && info.base == self.repository.default_branch {
            filed.proposed = Some(self.propose_entries(&entries, Some(config.github.most_quarantined)).await?);
        }
        Ok(())
    }

    /// Opens the incident's issue or brings it up to date. Gives its number if it is then open; 0 in a dry run.
    pub(super) async fn keep_issue(
        &self,
        hearing: &Hearing,
        incident: &Incident,
        concern: Concern,
        existing: Option<(&IncidentMarker, &Issue)>,
    ) -> Result<Option<u32>> {
        let (run, info) = (&hearing.subject.run, &hearing.subject.info);
        let earlier = existing.map(|(marker, _)| marker);
        let fingerprints = incident.failures.iter().map(|failure| failure.fingerprint.to_string());
        let fingerprints = earlier.iter().flat_map(|it| it.fingerprints.clone()).chain(fingerprints).unique();
        let marker = IncidentMarker {
            incident: earlier.map_or_else(|| incident.id.to_string(), |it| it.incident.clone()),
            fingerprints: fingerprints.take(MAX_FINGERPRINTS).collect(),
            run: run.id,
            owners: hearing.owners(&incident.failures),
            told: earlier.iter().flat_map(|it| it.told.clone()).chain([concern]).unique().collect(),
        };
        let evidence = match incident.failures.first() {
            Some(failure) => hearing.evidence(&self.journal.store, failure).await?,
            None => Default::default(),
        };
        let ask = words::issue::ask(concern, hearing, incident, &marker.owners, &self.repository);
        let assignees = codeowners::people(&marker.owners);
        let body = Marker::Incident(marker).with(&words::issue::body(&ask, hearing, incident, &evidence));

        let Some((earlier, issue)) = existing else {
            let new = NewIssue { title: words::issue::title(concern, incident, &info.base), body, assignees };
            let is_it = |marker: &Marker| matches!(marker, Marker::Incident(marker) if is_about(marker, incident));
            return match self.client.open_issue(&new, is_it).await {
                Err(error) if refusal(&error) == Some(410) => {
                    tracing::warn!("issues are turned off in this repository, so none was opened");
                    Ok(None)
                }
                opened => Ok(Some(opened?.map_or(0, |issue| issue.number))),
            };
        };
        if !issue.is_open() {
            // A branch that was cut before the fix still has the bug.
            let is_telling = info.is_on_base() || matches!(concern, Concern::Flake | Concern::Question);
            let recurred = is_telling && issue.closed_at.filter(|&closed| closed < run.created_at).is_some();
            if !recurred || issue.was_dismissed() {
                return Ok(None);
            }
            let about = format!("back after {}", issue.closed_at.unwrap_or_default());
            self.notice(issue.number, about, &words::issue::recurred(&ask, run)).await?;
            self.client.rewrite_issue(issue, &body).await?;
            self.client.reopen_issue(issue).await?;
        } else if run.id >= earlier.run {
            if !earlier.told.contains(&concern) {
                self.notice(issue.number, concern.to_string(), &ask).await?;
            }
            self.client.rewrite_issue(issue, &body).await?;
        }
        Ok(Some(issue.number))
    }

    /// Puts entries in the rolling pull request, or failing that in their issues. With a `cap` they are automatic, and
    /// stop at that many entries in all, or where a person has declined them.
    pub(super) async fn propose_entries(&self, entries: &[Entry], cap: Option<usize>) -> Result<Proposed> {
        let proposed = self
            .propose(|mut list, declined| {
                for entry in entries {
                    let added = with_entry(&list, entry, self.today());
                    let fits = |cap| added.entries().len() <= list.entries().len().max(cap);
                    if cap.is_none_or(|cap| fits(cap) && !declined.contains(&change_key('+', entry))) {
                        list = added;
                    }
                }
                list
            })
            .await?;
        if proposed == Proposed::Forbidden {
            for alike in entries.chunk_by(|a, b| a.ticket == b.ticket) {
                let Ok(issue) = alike[0].ticket.trim_start_matches('#').parse() else { continue };
                let about = format!("line {}", change_key('+', &alike[0]));
                self.notice(issue, about, &words::issue::lines_to_paste(alike)).await?;
            }
        }
        Ok(proposed)
    }

    pub(super) async fn notice(&self, issue: u32, about: String, text: &str) -> Result<()> {
        self.client.comment_once(issue, &Marker::Notice { about }, text).await
    }
}
