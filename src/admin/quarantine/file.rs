//! The list's file. An edit is all or nothing, and edits made at once do not undo each other.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::quarantine::List;
use crate::text;

/// Replaces the list with what `change` makes of it. A file that is not there counts as empty.
pub fn edit(given: &Path, change: impl FnOnce(&List) -> Result<List>) -> Result<List> {
    let cannot = || format!("cannot edit the quarantine list {}", given.display());
    // A link stays a link.
    let path = dunce::canonicalize(given).or_else(|_| std::path::absolute(given)).with_context(cannot)?;
    let folder = path.parent().with_context(cannot)?;
    fs::create_dir_all(folder).with_context(cannot)?;
    // The lock is on the folder because the file gets replaced. Not every system can lock one.
    let _lock = File::open(folder).and_then(|folder| folder.lock().map(|()| folder));

    let old = match text::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        read => read.with_context(cannot)?,
    };
    ensure!(
        !old.contains(['\u{fffd}', '\0']),
        "{}: save it as UTF-8 first, or some of its text would be lost",
        cannot()
    );
    let new = change(&List::parse(&old))?;
    replace(&path, folder, new.text()).with_context(cannot)?;
    Ok(new)
}

fn replace(path: &Path, folder: &Path, text: &str) -> Result<()> {
    let mut scratch = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    scratch.write_all(text.as_bytes())?;
    if let Ok(old) = path.metadata() {
        scratch.as_file().set_permissions(old.permissions())?;
    }
    scratch.as_file().sync_all()?;
    // Unlike `persist`, this replaces a file that is open on Windows too.
    Ok(fs::rename(scratch.path(), path)?)
}
