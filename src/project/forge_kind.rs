//! Which forge a working copy belongs to, by its files.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::exec::git::working_copy;

pub const GITHUB_WORKFLOWS: &str = ".github/workflows";
pub const GITLAB_PIPELINE: &str = ".gitlab-ci.yml";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ForgeKind {
    Github,
    Gitlab,
}

impl ForgeKind {
    /// A repository that has the files of both is often a mirror.
    pub fn of(root: &Path) -> Self {
        let is_from_github = || working_copy::origin_url(root).is_some_and(|url| url.contains("github"));
        let is_both = || root.join(GITHUB_WORKFLOWS).is_dir() && is_from_github();
        if root.join(GITLAB_PIPELINE).is_file() && !is_both() { Self::Gitlab } else { Self::Github }
    }
}
