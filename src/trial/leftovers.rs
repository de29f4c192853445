//! Puts a checkout back as it was before the tests ran, so that what one run left cannot help the next to pass.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use ignore::WalkBuilder;

use super::change::is_source;
use crate::exec::git::Checkout;
use crate::runner;
use itertools::Itertools;

/// Installed packages, and flakeward's own.
const ALWAYS_KEPT: [&str; 5] = [".git", ".flakeward", "node_modules", "vendor", "__pycache__"];
/// No test reads these back, and people write them while the tests run.
const PROSE: [&str; 3] = ["md", "rst", "adoc"];
/// Of the files that git could not give back, so much is copied before the first run.
const MAX_COPIED_BYTES: u64 = 32 << 20;
const MAX_COPIED_FILE_BYTES: u64 = 4 << 20;

/// Everything in a checkout that is not as git's index has it.
pub struct Snapshot {
    entries: BTreeMap<PathBuf, Entry>,
    /// Whole paths that are left as they are.
    spared: Vec<PathBuf>,
    /// The names of the folders that hold build output.
    outputs: Vec<&'static str>,
    /// Those that proved to hold none. They were not listed, so only their files' ages tell what is new in them.
    unlisted: Vec<&'static str>,
    /// By the file system's clock.
    taken: SystemTime,
    /// What the first run made or changed, in a checkout where somebody may be at work.
    of_the_tests: Option<BTreeSet<PathBuf>>,
}

struct Entry {
    /// `None` for a tracked file that is gone.
    state: Option<State>,
    is_tracked: bool,
    content: Option<(Vec<u8>, Permissions)>,
}

#[derive(PartialEq)]
enum State {
    Folder,
    File { modified: Option<SystemTime>, size: u64 },
}

pub fn is_python_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").is_file() || folder.join("conda-meta").is_dir()
}

fn state(path: &Path) -> Option<State> {
    let found = path.symlink_metadata().ok()?;
    Some(if found.is_dir() {
        State::Folder
    } else {
        State::File { modified: found.modified().ok(), size: found.len() }
    })
}

impl Snapshot {
    /// The build output of `runners` is spared. Without any, that of every runner is, until [`Self::after_first_run`].
    pub fn take(checkout: &Checkout, runners: &[&str], spared: Vec<PathBuf>) -> Result<Self> {
        let outputs = build_output(|name| runners.is_empty() || runners.contains(&name));
        let taken = tempfile::tempfile()?.metadata()?.modified()?;
        let mut snapshot =
            Self { entries: BTreeMap::new(), spared, outputs, unlisted: Vec::new(), taken, of_the_tests: None };
        snapshot.entries = snapshot.list(checkout)?;
        let files = snapshot.entries.iter_mut().filter_map(|(path, entry)| {
            Some((path.symlink_metadata().ok().filter(|found| found.is_file())?, path, entry))
        });
        let mut room = MAX_COPIED_BYTES;
        for (found, path, entry) in files.sorted_by_key(|(found, ..)| found.len()) {
            if found.len() <= room.min(MAX_COPIED_FILE_BYTES) {
                room -= found.len();
                entry.content = fs::read(path).ok().map(|bytes| (bytes, found.permissions()));
            }
        }
        Ok(snapshot)
    }

    /// Learns which runners ran, and which files the tests write. `reports` are made afresh by every run.
    pub fn after_first_run(&mut self, checkout: &Checkout, runners: &[&str], reports: &[PathBuf]) -> Result<()> {
        let theirs = build_output(|name| runners.contains(&name));
        (self.outputs, self.unlisted) = self.outputs.iter().partition(|name| theirs.contains(name));
        self.entries.retain(|path, _| !reports.contains(path));
        self.of_the_tests = Some(self.changed(&self.list(checkout)?));
        Ok(())
    }

    fn changed(&self, now: &BTreeMap<PathBuf, Entry>) -> BTreeSet<PathBuf> {
        let differs = |path: &&PathBuf| self.entries.get(*path).is_none_or(|before| before.state != state(path));
        now.keys().chain(self.entries.keys()).filter(differs).cloned().collect()
    }

    /// Whether a person may have written `path`, since the first run wrote nothing like it.
    fn may_be_an_edit(&self, path: &Path, is_new: bool, is_ignored: bool) -> bool {
        let is_like =
            |other: &PathBuf| is_new && (other.parent(), other.extension()) == (path.parent(), path.extension());
        let is_prose = path.extension().is_some_and(|ending| PROSE.iter().any(|prose| ending == *prose));
        self.of_the_tests.as_ref().is_some_and(|written| {
            let is_the_tests = path.ancestors().any(|above| written.contains(above)) || written.iter().any(is_like);
            if is_ignored { !is_new && !is_the_tests } else { is_prose || !is_the_tests }
        })
    }

