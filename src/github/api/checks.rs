//! The check on a commit.

use anyhow::Result;
use http::Method;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::github::client::{Client, refusal};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Conclusion {
    Success,
    Failure,
    Neutral,
}

pub struct Check {
    pub name: String,
    pub commit: String,
    /// The workflow run that it judges.
    pub run: u64,
    pub conclusion: Conclusion,
    pub title: String,
    pub summary: String,
    /// The commit's runs whose red checks no longer hold.
    pub cleared: Vec<u64>,
}

#[derive(Deserialize)]
struct CheckRun {
    id: u64,
    external_id: Option<String>,
    conclusion: Option<String>,
}

/// What was last said about one run.
pub struct Published {
    id: u64,
    pub run: u64,
    pub is_red: bool,
}

impl Client {
    /// The newest check with this name for each run of the commit, the newest first.
    pub async fn published_checks(&self, commit: &str, name: &str) -> Result<Vec<Published>> {
        let (route, query) = (format!("commits/{commit}/check-runs"), [("check_name", name), ("filter", "all")]);
        let checks: Vec<CheckRun> = self.list(&route, &query, Some("check_runs")).await?;
        let published = |CheckRun { id, external_id, conclusion }| {
            Some(Published { id, run: external_id?.parse().ok()?, is_red: conclusion.as_deref() == Some("failure") })
        };
        let oldest_first = checks.into_iter().filter_map(published).sorted_by_key(|check| check.id);
        Ok(oldest_first.rev().unique_by(|check| check.run).collect())
    }

    /// Of several checks with one name GitHub heeds the newest. So a red one always gets to be that, and no other is
    /// written while another run's red one holds.
    pub async fn publish_check(&self, check: &Check) -> Result<()> {
        let is_red = check.conclusion == Conclusion::Failure;
        self.exactly_once(|| async {
            let published = self.published_checks(&check.commit, &check.name).await?;
            // Nor does neutral replace a run's own red: its author can retarget a change at a branch that only observes.
            let is_rival = |other: &Published| other.run != check.run || check.conclusion == Conclusion::Neutral;
            let holds = |other: &Published| other.is_red && is_rival(other) && !check.cleared.contains(&other.run);
            if !is_red && published.iter().any(holds) {
                return Ok(());
            }
            let mut body = json!({
                "name": check.name,
                "external_id": check.run.to_string(),
                "status": "completed",
                "conclusion": check.conclusion,
                "output": { "title": check.title, "summary": check.summary },
            });
            let is_missing = match published.iter().find(|other| other.run == check.run) {
                Some(own) => !self.edit_check(own, body.clone()).await?,
                None => is_red || published.iter().all(|other| other.run < check.run),
            };
            let is_covered = published.first().is_some_and(|newest| newest.run != check.run && newest.is_red != is_red);
            if is_missing || is_covered {
                body["head_sha"] = check.commit.as_str().into();
                self.write::<Value>(Method::POST, "check-runs", body).await?;
            }
            Ok(())
        })
        .await
    }

    /// Whether it could: only the App that made a check may edit it.
    async fn edit_check(&self, check: &Published, body: Value) -> Result<bool> {
        match self.write::<Value>(Method::PATCH, &format!("check-runs/{}", check.id), body).await {
            Err(error) if refusal(&error) == Some(403) => Ok(false),
            written => written.map(|_| true),
        }
    }
}
