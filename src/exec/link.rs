//! Symbolic links in scratch folders.

use std::io;
use std::path::{Path, PathBuf};

#[cfg(unix)]
pub fn link(target: PathBuf, at: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, at)
}

/// This needs Developer Mode or an administrator, as hosted runners have.
#[cfg(windows)]
pub fn link(target: PathBuf, at: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if at.with_file_name("").join(&target).is_file() { symlink_file(target, at) } else { symlink_dir(target, at) }
}
