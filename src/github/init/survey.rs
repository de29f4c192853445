//! What a repository tests with, and which workflows run the tests.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde::Deserialize;
use wildmatch::WildMatch;

use super::WORKFLOWS;
use crate::text::{self, pattern};

static NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?mR)^name:[ \t]*(?:"([^"]+)"|'([^']+)'|(\S.*?))(?:[ \t]+#.*)?[ \t]*$"#));

/// `runners.toml` explains the fields.
#[derive(Debug, Deserialize)]
pub struct Runner {
    pub name: String,
    files: Vec<String>,
    #[serde(default)]
    holding: String,
    mentions: Vec<String>,
    pub reports: String,
    pub command: String,
    pub note: Option<String>,
}

#[derive(Debug)]
pub struct Workflow {
    pub name: String,
    pub runs_on_pull_requests: bool,
    pub has_matrix: bool,
    text: String,
}

impl Workflow {
    /// One that is not in the repository yet.
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), runs_on_pull_requests: true, has_matrix: false, text: String::new() }
    }

    fn read(path: &Path) -> Option<Self> {
        let text = text::read(path).ok()?;
        let given = NAME.captures(&text).and_then(|found| found.iter().skip(1).flatten().next());
        // GitHub calls a nameless workflow by its path.
        let by_path = format!("{WORKFLOWS}/{}", path.file_name()?.to_str()?);
        Some(Self {
            name: given.map_or(by_path, |name| name.as_str().into()),
            runs_on_pull_requests: text.contains("pull_request"),
            has_matrix: text.contains("matrix:"),
            text,
        })
    }

    pub fn runs_tests(&self, runner: Option<&Runner>) -> bool {
        let mentions = |word: &str| self.text.contains(word);
        let is_on_changes = self.runs_on_pull_requests || mentions("push") && !mentions("tags:");
        let names_runner = runner.is_some_and(|runner| runner.mentions.iter().any(|word| mentions(word)));
        is_on_changes && (names_runner || mentions("flakeward run") || mentions("make test"))
    }
}

pub fn runner(root: &Path) -> Option<Runner> {
    #[derive(Deserialize)]
    struct Runners {
        runner: Vec<Runner>,
    }
    let known: Runners = toml::from_str(include_str!("runners.toml")).expect("runners.toml is valid");
    let files = files_in(root);
    known.runner.into_iter().find(|runner| {
        let is_named = |path: &&PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            runner.files.iter().any(|wanted| WildMatch::new(wanted).matches(&name))
        };
        files.iter().filter(is_named).any(|path| text::read(path).is_ok_and(|text| text.contains(&runner.holding)))
    })
}

/// All but flakeward's own.
pub fn workflows(root: &Path) -> Vec<Workflow> {
    let is_yaml = |path: &&PathBuf| path.extension().is_some_and(|it| it == "yml" || it == "yaml");
    let files = files_in(&root.join(WORKFLOWS));
    let all = files.iter().filter(is_yaml).filter_map(|path| Workflow::read(path));
    all.filter(|workflow| !workflow.name.starts_with("flakeward ")).collect()
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).sorted().collect()
}
