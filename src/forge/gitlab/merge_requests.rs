//! Merge requests.

use anyhow::Result;
use jiff::Timestamp;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Client;
use super::text::without_closing;
use crate::forge::{NewPull, PullRequest};
use crate::http::refusal;

#[derive(Debug, Clone, Deserialize)]
pub struct MergeRequest {
    pub iid: u32,
    state: String,
    #[serde(default)]
    draft: bool,
    description: Option<String>,
    pub closed_at: Option<Timestamp>,
    pub merged_at: Option<Timestamp>,
    pub sha: Option<String>,
    pub source_branch: String,
    pub target_branch: String,
    /// Absent when it was a fork that has been deleted.
    pub source_project_id: Option<u64>,
}

impl MergeRequest {
    /// It is locked while it is being merged.
    pub fn is_open(&self) -> bool {
        matches!(self.state.as_str(), "opened" | "locked")
    }
}

impl From<MergeRequest> for PullRequest {
    fn from(request: MergeRequest) -> Self {
        Self {
            number: request.iid,
            is_open: request.is_open(),
            is_draft: request.draft,
            is_merged: request.state == "merged",
            closed_at: request.merged_at.or(request.closed_at).filter(|_| !request.is_open()),
            body: request.description.unwrap_or_default(),
            head: request.sha.unwrap_or_default(),
        }
    }
}

impl Client {
    /// Those from one of the project's own branches, open and closed, the newest first.
    pub(super) async fn merge_requests_from(&self, branch: &str) -> Result<Vec<MergeRequest>> {
        let own = Some(self.project().await?.id);
        let all = self.rest.list::<MergeRequest>("merge_requests", &[("source_branch", branch)], None).await?;
        Ok(all.into_iter().filter(|request| request.source_project_id == own).collect())
    }

    /// `None` in a dry run.
    pub(super) async fn open_or_edit(&self, new: &NewPull<'_>) -> Result<Option<MergeRequest>> {
        let open =
            async || anyhow::Ok(self.merge_requests_from(new.branch).await?.into_iter().find(MergeRequest::is_open));
        let description = without_closing(new.body);
        let keep = || async {
            if let Some(open) = open().await? {
                if open.description.as_deref().map(str::trim) != Some(description.trim()) {
                    self.edit_merge_request(open.iid, json!({ "description": description })).await?;
                }
                return Ok(Some(open));
            }
            let body = json!({
                "title": new.title.replace('@', "@\u{200b}").replace('#', "#\u{200b}"),
                "description": description,
                "source_branch": new.branch,
                "target_branch": new.base,
            });
            match self.rest.write(Method::POST, "merge_requests", body).await {
                // Another worker may have opened it just now.
                Err(error) if refusal(&error) == Some(409) => open().await?.map(Some).ok_or(error),
                opened => opened,
            }
        };
        self.rest.timing.exactly_once(keep).await
    }

    pub(super) async fn edit_merge_request(&self, iid: u32, fields: Value) -> Result<()> {
        self.rest.submit(Method::PUT, &format!("merge_requests/{iid}"), fields).await.map(drop)
    }
}
