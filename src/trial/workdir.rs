//! What a trial keeps outside the user's files while it runs, and how that is undone however the trial ends.
//!
//! Each step is written down before it is taken. The trial holds a lock, and a second flakeward waits for that lock:
//! if the first is killed, the second cleans up. If both are, the next trial in this checkout does.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::exec::Process;
use crate::exec::git::Checkout;
use crate::exec::unattended::{self, Detached};

/// The hidden command that calls [`clean_up_when_abandoned`].
pub const CLEAN_UP_COMMAND: &str = "clean-up-trial";

const FOLDER: &str = "flakeward-trial";
const LOCK: &str = "flakeward-trial.lock";
/// In the folder: the paths that were set aside, one JSON string a line. The nth is kept as the file `n`.
const MOVED: &str = "moved";
/// Beside the folder, until the next trial.
const REPLACED: &str = "flakeward-replaced";
const MAX_REPLACED_BYTES: u64 = 256 << 10;
const TEMPORARY: &str = "temporary";
const GROUP: &str = "group";
const TEMPORARY_PREFIX: &str = "flakeward-trial-";

pub struct Workdir {
    /// In the repository's git folder, so that files reach it by being renamed.
    folder: PathBuf,
    /// Outside the checkout, where nothing finds the change's files by looking upward.
    pub temporary: PathBuf,
    moved: Vec<PathBuf>,
    _watcher: Option<Detached>,
    _lock: File,
}

#[derive(Clone, Copy, PartialEq)]
enum Lateness {
    AtOnce,
    /// The user may have worked on the checkout since, and process ids may have been reused.
    Later,
}

impl Workdir {
    pub fn open(checkout: &Checkout) -> Result<Self> {
        let (folder, lock) = (checkout.git_folder.join(FOLDER), File::create(checkout.git_folder.join(LOCK))?);
        if lock.try_lock().is_err() {
            bail!("another trial is running in this checkout; run one test command at a time");
        }
        undo(&folder, Lateness::Later)?;
        remove(&folder.with_file_name(REPLACED))?;
        fs::create_dir(&folder)?;
        let temporary = dunce::canonicalize(tempfile::Builder::new().prefix(TEMPORARY_PREFIX).tempdir()?.keep())?;
        fs::write(folder.join(TEMPORARY), serde_json::to_vec(&temporary)?)?;
        let command = [std::env::current_exe()?.into(), CLEAN_UP_COMMAND.into(), checkout.git_folder.clone().into()];
        let watcher =
            unattended::start_detached(Process::new(&command)?).inspect_err(|error| tracing::debug!("{error}"));
        Ok(Self { folder, temporary, moved: Vec::new(), _watcher: watcher.ok(), _lock: lock })
    }

    /// Finishes what a trial that was killed outright left undone.
    pub fn recover(checkout: &Checkout) -> Result<()> {
        let folder = checkout.git_folder.join(FOLDER);
        if !folder.exists() {
            return Ok(());
        }
        let lock = File::create(checkout.git_folder.join(LOCK))?;
        if lock.try_lock().is_ok() { undo(&folder, Lateness::Later) } else { Ok(()) }
    }

    /// Takes `path` out of the checkout. What was there first comes back when the trial ends, even if that is nothing.
    pub fn set_aside(&mut self, path: &Path) -> Result<()> {
        if self.moved.iter().any(|moved| path.starts_with(moved)) {
            return Ok(discard(path, &self.folder)?);
        }
        let mut list = File::options().create(true).append(true).open(self.folder.join(MOVED))?;
        let exists = path.symlink_metadata().is_ok();
        writeln!(list, "{}", serde_json::to_string(&(path, exists))?)?;
        self.moved.push(path.into());
        if exists {
            let kept = self.folder.join((self.moved.len() - 1).to_string());
            move_path(path, &kept).with_context(|| format!("cannot set {} aside", path.display()))?;
        }
        Ok(())
    }

    pub fn note_group(&self, id: Option<u32>) -> io::Result<()> {
        fs::write(self.folder.join(GROUP), id.map(|id| id.to_string()).unwrap_or_default())
    }
}

impl Drop for Workdir {
    fn drop(&mut self) {
        let undone = self.note_group(None).map_err(Into::into).and_then(|()| undo(&self.folder, Lateness::AtOnce));
        if let Err(error) = undone {
            tracing::warn!("what the first run left is still in {}: {error:#}", self.folder.display());
        }
    }
}

/// Waits for the trial in this git folder to let go of its lock, and cleans up if it did not.
pub fn clean_up_when_abandoned(git_folder: &Path) -> Result<()> {
    let lock = File::open(git_folder.join(LOCK))?;
    lock.lock()?;
    undo(&git_folder.join(FOLDER), Lateness::AtOnce)
}

/// Safe to do again after being cut short.
fn undo(folder: &Path, lateness: Lateness) -> Result<()> {
    let read = |name| fs::read_to_string(folder.join(name)).unwrap_or_default();
    if let Some(group) = read(GROUP).parse().ok().filter(|_| lateness == Lateness::AtOnce) {
        unattended::end_group(group);
    }
    let moved: Vec<(PathBuf, bool)> = read(MOVED).lines().map_while(|line| serde_json::from_str(line).ok()).collect();
    for (number, (path, existed)) in moved.iter().enumerate().rev() {
        let kept = folder.join(number.to_string());
        let is_kept = kept.symlink_metadata().is_ok();
        if lateness == Lateness::AtOnce && (is_kept || !existed) {
            discard(path, folder)?;
        }
        if is_kept && path.symlink_metadata().is_err() {
            path.parent().map(fs::create_dir_all).transpose()?;
            move_path(&kept, path).with_context(|| format!("cannot put {} back", path.display()))?;
        }
    }
    let temporary = serde_json::from_str::<PathBuf>(&read(TEMPORARY)).ok();
    let is_ours =
        |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(TEMPORARY_PREFIX));
    if let Some(Err(error)) = temporary.filter(is_ours).map(|path| remove(&path)) {
        tracing::warn!("cannot remove the trial's temporary folder: {error}");
    }
    Ok(remove(folder)?)
}

/// A person may have saved a file that the tests write too, so a small one is kept.
fn discard(path: &Path, folder: &Path) -> io::Result<()> {
    if !path.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_REPLACED_BYTES) {
        return remove(path);
    }
    let replaced = folder.with_file_name(REPLACED);
    fs::create_dir_all(&replaced)?;
    let own = tempfile::Builder::new().prefix("").tempdir_in(replaced)?.keep();
    move_path(path, &own.join(path.file_name().unwrap_or_default()))
}

/// A file, a link or a folder. One that is not there is no error.
pub fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

/// A report may be on another file system.
fn move_path(from: &Path, to: &Path) -> io::Result<()> {
    match fs::rename(from, to) {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices && from.is_file() => {
            fs::copy(from, to).and_then(|_| fs::remove_file(from))
        }
        moved => moved,
    }
}
