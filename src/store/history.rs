//! Loads the past of some tests. The amount read has a ceiling, so triage does not slow as the history grows.

use std::ops::RangeInclusive;

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::columns::small;
use super::runs::{RUN, run_of};
use super::sql::query;
use super::{RunKey, Session};
use crate::history::{History, OUTAGE_TESTS, RecordedFailure, RecordedPart};
use crate::results::{RunInfo, TestKey, Trial};

/// The latest so many runs are read from the base branch, and as many from other branches.
const MAX_RUNS: usize = 20_000;
/// A large matrix gets fewer: no run is begun past so many executions of the tests in question, once there are
/// [`MIN_RUNS`].
const MAX_PARTS: usize = 20_000;
const MIN_RUNS: usize = 500;
/// When thousands of tests fail at once all three shrink, to keep the time in bounds.
const MANY_TESTS: usize = 1_000;
const RUNS_PER_PAGE: usize = 250;
/// While there have been no more, the next page is likely to have the same, and is not asked which it has.
const FEW_TEST_SETS: usize = 16;

type PartRow = (i64, i64, i64, String, i64, i64, String, String);

/// The runs and parts that have been read, and which of the tests each test set holds.
#[derive(Default)]
struct Rows {
    runs: Vec<(RunKey, RunInfo)>,
    parts: Vec<PartRow>,
    members: FxHashMap<i64, FxHashMap<TestKey, usize>>,
}

impl Rows {
    fn holds_one(&self, test_set: &i64) -> bool {
        self.members.get(test_set).is_some_and(|held| !held.is_empty())
    }
}

impl Session {
    /// What the runs in `period`, other than `without`, say about `tests`.
    pub async fn history(
        &mut self,
        tests: &[TestKey],
        period: RangeInclusive<Timestamp>,
        without: Option<RunKey>,
    ) -> Result<History> {
        let mut rows = Rows::default();
        for on_base in [true, false] {
            self.read_latest(on_base, tests, &period, without, &mut rows).await?;
        }
        let Rows { mut runs, mut parts, members } = rows;
        runs.sort_by_key(|(key, run)| (run.at, *key));
        let places: FxHashMap<i64, usize> = runs.iter().enumerate().map(|(place, (key, _))| (key.0, place)).collect();
        parts.sort_by(|a, b| (places.get(&a.1), &a.3, a.0).cmp(&(places.get(&b.1), &b.3, b.0)));
        let (digests, test_sets): (Vec<_>, _) = members.into_iter().sorted_by_key(|(digest, _)| *digest).unzip();
        let mut history =
            History { runs: runs.into_iter().map(|(_, run)| run).collect(), test_sets, ..History::default() };
        let mut indices = FxHashMap::default();
        for (id, run, ran, cell, attempt, retry, runner, job) in parts {
            indices.insert(id, (history.parts.len(), run));
            let (round, test_set) = ((small(attempt)?, small(retry)?), digests.partition_point(|&digest| digest < ran));
            history.parts.extend(places.get(&run).map(|&run| RecordedPart { run, test_set, cell, round, runner, job }));
        }

        let Some(oldest) = indices.keys().min() else { return Ok(history) };
        let select = format!(
            "SELECT test_key, part_id, fingerprint, recovered FROM failures WHERE part_id >= {oldest} AND test_key"
        );
        let failures: Vec<(i64, i64, String, i64)> = self.select_in(&select, tests).await?;
        let red = failures.iter().filter_map(|row| Some(indices.get(&row.1)?.1)).unique().collect_vec();
        let outages = self.outages(&red).await?;
        for (test, part, fingerprint, recovered) in failures {
            if let Some(&(part, run)) = indices.get(&part) {
                let in_outage = !outages.is_empty() && outages.contains(&(run, test, fingerprint.clone()));
                let failure =
                    RecordedFailure { part, fingerprint: fingerprint.into(), recovered: recovered != 0, in_outage };
                history.failures.entry(TestKey(test.cast_unsigned())).or_default().push(failure);
            }
        }
        let select = format!("SELECT part_id, json FROM trials WHERE part_id >= {oldest} AND test_key");
        for (part, json) in self.select_in::<_, (i64, String)>(&select, tests).await? {
            let trial: Trial = serde_json::from_str(&json)?;
            history.trials.extend(indices.get(&part).map(|&(part, _)| ((TestKey(trial.key), part), trial)));
        }
        Ok(history)
    }

