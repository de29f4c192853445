//! Writing a run's parts, and reading them back.

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

use super::Session;
use super::columns::{small, time};
use super::sql::{insert, query};
use crate::fingerprint::Fingerprint;
use crate::report::{Failure, Test};
use crate::results::{FailureRecord, Lineage, Part, RunInfo, Slot, TestKey, Trial};

/// A run's row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RunKey(pub(super) i64);

/// The columns that [`run_of`] reads, from `runs r`.
pub(super) const RUN: &str =
    "r.id, r.name, r.at, r.commit_sha, r.branch, r.base, r.pull_request, r.tree, r.last_revert";

pub(super) type RunColumns = (i64, String, i64, String, String, String, Option<i64>, String, String);

pub(super) fn run_of(row: RunColumns) -> Result<(RunKey, RunInfo)> {
    let (key, id, at, commit, branch, base, pull_request, tree, last_revert) = row;
    Ok((
        RunKey(key),
        RunInfo {
            id,
            at: time(at)?,
            commit,
            branch,
            base,
            pull_request: pull_request.map(small).transpose()?,
            lineage: Lineage { tree, last_revert },
        },
    ))
}

pub(super) fn aliases_of(column: &str) -> Vec<Fingerprint> {
    column.split_whitespace().map(|alias| alias.to_owned().into()).collect()
}

/// The columns that [`test_of`] reads, from `tests t`.
const TEST: &str = "t.test_key, t.id, t.class, t.suite, t.file";

fn test_of((key, id, class, suite, file): (i64, String, String, String, Option<String>)) -> (TestKey, Test) {
    (TestKey(key.cast_unsigned()), Test::new(&class, &id, suite.into(), file.map(Into::into)))
}

impl Session {
    /// Adds parts to a run. A part that is already there changes nothing, and the run keeps what was first said of it.
    pub async fn add_parts(&mut self, run: &RunInfo, parts: &[Part]) -> Result<(RunKey, RunInfo)> {
        let stored = match self.run_named(&run.id).await? {
            Some(stored) => stored,
            None => self.add_run(run).await?,
        };
        self.add_parts_to(stored.0, run.at, parts).await.map(|()| stored)
    }

    /// One that is not on record. Gives it as it was stored.
    pub async fn add_run(&mut self, run: &RunInfo) -> Result<(RunKey, RunInfo)> {
        let RunInfo { id, at, commit, branch, base, pull_request, lineage: Lineage { tree, last_revert } } = run;
        let insert = format!(
            "INSERT INTO runs (name, at, commit_sha, branch, base, pull_request, on_base, tree, last_revert)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING {}",
            RUN.replace("r.", "")
        );
        run_of(query!(
            self,
            query_as,
            fetch_one,
            insert,
            id,
            *at,
            commit,
            branch,
            base,
            *pull_request,
            run.is_on_base(),
            tree,
            last_revert
        )?)
    }

    pub async fn add_parts_to(&mut self, run: RunKey, at: Timestamp, parts: &[Part]) -> Result<()> {
        for part in parts {
            self.add_part(run, at, part).await?;
        }
        Ok(())
    }

    /// Gives the part's row, unless it was there before.
    pub(super) async fn add_part(&mut self, run: RunKey, at: Timestamp, part: &Part) -> Result<Option<i64>> {
        let (ran, skipped) = (self.save_test_set(&part.ran).await?, self.save_test_set(&part.skipped).await?);
        let Slot { cell, attempt, retry, job, runner } = &part.slot;
        let trials: Vec<_> = part
            .trials
            .iter()
            .map(|trial| serde_json::to_string(trial).map(|json| (TestKey(trial.key), json)))
            .try_collect()?;
        let digest_by = |name: fn(&FailureRecord) -> &Fingerprint| {
            let failed = part.failures.iter().map(|f| (f.key.0, f.namesake, name(f), f.recovered, f.tries));
            let failed = failed.sorted().collect_vec();
            let content = (cell, attempt, retry, job, ran, skipped, part.has_exit_and_log, &part.problems, failed);
            let content = [serde_json::to_string(&content)?, trials.iter().map(|(_, json)| json).join("")].concat();
            anyhow::Ok(xxh3_64(content.as_bytes()).cast_signed())
        };
        // The oldest fingerprint is the same whatever release read the report, and whatever the source was by then.
        let mut digest = digest_by(|it| it.aliases.last().unwrap_or(&it.fingerprint))?;
        let select = "SELECT trace FROM failures JOIN parts p ON p.id = part_id WHERE run_id = $1 AND digest = $2";
        let stored: Vec<String> = if part.failures.is_empty() {
            Vec::new()
        } else {
            query!(self, query_scalar, fetch_all, select, run, digest)?
        };
        if !stored.is_empty() && !stored.iter().sorted().eq(part.failures.iter().map(|it| &it.text.trace).sorted()) {
            digest = digest_by(|it| &it.fingerprint)?;
        }

        let insert = "INSERT INTO parts (run_id, digest, at, cell, attempt, retry, job, runner, ran, skipped, witnessed, problems)
                      VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) ON CONFLICT DO NOTHING RETURNING id";
        let (has_exit_and_log, problems) = (part.has_exit_and_log, serde_json::to_string(&part.problems)?);
        let id = query!(
            self,
            query_scalar,
            fetch_optional,
            insert,
            run,
            digest,
            at,
            cell,
            *attempt,
            *retry,
            job,
            runner,
            ran,
            skipped,
            has_exit_and_log,
            &problems
        )?;
        let Some::<i64>(id) = id else { return Ok(None) };
        insert!(self, "INSERT INTO trials", "ON CONFLICT DO NOTHING", trials, |(test, json)| [id, *test, json]);

