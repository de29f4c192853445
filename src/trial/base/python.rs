//! What the base needs so that Python imports its packages, and installs nothing into the user's environment.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;

use super::Base;
use crate::exec::Process;
use crate::runner;

impl Base<'_> {
    fn has_python(&self) -> bool {
        self.files.iter().any(|file| file.ends_with(".py"))
    }

    pub(super) fn python_variables(&self, support: &Path) -> Result<Vec<(OsString, OsString)>> {
        if !self.has_python() {
            return Ok(Vec::new());
        }
        let own = std::env::var_os("PYTHONPATH").map(|paths| self.redirect(paths));
        let installed = self.overlay_folders().map(|(_, packages)| packages);
        let paths = own
            .iter()
            .flat_map(std::env::split_paths)
            .chain(self.python_roots())
            .chain(installed)
            .chain([support.into()]);
        let plugins = std::env::var("PYTEST_PLUGINS").into_iter().chain([runner::PYTEST_PLUGIN.into()]).join(",");
        Ok(vec![
            ("PYTHONPATH".into(), std::env::join_paths(paths)?),
            ("PYTEST_PLUGINS".into(), plugins.into()),
            ("FLAKEWARD_MODULES".into(), self.modules.clone().into()),
        ])
    }

    /// Makes the environment that takes what the set-up installs.
    pub fn python_overlay_maker(&self) -> Option<Process> {
        let python = if cfg!(windows) { "python" } else { "python3" };
        let command =
            [python.into(), "-c".into(), include_str!("python_overlay.py").into(), self.overlay.clone().into()];
        Process::new(&command).ok().filter(|_| self.has_python() && !self.set_up.is_empty())
    }

    pub fn set_up_variables(&self, support: &Path) -> Result<Vec<(OsString, OsString)>> {
        let mut variables = self.variables(support)?;
        if let Some((programs, _)) = self.overlay_folders() {
            let path = self.redirect(std::env::var_os("PATH").unwrap_or_default());
            let path = std::env::join_paths([programs].into_iter().chain(std::env::split_paths(&path)))?;
            variables.extend([("PATH".into(), path), ("VIRTUAL_ENV".into(), self.overlay.clone().into())]);
        }
        Ok(variables)
    }

    /// Where its programs and its packages are, once it is made.
    fn overlay_folders(&self) -> Option<(PathBuf, PathBuf)> {
        std::fs::read_to_string(self.overlay.join("folders")).ok()?.lines().map(PathBuf::from).collect_tuple()
    }

    /// Where its packages are. On the path, they come before any installed copy of the change, editable or not.
    fn python_roots(&self) -> Vec<PathBuf> {
        let is_project = |file: &&String| {
            ["pyproject.toml", "setup.py", "setup.cfg"].contains(&file.rsplit('/').next().unwrap_or_default())
        };
        let projects = self
            .files
            .iter()
            .filter(is_project)
            .map(|file| self.root().join(file).with_file_name(""))
            .chain([self.root().into()]);
        let roots =
            projects.flat_map(|project: PathBuf| ["src", "lib", "python", ""].map(|folder| project.join(folder)));
        roots.filter(|root| root.is_dir() && !root.join("__init__.py").exists()).unique().collect()
    }
}
