//! The repository, its people and its commits.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;

use crate::forge::Repository;
use crate::forge::Site;
use crate::forge::github::Client;
use crate::http::optional;
use crate::project::ForgeKind;

#[derive(Debug, Clone, Deserialize)]
pub struct About {
    id: u64,
    full_name: String,
    default_branch: String,
    clone_url: String,
    html_url: String,
}

#[derive(Debug, Clone, Deserialize)]
pub struct RepositoryRef {
    pub id: u64,
    pub owner: User,
}

#[derive(Debug, Clone, Deserialize)]
pub struct User {
    pub login: String,
    #[serde(rename = "type", default)]
    kind: String,
}

impl User {
    pub fn is_bot(&self) -> bool {
        self.kind == "Bot"
    }
}

/// What a change or a commit did. GitHub lists its first 300 files.
#[derive(Debug, Deserialize)]
pub struct Comparison {
    merge_base_commit: Option<Commit>,
    #[serde(default)]
    files: Vec<File>,
}

#[derive(Debug, Deserialize)]
struct Commit {
    sha: String,
}

#[derive(Debug, Deserialize)]
struct File {
    filename: String,
    patch: Option<String>,
}

impl Comparison {
    pub fn merge_base(self) -> Option<String> {
        self.merge_base_commit.map(|commit| commit.sha)
    }

    pub fn diffs(self) -> BTreeMap<String, String> {
        self.files.into_iter().filter_map(|file| Some((file.filename, file.patch?))).collect()
    }
}

impl Client {
    pub async fn about(&self) -> Result<Repository> {
        let About { id, full_name, default_branch, clone_url, html_url } =
            self.about.get_or_try_init(|| self.rest.get("")).await?.clone();
        Ok(Repository {
            id,
            name: full_name,
            default_branch,
            clone_url,
            site: Site { forge: ForgeKind::Github, url: html_url },
        })
    }

    /// Asks for the right itself: a comment's `author_association` only names a relation.
    pub async fn has_write_access(&self, login: &str) -> Result<bool> {
        #[derive(Deserialize)]
        struct Access {
            permission: String,
        }
        let access = optional(self.rest.get::<Access>(&format!("collaborators/{login}/permission")).await)?;
        Ok(access.is_some_and(|access| matches!(access.permission.as_str(), "admin" | "write")))
    }

    pub async fn compare(&self, base: &str, head: &str) -> Result<Comparison> {
        self.rest.get(&format!("compare/{base}...{head}")).await
    }

    pub async fn commit(&self, sha: &str) -> Result<Comparison> {
        self.rest.get(&format!("commits/{sha}")).await
    }

    /// Whether an issue can be assigned to `login`. One that cannot be makes GitHub refuse the whole issue.
    pub async fn is_assignable(&self, login: &str) -> Result<bool> {
        Ok(optional(self.rest.get::<()>(&format!("assignees/{login}")).await)?.is_some())
    }

    /// Whether flakeward may have written what `author` wrote. Anyone can type a marker.
    pub(super) async fn is_own(&self, author: Option<&User>) -> Result<bool> {
        match author {
            Some(author) => Ok(author.is_bot() || author.login == self.login().await?),
            None => Ok(false),
        }
    }
}
