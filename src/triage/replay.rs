//! Runs a policy over the stored history, showing each run only its past.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use anyhow::Result;
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::facts::Timelines;
use super::judge::judge_by;
use super::{RecordedRun, VerdictSource};
use crate::fingerprint::Fingerprint;
use crate::history::{Observation, STEADY};
use crate::policy::{Action, Rule};
use crate::project::Project;
use crate::store::{RunRow, Store};
use crate::verdict::{Cause, Confidence, Source, Verdict};

/// One reading of the history serves so many red runs.
const RUNS_PER_READ: usize = 500;
/// How long after a run it is watched for turning steady.
const HINDSIGHT: SignedDuration = SignedDuration::from_hours(45 * 24);

/// Where a replay gets its verdicts. It never calls a model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum VerdictsFrom {
    /// Those that each run was judged with, else the built-in classifier's
    Recorded,
    /// The built-in classifier's
    BuiltIn,
    /// Every failure is confidently called flaky: the most that any model could excuse
    Credulous,
}

#[derive(Debug, Default, Serialize)]
pub struct Replay {
    pub runs: usize,
    pub runs_with_failures: usize,
    /// Of those, the runs in which every failure was `ignore` or `quarantine`.
    pub runs_excused: usize,
    pub actions: BTreeMap<Action, usize>,
    pub rules: BTreeMap<Rule, usize>,
    pub failures: Vec<Replayed>,
}

#[derive(Debug, Serialize)]
pub struct Replayed {
    pub run: String,
    pub at: Timestamp,
    pub test: String,
    pub cell: String,
    pub fingerprint: Fingerprint,
    pub action: Action,
    pub rule: Rule,
    /// For an excused failure: whether it went on to fail the base branch several runs in a row.
    pub proved_steady: bool,
}

impl Replayed {
    pub fn is_excused(&self) -> bool {
        matches!(self.action, Action::Ignore | Action::Quarantine)
    }
}

/// Changes nothing in the store. `step` is told how many runs there are each time one is done.
pub async fn replay(
    store: &Store,
    project: &Project,
    period: RangeInclusive<Timestamp>,
    verdicts: VerdictsFrom,
    step: impl Fn(usize),
) -> Result<Replay> {
    let runs = store.read().await?.runs_in(&period).await?;
    let red = store.read().await?.failures_in(&period).await?.into_iter().into_group_map_by(|failure| failure.run);
    let mut replay = Replay { runs: runs.len(), runs_with_failures: red.len(), ..Replay::default() };
    let runs = runs.into_iter().filter(|run| red.contains_key(&run.key)).collect_vec();
    for batch in runs.chunks(RUNS_PER_READ) {
        let tests = batch.iter().flat_map(|run| &red[&run.key]).map(|failure| failure.key).unique().collect_vec();
        let (first, last) = (batch[0].info.at, batch[batch.len() - 1].info.at);
        let period = project.policy.windows.proof_starts(first)..=last.saturating_add(HINDSIGHT)?;
        let history = store.read().await?.history(&tests, period, None).await?;
        let timelines = tests.iter().map(|&test| (test, history.timeline(test))).collect();
        for run in batch {
            let failures = replay_run(store, project, run, verdicts, &timelines).await?;
            replay.runs_excused += usize::from(failures.iter().all(Replayed::is_excused));
            replay.failures.extend(failures);
            step(red.len());
        }
    }
    replay.actions = replay.failures.iter().counts_by(|failure| failure.action).into_iter().collect();
    replay.rules = replay.failures.iter().counts_by(|failure| failure.rule).into_iter().collect();
    Ok(replay)
}

async fn replay_run(
    store: &Store,
    project: &Project,
    run: &RunRow,
    verdicts: VerdictsFrom,
    timelines: &Timelines<'_>,
) -> Result<Vec<Replayed>> {
    let recorded = RecordedRun::load(&mut store.read().await?, run.key, run.info.clone()).await?;
    let confidence = Confidence::try_from(1.0).map_err(anyhow::Error::msg)?;
    let flaky =
        |_: &Fingerprint| Verdict { cause: Cause::AsyncTiming, confidence, ..Verdict::unknown(Source::BuiltIn, "") };
    let source = match verdicts {
        VerdictsFrom::Recorded => VerdictSource::Recorded,
        VerdictsFrom::BuiltIn => VerdictSource::BuiltIn,
        VerdictsFrom::Credulous => VerdictSource::Given(&flaky),
    };
    let judgement = judge_by(store, &recorded, &recorded.info, project, source, Some(timelines)).await?.judgement;
    let keys: BTreeMap<_, _> =
        recorded.run.failures.iter().map(|f| ((f.test.id(), f.cell.as_str(), &f.fingerprint), f.key)).collect();

    let replayed = judgement.failures().map(|failure| {
        let mut replayed = Replayed {
            run: recorded.info.id.clone(),
            at: recorded.info.at,
            test: failure.test.clone(),
            cell: failure.cell.clone(),
            fingerprint: failure.fingerprint.clone(),
            action: failure.action,
            rule: failure.rule,
            proved_steady: false,
        };
        let key = keys
            .get(&(failure.test.as_str(), failure.cell.as_str(), &failure.fingerprint))
            .filter(|_| replayed.is_excused());
        replayed.proved_steady = key
            .and_then(|key| timelines.get(key))
            .is_some_and(|timeline| proved_steady(&replayed, &recorded, timeline));
        replayed
    });
    Ok(replayed.sorted_by(|a, b| (&a.test, &a.cell, &a.fingerprint).cmp(&(&b.test, &b.cell, &b.fingerprint))).collect())
}

/// Whether the base branch was stuck on this failure for several runs in a row: around this very run or, for a
/// change, starting within the next few runs, as it would once the change was merged.
fn proved_steady(failure: &Replayed, run: &RecordedRun, timeline: &[Observation]) -> bool {
    const RUNS_UNTIL_MERGED: usize = 20;
    let base = timeline
        .iter()
        .filter(|seen| seen.run.is_on_base() && seen.run.branch == run.info.base && seen.cell == failure.cell)
        .collect_vec();
    let here = base
        .iter()
        .position(|seen| seen.run.id == failure.run)
        .unwrap_or(base.partition_point(|seen| seen.run.at <= failure.at));
    let starts = here.saturating_sub(STEADY - 1)..=here + if run.info.is_on_base() { 0 } else { RUNS_UNTIL_MERGED };
    starts
        .filter_map(|start| base.get(start..start + STEADY))
        .any(|runs| runs.iter().all(|seen| seen.is_stuck_on(&failure.fingerprint)))
}
