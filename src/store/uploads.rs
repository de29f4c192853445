//! What a server keeps of a run beside its results: the settings that came with it, and the answer.

use std::collections::BTreeMap;

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64;

use super::columns::small;
use super::sql::{execute, query};
use super::{RunKey, Session};
use crate::judgement::Judgement;
use crate::render::{self, Detail, Format};

/// A judgement, in each form that it can be asked for.
#[derive(Debug, Clone)]
pub struct StoredAnswer {
    pub exit_status: u32,
    pub json: String,
    pub plain: String,
    pub markdown: String,
    /// The address of the pipeline, where a worker judged it.
    pub pipeline: Option<String>,
}

impl StoredAnswer {
    pub fn of(judgement: &Judgement) -> Self {
        let written = |format| render::judgement(judgement, format, Detail::Brief);
        Self {
            exit_status: judgement.status() as u32,
            json: written(Format::Json),
            plain: anstream::adapter::strip_str(&written(Format::Text)).to_string(),
            markdown: written(Format::Markdown),
            pipeline: None,
        }
    }
}

impl Session {
    /// Replaces the run's earlier settings. Like a test set, they are stored once however many runs have them.
    pub async fn add_settings(&mut self, run: RunKey, files: &BTreeMap<String, String>) -> Result<()> {
        let json = &serde_json::to_string(files)?;
        let digest = xxh3_64(json.as_bytes()).cast_signed();
        execute!(self, "INSERT INTO settings VALUES ($1, $2) ON CONFLICT DO NOTHING", digest, json)?;
        let insert = "INSERT INTO run_settings SELECT id, on_base, $2 FROM runs WHERE id = $1
                      ON CONFLICT (run_id) DO UPDATE SET digest = excluded.digest";
        Ok(execute!(self, insert, run, digest).map(drop)?)
    }

    /// Those of `run` or, where it has none, the latest from the base branch.
    pub async fn settings(&mut self, run: Option<RunKey>) -> Result<Option<BTreeMap<String, String>>> {
        let select = "SELECT json FROM settings WHERE digest = coalesce(
                          (SELECT digest FROM run_settings WHERE run_id = $1),
                          (SELECT digest FROM run_settings WHERE on_base = 1 ORDER BY run_id DESC LIMIT 1))";
        let json: Option<String> = query!(self, query_scalar, fetch_optional, select, run.map_or(-1, |run| run.0))?;
        Ok(json.as_deref().map(serde_json::from_str).transpose()?)
    }

    pub async fn count_parts(&mut self, run: RunKey) -> Result<u32> {
        small(query!(self, query_scalar, fetch_one, "SELECT count(*) FROM parts WHERE run_id = $1", run)?)
    }

    /// `parts` is how many the run had when it was judged.
    pub async fn add_answer(&mut self, run: RunKey, parts: u32, answer: &StoredAnswer) -> Result<()> {
        let StoredAnswer { exit_status, json, plain, markdown, pipeline } = answer;
        execute!(self, "DELETE FROM answers WHERE run_id = $1", run)?;
        let insert = "INSERT INTO answers VALUES ($1, $2, $3, $4, $5, $6, $7)";
        Ok(execute!(self, insert, run, parts, *exit_status, json, plain, markdown, pipeline.as_deref()).map(drop)?)
    }

    /// `None` once the run has gained a part, which the answer knows nothing of.
    pub async fn answer(&mut self, run: RunKey) -> Result<Option<StoredAnswer>> {
        let select = "SELECT exit_status, json, plain, markdown, pipeline FROM answers
                      WHERE run_id = $1 AND parts = (SELECT count(*) FROM parts WHERE run_id = $1)";
        let row = query!(self, query_as, fetch_optional, select, run)?;
        row.map(|(status, json, plain, markdown, pipeline)| {
            Ok(StoredAnswer { exit_status: small(status)?, json, plain, markdown, pipeline })
        })
        .transpose()
    }

    /// Differs after a run is recorded or judged, and is quick to ask for.
    pub async fn revision(&mut self) -> Result<[i64; 3]> {
        let select = "SELECT (SELECT coalesce(max(id), 0) FROM parts), (SELECT coalesce(max(id), 0) FROM jobs),
                             (SELECT count(*) FROM jobs WHERE state <> 'done')";
        let (parts, jobs, unfinished) = query!(self, query_as, fetch_one, select)?;
        Ok([parts, jobs, unfinished])
    }
}
