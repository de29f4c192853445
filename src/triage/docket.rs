//! A run's failures with all that is known about them, short of a verdict.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::RecordedRun;
use super::grouping::{Group, group, usable_patterns};
use super::listing::{self, Proposals};
use crate::calendar::utc_date;
use crate::evidence::{Evidence, gather};
use crate::fingerprint::Fingerprint;
use crate::golden;
use crate::history::{FailureHistory, FailurePattern, StressEvidence};
use crate::incident::IncidentId;
use crate::judgement::{Incident, JudgedFailure, Judgement};
use crate::policy::{self, Action, Case, Listing, Policy, has_proof};
use crate::project::Project;
use crate::quarantine::List;
use crate::report::Outcome;
use crate::results::{RunInfo, TestFailure};
use crate::store::{Seen, Session, Store, VerdictRecord};
use crate::verdict::{Cause, Identity, Source, Verdict, built_in};

/// Past this many incidents something wholesale has happened, and their source is not looked up.
const MAX_SOURCE_LOOKUPS: usize = 500;

pub struct Docket<'a> {
    recorded: &'a RecordedRun,
    run: &'a RunInfo,
    project: &'a Project,
    lapsed: List,
    /// One for each of the run's failures.
    pasts: Vec<FailureHistory>,
    /// Those that need a verdict come first, and of them those where a verdict could excuse something.
    groups: Vec<Group<'a>>,
    seen: BTreeMap<IncidentId, Seen>,
    bugs_found: BTreeSet<Fingerprint>,
    labels: BTreeMap<Fingerprint, Verdict>,
    refusals: Vec<String>,
}

impl<'a> Docket<'a> {
    /// Reads only what the store had by `run.at`.
    pub async fn prepare(
        store: &Store,
        recorded: &'a RecordedRun,
        run: &'a RunInfo,
        project: &'a Project,
    ) -> Result<Self> {
        let failures = &recorded.run.failures;
        let mut session = store.read().await?;
        let texts = failures.iter().map(|failure| &failure.text).collect_vec();
        let (patterns, refusals) = usable_patterns(&mut session, &texts, &project.known).await?;
        let incidents = recorded.incidents.values().unique().collect_vec();
        let mut docket = Self {
            recorded,
            run,
            project,
            lapsed: listing::lapsed(&mut session, utc_date(run.at), &project.policy).await?,
            pasts: pasts(&mut session, recorded, run, &project.policy).await?,
            groups: Vec::new(),
            seen: session.seen(&incidents, run.at.min(recorded.info.at), Some(recorded.key)).await?,
            bugs_found: session.bugs_found(recorded.key).await?,
            labels: labels(&mut session, recorded).await?,
            refusals,
        };
        let priority = |group: &Group| {
            let could_be_excused = docket.unlisted(group).any(|index| docket.has_proof(index));
            (docket.subject(group).is_none(), !could_be_excused, std::cmp::Reverse(group.members.len()))
        };
        docket.groups =
            group(failures, &recorded.incidents, &patterns).into_iter().sorted_by_cached_key(priority).collect();
        Ok(docket)
    }

    /// Lets a replay judge as if no classifier had seen the run before.
    pub(super) fn forget_earlier_verdicts(&mut self) {
        self.bugs_found.clear();
    }

    /// One bundle for each incident that needs a verdict, the most pressing first.
    pub fn evidence(&self) -> Vec<Evidence> {
        let subjects = self.groups.iter().filter_map(|group| self.subject(group)).collect_vec();
        let bundle = |(rank, &index): (usize, &usize)| self.gather(index, rank < MAX_SOURCE_LOOKUPS);
        subjects.par_iter().enumerate().map(bundle).collect()
    }

    /// The bundle of a failure that is in this run.
    pub fn evidence_of(&self, judged: &JudgedFailure) -> Option<Evidence> {
        let is_it = |f: &TestFailure| {
            (f.test.id(), &f.cell, &f.fingerprint) == (&judged.test, &judged.cell, &judged.fingerprint)
        };
        Some(self.gather(self.failures().iter().position(is_it)?, true))
    }

    /// The verdicts that this run was judged with. Where it never was, the built-in classifier's.
    pub async fn recorded_verdicts(&self, store: &Store) -> Result<Vec<Verdict>> {
        let stored = store.read().await?.verdicts(self.recorded.key).await?;
        let verdict = |index: usize| match stored.get(&self.failures()[index].fingerprint) {
            Some(json) => Ok(serde_json::from_str(json)?),
            None => Ok(built_in::classify(&self.gather(index, true))),
        };
        self.groups.iter().filter_map(|group| self.subject(group)).map(verdict).collect()
    }

