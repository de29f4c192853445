//! Finds commits in the user's repository, and fetches those that a shallow clone lacks.

use std::time::Duration;

use anyhow::{Context, Result};

use super::Checkout;

const FETCH_TIMEOUT: Duration = Duration::from_secs(120);
const DEPTHS: [u32; 3] = [50, 500, 5_000];

impl Checkout {
    pub fn commit_named(&self, name: &str) -> Option<String> {
        self.git().run(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")]).ok()
    }

    /// From the commit itself, since a shallow clone hides its parents from every other command.
    pub fn parents(&self) -> Vec<String> {
        let commit = self.git().run(&["cat-file", "commit", &self.head]).unwrap_or_default();
        commit
            .lines()
            .take_while(|line| !line.is_empty())
            .filter_map(|line| Some(line.strip_prefix("parent ")?.into()))
            .collect()
    }

    /// The commit's full hash, once it is here.
    pub async fn obtain(&self, name: &str) -> Result<String> {
        if let Some(commit) = self.commit_named(name) {
            return Ok(commit);
        }
        // A depth would make a whole clone shallow.
        self.fetch(if self.is_shallow() { &["--depth=1"] } else { &[] }, &[name]).await?;
        self.commit_named("FETCH_HEAD").with_context(|| format!("origin has no commit {name}"))
    }

    /// Where the head left the first of these branches, or the latest such place if it left several.
    pub fn merge_base(&self, branches: &[&str]) -> Option<String> {
        let tips: Vec<String> = branches.iter().filter_map(|name| self.commit_named(name)).collect();
        let tips: Vec<&str> = tips.iter().map(String::as_str).collect();
        self.git().run(&[&["merge-base", &self.head], &tips[..]].concat()).ok().filter(|_| !tips.is_empty())
    }

    /// Like [`Self::merge_base`] with origin's `branch`, of which it fetches as much as it takes.
    pub async fn fetch_merge_base(&self, branch: &str) -> Result<String> {
        for depth in DEPTHS {
            let (branch, depth) = (format!("refs/heads/{branch}"), format!("--depth={depth}"));
            match self.is_shallow() {
                true => self.fetch(&[&depth], &[&branch, &self.head]).await?,
                false => self.fetch(&[], &[&branch]).await?,
            }
            if let Some(commit) = self.merge_base(&["FETCH_HEAD"]) {
                return Ok(commit);
            }
        }
        anyhow::bail!("this commit and {branch} have no ancestor in common")
    }

    /// Whether `branch`, in which `*` is a wildcard, is among origin's. Without an origin it is not.
    pub async fn origin_has(&self, branch: &str) -> bool {
        let args = ["ls-remote", "--exit-code", "origin", &format!("refs/heads/{branch}")];
        self.git().env("GIT_TERMINAL_PROMPT", "0").bytes_within(FETCH_TIMEOUT, &args, b"").await.is_ok()
    }

    fn is_shallow(&self) -> bool {
        self.git().run(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
    }

    async fn fetch(&self, flags: &[&str], what: &[&str]) -> Result<()> {
        let args = [
            &["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--refmap="],
            flags,
            &["--", "origin"],
            what,
        ]
        .concat();
        self.git().env("GIT_TERMINAL_PROMPT", "0").bytes_within(FETCH_TIMEOUT, &args, b"").await.map(drop)
    }
}
