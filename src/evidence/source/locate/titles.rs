//! Tests that are named by the titles of the blocks around them: Jest, Vitest, Mocha, Playwright and `node:test`.

use itertools::Itertools;

use super::{Candidate, Found, Search};
use crate::evidence::source::files::SourceFile;
use crate::evidence::source::language::Family;
use crate::evidence::source::outline::{Decl, Role};
use crate::evidence::source::title;

/// A title that this many files share tells nothing.
const MAX_FILES: usize = 200;

pub fn by_path<'r>(search: &Search<'_, 'r>) -> Vec<Candidate<'r>> {
    let files = if search.stated.is_empty() && !search.names_a_file { &search.traced } else { &search.stated };
    in_files(search, files.clone())
}

pub fn by_content<'r>(search: &Search<'_, 'r>) -> Vec<Candidate<'r>> {
    if search.names_a_file || !search.stated.is_empty() || !may_be_node(search) {
        return Vec::new();
    }
    let spellings = spellings(search);
    let starts = spellings.iter().flat_map(|title| (1..=title.len()).filter_map(|end| title.get(..end)));
    let files = search.resolver.files.declaring(Family::Node, "", starts);
    if files.len() > MAX_FILES { Vec::new() } else { in_files(search, files) }
}

/// Whether the class is one that a Node reporter could give. A title alone is too common to go by.
fn may_be_node(search: &Search) -> bool {
    let Search { class, name, .. } = *search;
    let is_qualified = class.contains(['.', ':', '/']) && !class.contains(' ');
    !is_qualified || name.contains(class) || name.is_empty()
}

/// The ways in which reporters spread a full title over a class, a name and a suite.
fn spellings(search: &Search) -> Vec<String> {
    let Search { class, name, suite, .. } = *search;
    // `node:test` calls every class "test".
    let class_says_nothing = class == "test" || name.contains(class) || !search.stated.is_empty();
    let spellings = [
        (class_says_nothing, ["", name]),
        (class_says_nothing, [suite, name]),
        (true, [class, name]),
        (class.ends_with(name), [class, ""]),
    ];
    spellings
        .into_iter()
        .filter_map(|(applies, parts)| applies.then_some(parts))
        .map(|parts| title::plain(&parts.join(" ")))
        .filter(|title| !title.is_empty())
        .unique()
        .collect()
}

fn in_files<'r>(search: &Search<'_, 'r>, mut files: Vec<&'r SourceFile>) -> Vec<Candidate<'r>> {
    files.retain(|file| file.language.family() == Family::Node);
    let spellings = spellings(search);
    let is_stated = !search.stated.is_empty();
    let mut candidates = Vec::new();
    for root in search.roots(files) {
        if is_stated && [search.class, search.name].iter().all(|text| text.is_empty() || root.path().ends_with(text)) {
            candidates.push((0, Found::whole(root)));
        }
        for decl in root.file.decls().filter(|decl| !decl.titles.is_empty()) {
            let full = chain(decl, root);
            let fit = match decl.role {
                Role::Test if is_stated => spellings.iter().filter_map(|reported| fit(decl, root, reported)).max(),
                Role::Test => spellings.iter().filter_map(|reported| title::fit(&full, reported)).max(),
                _ => (spellings.first() == Some(&full)).then_some(full.len()),
            };
            // Outside the stated file, a title that is all holes is no evidence.
            if let Some(fit) = fit.filter(|fit| is_stated || *fit > 0) {
                candidates
                    .push((fit, if decl.role == Role::Test { Found::declared(decl) } else { Found::whole(decl) }));
            }
        }
    }
    candidates
}

/// The titles from within `outer` down to `decl`.
pub fn chain(decl: Decl, outer: Decl) -> String {
    let blocks = decl.outwards().take_while(|block| *block != outer).collect_vec();
    title::plain(&blocks.into_iter().rev().filter_map(|block| block.item().titles.first()).join(" "))
}

/// How well `reported` fits the test's full title within `outer`, or one of its own titles.
pub fn fit(test: Decl, outer: Decl, reported: &str) -> Option<usize> {
    let full = title::fit(&chain(test, outer), reported).map(|fit| 2 * fit);
    // A title that is all holes would fit the tests of every other block.
    let own = test.titles.iter().filter_map(|own| title::fit(&title::plain(own), reported)).filter(|fit| *fit > 0);
    full.into_iter().chain(own.map(|fit| 2 * fit - 1)).max()
}
