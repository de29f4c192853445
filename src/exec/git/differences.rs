//! How the user's files differ from what git has. None of this writes to the index.

use anyhow::Result;

use super::Checkout;

impl Checkout {
    /// The files that differ from `commit`, with those that git neither tracks nor ignores.
    pub fn changed_since(&self, commit: &str) -> Result<Vec<String>> {
        let tracked = self.paths(&["diff", "--name-only", "-z", "--no-renames", commit, "--"])?;
        Ok([tracked, self.unignored()?].concat())
    }

    /// The files that git neither tracks nor ignores.
    pub fn unignored(&self) -> Result<Vec<String>> {
        self.paths(&["ls-files", "-z", "--others", "--exclude-standard"])
    }

    /// Tracked files that differ from the index, or are gone.
    pub fn edited(&self) -> Result<Vec<String>> {
        self.paths(&["ls-files", "-z", "--modified"])
    }

    /// Ignored ones too. A folder with no tracked file in it stands for all that it holds.
    pub fn untracked(&self) -> Result<Vec<String>> {
        self.paths(&["ls-files", "-z", "--others", "--directory"])
    }

    /// Writes these files as the index has them.
    pub fn reset(&self, paths: &[&str]) -> Result<()> {
        self.git().feed(&["checkout-index", "--force", "-z", "--stdin"], &paths.join("\0")).map(drop)
    }

    pub fn tracked(&self) -> Result<Vec<String>> {
        self.paths(&["ls-files", "-z"])
    }

    pub fn text_at(&self, commit: &str, path: &str) -> Option<String> {
        self.git().text_at(commit, path)
    }

    /// The first of the files that `globs` match in `commit`, or of all when there are none, that holds `text`.
    pub fn file_containing(&self, commit: &str, text: &str, globs: &[&str]) -> Option<String> {
        let found = self.paths(&[&["grep", "-lIFz", "-e", text, commit, "--"], globs].concat()).ok()?;
        Some(found.first()?.split_once(':')?.1.into())
    }

    fn paths(&self, args: &[&str]) -> Result<Vec<String>> {
        let listing = self.git().env("GIT_OPTIONAL_LOCKS", "0").bytes(args, b"")?;
        Ok(String::from_utf8_lossy(&listing)
            .split_terminator('\0')
            .map(|path| path.trim_end_matches('/').into())
            .collect())
    }
}
