//! The store's memory of quarantine entries.

use anyhow::Result;
use jiff::civil::Date;

use super::Session;

impl Session {
    /// Takes each entry as its line and its last day.
    pub async fn remember_entries(&mut self, entries: &[(String, Date)]) -> Result<()> {
        self.insert(
            ["INSERT INTO quarantine_entries", "ON CONFLICT DO NOTHING"],
            entries,
            |mut row, (line, expires)| {
                row.push_bind(line).push_bind(expires.to_string());
            },
        )
        .await
    }

    /// An entry that leaves the list before its date was released, and never expires.
    pub async fn forget_live_entries(&mut self, today: Date) -> Result<()> {
        sqlx::query("DELETE FROM quarantine_entries WHERE expires >= $1")
            .bind(today.to_string())
            .execute(&mut *self.0)
            .await?;
        Ok(())
    }

    /// The lines of the entries whose last day was `since` or later, and is now past.
    pub async fn expired_entries(&mut self, since: Date, today: Date) -> Result<Vec<String>> {
        let query = sqlx::query_scalar("SELECT line FROM quarantine_entries WHERE expires >= $1 AND expires < $2");
        Ok(query.bind(since.to_string()).bind(today.to_string()).fetch_all(&mut *self.0).await?)
    }
}
