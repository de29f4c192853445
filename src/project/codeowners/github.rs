//! CODEOWNERS, by GitHub's rules.

use std::sync::LazyLock;

use globset::GlobSet;
use regex::Regex;

use super::{CodeOwners, Section, glob_set, words};
use crate::text::pattern;

static HANDLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^@[\w-]+(/[\w.-]+)?$"));
static EMAIL: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[^@]+@[^@]+$"));

/// Skips invalid lines, as GitHub does.
pub fn parse(text: &str) -> CodeOwners {
    CodeOwners(vec![Section { rules: text.lines().filter_map(rule).collect(), excluded: Vec::new() }])
}

fn rule(line: &str) -> Option<(GlobSet, Vec<String>)> {
    let mut words = words(line).take_while(|word| !word.starts_with('#'));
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
    glob_set(as_file.into_iter().chain(as_folder))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_matching_line_wins() {
        let owners = parse(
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
