//! A repository's `.flakeward` folder, as a server that has no working copy gets and keeps it.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use tempfile::TempDir;

use super::{Project, load_list, setting};
use crate::evidence::source::Repository;

pub const FOLDER: &str = ".flakeward";
const LIST: &str = "quarantine.txt";

/// The files that bear on a judgement. Nothing else in the folder is sent, or taken from an upload.
pub const NAMES: [&str; 6] =
    ["policy.toml", "fixes.toml", "calibration.toml", "known-failures.toml", "prompt.md", LIST];

/// The text of each file, by name.
#[derive(Debug, Default)]
pub struct Files(pub BTreeMap<String, String>);

impl Files {
    /// `list` names a quarantine list in place of the default one.
    pub fn read(root: &Path, list: Option<&Path>) -> Result<Self> {
        let mut files = BTreeMap::new();
        for name in NAMES {
            files.insert(name.into(), setting(&root.join(FOLDER).join(name), |text| anyhow::Ok(text.to_owned()))?);
        }
        files.insert(LIST.into(), load_list(root, list)?.text().into());
        files.retain(|_, text: &mut String| !text.is_empty());
        Ok(Self(files))
    }

    /// Line ends aside, which depend on the machine that checked them out.
    pub fn is_like(&self, other: &Self) -> bool {
        NAMES.iter().all(|&name| {
            let [own, theirs] = [self, other].map(|files| files.0.get(name).map_or("", String::as_str).lines());
            own.eq(theirs)
        })
    }

    pub fn load(&self) -> Result<Loaded> {
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let folder = scratch.path().join(FOLDER);
        std::fs::create_dir(&folder)?;
        for (name, text) in NAMES.iter().filter_map(|name| self.0.get_key_value(*name)) {
            std::fs::write(folder.join(name), text)?;
        }
        let root = format!("{}{}", scratch.path().display(), std::path::MAIN_SEPARATOR);
        let project = Project::load(scratch.path(), None);
        let project = project.map_err(|error| anyhow!(format!("{error:#}").replace(&root, "")))?;
        Ok(Loaded { project, is_known: true, _scratch: Some(scratch) })
    }
}

pub struct Loaded {
    pub project: Project,
    /// False when there were no settings to read, and these are the defaults.
    pub is_known: bool,
    _scratch: Option<TempDir>,
}

impl Loaded {
    /// Source always comes from the working copy, if there is one.
    pub fn new(uploaded: Option<Files>, checkout: Option<&Path>, list: Option<&Path>) -> Result<Self> {
        match (uploaded, checkout) {
            (None, Some(root)) => Ok(Self { project: Project::load(root, list)?, is_known: true, _scratch: None }),
            (None, None) => Ok(Self { is_known: false, ..Files::default().load()? }),
            (Some(files), checkout) => {
                let mut loaded = files.load()?;
                if let Some(root) = checkout {
                    loaded.project.source = Repository::open(root);
                }
                Ok(loaded)
            }
        }
    }
}
