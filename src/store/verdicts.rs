//! The verdicts that runs were judged with, and the cache of a model's answers.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use jiff::Timestamp;

use super::sql::values;
use super::{RunKey, Session, Store};
use crate::fingerprint::Fingerprint;

/// A verdict on one fingerprint. The store keeps verdict and evidence as JSON, and does not look inside.
#[derive(Debug, Clone)]
pub struct VerdictRecord {
    pub fingerprint: Fingerprint,
    pub verdict: String,
    /// Present for the failure that was asked about.
    pub evidence: Option<String>,
    pub found_bug: bool,
}

impl Session {
    /// Replaces the run's earlier verdicts, but never forgets that one of them found a bug.
    pub async fn add_verdicts(&mut self, run: RunKey, advice: &[VerdictRecord]) -> Result<()> {
        let replace =
            "ON CONFLICT (run_id, fingerprint) DO UPDATE SET verdict = excluded.verdict, evidence = excluded.evidence,
                       ever_found_bug = verdicts.ever_found_bug | excluded.ever_found_bug";
        self.insert(["INSERT INTO verdicts", replace], advice, |advice| {
            values![run, advice.fingerprint.as_str(), &advice.verdict, advice.evidence.as_deref(), advice.found_bug]
        })
        .await
    }

    pub async fn verdicts(&mut self, run: RunKey) -> Result<BTreeMap<Fingerprint, String>> {
        let rows: Vec<(String, String)> =
            self.all("SELECT fingerprint, verdict FROM verdicts WHERE run_id = $1", values![run]).await?;
        Ok(rows.into_iter().map(|(fingerprint, verdict)| (fingerprint.into(), verdict)).collect())
    }

    /// The fingerprints that were ever called a product bug, in this run or an earlier one of its commit.
    pub async fn bugs_found(&mut self, run: RunKey) -> Result<BTreeSet<Fingerprint>> {
        let select = "SELECT fingerprint FROM verdicts WHERE ever_found_bug = 1 AND run_id IN (
                          SELECT $1 UNION SELECT other.id FROM runs r JOIN runs other USING (commit_sha)
                          WHERE r.id = $1 AND r.commit_sha <> '' AND other.at <= r.at)";
        let rows: Vec<String> = self.all(select, values![run]).await?;
        Ok(rows.into_iter().map(Into::into).collect())
    }
}

impl Store {
    pub async fn cached_verdict(&self, key: &str) -> Result<Option<String>> {
        self.read().await?.optional("SELECT verdict FROM verdict_cache WHERE cache_key = $1", values![key]).await
    }

    pub async fn cache_verdict(&self, key: &str, json: &str) -> Result<()> {
        let insert = "INSERT INTO verdict_cache VALUES ($1, $2, $3) ON CONFLICT (cache_key) DO UPDATE SET verdict = $2";
        let mut session = self.write().await?;
        session.execute(insert, values![key, json, Timestamp::now()]).await?;
        session.commit().await
    }
}
