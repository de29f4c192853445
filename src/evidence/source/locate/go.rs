//! Go tests: the class is a package's import path, and the name is `TestCart/subtest/deeper`.

use itertools::Itertools;

use super::{Candidate, Found, Search};
use crate::evidence::source::files::ends_with_path;
use crate::evidence::source::language::Family;
use crate::evidence::source::outline::{Decl, Role};
use crate::evidence::source::title;

pub fn by_package<'r>(search: &Search<'_, 'r>) -> Vec<Candidate<'r>> {
    // A package that fails outside its tests has only `TestMain` to show.
    let name = if search.name.is_empty() { "TestMain" } else { search.name };
    let (function, subtests) = name.split_once('/').unwrap_or((name, ""));
    if !["Test", "Example", "Fuzz", "Benchmark"].iter().any(|kind| function.starts_with(kind)) {
        return Vec::new();
    }
    let packages = packages(search);
    let files = packages.iter().flat_map(|package| search.resolver.files.declaring(Family::Go, package, [function]));
    let roots = search.roots(files.filter(|file| file.path.ends_with("_test.go")));
    let tests = roots.flat_map(|root| root.children_named(function)).filter(|test| test.owner.is_none());
    tests.map(|test| (0, Found::declared(innermost(search, test, subtests)))).collect()
}

/// The folders that the import path may mean.
fn packages(search: &Search) -> Vec<String> {
    let files = search.resolver.files;
    let import_path = if search.class.is_empty() { search.suite } else { search.class };
    if let Some(package) = search.resolver.go_folder(import_path) {
        return vec![package];
    }
    let folders = files.go_test_folders().iter();
    if files.go_modules().is_empty() {
        let within = folders.filter(|folder| {
            folder.is_empty() || ends_with_path(import_path, folder) || ends_with_path(folder, import_path)
        });
        return within.max_set_by_key(|folder| folder.len().min(import_path.len())).into_iter().cloned().collect();
    }
    // Some reporters keep only the end of the path.
    let is_module = |folder: &str| {
        files.go_modules().iter().any(|module| module.folder == folder && ends_with_path(&module.name, import_path))
    };
    folders.filter(|folder| ends_with_path(folder, import_path) || is_module(folder)).cloned().collect()
}

/// The deepest declaration that the path of subtests surely leads to.
fn innermost<'r>(search: &Search<'_, 'r>, mut test: Decl<'r>, mut path: &str) -> Decl<'r> {
    while !path.is_empty() {
        let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]).collect_vec();
        let subtests = test.children().filter(|inner| inner.role == Role::Test).cartesian_product(ends);
        let fitting = subtests.filter_map(|(subtest, end)| {
            // Go writes `_` for a space.
            let template = subtest.titles.first()?.replace(' ', "_");
            Some((title::fit(&template, &path[..end])?, std::cmp::Reverse(end), subtest))
        });
        let best = fitting.max_set_by_key(|&(fit, end, _)| (fit, end));
        let (inner, end) = match best.as_slice() {
            [(_, end, subtest)] => (*subtest, end.0),
            _ => match suite_method(search, test, path) {
                Some(method) => (method, method.name().len()),
                None => break,
            },
        };
        (test, path) = (inner, path.get(end + 1..).unwrap_or_default());
    }
    test
}

/// testify runs each method of a suite as a subtest of the function that mentions the suite.
fn suite_method<'r>(search: &Search<'_, 'r>, runner: Decl<'r>, path: &str) -> Option<Decl<'r>> {
    let mentioned = runner.mentions(&runner.own_ranges()).concat();
    let methods = search.resolver.go_declarations(runner, path.split('/').next()?);
    methods.filter(|method| method.owner.as_deref().is_some_and(|owner| mentioned.contains(&owner))).exactly_one().ok()
}
