//! Pieces of a filter that selects tests. Each gives `None` for a name that a filter could misread.

use itertools::Itertools;

use crate::runner::Selected;

/// `text`, when it is made of letters, digits, underscores and `also`.
pub fn identifier<'a>(text: &'a str, also: &str) -> Option<&'a str> {
    (!text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || c == '_' || also.contains(c))).then_some(text)
}

/// A test's function without its parameters; none when the report gives a display name.
pub fn function<'a>(test: &Selected<'a>) -> Option<&'a str> {
    identifier(test.name.split(['(', '[']).next()?, "")
}

/// Each distinct part, or nothing if any is missing.
pub fn joined(parts: impl Iterator<Item = Option<String>>, separator: &str) -> Option<String> {
    Some(parts.collect::<Option<Vec<_>>>()?.iter().unique().join(separator))
}
