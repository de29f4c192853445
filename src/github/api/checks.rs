//! The check on a commit.

use anyhow::Result;
use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::github::client::Client;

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
}

#[derive(Deserialize)]
struct Published {
    id: u64,
    external_id: Option<String>,
}

impl Published {
    fn run(&self) -> Option<u64> {
        self.external_id.as_ref()?.parse().ok()
    }
}

impl Client {
    /// One check for each run. Of several with one name GitHub heeds the newest, so a late verdict on an older run
    /// adds none.
    pub async fn publish_check(&self, check: &Check) -> Result<()> {
        self.exactly_once(|| async {
            let (route, query) =
                (format!("commits/{}/check-runs", check.commit), [("check_name", check.name.as_str())]);
            let published: Vec<Published> =
                self.list(&route, &[query[0], ("filter", "all")], Some("check_runs")).await?;
            let mut body = json!({
                "name": check.name,
                "external_id": check.run.to_string(),
                "status": "completed",
                "conclusion": check.conclusion,
                "output": { "title": check.title, "summary": check.summary },
            });
            if let Some(own) = published.iter().find(|other| other.run() == Some(check.run)) {
                self.write::<Value>(Method::PATCH, &format!("check-runs/{}", own.id), body).await?;
            } else if published.iter().all(|other| other.run() < Some(check.run)) {
                body["head_sha"] = check.commit.as_str().into();
                self.write::<Value>(Method::POST, "check-runs", body).await?;
            }
            Ok(())
        })
        .await
    }
}
