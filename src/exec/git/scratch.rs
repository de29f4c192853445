//! A working tree of one commit, which is gone when this is dropped.
//!
//! It borrows the repository's objects and nothing else. Unlike one from `git worktree`, it does not share the user's
//! branches, stash, remotes or saved credentials with what runs in it, and leaves no record when flakeward is killed.

use std::path::{Path, PathBuf};

use std::fs::{File, FileTimes};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use itertools::Itertools;
use tempfile::TempDir;

use super::{Checkout, Git};

const UNREAD: SystemTime = SystemTime::UNIX_EPOCH;

pub struct Scratch<'a> {
    checkout: &'a Checkout,
    pub root: PathBuf,
    /// Files, and folders with a `/` at the end, that set-up and the tests leave behind. They are no part of a patch.
    leftovers: Vec<String>,
    folder: TempDir,
}

pub struct ChangedFile {
    pub path: String,
    /// Before and after, each `None` where the file is absent. `None` for a file that is not plain text.
    pub texts: Option<(Option<String>, Option<String>)>,
}

impl<'a> Scratch<'a> {
    pub fn of(checkout: &'a Checkout, commit: &str) -> Result<Self> {
        Self::inside(&std::env::temp_dir(), checkout, commit)
    }

    pub fn inside(parent: &Path, checkout: &'a Checkout, commit: &str) -> Result<Self> {
        let folder =
            tempfile::Builder::new().prefix("flakeward-").tempdir_in(parent).context("cannot make a scratch folder")?;
        // Some builds take their name from their folder's.
        let root = dunce::canonicalize(folder.path())?.join("tree").join(checkout.root.file_name().unwrap_or_default());
        std::fs::create_dir_all(&root)?;
        let format = format!("--object-format={}", checkout.git().run(&["rev-parse", "--show-object-format"])?);
        Git::isolated(&root).run(&["init", "--quiet", "--template=", &format])?;
        let theirs = |name| anyhow::Ok(checkout.root.join(checkout.git().run(&["rev-parse", "--git-path", name])?));
        std::fs::write(root.join(".git/objects/info/alternates"), theirs("objects")?.as_os_str().as_encoded_bytes())?;
        if theirs("shallow")?.exists() {
            std::fs::copy(theirs("shallow")?, root.join(".git/shallow"))?;
        }
        Git::isolated(&root).run(&["checkout", "--quiet", "--detach", commit])?;
        Ok(Self { checkout, root, leftovers: Vec::new(), folder })
    }

    /// Fills each submodule from the user's copy of it, where that has the commit. The rest stay empty.
    pub fn fill_submodules(&self) -> Result<()> {
        let listing = Git::isolated(&self.root).run(&["ls-files", "--stage", "-z"])?;
        for (facts, path) in listing.split('\0').filter_map(|line| line.strip_prefix("160000 ")?.split_once('\t')) {
            let (theirs, commit) = (self.checkout.root.join(path), facts.split(' ').next().unwrap_or_default());
            let clone = ["clone", "--quiet", "--shared", "--no-checkout", "--", &theirs.to_string_lossy(), path];
            let filled = Git::isolated(&self.root)
                .run(&clone)
                .and_then(|_| Git::isolated(&self.root.join(path)).run(&["checkout", "--quiet", "--detach", commit]));
            if let Err(error) = filled {
                tracing::debug!("submodule {path}: {error}");
            }
        }
        Ok(())
    }

    /// Gives its files, each marked as not yet read. `git status` in it will not read them either.
    pub fn mark_unread(&self) -> Result<Vec<String>> {
        let git = || Git::isolated(&self.root);
        git().run(&["config", "core.trustctime", "false"])?;
        let files: Vec<String> = git().run(&["ls-files", "-z"])?.split_terminator('\0').map(String::from).collect();
        for path in files
            .iter()
            .map(|file| self.root.join(file))
            .filter(|path| path.symlink_metadata().is_ok_and(|it| it.is_file()))
        {
            File::options().append(true).open(path)?.set_times(FileTimes::new().set_accessed(UNREAD))?;
        }
        // git reads again any file that is no older than its index.
        File::options()
            .append(true)
            .open(self.root.join(".git/index"))?
            .set_modified(SystemTime::now() + Duration::from_secs(2))?;
        Ok(files)
    }

