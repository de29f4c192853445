//! A working tree of one commit, which is gone when this is dropped.
//!
//! It borrows the repository's objects and nothing else. Unlike one from `git worktree`, it does not share the user's
//! branches, stash, remotes or saved credentials with what runs in it, and leaves no record when flakeward is killed.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;
use tempfile::TempDir;

use super::checkout::{Checkout, Git};
use super::guard::{Edit, Guard, MAX_FILE_BYTES, MAX_FILES, Offence, Refusal};
use crate::stress::Suite;

pub struct Scratch<'a> {
    checkout: &'a Checkout,
    pub root: PathBuf,
    /// Files, and folders with a `/` at the end, that set-up and the tests leave behind. They are no part of a patch.
    litter: Vec<String>,
    folder: TempDir,
}

/// The difference between the head and what an agent left.
pub struct Patch {
    pub tree: String,
    pub edits: Vec<Edit>,
    /// The files that are not plain text, and so cannot be compared.
    pub refusals: Vec<Refusal>,
}

impl<'a> Scratch<'a> {
    pub fn of(checkout: &'a Checkout, commit: &str) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("flakeward-").tempdir().context("cannot make a scratch folder")?;
        // Some builds take their name from their folder's.
        let root = folder.path().canonicalize()?.join("tree").join(checkout.root.file_name().unwrap_or_default());
        std::fs::create_dir_all(&root)?;
        let format = format!("--object-format={}", checkout.git().run(&["rev-parse", "--show-object-format"])?);
        Git::new(&root).run(&["init", "--quiet", "--template=", &format])?;
        let theirs = |name| anyhow::Ok(checkout.root.join(checkout.git().run(&["rev-parse", "--git-path", name])?));
        std::fs::write(root.join(".git/objects/info/alternates"), theirs("objects")?.as_os_str().as_encoded_bytes())?;
        if theirs("shallow")?.exists() {
            std::fs::copy(theirs("shallow")?, root.join(".git/shallow"))?;
        }
        Git::new(&root).run(&["checkout", "--quiet", "--detach", commit])?;
        Ok(Self { checkout, root, litter: Vec::new(), folder })
    }

    /// The user's suite, run here. What is not committed, such as a virtual environment, is still the user's.
    pub fn suite<'s>(&self, theirs: &Suite<'s>, folder: &str) -> Suite<'s> {
        let folder = self.root.join(folder).components().collect::<PathBuf>();
        let moved = |path: &Path| Some(self.root.join(path.strip_prefix(&self.checkout.root).ok()?));
        let word =
            |word: &OsString| moved(Path::new(word)).filter(|here| here.exists()).map_or(word.clone(), Into::into);
        let mut command = theirs.command.iter().map(word).collect_vec();
        if let Some(program) = command.first_mut().filter(|program| Path::new(program).components().count() > 1) {
            let here = Some(folder.join(&*program)).filter(|here| here.exists());
            *program = here.or_else(|| std::path::absolute(&*program).ok()).map_or(program.clone(), Into::into);
        }
        let reports = theirs.reports.iter().map(|path| moved(path).unwrap_or_else(|| path.clone())).collect();
        Suite { command, reports, folder, ..theirs.clone() }
    }

    /// Takes whatever differs from the head now for litter.
    pub fn note_litter(&mut self) -> Result<()> {
        self.litter = self.differing(&["--directory", "--no-empty-directory"])?;
        Ok(())
    }

    pub fn patch(&self) -> Result<Patch> {
        let is_litter =
            |path: &str| self.litter.iter().any(|it| it == path || it.ends_with('/') && path.starts_with(it));
        let touched = self.differing(&[])?.into_iter().filter(|path| !is_litter(path)).map(|path| path + "\0").join("");
        self.git().feed(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], &touched)?;
        let tree = self.git().run(&["write-tree"])?;
        let listing = self.git().run(&["diff-tree", "-r", "-z", "--no-renames", &self.checkout.head, &tree])?;

        let mut patch = Patch { tree, edits: Vec::new(), refusals: Vec::new() };
        for (facts, path) in listing.split('\0').tuples().take(MAX_FILES + 1) {
            let (old_mode, new_mode, old, new, _) =
                facts[1..].split(' ').collect_tuple().context("git's listing is odd")?;
            let is_plain = matches!((old_mode, new_mode), ("000000", "100644") | ("100644" | "100755", "000000"))
                || old_mode == new_mode && old_mode.starts_with("100");
            match is_plain.then(|| self.text(old).zip(self.text(new))).flatten() {
                Some((before, after)) => patch.edits.push(Edit { path: path.into(), before, after }),
                None => {
                    let offence = Guard::check_path(path).unwrap_or(Offence::NotSource);
                    patch.refusals.push(Refusal { offence, place: path.into() });
                }
            }
        }
        Ok(patch)
    }

    pub fn diff(&self, patch: &Patch) -> Result<String> {
        self.git().run(&["diff-tree", "-p", "--no-renames", "--no-ext-diff", &self.checkout.head, &patch.tree])
    }

    /// The patch's tree, with one more file replaced.
    pub fn tree_with(&self, patch: &Patch, path: &str, text: &str) -> Result<String> {
        let git = || self.git().env("GIT_INDEX_FILE", self.folder.path().join("other-index"));
        let blob = git().feed(&["hash-object", "-w", "--stdin"], text)?;
        git().run(&["read-tree", &patch.tree])?;
        git().run(&["update-index", "--cacheinfo", "100644", &blob, path])?;
        git().run(&["write-tree"])
    }

    /// Takes back the patch that was last read.
    pub fn undo(&self) -> Result<()> {
        self.git().run(&["read-tree", "--reset", "-u", &self.checkout.head]).map(drop)
    }

    fn differing(&self, flags: &[&str]) -> Result<Vec<String>> {
        self.git().run(&["read-tree", &self.checkout.head])?;
        let listing = self.git().run(&[&["ls-files", "-z", "-m", "-d", "-o", "--exclude-standard"], flags].concat())?;
        Ok(listing.split_terminator('\0').dedup().map(String::from).collect())
    }

    /// `Some(None)` for a file that is absent, and `None` for one that is too large or not UTF-8.
    fn text(&self, blob: &str) -> Option<Option<String>> {
        if blob.bytes().all(|digit| digit == b'0') {
            return Some(None);
        }
        let size: usize = self.git().run(&["cat-file", "-s", blob]).ok()?.parse().ok()?;
        let bytes = (size <= MAX_FILE_BYTES).then(|| self.git().bytes(&["cat-file", "blob", blob], b""))?.ok()?;
        String::from_utf8(bytes).ok().map(Some)
    }

    /// Sees these files through the user's repository and an index of its own. The `.git` in here is the agent's to
    /// change, settings and all, so it is never used again.
    fn git(&self) -> Git {
        let git = Git::new(&self.root).env("GIT_DIR", &self.checkout.git_folder).env("GIT_WORK_TREE", &self.root);
        git.env("GIT_INDEX_FILE", self.folder.path().join("index"))
    }
}
