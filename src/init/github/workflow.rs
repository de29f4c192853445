//! The workflows that a repository has, and which of them run the tests.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use yaml_rust2::{Yaml, YamlLoader};

use super::WORKFLOWS;
use crate::runner::Suggestion;
use crate::text::{self, pattern};

#[derive(Debug)]
pub struct Workflow {
    pub name: String,
    /// From the repository's root.
    pub path: String,
    pub text: String,
    pub yaml: Yaml,
}

impl Workflow {
    /// One that is not in the repository yet.
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), path: String::new(), text: String::new(), yaml: Yaml::Null }
    }

    fn read(file: &Path) -> Option<Self> {
        let text = text::read(file).ok()?;
        let warn = |error: &_| {
            tracing::warn!("{} was passed over: {error}; if it runs tests, name it with --workflow", file.display())
        };
        let yaml = YamlLoader::load_from_str(&text).inspect_err(warn).ok()?.into_iter().next()?;
        let path = format!("{WORKFLOWS}/{}", file.file_name()?.to_str()?);
        // GitHub calls a nameless workflow by its path.
        Some(Self { name: scalar(&yaml["name"]).unwrap_or(path.clone()), path, text, yaml })
    }

    pub fn is_flakewards(&self) -> bool {
        self.name.starts_with("flakeward ")
    }

    pub fn runs_on_pull_requests(&self) -> bool {
        self.text.is_empty() || self.text.contains("pull_request")
    }

    pub fn runs_on_changes(&self) -> bool {
        let push = &self.yaml["on"]["push"];
        let is_only_on_tags = !push["tags"].is_badvalue() && push["branches"].is_badvalue();
        self.runs_on_pull_requests() || self.text.contains("push") && !is_only_on_tags
    }

    /// Whether a step names the runner, or something that may start it.
    pub fn may_run_tests(&self, runner: Option<&Suggestion>) -> bool {
        let words = runner.into_iter().flat_map(|it| it.mentions).chain(&["make test", "make check"]).collect_vec();
        let scripts = jobs(&self.yaml).flat_map(|(_, job)| steps(job)).filter_map(|step| step["run"].as_str());
        scripts
            .flat_map(str::lines)
            .any(|line| !line.contains("install ") && words.iter().any(|word| line.contains(*word)))
    }

    pub fn is_named_for_tests(&self) -> bool {
        pattern(r"(?i)test|\bci\b").is_match(&format!("{} {}", self.name, self.path))
    }

    /// How the triage workflow's trigger, which reads names as patterns, has to spell it.
    pub fn as_pattern(&self) -> String {
        pattern(r"[\\*?+!\[\]]").replace_all(&self.name, r"\$0").into()
    }
}

pub fn all(root: &Path) -> Vec<Workflow> {
    let is_yaml = |path: &PathBuf| path.extension().is_some_and(|it| it == "yml" || it == "yaml");
    let files = std::fs::read_dir(root.join(WORKFLOWS)).into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter(is_yaml).sorted().filter_map(|path| Workflow::read(&path)).collect()
}

pub fn jobs(workflow: &Yaml) -> impl Iterator<Item = (&str, &Yaml)> {
    workflow["jobs"].as_hash().into_iter().flatten().filter_map(|(name, job)| Some((name.as_str()?, job)))
}

pub fn steps(job: &Yaml) -> &[Yaml] {
    job["steps"].as_vec().map_or(&[], Vec::as_slice)
}

pub fn uses(step: &Yaml, action: &str) -> bool {
    step["uses"].as_str().is_some_and(|used| used.starts_with(action))
}

/// An expression for the job's leg of its matrix, shards aside. `None` without a matrix.
pub fn cell(job: &Yaml) -> Option<String> {
    let matrix = Some(&job["strategy"]["matrix"]).filter(|it| !it.is_badvalue())?;
    let axes = |keys: &Yaml| {
        let is_axis = |key: &String| {
            let is_name = key.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
            is_name && !["include", "exclude"].contains(&key.as_str())
        };
        keys.as_hash().into_iter().flat_map(|it| it.keys()).filter_map(scalar).filter(is_axis).collect_vec()
    };
    let axes = Some(axes(matrix)).filter(|it| !it.is_empty()).unwrap_or_else(|| axes(&matrix["include"][0]));
    if axes.is_empty() || axes.iter().any(|axis| matrix[axis.as_str()][0].is_hash()) {
        return Some("leg-${{ strategy.job-index }}".into());
    }
    let legs = axes.iter().filter(|axis| !axis.to_lowercase().contains("shard"));
    Some(legs.map(|axis| format!("${{{{ matrix.{axis} }}}}")).join("-")).filter(|it| !it.is_empty())
}

fn scalar(yaml: &Yaml) -> Option<String> {
    match yaml {
        Yaml::String(text) | Yaml::Real(text) => Some(text.clone()).filter(|text| !text.is_empty()),
        Yaml::Boolean(flag) => Some(flag.to_string()),
        Yaml::Integer(number) => Some(number.to_string()),
        _ => None,
    }
}
