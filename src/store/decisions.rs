//! What was decided of a run at the time. Judging it again would go by later labels, lists and settings.

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::columns::time;
use super::sql::{execute, query};
use super::{RunKey, Session};
use crate::judgement::{JudgedFailure, Judgement, Status};
use crate::policy::Rule;
use crate::verdict::Cause;

pub struct Decision {
    pub at: Timestamp,
    pub is_green: bool,
    pub failures: Vec<Decided>,
}

/// Stored as JSON, so its fields are part of the history's format.
#[derive(Serialize, Deserialize)]
pub struct Decided {
    pub test: String,
    pub suite: String,
    pub file: Option<String>,
    pub cell: String,
    pub fingerprint: String,
    pub rule: Rule,
    pub reason: String,
    /// The one that a person had given it by then.
    pub label: Option<Cause>,
}

impl Decided {
    fn of(failure: &JudgedFailure) -> Self {
        Self {
            test: failure.test.clone(),
            suite: failure.suite.to_string(),
            file: failure.file.as_deref().map(Into::into),
            cell: failure.cell.clone(),
            fingerprint: failure.fingerprint.to_string(),
            rule: failure.rule,
            reason: failure.reason.clone(),
            label: failure.label,
        }
    }
}

impl Session {
    /// The first stands until the run has more `parts`. One of the same moment is a step in the same judging.
    pub async fn add_decision(&mut self, run: RunKey, parts: u32, at: Timestamp, judgement: &Judgement) -> Result<()> {
        // What could not be read may yet come whole.
        if judgement.status() == Status::CouldNotJudge {
            return Ok(());
        }
        let json = serde_json::to_string(&judgement.failures().map(Decided::of).collect_vec())?;
        let insert = "INSERT INTO decisions VALUES ($1, $2, $3, $4, $5) ON CONFLICT (run_id) DO UPDATE
                      SET parts = excluded.parts, at = excluded.at, green = excluded.green, json = excluded.json
                      WHERE decisions.parts < excluded.parts OR decisions.parts = excluded.parts AND decisions.at = excluded.at";
        Ok(execute!(self, insert, run, parts, at, judgement.is_green(), &json).map(drop)?)
    }

    /// `None` once the run has gained a part.
    pub async fn decision(&mut self, run: RunKey) -> Result<Option<Decision>> {
        let select = "SELECT at, green, json FROM decisions
                      WHERE run_id = $1 AND parts = (SELECT count(*) FROM parts WHERE run_id = $1)";
        let row: Option<(i64, i64, String)> = query!(self, query_as, fetch_optional, select, run)?;
        let decision = |(at, green, json): (_, _, String)| {
            Ok(Decision { at: time(at)?, is_green: green != 0, failures: serde_json::from_str(&json)? })
        };
        row.map(decision).transpose()
    }
}
