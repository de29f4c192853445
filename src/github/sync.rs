//! The daily round: what each entry's owner should hear, and the weekly digest.

use anyhow::Result;
use itertools::Itertools;
use jiff::civil::Date;
use jiff::tz::Offset;

use super::api::{Issue, NewIssue, Repository};
use super::client::optional;
use super::marker::Marker;
use super::rolling::{Proposed, change_key};
use super::settings::Settings;
use super::{Visit, words};
use crate::calendar::days_after;
use crate::insight::monday;
use crate::quarantine::Entry;
use crate::quarantine::health::{Health, TrackRecord, Trend};
use crate::triage::{read_period, track_record};

const REMINDER_DAYS: i32 = 3;

/// Something about an entry that its owner should hear, once.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum EntryAlert {
    /// With the first commit of the streak.
    Broken(String),
    Recovered,
    TicketClosed,
    Expires(Date),
}

/// The issue that a ticket names, if it is one of this repository's.
pub fn issue_number(ticket: &str, repository: &Repository) -> Option<u32> {
    let linked = || ticket.strip_prefix(&repository.html_url)?.strip_prefix("/issues/");
    ticket.strip_prefix('#').or_else(linked)?.parse().ok()
}

impl Visit<'_> {
    pub(super) async fn sync(&mut self) -> Result<String> {
        let Settings { project, config, .. } = Settings::of_branch(&self.git, &self.repository.default_branch).await?;
        self.recall(&project.policy).await?;
        self.journal.keep_entries(&project.list, self.today());
        self.journal.save("Record the quarantine list").await?;

        let record = track_record(&self.journal.store, &project.list, self.now).await?;
        let mut found = Vec::new();
        for (ticket, entries) in project.list.entries().iter().into_group_map_by(|entry| &entry.ticket) {
            let issue = match issue_number(ticket, &self.repository) {
                Some(number) => optional(self.client.issue(number).await)?,
                None => None,
            };
            let findings = entries.into_iter().flat_map(|entry| {
                self.findings(entry, &record, issue.as_ref()).into_iter().map(move |finding| (finding, entry))
            });
            found.extend(
                findings.into_group_map().into_iter().map(|(finding, entries)| (finding, entries, issue.clone())),
            );
        }
        found.sort_by_key(|(finding, entries, _)| (finding.clone(), entries[0].line));

        let monday = monday(self.now);
        let [start, end] = [days_after(monday, -7), monday].map(|day| Offset::UTC.to_timestamp(day.into()));
        let period = start?..=end? - jiff::SignedDuration::from_millis(1);
        let week = read_period(&mut self.journal.store.read().await?, period, &project.known).await?;
        let attention = found.iter().map(|(finding, entries, _)| (finding, entries.as_slice())).collect_vec();
        let digest = words::digest::text(&week, &attention, &self.repository);
        if config.observe {
            return Ok(digest);
        }

        let recovered =
            found.iter().filter(|(finding, ..)| *finding == EntryAlert::Recovered).flat_map(|found| &found.1);
        let proposed = self.propose_release(&recovered.copied().collect_vec()).await?;
        for (finding, entries, issue) in &found {
            if let Some(issue) = issue {
                self.tell(issue, finding, entries, proposed).await?;
            }
        }
        self.keep_digest(&digest, !week.runs.is_empty() || found.iter().any(|(.., issue)| issue.is_none())).await?;
        Ok(digest)
    }

    fn findings(&self, entry: &Entry, record: &TrackRecord, ticket: Option<&Issue>) -> Vec<EntryAlert> {
        if matches!(record.health(entry), Some(Health { trend: Trend::Recovering, .. })) {
            return vec![EntryAlert::Recovered];
        }
        let findings = [
            record.broken_since(entry).map(|run| EntryAlert::Broken(run.commit.clone())),
            ticket.is_some_and(|issue| !issue.is_open()).then_some(EntryAlert::TicketClosed),
            (entry.expires <= days_after(self.today(), REMINDER_DAYS)).then_some(EntryAlert::Expires(entry.expires)),
        ];
        findings.into_iter().flatten().collect()
    }

    /// With nothing to release, this still moves a waiting pull request onto the latest list.
    async fn propose_release(&self, recovered: &[&Entry]) -> Result<Proposed> {
        let keys = recovered.iter().map(|entry| change_key('-', entry)).collect_vec();
        self.propose(|list, declined| {
            let is_due = |key: String| keys.contains(&key) && !declined.contains(&key);
            let due = list.entries().iter().filter(|entry| is_due(change_key('-', entry)));
            list.without(&due.map(|entry| entry.line).collect_vec())
        })
        .await
    }

    async fn tell(&self, issue: &Issue, finding: &EntryAlert, entries: &[&Entry], proposed: Proposed) -> Result<()> {
        let assigned = issue.assignees.iter().flatten().map(|user| format!("@{}", user.login)).collect_vec();
        let owners = match self.client.marker_of(issue).await? {
            Some(Marker::Incident(marker)) if assigned.is_empty() => marker.owners,
            _ => assigned,
        };
        let about = match finding {
            // A streak's first commit moves on once it is older than the window.
            EntryAlert::Broken(_) => format!("broken until {}", entries[0].expires),
            EntryAlert::Recovered => format!("recovered {}", change_key('-', entries[0])),
            EntryAlert::TicketClosed => format!("closed {}", issue.closed_at.unwrap_or_default()),
            EntryAlert::Expires(date) => format!("expires {date}"),
        };
        self.notice(issue.number, about, &words::digest::notice(finding, entries, &owners, proposed, &self.repository))
            .await
    }

    /// One issue, rewritten in place. Closing it silences nothing, since an edit notifies nobody.
    async fn keep_digest(&self, digest: &str, is_worth_opening: bool) -> Result<()> {
        let body = Marker::Digest.with(digest);
        match self.client.own_issues().await?.iter().find(|(marker, _)| *marker == Marker::Digest) {
            Some((_, issue)) => self.client.rewrite_issue(issue, &body).await,
            None if is_worth_opening => {
                let new = NewIssue { title: words::digest::TITLE.into(), body, assignees: Vec::new() };
                optional(self.client.open_issue(&new, |marker| *marker == Marker::Digest).await).map(drop)
            }
            None => Ok(()),
        }
    }
}
