//! CODEOWNERS, by GitLab's rules.

use std::sync::LazyLock;

use globset::GlobSet;
use regex::Regex;

use super::{CodeOwners, Section, glob_set, words};
use crate::text::pattern;

static HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\^?\[([^\]]+)\](?:\[\d+\])?(\s.*)?$"));
static HANDLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^@\w[\w.-]*(/[\w.-]+)*$"));

pub fn parse(text: &str) -> CodeOwners {
    let (mut sections, mut current, mut defaults) = (vec![(String::new(), Section::default())], 0, Vec::new());
    for line in text.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
        if let Some(heading) = HEADING.captures(line) {
            let name = heading[1].trim().to_lowercase();
            current = sections.iter().position(|(other, _)| *other == name).unwrap_or(sections.len());
            sections.extend((current == sections.len()).then(|| (name, Section::default())));
            defaults = handles(words(heading.get(2).map_or("", |owners| owners.as_str())));
            continue;
        }
        let (mut words, section) = (words(line).peekable(), &mut sections[current].1);
        let Some(path) = words.next() else { continue };
        match path.strip_prefix('!') {
            Some(excluded) => section.excluded.extend(globs(excluded)),
            None => {
                let owners = if words.peek().is_none() { defaults.clone() } else { handles(words) };
                section.rules.extend(globs(path).map(|globs| (globs, owners)));
            }
        }
    }
    CodeOwners(sections.into_iter().map(|(_, section)| section).collect())
}

fn handles<'a>(words: impl Iterator<Item = &'a str>) -> Vec<String> {
    words.filter(|word| HANDLE.is_match(word)).map(String::from).collect()
}

/// Only a path that ends in `/` takes in a folder's files, and braces are plain.
fn globs(path: &str) -> Option<GlobSet> {
    let path = path.replace('{', "\\{").replace('}', "\\}");
    let glob = path.strip_prefix('/').map_or_else(|| format!("**/{path}"), String::from);
    glob_set([if path.ends_with('/') { glob + "**/*" } else { glob }])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_matching_line_of_each_section_counts() {
        let owners = parse(
            "# the default\r\n* @all\r\n!pom.xml\n\n^[Docs][2] @docs\nREADME.md\ninternal/README.md @a.b # and @c\n\
             /guide/\n[Ruby] @ruby\n*.rb\n!/config/**/*.rb\n/config/late.rb @late\n/lib @file\n\
             /ops/* @@maintainer ops@example.com\n[DOCS]\n/my\\ dir/ @acme/web/docs\n",
        );
        for (path, expected) in [
            ("main.go", "@all"),
            ("sub/pom.xml", ""),
            ("README.md", "@all @docs"),
            ("x/internal/README.md", "@all @a.b @c"),
            ("guide/deep/a.rb", "@all @docs @ruby"),
            ("x/guide/a", "@all"),
            ("config/late.rb", "@all"),
            ("lib/a", "@all"),
            ("ops/a.rb", "@all"),
            ("my dir/README.md", "@all @acme/web/docs"),
        ] {
            assert_eq!(owners.of(path).join(" "), expected, "{path}");
        }
    }
}
