//! The files with which a repository on GitLab adopts flakeward, and what is left for a person to do.

mod edit;
mod faults;
mod pipeline;

use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::json;
use yaml_rust2::{Yaml, YamlLoader};

use super::document::indented;
use super::test_command::{commands, script, wrapped};
use super::{Action, Edit, UNKNOWN_SUITE, numbered, settings, suggested_suite};
use crate::gate::folder::DEFAULT_PATH;
use crate::project::config;
use crate::{runner, text};
pub use faults::faults;
use pipeline::{Job, jobs};

const PIPELINE: &str = crate::project::GITLAB_PIPELINE;
const INCLUDED: &str = ".gitlab/flakeward.yml";
const INSTALL: &str = "!reference [.flakeward, install]";
/// Stands in for the command that installs flakeward, until `init` is told it.
const NO_INSTALL: &str = "echo 'Say here how to install flakeward'; exit 2";
const BUILD: &str = "cargo install";

pub struct Setup<'a> {
    root: &'a Path,
    pub edit: Option<Edit>,
    /// Those that run their tests under flakeward, once the edit is made.
    test_jobs: Vec<String>,
    /// Those that may run tests, and were not edited.
    by_hand: Vec<String>,
    includes_it: bool,
    /// Those of the first test job, which some runner is known to take.
    tags: Vec<String>,
    has_blocking_job: bool,
}

