//! All that the store and the project say about a run's failures, short of a verdict.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::RecordedRun;
use super::grouping::{Group, group, usable_patterns};
use super::listing::{self, listing};
use crate::calendar::utc_date;
use crate::evidence::{Evidence, gather};
use crate::fingerprint::trace::Trace;
use crate::fingerprint::without_callers;
use crate::history::{FailureHistory, History, Observation, StressEvidence};
use crate::incident::Seen;
use crate::policy::{Listing, Proof};
use crate::project::Project;
use crate::report::Outcome;
use crate::results::{RunInfo, TestFailure, TestKey};
use crate::store::{Forks, Store};
use crate::verdict::Verdict;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::borrow::Cow;
use std::hash::BuildHasher;

/// Tests' timelines that were read for many runs at once.
pub(super) type Timelines<'a> = FxHashMap<TestKey, Vec<Observation<'a>>>;

pub(super) struct Facts<'a> {
    pub recorded: &'a RecordedRun,
    /// The run, as of the time at which it is judged.
    pub run: &'a RunInfo,
    pub project: &'a Project,
    /// Those that need a verdict come first, and of them those where a verdict could excuse something.
    pub groups: Vec<Group<'a, FailureFacts<'a>>>,
    /// Why a known failure's pattern was not used.
    pub refusals: Vec<String>,
}

pub(super) struct FailureFacts<'a> {
    pub failure: &'a TestFailure,
    pub history: FailureHistory,
    pub proof: Option<Proof>,
    pub listing: Listing<'a>,
    /// A person's, which replaces any verdict.
    pub label: Option<Verdict>,
    /// Whether an earlier verdict on this run or commit said `ProductBug`.
    pub called_a_bug_before: bool,
    /// When other runs had its incident.
    pub seen: Option<Seen>,
    /// What it shares with the failures that one verdict can speak for: all of its fingerprint but who called.
    pub likeness: u64,
}

impl<'a> Facts<'a> {
    /// Reads only what the store had by `run.at`.
    pub async fn read(
        store: &Store,
        recorded: &'a RecordedRun,
        run: &'a RunInfo,
        project: &'a Project,
        heeds_earlier_verdicts: bool,
        preloaded: Option<&Timelines<'_>>,
    ) -> Result<Self> {
        let (failures, policy, today) = (&recorded.run.failures, &project.policy, utc_date(run.at));
        if failures.is_empty() {
            return Ok(Self { recorded, run, project, groups: Vec::new(), refusals: Vec::new() });
        }
        let mut session = store.read().await?;
        let texts = failures.iter().map(|failure| &failure.text).collect_vec();
        let (patterns, refusals) = usable_patterns(&mut session, &texts, &project.known).await?;
        let lapsed = listing::lapsed(&mut session, run, policy).await?;
        let tests = failures.iter().map(|failure| failure.key).unique().collect_vec();
        let period = policy.windows.proof_starts(run.at)..=run.at;
        let series = session.series(&tests, &period).await?;
        let history = if preloaded.is_some() {
            History::default()
        } else {
            session.history(&tests, period, Some(recorded.key)).await?
        };
        let incidents = recorded.incidents.values().unique().collect_vec();
        let seen = session.seen(&incidents, run.at.min(recorded.info.at), Some(recorded.key), Forks::Counted).await?;
        let bugs = session.bugs_found(recorded.key).await?;
        let labels = session
            .labels(&failures.iter().flat_map(TestFailure::fingerprints).map(|it| it.as_str()).unique().collect_vec())
            .await?;
        let labels: BTreeMap<_, _> = labels.iter().map(|case| (case.id.as_str(), case)).collect();

        let of_one_test = |alike: &'a [TestFailure]| {
            let timeline = match preloaded.and_then(|timelines| timelines.get(&alike[0].key)) {
                Some(timeline) => Cow::Borrowed(timeline.as_slice()),
                None => Cow::Owned(history.timeline(alike[0].key)),
            };
            let facts = |failure: &'a TestFailure| {
                let fingerprint = &failure.fingerprint;
                let is_stuck_alike =
                    |other: &&TestFailure| other.outcome == Outcome::Failed && other.fingerprint == *fingerprint;
                let other_cells =
                    alike.iter().filter(is_stuck_alike).filter(|other| other.cell != failure.cell).count();
                let stress = StressEvidence::of(failure, run, &series);
                let history = FailureHistory::of(failure, other_cells as u32, run, &timeline, stress, policy.windows);
                // What an experiment showed holds for this failure alone.
                let shown = history.reproduction.as_ref().and_then(|it| it.cause).map(|_| (failure.key, fingerprint));
                FailureFacts {
                    failure,
                    proof: Proof::of(failure, &history),
                    history,
                    listing: listing(failure, &project.list, &lapsed, today),
                    label: failure
                        .fingerprints()
                        .find_map(|it| labels.get(it.as_str()))
                        .map(|case| Verdict::label(case.label, &case.labelled_by)),
                    called_a_bug_before: heeds_earlier_verdicts && failure.fingerprints().any(|it| bugs.contains(it)),
                    likeness: FxBuildHasher.hash_one((without_callers(&Trace::parse(&failure.text)), shown)),
                    seen: recorded.incidents.get(fingerprint).and_then(|incident| seen.get(incident)).cloned(),
                }
            };
            alike.iter().map(facts).collect_vec()
        };
        let facts: Vec<_> = failures.par_chunk_by(|a, b| a.key == b.key).flat_map_iter(of_one_test).collect();
        let mut groups = group(facts, &recorded.incidents, &patterns);
        groups.sort_by_cached_key(|group| {
            let could_be_excused = group.unlisted().any(|facts| facts.proof.is_some());
            (group.subject().is_none(), !could_be_excused, Reverse(group.size()))
        });
        Ok(Self { recorded, run, project, groups, refusals })
    }

    pub fn failures(&self) -> impl Iterator<Item = &FailureFacts<'a>> {
        self.groups.iter().flat_map(Group::in_run_order)
    }

    pub fn evidence(&self, facts: &FailureFacts, with_source: bool) -> Evidence {
        let Project { source, masker, .. } = self.project;
        gather(facts.failure, &facts.history, source, with_source, masker)
    }
}

impl FailureFacts<'_> {
    pub fn is_listed(&self) -> bool {
        matches!(self.listing, Listing::Live(_))
    }
}

impl AsRef<TestFailure> for FailureFacts<'_> {
    fn as_ref(&self) -> &TestFailure {
        self.failure
    }
}

impl<'a> Group<'a, FailureFacts<'a>> {
    pub fn unlisted(&self) -> impl Iterator<Item = &FailureFacts<'a>> {
        self.commonest_first().filter(|facts| !facts.is_listed())
    }

    /// The failures that a verdict is asked about: the subject, and one of each other kind that a verdict could excuse.
    pub fn asked(&self) -> impl Iterator<Item = &FailureFacts<'a>> {
        let excusable = self.unlisted().filter(|facts| facts.proof.is_some() && facts.label.is_none());
        self.subject().into_iter().chain(excusable).unique_by(|facts| facts.likeness)
    }

    /// The failure whose verdict the incident shows: one without proof if there is any, so that no flake speaks for a bug.
    pub fn subject(&self) -> Option<&FailureFacts<'a>> {
        self.unlisted().min_by_key(|facts| facts.proof.is_some())
    }
}