    /// Only the parts that ran one of `tests` are read, so other shards cost nothing.
    async fn read_latest(
        &mut self,
        on_base: bool,
        tests: &[TestKey],
        period: &RangeInclusive<Timestamp>,
        without: Option<RunKey>,
        rows: &mut Rows,
    ) -> Result<()> {
        let shrunk = |most: usize| (most / tests.len().div_ceil(MANY_TESTS).max(1)).max(20);
        let select = format!(
            "SELECT {RUN} FROM runs r WHERE r.on_base = $1 AND r.at BETWEEN $2 AND $3
             AND EXISTS (SELECT 1 FROM parts p WHERE p.run_id = r.id) ORDER BY r.at DESC, r.id DESC LIMIT $4"
        );
        let runs = query!(
            self,
            query_as,
            fetch_all,
            select,
            on_base,
            *period.start(),
            *period.end(),
            shrunk(MAX_RUNS) as i64
        )?;
        let mut runs: Vec<_> =
            runs.into_iter().map(run_of).filter_ok(|(key, _)| Some(*key) != without).try_collect()?;
        let (mut read, earlier_parts) = (0, rows.parts.len());
        for page in runs.chunks(RUNS_PER_PAGE.min(shrunk(MIN_RUNS))) {
            if read >= shrunk(MIN_RUNS) && rows.parts.len() - earlier_parts >= shrunk(MAX_PARTS) {
                break;
            }
            read += page.len();
            let in_page = format!("FROM parts WHERE run_id IN ({})", page.iter().map(|(key, _)| key.0).join(", "));
            let select = format!("SELECT id, run_id, ran, cell, attempt, retry, runner, job {in_page}");
            let mut parts: Vec<PartRow> = if (1..=FEW_TEST_SETS).contains(&rows.members.len()) {
                let others = rows.members.keys().filter(|digest| !rows.holds_one(digest));
                let select = format!("{select} {}", others.map(|digest| format!("AND ran <> {digest}")).join(" "));
                query!(self, query_as, fetch_all, select)?
            } else {
                let mut test_sets: Vec<i64> =
                    query!(self, query_scalar, fetch_all, format!("SELECT DISTINCT ran {in_page}"))?;
                self.look_into(test_sets.iter().copied(), tests, rows).await?;
                test_sets.retain(|digest| rows.holds_one(digest));
                self.select_in(&format!("{select} AND ran"), &test_sets).await?
            };
            self.look_into(parts.iter().map(|part| part.2), tests, rows).await?;
            parts.retain(|part| rows.holds_one(&part.2));
            rows.parts.extend(parts);
        }
        rows.runs.extend(runs.drain(..read));
        Ok(())
    }

    async fn look_into(
        &mut self,
        test_sets: impl Iterator<Item = i64>,
        tests: &[TestKey],
        rows: &mut Rows,
    ) -> Result<()> {
        let unseen = test_sets.filter(|digest| !rows.members.contains_key(digest)).unique().collect_vec();
        rows.members.extend(unseen.iter().copied().zip(self.members(&unseen, tests).await?));
        Ok(())
    }

    /// Of these runs' failures, those whose incident many tests of other classes had too: run, test and fingerprint.
    async fn outages(&mut self, runs: &[i64]) -> Result<FxHashSet<(i64, i64, String)>> {
        let select = format!(
            "SELECT r.id FROM runs r WHERE (SELECT count(*) FROM parts p JOIN failures f ON f.part_id = p.id WHERE p.run_id = r.id) > {OUTAGE_TESTS}
             AND r.id"
        );
        let wide = self.select_in::<_, (i64,)>(&select, runs).await?.into_iter().map(|row| row.0).collect_vec();
        let select = "SELECT DISTINCT p.run_id, g.incident, t.class, f.test_key, f.fingerprint
            FROM parts p JOIN failures f ON f.part_id = p.id JOIN tests t USING (test_key) JOIN signatures g USING (fingerprint)
            WHERE p.run_id";
        let rows: Vec<(i64, String, String, i64, String)> = self.select_in(select, &wide).await?;
        let mut outages = FxHashSet::default();
        for alike in rows.iter().into_group_map_by(|(run, incident, ..)| (run, incident)).into_values() {
            let by_class = alike.iter().unique_by(|row| row.3).counts_by(|row| &row.2);
            let tests: usize = by_class.values().sum();
            // A runner that names no classes gives each test one of its own.
            let others = |class: &String| tests - if class.is_empty() { 1 } else { by_class[class] };
            outages.extend(
                alike.iter().filter(|row| others(&row.2) >= OUTAGE_TESTS).map(|row| (row.0, row.3, row.4.clone())),
            );
        }
        Ok(outages)
    }
}