/// From the release that `action` names, or else from its source.
pub fn install_command(action: &Action) -> Option<String> {
    let (repository, commit) = action.source()?;
    let home = format!("https://github.com/{repository}");
    Some(if action.builds {
        format!(r#"{BUILD} --locked --no-default-features --root "$HOME/.local" --git {home} --rev {commit}"#)
    } else {
        let (version, kind) = (env!("CARGO_PKG_VERSION"), "$(uname -m | sed 's/x86_64/X64/; s/aarch64/ARM64/')");
        let archive = format!("{home}/releases/download/v{version}/flakeward-Linux-{kind}.tar.gz");
        format!(r#"mkdir -p "$HOME/.local/bin" && curl -fsSL "{archive}" | tar -xzC "$HOME/.local/bin" flakeward"#)
    })
}

/// A file with a `spec` has its jobs in its second document.
fn parse(text: &str) -> Result<Yaml> {
    Ok(YamlLoader::load_from_str(text)
        .with_context(|| format!("{PIPELINE} is not valid YAML"))?
        .pop()
        .unwrap_or(Yaml::Null))
}

fn read(root: &Path) -> Result<(String, Yaml)> {
    let text = text::read(&root.join(PIPELINE)).with_context(|| format!("cannot read {PIPELINE}"))?;
    parse(&text).map(|file| (text, file))
}

impl<'a> Setup<'a> {
    pub fn survey(root: &'a Path) -> Result<Self> {
        let (before, _) = if root.join(PIPELINE).exists() { read(root)? } else { (String::new(), Yaml::Null) };
        let is_one_document = YamlLoader::load_from_str(&before).is_ok_and(|all| all.len() == 1);
        let after = edit::edited(&before, root).filter(|_| is_one_document);
        let text = after.as_ref().unwrap_or(&before);
        let (file, includes_it) = (parse(text)?, text.contains(INCLUDED));
        let mentions = runner::of_project(root).map_or(&[][..], |(_, suggestion)| suggestion.mentions);
        let may_run_tests = |job: &Job| {
            let is_test = |line: &str| {
                let is_named = mentions.iter().chain(&["make test", "make check"]).any(|word| line.contains(word));
                is_named && !line.contains("install ") || wrapped(line, root, '"').is_some()
            };
            let lines = job.script().into_iter().flat_map(commands).map(|line| job.expanded(line));
            lines.filter(|line| !line.contains("skipTests") && !line.contains("test.skip")).any(|line| is_test(&line))
        };
        let (done, rest): (Vec<_>, Vec<_>) =
            jobs(&file).filter(|job| !job.is_template()).partition(|job| job.runs_flakeward());
        let tags =
            done.iter().chain(&rest).take(1).flat_map(|job| script(job.get(&["tags"]))).map(String::from).collect();
        let has_blocking_job = jobs(&file).any(Job::blocks);
        let test_jobs = done.iter().map(|job| job.name.into()).collect();
        let by_hand = rest.into_iter().filter(may_run_tests).map(|job| job.name.into()).collect();
        let edit = after.map(|after| Edit { path: PIPELINE.into(), before, after });
        Ok(Self { root, edit, test_jobs, by_hand, includes_it, tags, has_blocking_job })
    }

    /// Each of flakeward's own files, by its path from the repository's root.
    pub fn files(&self, install: Option<&str>) -> Vec<(String, String)> {
        let install = install.unwrap_or(NO_INSTALL).trim();
        let image = match install.split_whitespace().next() {
            _ if install.starts_with(BUILD) => "rust:1",
            Some("pip" | "pip3" | "python" | "python3") => "python:3",
            Some("npm") => "node:lts",
            _ => "buildpack-deps:stable-scm",
        };
        let install = indented(&format!("command -v flakeward > /dev/null || {{\n{}\n}}", indented(install, 2)), 6);
        // JSON is YAML too.
        let tags = (!self.tags.is_empty()).then(|| format!("  tags: {}\n", json!(self.tags)));
        let needs = (self.has_blocking_job && !self.test_jobs.is_empty()).then(|| {
            let jobs =
                self.test_jobs.iter().map(|job| format!("    - {{ job: {}, optional: true }}\n", json!(job))).join("");
            format!("  # Name each test job here, since a manual job holds the last stage back.\n  needs:\n{jobs}")
        });
        let included = include_str!("flakeward.yml")
            .replace("__IMAGE__", image)
            .replace("__TAGS__", &tags.unwrap_or_default())
            .replace("__NEEDS__", &needs.unwrap_or_default())
            .replace("__INSTALL__", &format!("|\n{install}"));
        settings("gitlab", &self.test_jobs).into_iter().chain([(INCLUDED.into(), included)]).collect()
    }

    pub fn next_steps(&self, knows_install: bool, was_written: bool) -> String {
        let found = match self.test_jobs.as_slice() {
            [] => format!("No job in {PIPELINE} could be put under flakeward with certainty."),
            jobs => format!("Found tests in {}.", jobs.iter().map(|job| format!("\"{job}\"")).join(", ")),
        };
        let steps = [
            (!knows_install).then(|| {
                "This flakeward was built from source, so it does not know how a job can get it. Run\n   \
                 `flakeward init --install 'SHELL COMMAND'`.".into()
            }),
            (self.edit.is_some() && !was_written).then(|| "Make the change above with `flakeward init --write`.".into()),
            (!self.includes_it).then(|| format!("Add this to {PIPELINE}:\n\n      include:\n        - local: {INCLUDED}")),
            (self.test_jobs.is_empty() || !self.by_hand.is_empty()).then(|| self.step_by_hand()),
            knows_install.then(|| format!("See that the install command in {INCLUDED} works in each test job's image.\n   A job in which it fails, fails.")),
            Some(
                "Make an access token with the `api` scope and the Maintainer role, and keep it in the masked CI/CD\n   \
                 variable GITLAB_TOKEN. Anyone who can push a branch can read it, unless the variable is protected.\n   \
                 A pipeline without it is still judged, but a retry can hide a failure there.".into(),
            ),
            Some("Run `flakeward doctor`, and commit to the default branch. flakeward then observes, and changes no outcome.".into()),
            Some(format!("To enforce, set `observe = false` in {}, and turn on \"Pipelines must succeed\".", config::PATH)),
        ];
        format!("{found}\n{}", numbered(steps))
    }

    fn step_by_hand(&self) -> String {
        let suite = suggested_suite(self.root).unwrap_or(UNKNOWN_SUITE.into());
        let job = format!(
            "script:\n  - {INSTALL}\n  - flakeward run --confirm {suite}\nartifacts:\n  when: always\n  paths: [{DEFAULT_PATH}]"
        );
        let which = match self.by_hand.as_slice() {
            [] => "each job that runs tests".into(),
            jobs => jobs.iter().map(|job| format!("\"{job}\"")).join(", "),
        };
        let note = runner::of_project(self.root).and_then(|(_, it)| it.note).map(|note| format!("\n\n   {note}"));
        format!(
            "Give this to {which}, and add the name to `test-jobs` in {}. The command is an example:\n   \
             keep the job's own options, and have it write a report.\n\n{}{}",
            config::PATH,
            indented(&job, 6),
            note.unwrap_or_default()
        )
    }
}
