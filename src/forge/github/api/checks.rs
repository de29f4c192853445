//! The check on a commit.

use anyhow::Result;
use itertools::Itertools;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::forge::github::Client;
use crate::forge::marker::{MAX_BODY_LEN, fit};
use crate::forge::{Check, Conclusion, Pipeline, PublishedCheck};
use crate::http::refusal;

const CANCELLED: &str = "cancelled";

#[derive(Deserialize)]
struct CheckRun {
    id: u64,
    external_id: Option<String>,
    conclusion: Option<String>,
}

impl Client {
    pub async fn published_checks(&self, run: &Pipeline) -> Result<Vec<PublishedCheck>> {
        let (route, query) = (
            format!("commits/{}/check-runs", run.info.commit),
            [("check_name", run.check_name.as_str()), ("filter", "all")],
        );
        let checks: Vec<CheckRun> = self.rest.list(&route, &query, Some("check_runs")).await?;
        let published = |CheckRun { id, external_id, conclusion }| {
            let conclusion = match conclusion.as_deref() {
                Some(CANCELLED) => Conclusion::Replaced,
                other => other.and_then(|it| it.parse().ok()).unwrap_or(Conclusion::Neutral),
            };
            Some(PublishedCheck { id, run: external_id?.parse().ok()?, conclusion })
        };
        let oldest_first = checks.into_iter().filter_map(published).sorted_by_key(|check| check.id);
        Ok(oldest_first.rev().unique_by(|check| check.run).collect())
    }

    /// Of several checks with one name GitHub heeds the newest, so this sees to it that the newest says the same.
    pub async fn publish_check(&self, run: &Pipeline, check: &Check) -> Result<()> {
        let conclusion = match check.conclusion {
            Conclusion::Replaced => CANCELLED.into(),
            other => other.to_string(),
        };
        self.rest
            .timing
            .exactly_once(|| async {
                let published = self.published_checks(run).await?;
                if check.is_held_back(run.id, &published) {
                    return Ok(());
                }
                let mut body = json!({
                    "name": run.check_name,
                    "external_id": run.id.to_string(),
                    "status": "completed",
                    "conclusion": conclusion,
                    "output": { "title": check.title, "summary": fit(&check.summary, MAX_BODY_LEN) },
                });
                let is_missing = match published.iter().find(|other| other.run == run.id) {
                    Some(own) => !self.edit_check(own, body.clone()).await?,
                    None => check.conclusion.blocks() || published.iter().all(|other| other.run < run.id),
                };
                let is_covered = published.first().is_some_and(|newest| {
                    newest.run != run.id && newest.conclusion.blocks() != check.conclusion.blocks()
                });
                if is_missing || is_covered {
                    body["head_sha"] = run.info.commit.as_str().into();
                    self.rest.write::<Value>(Method::POST, "check-runs", body).await?;
                }
                Ok(())
            })
            .await
    }

    /// Whether it could: only the App that made a check may edit it.
    async fn edit_check(&self, check: &PublishedCheck, body: Value) -> Result<bool> {
        match self.rest.write::<Value>(Method::PATCH, &format!("check-runs/{}", check.id), body).await {
            Err(error) if refusal(&error) == Some(403) => Ok(false),
            written => written.map(|_| true),
        }
    }
}
