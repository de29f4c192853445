//! What people have said about failures, and what the GitHub worker has to remember. All of it is JSON that the store
//! does not look into.

use anyhow::Result;
use itertools::Itertools;

use super::Session;
use super::sql::values;
use crate::fingerprint::Fingerprint;

impl Session {
    /// The golden cases that are named after these fingerprints.
    pub async fn labels(&mut self, fingerprints: &[&Fingerprint]) -> Result<Vec<String>> {
        let keys = fingerprints.iter().map(|fingerprint| fingerprint.as_str()).collect_vec();
        self.select_in("SELECT json FROM golden_cases WHERE id", &keys).await
    }

    /// Replaces any note with the same topic and name.
    pub async fn add_note(&mut self, topic: &str, name: &str, json: &str) -> Result<()> {
        let insert = "INSERT INTO github_notes VALUES ($1, $2, $3)
                      ON CONFLICT (topic, name) DO UPDATE SET json = excluded.json";
        self.execute(insert, values![topic, name, json]).await?;
        Ok(())
    }

    pub async fn notes(&mut self, topic: &str) -> Result<Vec<String>> {
        self.all("SELECT json FROM github_notes WHERE topic = $1 ORDER BY name", values![topic]).await
    }
}
