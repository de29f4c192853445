//! What the worker has to remember beside the runs: JSON, by topic.

use anyhow::Result;

use super::Session;
use super::sql::{execute, query};

impl Session {
    /// Replaces any note with the same topic and name.
    pub async fn add_note(&mut self, topic: &str, name: &str, json: &str) -> Result<()> {
        let insert =
            "INSERT INTO github_notes VALUES ($1, $2, $3) ON CONFLICT (topic, name) DO UPDATE SET json = excluded.json";
        Ok(execute!(self, insert, topic, name, json).map(drop)?)
    }

    pub async fn notes(&mut self, topic: &str) -> Result<Vec<String>> {
        Ok(query!(
            self,
            query_scalar,
            fetch_all,
            "SELECT json FROM github_notes WHERE topic = $1 ORDER BY name",
            topic
        )?)
    }
}
