//! What a day leads to: reminders to the owners of entries, releases, and the weekly digest.

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::civil::Date;

use super::Effect;
use super::issues::incident_marker;
use super::list::{ListChange, change_key};
use crate::calendar::days_after;
use crate::forge::marker::Marker;
use crate::quarantine::health::{Health, TrackRecord, Trend};
use crate::quarantine::{Entry, List};
use crate::tracker::Issue;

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

/// One alert, for all the entries of a ticket that it holds for.
#[derive(Debug, Clone, PartialEq)]
pub struct Alert {
    pub kind: EntryAlert,
    pub entries: Vec<Entry>,
    pub issue: Option<Issue>,
}

/// `issues` has those that the entries' tickets name, by ticket.
pub fn alerts(list: &List, record: &TrackRecord, issues: &BTreeMap<&str, Issue>, today: Date) -> Vec<Alert> {
    let kinds = |entry: &Entry| {
        if matches!(record.health(entry), Some(Health { trend: Trend::Recovering, .. })) {
            return vec![EntryAlert::Recovered];
        }
        let kinds = [
            record.broken_since(entry).map(|run| EntryAlert::Broken(run.commit.clone())),
            issues.get(entry.ticket.as_str()).is_some_and(|issue| !issue.is_open()).then_some(EntryAlert::TicketClosed),
            (entry.expires <= days_after(today, REMINDER_DAYS)).then_some(EntryAlert::Expires(entry.expires)),
        ];
        kinds.into_iter().flatten().collect()
    };
    let found = list
        .entries()
        .iter()
        .flat_map(|entry| kinds(entry).into_iter().map(|kind| ((kind, entry.ticket.as_str()), entry.clone())));
    let alerts = found.into_group_map().into_iter().map(|((kind, ticket), entries)| Alert {
        kind,
        entries,
        issue: issues.get(ticket).cloned(),
    });
    alerts.sorted_by_key(|alert| (alert.kind.clone(), alert.entries[0].line)).collect()
}

/// `had_runs` says whether any was recorded in the digest's week.
pub fn plan(alerts: &[Alert], digest: &str, had_runs: bool, observing: bool) -> Vec<Effect> {
    if observing {
        return Vec::new();
    }
    let recovered =
        alerts.iter().filter(|alert| alert.kind == EntryAlert::Recovered).flat_map(|alert| alert.entries.clone());
    // With nothing to release, this still moves a waiting pull request onto the latest list.
    let release = Effect::ChangeList(ListChange::Release(recovered.collect()));
    let may_open = had_runs || alerts.iter().any(|alert| alert.issue.is_none());
    let digest = Effect::KeepDigest { body: Marker::Digest.with(digest), may_open };
    [release].into_iter().chain(alerts.iter().filter_map(reminder)).chain([digest]).collect()
}

fn reminder(alert: &Alert) -> Option<Effect> {
    let (issue, first) = (alert.issue.as_ref()?, alert.entries.first()?);
    let owners =
        incident_marker(issue).filter(|_| issue.assignees.is_empty()).map_or(&issue.assignees, |marker| &marker.owners);
    let about = match &alert.kind {
        // A streak's first commit moves on once it is older than the window.
        EntryAlert::Broken(_) => format!("broken until {}", first.expires),
        EntryAlert::Recovered => format!("recovered {}", change_key('-', first)),
        EntryAlert::TicketClosed => format!("closed {}", issue.closed_at.unwrap_or_default()),
        EntryAlert::Expires(date) => format!("expires {date}"),
    };
    Some(Effect::Remind { issue: issue.id.clone(), about, owners: owners.clone(), alert: Box::new(alert.clone()) })
}
