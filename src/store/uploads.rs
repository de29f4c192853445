//! What a server keeps of a run beside its results: the settings that came with it, and the answer.

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64;

use super::sql::values;
use super::{RunKey, Session};

/// A judgement, in each form that it can be asked for.
#[derive(Debug, Clone)]
pub struct Answer {
    pub exit_status: u32,
    pub json: String,
    pub plain: String,
    pub markdown: String,
}

impl Session {
    /// Replaces the run's earlier settings. Like a test set, they are stored once however many runs have them.
    pub async fn add_settings(&mut self, run: RunKey, json: &str) -> Result<()> {
        let digest = xxh3_64(json.as_bytes()).cast_signed();
        self.execute("INSERT INTO settings VALUES ($1, $2) ON CONFLICT DO NOTHING", values![digest, json]).await?;
        let insert = "INSERT INTO run_settings SELECT id, on_base, $2 FROM runs WHERE id = $1
                      ON CONFLICT (run_id) DO UPDATE SET digest = excluded.digest";
        self.execute(insert, values![run, digest]).await.map(drop)
    }

    /// Those of `run` or, where it has none, the latest from the base branch.
    pub async fn settings(&mut self, run: Option<RunKey>) -> Result<Option<String>> {
        let select = "SELECT json FROM settings WHERE digest = coalesce(
                          (SELECT digest FROM run_settings WHERE run_id = $1),
                          (SELECT digest FROM run_settings WHERE on_base = 1 ORDER BY run_id DESC LIMIT 1))";
        self.optional(select, values![run.map_or(-1, |run| run.0)]).await
    }

    pub async fn count_parts(&mut self, run: RunKey) -> Result<u32> {
        self.one("SELECT count(*) FROM parts WHERE run_id = $1", values![run]).await
    }

    /// `parts` is how many the run had when it was judged.
    pub async fn add_answer(&mut self, run: RunKey, parts: u32, answer: &Answer) -> Result<()> {
        let Answer { exit_status, json, plain, markdown } = answer;
        self.execute("DELETE FROM answers WHERE run_id = $1", values![run]).await?;
        let row = values![run, parts, *exit_status, json, plain, markdown];
        self.execute("INSERT INTO answers VALUES ($1, $2, $3, $4, $5, $6)", row).await.map(drop)
    }

    /// `None` once the run has gained a part, which the answer knows nothing of.
    pub async fn answer(&mut self, run: RunKey) -> Result<Option<Answer>> {
        let select = "SELECT exit_status, json, plain, markdown FROM answers
                      WHERE run_id = $1 AND parts = (SELECT count(*) FROM parts WHERE run_id = $1)";
        let row = self.optional(select, values![run]).await?;
        Ok(row.map(|(exit_status, json, plain, markdown)| Answer { exit_status, json, plain, markdown }))
    }

    /// Differs after a run is recorded or judged, and is quick to ask for.
    pub async fn revision(&mut self) -> Result<[i64; 3]> {
        let select = "SELECT (SELECT coalesce(max(id), 0) FROM parts), (SELECT coalesce(max(id), 0) FROM jobs),
                             (SELECT count(*) FROM jobs WHERE state <> 'done')";
        Ok(self.one::<(i64, i64, i64)>(select, values![]).await?.into())
    }
}
