//! Symbolic links in scratch folders.

use std::io;
use std::path::{Path, PathBuf};

#[cfg(unix)]
pub fn link(target: PathBuf, at: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, at)
}

#[cfg(windows)]
pub fn link(target: PathBuf, at: &Path) -> io::Result<()> {
    std::os::windows::fs::symlink_dir(target, at)
}
