//! The store's memory of quarantine entries.

use anyhow::Result;
use jiff::Timestamp;
use jiff::civil::Date;

use super::Session;
use super::sql::{execute, insert, query};
use crate::calendar::utc_date;

impl Session {
    /// Takes each entry as its line and its last day.
    pub async fn remember_entries(&mut self, entries: &[(String, Date)]) -> Result<()> {
        insert!(self, "INSERT INTO quarantine_entries", "ON CONFLICT DO NOTHING", entries, |(line, expires)| [
            line,
            &expires.to_string()
        ]);
        Ok(())
    }

    /// An entry that leaves the list before its date was released, and never expires. Only the latest run can say so.
    pub async fn forget_live_entries(&mut self, now: Timestamp) -> Result<()> {
        let delete = "DELETE FROM quarantine_entries
                      WHERE expires >= $1 AND NOT EXISTS (SELECT 1 FROM runs WHERE on_base IN (0, 1) AND at > $2)";
        execute!(self, delete, &utc_date(now).to_string(), now)?;
        Ok(())
    }

    /// The lines of the entries whose last day was `since` or later, and is now past.
    pub async fn expired_entries(&mut self, since: Date, today: Date) -> Result<Vec<String>> {
        let select = "SELECT line FROM quarantine_entries WHERE expires >= $1 AND expires < $2";
        Ok(query!(self, query_scalar, fetch_all, select, &since.to_string(), &today.to_string())?)
    }
}
