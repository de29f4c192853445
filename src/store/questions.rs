//! The failures that the policy left to a person.

use anyhow::Result;

use super::sql::values;
use super::{RunKey, Session};
use crate::fingerprint::Fingerprint;

/// Verdict and evidence are JSON.
#[derive(Debug, Clone)]
pub struct Question {
    pub fingerprint: String,
    pub run: String,
    pub reason: String,
    pub verdict: String,
    pub evidence: String,
}

const OPEN: &str = "FROM questions q JOIN verdicts v USING (run_id, fingerprint) JOIN runs r ON r.id = q.run_id
                    WHERE v.evidence IS NOT NULL AND NOT EXISTS (SELECT 1 FROM golden_cases g WHERE g.id = q.fingerprint)";

impl Session {
    /// Takes each failure that got a verdict, with the reason for asking if a person was asked. The latest word counts.
    pub async fn update_questions(&mut self, run: RunKey, failures: &[(&Fingerprint, Option<&str>)]) -> Result<()> {
        let all: Vec<_> = failures.iter().map(|(fingerprint, _)| fingerprint.as_str()).collect();
        self.select_in::<_, i64>("DELETE FROM questions WHERE fingerprint", &all).await?;
        let asked: Vec<_> = failures.iter().filter(|(_, reason)| reason.is_some()).collect();
        let insert = ["INSERT INTO questions", "ON CONFLICT DO NOTHING"];
        self.insert(insert, &asked, |(fingerprint, reason)| values![fingerprint.as_str(), run, *reason]).await
    }

    /// Those with no label yet, the newest first, and how many there are in all.
    pub async fn open_questions(&mut self, most: u32) -> Result<(Vec<Question>, usize)> {
        let select = format!(
            "SELECT q.fingerprint, r.name, q.reason, v.verdict, v.evidence {OPEN} ORDER BY q.run_id DESC, 1 LIMIT $1"
        );
        let question =
            |(fingerprint, run, reason, verdict, evidence)| Question { fingerprint, run, reason, verdict, evidence };
        let questions = self.all(&select, values![most]).await?.into_iter().map(question).collect();
        Ok((questions, self.one(&format!("SELECT count(*) {OPEN}"), values![]).await?))
    }

    /// The evidence that a person was asked about.
    pub async fn evidence_in_question(&mut self, fingerprint: &str) -> Result<Option<String>> {
        let select = "SELECT evidence FROM questions JOIN verdicts USING (run_id, fingerprint)
                      WHERE fingerprint = $1 AND evidence IS NOT NULL";
        self.optional(select, values![fingerprint]).await
    }

    /// The fingerprint, verdict and evidence of each failure in this run that a classifier saw.
    pub async fn verdicts_with_evidence(&mut self, run: &str) -> Result<Vec<(String, String, String)>> {
        let select = "SELECT fingerprint, verdict, evidence FROM runs r JOIN verdicts v ON v.run_id = r.id
                      WHERE r.name = $1 AND evidence IS NOT NULL ORDER BY fingerprint";
        self.all(select, values![run]).await
    }
}
