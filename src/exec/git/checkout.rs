//! The user's repository. Its files, index and branches stay as they are; it gains objects and, at the end, a branch.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Git, own_branch};

pub struct Checkout {
    pub root: PathBuf,
    pub git_folder: PathBuf,
    pub head: String,
}

impl Checkout {
    pub fn find(folder: &Path) -> Result<Self> {
        let ask = |question| Git::isolated(folder).run(&["rev-parse", question]);
        let found = || {
            let root = dunce::canonicalize(ask("--show-toplevel")?)?;
            anyhow::Ok(Self { root, git_folder: ask("--absolute-git-dir")?.into(), head: ask("HEAD^{commit}")? })
        };
        found().with_context(|| format!("{} is in no git repository with a commit; --repo names one", folder.display()))
    }

    pub(super) fn git(&self) -> Git {
        Git::isolated(&self.root)
    }

    /// A path of the user's from the repository's root, if it exists and is inside.
    pub fn relative(&self, path: &Path) -> Option<String> {
        let path = dunce::canonicalize(path).ok()?;
        Some(path.strip_prefix(&self.root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    }

    /// A text file as it was committed.
    pub fn committed(&self, path: &str) -> Option<String> {
        self.text_at(&self.head, path)
    }

    /// A commit of `tree` on top of the head, which no branch points at yet.
    pub fn commit(&self, tree: &str, message: &str) -> Result<String> {
        let mut git = self.git();
        for role in ["AUTHOR", "COMMITTER"] {
            if self.git().run(&["var", &format!("GIT_{role}_IDENT")]).is_err() {
                git = git
                    .env(&format!("GIT_{role}_NAME"), "flakeward")
                    .env(&format!("GIT_{role}_EMAIL"), "flakeward@invalid");
            }
        }
        git.feed(&["commit-tree", tree, "-p", &self.head], message)
    }

    /// Makes one of flakeward's own. It never moves one that is there: the name then gets the commit's at its end.
    pub fn branch(&self, name: &str, commit: &str) -> Result<String> {
        let branches = self.git().run(&["for-each-ref", "--format=%(refname:strip=2)", "refs/heads/"])?;
        let name = &own_branch(name, &branches.lines().collect::<Vec<_>>());
        let create = |name: String| self.git().run(&["branch", "--no-track", &name, commit]).map(|_| name);
        create(name.into()).or_else(|_| create(format!("{name}-{}", crate::text::short_commit(commit))))
    }
}