        self.add_tests(&part.failures.iter().map(|failure| (failure.key, &failure.test)).collect_vec()).await?;
        let insert = "INSERT INTO failures (part_id, test_key, namesake, fingerprint, recovered, tries, kind, message, trace, statement, earlier_tests, aliases)";
        let rows = part.failures.iter().map(|failure| (failure, failure.aliases.iter().join(" "))).collect_vec();
        insert!(self, insert, "", rows, |(
            FailureRecord { key, namesake, fingerprint, text, tries, recovered, .. },
            aliases,
        )| [
            id,
            *key,
            *namesake,
            fingerprint.as_str(),
            *recovered,
            *tries,
            &text.kind,
            &text.message,
            &text.trace,
            &text.statement,
            &text.earlier_tests,
            aliases
        ]);
        Ok(Some(id))
    }

    pub(super) async fn add_tests(&mut self, tests: &[(TestKey, &Test)]) -> Result<()> {
        insert!(self, "INSERT INTO tests", "ON CONFLICT DO NOTHING", tests, |&(key, test)| [
            key,
            test.id(),
            test.class(),
            &*test.suite,
            test.file.as_deref()
        ]);
        Ok(())
    }

    pub async fn run_named(&mut self, name: &str) -> Result<Option<(RunKey, RunInfo)>> {
        let select = format!("SELECT {RUN} FROM runs r WHERE name = $1");
        query!(self, query_as, fetch_optional, select, name)?.map(run_of).transpose()
    }

    /// The latest runs in which a test with this id failed, the last first.
    pub async fn runs_failing(&mut self, test_id: &str, most: u32) -> Result<Vec<(RunKey, RunInfo)>> {
        let select = format!(
            "SELECT DISTINCT {RUN} FROM tests t JOIN failures f USING (test_key) JOIN parts p ON p.id = f.part_id
             JOIN runs r ON r.id = p.run_id WHERE t.id = $1 ORDER BY r.at DESC, r.id DESC LIMIT $2"
        );
        query!(self, query_as, fetch_all, select, test_id, most)?.into_iter().map(run_of).collect()
    }

    /// Every test that has ever failed.
    pub async fn failed_tests(&mut self) -> Result<Vec<(TestKey, Test)>> {
        let select = format!("SELECT {TEST} FROM tests t ORDER BY id, suite");
        Ok(query!(self, query_as, fetch_all, select)?.into_iter().map(test_of).collect())
    }

    /// All that was recorded of a run, in the order of its rounds.
    pub async fn parts(&mut self, run: RunKey) -> Result<Vec<Part>> {
        let select = "SELECT cell, attempt, retry, job, runner, ran, skipped, id, problems, witnessed FROM parts
                      WHERE run_id = $1 ORDER BY attempt, retry, cell, digest";
        let rows: Vec<(_, _, _, _, _, _, _, _, String, i64)> = query!(self, query_as, fetch_all, select, run)?;
        let mut parts = Vec::new();
        for (cell, attempt, retry, job, runner, ran, skipped, id, problems, has_exit_and_log) in rows {
            parts.push(Part {
                slot: Slot { cell, attempt: small(attempt)?, retry: small(retry)?, job, runner },
                ran: self.test_set(ran).await?,
                skipped: self.test_set(skipped).await?,
                failures: self.failures_where("part_id = $1 ORDER BY f.id", id).await?,
                trials: self.trials_of_part(id).await?,
                problems: serde_json::from_str(&problems)?,
                has_exit_and_log: has_exit_and_log != 0,
            });
        }
        Ok(parts)
    }

    async fn trials_of_part(&mut self, part: i64) -> Result<Vec<Trial>> {
        let rows: Vec<String> =
            query!(self, query_scalar, fetch_all, "SELECT json FROM trials WHERE part_id = $1", part)?;
        let trials: Vec<Trial> = rows.iter().map(|json| serde_json::from_str(json)).try_collect()?;
        Ok(trials.into_iter().sorted_by_key(|trial| trial.key).collect())
    }

    /// The latest few hundred.
    pub async fn failures_of_test(&mut self, test: TestKey) -> Result<Vec<FailureRecord>> {
        self.failures_where("test_key = $1 ORDER BY part_id DESC LIMIT 500", test.0.cast_signed()).await
    }

    async fn failures_where(&mut self, condition: &str, value: i64) -> Result<Vec<FailureRecord>> {
        let select = format!(
            "SELECT {TEST}, namesake, fingerprint, kind, message, trace, tries, recovered, statement, earlier_tests, aliases
             FROM failures f JOIN tests t USING (test_key) WHERE {condition}"
        );
        let record = |(
            key,
            id,
            class,
            suite,
            file,
            namesake,
            fingerprint,
            kind,
            message,
            trace,
            tries,
            recovered,
            statement,
            earlier_tests,
            aliases,
        )| {
            let (key, test) = test_of((key, id, class, suite, file));
            Ok(FailureRecord {
                test,
                key,
                namesake: small(namesake)?,
                fingerprint: String::into(fingerprint),
                aliases: aliases_of(String::as_str(&aliases)),
                text: Failure { kind, message, trace, statement, earlier_tests },
                tries: small(tries)?,
                recovered: small(recovered)? != 0,
            })
        };
        query!(self, query_as, fetch_all, select, value)?.into_iter().map(record).collect()
    }
}
