//! One issue an incident: which incidents get one, and how it is kept.

use itertools::Itertools;
use jiff::SignedDuration;

use super::Effect;
use super::list::{NewEntry, entries_for};
use super::run::RunFacts;
use crate::forge::marker::{Concern, IncidentMarker, Marker};
use crate::incident::IncidentId;
use crate::judgement::{Incident, JudgedFailure};
use crate::policy::{Action, Rule};
use crate::results::RunInfo;
use crate::tracker::{Issue, IssueState};

const MAX_FINGERPRINTS: usize = 50;

/// One run touches at most so many issues, the most urgent.
const MAX_ISSUES: usize = 10;

#[derive(Debug, Clone, PartialEq)]
pub enum IssueStep {
    Open,
    /// Says that it is back.
    Reopen(Box<Issue>),
    /// Rewrites it, and tells its owners if the concern is new to them.
    Update {
        issue: Box<Issue>,
        is_news: bool,
    },
    /// It is open, and shows a later run.
    Leave(Box<Issue>),
}

/// What only one change has shown is for that change to deal with, and gets no issue. Nor does the base branch's
/// first failure, which may yet prove to be a flake.
fn concern(failure: &JudgedFailure, on_base: bool) -> Option<Concern> {
    let is_shared = on_base || failure.seen_outside_change || failure.is_cleared();
    match failure.rule {
        Rule::ProductBug if is_shared => Some(Concern::Bug),
        Rule::NoProof | Rule::BrokenBase if failure.broken_since.is_some() => Some(Concern::Broken),
        Rule::Flake => Some(Concern::Flake),
        Rule::Expired | Rule::Unanswered => Some(Concern::Question),
        // What a trial could not settle may be the change's own.
        Rule::Unsettled if !on_base => None,
        _ if failure.action == Action::Ask && is_shared => Some(Concern::Question),
        _ => None,
    }
}

pub fn is_about(marker: &IncidentMarker, incident: &Incident) -> bool {
    let is_named = |failure: &JudgedFailure| {
        failure.fingerprints().any(|own| marker.fingerprints.iter().any(|it| it == own.as_str()))
    };
    marker.incident == incident.id.as_str() || incident.failures.iter().any(is_named)
}

pub fn incident_marker(issue: &Issue) -> Option<&IncidentMarker> {
    match &issue.marker {
        Some(Marker::Incident(marker)) => Some(marker),
        _ => None,
    }
}

pub fn issue_about<'a>(own: &'a [Issue], incident: &Incident) -> Option<&'a Issue> {
    own.iter().find(|issue| incident_marker(issue).is_some_and(|marker| is_about(marker, incident)))
}

/// Each incident with its concern, if it has one. A fork's run has none: its author would be writing the issue.
fn concerns<'a>(run: &RunFacts<'a>) -> impl Iterator<Item = (Option<Concern>, &'a Incident)> {
    let (info, incidents) = (&run.pipeline.info, run.judgement.incidents());
    let incidents = if run.config.observe || !info.is_trusted() { &[] } else { incidents };
    incidents
        .iter()
        .map(|incident| (incident.failures.iter().filter_map(|it| concern(it, info.is_on_base())).min(), incident))
}

/// The incidents that are due an issue, the most urgent first. A known failure has its ticket already.
pub fn due<'a>(run: &RunFacts<'a>) -> Vec<(Concern, &'a Incident)> {
    let due = concerns(run).filter_map(|(concern, incident)| Some((concern?, incident)));
    let due = due.filter(|(concern, incident)| incident.ticket.is_none() || *concern == Concern::Flake);
    due.sorted_by_key(|(concern, _)| *concern).take(MAX_ISSUES).collect()
}

/// The incidents that are for a person to judge, and concern this pull request alone.
pub fn questions(run: &RunFacts) -> Vec<IncidentId> {
    let is_ready = run.pipeline.pull.as_ref().is_some_and(|pull| !pull.is_draft);
    let asked = concerns(run)
        .filter(|(concern, it)| is_ready && concern.is_none() && it.failures.iter().any(|it| it.action == Action::Ask));
    asked.map(|(_, incident)| incident.id.clone()).collect()
}

/// `own` are the issues that flakeward has opened.
pub fn file(run: &RunFacts, own: &[Issue]) -> Vec<Effect> {
    let (RunFacts { pipeline, config, .. }, mut effects, mut entries) = (run, Vec::new(), Vec::new());
    let is_recent = |issue: &&Issue| {
        issue.marker != Some(Marker::Digest)
            && run.now.duration_since(issue.created_at) < SignedDuration::from_hours(24)
    };
    let mut allowance = config.worker.new_issues_a_day.saturating_sub(own.iter().filter(is_recent).count());
    for (concern, incident) in due(run) {
        let Some(step) = step(pipeline.id, &pipeline.info, concern, issue_about(own, incident)) else { continue };
        if step == IssueStep::Open {
            let Some(left) = allowance.checked_sub(1) else {
                effects.push(Effect::SkipIssue);
                continue;
            };
            allowance = left;
        }
        effects.push(Effect::KeepIssue { run: pipeline.id, incident: Box::new(incident.clone()), concern, step });
        let flakes = incident.failures.iter().filter(|failure| failure.rule == Rule::Flake);
        entries.extend(
            entries_for(flakes).into_iter().map(|entry| NewEntry { entry, ticket_of: Some(incident.id.clone()) }),
        );
    }
    if !entries.is_empty() && pipeline.info.base == run.default_branch {
        effects.push(Effect::ProposeEntries { entries, cap: Some(config.worker.most_quarantined) });
    }
    effects
}

/// `None` when the issue is closed, and stays so.
pub fn step(run: u64, info: &RunInfo, concern: Concern, existing: Option<&Issue>) -> Option<IssueStep> {
    let Some((issue, marker)) = existing.and_then(|issue| Some((Box::new(issue.clone()), incident_marker(issue)?)))
    else {
        return Some(IssueStep::Open);
    };
    // A branch that was cut before the fix still has the bug.
    let is_telling = info.is_on_base() || matches!(concern, Concern::Flake | Concern::Question);
    let recurred = is_telling && issue.closed_at.is_some_and(|closed| closed < info.at);
    match issue.state {
        IssueState::Open if run < marker.run => Some(IssueStep::Leave(issue)),
        IssueState::Open => Some(IssueStep::Update { issue, is_news: !marker.told.contains(&concern) }),
        IssueState::Done => recurred.then_some(IssueStep::Reopen(issue)),
        IssueState::NotPlanned | IssueState::Duplicate => None,
    }
}

/// The marker of an incident's issue, which keeps what its `earlier` one knew.
pub fn marker(
    run: u64,
    incident: &Incident,
    concern: Concern,
    owners: Vec<String>,
    earlier: Option<&IncidentMarker>,
) -> IncidentMarker {
    let fingerprints = incident.failures.iter().map(|failure| failure.fingerprint.to_string());
    let fingerprints = earlier.iter().flat_map(|it| it.fingerprints.clone()).chain(fingerprints).unique();
    IncidentMarker {
        incident: earlier.map_or_else(|| incident.id.to_string(), |it| it.incident.clone()),
        fingerprints: fingerprints.take(MAX_FINGERPRINTS).collect(),
        run,
        owners,
        told: earlier.iter().flat_map(|it| it.told.clone()).chain([concern]).unique().collect(),
    }
}
