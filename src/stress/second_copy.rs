//! A copy of the working folder, for a second job on the same machine. In one folder they would share their reports.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ignore::WalkBuilder;
use tempfile::TempDir;

use crate::exec::link;

const MAX_BYTES: u64 = 1 << 30;
const MAX_FILES: usize = 100_000;

pub struct SecondCopy {
    /// The top of the checkout that was copied.
    pub original: PathBuf,
    /// Where the command runs, from that top.
    pub folder: String,
    pub root: TempDir,
}

impl SecondCopy {
    /// What is installed, and git's own folder, are linked.
    pub fn of(folder: &Path) -> Result<Self> {
        let folder = dunce::canonicalize(folder.join("."))?;
        let original = folder.ancestors().find(|above| above.join(".git").exists()).unwrap_or(&folder).to_owned();
        let root = tempfile::Builder::new().prefix("flakeward-copy-").tempdir()?;
        let (top, own) = (original.clone(), dunce::canonicalize(root.path())?);
        let is_wanted = move |path: &Path| path != own && !path.parent().is_some_and(|it| it != top && is_linked(it));
        let walk =
            WalkBuilder::new(&original).standard_filters(false).filter_entry(move |it| is_wanted(it.path())).build();
        let (mut entries, mut bytes) = (Vec::new(), 0);
        for entry in walk.skip(1) {
            let entry = entry?;
            bytes += entry.metadata()?.len();
            ensure!(
                bytes <= MAX_BYTES && entries.len() < MAX_FILES,
                "the checkout has over 1 GiB or {MAX_FILES} files"
            );
            entries.push(entry);
        }
        for entry in entries {
            let (from, to) = (entry.path(), root.path().join(entry.path().strip_prefix(&original)?));
            let copied = match entry.file_type() {
                Some(kind) if kind.is_symlink() => fs::read_link(from).and_then(|target| link(target, &to)),
                _ if is_linked(from) => link(from.into(), &to),
                Some(kind) if kind.is_dir() => fs::create_dir(&to),
                Some(kind) if kind.is_file() => fs::copy(from, &to).map(drop),
                _ => Ok(()),
            };
            copied.with_context(|| format!("cannot copy {}", from.display()))?;
        }
        Ok(Self { folder: folder.strip_prefix(&original)?.to_string_lossy().into(), original, root })
    }
}

fn is_linked(path: &Path) -> bool {
    path.ends_with(".git") || path.ends_with("node_modules") || path.join("pyvenv.cfg").exists()
}
