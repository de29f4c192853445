//! What a team's chat hears of: news on the base branch, entries about to end, and the week.

use std::collections::BTreeMap;

use super::Applied;
use super::day::{Alert, EntryAlert};
use super::issues::incident_marker;
use super::list::change_key;
use super::run::RunFacts;
use crate::forge::{IssueId, Repository};
use crate::insight::{self, IncidentSummary, Period};
use crate::judgement::{Incident, JudgedFailure};
use crate::notify::{Audience, Item, News};
use crate::policy::Action;
use crate::tracker::Issue;
use crate::worker::messages::news as text;

/// Of the week's incidents, the most frequent so many are named.
const MAX_IN_DIGEST: usize = 20;

/// An incident is news the first time that the base branch has it, and again when it keeps that broken.
pub fn of_run(
    run: &RunFacts,
    applied: &Applied,
    owners: impl Fn(&Incident) -> Vec<String>,
    repository: &Repository,
) -> Option<News> {
    let item = |incident: &Incident| {
        let since = incident.failures.iter().find_map(|failure| failure.broken_since.as_deref());
        let is_routine =
            |it: &JudgedFailure| it.quarantined || it.action == Action::Ignore && incident.new != Some(true);
        let issue = applied.issues.get(&incident.id).and_then(|id| applied.urls.get_key_value(id));
        (!incident.failures.iter().all(is_routine)).then(|| Item {
            key: format!("incident {} {}", incident.id, since.unwrap_or_default()),
            audience: Audience::Owners(owners(incident)),
            line: text::incident(incident, since, issue, repository),
        })
    };
    let items = || run.judgement.incidents().iter().filter_map(item).collect();
    (run.pipeline.info.is_on_base() && !run.config.observe)
        .then(|| News { heading: text::run_heading(repository, run.pipeline), items: items() })
}

/// `urls` has the addresses of the alerts' issues.
pub fn of_entries(alerts: &[Alert], urls: &BTreeMap<IssueId, String>, repository: &Repository) -> News {
    let mut items = Vec::new();
    for Alert { kind, entries, issue } in alerts {
        let EntryAlert::Expires(date) = *kind else { continue };
        items.extend(entries.iter().map(|entry| Item {
            key: format!("ends {} {date}", change_key('-', entry)),
            audience: owners_of(issue.as_ref()),
            line: text::ending(entry, date, issue.as_ref().and_then(|issue| urls.get_key_value(&issue.id))),
        }));
    }
    News { heading: text::ending_heading(repository), items }
}

/// Every channel gets the figures, and each its own incidents. `own` are the issues that flakeward has opened.
pub fn of_week(week: &Period, own: &[Issue], repository: &Repository) -> News {
    let key = format!("week {}", week.start);
    let figures = text::week_figures(week).map(|line| Item { key: key.clone(), audience: Audience::Everyone, line });
    let item = |incident: IncidentSummary| {
        let is_its = |issue: &&Issue| {
            let mut named = incident_marker(issue).into_iter().flat_map(|marker| &marker.fingerprints);
            named.any(|named| incident.fingerprints.iter().any(|it| it.as_str() == named))
        };
        Item {
            key: key.clone(),
            audience: owners_of(own.iter().find(is_its)),
            line: text::week_incident(incident.title, incident.runs.len(), incident.new),
        }
    };
    let items = figures.into_iter().chain(insight::incidents(week).into_iter().take(MAX_IN_DIGEST).map(item));
    News { heading: text::week_heading(repository, week), items: items.collect() }
}

fn owners_of(issue: Option<&Issue>) -> Audience {
    let by_code = issue.and_then(incident_marker).into_iter().flat_map(|marker| &marker.owners);
    Audience::Owners(issue.into_iter().flat_map(|issue| &issue.assignees).chain(by_code).cloned().collect())
}
