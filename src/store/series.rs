//! Series of repeats. Each has a row in `runs` and no parts, so whatever reads ordinary outcomes passes it by.

use std::ops::RangeInclusive;

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;

use super::format::{StoredSeries, StoredSeriesFailure};
use super::sql::{execute, insert, query};
use super::{RunKey, Session};
use crate::history::{Series, SeriesFailure};
use crate::results::{TestKey, TestSet};

impl Session {
    /// Replaces what was stored of this series. `ran` has every test with an outcome in it.
    pub async fn put_series(&mut self, series: &Series, ran: &TestSet) -> Result<RunKey> {
        let (run, _) = self.add_parts(&series.run, &[]).await?;
        let ran = self.save_test_set(ran).await?;
        let head = serde_json::to_string(&StoredSeries::from(Series { findings: Vec::new(), ..series.clone() }))?;
        execute!(self, "DELETE FROM series WHERE run_id = $1", run)?;
        execute!(self, "INSERT INTO series VALUES ($1, $2, $3, $4)", run, series.run.at, ran, &head)?;
        self.add_tests(&series.findings.iter().map(|found| (TestKey(found.key), &found.test)).collect_vec()).await?;
        let row = |found: &SeriesFailure| {
            serde_json::to_string(&StoredSeriesFailure::from(found.clone())).map(|json| (TestKey(found.key), json))
        };
        let rows: Vec<_> = series.findings.iter().map(row).try_collect()?;
        insert!(self, "INSERT INTO findings", "", rows, |(test, json)| [run, *test, json]);
        Ok(run)
    }

    /// The series of `period` in which one of `tests` has an outcome, with only their findings. Oldest first.
    pub async fn series(&mut self, tests: &[TestKey], period: &RangeInclusive<Timestamp>) -> Result<Vec<Series>> {
        let select = "SELECT run_id, ran, json FROM series WHERE at BETWEEN $1 AND $2 ORDER BY at, run_id";
        let heads: Vec<(i64, i64, String)> = query!(self, query_as, fetch_all, select, *period.start(), *period.end())?;
        if heads.is_empty() {
            return Ok(Vec::new());
        }

        let findings: Vec<(i64, String)> =
            self.select_in("SELECT run_id, json FROM findings WHERE test_key", tests).await?;
        let mut findings = findings.into_iter().sorted().into_group_map();
        let members = self.members(&heads.iter().map(|head| head.1).collect_vec(), tests).await?;

        let mut all = Vec::new();
        for ((run, _, head), ran) in heads.into_iter().zip(members) {
            let findings = findings.remove(&run).unwrap_or_default();
            if !findings.is_empty() || !ran.is_empty() {
                let findings = findings
                    .iter()
                    .map(|json| serde_json::from_str::<StoredSeriesFailure>(json).map(Into::into))
                    .try_collect()?;
                all.push(Series { findings, ..serde_json::from_str::<StoredSeries>(&head)?.into() });
            }
        }
        Ok(all)
    }
}
