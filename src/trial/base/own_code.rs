//! Whether a run of the base ran the base's code. One that ran the change's would fail alike, and clear a real bug.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use super::{Base, code_source};
use crate::evidence::source::is_test_path;
use crate::results::Part;
use crate::runner::CodeSource;
use crate::trial::change::is_source;
use crate::trial::leftovers::is_python_environment;

/// The files that make a folder a module of its own.
const MANIFESTS: [&str; 8] = [
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "package.json",
    "go.mod",
    "Cargo.toml",
    "pyproject.toml",
    "CMakeLists.txt",
];
const JVM: [&str; 4] = [".java", ".kt", ".scala", ".groovy"];
const SET_UP: &str = "give --setup a command that builds or installs the base inside its own folder";

/// What one run of the base left.
pub struct Evidence<'a> {
    pub part: &'a Part,
    pub runners: &'a [&'a str],
}

impl Base<'_> {
    /// Fails with the reason, unless there is positive evidence and no sign against it.
    pub fn ran_its_own_code(&self, Evidence { part, runners }: Evidence) -> Result<()> {
        let prefix = format!("{}{}", self.user.root.display(), std::path::MAIN_SEPARATOR);
        let traces = part.failures.iter().flat_map(|failure| failure.text.trace.split(&prefix).skip(1));
        let mut places = traces.filter_map(|rest| rest.split([':', '"', ' ', ')', '\n']).next());
        if let Some(place) = places.find(|place| is_source(place) && self.is_the_changes(&self.user.root.join(place))) {
            bail!("the base ran this checkout's {place}: {SET_UP}");
        }
        if runners.contains(&"pytest") {
            self.check_python()?;
        }
        self.check_copied_packages()?;
        self.check_reads(code_source(runners))
    }

    fn is_the_changes(&self, path: &Path) -> bool {
        path.starts_with(&self.user.root)
            && !path.ancestors().take_while(|folder| *folder != self.user.root).any(is_python_environment)
    }

    /// By the plugin's list of the modules that each process loaded.
    fn check_python(&self) -> Result<()> {
        let files: Vec<PathBuf> = fs::read_dir(&self.modules)?.map_ok(|list| list.path()).try_collect()?;
        let read =
            |of_child| files.iter().filter(move |file| file.extension().is_some() == of_child).map(fs::read_to_string);
        let (lists, of_children): (Vec<_>, Vec<_>) = (read(false).try_collect()?, read(true).try_collect()?);
        if let Some(place) =
            of_children.iter().flat_map(|list| list.lines()).find(|place| self.serves_the_change(Path::new(place)))
        {
            bail!(
                "a test starts Python without PYTHONPATH, where it would import the change from {place}: pass the variable on, or {SET_UP}"
            );
        }
        let modules = lists.iter().flat_map(|list| list.lines()).unique().collect_vec();
        ensure!(
            modules.iter().any(|module| Path::new(module).starts_with(self.root())),
            "pytest did not show that it loaded the base's code; let it see PYTHONPATH and PYTEST_PLUGINS"
        );
        let is_installed_copy = |module: &str| {
            let module = module.replace('\\', "/");
            let Some((_, name)) =
                module.rsplit_once("-packages/").filter(|_| !Path::new(&module).starts_with(self.root()))
            else {
                return false;
            };
            self.change.files.iter().any(|file| file == name || file.ends_with(&format!("/{name}")))
        };
        if let Some(module) =
            modules.iter().find(|module| self.is_the_changes(Path::new(module)) || is_installed_copy(module))
        {
            bail!("the base loaded {module}, which is the change's: {SET_UP}");
        }
        let has_own_python =
            modules.iter().any(|module| module.contains("_pytest") && Path::new(module).starts_with(self.root()));
        ensure!(
            has_own_python || !self.needs_own_python,
            "the base ran with the change's dependencies, which differ from its own: have --setup make it an environment at the same place as this checkout's"
        );
        Ok(())
    }

    /// Whether a folder on Python's path is the change's, or has an installed copy of a file that it touched.
    fn serves_the_change(&self, folder: &Path) -> bool {
        let has_copy = |file: &String| {
            let tails = file.match_indices('/').map(|(slash, _)| &file[slash + 1..]).chain([file.as_str()]);
            file.ends_with(".py") && tails.into_iter().any(|tail| folder.join(tail).is_file())
        };
        let holds_packages = folder.to_string_lossy().ends_with("-packages") && !folder.starts_with(self.root());
        self.is_the_changes(folder) || holds_packages && self.change.files.iter().any(has_copy)
    }

    /// A package of this repository that was installed as a copy, and not as a link, is the change's.
    fn check_copied_packages(&self) -> Result<()> {
        let packages = self
            .change
            .files
            .iter()
            .map(|file| self.module_of(file))
            .filter(|folder| !folder.as_os_str().is_empty())
            .unique();
        for folder in packages.filter(|_| self.set_up.is_empty()) {
            let manifest = self
                .user
                .text_at(&self.change.base, &format!("{}/package.json", folder.to_string_lossy().replace('\\', "/")));
            let manifest =
                manifest.and_then(|text| serde_json::from_str::<serde_json::Value>(&text).ok()).unwrap_or_default();
            let Some(name) = manifest["name"].as_str() else { continue };
            let installed = self.root().join("node_modules").join(name);
            ensure!(
                installed.is_symlink() || !installed.exists(),
                "node_modules has a copy of the change's package {name}: {SET_UP}"
            );
        }
        Ok(())
    }

    /// By the times at which the base's own files were last read.
    fn check_reads(&self, source: CodeSource) -> Result<()> {
        let is_product = |file: &&String| is_source(file) && !is_test_path(file) && !file.contains(".config.");
        let read = self.files.iter().filter(|file| is_source(file) && self.scratch.was_read(file)).collect_vec();
        if read.is_empty() && !self.records_reads()? {
            ensure!(
                source == CodeSource::Checkout,
                "the temporary folder's file system does not record reads, so nothing shows which code the base ran; set TMPDIR to another"
            );
            return Ok(());
        }
        ensure!(!read.is_empty(), "the base's tests read none of the base's source: {SET_UP}");
        let read_modules = read.into_iter().filter(is_product).map(|file| self.module_of(file)).unique().collect_vec();
        let has_product =
            |module: &PathBuf| self.files.iter().filter(is_product).any(|file| self.module_of(file) == *module);
        let is_served = |file: &&String| !is_test_path(file) && !file.ends_with(".md") && !file.starts_with('.');
        let mut changed = self.change.files.iter();
        let unread = match source {
            CodeSource::Checkout => changed
                .find(is_product)
                .filter(|_| read_modules.is_empty() && self.files.iter().any(|file| is_product(&file))),
            CodeSource::CheckoutOrInstalled => changed.filter(is_served).find(|file| {
                let module = self.module_of(file);
                let is_in_its_jar = file.contains("src/main/") || JVM.iter().any(|end| file.ends_with(end));
                is_in_its_jar && !read_modules.contains(&module) && has_product(&module)
            }),
            CodeSource::Anywhere => changed
                .filter(is_served)
                .find(|file| has_product(&self.module_of(file)) && !read_modules.contains(&self.module_of(file))),
        };
        match unread {
            Some(file) => bail!(
                "the change touches {file}, but the base's tests read no source of that module, so they may have used an installed copy or a server of the change's: have the test command build and start it, or {SET_UP}"
            ),
            None => Ok(()),
        }
    }

    fn records_reads(&self) -> Result<bool> {
        let Some(file) = self.files.iter().find(|file| !is_source(file) && self.root().join(file).is_file()) else {
            return Ok(true);
        };
        fs::read(self.root().join(file))?;
        Ok(self.scratch.was_read(file))
    }

    /// The nearest folder with a manifest, from the root.
    fn module_of(&self, file: &str) -> PathBuf {
        let has_manifest = |folder: &&Path| MANIFESTS.iter().any(|name| self.root().join(folder).join(name).is_file());
        Path::new(file).ancestors().skip(1).find(has_manifest).map(Path::to_owned).unwrap_or_default()
    }
}
