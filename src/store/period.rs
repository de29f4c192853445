//! The runs and failures of a period, without their text.

use std::ops::RangeInclusive;

use anyhow::Result;
use jiff::Timestamp;

use super::columns::{count, small, time};
use super::runs::{RUN, aliases_of, run_of};
use super::sql::query;
use super::{RunKey, Session};
use crate::fingerprint::Fingerprint;
use crate::results::{RunInfo, TestKey, Trial};

pub struct RunRow {
    pub key: RunKey,
    pub info: RunInfo,
    pub ended: Timestamp,
    /// Attempts and retries after the first.
    pub further_rounds: usize,
    /// Whether a job's last attempt had one. Attempts of different jobs do not compare: GitLab's are ids.
    pub has_problem: bool,
    /// Whether a person or the worker started a job again.
    pub was_rerun: bool,
    /// Whether flakeward first judged it green, and whether it last did. `None` where that is not on record.
    pub was_green: Option<bool>,
    pub is_green: Option<bool>,
}

pub struct FailureRow {
    pub run: RunKey,
    pub cell: String,
    pub key: TestKey,
    pub test: String,
    pub fingerprint: Fingerprint,
    pub aliases: Vec<Fingerprint>,
    pub recovered: bool,
    pub tries: u32,
}

impl Session {
    /// Oldest first.
    pub async fn runs_in(&mut self, period: &RangeInclusive<Timestamp>) -> Result<Vec<RunRow>> {
        let select = format!(
            "SELECT {RUN}, max(p.at), count(DISTINCT p.attempt || '.' || p.retry || '.' || p.job) - count(DISTINCT p.job),
                    count(CASE WHEN p.problems <> '[]' AND NOT EXISTS (
                    SELECT 1 FROM parts later WHERE later.run_id = r.id AND later.job = p.job AND later.attempt > p.attempt
                ) THEN 1 END),
                    count(DISTINCT p.attempt || '.' || p.job) - count(DISTINCT p.job),
                    (SELECT green FROM decisions d WHERE d.run_id = r.id AND d.parts = (SELECT count(*) FROM parts WHERE run_id = r.id)),
                    (SELECT exit_status FROM answers a WHERE a.run_id = r.id AND a.parts = (SELECT count(*) FROM parts WHERE run_id = r.id))
             FROM runs r JOIN parts p ON p.run_id = r.id
             WHERE r.on_base IN (0, 1) AND r.at BETWEEN $1 AND $2 GROUP BY r.id ORDER BY r.at, r.id"
        );
        let run = |(
            key,
            name,
            at,
            commit,
            branch,
            base,
            pull_request,
            tree,
            revert,
            ended,
            rounds,
            problems,
            reruns,
            green,
            status,
        )| {
            let (key, info) = run_of((key, name, at, commit, branch, base, pull_request, tree, revert))?;
            let (has_problem, was_rerun) = (count(problems)? > 0, count(reruns)? > 0);
            let was_green = Option::<i64>::map(green, |green| green != 0);
            let is_green = Option::<i64>::map(status, |status| status == 0).or(was_green);
            Ok(RunRow {
                key,
                ended: time(ended)?.max(info.at),
                info,
                further_rounds: count(rounds)?,
                has_problem,
                was_rerun,
                was_green,
                is_green,
            })
        };
        query!(self, query_as, fetch_all, select, *period.start(), *period.end())?.into_iter().map(run).collect()
    }

    pub(super) async fn count_runs(&mut self) -> Result<usize> {
        count(query!(self, query_scalar, fetch_one, "SELECT count(*) FROM runs")?)
    }

    pub async fn has_runs(&mut self) -> Result<bool> {
        Ok(query!(self, query_scalar, fetch_one, "SELECT EXISTS (SELECT 1 FROM runs)")?)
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
        query!(self, query_scalar, fetch_all, select, until, most)?.into_iter().map(time).collect()
    }

    pub async fn trials_in(&mut self, period: &RangeInclusive<Timestamp>) -> Result<Vec<(RunKey, Trial)>> {
        let select = "SELECT r.id, json FROM trials JOIN parts p ON p.id = part_id JOIN runs r ON r.id = p.run_id
                      WHERE r.at BETWEEN $1 AND $2";
        let rows: Vec<(i64, String)> = query!(self, query_as, fetch_all, select, *period.start(), *period.end())?;
        rows.iter().map(|(run, json)| Ok((RunKey(*run), serde_json::from_str(json)?))).collect()
    }

    pub async fn failures_in(&mut self, period: &RangeInclusive<Timestamp>) -> Result<Vec<FailureRow>> {
        let select = "SELECT r.id, p.cell, f.test_key, t.id, f.fingerprint, f.recovered, f.tries, f.aliases
                      FROM runs r JOIN parts p ON p.run_id = r.id JOIN failures f ON f.part_id = p.id JOIN tests t USING (test_key)
                      WHERE r.on_base IN (0, 1) AND r.at BETWEEN $1 AND $2";
        let rows: Vec<(i64, _, i64, _, String, i64, _, String)> =
            query!(self, query_as, fetch_all, select, *period.start(), *period.end())?;
        let failures = rows.into_iter().map(|(run, cell, key, test, fingerprint, recovered, tries, aliases)| {
            let (run, key) = (RunKey(run), TestKey(key.cast_unsigned()));
            Ok(FailureRow {
                run,
                cell,
                key,
                test,
                fingerprint: fingerprint.into(),
                aliases: aliases_of(&aliases),
                recovered: recovered != 0,
                tries: small(tries)?,
            })
        });
        failures.collect()
    }
}
