//! Judges a recorded run: its facts, a verdict for each incident, and the policy.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::RecordedRun;
use super::decide::{Verdicts, decide, verdict_for};
use super::facts::{Facts, FailureFacts, Timelines};
use crate::evidence::Evidence;
use crate::fingerprint::Fingerprint;
use crate::judgement::{JudgedFailure, Judgement};
use crate::project::Project;
use crate::results::RunInfo;
use crate::store::{Store, VerdictRecord};
use crate::verdict::{Cause, Classifier, Identity, Reuse, Verdict, built_in};

/// Past this many incidents something wholesale has happened, and their source is not looked up.
const MAX_SOURCE_LOOKUPS: usize = 500;

/// Only [`Self::Classifier`] writes to the store.
#[derive(Clone, Copy)]
pub enum VerdictSource<'a> {
    /// Asks it, and keeps its verdicts with the run.
    Classifier(&'a Classifier),
    /// Those that the run was judged with. Where it never was, the built-in classifier's.
    Recorded,
    /// The built-in classifier's, as if no classifier had seen the run before.
    BuiltIn,
    /// These, as if no classifier had seen the run before. No calibration holds them back.
    Given(&'a dyn Fn(&Fingerprint) -> Verdict),
}

pub struct Judged<'a> {
    pub judgement: Judgement,
    facts: Facts<'a>,
}

/// `run` is the recorded one, as of the time at which it is judged.
pub async fn judge<'a>(
    store: &Store,
    recorded: &'a RecordedRun,
    run: &'a RunInfo,
    project: &'a Project,
    source: VerdictSource<'_>,
) -> Result<Judged<'a>> {
    judge_by(store, recorded, run, project, source, None).await
}

pub(super) async fn judge_by<'a>(
    store: &Store,
    recorded: &'a RecordedRun,
    run: &'a RunInfo,
    project: &'a Project,
    source: VerdictSource<'_>,
    preloaded: Option<&Timelines<'_>>,
) -> Result<Judged<'a>> {
    let heeds_earlier_verdicts = matches!(source, VerdictSource::Classifier(_) | VerdictSource::Recorded);
    let facts = Facts::read(store, recorded, run, project, heeds_earlier_verdicts, preloaded).await?;
    let (incidents, subjects): (Vec<_>, Vec<_>) =
        facts.groups.iter().flat_map(|group| group.asked().map(|asked| (&group.id, asked))).unzip();
    let keys = || incidents.iter().copied().zip(subjects.iter().map(|subject| subject.likeness));
    let keyed = |verdicts: Vec<Verdict>| -> Verdicts {
        let outranked = |(verdict, it): (Verdict, &&FailureFacts)| verdict.or_shown(it.history.reproduction.as_ref());
        keys().zip(verdicts.into_iter().zip(&subjects).map(outranked)).collect()
    };
    let as_trusted = |verdicts: Vec<Verdict>| {
        let trust = project.trust(&Identity::behind(&verdicts, &project.prompt), &verdicts);
        let mut judgement = decide(&facts, &keyed(verdicts), &trust.applied_to(&project.policy));
        judgement.classifier = Some(trust);
        judgement
    };
    let judgement = match source {
        VerdictSource::Classifier(classifier) => {
            let evidence = bundles(&facts, &subjects);
            let answers = classifier.classify(&evidence, Some(store), Reuse::Any).await;
            let trust = project.trust(&classifier.identity(), &answers.verdicts);
            let verdicts = keyed(answers.verdicts);
            let mut judgement = decide(&facts, &verdicts, &trust.applied_to(&project.policy));
            let evidence = subjects.iter().map(|subject| &subject.failure.fingerprint).zip(evidence).rev().collect();
            keep(store, &facts, &verdicts, evidence, &judgement).await?;
            (judgement.classifier, judgement.usage) = (Some(trust), Some(answers.usage));
            judgement
        }
        VerdictSource::Recorded => {
            let stored = store.read().await?.verdicts(recorded.key).await?;
            let verdict = |subject: &&FailureFacts| match stored.get(&subject.failure.fingerprint) {
                Some(verdict) => verdict.clone(),
                None => built_in::classify(&facts.evidence(subject, true)),
            };
            as_trusted(subjects.iter().map(verdict).collect())
        }
        VerdictSource::BuiltIn => as_trusted(bundles(&facts, &subjects).iter().map(built_in::classify).collect()),
        VerdictSource::Given(verdict) => {
            let verdicts = subjects.iter().map(|subject| verdict(&subject.failure.fingerprint)).collect();
            decide(&facts, &keyed(verdicts), &project.policy)
        }
    };
    Ok(Judged { judgement, facts })
}

impl Judged<'_> {
    /// What a classifier would be shown of this failure. Empty for one that is not in the run.
    pub fn evidence_of(&self, judged: &JudgedFailure) -> Evidence {
        let is_it = |FailureFacts { failure, .. }: &&FailureFacts| {
            (failure.test.id(), &failure.cell, &failure.fingerprint)
                == (&judged.test, &judged.cell, &judged.fingerprint)
        };
        self.facts.failures().find(is_it).map(|facts| self.facts.evidence(facts, true)).unwrap_or_default()
    }
}

fn bundles(facts: &Facts, subjects: &[&FailureFacts]) -> Vec<Evidence> {
    subjects.par_iter().enumerate().map(|(rank, subject)| facts.evidence(subject, rank < MAX_SOURCE_LOOKUPS)).collect()
}

/// Stores each unlisted fingerprint's verdict, what `judgement` decided and left to a person, and the tests' owners.
async fn keep(
    store: &Store,
    facts: &Facts<'_>,
    verdicts: &Verdicts<'_>,
    mut evidence: BTreeMap<&Fingerprint, Evidence>,
    judgement: &Judgement,
) -> Result<()> {
    let (recorded, mut records) = (facts.recorded, BTreeMap::new());
    if recorded.run.failures.is_empty() {
        return Ok(());
    }
    for group in &facts.groups {
        let Some(subject) = group.subject() else { continue };
        for it in group.unlisted() {
            let (Some(verdict), fingerprint) = (verdict_for(verdicts, group, subject, it), &it.failure.fingerprint)
            else {
                continue;
            };
            let record = records.entry(fingerprint).or_insert_with(|| VerdictRecord {
                fingerprint: fingerprint.clone(),
                verdict: verdict.clone(),
                evidence: evidence.remove(fingerprint),
                found_bug: false,
            });
            record.found_bug |= verdict.cause == Cause::ProductBug;
        }
    }
    let owners = facts.project.owners_of_each(recorded.run.failures.iter().map(|it| (it.key, &it.test)));
    let mut session = store.write().await?;
    session.add_verdicts(recorded.key, &records.into_values().collect_vec()).await?;
    session.update_questions(recorded.key, &recorded.info, judgement).await?;
    session.add_decision(recorded.key, recorded.parts, facts.run.at, judgement).await?;
    session.set_owners(&owners).await?;
    session.commit().await
}
