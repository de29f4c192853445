//! The verdicts that runs were judged with, and the cache of a model's answers.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;

use super::format::{read_verdict, write_verdict};
use super::sql::{execute, insert, query};
use super::{RunKey, Session, Store};
use crate::evidence::Evidence;
use crate::fingerprint::Fingerprint;
use crate::verdict::{Cache, Verdict};

/// A verdict on one fingerprint.
#[derive(Debug, Clone)]
pub struct VerdictRecord {
    pub fingerprint: Fingerprint,
    pub verdict: Verdict,
    /// Present for the failure that was asked about.
    pub evidence: Option<Evidence>,
    pub found_bug: bool,
}

/// A failure that a classifier was asked about.
#[derive(Debug, Clone)]
pub struct Classified {
    pub fingerprint: Fingerprint,
    pub verdict: Verdict,
    pub evidence: Evidence,
}

impl Classified {
    pub(super) fn of_row((fingerprint, verdict, evidence): (String, String, String)) -> Result<Self> {
        Ok(Self {
            fingerprint: fingerprint.into(),
            verdict: read_verdict(&verdict)?,
            evidence: serde_json::from_str(&evidence)?,
        })
    }
}

impl Session {
    /// Replaces the run's earlier verdicts, but never forgets that one of them found a bug.
    pub async fn add_verdicts(&mut self, run: RunKey, records: &[VerdictRecord]) -> Result<()> {
        let rows = records.iter().map(|record| {
            let evidence = record.evidence.as_ref().map(serde_json::to_string).transpose()?;
            anyhow::Ok((record, write_verdict(&record.verdict)?, evidence))
        });
        let rows: Vec<_> = rows.try_collect()?;
        let replace =
            "ON CONFLICT (run_id, fingerprint) DO UPDATE SET verdict = excluded.verdict, evidence = excluded.evidence,
                       ever_found_bug = verdicts.ever_found_bug | excluded.ever_found_bug";
        insert!(self, "INSERT INTO verdicts", replace, rows, |(record, verdict, evidence)| [
            run,
            record.fingerprint.as_str(),
            verdict,
            evidence.as_deref(),
            record.found_bug
        ]);
        Ok(())
    }

    pub async fn verdicts(&mut self, run: RunKey) -> Result<BTreeMap<Fingerprint, Verdict>> {
        let select = "SELECT fingerprint, verdict FROM verdicts WHERE run_id = $1";
        let rows: Vec<(String, String)> = query!(self, query_as, fetch_all, select, run)?;
        rows.into_iter().map(|(fingerprint, verdict)| Ok((fingerprint.into(), read_verdict(&verdict)?))).collect()
    }

    pub async fn verdicts_with_evidence(&mut self, run: &str) -> Result<Vec<Classified>> {
        let select = "SELECT fingerprint, verdict, evidence FROM runs r JOIN verdicts v ON v.run_id = r.id
                      WHERE r.name = $1 AND evidence IS NOT NULL ORDER BY fingerprint";
        query!(self, query_as, fetch_all, select, run)?.into_iter().map(Classified::of_row).collect()
    }

    /// Of those of the fingerprints that a classifier was ever asked about, the latest time.
    pub async fn last_classified(&mut self, fingerprints: &[&str]) -> Result<Vec<Classified>> {
        let select = "SELECT fingerprint, verdict, evidence FROM verdicts v WHERE run_id = (
                          SELECT max(run_id) FROM verdicts WHERE fingerprint = v.fingerprint AND evidence IS NOT NULL
                      ) AND fingerprint";
        self.select_in(select, fingerprints).await?.into_iter().map(Classified::of_row).collect()
    }

    /// The fingerprints that were ever called a product bug, in this run or an earlier one of its commit.
    pub async fn bugs_found(&mut self, run: RunKey) -> Result<BTreeSet<Fingerprint>> {
        let select = "SELECT fingerprint FROM verdicts WHERE ever_found_bug = 1 AND run_id IN (
                          SELECT $1 UNION SELECT other.id FROM runs r JOIN runs other USING (commit_sha)
                          WHERE r.id = $1 AND r.commit_sha <> '' AND other.at <= r.at)";
        let rows: Vec<String> = query!(self, query_scalar, fetch_all, select, run)?;
        Ok(rows.into_iter().map(Into::into).collect())
    }
}

impl Cache for Store {
    /// One that cannot be read is asked for again.
    async fn cached_verdict(&self, key: &str) -> Result<Option<Verdict>> {
        let select = "SELECT verdict FROM verdict_cache WHERE cache_key = $1";
        let json: Option<String> = query!(self.read().await?, query_scalar, fetch_optional, select, key)?;
        Ok(json.and_then(|json| read_verdict(&json).ok()))
    }

    async fn cache_verdict(&self, key: &str, verdict: &Verdict) -> Result<()> {
        let insert = "INSERT INTO verdict_cache VALUES ($1, $2, $3) ON CONFLICT (cache_key) DO UPDATE SET verdict = $2";
        let mut session = self.write().await?;
        execute!(session, insert, key, &write_verdict(verdict)?, Timestamp::now())?;
        session.commit().await
    }
}
