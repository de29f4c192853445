//! What the worker reads from the repository: settings from the base branch, and source from the commit under test.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use anyhow::{Context, Result};
use itertools::Itertools;
use tempfile::TempDir;

use crate::evidence::source::{self, Language, MAX_FILE_BYTES};
use crate::exec::git::{Blob, Remote};
use crate::forge::Repository;
use crate::project::Project;
use crate::project::codeowners::{self, CodeOwners};
use crate::project::config::{self, Config};
use crate::project::files::Files;
use crate::quarantine::{self, List};
use crate::text;

const MAX_SETTING_BYTES: u64 = 3 << 20;
/// Past either, the rest of a commit's source is left unread.
const MAX_SOURCE_FILES: usize = 200_000;
const MAX_SOURCE_BYTES: usize = 1 << 30;
const BASE: &str = "base";
const FILES_AT_A_TIME: usize = 5_000;

pub struct Settings {
    pub project: Project,
    pub config: Config,
    /// Holds the files that `project` reads as it goes.
    pub folder: TempDir,
}

impl Settings {
    /// As the tip of `branch` has them.
    pub async fn of_branch(git: &Remote, repository: &Repository, branch: &str) -> Result<Self> {
        let (commit, forge) = (tip(git, branch).await?, repository.site.forge);
        let files = git.files(&commit, &[&[".flakeward"][..], &codeowners::files(forge)].concat()).await?;
        let folder = tempfile::tempdir()?;
        let root = folder.path().join(BASE);
        export(git, &files.iter().collect_vec(), MAX_SETTING_BYTES, &root).await?;
        let read = || anyhow::Ok((Project::load(&root, None)?, Config::load(&root)?));
        let (project, config) = read().with_context(|| format!("the settings on {branch} cannot be used"))?;
        Ok(Self { project: project.with_owners(CodeOwners::read(&root, forge)), config, folder })
    }

    pub fn files(&self) -> Result<Files> {
        Files::read(&self.folder.path().join(BASE), None)
    }

    /// Takes the source for evidence from `commit`, which has been fetched.
    pub async fn read_source(&mut self, git: &Remote, commit: &str, diffs: BTreeMap<String, String>) -> Result<()> {
        let is_wanted = |path: &str| {
            let is_manifest = source::MANIFESTS.contains(&path.rsplit('/').next().unwrap_or_default());
            (is_manifest || Language::of_path(Path::new(path)).is_some()) && !path.contains("node_modules/")
        };
        let files = git.files(commit, &[]).await?;
        let wanted = files.iter().filter(|(path, _)| is_wanted(path)).take(MAX_SOURCE_FILES).collect_vec();
        let root = self.folder.path().join("source");
        export(git, &wanted, MAX_FILE_BYTES, &root).await?;
        self.project.source =
            source::Repository::open(&root).with_diffs(diffs).showing_product(self.config.evidence.product_code);
        Ok(())
    }
}

/// As the tip of `branch` has it.
pub async fn config_of(git: &Remote, branch: &str) -> Result<Config> {
    let text = text_at(git, &tip(git, branch).await?, config::PATH).await?;
    Config::parse(&text).with_context(|| format!("{} on {branch} cannot be used", config::PATH))
}

async fn tip(git: &Remote, branch: &str) -> Result<String> {
    git.fetch_branch(branch).await?.with_context(|| format!("there is no branch {branch}"))
}

/// The quarantine list as a fetched commit has it.
pub async fn list_at(git: &Remote, commit: &str) -> Result<List> {
    Ok(List::parse(&text_at(git, commit, quarantine::DEFAULT_PATH).await?))
}

/// Whether `branch` says to observe, even if the rest of its settings cannot be used.
pub async fn observes(git: &Remote, branch: &str) -> Result<bool> {
    let Some(commit) = git.fetch_branch(branch).await? else { return Ok(false) };
    let settings: toml::Table = toml::from_str(&text_at(git, &commit, config::PATH).await?)?;
    Ok(settings.get("observe").and_then(toml::Value::as_bool) == Some(true))
}

/// Empty when there is no such file.
async fn text_at(git: &Remote, commit: &str, path: &str) -> Result<String> {
    let files = git.files(commit, &[path]).await?;
    let content = git.read(&files.get(path).into_iter().collect_vec(), MAX_SETTING_BYTES).await?;
    Ok(text::decode(&content.into_iter().flatten().concat()))
}

/// Writes plain files, never a link. A fork can name its files anything, so a path that could leave `root`, or that
/// this system cannot hold, is passed over.
async fn export(git: &Remote, files: &[(&String, &Blob)], largest: u64, root: &Path) -> Result<()> {
    std::fs::create_dir_all(root)?;
    let mut written = 0;
    for files in files.chunks(FILES_AT_A_TIME) {
        let contents = git.read(&files.iter().map(|(_, blob)| *blob).collect_vec(), largest).await?;
        for ((path, _), content) in files.iter().zip(contents) {
            let stays_inside = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
            let (target, Some(content)) = (root.join(path), content.filter(|_| stays_inside)) else { continue };
            written += content.len();
            let made = target.parent().map_or(Ok(()), std::fs::create_dir_all);
            if let Err(error) = made.and_then(|()| std::fs::write(&target, content)) {
                anyhow::ensure!(!path.starts_with(".flakeward/"), "cannot write {}: {error}", target.display());
            }
        }
        if written > MAX_SOURCE_BYTES {
            break;
        }
    }
    Ok(())
}
