//! Who owns a file. Each forge reads CODEOWNERS by rules of its own.

use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use itertools::Itertools;
use regex::Regex;

use crate::text::pattern;

#[derive(Debug, Default)]
pub struct CodeOwners(pub(super) Vec<Section>);

/// Its last matching rule names the owners.
#[derive(Debug, Default)]
pub(super) struct Section {
    pub rules: Vec<(GlobSet, Vec<String>)>,
    pub excluded: Vec<GlobSet>,
}

impl CodeOwners {
    /// As `@user` and `@org/team`. An owner given by email or by role cannot be mentioned, and is left out.
    pub fn of(&self, path: &str) -> Vec<String> {
        let sections = self.0.iter().filter(|section| !section.excluded.iter().any(|globs| globs.is_match(path)));
        let rules = sections.filter_map(|section| section.rules.iter().rfind(|(globs, _)| globs.is_match(path)));
        rules.flat_map(|(_, owners)| owners).unique().cloned().collect()
    }
}

/// The logins among `owners`: a team cannot be assigned.
pub fn people(owners: &[String]) -> Vec<String> {
    owners.iter().filter(|owner| !owner.contains('/')).map(|owner| owner.trim_start_matches('@').into()).collect()
}

/// A backslash keeps a space inside a word.
pub(super) fn words(line: &str) -> impl Iterator<Item = &str> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:\\.|\S)+"));
    WORD.find_iter(line).map(|word| word.as_str())
}

pub(super) fn glob_set(globs: impl IntoIterator<Item = String>) -> Option<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for glob in globs {
        set.add(GlobBuilder::new(&glob).literal_separator(true).backslash_escape(true).build().ok()?);
    }
    set.build().ok()
}
