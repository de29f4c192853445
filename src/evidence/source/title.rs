//! Titles: the names that tests are given in strings, often with holes that a runner fills.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

/// A title that is computed, and so could be anything.
pub const ANY: &str = "{}";

/// `%s`, `%05.2f`, `$row.name`, `${expression}` and `{0}`.
static HOLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"%[-+#\d.]*[a-zA-Z#$%]|\$?\{[^{}]*\}|\$[\w#]+(?:\.\w+)*").expect("the pattern is valid")
});

/// A title without what runners disagree on: white space, and the marks between the levels of a nested title.
pub fn plain(title: &str) -> String {
    title.split_whitespace().filter(|word| !matches!(*word, ">" | "›" | "--")).join(" ")
}

/// How well `reported` fits `template`: the higher, the more of it the template spells out.
pub fn fit(template: &str, reported: &str) -> Option<usize> {
    if template == reported {
        return Some(template.len() + 1);
    }
    // A value may be empty, and then the spaces around it have merged or gone.
    let pieces = HOLE.split(template).collect_vec();
    let [first, middle @ .., last] = pieces.as_slice() else { return None };
    let padded = format!(" {} ", reported.replace(' ', "  "));
    let spaced = |piece: &str| piece.trim().replace(' ', "  ");
    let with_edges = |piece: &str, before: bool, after: bool| {
        let edge = |wanted: bool| if wanted && !piece.trim().is_empty() { " " } else { "" };
        [edge(before || piece.starts_with(' ')), &spaced(piece), edge(after || piece.ends_with(' '))].concat()
    };
    let mut rest =
        padded.strip_prefix(&with_edges(first, true, false))?.strip_suffix(&with_edges(last, false, true))?;
    for piece in middle {
        rest = rest.split_once(&with_edges(piece, false, false))?.1;
    }
    Some(pieces.iter().map(|piece| piece.trim().len()).sum())
}
