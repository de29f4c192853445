//! Writing a run's parts, and reading them back.

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

use super::Session;
use super::sql::{Row, values};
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

pub(super) fn run_of(row: &Row) -> Result<(RunKey, RunInfo)> {
    let info = RunInfo {
        id: row.get(1)?,
        at: row.get(2)?,
        commit: row.get(3)?,
        branch: row.get(4)?,
        base: row.get(5)?,
        pull_request: row.get(6)?,
    };
    Ok((RunKey(row.get(0)?), info))
}

/// The columns that [`test_of`] reads, from `tests t`.
const TEST: &str = "t.test_key, t.id, t.class, t.suite, t.file";

fn test_of(row: &Row) -> Result<(TestKey, Test)> {
    let (id, class, suite): (String, String, String) = (row.get(1)?, row.get(2)?, row.get(3)?);
    let file: Option<String> = row.get(4)?;
    Ok((TestKey(row.get::<i64>(0)?.cast_unsigned()), Test::new(&class, &id, suite.into(), file.map(Into::into))))
}

impl Session {
    /// Adds parts to a run. A part that is already there changes nothing, and the run keeps what was first said of it.
    pub async fn add_parts(&mut self, run: &RunInfo, parts: &[Part]) -> Result<(RunKey, RunInfo)> {
        let insert = "INSERT INTO runs (name, at, commit_sha, branch, base, pull_request, on_base)
                      VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING";
        let row = values![&run.id, run.at, &run.commit, &run.branch, &run.base, run.pull_request, run.is_on_base()];
        self.execute(insert, row).await?;
        let stored = self.run_named(&run.id).await?.ok_or(sqlx::Error::RowNotFound)?;
        for part in parts {
            self.add_part(stored.0, run.at, part).await?;
        }
        Ok(stored)
    }

    async fn add_part(&mut self, run: RunKey, at: Timestamp, part: &Part) -> Result<()> {
        let (ran, skipped) = (self.save_test_set(&part.ran).await?, self.save_test_set(&part.skipped).await?);
        let Slot { cell, attempt, retry, job, runner } = &part.slot;
        let failed = part.failures.iter().map(|f| (f.key.0, f.namesake, &f.fingerprint, f.recovered, f.tries));
        let content = (
            cell,
            attempt,
            retry,
            job,
            ran,
            skipped,
            part.has_exit_and_log,
            &part.problems,
            failed.sorted().collect_vec(),
        );
        let digest = xxh3_64(&serde_json::to_vec(&content)?).cast_signed();

        let insert = "INSERT INTO parts (run_id, digest, at, cell, attempt, retry, job, runner, ran, skipped, witnessed, problems)
                      VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) ON CONFLICT DO NOTHING RETURNING id";
        let (has_exit_and_log, problems) = (part.has_exit_and_log, serde_json::to_string(&part.problems)?);
        let row =
            values![run, digest, at, cell, *attempt, *retry, job, runner, ran, skipped, has_exit_and_log, problems];
        let Some::<i64>(id) = self.optional(insert, row).await? else { return Ok(()) };

        self.insert(
            ["INSERT INTO tests", "ON CONFLICT DO NOTHING"],
            &part.failures,
            |FailureRecord { key, test, .. }| {
                values![key.0.cast_signed(), test.id(), test.class(), &*test.suite, test.file.as_deref()]
            },
        )
        .await?;
        let insert =
            "INSERT INTO failures (part_id, test_key, namesake, fingerprint, recovered, tries, kind, message, trace)";
        self.insert([insert, ""], &part.failures, |failure| {
            let (key, fingerprint) = (failure.key.0.cast_signed(), failure.fingerprint.as_str());
            let Failure { kind, message, trace } = &failure.text;
            values![id, key, failure.namesake, fingerprint, failure.recovered, failure.tries, kind, message, trace]
        })
        .await
    }

    pub async fn run_named(&mut self, name: &str) -> Result<Option<(RunKey, RunInfo)>> {
        let select = concat!("SELECT ", run_columns!(), " FROM runs r WHERE name = $1");
        self.optional(select, values![name]).await?.as_ref().map(run_of).transpose()
    }

    /// The latest run in which a test with this id failed.
    pub async fn last_run_failing(&mut self, test_id: &str) -> Result<Option<(RunKey, RunInfo)>> {
        let select = concat!(
            "SELECT ",
            run_columns!(),
            " FROM tests t JOIN failures f USING (test_key) JOIN parts p ON p.id = f.part_id JOIN runs r ON r.id = p.run_id
              WHERE t.id = $1 ORDER BY r.at DESC, r.id DESC LIMIT 1"
        );
        self.optional(select, values![test_id]).await?.as_ref().map(run_of).transpose()
    }

    /// Every test that has ever failed.
    pub async fn failed_tests(&mut self) -> Result<Vec<(TestKey, Test)>> {
        let select = format!("SELECT {TEST} FROM tests t ORDER BY id, suite");
        self.all(&select, values![]).await?.iter().map(test_of).collect()
    }

    /// All that was recorded of a run, in the order of its rounds.
    pub async fn parts(&mut self, run: RunKey) -> Result<Vec<Part>> {
        let select = "SELECT cell, attempt, retry, job, runner, ran, skipped, id, problems, witnessed
                      FROM parts WHERE run_id = $1 ORDER BY attempt, retry, cell, digest";
        let mut parts = Vec::new();
        for row in self.all::<Row>(select, values![run]).await? {
            parts.push(Part {
                slot: Slot {
                    cell: row.get(0)?,
                    attempt: row.get(1)?,
                    retry: row.get(2)?,
                    job: row.get(3)?,
                    runner: row.get(4)?,
                },
                ran: self.test_set(row.get(5)?).await?,
                skipped: self.test_set(row.get(6)?).await?,
                failures: self.failures_of_part(row.get(7)?).await?,
                problems: serde_json::from_str(&row.get::<String>(8)?)?,
                has_exit_and_log: row.get(9)?,
            });
        }
        Ok(parts)
    }

    async fn failures_of_part(&mut self, part: i64) -> Result<Vec<FailureRecord>> {
        let select = format!(
            "SELECT {TEST}, namesake, fingerprint, kind, message, trace, tries, recovered
             FROM failures f JOIN tests t USING (test_key) WHERE part_id = $1 ORDER BY f.id"
        );
        let record = |row: Row| {
            let (key, test) = test_of(&row)?;
            Ok(FailureRecord {
                test,
                key,
                namesake: row.get(5)?,
                fingerprint: row.get::<String>(6)?.into(),
                text: Failure { kind: row.get(7)?, message: row.get(8)?, trace: row.get(9)? },
                tries: row.get(10)?,
                recovered: row.get(11)?,
            })
        };
        self.all(&select, values![part]).await?.into_iter().map(record).collect()
    }
}
