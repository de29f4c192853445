//! Pull requests.

use anyhow::Result;
use jiff::Timestamp;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::RepositoryRef;
use crate::forge::github::Client;
use crate::forge::{NewPull, PullRequest};
use crate::http::refusal;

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

impl From<Pull> for PullRequest {
    fn from(pull: Pull) -> Self {
        Self {
            number: pull.number,
            is_open: pull.is_open(),
            is_draft: pull.draft,
            is_merged: pull.merged_at.is_some(),
            closed_at: pull.closed_at,
            body: pull.body.unwrap_or_default(),
            head: pull.head.sha,
        }
    }
}

impl Client {
    pub async fn pull(&self, number: u32) -> Result<Pull> {
        self.rest.get(&format!("pulls/{number}")).await
    }

    /// Open and closed, the newest first.
    pub async fn pulls_with_head(&self, owner: &str, branch: &str) -> Result<Vec<Pull>> {
        self.rest.list("pulls", &[("head", &format!("{owner}:{branch}")), ("state", "all")], None).await
    }

    /// Opens the pull request, or brings the body of the branch's open one up to date. `None` in a dry run.
    pub async fn open_or_edit_pull(&self, new: &NewPull<'_>) -> Result<Option<Pull>> {
        self.rest
            .timing
            .exactly_once(|| async {
                let Some(open) = self.pulls_with_head(&self.owner, new.branch).await?.into_iter().find(Pull::is_open)
                else {
                    let body = json!({ "title": new.title, "body": new.body, "head": new.branch, "base": new.base });
                    return match self.rest.write(Method::POST, "pulls", body).await {
                        // Another worker may have opened it just now.
                        Err(error) if refusal(&error) == Some(422) => {
                            let pulls = self.pulls_with_head(&self.owner, new.branch).await?;
                            pulls.into_iter().find(Pull::is_open).map(Some).ok_or(error)
                        }
                        opened => opened,
                    };
                };
                if open.body.as_deref().map(str::trim) != Some(new.body.trim()) {
                    self.edit_pull(open.number, json!({ "body": new.body })).await?;
                }
                Ok(Some(open))
            })
            .await
    }

    pub async fn edit_pull(&self, number: u32, fields: Value) -> Result<()> {
        self.rest.write::<Value>(Method::PATCH, &format!("pulls/{number}"), fields).await.map(drop)
    }
}
