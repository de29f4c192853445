//! The workflows that a repository has, and which of them run the tests.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use yaml_rust2::{Yaml, YamlLoader};

use super::WORKFLOWS;
use crate::runner::Suggestion;
use crate::text;

#[derive(Debug)]
pub struct Workflow {
    pub name: String,
    pub runs_on_pull_requests: bool,
    /// The keys of its first matrix, shards aside; `None` without a matrix.
    pub axes: Option<Vec<String>>,
    text: String,
}

impl Workflow {
    /// One that is not in the repository yet.
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), runs_on_pull_requests: true, axes: None, text: String::new() }
    }

    fn read(path: &Path) -> Option<Self> {
        let text = text::read(path).ok()?;
        let warn = |error: &_| {
            tracing::warn!("{} was passed over: {error}; if it runs tests, name it with --workflow", path.display())
        };
        let yaml = YamlLoader::load_from_str(&text).inspect_err(warn).ok()?.into_iter().next()?;
        // GitHub calls a nameless workflow by its path.
        let name = scalar(&yaml["name"]).unwrap_or(format!("{WORKFLOWS}/{}", path.file_name()?.to_str()?));
        let matrices =
            yaml["jobs"].as_hash().into_iter().flat_map(|jobs| jobs.values()).map(|job| &job["strategy"]["matrix"]);
        let axes = matrices.filter(|matrix| !matrix.is_badvalue()).map(axes).next();
        Some(Self { name, runs_on_pull_requests: text.contains("pull_request"), axes, text })
    }

    pub fn runs_tests(&self, runner: Option<&Suggestion>) -> bool {
        let mentions = |word: &str| self.text.contains(word);
        let is_on_changes = self.runs_on_pull_requests || mentions("push") && !mentions("tags:");
        let names_runner = runner.is_some_and(|runner| runner.mentions.iter().any(|word| mentions(word)));
        is_on_changes && (names_runner || mentions("flakeward run") || mentions("make test"))
    }
}

/// All but flakeward's own.
pub fn all(root: &Path) -> Vec<Workflow> {
    let is_yaml = |path: &&PathBuf| path.extension().is_some_and(|it| it == "yml" || it == "yaml");
    let files = files_in(&root.join(WORKFLOWS));
    let all = files.iter().filter(is_yaml).filter_map(|path| Workflow::read(path));
    all.filter(|workflow| !workflow.name.starts_with("flakeward ")).collect()
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).sorted().collect()
}

fn axes(matrix: &Yaml) -> Vec<String> {
    let is_axis = |key: &String| {
        let is_name = key.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        is_name && !["include", "exclude", "shard"].iter().any(|other| key.contains(other))
    };
    matrix.as_hash().into_iter().flat_map(|matrix| matrix.keys()).filter_map(scalar).filter(is_axis).collect()
}

fn scalar(yaml: &Yaml) -> Option<String> {
    match yaml {
        Yaml::String(text) | Yaml::Real(text) => Some(text.clone()).filter(|text| !text.is_empty()),
        Yaml::Boolean(flag) => Some(flag.to_string()),
        Yaml::Integer(number) => Some(number.to_string()),
        _ => None,
    }
}
