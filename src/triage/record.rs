//! Puts a run in the history, and each of its failures in an incident.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use itertools::Itertools;
use jiff::Timestamp;
use rayon::prelude::*;

use super::SimilarFailures;
use crate::fingerprint::Fingerprint;
use crate::fingerprint::trace::Trace;
use crate::incident::{IncidentId, Signature, assign};
use crate::results::{Part, Run, RunInfo, TestFailure};
use crate::store::{Forks, RunKey, Session, Store, StoredSignature};
use crate::text::short_commit;

/// A run as the store has it, with everything that any job has added.
pub struct RecordedRun {
    pub key: RunKey,
    pub info: RunInfo,
    pub run: Run,
    /// How many it was folded from.
    pub parts: u32,
    pub incidents: BTreeMap<Fingerprint, IncidentId>,
}

/// All of it is written, or none.
pub async fn record(store: &Store, info: &RunInfo, parts: &[Part]) -> Result<RecordedRun> {
    let mut session = store.write().await?;
    let (key, stored) = open_run(&mut session, info).await?;
    session.add_parts_to(key, info.at, parts).await?;
    let mut recorded = RecordedRun::load(&mut session, key, stored).await?;
    assign_incidents(&mut session, &mut recorded).await?;
    session.add_sightings(key, recorded.info.at, &recorded.incidents.values().unique().collect_vec()).await?;
    session.commit().await?;
    Ok(recorded)
}

/// Puts back parts that were recorded elsewhere, with the incidents that their failures were given there.
pub async fn restore(
    session: &mut Session,
    info: &RunInfo,
    ended: Timestamp,
    parts: &[Part],
    given: &BTreeMap<Fingerprint, IncidentId>,
) -> Result<RunKey> {
    session.add_parts(info, &[]).await?;
    let (key, info) = session.add_parts(&RunInfo { at: ended, ..info.clone() }, parts).await?;
    if !given.is_empty() {
        let known = session.incidents_of(&given.keys().collect_vec()).await?;
        if known.len() < given.len() {
            let mut failures = Run::fold(parts).failures;
            failures.retain(|failure| !known.contains_key(&failure.fingerprint));
            add_signatures(session, signatures(&failures).iter().collect(), given).await?;
        }
        let incidents = given.iter().map(|(fingerprint, incident)| known.get(fingerprint).unwrap_or(incident));
        session.add_sightings(key, info.at, &incidents.unique().collect_vec()).await?;
    }
    Ok(key)
}

impl RecordedRun {
    pub async fn named(session: &mut Session, id: &str) -> Result<Option<Self>> {
        let Some((key, info)) = session.run_named(id).await? else { return Ok(None) };
        Self::load(session, key, info).await.map(Some)
    }

    pub async fn load(session: &mut Session, key: RunKey, info: RunInfo) -> Result<Self> {
        let parts = session.parts(key).await?;
        let (run, parts) = (Run::fold(&parts), parts.len().try_into()?);
        let fingerprints = run.failures.iter().map(|failure| &failure.fingerprint).unique().collect_vec();
        Ok(Self { key, info, incidents: session.incidents_of(&fingerprints).await?, run, parts })
    }
}

/// The run as it is on record, where it is put if it is new.
pub async fn open_run(session: &mut Session, info: &RunInfo) -> Result<(RunKey, RunInfo)> {
    match session.run_named(&info.id).await? {
        Some((key, stored)) => refuse_another_commit(&stored, info).map(|()| (key, stored)),
        None => session.add_run(info).await,
    }
}

