//! From the paths a user gives to the files that may be reports.

use std::fs::File;
use std::path::{Component, Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use ignore::WalkBuilder;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::error::ReadError;
use super::source::Source;
use super::{Report, copies};

/// The files behind some paths. Remove from `files` what should not be read, then call [`Found::read`].
#[derive(Debug, Clone, Default)]
pub struct Found {
    /// Each file once, in the order of the paths and then by name.
    pub files: Vec<FoundFile>,
    paths: Vec<PathBuf>,
    /// Folders that could not be searched, and globs that are not valid.
    errors: Vec<Report>,
}

#[derive(Debug, Clone)]
pub struct FoundFile {
    pub path: PathBuf,
    /// Whether the user named this very file. One found in a folder or by a glob need not be a report.
    pub named: bool,
    /// Which of the paths led here.
    found_by: Vec<usize>,
}

/// Lists the files in these files, folders and globs, without opening them.
pub fn find(paths: &[PathBuf]) -> Found {
    let mut found = Found { paths: paths.to_vec(), ..Found::default() };
    let mut places = FxHashMap::default();
    for (index, given) in paths.iter().enumerate() {
        let named = given.exists() && !given.is_dir();
        let files = if named { vec![given.clone()] } else { search(given, &mut found.errors) };
        for path in files {
            let place =
                *places.entry(dunce::canonicalize(&path).unwrap_or_else(|_| path.clone())).or_insert_with(|| {
                    found.files.push(FoundFile { path, named, found_by: Vec::new() });
                    found.files.len() - 1
                });
            found.files[place].named |= named;
            found.files[place].found_by.push(index);
        }
    }
    found
}

impl Found {
    /// The paths that lead to none of `files`.
    pub fn unmatched(&self) -> Vec<&Path> {
        self.paths_without(self.files.iter())
    }

    /// Reads `files` in parallel. A path that leads to no report gives an empty one, with a problem.
    pub fn read(&self) -> Vec<Report> {
        self.read_except(|_| false)
    }

    /// Like [`Found::read`], but leaves out the files that the caller has read itself, and counts them as reports.
    pub fn read_except(&self, is_read: impl Fn(&FoundFile) -> bool + Sync) -> Vec<Report> {
        let read = |file: &FoundFile| if is_read(file) { Vec::new() } else { file.read() };
        let read: Vec<_> = self.files.par_iter().with_max_len(1).map(read).collect();
        let with_reports = self.files.iter().zip(&read).filter(|(file, reports)| !reports.is_empty() || is_read(file));
        let missing = self.paths_without(with_reports.map(|(file, _)| file)).into_iter().map(|path| {
            let why = "no test report found; check the path, and that the tests ran and wrote their reports";
            Report::unreadable(&path.to_string_lossy(), why)
        });
        let mut reports = read.into_iter().flatten().chain(self.errors.iter().cloned()).chain(missing).collect();
        copies::drop_testng_copies(&mut reports);
        reports
    }

    fn paths_without<'a>(&self, files: impl Iterator<Item = &'a FoundFile>) -> Vec<&Path> {
        let mut paths: Vec<_> = self.paths.iter().map(|path| Some(path.as_path())).collect();
        for &index in files.flat_map(|file| &file.found_by) {
            paths[index] = None;
        }
        paths.into_iter().flatten().collect()
    }
}

impl FoundFile {
    /// One report, several from a zip, or none when the file was merely found and is no report.
    pub fn read(&self) -> Vec<Report> {
        let origin = self.path.to_string_lossy();
        let source = Source { origin: &origin, named: self.named, size: 0, room: None };
        match File::open(&self.path).and_then(|file| Ok((file.metadata()?.len(), file))) {
            Ok((size, file)) => Source { size, ..source }.read(file),
            Err(error) if source.should_be_report() => vec![Report::unreadable(&origin, ReadError::Io(error))],
            Err(_) => Vec::new(),
        }
    }
}

