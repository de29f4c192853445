//! Finds every fault in the list, and every dated marker in test source that has passed.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use ignore::WalkBuilder;
use itertools::Itertools;
use jiff::civil::Date;
use rayon::prelude::*;
use serde::Serialize;

use crate::quarantine::{Diagnostic, List, Severity, marker};
use crate::text;
use crate::workspace::Workspace;

pub struct Checked {
    /// Well-formed or not.
    pub entries: usize,
    pub found: Vec<Located>,
}

#[derive(Serialize)]
pub struct Located {
    /// Without a leading `./`, which annotations do not take.
    pub file: String,
    #[serde(flatten)]
    pub diagnostic: Diagnostic,
}

pub fn check(workspace: &Workspace, today: Date) -> Result<Checked> {
    ensure!(workspace.root.is_dir(), "--repo {}: no such folder", workspace.root.display());
    let (diagnostics, list) = match workspace.load_list() {
        Ok(list) => (list.check(&workspace.config()?.cells, today), list),
        Err(error) => (vec![unreadable(&error)], List::default()),
    };
    let found = locate(&workspace.list_path(), diagnostics).chain(markers(&workspace.root, today)).collect();
    Ok(Checked { entries: list.entries().len() + list.rejected().len(), found })
}

fn locate(path: &Path, diagnostics: Vec<Diagnostic>) -> impl Iterator<Item = Located> + use<> {
    let file = path.strip_prefix(".").unwrap_or(path).to_string_lossy().replace('\\', "/");
    diagnostics.into_iter().map(move |diagnostic| Located { file: file.clone(), diagnostic })
}

fn unreadable(error: &anyhow::Error) -> Diagnostic {
    Diagnostic { line: 1, test: String::new(), severity: Severity::Error, message: format!("{error:#}") }
}

/// In the source files that git would not ignore.
fn markers(root: &Path, today: Date) -> Vec<Located> {
    let is_source =
        |path: &PathBuf| path.extension().is_some_and(|it| marker::EXTENSIONS.iter().any(|known| it == *known));
    let walk = WalkBuilder::new(root).require_git(false).sort_by_file_name(Ord::cmp).build();
    let files = walk.flatten().map(ignore::DirEntry::into_path).filter(is_source).filter(|path| path.is_file());
    let check = |path: &PathBuf| match text::read(path) {
        Ok(source) => locate(path, marker::check(&source, today)),
        Err(error) => locate(path, vec![unreadable(&error.into())]),
    };
    files.collect_vec().par_iter().flat_map_iter(check).collect()
}
