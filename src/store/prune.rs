//! Deletes old runs, and whatever only they needed.

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::sql::{execute, query};
use super::{Backend, Session, Store};

const ORPHANS: [&str; 7] = [
    "DELETE FROM settings WHERE digest NOT IN (SELECT digest FROM run_settings)",
    "DELETE FROM rosters WHERE digest NOT IN (SELECT ran FROM parts UNION SELECT skipped FROM parts UNION SELECT ran FROM series)",
    "DELETE FROM tests WHERE NOT EXISTS (SELECT 1 FROM failures f WHERE f.test_key = tests.test_key)
                         AND test_key NOT IN (SELECT test_key FROM findings)",
    "DELETE FROM owners WHERE test_key NOT IN (SELECT test_key FROM tests)",
    "DELETE FROM incidents WHERE NOT EXISTS (SELECT 1 FROM sightings s WHERE s.incident = incidents.incident)",
    "DELETE FROM signatures WHERE NOT EXISTS (SELECT 1 FROM incidents i WHERE i.incident = signatures.incident)",
    "DELETE FROM anchors WHERE NOT EXISTS (SELECT 1 FROM signatures g WHERE g.fingerprint = anchors.fingerprint)",
];

impl Session {
    /// Says how many runs that was.
    pub async fn delete_runs_before(&mut self, cutoff: Timestamp) -> Result<u64> {
        let runs = execute!(self, "DELETE FROM runs WHERE at < $1", cutoff)?;
        execute!(self, "DELETE FROM verdict_cache WHERE at < $1", cutoff)?;
        execute!(self, "DELETE FROM jobs WHERE state <> 'waiting' AND at < $1", cutoff)?;
        for delete in ORPHANS {
            execute!(self, delete)?;
        }
        self.delete_unused_chunks().await?;
        Ok(runs)
    }

    async fn delete_unused_chunks(&mut self) -> Result<()> {
        let test_sets: Vec<i64> = query!(self, query_scalar, fetch_all, "SELECT digest FROM rosters")?;
        let mut used = FxHashSet::default();
        for some in test_sets.chunks(100) {
            used.extend(self.chunk_lists(some).await?.into_iter().flatten());
        }
        let chunks: Vec<i64> = query!(self, query_scalar, fetch_all, "SELECT digest FROM chunks")?;
        let unused = chunks.into_iter().filter(|chunk| !used.contains(chunk)).collect_vec();
        self.select_in::<_, ()>("DELETE FROM chunks WHERE digest", &unused).await?;
        Ok(())
    }
}

impl Store {
    /// Gives the space of deleted rows back to the disk. PostgreSQL sees to that by itself.
    pub async fn compact(&self) -> Result<()> {
        if let Backend::Sqlite(file) = &self.0 {
            sqlx::raw_sql("VACUUM").execute(&file.writer).await?;
        }
        Ok(())
    }
}
