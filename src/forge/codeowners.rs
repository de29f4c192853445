//! Who owns a file, by GitHub's rules for CODEOWNERS.

use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use regex::Regex;

use crate::text::pattern;

static HANDLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^@[\w-]+(/[\w.-]+)?$"));
static EMAIL: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[^@]+@[^@]+$"));
/// A word, in which a backslash keeps a space.
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:\\.|\S)+"));

#[derive(Debug, Default)]
pub struct CodeOwners {
    rules: Vec<(GlobSet, Vec<String>)>,
}

impl CodeOwners {
    /// Skips invalid lines, as GitHub does.
    pub fn parse(text: &str) -> Self {
        Self { rules: text.lines().filter_map(rule).collect() }
    }

    /// As `@user` and `@org/team`. An owner given by email cannot be mentioned, and is left out.
    pub fn of(&self, path: &str) -> &[String] {
        self.rules.iter().rfind(|(globs, _)| globs.is_match(path)).map_or(&[], |(_, owners)| owners)
    }
}

/// The logins among `owners`: a team cannot be assigned.
pub fn people(owners: &[String]) -> Vec<String> {
    owners.iter().filter(|owner| !owner.contains('/')).map(|owner| owner.trim_start_matches('@').into()).collect()
}

fn rule(line: &str) -> Option<(GlobSet, Vec<String>)> {
    let mut words = WORD.find_iter(line).map(|word| word.as_str()).take_while(|word| !word.starts_with('#'));
    let globs = globs(words.next().filter(|pattern| !pattern.starts_with('!'))?)?;
    let owners: Vec<_> = words.filter(|owner| !EMAIL.is_match(owner)).map(String::from).collect();
    owners.iter().all(|owner| HANDLE.is_match(owner)).then_some((globs, owners))
}

fn globs(pattern: &str) -> Option<GlobSet> {
    let is_anchored = pattern.trim_end_matches('/').contains('/');
    let literal = |c: char| if "[]{}".contains(c) { format!("\\{c}") } else { c.into() };
    let stem: String = pattern.trim_matches('/').replace("\\[", "[").replace("\\]", "]").chars().map(literal).collect();
    let stem = if is_anchored { stem } else { format!("**/{stem}") };
    let as_file = (!pattern.ends_with('/')).then(|| stem.clone());
    // Unlike in a .gitignore, `docs/*` stops at the folder's own files.
    let as_folder = (!pattern.ends_with("/*")).then(|| format!("{stem}/**"));
    let mut set = GlobSetBuilder::new();
    for glob in as_file.iter().chain(&as_folder) {
        set.add(GlobBuilder::new(glob).literal_separator(true).backslash_escape(true).build().ok()?);
    }
    set.build().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_matching_line_wins() {
        let owners = CodeOwners::parse(
            "# the default\r\n* @all\r\n*.js @js # inline\n/build/logs/ @logs\ndocs/* @docs ops@example.com\n\
             apps/ @apps\n/apps/github\n**/cache @acme/cache\n/my\\ dir/ @spaced\n/app/[id]/ @route\n\
             *.go no-handle\n!*.js @negated\n",
        );
        for (path, expected) in [
            ("README", "@all"),
            ("web/a.js", "@js"),
            ("build/logs/deep/a", "@logs"),
            ("x/build/logs/a", "@all"),
            ("docs/a.md", "@docs"),
            ("docs/deep/a.md", "@all"),
            ("Docs/a.md", "@all"),
            ("x/apps/y/a", "@apps"),
            ("apps/github/a", ""),
            ("x/cache/y/a", "@acme/cache"),
            ("my dir/a", "@spaced"),
            ("app/[id]/a", "@route"),
            ("app/i/a", "@all"),
            ("main.go", "@all"),
        ] {
            assert_eq!(owners.of(path).join(" "), expected, "{path}");
        }
    }
}
