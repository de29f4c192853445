//! Which of a run's uploads came whole, and which were cut off and are still owed.

use anyhow::Result;
use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

use super::columns::count;
use super::sql::{execute, query};
use super::{RunKey, Session};
use crate::results::Part;

pub struct Receipt<'a> {
    /// Of its body and its place in the run.
    pub digest: u64,
    /// What a later or an earlier try at the same upload has too.
    pub identity: Option<u64>,
    pub token: &'a str,
    /// What judging its parts takes, in bytes.
    pub memory: u64,
}

/// The start of a body.
#[derive(Clone, Copy, PartialEq)]
pub struct Prefix {
    length: u64,
    digest: u64,
}

impl Prefix {
    pub fn of(bytes: &[u8]) -> Self {
        Self { length: bytes.len() as u64, digest: xxh3_64(bytes) }
    }
}

impl Session {
    /// Gives the memory that all the run's uploads take now.
    pub async fn add_receipt(&mut self, run: RunKey, receipt: &Receipt<'_>) -> Result<u64> {
        let Receipt { digest, identity, token, memory } = *receipt;
        let insert = "WITH others AS (SELECT max(memory) AS memory FROM uploads WHERE run_id = $1 AND digest <> $2 GROUP BY digest)
                      INSERT INTO uploads VALUES ($1, $2, $3, $4, $5)
                      ON CONFLICT (run_id, digest, token) DO UPDATE SET identity = excluded.identity
                      RETURNING (SELECT CAST(coalesce(sum(memory), 0) AS BIGINT) FROM others)";
        let others = query!(self, query_scalar, fetch_one, insert, run, digest, identity, token, memory)?;
        Ok(count(others)? as u64 + memory)
    }

    pub async fn came_whole(&mut self, run: RunKey, identity: u64) -> Result<bool> {
        let select = "SELECT EXISTS (SELECT 1 FROM uploads WHERE run_id = $1 AND identity = $2)";
        Ok(query!(self, query_scalar, fetch_one, select, run, identity)?)
    }

    pub async fn has_upload_with(&mut self, run: &str, token: &str) -> Result<bool> {
        let select =
            "SELECT EXISTS (SELECT 1 FROM uploads JOIN runs r ON r.id = run_id WHERE r.name = $1 AND token = $2)";
        Ok(query!(self, query_scalar, fetch_one, select, run, token)?)
    }

    /// `part` has the problem. It stays until a body with this identity and this start comes whole, and for good where
    /// there are none.
    pub async fn add_cut_upload(
        &mut self,
        run: RunKey,
        at: Timestamp,
        part: &Part,
        known_by: Option<(u64, Prefix)>,
    ) -> Result<()> {
        if let Some((part, (identity, Prefix { length, digest }))) = self.add_part(run, at, part).await?.zip(known_by) {
            execute!(self, "INSERT INTO cut_uploads VALUES ($1, $2, $3, $4)", part, identity, length, digest)?;
        }
        Ok(())
    }

    /// Deletes the parts that stand for earlier tries at sending `body`.
    pub async fn clear_cut_uploads(&mut self, run: RunKey, identity: u64, body: &[u8]) -> Result<()> {
        let select = "SELECT part_id, received, c.digest FROM cut_uploads c JOIN parts p ON p.id = part_id
                      WHERE run_id = $1 AND identity = $2";
        let cuts: Vec<(i64, i64, i64)> = query!(self, query_as, fetch_all, select, run, identity)?;
        for (part, length, digest) in cuts {
            if body.get(..count(length)?).is_some_and(|start| Prefix::of(start).digest == digest.cast_unsigned()) {
                execute!(self, "DELETE FROM parts WHERE id = $1", part)?;
                // These are known to be current by the number of parts, which may soon be the same again.
                execute!(self, "DELETE FROM decisions WHERE run_id = $1", run)?;
                execute!(self, "DELETE FROM answers WHERE run_id = $1", run)?;
            }
        }
        Ok(())
    }
}
