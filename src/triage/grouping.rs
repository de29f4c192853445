//! Sorts a run's failures into the incidents that a reader sees.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;

use crate::fingerprint::Fingerprint;
use crate::fingerprint::trace::Trace;
use crate::incident::{IncidentId, KnownFailure, KnownFailures, title};
use crate::judgement::{Incident, JudgedFailure};
use crate::report::Failure;
use crate::results::TestFailure;
use crate::store::Session;

pub(super) struct Group<'a, T> {
    pub id: IncidentId,
    known: Option<&'a KnownFailure>,
    /// Each with its place in the run, those of the commonest fingerprint first.
    members: Vec<(usize, T)>,
}

/// People's patterns come first. They are laid over the stored incidents, so editing one rewrites no history.
pub(super) fn group<'a, T: AsRef<TestFailure>>(
    failures: Vec<T>,
    incidents: &BTreeMap<Fingerprint, IncidentId>,
    patterns: &[&'a KnownFailure],
) -> Vec<Group<'a, T>> {
    let mut groups = BTreeMap::<IncidentId, Group<T>>::new();
    let sizes = failures.iter().counts_by(|member| member.as_ref().fingerprint.clone());
    let commonest_first = |(_, member): &(usize, T)| std::cmp::Reverse(sizes[&member.as_ref().fingerprint]);
    for (place, member) in failures.into_iter().enumerate().sorted_by_cached_key(commonest_first) {
        let TestFailure { text, fingerprint, .. } = member.as_ref();
        let known = patterns.iter().copied().find(|pattern| pattern.matches(text));
        let stored = || incidents.get(fingerprint).cloned();
        let id =
            known.map(KnownFailure::incident).or_else(stored).unwrap_or_else(|| IncidentId::founded_by(fingerprint));
        groups.entry(id.clone()).or_insert(Group { id, known, members: Vec::new() }).members.push((place, member));
    }
    groups.into_values().collect()
}

impl<T: AsRef<TestFailure>> Group<'_, T> {
    pub fn size(&self) -> usize {
        self.members.len()
    }

    pub fn commonest_first(&self) -> impl Iterator<Item = &T> {
        self.members.iter().map(|(_, member)| member)
    }

    pub fn in_run_order(&self) -> impl Iterator<Item = &T> {
        self.members.iter().sorted_by_key(|(place, _)| place).map(|(_, member)| member)
    }

    pub fn incident(&self, judge: impl Fn(&T) -> JudgedFailure) -> Incident {
        let own_title = || title(&Trace::parse(&self.members[0].1.as_ref().text));
        let title = self.known.map_or_else(own_title, |known| known.name().into());
        let judged = self.in_run_order().map(judge).collect();
        Incident {
            ticket: self.known.map(|known| known.ticket.clone()),
            ..Incident::new(self.id.clone(), title, judged)
        }
    }
}

/// The known failures that match one of `failures`, and why any of them is refused.
pub(super) async fn usable_patterns<'a>(
    session: &mut Session,
    failures: &[&Failure],
    known: &'a KnownFailures,
) -> Result<(Vec<&'a KnownFailure>, Vec<String>)> {
    let (mut usable, mut refusals) = (Vec::new(), Vec::new());
    for pattern in &known.patterns {
        if failures.iter().any(|failure| pattern.matches(failure)) {
            let matched = session.signatures_containing(&pattern.text).await?;
            match pattern.refusal(matched.iter().map(|signature| &signature.text)) {
                Some(refusal) => refusals.push(refusal),
                None => usable.push(pattern),
            }
        }
    }
    Ok((usable, refusals))
}
