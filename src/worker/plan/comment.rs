//! What a comment's command leads to. The answer comes last, so a command that has one is done.

use itertools::Itertools;
use jiff::Timestamp;
use jiff::civil::Date;

use super::Effect;
use super::issues::{self, is_about, issue_about};
use super::list::{ListChange, NewEntry, Selection, entries_for};
use super::run::acceptance_topic;
use crate::forge::marker::{Concern, IncidentMarker};
use crate::forge::{Comment, Pipeline, Thread};
use crate::judgement::{Incident, JudgedFailure};
use crate::policy::Acceptance;
use crate::quarantine::{self, Entry, List, Pattern};
use crate::render::escape::code_block;
use crate::results::FailureRecord;
use crate::tracker::Issue;
use crate::verdict::Cause;
use crate::worker::command::Command;
use crate::worker::messages::answer;

/// Of one command's failures, at most so many are labelled, listed or explained.
const MAX_LABELS: usize = 20;
const MAX_ENTRIES: usize = 50;
const MAX_EXPLAINED: usize = 3;

/// All but the first depend on how the effects before them went.
#[derive(Debug, Clone)]
pub enum Answer {
    Text(String),
    Accepted {
        failures: usize,
        by: String,
        unseen: Vec<u64>,
    },
    /// This text, and what became of the entries.
    NotFlaky(String),
    Quarantined,
    Renewed(Vec<Entry>),
    Released(Vec<Entry>),
    /// The first failure of each of these runs' incidents.
    Explanation(Vec<(u64, Incident)>),
}

/// A run that the comment is about, with only those of its failures that are meant.
#[derive(Debug, Clone)]
pub struct Scope {
    pub pipeline: Pipeline,
    pub incidents: Vec<Incident>,
    pub cells: Vec<String>,
    /// The last day of an entry that is made today.
    pub expires: Date,
}

impl Scope {
    fn failures(&self) -> impl Iterator<Item = &JudgedFailure> {
        self.incidents.iter().flat_map(|incident| &incident.failures)
    }
}

/// The answer to a command that needs nothing looked up, or may not be obeyed.
pub fn at_once(comment: &Comment, command: &Command, can_write: bool) -> Option<String> {
    match command {
        Command::Help(mistake) => Some(answer::help(mistake.as_deref())),
        _ if !can_write => Some(answer::help(Some(answer::NOT_ALLOWED))),
        Command::Accept { .. } if !matches!(comment.thread, Thread::Pull(_)) => Some(answer::ONLY_ON_PULLS.into()),
        _ => None,
    }
}

/// Whether a comment on a pull request is about this run. One that began later is not what its author was looking at.
pub fn is_about_run(comment: &Comment, pipeline: &Pipeline) -> bool {
    pipeline.current_pull().is_some_and(|pull| comment.thread == Thread::Pull(pull.number))
        && pipeline.info.at <= comment.created_at
}

/// The failures of `issue`'s incident, if the comment is on one, in the tests that `test` is the id or a part of.
pub fn meant(mut incidents: Vec<Incident>, issue: Option<&IncidentMarker>, test: &str) -> Vec<Incident> {
    incidents.retain(|it| issue.is_none_or(|marker| is_about(marker, it)));
    let is_exact = incidents.iter().flat_map(|it| &it.failures).any(|failure| failure.test == test);
    let is_meant = |id: &str| if is_exact { id == test } else { id.to_lowercase().contains(&test.to_lowercase()) };
    incidents.iter_mut().for_each(|it| it.failures.retain(|failure| is_meant(&failure.test)));
    incidents.retain(|it| !it.failures.is_empty());
    incidents
}

/// The answer to a command that fits no failure, or too many.
pub fn unclear(comment: &Comment, command: &Command, scopes: &[Scope]) -> Option<Vec<Effect>> {
    let incidents = scopes.iter().flat_map(|scope| &scope.incidents).unique_by(|incident| &incident.id).collect_vec();
    let text = match command {
        _ if incidents.is_empty() => answer::no_failure(command.test()),
        Command::Label(..) | Command::NotFlaky(_) if incidents.len() > 1 => answer::which_one(&incidents),
        _ => return None,
    };
    Some(answered(Some(comment), [], Answer::Text(text)))
}

