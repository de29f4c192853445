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

/// Installed packages, and flakeward's own.
const ALWAYS_KEPT: [&str; 5] = [".git", ".flakeward", "node_modules", "vendor", "__pycache__"];
/// Of the files that git could not give back, so much is copied before the first run.
const MAX_COPIED_BYTES: u64 = 32 << 20;
const MAX_COPIED_FILE_BYTES: u64 = 4 << 20;

/// Everything in a checkout that is not as git's index has it.
pub struct Snapshot {
    entries: BTreeMap<PathBuf, Entry>,
    /// Whole paths that are left as they are.
    spared: Vec<PathBuf>,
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
    /// `runner` is the one that the command names. Without one, any runner's build output is spared.
    pub fn take(checkout: &Checkout, runner: Option<&dyn runner::Runner>, spared: Vec<PathBuf>) -> Result<Self> {
        let mut snapshot = Self { entries: BTreeMap::new(), spared };
        snapshot.entries = snapshot.list(checkout, runner)?;
        let mut room = MAX_COPIED_BYTES;
        for (path, entry) in &mut snapshot.entries {
            let Ok(found) = path.symlink_metadata() else { continue };
            if found.is_file() && found.len() <= room.min(MAX_COPIED_FILE_BYTES) {
                room -= found.len();
                entry.content = fs::read(path).ok().map(|bytes| (bytes, found.permissions()));
            }
        }
        Ok(snapshot)
    }

    /// `clear` takes a path out of the checkout.
    pub fn restore(
        &mut self,
        checkout: &Checkout,
        runner: Option<&dyn runner::Runner>,
        mut clear: impl FnMut(&Path) -> Result<()>,
    ) -> Result<()> {
        let now = self.list(checkout, runner)?;
        let paths: BTreeSet<PathBuf> = now.keys().chain(self.entries.keys()).cloned().collect();
        let (mut new_folder, mut tracked) = (None::<PathBuf>, Vec::new());
        for path in paths {
            let name = path.strip_prefix(&checkout.root)?.to_string_lossy().into_owned();
            let (before, is_tracked) = (self.entries.get_mut(&path), now.get(&path).is_some_and(|it| it.is_tracked));
            if new_folder.as_ref().is_some_and(|folder| path.starts_with(folder))
                || before.as_ref().is_some_and(|it| it.state == state(&path))
            {
                continue;
            }
            // It may as well be the user's edit, which nothing may undo.
            let is_edit = is_source(&name) && (is_tracked || before.as_ref().is_some_and(|it| it.is_tracked));
            ensure!(!is_edit, "{name} changed while the tests ran, so they cannot be repeated on the same code");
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

    fn list(&self, checkout: &Checkout, runner: Option<&dyn runner::Runner>) -> Result<BTreeMap<PathBuf, Entry>> {
        let outputs = runner.map_or_else(
            || runner::ALL.iter().flat_map(|it| it.build_output()).collect(),
            |it| Vec::from_iter(it.build_output()),
        );
        let (root, spared) = (checkout.root.clone(), self.spared.clone());
        let is_kept = move |path: &Path| {
            let is_named = |name: &std::ffi::OsStr| {
                ALWAYS_KEPT.iter().chain(outputs.iter().copied()).any(|kept| name == *kept)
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
        Ok(entries)
    }
}