    /// `clear` takes a path out of the checkout.
    pub fn restore(&mut self, checkout: &Checkout, mut clear: impl FnMut(&Path) -> Result<()>) -> Result<()> {
        let now = self.list(checkout)?;
        let unignored: BTreeSet<PathBuf> = checkout.unignored()?.iter().map(|name| checkout.root.join(name)).collect();
        let (mut new_folder, mut tracked) = (None::<PathBuf>, Vec::new());
        for path in self.changed(&now) {
            if new_folder.as_ref().is_some_and(|folder| path.starts_with(folder)) {
                continue;
            }
            let name = path.strip_prefix(&checkout.root)?.to_string_lossy().into_owned();
            let is_tracked = [&now, &self.entries].iter().any(|all| all.get(&path).is_some_and(|it| it.is_tracked));
            let is_new = !is_tracked && !self.entries.contains_key(&path);
            let is_ignored =
                !is_tracked && unignored.range(path.clone()..).next().is_none_or(|next| !next.starts_with(&path));
            // It may as well be the user's edit, which nothing may undo.
            let may_be_an_edit = self.may_be_an_edit(&path, is_new, is_ignored);
            let is_code = is_source(&name) && !is_ignored && (!is_new || may_be_an_edit);
            ensure!(!is_code, "{name} changed while the tests ran, so they cannot be repeated on the same code");
            if may_be_an_edit {
                continue;
            }
            let before = self.entries.get_mut(&path);
            match before {
                None => {
                    clear(&path)?;
                    if is_tracked { tracked.push(name) } else { new_folder = Some(path) }
                }
                Some(Entry { state: Some(State::Folder), .. }) => fs::create_dir_all(&path)?,
                Some(Entry { state: None, .. }) => clear(&path)?,
                Some(Entry { state: earlier, content: Some((bytes, permissions)), .. }) => {
                    clear(&path)?;
                    fs::write(&path, bytes).and_then(|()| fs::set_permissions(&path, permissions.clone()))?;
                    *earlier = state(&path);
                }
                // Nothing reads a log back.
                Some(_) if name.ends_with(".log") => {}
                Some(_) => anyhow::bail!(
                    "the tests changed {name}, which is too large to put back; have the test command make it afresh"
                ),
            }
        }
        if tracked.is_empty() {
            Ok(())
        } else {
            checkout.reset(&tracked.iter().map(String::as_str).collect::<Vec<_>>())
        }
    }

    fn list(&self, checkout: &Checkout) -> Result<BTreeMap<PathBuf, Entry>> {
        let outputs = self.outputs.clone();
        let (root, spared) = (checkout.root.clone(), self.spared.clone());
        let is_kept = move |path: &Path| {
            let is_named = |name: &std::ffi::OsStr| {
                ALWAYS_KEPT.iter().chain(&outputs).any(|kept| name == *kept)
                    || name.to_string_lossy().starts_with("bazel-")
            };
            // A history's journal is named after it.
            spared.iter().any(|it| path.to_string_lossy().starts_with(&*it.to_string_lossy()))
                || path.strip_prefix(&root).is_ok_and(|inside| inside.iter().any(is_named))
                || is_python_environment(path)
        };
        let entry = |path: PathBuf, is_tracked| {
            let entry = Entry { state: state(&path), is_tracked, content: None };
            (path, entry)
        };
        let whole =
            |names: Vec<String>| names.into_iter().map(|name| checkout.root.join(name)).filter(|path| !is_kept(path));
        let mut entries: BTreeMap<_, _> =
            whole(checkout.edited()?).filter(|path| !path.is_dir()).map(|path| entry(path, true)).collect();
        for top in whole(checkout.untracked()?) {
            if top.is_symlink() {
                entries.extend([entry(top, false)]);
                continue;
            }
            let is_kept = is_kept.clone();
            let walk =
                WalkBuilder::new(top).standard_filters(false).filter_entry(move |found| !is_kept(found.path())).build();
            entries.extend(walk.flatten().map(|found| entry(found.into_path(), false)));
        }
        let is_unlisted = |path: &Path| {
            path.strip_prefix(&checkout.root)
                .is_ok_and(|inside| inside.iter().any(|name| self.unlisted.iter().any(|it| name == *it)))
        };
        let is_new = |path: &Path| path.symlink_metadata().and_then(|it| it.created()).is_ok_and(|at| at >= self.taken);
        entries.retain(|path, entry| !is_unlisted(path) || !entry.is_tracked && is_new(path));
        Ok(entries)
    }
}

fn build_output(has_run: impl Fn(&str) -> bool) -> Vec<&'static str> {
    runner::ALL.iter().filter(|it| has_run(it.name())).flat_map(|it| it.build_output()).copied().collect()
}