/// Each scope comes with the time at which its run ended. Nobody accepts what they cannot have seen.
pub fn accept(comment: &Comment, reason: &str, scopes: &[(&Scope, Option<Timestamp>)]) -> Vec<Effect> {
    let (unseen, seen): (Vec<_>, Vec<_>) =
        scopes.iter().copied().partition(|(_, ended)| *ended > Some(comment.created_at));
    let unseen = unseen.iter().map(|(scope, _)| scope.pipeline.id).collect_vec();
    let Some(topic) = seen.iter().find_map(|(scope, _)| acceptance_topic(&scope.pipeline)) else {
        return answered(Some(comment), [], Answer::Text(answer::not_seen(&unseen)));
    };
    let by = &comment.author;
    let accept = |failure: &JudgedFailure| Acceptance {
        test: failure.test.clone(),
        fingerprint: failure.fingerprint.clone(),
        by: by.clone(),
        reason: reason.into(),
    };
    let failures = seen.iter().flat_map(|(scope, _)| scope.failures()).filter(|failure| !failure.quarantined);
    let accepted = failures.unique_by(|failure| (&failure.test, &failure.fingerprint)).map(accept).collect_vec();
    let answer = Answer::Accepted { failures: accepted.len(), by: by.clone(), unseen };
    let record = Effect::RecordAcceptances { topic, comment: comment.id, by: by.clone(), accepted };
    let again = seen.iter().map(|(scope, _)| Effect::Republish { run: scope.pipeline.id });
    answered(Some(comment), [record].into_iter().chain(again), answer)
}

pub fn label(comment: &Comment, cause: Cause, scopes: &[Scope]) -> Vec<Effect> {
    let (effects, text) = labelling(comment, cause, scopes);
    answered(Some(comment), effects, Answer::Text(text))
}

pub fn not_flaky(comment: &Comment, scopes: &[Scope]) -> Vec<Effect> {
    let (mut effects, text) = labelling(comment, Cause::ProductBug, scopes);
    let failures = scopes
        .iter()
        .flat_map(Scope::failures)
        .flat_map(|it| it.fingerprints().map(|fingerprint| (it.test.clone(), fingerprint.clone())));
    effects.push(Effect::ChangeList(ListChange::Withdraw(failures.collect())));
    answered(Some(comment), effects, Answer::NotFlaky(text))
}

fn labelling(comment: &Comment, cause: Cause, scopes: &[Scope]) -> (Vec<Effect>, String) {
    let failures = scopes.iter().flat_map(|scope| {
        scope
            .failures()
            .unique_by(|failure| &failure.fingerprint)
            .take(MAX_LABELS)
            .map(|failure| (scope.pipeline.id, failure.clone()))
    });
    let failures = failures.unique_by(|(_, failure)| failure.fingerprint.clone()).collect_vec();
    let text = answer::labelled(failures.iter().map(|(_, failure)| failure), cause, &comment.author);
    let again = scopes.iter().map(|scope| Effect::Republish { run: scope.pipeline.id });
    ([Effect::RecordLabels { cause, by: comment.author.clone(), failures }].into_iter().chain(again).collect(), text)
}

/// A person may quarantine a failure that has no proof. The line still has to be merged.
pub fn quarantine(comment: Option<&Comment>, scopes: &[Scope], own: &[Issue]) -> Vec<Effect> {
    let (mut effects, mut entries) = (Vec::new(), Vec::new());
    for (scope, incident) in scopes.iter().flat_map(|scope| scope.incidents.iter().map(move |it| (scope, it))) {
        let unlisted = incident.failures.iter().filter(|failure| !failure.quarantined);
        let unlisted = unlisted.map(|failure| with_draft(scope, incident, failure)).collect_vec();
        if unlisted.is_empty() || entries.len() >= MAX_ENTRIES {
            continue;
        }
        let (Pipeline { id: run, info, .. }, existing) = (&scope.pipeline, issue_about(own, incident));
        let step = issues::step(*run, info, Concern::Flake, existing);
        effects.extend(step.map(|step| Effect::KeepIssue {
            run: *run,
            incident: Box::new(incident.clone()),
            concern: Concern::Flake,
            step,
        }));
        entries.extend(entries_for(unlisted.iter()).into_iter().map(|entry| match existing {
            Some(issue) => NewEntry { entry: Entry { ticket: issue.id.to_string(), ..entry }, ticket_of: None },
            None => NewEntry { entry, ticket_of: Some(incident.id.clone()) },
        }));
    }
    entries.truncate(MAX_ENTRIES);
    effects.push(Effect::ProposeEntries { entries, cap: None });
    answered(comment, effects, Answer::Quarantined)
}