    /// Stores the verdicts, which are in the order of [`Self::evidence`], and what `judgement` left to a person.
    pub async fn keep(
        &self,
        store: &Store,
        evidence: &[Evidence],
        verdicts: &[Verdict],
        judgement: &Judgement,
    ) -> Result<()> {
        let mut advice = BTreeMap::new();
        for ((group, evidence), verdict) in self.groups.iter().zip(evidence).zip(verdicts) {
            let (json, found_bug) = (serde_json::to_string(verdict)?, verdict.cause == Cause::ProductBug);
            let mut evidence = Some(serde_json::to_string(evidence)?);
            for index in self.subject(group).into_iter().chain(self.unlisted(group)) {
                let fingerprint = &self.failures()[index].fingerprint;
                let new = || VerdictRecord {
                    fingerprint: fingerprint.clone(),
                    verdict: json.clone(),
                    evidence: evidence.take(),
                    found_bug,
                };
                advice.entry(fingerprint).or_insert_with(new).found_bug |= found_bug;
            }
        }
        if advice.is_empty() {
            return Ok(());
        }
        let mut session = store.write().await?;
        session.add_verdicts(self.recorded.key, &advice.into_values().collect_vec()).await?;
        session.update_questions(self.recorded.key, &self.questions(judgement)).await?;
        session.commit().await
    }

    /// The fingerprint that stands for each incident, with the reason if a person is asked about any of its failures.
    fn questions<'j>(&self, judgement: &'j Judgement) -> Vec<(&'a Fingerprint, Option<&'j str>)> {
        let asked = |incident: &'j Incident| {
            let failure = incident.failures.iter().find(|failure| failure.action == Action::Ask)?;
            Some((&incident.id, failure.reason.as_str()))
        };
        let reasons: BTreeMap<_, _> = judgement.incidents().iter().filter_map(asked).collect();
        let question =
            |group: &Group| Some((&self.failures()[self.subject(group)?].fingerprint, reasons.get(&group.id).copied()));
        self.groups.iter().filter_map(question).collect()
    }

    /// Applies the policy, given verdicts in the order of [`Self::evidence`].
    pub fn decide(&self, verdicts: &[Verdict], policy: &Policy) -> Judgement {
        let (run, today) = (&self.recorded.run, utc_date(self.run.at));
        let proposable = (0..self.pasts.len()).filter(|&index| self.is_proposable(index));
        let proposed = proposable.map(|index| (&run.failures[index], self.pasts[index].failing_cells.as_slice()));
        let proposals = Proposals::new(run, proposed, today, policy);
        let incident = |(rank, group)| self.incident(group, verdicts.get(rank), &proposals, policy);
        let incidents = self.groups.par_iter().enumerate().map(incident).collect();
        let mut judgement = Judgement::new(run.summary, run.problems.clone(), incidents);
        judgement.notes.extend(listing::notes(&self.project.list, today).chain(self.refusals.iter().cloned()));
        judgement
    }

    /// Like [`Self::decide`], with the thresholds that whatever gave these verdicts has earned.
    pub fn decide_as_trusted(&self, verdicts: &[Verdict]) -> Judgement {
        let trust = self.project.trust(&Identity::behind(verdicts, &self.project.prompt), verdicts);
        self.decide(verdicts, &trust.applied_to(&self.project.policy))
    }

    fn incident(&self, group: &Group, verdict: Option<&Verdict>, proposals: &Proposals, policy: &Policy) -> Incident {
        let unasked = Verdict::unknown(Source::BuiltIn, "");
        let judge = |index: usize| {
            let (failure, past) = (&self.failures()[index], &self.pasts[index]);
            let case = Case {
                failure,
                listing: self.listing(index),
                accepted: self.project.accepted.iter().find(|acceptance| acceptance.covers(failure)),
                verdict: self.label(index).or(verdict).unwrap_or(&unasked),
                called_a_bug_before: self.bugs_found.contains(&failure.fingerprint),
                history: past,
                on_base: self.run.is_on_base(),
            };
            let rule = policy::decide(&case, policy);
            JudgedFailure {
                blame: past.blame.map(|blame| (blame * 1000.0).round() / 1000.0),
                history: past.sentence(self.run),
                recent: past.recent.clone(),
                entry: self.is_proposable(index).then(|| proposals.line(failure)).flatten(),
                seen_outside_change: past.seen_outside_change,
                broken_since: match &past.pattern {
                    FailurePattern::BrokenOnBase { since_commit, in_this_way: true, .. } => Some(since_commit.clone()),
                    _ => None,
                },
                ..JudgedFailure::new(failure, rule, policy::reason(rule, &case, policy))
            }
        };
        let stored_as = |&index: &usize| self.recorded.incidents.get(&self.failures()[index].fingerprint);
        let seen =
            group.members.iter().filter_map(|index| self.seen.get(stored_as(index)?)).cloned().reduce(Seen::merge);
        let verdict = self.subject(group).and_then(|index| self.label(index)).or(verdict);
        Incident {
            new: Some(seen.is_none()),
            seen,
            came_back: group.members.iter().any(|&index| self.pasts[index].came_back),
            fix_pattern: verdict.map(|verdict| policy.fix_pattern(verdict.cause).into()),
            verdict: verdict.cloned(),
            ..group.incident(self.failures(), judge)
        }
    }

    fn failures(&self) -> &'a [TestFailure] {
        &self.recorded.run.failures
    }

    fn label(&self, index: usize) -> Option<&Verdict> {
        self.labels.get(&self.failures()[index].fingerprint)
    }

    fn listing(&self, index: usize) -> Listing<'_> {
        listing::listing(&self.failures()[index], &self.project.list, &self.lapsed, utc_date(self.run.at))
    }

    fn is_listed(&self, index: usize) -> bool {
        matches!(self.listing(index), Listing::Live(_))
    }

    fn unlisted(&self, group: &Group) -> impl Iterator<Item = usize> {
        group.members.iter().copied().filter(|&index| !self.is_listed(index))
    }

    fn has_proof(&self, index: usize) -> bool {
        has_proof(&self.failures()[index], &self.pasts[index])
    }

    fn is_proposable(&self, index: usize) -> bool {
        self.has_proof(index) && !self.is_listed(index)
    }

    /// The failure that stands for its incident: one without proof if there is any, so that no flake speaks for a bug.
    fn subject(&self, group: &Group) -> Option<usize> {
        self.unlisted(group).min_by_key(|&index| self.has_proof(index))
    }

    fn gather(&self, index: usize, with_source: bool) -> Evidence {
        let Project { source, masker, .. } = self.project;
        gather(&self.failures()[index], &self.pasts[index], with_source.then_some(source), masker)
    }
}

