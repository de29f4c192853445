//! The store's memory of quarantine entries.

use anyhow::Result;
use jiff::Timestamp;
use jiff::civil::Date;
use xxhash_rust::xxh3::xxh3_64;

use super::sql::{execute, insert, query};
use super::{RunKey, Session};
use crate::calendar::utc_date;
use crate::results::RunInfo;

impl Session {
    /// Takes each entry as its line and its last day.
    pub async fn remember_entries(&mut self, entries: &[(String, Date)]) -> Result<()> {
        insert!(self, "INSERT INTO quarantine_entries", "ON CONFLICT DO NOTHING", entries, |(line, expires)| [
            line,
            &expires.to_string()
        ]);
        Ok(())
    }

    /// Like [`Self::remember_entries`], for a change's own list. A run can be given more than one branch name.
    pub async fn remember_for_branch(&mut self, run: RunKey, branch: &str, entries: &[(String, Date)]) -> Result<()> {
        insert!(self, "INSERT INTO branch_entries", "ON CONFLICT DO NOTHING", entries, |(line, expires)| [
            run,
            xxh3_64(format!("{branch}\n{line}").as_bytes()),
            branch,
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

    /// The same of changes' lists: this run's, its branch's, and any that ended after `base_judged`.
    pub async fn expired_on_branches(
        &mut self,
        since: Date,
        today: Date,
        run: &RunInfo,
        base_judged: Option<Date>,
    ) -> Result<Vec<String>> {
        let select = "SELECT DISTINCT line FROM branch_entries e JOIN runs r ON r.id = run_id
                      WHERE expires >= $1 AND expires < $2 AND (expires > $3 OR r.name = $4 OR e.branch = $5)";
        let [since, today, judged] =
            [Some(since), Some(today), base_judged].map(|day| day.map(|it| it.to_string()).unwrap_or_default());
        Ok(query!(self, query_scalar, fetch_all, select, &since, &today, &judged, &run.id, &run.branch)?)
    }
}
