//! Puts a series of repeats in the history, and what it found in incidents.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;

use super::RecordedRun;
use super::record::assign_incidents;
use crate::fingerprint::Fingerprint;
use crate::history::{Series, SeriesFailure};
use crate::incident::IncidentId;
use crate::report::Outcome;
use crate::results::{Run, TestFailure, TestKey, TestSet};
use crate::store::Store;

/// Gives the incident of each finding that has one. A failure that needs altered conditions founds none.
pub async fn record_series(store: &Store, series: &Series, ran: &TestSet) -> Result<BTreeMap<Fingerprint, IncidentId>> {
    let mut session = store.write().await?;
    let key = session.put_series(series, ran).await?;
    let fingerprints = series.findings.iter().map(|finding| &finding.fingerprint).unique().collect_vec();
    let incidents = session.incidents_of(&fingerprints).await?;
    let mut recorded = RecordedRun { parts: 0, key, info: series.run.clone(), run: Run::default(), incidents };

    // Only failures of one repeat have failed together, which is a sign of a shared cause.
    let ordinary = || series.findings.iter().filter(|finding| !finding.repeats.is_empty());
    let by_repeat = ordinary().into_group_map_by(|finding| finding.repeats.first());
    for (_, together) in by_repeat.into_iter().sorted_by_key(|group| group.0) {
        recorded.run.failures = together.into_iter().map(|finding| failure(finding, series)).collect();
        assign_incidents(&mut session, &mut recorded).await?;
    }
    let seen = ordinary().filter_map(|finding| recorded.incidents.get(&finding.fingerprint));
    session.add_sightings(key, series.run.at, &seen.unique().collect_vec()).await?;
    session.commit().await?;
    Ok(recorded.incidents)
}

fn failure(finding: &SeriesFailure, series: &Series) -> TestFailure {
    TestFailure {
        test: finding.test.clone(),
        key: TestKey(finding.key),
        cell: series.cell.clone(),
        outcome: Outcome::Failed,
        fingerprint: finding.fingerprint.clone(),
        aliases: Vec::new(),
        text: finding.text.clone(),
        tries: 1,
        has_exit_and_log: true,
        trial: None,
    }
}
