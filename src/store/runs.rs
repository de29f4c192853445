//! Writing a run's parts, and reading them back.

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use sqlx::Row;
use sqlx::sqlite::SqliteRow;
use xxhash_rust::xxh3::xxh3_64;

use super::Session;
use crate::report::{Failure, Test};
use crate::results::{FailureRecord, Part, RunInfo, Slot, TestKey};

/// A run's row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RunKey(pub(super) i64);

/// The columns that [`run_of`] reads, from `runs r`.
macro_rules! run_columns {
    () => {
        "r.id, r.name, r.at, r.commit_sha, r.branch, r.base, r.pull_request"
    };
}
pub(super) use run_columns;

pub(super) fn run_of(row: &SqliteRow) -> Result<(RunKey, RunInfo)> {
    let info = RunInfo {
        id: row.try_get(1)?,
        at: Timestamp::from_millisecond(row.try_get(2)?)?,
        commit: row.try_get(3)?,
        branch: row.try_get(4)?,
        base: row.try_get(5)?,
        pull_request: row.try_get(6)?,
    };
    Ok((RunKey(row.try_get(0)?), info))
}

/// Reads `id, class, suite, file` of `tests`.
pub(super) fn test_of(row: &SqliteRow) -> Result<Test> {
    let file: Option<&str> = row.try_get("file")?;
    Ok(Test::new(
        row.try_get("class")?,
        row.try_get("id")?,
        row.try_get::<&str, _>("suite")?.into(),
        file.map(Into::into),
    ))
}

impl Session {
    /// Adds parts to a run. A part that is already there changes nothing, and the run keeps what was first said of it.
    pub async fn add_parts(&mut self, run: &RunInfo, parts: &[Part]) -> Result<(RunKey, RunInfo)> {
        let insert = "INSERT INTO runs (name, at, commit_sha, branch, base, pull_request, on_base)
                      VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING";
        let query = sqlx::query(insert).bind(&run.id).bind(run.at.as_millisecond()).bind(&run.commit).bind(&run.branch);
        query.bind(&run.base).bind(run.pull_request).bind(run.is_on_base()).execute(&mut *self.0).await?;
        let stored = self.run_named(&run.id).await?.ok_or(sqlx::Error::RowNotFound)?;
        for part in parts {
            self.add_part(stored.0, run.at, part).await?;
        }
        Ok(stored)
    }

    async fn add_part(&mut self, run: RunKey, at: Timestamp, part: &Part) -> Result<()> {
        let (ran, skipped) = (self.save_roster(&part.ran).await?, self.save_roster(&part.skipped).await?);
        let Slot { cell, attempt, retry, job, runner } = &part.slot;
        let failed = part.failures.iter().map(|f| (f.key.0, f.namesake, &f.fingerprint, f.recovered, f.tries));
        let content =
            (cell, attempt, retry, job, ran, skipped, part.witnessed, &part.problems, failed.sorted().collect_vec());
        let digest = xxh3_64(&serde_json::to_vec(&content)?).cast_signed();

        let insert = "INSERT INTO parts (run_id, digest, at, cell, attempt, retry, job, runner, ran, skipped, witnessed, problems)
                      VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) ON CONFLICT DO NOTHING RETURNING id";
        let query = sqlx::query_scalar(insert).bind(run.0).bind(digest).bind(at.as_millisecond());
        let query = query.bind(cell).bind(attempt).bind(retry).bind(job).bind(runner).bind(ran).bind(skipped);
        let query = query.bind(part.witnessed).bind(serde_json::to_string(&part.problems)?);
        let Some::<i64>(id) = query.fetch_optional(&mut *self.0).await? else { return Ok(()) };