fn with_draft(scope: &Scope, incident: &Incident, failure: &JudgedFailure) -> JudgedFailure {
    let draft = || {
        let alike = incident.failures.iter().filter(|other| other.test == failure.test);
        let failing = alike.map(|other| other.cell.as_str()).collect_vec();
        let cells = scope.cells.iter().map(String::as_str).collect_vec();
        quarantine::draft(Pattern::exact(&failure.test), &failing, &cells, &[], scope.expires, &incident.title)
    };
    JudgedFailure { entry: Some(failure.entry.clone().unwrap_or_else(draft)), ..failure.clone() }
}

pub fn explain(comment: &Comment, scopes: &[Scope]) -> Vec<Effect> {
    let incidents = scopes.iter().flat_map(|scope| scope.incidents.iter().map(|it| (scope.pipeline.id, it.clone())));
    answered(Some(comment), [], Answer::Explanation(incidents.take(MAX_EXPLAINED).collect()))
}

/// Renews through a day, or else releases, the entries of `test`; without a test, those whose ticket is this thread.
/// `seen` are failures that show what outdated fingerprints have become.
pub fn edit_entries(
    comment: &Comment,
    test: &str,
    renew_through: Option<Date>,
    pending: &List,
    merged: &List,
    seen: &[FailureRecord],
) -> Vec<Effect> {
    let listed = pending.entries().iter().chain(merged.entries()).map(|entry| entry.test.to_string()).collect_vec();
    let test = match quarantine::named(test, listed.iter().map(String::as_str)) {
        Ok(whole) => whole.unwrap_or(test),
        Err(ambiguous) => return answered(Some(comment), [], Answer::Text(code_block(&ambiguous.to_string()))),
    };
    let old = if test.is_empty() { Selection::Tickets(comment.tickets.clone()) } else { Selection::Test(test.into()) };
    edit_selected(Some(comment), old, renew_through, [pending, merged], seen)
}

/// Like [`edit_entries`], for the first of the `lists` that has what is selected.
pub fn edit_selected(
    comment: Option<&Comment>,
    old: Selection,
    renew_through: Option<Date>,
    lists: [&List; 2],
    seen: &[FailureRecord],
) -> Vec<Effect> {
    let selected = lists.map(|list| list.entries().iter().filter(|entry| old.includes(entry)).cloned().collect_vec());
    let Some(entries) = selected.into_iter().find(|entries| !entries.is_empty()) else {
        let named = match &old {
            Selection::Test(named) | Selection::Scope(named) => named,
            Selection::Tickets(_) => "",
        };
        return answered(comment, [], Answer::Text(answer::no_entry(named)));
    };
    let (new, answer) = match renew_through {
        Some(day) => {
            let renewed = entries
                .into_iter()
                .map(|entry| Entry { expires: entry.expires.max(day), ..entry.upgraded(seen) })
                .collect_vec();
            (renewed.clone(), Answer::Renewed(renewed))
        }
        None => (Vec::new(), Answer::Released(entries)),
    };
    answered(comment, [Effect::ChangeList(ListChange::Replace { old, new })], answer)
}

pub fn refused(why: &str) -> Vec<Effect> {
    answered(None, [], Answer::Text(why.into()))
}

fn answered(comment: Option<&Comment>, effects: impl IntoIterator<Item = Effect>, answer: Answer) -> Vec<Effect> {
    effects.into_iter().chain([Effect::Answer { to: comment.map(|it| (it.thread.clone(), it.id)), answer }]).collect()
}
