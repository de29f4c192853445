//! Finds the declaration that a report names. Each submodule reads the names of one kind of runner.

mod classes;
mod go;
mod rust;
mod titles;

use std::path::Path;

use itertools::Itertools;

use super::Language;
use super::files::SourceFile;
use super::outline::Decl;
use super::resolve::Resolver;
use crate::report::Test;

/// No test's name is longer, short of its arguments.
const MAX_NAME_BYTES: usize = 2_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Found<'r> {
    /// A scope, where a whole class or file failed.
    pub test: Decl<'r>,
    /// The scope that it ran in, which for an inherited test is not the one that declares it.
    pub home: Decl<'r>,
}

impl<'r> Found<'r> {
    fn declared(test: Decl<'r>) -> Self {
        Self { test, home: test.parent().unwrap_or(test) }
    }

    fn whole(scope: Decl<'r>) -> Self {
        Self { test: scope, home: scope }
    }
}

/// A reading of the test's name, and how much of the name it accounts for.
type Candidate<'r> = (usize, Found<'r>);

/// What the report says about a test.
struct Search<'a, 'r> {
    resolver: &'a Resolver<'r>,
    class: &'a str,
    name: &'a str,
    suite: &'a str,
    /// The files that the report gives as the test's own.
    stated: Vec<&'r SourceFile>,
    /// Whether it gives one, be that file here or not.
    names_a_file: bool,
    traced: Vec<&'r SourceFile>,
}

pub fn locate<'r>(resolver: &Resolver<'r>, test: &Test, paths_in_trace: &[&str]) -> Option<Found<'r>> {
    let files = resolver.files;
    let short = |text: &str| text.floor_char_boundary(MAX_NAME_BYTES);
    let (class, name) = (&test.class()[..short(test.class())], &test.name()[..short(test.name())]);
    let stated = test.file.as_deref().into_iter().chain([class, &test.suite, name]).map(|path| files.meant_by(path));
    let search = Search {
        resolver,
        class,
        name,
        suite: &test.suite,
        stated: stated.into_iter().find(|found| !found.is_empty()).unwrap_or_default(),
        names_a_file: test.file.is_some() || (class.contains('/') && Language::of_path(Path::new(class)).is_some()),
        traced: paths_in_trace.iter().unique().flat_map(|path| files.meant_by(path)).collect(),
    };
    // The cheapest first: the last two read every file of their languages.
    let ways = [
        classes::by_file_name,
        titles::by_path,
        go::by_package,
        rust::by_module,
        titles::by_content,
        classes::by_content,
    ];
    search.choose(ways.into_iter().map(|way| way(&search)).find(|candidates| !candidates.is_empty())?)
}

impl<'r> Search<'_, 'r> {
    /// The one best candidate. Namesakes are told apart by the stated file, the trace and the suite, or not at all.
    fn choose(&self, candidates: Vec<Candidate<'r>>) -> Option<Found<'r>> {
        let best = candidates.into_iter().max_set_by_key(|&(fit, found)| {
            let among = |files: &[&SourceFile]| files.iter().any(|file| file.path == found.home.path());
            let mut folders = found.home.path().split('/');
            let in_suite = folders.any(|folder| folder == self.suite.trim_end_matches(".dll"));
            (among(&self.stated), fit, among(&self.traced), in_suite)
        });
        best.into_iter().map(|(_, found)| found).unique().exactly_one().ok()
    }

    fn hinted(&self) -> impl Iterator<Item = &'r SourceFile> {
        self.stated.iter().chain(&self.traced).copied()
    }

    fn roots(&self, files: impl IntoIterator<Item = &'r SourceFile>) -> impl Iterator<Item = Decl<'r>> {
        files.into_iter().unique_by(|file| &file.path).filter_map(|file| self.resolver.root(file))
    }
}
