//! `flakeward init`: writes the files with which a repository adopts flakeward. One folder a forge says which.

pub mod github;

use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};

pub struct Initialised {
    /// Each file's path from the repository's root, and whether it was written or was there already.
    pub files: Vec<(String, bool)>,
    pub next_steps: String,
}

/// `workflows` are those that run the tests; when there are none they are looked for.
pub fn for_github(
    root: &Path,
    workflows: &[String],
    action: Option<github::PinnedAction>,
    extras: &[github::Extra],
) -> Result<Initialised> {
    ensure!(root.is_dir(), "--repo {}: no such folder", root.display());
    let setup = github::Setup::survey(root, workflows, action);
    let write = |(path, content): (String, String)| {
        let is_new = create(&root.join(&path), &content).with_context(|| format!("cannot write {path}"))?;
        Ok((path, is_new))
    };
    Ok(Initialised {
        files: setup.files(extras).into_iter().map(write).collect::<Result<_>>()?,
        next_steps: setup.next_steps(),
    })
}

/// Whether it made the file. It never touches one that exists.
fn create(path: &Path, content: &str) -> std::io::Result<bool> {
    path.parent().map(std::fs::create_dir_all).transpose()?;
    match std::fs::File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        file => file?.write_all(content.as_bytes()).map(|()| true),
    }
}
