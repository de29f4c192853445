//! A team's labelled cases, and the failures that could become one. Both are JSON that the store does not look into.

use anyhow::Result;

use super::Session;
use super::sql::values;

impl Session {
    /// The id and JSON of each case, by id.
    pub async fn golden_cases(&mut self) -> Result<Vec<(String, String)>> {
        self.all("SELECT id, json FROM golden_cases ORDER BY id", values![]).await
    }

    /// Replaces any case with the same id.
    pub async fn add_golden_cases(&mut self, cases: &[(String, String)]) -> Result<()> {
        let replace = "ON CONFLICT (id) DO UPDATE SET json = excluded.json";
        self.insert(["INSERT INTO golden_cases", replace], cases, |(id, json)| values![id, json]).await
    }

    pub async fn remove_golden_case(&mut self, id: &str) -> Result<()> {
        self.execute("DELETE FROM golden_cases WHERE id = $1", values![id]).await?;
        Ok(())
    }

    /// The fingerprint, latest evidence and verdict of failures that no case is named after, the newest first.
    pub async fn unlabelled(&mut self, most: u32) -> Result<Vec<(String, String, String)>> {
        let select = "SELECT fingerprint, evidence, verdict FROM verdicts JOIN (
                          SELECT max(run_id) AS run_id, fingerprint FROM verdicts
                          WHERE evidence IS NOT NULL AND fingerprint NOT IN (SELECT id FROM golden_cases)
                          GROUP BY fingerprint ORDER BY 1 DESC, 2 LIMIT $1
                      ) latest USING (run_id, fingerprint) ORDER BY run_id DESC, fingerprint";
        self.all(select, values![most]).await
    }
}
