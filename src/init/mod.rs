//! `flakeward init`: writes the files with which a repository adopts flakeward. One folder a forge says which.

pub mod github;
mod test_command;

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::{runner, text};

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
    /// Those that run the tests; when there are none they are looked for.
    pub workflows: Vec<String>,
    pub action: github::Action,
    pub extras: Vec<github::Extra>,
    /// Whether to make the edits, and not only show them.
    pub write: bool,
}

pub fn for_github(root: &Path, Request { workflows, action, extras, write }: &Request) -> Result<Initialised> {
    ensure!(root.is_dir(), "--repo {}: no such folder", root.display());
    ensure!(
        !write || action.pinned.is_some(),
        "this flakeward was built from source, so --write needs to know where a workflow can get it: add --action OWNER/REPO@SHA, with --build unless that commit is a release"
    );
    let setup = github::Setup::survey(root, workflows);
    let unpinned = setup.files(extras, &github::Action::default());
    let create = |((path, content), (_, draft)): ((String, String), (String, String))| {
        // A file is replaced only while it is exactly what `init` wrote without knowing the action.
        let is_draft = content != draft && text::read(&root.join(&path)).is_ok_and(|old| old == draft);
        let is_free = is_draft || root.join(&path).symlink_metadata().is_err();
        is_free.then(|| save(root, &path, &content)).transpose()?;
        anyhow::Ok((path, is_free))
    };
    let files = setup.files(extras, action).into_iter().zip(unpinned).map(create).collect::<Result<_>>()?;
    let edits = setup.edits(action);
    edits.iter().filter(|_| *write).try_for_each(|edit| save(root, &edit.path, &edit.after))?;
    Ok(Initialised { files, next_steps: setup.next_steps(action, &edits, *write), edits })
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
