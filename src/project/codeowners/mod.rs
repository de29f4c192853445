//! Who owns a file. Each forge reads CODEOWNERS by rules of its own.

mod github;
mod gitlab;

use std::path::Path;
use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use itertools::Itertools;
use regex::Regex;

use super::ForgeKind;
use crate::text::{self, pattern};

#[derive(Debug, Default)]
pub struct CodeOwners(Vec<Section>);

/// Its last matching rule names the owners.
#[derive(Debug, Default)]
struct Section {
    pub rules: Vec<(GlobSet, Vec<String>)>,
    pub excluded: Vec<GlobSet>,
}

/// Where the owners are listed. The first that exists is used.
pub fn files(forge: ForgeKind) -> [&'static str; 3] {
    match forge {
        ForgeKind::Github => [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"],
        ForgeKind::Gitlab => ["CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"],
    }
}

impl CodeOwners {
    pub fn read(root: &Path, forge: ForgeKind) -> Self {
        let text = files(forge).iter().find_map(|path| text::read(&root.join(path)).ok()).unwrap_or_default();
        match forge {
            ForgeKind::Github => github::parse(&text),
            ForgeKind::Gitlab => gitlab::parse(&text),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|section| section.rules.is_empty())
    }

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
fn words(line: &str) -> impl Iterator<Item = &str> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:\\.|\S)+"));
    WORD.find_iter(line).map(|word| word.as_str())
}

fn glob_set(globs: impl IntoIterator<Item = String>) -> Option<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for glob in globs {
        set.add(GlobBuilder::new(&glob).literal_separator(true).backslash_escape(true).build().ok()?);
    }
    set.build().ok()
}
