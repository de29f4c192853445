//! The base commit in a scratch checkout, made ready to run its own code and nothing of the change's.

mod node_modules;
mod own_code;
mod python;
mod redirect;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use super::change::Change;
use crate::exec::git::{Checkout, Scratch};
use crate::runner::{self, CodeSource};
pub use own_code::Evidence;
use redirect::Redirect;

/// The lockfiles of dependencies that the base would otherwise share with the change, and what installs them into the
/// scratch checkout alone. The other ecosystems fetch by version whatever a build asks for.
const LOCKFILES: [(&str, Option<&str>); 11] = [
    ("package-lock.json", Some("npm ci --no-audit --no-fund")),
    ("pnpm-lock.yaml", Some("pnpm install --frozen-lockfile")),
    ("yarn.lock", Some("yarn install --frozen-lockfile")),
    ("bun.lock", Some("bun install --frozen-lockfile")),
    ("composer.lock", Some("composer install --no-interaction")),
    ("uv.lock", None),
    ("poetry.lock", None),
    ("Pipfile.lock", None),
    ("pdm.lock", None),
    ("Gemfile.lock", None),
    ("*requirements*.txt", None),
];

pub struct Base<'a> {
    scratch: Scratch<'a>,
    /// Its own repository.
    pub checkout: Checkout,
    user: &'a Checkout,
    change: &'a Change,
    /// Its tracked files.
    files: Vec<String>,
    /// Where the pytest plugin lists what it loaded.
    modules: PathBuf,
    /// The Python environment that the set-up installs into.
    overlay: PathBuf,
    /// The folders and shell lines that make it ready.
    pub set_up: Vec<(PathBuf, String)>,
    /// Whether a dependency of Python's differs, so that the change's environment will not do.
    needs_own_python: bool,
}

impl<'a> Base<'a> {
    /// `here` is where the tests run, from the root. `setup` is the user's own shell line.
    pub fn check_out(
        user: &'a Checkout,
        change: &'a Change,
        temporary: &Path,
        here: &Path,
        setup: Option<&str>,
        runners: &[&str],
    ) -> Result<Self> {
        let scratch = Scratch::inside(temporary, user, &change.base)?;
        scratch.fill_submodules()?;
        let changed = changed_lockfiles(change, runners);
        let set_up = match setup {
            Some(line) => vec![(scratch.root.join(here), line.to_owned())],
            None => changed.iter().map(|&(file, install)| match install {
                Some(line) => Ok((scratch.root.join(file).with_file_name(""), line.to_owned())),
                None => bail!("{file} differs from the base's, so the base needs its own dependencies: give --setup a command that installs them in its folder"),
            }).try_collect()?,
        };
        if changed.iter().all(|(_, install)| install.is_none()) {
            node_modules::mirror(user, &scratch.root)?;
        }
        let needs_own_python = runners.contains(&"pytest") && changed.iter().any(|(_, install)| install.is_none());
        let (modules, checkout) = (temporary.join("modules"), Checkout::find(&scratch.root)?);
        std::fs::create_dir_all(&modules)?;
        let settings = [
            "*go.mod",
            "*go.work",
            "*.toml",
            "*.gradle*",
            "*pom.xml",
            "*package.json",
            "*.ini",
            "*.cfg",
            "*.config.*",
            "*conftest.py",
        ];
        let naming = user.file_containing(&change.base, &format!("{}/", user.root.display()), &settings);
        ensure!(
            naming.is_none(),
            "{} names this checkout by its full path, so the base would run the change's code",
            naming.unwrap_or_default()
        );
        Ok(Self {
            files: scratch.mark_unread()?,
            scratch,
            checkout,
            user,
            change,
            modules,
            overlay: temporary.join("python"),
            set_up,
            needs_own_python,
        })
    }

    pub fn root(&self) -> &Path {
        &self.scratch.root
    }

    /// An argument or a path, with the base in place of the user's checkout.
    pub fn redirect(&self, text: impl Into<OsString>) -> OsString {
        Redirect::new(&self.user.root, self.root()).apply(text.into())
    }

    /// The variables that differ for the base. `support` has the runners' support files.
    pub fn variables(&self, support: &Path) -> Result<Vec<(OsString, OsString)>> {
        let redirect = Redirect::new(&self.user.root, self.root());
        let moved = std::env::vars_os().map(|(name, value)| (name, redirect.apply(value.clone()), value));
        let mut variables = moved
            .filter(|(name, new, old)| new != old && name != "PWD")
            .map(|(name, new, _)| (name, new))
            .collect_vec();
        if self.files.iter().any(|file| file.ends_with("Cargo.toml")) {
            // Checkouts that share one run each other's binaries.
            variables.extend(
                ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"]
                    .map(|name| (name.into(), self.root().join("target").into())),
            );
        }
        variables.extend(self.python_variables(support)?);
        Ok(variables)
    }
}

/// Those of the runners' own ecosystem, or of any when the runner is unknown.
fn changed_lockfiles<'a>(change: &'a Change, runners: &[&str]) -> Vec<(&'a str, Option<&'static str>)> {
    let lockfile = |file: &'a String| {
        let (name, install) = LOCKFILES.iter().find(|(name, _)| {
            wildmatch::WildMatch::new(name).matches(if name.starts_with('*') {
                file
            } else {
                file.rsplit('/').next().unwrap_or_default()
            })
        })?;
        let users: &[&str] = match *name {
            "composer.lock" => &["PHPUnit"],
            "Gemfile.lock" => &["RSpec"],
            _ if install.is_some() => &["Jest", "Vitest", "Mocha", "node --test", "Bun"],
            _ => &["pytest"],
        };
        (code_source(runners) == CodeSource::Anywhere || runners.iter().any(|runner| users.contains(runner)))
            .then_some((file.as_str(), *install))
    };
    let is_for_the_docs = |file: &&String| file.split(['/', '-', '_', '.']).any(|word| matches!(word, "doc" | "docs"));
    change.files.iter().filter(|file| !(file.ends_with(".txt") && is_for_the_docs(file))).filter_map(lockfile).collect()
}

/// The least certain of these runners'.
fn code_source(runners: &[&str]) -> CodeSource {
    let known = runner::ALL.iter().filter(|runner| runners.contains(&runner.name()));
    known.map(|runner| runner.code_source()).max_by_key(|source| *source as u8).unwrap_or(CodeSource::Anywhere)
}
