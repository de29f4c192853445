//! Rust tests, as nextest names them: the class is `package` or `package::target`, and the name a module path.

use itertools::Itertools;

use super::{Candidate, Found, Search};
use crate::evidence::source::files::join;
use crate::evidence::source::outline::{Decl, Role};

pub fn by_module<'r>(search: &Search<'_, 'r>) -> Vec<Candidate<'r>> {
    let (mut roots, mut path) = (crate_roots(search), search.name.split("::").collect_vec());
    if roots.is_empty()
        && search.class.chars().all(|letter| letter.is_lowercase() || letter.is_numeric() || "_:".contains(letter))
    {
        // Converters of libtest's output give the module as the class, and no crate.
        path.splice(..0, search.class.split("::"));
        let libraries = search.resolver.files.crates().iter().map(|package| join(&package.folder, "src/lib.rs"));
        roots.extend(libraries.filter_map(|library| search.resolver.first_of([library])));
    }
    roots.into_iter().flat_map(|root| tests_at(search, root, &path)).map(|test| (0, Found::declared(test))).collect()
}

fn crate_roots<'r>(search: &Search<'_, 'r>) -> Vec<Decl<'r>> {
    let (package, target) = search.class.split_once("::").unwrap_or((search.class, ""));
    let package = package.replace('-', "_");
    let files = match target.split_once('/') {
        None if target.is_empty() => vec!["src/lib.rs".to_owned(), "src/main.rs".to_owned()],
        None => in_folder("tests", target),
        Some(("bin", name)) => [in_folder("src/bin", name), vec!["src/main.rs".to_owned()]].concat(),
        Some(("bench", name)) => in_folder("benches", name),
        Some((_, name)) => in_folder("examples", name),
    };
    let crates = search.resolver.files.crates();
    let named = crates.iter().filter(|known| known.name == package).map(|known| known.folder.as_str());
    let folders = named.chain(crates.is_empty().then_some(""));
    folders.filter_map(|folder| search.resolver.first_of(files.iter().map(|file| join(folder, file)))).collect()
}

fn in_folder(folder: &str, target: &str) -> Vec<String> {
    vec![format!("{folder}/{target}.rs"), format!("{folder}/{target}/main.rs")]
}

/// Macros such as rstest make a module of cases out of a function, so the path may go on past the test.
fn tests_at<'r>(search: &Search<'_, 'r>, root: Decl<'r>, path: &[&str]) -> Vec<Decl<'r>> {
    let mut module = root;
    for (position, name) in path.iter().enumerate() {
        let is_last = position + 1 == path.len();
        let declared = |role| module.children_named(name).filter(move |decl| decl.role == role);
        let inner = || declared(Role::Scope).next().or_else(|| search.resolver.rust_child(module, name));
        match (!is_last).then(inner).flatten() {
            Some(inner) => module = inner,
            None => return declared(Role::Test).chain(declared(Role::Function).filter(|_| is_last)).collect(),
        }
    }
    Vec::new()
}
