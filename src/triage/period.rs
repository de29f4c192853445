//! Reads the runs and failures of a period.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use rustc_hash::FxHashMap;

use crate::fingerprint::Fingerprint;
use crate::fingerprint::trace::Trace;
use crate::history::History;
use crate::incident::{IncidentId, KnownFailure, KnownFailures, title};
use crate::insight::{IncidentInfo, Occurrence, Period, PeriodRun};
use crate::report::Outcome;
use crate::results::TestKey;
use crate::store::{FailureRow, Forks, RunRow, Session};

pub async fn read_period(
    session: &mut Session,
    period: RangeInclusive<Timestamp>,
    known: &KnownFailures,
    forks: Forks,
) -> Result<Period> {
    let mut runs = session.runs_in(&period).await?;
    let mut failures = session.failures_in(&period).await?;
    if forks == Forks::LeftOut {
        runs.retain(|run| run.info.is_trusted());
        let kept = runs.iter().map(|run| run.key).sorted().collect_vec();
        failures.retain(|failure| kept.binary_search(&failure.run).is_ok());
    }
    let (incident_of, incidents) = describe(session, &failures, *period.end(), known, forks).await?;

    // Only a run with several rounds can have a pass that its failures' rows do not show.
    let repeated = runs.iter().filter(|run| run.further_rounds > 0).map(|run| run.key).sorted().collect_vec();
    let retried = failures
        .iter()
        .filter(|f| !f.recovered && repeated.binary_search(&f.run).is_ok())
        .map(|f| f.key)
        .unique()
        .collect_vec();
    let history =
        if retried.is_empty() { History::default() } else { session.history(&retried, period.clone(), None).await? };
    let flaky = flaky_outcomes(&history, &retried);

    let mut by_run = failures.into_iter().into_group_map_by(|failure| failure.run);
    let mut trials = session.trials_in(&period).await?.into_iter().into_group_map();
    let run = |RunRow { key, info, ended, further_rounds, has_problem, was_rerun, was_green, is_green }| {
        let rows = by_run.remove(&key).unwrap_or_default();
        let by_runner =
            rows.iter().map(|row| row.tries.saturating_sub(u32::from(!row.recovered)) as usize).sum::<usize>();
        let alike = rows
            .into_iter()
            .into_group_map_by(|row| (row.test.clone(), row.key, row.cell.clone(), row.fingerprint.clone()));
        let failures =
            alike.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)).filter_map(|((test, key, cell, fingerprint), rows)| {
                let failed_a_job = rows.iter().any(|row| !row.recovered);
                let passed = !failed_a_job || flaky.get(&key).is_some_and(|places| places.contains(&(&info.id, &cell)));
                let outcome = if passed { Outcome::Flaky } else { Outcome::Failed };
                Some(Occurrence {
                    incident: incident_of.get(&fingerprint)?.clone(),
                    test,
                    key,
                    cell,
                    outcome,
                    fingerprint,
                    aliases: rows.into_iter().flat_map(|row| row.aliases).unique().collect(),
                    failed_a_job,
                })
            });
        PeriodRun {
            failures: failures.collect(),
            info,
            ended,
            retries: further_rounds + by_runner,
            has_problem,
            was_rerun,
            was_green,
            is_green,
            trials: trials.remove(&key).unwrap_or_default(),
        }
    };
    Ok(Period { start: *period.start(), end: *period.end(), runs: runs.into_iter().map(run).collect(), incidents })
}

/// For each test, the runs and cells in which it failed and then passed.
fn flaky_outcomes<'a>(history: &'a History, tests: &[TestKey]) -> FxHashMap<TestKey, Vec<(&'a str, &'a str)>> {
    let places = |test| {
        history
            .timeline(test)
            .iter()
            .filter(|seen| seen.outcome == Outcome::Flaky)
            .map(|seen| (seen.run.id.as_str(), seen.cell))
            .collect()
    };
    tests.iter().map(|&test| (test, places(test))).collect()
}

/// Each fingerprint's incident, with people's patterns laid over the stored ones, and what is known of each incident.
async fn describe(
    session: &mut Session,
    failures: &[FailureRow],
    until: Timestamp,
    known: &KnownFailures,
    forks: Forks,
) -> Result<(BTreeMap<Fingerprint, IncidentId>, BTreeMap<IncidentId, IncidentInfo>)> {
    let counts = failures.iter().counts_by(|failure| &failure.fingerprint);
    let mut signatures = session.signatures(&counts.keys().copied().collect_vec()).await?;
    signatures
        .sort_by_cached_key(|one| (std::cmp::Reverse(counts.get(&one.fingerprint).copied()), one.fingerprint.clone()));
    let seen =
        session.seen(&signatures.iter().map(|one| &one.incident).unique().collect_vec(), until, None, forks).await?;
    let usable = known
        .patterns
        .iter()
        .filter(|pattern| pattern.refusal(signatures.iter().map(|one| &one.text)).is_none())
        .collect_vec();

    let (mut incident_of, mut incidents) = (BTreeMap::new(), BTreeMap::<_, IncidentInfo>::new());
    for signature in signatures {
        let Some(seen) = seen.get(&signature.incident) else { continue };
        let pattern = usable.iter().copied().find(|pattern| pattern.matches(&signature.text));
        let id = pattern.map_or(signature.incident, KnownFailure::incident);
        let described = incidents.entry(id.clone()).or_insert_with(|| IncidentInfo {
            title: pattern.map_or_else(|| title(&Trace::parse(&signature.text)), |pattern| pattern.name().into()),
            ticket: pattern.map(|pattern| pattern.ticket.clone()),
            seen: seen.clone(),
        });
        described.seen = described.seen.clone().merge(seen.clone());
        incident_of.insert(signature.fingerprint, id);
    }
    Ok((incident_of, incidents))
}
