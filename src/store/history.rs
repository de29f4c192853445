//! Loads the past of some tests. The amount read has a ceiling, so triage does not slow as the history grows.

use std::ops::RangeInclusive;

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::columns::small;
use super::runs::{RUN, run_of};
use super::sql::query;
use super::{RunKey, Session};
use crate::history::{History, RecordedFailure, RecordedPart};
use crate::results::{RunInfo, TestKey, Trial};

/// The latest so many executions are read from the base branch, and as many from other branches.
const MAX_PARTS: usize = 20_000;
/// When thousands of tests fail at once fewer are read, to keep tests times executions under this.
const MAX_OUTCOMES: usize = 20_000_000;

struct PartRow {
    id: i64,
    key: RunKey,
    run: RunInfo,
    test_set: i64,
    part: RecordedPart,
}

impl Session {
    /// What the runs in `period`, other than `without`, say about `tests`.
    pub async fn history(
        &mut self,
        tests: &[TestKey],
        period: RangeInclusive<Timestamp>,
        without: Option<RunKey>,
    ) -> Result<History> {
        let limit = MAX_PARTS.min(MAX_OUTCOMES / tests.len().max(1));
        let mut rows = self.latest_parts(true, &period, limit).await?;
        rows.extend(self.latest_parts(false, &period, limit).await?);
        rows.retain(|row| Some(row.key) != without);
        rows.sort_by(|a, b| (a.run.at, a.key, &a.part.cell, a.id).cmp(&(b.run.at, b.key, &b.part.cell, b.id)));

        let test_sets = rows.iter().map(|row| row.test_set).sorted().dedup().collect_vec();
        let indices: FxHashMap<i64, usize> = rows.iter().enumerate().map(|(index, row)| (row.id, index)).collect();
        let mut history = History { test_sets: self.members(&test_sets, tests).await?, ..History::default() };
        for row in rows {
            if history.runs.last().is_none_or(|last| last.id != row.run.id) {
                history.runs.push(row.run);
            }
            let test_set = test_sets.partition_point(|&digest| digest < row.test_set);
            history.parts.push(RecordedPart { run: history.runs.len() - 1, test_set, ..row.part });
        }

        let Some(oldest) = indices.keys().min() else { return Ok(history) };
        let select = format!(
            "SELECT test_key, part_id, fingerprint, recovered FROM failures WHERE part_id >= {oldest} AND test_key"
        );

        for (test, part, fingerprint, recovered) in self.select_in::<_, (i64, i64, String, i64)>(&select, tests).await?
        {
            if let Some(&part) = indices.get(&part) {
                let failure = RecordedFailure { part, fingerprint: fingerprint.into(), recovered: recovered != 0 };
                history.failures.entry(TestKey(test.cast_unsigned())).or_default().push(failure);
            }
        }
        let select = format!("SELECT part_id, json FROM trials WHERE part_id >= {oldest} AND test_key");
        for (part, json) in self.select_in::<_, (i64, String)>(&select, tests).await? {
            let trial: Trial = serde_json::from_str(&json)?;
            history.trials.extend(indices.get(&part).map(|&part| ((TestKey(trial.key), part), trial)));
        }
        Ok(history)
    }

    async fn latest_parts(
        &mut self,
        on_base: bool,
        period: &RangeInclusive<Timestamp>,
        limit: usize,
    ) -> Result<Vec<PartRow>> {
        let select = format!(
            "SELECT {RUN}, p.id, p.ran, p.cell, p.attempt, p.retry, p.runner, p.job FROM runs r JOIN parts p ON p.run_id = r.id
             WHERE r.on_base = $1 AND r.at BETWEEN $2 AND $3 ORDER BY r.at DESC, r.id DESC LIMIT $4"
        );
        let mut rows = Vec::new();
        for row in query!(self, query_as, fetch_all, select, on_base, *period.start(), *period.end(), limit as i64)? {
            let (key, name, at, commit, branch, base, pull_request, id, test_set, cell, attempt, retry, runner, job) =
                row;
            let (key, run) = run_of((key, name, at, commit, branch, base, pull_request))?;
            let round = (small(attempt)?, small(retry)?);
            rows.push(PartRow {
                id,
                key,
                run,
                test_set,
                part: RecordedPart { run: 0, test_set: 0, cell, round, runner, job },
            });
        }
        // Half a run would misstate its outcomes.
        if let Some(cut) = rows.last().map(|row| row.key).filter(|_| rows.len() == limit) {
            rows.retain(|row| row.key != cut);
        }
        Ok(rows)
    }
}
