//! The files that may be read. A path from a report or a trace is only ever looked up in this list.

use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use ignore::WalkBuilder;
use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashMap;

use super::index::Index;
use super::outline::Outline;
use super::{Language, parse};

/// Larger files are generated, and are not read.
pub const MAX_FILE_BYTES: u64 = 2 << 20;

/// Other people's code, whose tests are namesakes at best.
const SKIPPED_FOLDERS: [&str; 3] = [".git", "node_modules", "site-packages"];

/// The files that give a Go module or a Rust package its name.
pub const MANIFESTS: [&str; 2] = ["go.mod", "Cargo.toml"];

pub struct SourceFile {
    pub path: String,
    pub language: Language,
    outline: OnceLock<Option<Box<Outline>>>,
    /// Kept only for files that failures point into.
    pub syntax: OnceLock<Option<Box<(tree_sitter::Tree, String)>>>,
}

pub struct Files {
    root: PathBuf,
    /// In order of path.
    sources: Vec<SourceFile>,
    by_stem: FxHashMap<Box<str>, Vec<usize>>,
    manifests: Vec<String>,
    pub index: Index,
}

impl Files {
    pub fn list(root: &Path) -> Self {
        let (mut sources, mut manifests) = (Vec::new(), Vec::new());
        for path in walk(root).sorted_unstable() {
            if let Some(language) = Language::of_path(Path::new(&path)) {
                sources.push(SourceFile { path, language, outline: OnceLock::new(), syntax: OnceLock::new() });
            } else if MANIFESTS.contains(&file_name(&path)) {
                manifests.push(path);
            }
        }
        let mut by_stem = FxHashMap::<_, Vec<_>>::default();
        for (position, file) in sources.iter().enumerate() {
            by_stem.entry(stem(&file.path).into()).or_default().push(position);
        }
        Self { root: root.to_owned(), sources, by_stem, manifests, index: Index::default() }
    }

    pub fn all(&self) -> &[SourceFile] {
        &self.sources
    }

    pub fn at(&self, path: &str) -> Option<&SourceFile> {
        self.sources.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|found| &self.sources[found])
    }

    /// The files whose name, up to its first dot, is `stem`.
    pub fn with_stem<'a>(&'a self, stem: &str) -> impl Iterator<Item = &'a SourceFile> + use<'a> {
        self.by_stem.get(stem).into_iter().flatten().map(|&position| &self.sources[position])
    }

    /// The files in `folder` and below it.
    pub fn under(&self, folder: &str) -> &[SourceFile] {
        let prefix = join(folder, "");
        let rest = &self.sources[self.sources.partition_point(|file| file.path < prefix)..];
        &rest[..rest.partition_point(|file| file.path.starts_with(&prefix))]
    }

    /// The files that a runner may have meant by `path`: it ran on another machine, or in a subfolder.
    pub fn meant_by(&self, path: &str) -> Vec<&SourceFile> {
        let path = path.replace('\\', "/");
        let path = path.split('/').filter(|part| !matches!(*part, "." | "..")).join("/");
        if path.split('/').any(|part| SKIPPED_FOLDERS.contains(&part)) {
            return Vec::new();
        }
        self.with_stem(stem(&path))
            .filter(|file| ends_with_path(&path, &file.path) || ends_with_path(&file.path, &path))
            .max_set_by_key(|file| (file.path.len().min(path.len()), file.path == path))
    }

    pub fn text(&self, file: &SourceFile) -> Option<String> {
        self.read(&file.path)
    }

    pub fn outline<'a>(&self, file: &'a SourceFile) -> Option<&'a Outline> {
        file.outline
            .get_or_init(|| parse::outline(&file.path, file.language, self.text(file)?).map(Box::new))
            .as_deref()
    }

    /// The folder and text of each manifest called `name`.
    pub fn manifests(&self, name: &str) -> impl Iterator<Item = (&str, String)> {
        let paths = self.manifests.iter().filter(move |path| file_name(path) == name);
        paths.filter_map(|path| Some((folder(path), self.read(path)?)))
    }

    fn read(&self, listed_path: &str) -> Option<String> {
        let path = self.root.join(listed_path);
        let metadata = path.symlink_metadata().ok()?;
        if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
            return None;
        }
        let text = crate::text::read(&path).inspect_err(|error| tracing::debug!("{listed_path}: {error}")).ok()?;
        Some(if text.contains('\r') { text.replace("\r\n", "\n") } else { text })
    }
}

/// The relative path of each regular file that git does not ignore. Symlinks are not followed.
fn walk(root: &Path) -> impl Iterator<Item = String> {
    // Outside a checkout the folder's own `.gitignore` files still count, but not those above it.
    let in_checkout =
        dunce::canonicalize(root).is_ok_and(|root| root.ancestors().any(|above| above.join(".git").exists()));
    WalkBuilder::new(root)
        .hidden(false)
        .ignore(false)
        .require_git(in_checkout)
        .parents(in_checkout)
        .filter_entry(|entry| !SKIPPED_FOLDERS.iter().any(|name| entry.file_name() == *name))
        .build()
        .flatten()
        .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()))
        .filter_map(move |entry| {
            Some(entry.path().strip_prefix(root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
        })
}

/// Whether the path is one where tests and their helpers are usually kept.
pub fn is_test_path(path: &str) -> bool {
    static TEST_PATH: LazyLock<Regex> = LazyLock::new(|| {
        let words = r"(?:^|[/._-])(?:(?i:conftest|test(?:s|ing|utils?|helpers?|data|support|kit|cases?|lib|base|suite)?|fixtures?)(?:[^a-z]|$)|(?i:specs?\b|e2e|cy\.|cypress))|[a-z](?:Test|Spec\b|Fixture)";
        Regex::new(words).expect("the pattern is valid")
    });
    TEST_PATH.is_match(path)
}

pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or_default()
}

pub fn join(folder: &str, rest: &str) -> String {
    if folder.is_empty() { rest.to_owned() } else { format!("{folder}/{rest}") }
}

/// The folders that hold `path`, from its own up to the root, which is `""`.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder(path)), |inner| (!inner.is_empty()).then(|| folder(inner)))
}

pub fn ends_with_path(path: &str, tail: &str) -> bool {
    path.strip_suffix(tail).is_some_and(|head| head.is_empty() || head.ends_with('/'))
}

/// How many folders two paths share, from the root.
pub fn nearness(one: &str, other: &str) -> usize {
    folder(one).split('/').zip(folder(other).split('/')).take_while(|(a, b)| a == b).count()
}
