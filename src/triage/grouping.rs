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

pub(super) struct Group<'a> {
    pub id: IncidentId,
    pub known: Option<&'a KnownFailure>,
    /// Indices into the run's failures, those of the commonest fingerprint first.
    pub members: Vec<usize>,
}

/// People's patterns come first. They are laid over the stored incidents, so editing one rewrites no history.
pub(super) fn group<'a>(
    failures: &[TestFailure],
    incidents: &BTreeMap<Fingerprint, IncidentId>,
    patterns: &[&'a KnownFailure],
) -> Vec<Group<'a>> {
    let mut groups = BTreeMap::<IncidentId, Group>::new();
    let sizes = failures.iter().counts_by(|failure| &failure.fingerprint);
    let commonest_first = |(_, failure): &(usize, &TestFailure)| std::cmp::Reverse(sizes[&failure.fingerprint]);
    for (index, failure) in failures.iter().enumerate().sorted_by_cached_key(commonest_first) {
        let known = patterns.iter().copied().find(|pattern| pattern.matches(&failure.text));
        let stored = || incidents.get(&failure.fingerprint).cloned();
        let id = known
            .map(KnownFailure::incident)
            .or_else(stored)
            .unwrap_or_else(|| IncidentId::founded_by(&failure.fingerprint));
        groups.entry(id.clone()).or_insert(Group { id, known, members: Vec::new() }).members.push(index);
    }
    groups.into_values().collect()
}

impl Group<'_> {
    pub fn incident(&self, failures: &[TestFailure], judge: impl Fn(usize) -> JudgedFailure) -> Incident {
        let own_title = || title(&Trace::parse(&failures[self.members[0]].text));
        let title = self.known.map_or_else(own_title, |known| known.name().into());
        let judged = self.members.iter().copied().sorted().map(judge).collect();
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
