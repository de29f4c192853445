//! `flakeward init`: writes the files with which a repository adopts flakeward. One folder a forge says which.

mod action;
mod document;
pub mod github;
pub mod gitlab;
mod test_command;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

pub use action::{Action, PinnedAction};

use crate::project::{ForgeKind, config};
use crate::{quarantine, runner, text};

const UNKNOWN_SUITE: &str = "--reports 'REPORTS' -- COMMAND";

pub struct Initialised {
    /// Each file's path from the repository's root, and whether it was written or was there already.
    pub files: Vec<(String, bool)>,
    pub edits: Vec<Edit>,
    pub next_steps: String,
}

/// A change to one of the user's own files.
pub struct Edit {
    pub path: String,
    before: String,
    after: String,
}

impl Edit {
    pub fn diff(&self) -> String {
        let [before, after] = [&self.before, &self.after].map(|text| text.replace("\r\n", "\n"));
        similar::TextDiff::from_lines(&before, &after).unified_diff().header(&self.path, &self.path).to_string()
    }
}

pub struct Request {
    /// When there is none it is told by the repository's files.
    pub forge: Option<ForgeKind>,
    /// Those that run the tests; when there are none they are looked for.
    pub workflows: Vec<String>,
    pub action: Action,
    /// A shell command that installs flakeward in a job on GitLab.
    pub install: Option<String>,
    pub extras: Vec<github::Extra>,
    /// Whether to make the edits, and not only show them.
    pub write: bool,
}

pub fn run(root: &Path, request: &Request) -> Result<Initialised> {
    ensure!(root.is_dir(), "--repo {}: no such folder", root.display());
    let done = match request.forge.unwrap_or_else(|| ForgeKind::of(root)) {
        ForgeKind::Github => for_github(root, request)?,
        ForgeKind::Gitlab => for_gitlab(root, request)?,
    };
    done.edits.iter().filter(|_| request.write).try_for_each(|edit| save(root, &edit.path, &edit.after))?;
    Ok(done)
}

fn for_github(root: &Path, Request { workflows, action, install, extras, write, .. }: &Request) -> Result<Initialised> {
    ensure!(install.is_none(), "--install is for GitLab; on GitHub, --action says where to get flakeward");
    ensure!(
        !write || action.pinned.is_some(),
        "this flakeward was built from source, so --write needs to know where a workflow can get it: add --action OWNER/REPO@SHA, with --build unless that commit is a release"
    );
    let setup = github::Setup::survey(root, workflows);
    let files = create(root, setup.files(extras, action), setup.files(extras, &Action::default()))?;
    let edits = setup.edits(action);
    Ok(Initialised { files, next_steps: setup.next_steps(action, &edits, *write), edits })
}

fn for_gitlab(root: &Path, Request { workflows, action, install, extras, write, .. }: &Request) -> Result<Initialised> {
    ensure!(workflows.is_empty() && extras.is_empty(), "--workflow and --with are for GitHub: leave them out");
    let install = install.clone().or_else(|| gitlab::install_command(action));
    ensure!(
        !write || install.is_some(),
        "this flakeward was built from source, so --write needs to know how a job can get it: add --install 'SHELL COMMAND'"
    );
    let setup = gitlab::Setup::survey(root)?;
    let files = create(root, setup.files(install.as_deref()), setup.files(None))?;
    Ok(Initialised {
        files,
        next_steps: setup.next_steps(install.is_some(), *write),
        edits: setup.edit.into_iter().collect(),
    })
}

/// A file is replaced only while it is exactly its draft: what `init` wrote without knowing where to get flakeward.
fn create(root: &Path, files: Vec<(String, String)>, drafts: Vec<(String, String)>) -> Result<Vec<(String, bool)>> {
    let create = |((path, content), (_, draft)): ((String, String), (String, String))| {
        let is_draft = content != draft && text::read(&root.join(&path)).is_ok_and(|old| old == draft);
        let is_free = is_draft || root.join(&path).symlink_metadata().is_err();
        is_free.then(|| save(root, &path, &content)).transpose()?;
        anyhow::Ok((path, is_free))
    };
    files.into_iter().zip(drafts).map(create).collect()
}

/// The files under `.flakeward`, by path. `forge` names the worker's table.
fn settings(forge: &str, test_jobs: &[String]) -> [(String, String); 2] {
    let test_jobs = test_jobs.iter().map(|name| toml::Value::from(name.as_str())).join(", ");
    let settings =
        include_str!("templates/config.toml").replace("__FORGE__", forge).replace("__TEST_JOBS__", &test_jobs);
    [
        (config::PATH.into(), settings),
        (quarantine::DEFAULT_PATH.into(), include_str!("templates/quarantine.txt").into()),
    ]
}

fn numbered(steps: impl IntoIterator<Item = Option<String>>) -> String {
    steps.into_iter().flatten().zip(1..).map(|(step, number)| format!("\n{number}. {step}\n")).join("")
}

/// The arguments of `run` for the project's test runner, if it has one that flakeward knows.
pub fn suggested_suite(root: &Path) -> Option<String> {
    let (runner, suggestion) = runner::of_project(root)?;
    // Which options `dotnet test` takes depends on the projects.
    let own = suggestion.command.starts_with("dotnet").then(|| runner.with_report("dotnet test", root)).flatten();
    Some(format!("--reports '{}' -- {}", suggestion.reports, own.map_or(suggestion.command.into(), |it| it.command)))
}

fn save(root: &Path, path: &str, content: &str) -> Result<()> {
    let file = root.join(path);
    let made = file.parent().map(std::fs::create_dir_all).transpose();
    made.and_then(|_| std::fs::write(&file, content)).with_context(|| format!("cannot write {path}"))
}
