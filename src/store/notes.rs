//! What the worker has to remember beside the runs: JSON, by topic.

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Session;
use super::sql::{execute, query};

impl Session {
    /// Replaces any note with the same topic and name.
    pub async fn add_note(&mut self, topic: &str, name: &str, json: &str) -> Result<()> {
        let insert =
            "INSERT INTO github_notes VALUES ($1, $2, $3) ON CONFLICT (topic, name) DO UPDATE SET json = excluded.json";
        Ok(execute!(self, insert, topic, name, json).map(drop)?)
    }

    /// False, and nothing changes, if there is one with the same topic and name.
    pub async fn add_new_note(&mut self, topic: &str, name: &str, json: &str) -> Result<bool> {
        Ok(execute!(self, "INSERT INTO github_notes VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", topic, name, json)?
            > 0)
    }

    pub async fn remove_note(&mut self, topic: &str, name: &str) -> Result<()> {
        Ok(execute!(self, "DELETE FROM github_notes WHERE topic = $1 AND name = $2", topic, name).map(drop)?)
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

    /// For a topic that has only one.
    pub async fn set_note(&mut self, topic: &str, note: &(impl Serialize + Sync)) -> Result<()> {
        self.add_note(topic, "", &serde_json::to_string(note)?).await
    }

    pub async fn note<T: DeserializeOwned>(&mut self, topic: &str) -> Result<Option<T>> {
        Ok(self.notes(topic).await?.first().map(|json| serde_json::from_str(json)).transpose()?)
    }
}
