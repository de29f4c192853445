//! A team's labelled cases, and the failures that could become one.

use anyhow::{Context, Result};
use itertools::Itertools;

use super::sql::{execute, insert, query};
use super::{Classified, Session};
use crate::verdict::GoldenCase;

fn cases(rows: Vec<(String, String)>) -> Result<Vec<GoldenCase>> {
    rows.iter().map(|(id, json)| serde_json::from_str(json).with_context(|| format!("case {id} is damaged"))).collect()
}

impl Session {
    /// By id.
    pub async fn golden_cases(&mut self) -> Result<Vec<GoldenCase>> {
        cases(query!(self, query_as, fetch_all, "SELECT id, json FROM golden_cases ORDER BY id")?)
    }

    /// A case that is named after a fingerprint is a person's label for it.
    pub async fn labels(&mut self, fingerprints: &[&str]) -> Result<Vec<GoldenCase>> {
        cases(self.select_in("SELECT id, json FROM golden_cases WHERE id", fingerprints).await?)
    }

    /// Replaces any case with the same id.
    pub async fn add_golden_cases(&mut self, cases: &[GoldenCase]) -> Result<()> {
        let rows: Vec<_> = cases.iter().map(|case| case.to_line().map(|json| (&case.id, json))).try_collect()?;
        let replace = "ON CONFLICT (id) DO UPDATE SET json = excluded.json";
        insert!(self, "INSERT INTO golden_cases", replace, rows, |(id, json)| [*id, json]);
        Ok(())
    }

    pub async fn remove_golden_case(&mut self, id: &str) -> Result<()> {
        Ok(execute!(self, "DELETE FROM golden_cases WHERE id = $1", id).map(drop)?)
    }

    /// The latest evidence and verdict of failures that no case is named after, the newest first.
    pub async fn unlabelled(&mut self, most: u32) -> Result<Vec<Classified>> {
        let select = "SELECT fingerprint, verdict, evidence FROM verdicts JOIN (
                          SELECT max(run_id) AS run_id, fingerprint FROM verdicts
                          WHERE evidence IS NOT NULL AND fingerprint NOT IN (SELECT id FROM golden_cases)
                          GROUP BY fingerprint ORDER BY 1 DESC, 2 LIMIT $1
                      ) latest USING (run_id, fingerprint) ORDER BY run_id DESC, fingerprint";
        query!(self, query_as, fetch_all, select, most)?.into_iter().map(Classified::of_row).collect()
    }
}
