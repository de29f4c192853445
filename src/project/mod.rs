//! What a repository says about how its runs are judged: the files under `.flakeward/`, and its source.

pub mod config;

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, ensure};

pub use config::Config;

use crate::evidence::source::{Language, Repository};
use crate::exec::git::working_copy;
use crate::incident::KnownFailures;
use crate::mask::Masker;
use crate::policy::calibration::{Calibrations, Trust};
use crate::policy::{Acceptance, Policy};
use crate::quarantine::{self, List};
use crate::text;
use crate::verdict::{Identity, Prompt, Verdict};

pub const CALIBRATION_PATH: &str = ".flakeward/calibration.toml";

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
}

impl Project {
    /// `list` names a quarantine list in place of the default one.
    pub fn load(root: &Path, list: Option<&Path>) -> Result<Self> {
        ensure!(root.is_dir(), "--repo {}: no such folder", root.display());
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
        })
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
