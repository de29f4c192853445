//! Finds a test's source in the repository.
//!
//! A language's query turns a file into an outline of declarations (`parse`, `outline`). `locate` finds the
//! declaration that a report names, and `gather` follows what it uses, with `resolve` and `modules` to say what a
//! name refers to. Every byte comes through `files`, which decides what may be read.

mod change;
mod files;
mod gather;
mod index;
mod language;
mod locate;
mod modules;
mod outline;
mod parse;
mod product;
mod resolve;
mod statement;
mod title;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub use files::{MANIFESTS, MAX_FILE_BYTES, is_test_path};
pub use language::Language;
pub use parse::syntax_tree;
pub use product::ProductCode;

use self::change::Change;
use self::files::{Files, SourceFile};
use self::resolve::Resolver;
use crate::exec::git::working_copy;
use crate::fingerprint::trace::Trace;
use crate::report::{Failure, Test};

/// What the repository holds about one test, neither masked nor clipped.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TestSource {
    pub language: Language,
    /// Relative to the repository, with `/` between folders.
    pub path: String,
    /// The line where `body` starts, from 1.
    pub line: usize,
    /// The test with its annotations. For a whole class or file, the lines that open it.
    pub body: String,
    /// Set-up, teardown, fixtures and helpers: the most relevant first, each under a `path:line` heading.
    pub fixtures: String,
    /// Static and module state, in the same form.
    pub state: String,
    /// What it reaches of the code under test, the nearest first.
    pub product: Vec<ProductCode>,
}

/// The source files under one folder. Files are listed, and each is parsed, at most once and only when needed.
pub struct Repository {
    root: PathBuf,
    files: OnceLock<Files>,
    change: Change,
    /// Whether the code under test may be shown to a classifier.
    pub shows_product: bool,
    /// The commit that was tested, where its statements are not to be read from the files.
    commit: Option<String>,
}

impl Repository {
    pub fn open(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            files: OnceLock::new(),
            change: Change::default(),
            shows_product: true,
            commit: None,
        }
    }

    /// All of the checkout that `folder` is in, so that a failure's statement is the same from any folder.
    pub fn around(folder: &Path) -> Self {
        let folder = std::path::absolute(folder.join(".")).and_then(dunce::canonicalize).unwrap_or_default();
        Self::open(folder.ancestors().find(|above| above.join(".git").exists()).unwrap_or(&folder))
    }

    pub fn at_commit(self, commit: &str) -> Self {
        Self { commit: Some(commit.into()), ..self }
    }

    fn tested_text(&self, file: &SourceFile) -> Option<String> {
        match &self.commit {
            Some(commit) => {
                working_copy::text_at(&self.root, commit, &file.path).filter(|text| text.len() as u64 <= MAX_FILE_BYTES)
            }
            None => self.files().text(file),
        }
    }

    /// With the patch that the change being judged made to each file, by path.
    pub fn with_diffs(self, diffs: BTreeMap<String, String>) -> Self {
        Self { change: Change::of_patches(diffs), ..self }
    }

    /// Has git say what the change did, provided that the working copy is of `commit`.
    pub fn set_change(&self, commit: &str, base: &str) {
        self.change.tested.get_or_init(|| (commit.into(), base.into()));
    }

    pub fn showing_product(self, shows_product: bool) -> Self {
        Self { shows_product, ..self }
    }

    /// What the change did to these lines of a file, as part of a patch. Empty when it did nothing.
    pub fn change_to(&self, path: &str, lines: &std::ops::Range<usize>) -> String {
        self.change.within(&self.root, path, lines)
    }

    /// The product's functions that were running, the innermost first.
    pub fn product_in_trace(&self, failure: &Failure, trace: &Trace) -> Vec<ProductCode> {
        product::in_trace(self.files(), failure, trace)
    }

    pub fn product_in_file(&self, path: &str) -> Vec<ProductCode> {
        product::in_file(self.files(), path)
    }

    /// The source of `test`, unless it is missing or could be one of several.
    ///
    /// The paths in the failure's trace only choose among the repository's own files. They are never opened.
    pub fn test_source(&self, test: &Test, paths_in_trace: &[&str]) -> Option<TestSource> {
        let files = self.files();
        if files.all().is_empty() {
            return None;
        }
        let found = locate::locate(&Resolver::new(files), test, paths_in_trace)?;
        Some(gather::gather(&Resolver::new(files), found, self.shows_product))
    }

    /// The relative path and language of every source file, in order of path.
    pub fn source_files(&self) -> impl Iterator<Item = (&str, Language)> {
        self.files().all().iter().map(|file| (file.path.as_str(), file.language))
    }

    /// The text of one of [`Self::source_files`], with `\n` for line ends, if it is within [`MAX_FILE_BYTES`].
    pub fn read(&self, path: &str) -> Option<String> {
        let files = self.files();
        files.text(files.at(path)?)
    }

    fn files(&self) -> &Files {
        self.files.get_or_init(|| Files::list(&self.root))
    }
}