pub(super) fn is_skipped_folder(name: &str) -> bool {
    matches!(name, ".git" | "node_modules" | "__MACOSX")
}

fn search(given: &Path, errors: &mut Vec<Report>) -> Vec<PathBuf> {
    if given.is_dir() {
        return walk(given, |_| true, |_| true, errors);
    }
    match Glob::new(given) {
        Ok(Some(glob)) => {
            let (folders, files) = (glob.clone(), glob.clone());
            walk(&glob.base, move |folder| folders.may_match_in(folder), |file| files.matches(file), errors)
        }
        Ok(None) => Vec::new(),
        Err(error) => {
            errors.push(Report::unreadable(&given.to_string_lossy(), format!("not a valid glob ({})", error.kind())));
            Vec::new()
        }
    }
}

/// Ignore files are not honoured, as reports are nearly always ignored. Links are followed, as Bazel's logs are links.
fn walk(
    root: &Path,
    enter: impl Fn(&Path) -> bool + Send + Sync + 'static,
    keep: impl Fn(&Path) -> bool,
    errors: &mut Vec<Report>,
) -> Vec<PathBuf> {
    let mut walk = WalkBuilder::new(root);
    walk.standard_filters(false).follow_links(true).sort_by_file_name(Ord::cmp).filter_entry(move |entry| {
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        !is_folder || (!is_skipped_folder(&entry.file_name().to_string_lossy()) && enter(entry.path()))
    });
    let mut files = Vec::new();
    for entry in walk.build() {
        match entry {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) && keep(entry.path()) => {
                files.push(entry.path().strip_prefix(".").unwrap_or(entry.path()).to_owned());
            }
            // A loop of links or a dangling one hides no report; a folder that is closed to us may.
            Err(error)
                if error.io_error().is_some_and(|error| error.kind() == std::io::ErrorKind::PermissionDenied) =>
            {
                let why = format!("cannot be searched ({error}); give a narrower path, or check its permissions");
                errors.push(Report::unreadable(&root.to_string_lossy(), why));
            }
            _ => {}
        }
    }
    files
}

/// A pattern, split at its first wildcard so that only the folder before it is searched.
#[derive(Clone)]
struct Glob {
    base: PathBuf,
    whole: GlobMatcher,
    /// One matcher for each level below `base`, as far as the pattern fixes the levels.
    levels: Vec<GlobMatcher>,
}

impl Glob {
    /// `None` for a path with no wildcard.
    fn new(pattern: &Path) -> Result<Option<Self>, globset::Error> {
        let is_literal = |part: &Component| {
            matches!(part, Component::Prefix(_)) || !part.as_os_str().to_string_lossy().contains(['*', '?', '[', '{'])
        };
        let base: PathBuf = pattern.components().take_while(is_literal).collect();
        let parts: Vec<_> =
            pattern.components().skip_while(is_literal).map(|part| part.as_os_str().to_string_lossy()).collect();
        if parts.is_empty() {
            return Ok(None);
        }
        let compile =
            |glob: &str| GlobBuilder::new(glob).literal_separator(true).build().map(|it| it.compile_matcher());
        let levels = parts.iter().take_while(|part| !part.contains("**")).map_while(|part| compile(part).ok());
        Ok(Some(Self {
            base: if base.as_os_str().is_empty() { ".".into() } else { base },
            whole: compile(&parts.join("/"))?,
            levels: levels.collect(),
        }))
    }

    fn may_match_in(&self, folder: &Path) -> bool {
        let below = folder.strip_prefix(&self.base).unwrap_or(folder);
        below.iter().zip(&self.levels).all(|(name, level)| level.is_match(name))
    }

    /// A glob that matches a folder stands for all that is in it.
    fn matches(&self, file: &Path) -> bool {
        let below = file.strip_prefix(&self.base).unwrap_or(file);
        below.ancestors().any(|path| !path.as_os_str().is_empty() && self.whole.is_match(path))
    }
}
