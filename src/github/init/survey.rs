//! What a repository tests with, and which workflows run the tests.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::WORKFLOWS;
use crate::runner::Suggestion;
use crate::text::{self, pattern};

static NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?mR)^name:[ \t]*(?:"([^"]+)"|'([^']+)'|(\S.*?))(?:[ \t]+#.*)?[ \t]*$"#));

#[derive(Debug)]
pub struct Workflow {
    pub name: String,
    pub runs_on_pull_requests: bool,
    text: String,
}

impl Workflow {
    /// One that is not in the repository yet.
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), runs_on_pull_requests: true, text: String::new() }
    }

    fn read(path: &Path) -> Option<Self> {
        let text = text::read(path).ok()?;
        let given = NAME.captures(&text).and_then(|found| found.iter().skip(1).flatten().next());
        // GitHub calls a nameless workflow by its path.
        let by_path = format!("{WORKFLOWS}/{}", path.file_name()?.to_str()?);
        Some(Self {
            name: given.map_or(by_path, |name| name.as_str().into()),
            runs_on_pull_requests: text.contains("pull_request"),
            text,
        })
    }

    /// The keys of its first matrix, shards aside; `None` without a matrix.
    pub fn axes(&self) -> Option<Vec<&str>> {
        let depth = |line: &str| line.len() - line.trim_start().len();
        let mut lines = self.text.lines().filter(|line| !line.trim().is_empty());
        let matrix = lines.find(|line| line.trim_start().starts_with("matrix:"))?;
        let keys = lines.take_while(|line| depth(line) > depth(matrix)).min_set_by_key(|line| depth(line));
        let is_axis = |key: &&str| {
            let is_name = key.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
            is_name && !["include", "exclude", "shard"].iter().any(|other| key.contains(other))
        };
        Some(keys.into_iter().filter_map(|line| Some(line.trim().split_once(':')?.0)).filter(is_axis).collect())
    }

    pub fn runs_tests(&self, runner: Option<&Suggestion>) -> bool {
        let mentions = |word: &str| self.text.contains(word);
        let is_on_changes = self.runs_on_pull_requests || mentions("push") && !mentions("tags:");
        let names_runner = runner.is_some_and(|runner| runner.mentions.iter().any(|word| mentions(word)));
        is_on_changes && (names_runner || mentions("flakeward run") || mentions("make test"))
    }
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
