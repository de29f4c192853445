//! Which of a run's uploads came whole, and which were cut off and are still owed.

use anyhow::Result;
use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

use super::columns::{count, small};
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

/// An upload that is not whole.
pub struct Cut {
    /// Tells this request from any other.
    pub arrival: u64,
    pub awaited_until: Timestamp,
    /// Without one, sending it again does not clear it.
    pub identity: Option<u64>,
    pub start: Prefix,
}

/// The start of a body.
#[derive(Clone, Copy)]
pub struct Prefix {
    pub length: u64,
    /// By XXH3, in 64 bits.
    pub digest: u64,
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

    /// What judging the run takes, as far as it was uploaded.
    pub async fn memory_of_run(&mut self, run: RunKey) -> Result<u64> {
        let select = "SELECT CAST(coalesce(sum(memory), 0) AS BIGINT) FROM uploads WHERE run_id = $1";
        Ok(count(query!(self, query_scalar, fetch_one, select, run)?)? as u64)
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

    /// Whether the run has an upload that came with another token.
    pub async fn is_anothers(&mut self, run: RunKey, token: &str) -> Result<bool> {
        let select = "SELECT EXISTS (SELECT 1 FROM uploads WHERE run_id = $1 AND token <> $2)";
        Ok(query!(self, query_scalar, fetch_one, select, run, token)?)
    }

    /// Whether a command or a worker has recorded any of the run.
    pub async fn has_more_than_uploads(&mut self, run: RunKey) -> Result<bool> {
        let select = "SELECT EXISTS (SELECT 1 FROM parts WHERE run_id = $1 AND uploaded = 0)";
        Ok(query!(self, query_scalar, fetch_one, select, run)?)
    }

    pub async fn last_attempt(&mut self, run: RunKey) -> Result<u32> {
        small(query!(
            self,
            query_scalar,
            fetch_one,
            "SELECT coalesce(max(attempt), 1) FROM parts WHERE run_id = $1",
            run
        )?)
    }

    /// Gives the part's row, unless it was there before.
    pub async fn add_uploaded_part(&mut self, run: RunKey, at: Timestamp, part: &Part) -> Result<Option<i64>> {
        let row = self.add_part(run, at, part).await?;
        if let Some(row) = row {
            execute!(self, "UPDATE parts SET uploaded = 1 WHERE id = $1", row)?;
        }
        Ok(row)
    }

    /// `part` has the problem. It stays until a body with this identity and this start comes whole.
    pub async fn add_cut_upload(&mut self, run: RunKey, at: Timestamp, part: &Part, cut: &Cut) -> Result<()> {
        let Cut { arrival, awaited_until, identity, start: Prefix { length, digest } } = *cut;
        if let Some(part) = self.add_uploaded_part(run, at, part).await? {
            let insert = "INSERT INTO cut_uploads VALUES ($1, $2, $3, $4, $5, $6)";
            execute!(self, insert, part, arrival, awaited_until, identity, length, digest)?;
        }
        Ok(())
    }

    pub async fn await_upload(&mut self, arrival: u64, until: Timestamp) -> Result<()> {
        Ok(execute!(self, "UPDATE cut_uploads SET awaited = $2 WHERE arrival = $1", arrival, until).map(drop)?)
    }

    /// Whether a server is still taking in an upload to this run.
    pub async fn awaits_upload(&mut self, run: RunKey, now: Timestamp) -> Result<bool> {
        let select = "SELECT EXISTS (SELECT 1 FROM cut_uploads JOIN parts p ON p.id = part_id WHERE run_id = $1 AND awaited > $2)";
        Ok(query!(self, query_scalar, fetch_one, select, run, now)?)
    }

    /// Deletes the part that stands for this arrival and, if its body is `whole`, those for earlier tries at sending it.
    pub async fn clear_cut_uploads(&mut self, run: RunKey, arrival: u64, whole: Option<(u64, &[u8])>) -> Result<()> {
        let select =
            "SELECT part_id, arrival, identity, received, c.digest FROM cut_uploads c JOIN parts p ON p.id = part_id
                      WHERE run_id = $1";
        let cuts: Vec<(i64, i64, Option<i64>, i64, i64)> = query!(self, query_as, fetch_all, select, run)?;
        for (part, its_arrival, identity, length, digest) in cuts {
            let length = count(length)?;
            let is_sent_again = whole.is_some_and(|(own, body)| {
                identity == Some(own.cast_signed()) && body.get(..length).map(xxh3_64) == Some(digest.cast_unsigned())
            });
            if is_sent_again || its_arrival == arrival.cast_signed() {
                execute!(self, "DELETE FROM parts WHERE id = $1", part)?;
                // It is known to be current by the number of parts, which may soon be the same again.
                execute!(self, "DELETE FROM answers WHERE run_id = $1", run)?;
            }
        }
        Ok(())
    }
}
