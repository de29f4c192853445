//! Deletes old runs, and whatever only they needed.

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::{Session, Store};

const ORPHANS: [&str; 5] = [
    "DELETE FROM rosters WHERE digest NOT IN (SELECT ran FROM parts UNION SELECT skipped FROM parts)",
    "DELETE FROM tests WHERE NOT EXISTS (SELECT 1 FROM failures f WHERE f.test_key = tests.test_key)",
    "DELETE FROM incidents WHERE NOT EXISTS (SELECT 1 FROM sightings s WHERE s.incident = incidents.incident)",
    "DELETE FROM signatures WHERE NOT EXISTS (SELECT 1 FROM incidents i WHERE i.incident = signatures.incident)",
    "DELETE FROM anchors WHERE NOT EXISTS (SELECT 1 FROM signatures g WHERE g.fingerprint = anchors.fingerprint)",
];

impl Session {
    /// Says how many runs that was.
    pub async fn delete_runs_before(&mut self, cutoff: Timestamp) -> Result<u64> {
        let cutoff = cutoff.as_millisecond();
        let runs =
            sqlx::query("DELETE FROM runs WHERE at < $1").bind(cutoff).execute(&mut *self.0).await?.rows_affected();
        sqlx::query("DELETE FROM verdict_cache WHERE at < $1").bind(cutoff).execute(&mut *self.0).await?;
        for delete in ORPHANS {
            sqlx::query(delete).execute(&mut *self.0).await?;
        }
        self.delete_unused_chunks().await?;
        Ok(runs)
    }

    async fn delete_unused_chunks(&mut self) -> Result<()> {
        let rosters: Vec<i64> = sqlx::query_scalar("SELECT digest FROM rosters").fetch_all(&mut *self.0).await?;
        let mut used = FxHashSet::default();
        for some in rosters.chunks(100) {
            used.extend(self.chunk_lists(some).await?.into_iter().flatten());
        }
        let chunks: Vec<i64> = sqlx::query_scalar("SELECT digest FROM chunks").fetch_all(&mut *self.0).await?;
        let unused = chunks.into_iter().filter(|chunk| !used.contains(chunk)).collect_vec();
        self.select_in::<_, ()>("DELETE FROM chunks WHERE digest", &unused).await?;
        Ok(())
    }
}

impl Store {
    /// Gives the space of deleted rows back to the disk.
    pub async fn compact(&self) -> Result<()> {
        sqlx::raw_sql("VACUUM").execute(&self.pool).await?;
        Ok(())
    }
}