async fn pasts(
    session: &mut Session,
    recorded: &RecordedRun,
    run: &RunInfo,
    policy: &Policy,
) -> Result<Vec<FailureHistory>> {
    let failures = &recorded.run.failures;
    if failures.is_empty() {
        return Ok(Vec::new());
    }
    let tests = failures.iter().map(|failure| failure.key).unique().collect_vec();
    let period = policy.windows.proof_starts(run.at)..=run.at;
    let series = session.series(&tests, &period).await?;
    let history = session.history(&tests, period, Some(recorded.key)).await?;
    let of_one_test = |alike: &[TestFailure]| {
        let timeline = history.timeline(alike[0].key);
        let past = |failure: &TestFailure| {
            let is_stuck_alike =
                |other: &&TestFailure| other.outcome == Outcome::Failed && other.fingerprint == failure.fingerprint;
            let other_cells = alike.iter().filter(is_stuck_alike).filter(|other| other.cell != failure.cell).count();
            FailureHistory::of(
                failure,
                other_cells as u32,
                run,
                &timeline,
                StressEvidence::of(failure, run, &series),
                policy.windows,
            )
        };
        alike.iter().map(past).collect_vec()
    };
    Ok(failures.par_chunk_by(|a, b| a.key == b.key).flat_map_iter(of_one_test).collect())
}

/// A golden case that is named after a fingerprint is a person's label for it.
async fn labels(session: &mut Session, recorded: &RecordedRun) -> Result<BTreeMap<Fingerprint, Verdict>> {
    let label = |json: &String| {
        let case: golden::Case = serde_json::from_str(json)?;
        Ok((case.id.into(), Verdict::label(case.label, &case.labelled_by)))
    };
    session.labels(&recorded.incidents.keys().collect_vec()).await?.iter().map(label).collect()
}
