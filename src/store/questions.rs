//! The failures that the policy left to a person.

use anyhow::Result;

use super::columns::count;
use super::sql::{insert, query};
use super::{Classified, RunKey, Session};
use crate::evidence::Evidence;
use crate::fingerprint::Fingerprint;
use crate::verdict::Verdict;

#[derive(Debug, Clone)]
pub struct Question {
    pub fingerprint: String,
    pub run: String,
    pub reason: String,
    pub verdict: Verdict,
    pub evidence: Evidence,
}

const OPEN: &str = "FROM questions q JOIN verdicts v USING (run_id, fingerprint) JOIN runs r ON r.id = q.run_id
                    WHERE v.evidence IS NOT NULL AND NOT EXISTS (SELECT 1 FROM golden_cases g WHERE g.id = q.fingerprint)";

impl Session {
    /// Takes each failure that got a verdict, with the reason for asking if a person was asked. The latest word counts.
    pub async fn update_questions(&mut self, run: RunKey, failures: &[(&Fingerprint, Option<&str>)]) -> Result<()> {
        let all: Vec<_> = failures.iter().map(|(fingerprint, _)| fingerprint.as_str()).collect();
        self.select_in::<_, ()>("DELETE FROM questions WHERE fingerprint", &all).await?;
        let asked: Vec<_> = failures.iter().filter(|(_, reason)| reason.is_some()).collect();
        insert!(self, "INSERT INTO questions", "ON CONFLICT DO NOTHING", asked, |(fingerprint, reason)| [
            fingerprint.as_str(),
            run,
            *reason
        ]);
        Ok(())
    }

    /// Those with no label yet, the newest first, and how many there are in all.
    pub async fn open_questions(&mut self, most: u32) -> Result<(Vec<Question>, usize)> {
        let select = format!(
            "SELECT q.fingerprint, r.name, q.reason, v.verdict, v.evidence {OPEN} ORDER BY q.run_id DESC, 1 LIMIT $1"
        );
        let question = |(fingerprint, run, reason, verdict, evidence)| {
            let Classified { fingerprint, verdict, evidence } = Classified::of_row((fingerprint, verdict, evidence))?;
            Ok(Question { fingerprint: fingerprint.to_string(), run, reason, verdict, evidence })
        };
        let questions =
            query!(self, query_as, fetch_all, select, most)?.into_iter().map(question).collect::<Result<_>>()?;
        Ok((questions, count(query!(self, query_scalar, fetch_one, format!("SELECT count(*) {OPEN}"))?)?))
    }

    /// The evidence that a person was asked about.
    pub async fn evidence_in_question(&mut self, fingerprint: &str) -> Result<Option<Evidence>> {
        let select = "SELECT evidence FROM questions JOIN verdicts USING (run_id, fingerprint)
                      WHERE fingerprint = $1 AND evidence IS NOT NULL";
        let json: Option<String> = query!(self, query_scalar, fetch_optional, select, fingerprint)?;
        Ok(json.as_deref().map(serde_json::from_str).transpose()?)
    }
}