    /// Whether anything has read this file since [`Self::mark_unread`]. Some file systems never say so.
    pub fn was_read(&self, file: &str) -> bool {
        self.root
            .join(file)
            .symlink_metadata()
            .is_ok_and(|it| it.is_file() && it.accessed().is_ok_and(|at| at > UNREAD))
    }

    /// Takes whatever differs from the head now for leftovers.
    pub fn note_leftovers(&mut self) -> Result<()> {
        self.leftovers = self.differing(&["--directory", "--no-empty-directory"])?;
        Ok(())
    }

    /// Stores the files as they are now, leftovers aside, and gives their tree.
    pub fn snapshot(&self) -> Result<String> {
        let is_leftover =
            |path: &str| self.leftovers.iter().any(|it| it == path || it.ends_with('/') && path.starts_with(it));
        let touched =
            self.differing(&[])?.into_iter().filter(|path| !is_leftover(path)).map(|path| path + "\0").join("");
        self.git().feed(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], &touched)?;
        self.git().run(&["write-tree"])
    }

    /// The first `max_files` in which `tree` differs from the head.
    pub fn changed_files(&self, tree: &str, max_files: usize, max_bytes: usize) -> Result<Vec<ChangedFile>> {
        let listing = self.git().run(&["diff-tree", "-r", "-z", "--no-renames", &self.checkout.head, tree])?;
        let file = |(facts, path): (&str, &str)| {
            let (old_mode, new_mode, old, new, _) =
                facts[1..].split(' ').collect_tuple().context("git's listing is odd")?;
            let is_plain = matches!((old_mode, new_mode), ("000000", "100644") | ("100644" | "100755", "000000"))
                || old_mode == new_mode && old_mode.starts_with("100");
            let texts = is_plain.then(|| self.text(old, max_bytes).zip(self.text(new, max_bytes))).flatten();
            Ok(ChangedFile { path: path.into(), texts })
        };
        listing.split('\0').tuples().take(max_files).map(file).collect()
    }

    pub fn diff(&self, tree: &str) -> Result<String> {
        self.git().run(&["diff-tree", "-p", "--no-renames", "--no-ext-diff", &self.checkout.head, tree])
    }

    /// `tree`, with one more file replaced.
    pub fn tree_with(&self, tree: &str, path: &str, text: &str) -> Result<String> {
        let git = || self.git().env("GIT_INDEX_FILE", self.folder.path().join("other-index"));
        let blob = git().feed(&["hash-object", "-w", "--stdin"], text)?;
        git().run(&["read-tree", tree])?;
        git().run(&["update-index", "--cacheinfo", "100644", &blob, path])?;
        git().run(&["write-tree"])
    }

    /// Takes back what the last snapshot found.
    pub fn undo(&self) -> Result<()> {
        self.git().run(&["read-tree", "--reset", "-u", &self.checkout.head]).map(drop)
    }

    fn differing(&self, flags: &[&str]) -> Result<Vec<String>> {
        self.git().run(&["read-tree", &self.checkout.head])?;
        let listing = self.git().run(&[&["ls-files", "-z", "-m", "-d", "-o", "--exclude-standard"], flags].concat())?;
        Ok(listing.split_terminator('\0').dedup().map(String::from).collect())
    }

    /// `Some(None)` for a file that is absent, and `None` for one that is too large or not UTF-8.
    fn text(&self, blob: &str, max_bytes: usize) -> Option<Option<String>> {
        if blob.bytes().all(|digit| digit == b'0') {
            return Some(None);
        }
        let size: usize = self.git().run(&["cat-file", "-s", blob]).ok()?.parse().ok()?;
        let bytes = (size <= max_bytes).then(|| self.git().bytes(&["cat-file", "blob", blob], b""))?.ok()?;
        String::from_utf8(bytes).ok().map(Some)
    }

    /// Sees these files through the user's repository and an index of its own. The `.git` in here is the agent's to
    /// change, settings and all, so it is never used again.
    fn git(&self) -> Git {
        let git = Git::isolated(&self.root).env("GIT_DIR", &self.checkout.git_folder).env("GIT_WORK_TREE", &self.root);
        git.env("GIT_INDEX_FILE", self.folder.path().join("index"))
    }
}
