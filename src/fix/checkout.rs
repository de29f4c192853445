//! The user's repository. Its files, index and branches stay as they are; it gains objects and, at the end, a branch.

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::text::clip;

pub struct Checkout {
    pub root: PathBuf,
    pub git_folder: PathBuf,
    pub head: String,
}

/// A git command that runs no hook, and that no variable of the caller's points elsewhere.
pub struct Git(Command);

impl Git {
    pub fn new(folder: &Path) -> Self {
        let mut command = Command::new("git");
        command.current_dir(folder).env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        let off = ["core.fsmonitor", "core.sparseCheckout", "core.splitIndex", "core.untrackedCache", "commit.gpgSign"];
        for setting in off {
            command.args(["-c", &format!("{setting}=false")]);
        }
        command.args(["-c", "core.hooksPath=/dev/null"]);
        Self(command)
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    pub fn bytes(mut self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(input).and_then(|()| stdin.rewind())?;
        let output = self.0.args(args).stdin(stdin).output().context("cannot start git, which `fix` needs")?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "git {}: {}", args[0], clip(complaint.trim(), 600));
        Ok(output.stdout)
    }

    pub fn feed(self, args: &[&str], input: &str) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(args, input.as_bytes())?).trim_end().into())
    }

    pub fn run(self, args: &[&str]) -> Result<String> {
        self.feed(args, "")
    }
}

impl Checkout {
    pub fn find(folder: &Path) -> Result<Self> {
        let ask = |question| Git::new(folder).run(&["rev-parse", question]);
        let found = || {
            let root = PathBuf::from(ask("--show-toplevel")?).canonicalize()?;
            anyhow::Ok(Self { root, git_folder: ask("--absolute-git-dir")?.into(), head: ask("HEAD^{commit}")? })
        };
        found().with_context(|| format!("{} is in no git repository with a commit; --repo names one", folder.display()))
    }

    pub fn git(&self) -> Git {
        Git::new(&self.root)
    }

    /// A path of the user's from the repository's root, if it exists and is inside.
    pub fn relative(&self, path: &Path) -> Option<String> {
        let path = path.canonicalize().ok()?;
        Some(path.strip_prefix(&self.root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    }

    /// A text file as it was committed.
    pub fn committed(&self, path: &str) -> Option<String> {
        String::from_utf8(self.git().bytes(&["cat-file", "blob", &format!("{}:{path}", self.head)], b"").ok()?).ok()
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

    /// Never moves a branch that is there: the name then gets the commit's own at its end.
    pub fn branch(&self, name: &str, commit: &str) -> Result<String> {
        let create = |name: String| self.git().run(&["branch", "--no-track", &name, commit]).map(|_| name);
        create(name.into()).or_else(|_| create(format!("{name}-{}", crate::text::short_commit(commit))))
    }
}