/// A pass on another commit is a fix, and must not be taken for a retry. Nor may a branch add to a run of the base.
fn refuse_another_commit(stored: &RunInfo, info: &RunInfo) -> Result<()> {
    // Such an id stands for the reports themselves, which are on record already.
    let is_of_content = info
        .id
        .strip_prefix(RunInfo::CONTENT_PREFIX)
        .is_some_and(|hash| hex::decode(hash).is_ok_and(|it| it.len() == 8));
    if is_of_content {
        return Ok(());
    }
    let (id, way_out) = (&info.id, "give each commit a --run of its own");
    if stored.commit.is_empty()
        || info.commit.is_empty()
        || stored.commit == info.commit && stored.is_on_base() != info.is_on_base()
    {
        ensure!(
            stored.branch == info.branch,
            "run {id} tested {}, so {} cannot add to it: {way_out}",
            stored.branch,
            info.branch
        );
    }
    ensure!(
        stored.commit.starts_with(&info.commit) || info.commit.starts_with(&stored.commit),
        "run {id} tested commit {}, so {} cannot add to it: {way_out}",
        short_commit(&stored.commit),
        short_commit(&info.commit)
    );
    Ok(())
}

pub(super) async fn assign_incidents(session: &mut Session, recorded: &mut RecordedRun) -> Result<()> {
    inherit_incidents(session, recorded).await?;
    let is_new = |failure: &TestFailure| !recorded.incidents.contains_key(&failure.fingerprint);
    if !recorded.run.failures.iter().any(is_new) {
        return Ok(());
    }
    // An incident that other runs had without these failures is not their cause just because it is here too.
    let older = session
        .seen(&recorded.incidents.values().unique().collect_vec(), Timestamp::MAX, Some(recorded.key), Forks::Counted)
        .await?;
    let mut signed = signatures(&recorded.run.failures);
    signed.retain(|(failure, _)| recorded.incidents.get(&failure.fingerprint).is_none_or(|id| !older.contains_key(id)));
    let new_failures = signed.iter().filter(|(failure, _)| is_new(failure)).collect_vec();
    let similar = SimilarFailures::find(session, new_failures.iter().map(|(_, signature)| &signature.cause)).await?;
    let find_earlier =
        |signature: &Signature| similar.closest(&signature.cause).map(|(_, earlier)| earlier.incident.clone());
    let placed = assign(signed.iter().map(|(_, signature)| signature).collect(), &recorded.incidents, find_earlier);
    add_signatures(session, new_failures, &placed).await?;
    recorded.incidents.extend(placed);
    Ok(())
}

/// A failure that is on record under an alias stays in that incident.
async fn inherit_incidents(session: &mut Session, recorded: &mut RecordedRun) -> Result<()> {
    let new = || recorded.run.failures.iter().filter(|failure| !recorded.incidents.contains_key(&failure.fingerprint));
    let known = session.incidents_of(&new().flat_map(|failure| &failure.aliases).unique().collect_vec()).await?;
    let incident = |failure: &TestFailure| {
        Some((failure.fingerprint.clone(), failure.aliases.iter().find_map(|alias| known.get(alias))?.clone()))
    };
    let placed: BTreeMap<_, _> = new().filter_map(incident).collect();
    let heirs = new().filter(|failure| placed.contains_key(&failure.fingerprint)).cloned().collect_vec();
    add_signatures(session, signatures(&heirs).iter().collect(), &placed).await?;
    recorded.incidents.extend(placed);
    Ok(())
}

async fn add_signatures(
    session: &mut Session,
    new_failures: Vec<&(&TestFailure, Signature)>,
    placed: &BTreeMap<Fingerprint, IncidentId>,
) -> Result<()> {
    let rows = new_failures.iter().filter_map(|(failure, signature)| {
        let incident = placed.get(&failure.fingerprint)?.clone();
        let stored = StoredSignature { fingerprint: failure.fingerprint.clone(), incident, text: failure.text.clone() };
        Some((stored, signature.cause.anchors()))
    });
    session.add_signatures(&rows.collect_vec()).await
}

/// Each distinct way of failing, with the first failure that shows it.
pub(super) fn signatures(failures: &[TestFailure]) -> Vec<(&TestFailure, Signature)> {
    let distinct = failures.iter().unique_by(|failure| &failure.fingerprint).collect_vec();
    let sign = |f: &TestFailure| Signature::new(f.fingerprint.clone(), &Trace::parse(&f.text), &f.test);
    distinct.into_par_iter().map(|failure| (failure, sign(failure))).collect()
}
