//! Pull requests.

use anyhow::Result;
use http::Method;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::RepositoryRef;
use crate::github::client::Client;

#[derive(Debug, Clone, Deserialize)]
pub struct Pull {
    pub number: u32,
    state: String,
    #[serde(default)]
    pub draft: bool,
    pub body: Option<String>,
    pub closed_at: Option<Timestamp>,
    pub merged_at: Option<Timestamp>,
    pub head: End,
    pub base: End,
}

#[derive(Debug, Clone, Deserialize)]
pub struct End {
    #[serde(rename = "ref")]
    pub branch: String,
    pub sha: String,
    pub repo: Option<RepositoryRef>,
}

impl Pull {
    pub fn is_open(&self) -> bool {
        self.state == "open"
    }
}

/// A pull request from one of the repository's own branches.
pub struct NewPull<'a> {
    pub branch: &'a str,
    pub base: &'a str,
    pub title: &'a str,
    pub body: &'a str,
}

impl Client {
    pub async fn pull(&self, number: u32) -> Result<Pull> {
        self.get(&format!("pulls/{number}")).await
    }

    /// Open and closed, the newest first.
    pub async fn pulls_from(&self, owner: &str, branch: &str) -> Result<Vec<Pull>> {
        self.list("pulls", &[("head", &format!("{owner}:{branch}")), ("state", "all")], None).await
    }

    /// Opens the pull request, or brings the body of the branch's open one up to date. `None` in a dry run.
    pub async fn keep_pull(&self, new: &NewPull<'_>) -> Result<Option<Pull>> {
        self.exactly_once(|| async {
            let Some(open) = self.pulls_from(self.owner(), new.branch).await?.into_iter().find(Pull::is_open) else {
                let body = json!({ "title": new.title, "body": new.body, "head": new.branch, "base": new.base });
                return self.write(Method::POST, "pulls", body).await;
            };
            if open.body.as_deref().map(str::trim) != Some(new.body.trim()) {
                self.edit_pull(&open, json!({ "body": new.body })).await?;
            }
            Ok(Some(open))
        })
        .await
    }

    pub async fn edit_pull(&self, pull: &Pull, fields: Value) -> Result<()> {
        self.write::<Value>(Method::PATCH, &format!("pulls/{}", pull.number), fields).await.map(drop)
    }
}
