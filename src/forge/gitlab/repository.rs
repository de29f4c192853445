//! The project and its commits.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{Client, site};
use crate::forge::Repository;
use crate::http::{optional, refusal};
use crate::results::RunInfo;

#[derive(Debug, Clone, Deserialize)]
pub struct Project {
    pub id: u64,
    path_with_namespace: String,
    default_branch: Option<String>,
    http_url_to_repo: String,
    web_url: String,
    issues_access_level: Option<String>,
    pub only_allow_merge_if_pipeline_succeeds: Option<bool>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Commit {
    pub id: String,
    pub parent_ids: Vec<String>,
    pub message: String,
}

#[derive(Deserialize)]
struct Comparison {
    diffs: Vec<Diff>,
}

#[derive(Deserialize)]
struct Diff {
    new_path: String,
    diff: String,
}

impl Project {
    pub fn has_issues(&self) -> bool {
        self.issues_access_level.as_deref() != Some("disabled")
    }

    pub(super) fn repository(&self) -> Result<Repository> {
        Ok(Repository {
            id: self.id,
            name: self.path_with_namespace.clone(),
            default_branch: self.default_branch.clone().context("the token cannot read the project's repository")?,
            clone_url: self.http_url_to_repo.clone(),
            site: site(&self.web_url),
        })
    }
}

impl Client {
    pub async fn project(&self) -> Result<&Project> {
        let found = self.project.get_or_try_init(|| self.rest.get("")).await;
        optional(found)?.context("GitLab has no such project, or the token's account is no member of it")
    }

    pub(super) async fn commit(&self, sha: &str) -> Result<Commit> {
        if let Some(known) = self.commits.borrow().get(sha) {
            return Ok(known.clone());
        }
        let commit: Commit = self.rest.get(&format!("repository/commits/{sha}")).await?;
        self.commits.borrow_mut().insert(sha.into(), commit.clone());
        Ok(commit)
    }

    pub(super) async fn changed_files(&self, run: &RunInfo) -> Result<BTreeMap<String, String>> {
        let diffs = if run.is_on_base() {
            self.rest.list(&format!("repository/commits/{}/diff", run.commit), &[], None).await
        } else {
            let compared = self.rest.query("repository/compare", &[("from", &run.base), ("to", &run.commit)]).await;
            compared.map(|Comparison { diffs }| diffs)
        };
        let diffs: Vec<Diff> = optional(diffs)?.unwrap_or_default();
        Ok(diffs.into_iter().filter(|file| !file.diff.is_empty()).map(|file| (file.new_path, file.diff)).collect())
    }

    pub(super) async fn common_ancestor(&self, first: &str, second: &str) -> Result<Option<String>> {
        match self.rest.query::<Commit>("repository/merge_base", &[("refs[]", first), ("refs[]", second)]).await {
            Err(error) if matches!(refusal(&error), Some(400 | 404)) => Ok(None),
            found => Ok(Some(found?.id)),
        }
    }
}