        self.insert(
            ["INSERT INTO tests", "ON CONFLICT DO NOTHING"],
            &part.failures,
            |mut row, FailureRecord { key, test, .. }| {
                row.push_bind(key.0.cast_signed()).push_bind(test.id()).push_bind(test.class());
                row.push_bind(&*test.suite).push_bind(test.file.as_deref());
            },
        )
        .await?;
        self.insert(["INSERT INTO failures", ""], &part.failures, |mut row, failure| {
            row.push_bind(id).push_bind(failure.key.0.cast_signed()).push_bind(failure.namesake);
            row.push_bind(failure.fingerprint.as_str()).push_bind(failure.recovered).push_bind(failure.tries);
            row.push_bind(&failure.text.kind).push_bind(&failure.text.message).push_bind(&failure.text.trace);
        })
        .await
    }

    pub async fn run_named(&mut self, name: &str) -> Result<Option<(RunKey, RunInfo)>> {
        let query = sqlx::query(concat!("SELECT ", run_columns!(), " FROM runs r WHERE name = $1")).bind(name);
        query.fetch_optional(&mut *self.0).await?.as_ref().map(run_of).transpose()
    }

    /// The latest run in which a test with this id failed.
    pub async fn last_run_failing(&mut self, test_id: &str) -> Result<Option<(RunKey, RunInfo)>> {
        let select = concat!(
            "SELECT ",
            run_columns!(),
            " FROM tests t JOIN failures f USING (test_key) JOIN parts p ON p.id = f.part_id JOIN runs r ON r.id = p.run_id
              WHERE t.id = $1 ORDER BY r.at DESC, r.id DESC LIMIT 1"
        );
        sqlx::query(select).bind(test_id).fetch_optional(&mut *self.0).await?.as_ref().map(run_of).transpose()
    }

    /// Every test that has ever failed.
    pub async fn failed_tests(&mut self) -> Result<Vec<(TestKey, Test)>> {
        let rows = sqlx::query("SELECT * FROM tests ORDER BY id, suite").fetch_all(&mut *self.0).await?;
        rows.iter().map(|row| Ok((key_of(row)?, test_of(row)?))).collect()
    }

    /// All that was recorded of a run, in the order of its rounds.
    pub async fn parts(&mut self, run: RunKey) -> Result<Vec<Part>> {
        let select = "SELECT * FROM parts WHERE run_id = $1 ORDER BY attempt, retry, cell, digest";
        let mut parts = Vec::new();
        for row in sqlx::query(select).bind(run.0).fetch_all(&mut *self.0).await? {
            parts.push(Part {
                slot: Slot {
                    cell: row.try_get("cell")?,
                    attempt: row.try_get("attempt")?,
                    retry: row.try_get("retry")?,
                    job: row.try_get("job")?,
                    runner: row.try_get("runner")?,
                },
                ran: self.roster(row.try_get("ran")?).await?,
                skipped: self.roster(row.try_get("skipped")?).await?,
                failures: self.failures_of_part(row.try_get("id")?).await?,
                problems: serde_json::from_str(row.try_get("problems")?)?,
                witnessed: row.try_get("witnessed")?,
            });
        }
        Ok(parts)
    }

    async fn failures_of_part(&mut self, part: i64) -> Result<Vec<FailureRecord>> {
        let select = "SELECT * FROM failures JOIN tests USING (test_key) WHERE part_id = $1";
        let record = |row: &SqliteRow| {
            Ok(FailureRecord {
                test: test_of(row)?,
                key: key_of(row)?,
                namesake: row.try_get("namesake")?,
                fingerprint: row.try_get::<String, _>("fingerprint")?.into(),
                text: Failure {
                    kind: row.try_get("kind")?,
                    message: row.try_get("message")?,
                    trace: row.try_get("trace")?,
                },
                tries: row.try_get("tries")?,
                recovered: row.try_get("recovered")?,
            })
        };
        sqlx::query(select).bind(part).fetch_all(&mut *self.0).await?.iter().map(record).collect()
    }
}

fn key_of(row: &SqliteRow) -> Result<TestKey> {
    Ok(TestKey(row.try_get::<i64, _>("test_key")?.cast_unsigned()))
}
