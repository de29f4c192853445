//! What a repository says about how its runs are judged: the files under `.flakeward/`, and its source.

pub mod codeowners;
pub mod config;
pub mod files;
mod forge_kind;

use std::io::ErrorKind;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use codeowners::CodeOwners;
pub use config::Config;
pub use forge_kind::{ForgeKind, GITHUB_WORKFLOWS, GITLAB_PIPELINE};

use crate::evidence::source::{Language, Repository};
use crate::exec::git::working_copy;
use crate::incident::KnownFailures;
use crate::mask::Masker;
use crate::policy::calibration::{Calibrations, Trust};
use crate::policy::{Acceptance, Policy};
use crate::quarantine::{self, List};
use crate::report::Test;
use crate::results::TestKey;
use crate::text;
use crate::verdict::{Identity, Prompt, Verdict};

pub const CALIBRATION_PATH: &str = ".flakeward/calibration.toml";
/// Past this many failing tests something wholesale has happened, and the rest get no owner.
const MAX_OWNER_LOOKUPS: usize = 500;

pub struct Project {
    pub policy: Policy,
    pub calibrations: Calibrations,
    pub prompt: Prompt,
    pub list: List,
    /// For the commit being judged. No file holds them: the worker adds them.
    pub accepted: Vec<Acceptance>,
    pub known: KnownFailures,
    pub source: Repository,
    pub masker: Masker,
    owners: LazyLock<CodeOwners, Box<dyn FnOnce() -> CodeOwners + Send>>,
}

impl Project {
    /// `list` names a quarantine list in place of the default one.
    pub fn load(root: &Path, list: Option<&Path>) -> Result<Self> {
        ensure!(root.is_dir(), "--repo {}: no such folder", root.display());
        let folder = root.to_owned();
        let numbers = setting(&root.join(".flakeward/policy.toml"), Policy::with_numbers)?;
        Ok(Self {
            policy: setting(&root.join(".flakeward/fixes.toml"), |text| numbers.with_fixes(text))?,
            calibrations: setting(&root.join(CALIBRATION_PATH), |text| toml::from_str(text))?,
            prompt: Prompt::of_repository(root)?,
            list: load_list(root, list)?,
            accepted: Vec::new(),
            known: setting(&root.join(".flakeward/known-failures.toml"), |text| toml::from_str(text))?,
            source: Repository::open(root).showing_product(Config::load(root)?.evidence.product_code),
            masker: Masker::from_env(),
            owners: LazyLock::new(Box::new(move || CodeOwners::read(&folder, ForgeKind::of(&folder)))),
        })
    }

    pub fn with_owners(self, owners: CodeOwners) -> Self {
        Self { owners: LazyLock::new(Box::new(|| owners)), ..self }
    }

    /// The code owners of the file that holds it.
    pub fn owners_of(&self, test: &Test) -> Vec<String> {
        let found = self.source.test_source(test, &[]).map(|source| source.path);
        self.owners.of(found.as_deref().or(test.file.as_deref()).unwrap_or_default())
    }

    /// Empty where the repository names no owners.
    pub fn owners_of_each<'a>(&self, tests: impl Iterator<Item = (TestKey, &'a Test)>) -> Vec<(TestKey, Vec<String>)> {
        let tests = tests.filter(|_| !self.owners.is_empty()).unique_by(|(key, _)| *key).take(MAX_OWNER_LOOKUPS);
        tests.map(|(key, test)| (key, self.owners_of(test))).collect()
    }

    /// How far these verdicts of this classifier may be acted on.
    pub fn trust(&self, classifier: &Identity, verdicts: &[Verdict]) -> Trust {
        self.calibrations.trust(classifier, verdicts, self.policy.confidence)
    }
}

/// The default list may be absent. One that was named may not, since a mistyped path would hide it.
pub fn load_list(root: &Path, named: Option<&Path>) -> Result<List> {
    let text = match named {
        Some(path) => {
            text::read(path).with_context(|| format!("cannot read the quarantine list {}", path.display()))?
        }
        None => read_if_there(&root.join(quarantine::DEFAULT_PATH))?,
    };
    Ok(List::parse(&text))
}

/// Parses a file of settings. An absent one reads as empty.
pub fn setting<T, E: Into<anyhow::Error>>(path: &Path, parse: impl FnOnce(&str) -> Result<T, E>) -> Result<T> {
    parse(&read_if_there(path)?).map_err(Into::into).with_context(|| format!("{} is not valid", path.display()))
}

fn read_if_there(path: &Path) -> Result<String> {
    match text::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        read => read.with_context(|| format!("cannot read {}", path.display())),
    }
}

/// Whether the working copy's source differs from its commit.
pub fn has_edits(root: &Path) -> bool {
    working_copy::has_edits(root, |path| Language::of_path(path).is_some())
}
