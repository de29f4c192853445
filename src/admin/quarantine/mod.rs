//! Edits, checks and shows the quarantine list's file.

mod add;
mod change;
mod check;
mod file;
mod seen;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use jiff::civil::Date;

pub use add::Addition;
pub use change::Selection;
pub use check::{Checked, Located, check};

use crate::calendar::days_after;
use crate::project::Project;
use crate::quarantine::health::TrackRecord;
use crate::quarantine::{List, MAX_DAYS_AHEAD};
use crate::triage::track_record;
use crate::workspace::Workspace;

#[derive(Debug, Clone, Copy)]
pub struct Expiry {
    /// In place of the policy's term.
    pub date: Option<Date>,
    pub today: Date,
}

impl Expiry {
    fn date(&self, project: &Project) -> Result<Date> {
        let today = self.today;
        let date = self.date.unwrap_or(days_after(today, project.policy.quarantine.days.into()));
        let latest = days_after(today, MAX_DAYS_AHEAD);
        ensure!((today..=latest).contains(&date), "--expires {date}: choose a day from {today} to {latest}");
        Ok(date)
    }
}

/// The list and, if there is a history, how its tests have fared.
pub async fn show(workspace: &Workspace, now: Timestamp) -> Result<(List, Option<TrackRecord>)> {
    let list = workspace.load_list()?;
    if workspace.db.is_none() && !workspace.has_history() {
        return Ok((list, None));
    }
    let record = workspace.read_history(async |store| track_record(store, &list, now).await).await?;
    Ok((list, Some(record)))
}
