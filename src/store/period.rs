//! The runs and failures of a period, without their text.

use std::ops::RangeInclusive;

use anyhow::Result;
use jiff::Timestamp;

use super::runs::{run_columns, run_of};
use super::sql::{Row, values};
use super::{RunKey, Session};
use crate::fingerprint::Fingerprint;
use crate::results::{RunInfo, TestKey};

pub struct RunRow {
    pub key: RunKey,
    pub info: RunInfo,
    pub ended: Timestamp,
    /// Attempts and retries after the first.
    pub further_rounds: usize,
    pub has_problem: bool,
}

pub struct FailureRow {
    pub run: RunKey,
    pub cell: String,
    pub key: TestKey,
    pub test: String,
    pub fingerprint: Fingerprint,
    pub recovered: bool,
    pub tries: u32,
}

impl Session {
    /// Oldest first.
    pub async fn runs_in(&mut self, period: &RangeInclusive<Timestamp>) -> Result<Vec<RunRow>> {
        let select = concat!(
            "SELECT ",
            run_columns!(),
            ", max(p.at), count(DISTINCT p.attempt || '.' || p.retry || '.' || p.job) - count(DISTINCT p.job),
               max(CASE WHEN p.problems = '[]' THEN 0 ELSE p.attempt END),
               max(p.attempt)
             FROM runs r JOIN parts p ON p.run_id = r.id WHERE r.on_base IN (0, 1) AND r.at BETWEEN $1 AND $2
             GROUP BY r.id ORDER BY r.at, r.id"
        );
        let rows: Vec<Row> = self.all(select, values![*period.start(), *period.end()]).await?;
        rows.iter()
            .map(|row| {
                let (key, info) = run_of(row)?;
                let ended = row.get::<Timestamp>(7)?.max(info.at);
                let further_rounds = row.get::<usize>(8)?;
                let (troubled_attempt, last_attempt): (i64, i64) = (row.get(9)?, row.get(10)?);
                Ok(RunRow { key, info, ended, further_rounds, has_problem: troubled_attempt == last_attempt.max(1) })
            })
            .collect()
    }

    pub async fn has_runs(&mut self) -> Result<bool> {
        Ok(self.optional::<i64>("SELECT 1 FROM runs LIMIT 1", values![]).await?.is_some())
    }

    /// When the latest runs up to `until` were, the latest first.
    pub async fn times_of_runs(&mut self, until: Timestamp, most: u32) -> Result<Vec<Timestamp>> {
        let latest =
            |on_base| format!("(SELECT at FROM runs WHERE on_base = {on_base} AND at <= $1 ORDER BY at DESC LIMIT $2)");
        let select = format!(
            "SELECT at FROM {} a UNION ALL SELECT at FROM {} b ORDER BY at DESC LIMIT $2",
            latest(0),
            latest(1)
        );
        self.all(&select, values![until, most]).await
    }

    pub async fn failures_in(&mut self, period: &RangeInclusive<Timestamp>) -> Result<Vec<FailureRow>> {
        let select = "SELECT r.id, p.cell, f.test_key, t.id, f.fingerprint, f.recovered, f.tries
                      FROM runs r JOIN parts p ON p.run_id = r.id JOIN failures f ON f.part_id = p.id JOIN tests t USING (test_key)
                      WHERE r.on_base IN (0, 1) AND r.at BETWEEN $1 AND $2";
        let rows: Vec<(i64, String, i64, String, String, bool, u32)> =
            self.all(select, values![*period.start(), *period.end()]).await?;
        let failures = rows.into_iter().map(|(run, cell, key, test, fingerprint, recovered, tries)| {
            let (run, key) = (RunKey(run), TestKey(key.cast_unsigned()));
            FailureRow { run, cell, key, test, fingerprint: fingerprint.into(), recovered, tries }
        });
        Ok(failures.collect())
    }
}
