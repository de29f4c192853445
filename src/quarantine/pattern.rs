//! Names with `*` as their only wildcard, and the escapes that let any name stand in a list.

use std::fmt::{self, Write};

use crate::report::Test;

/// Words that most test ids in some ecosystem contain, so that they select nothing.
const COMMON_WORDS: &[&str] =
    &["tests", "specs", "should", "src", "lib", "com", "org", "net", "io", "github", "gitlab", "py", "jsx", "tsx"];

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Pattern {
    /// The text before the first wildcard, or the whole name.
    head: String,
    /// The text after each wildcard.
    tail: Vec<String>,
}

impl Pattern {
    /// Matches this name and no other.
    pub fn exact(name: &str) -> Self {
        Self { head: name.to_owned(), tail: Vec::new() }
    }

    /// `*`
    pub fn any() -> Self {
        Self::containing([])
    }

    /// Matches the names that hold these parts, in this order.
    pub fn containing<'a>(parts: impl IntoIterator<Item = &'a str>) -> Self {
        Self { head: String::new(), tail: parts.into_iter().chain([""]).map(str::to_owned).collect() }
    }

    /// Reads a pattern as the list spells it. A backslash that starts no escape stands for itself.
    pub fn parse(text: &str) -> Self {
        let mut pattern = Self::exact("");
        let mut rest = text;
        while let Some(first) = rest.chars().next() {
            let (literal, after) = match unescape(rest) {
                Some((escaped, after)) => (Some(escaped), after),
                None => ((first != '*').then_some(first), &rest[first.len_utf8()..]),
            };
            match literal {
                Some(literal) => pattern.tail.last_mut().unwrap_or(&mut pattern.head).push(literal),
                None => pattern.tail.push(String::new()),
            }
            rest = after;
        }
        pattern
    }

    /// When a whole class fails none of its tests ran, which a wildcard meant for those tests must not hide.
    pub fn names(&self, test: &Test) -> bool {
        self.matches(test.id()) && (self.tail.is_empty() || !test.is_whole_class())
    }

    pub fn matches(&self, name: &str) -> bool {
        let Some((last, middle)) = self.tail.split_last() else { return name == self.head };
        name.strip_prefix(&self.head)
            .and_then(|rest| rest.strip_suffix(last))
            .and_then(|rest| middle.iter().try_fold(rest, |rest, part| Some(rest.split_once(part.as_str())?.1)))
            .is_some()
    }

    /// Cells are typed by hand in two places, and `Linux` is never another cell than `linux`.
    pub fn matches_cell(&self, cell: &str) -> bool {
        self.lowercase().matches(&cell.to_ascii_lowercase())
    }

    pub fn lowercase(&self) -> Self {
        let tail = self.tail.iter().map(|part| part.to_ascii_lowercase()).collect();
        Self { head: self.head.to_ascii_lowercase(), tail }
    }

    /// Whether some name matches both.
    pub fn overlaps(&self, other: &Self) -> bool {
        match (self.tail.last(), other.tail.last()) {
            (None, _) => other.matches(&self.head),
            (_, None) => self.matches(&other.head),
            // The wildcards can take up each other's middles, so only the ends have to agree.
            (Some(end), Some(other_end)) => {
                (self.head.starts_with(&other.head) || other.head.starts_with(&self.head))
                    && (end.ends_with(other_end) || other_end.ends_with(end))
            }
        }
    }

    /// Whether it is `*` in all but spelling, as `*.*`, `*Test*`, `tests.*` and `*e*` are.
    pub fn matches_nearly_every_test(&self) -> bool {
        let telling_letters: usize = [&self.head]
            .into_iter()
            .chain(&self.tail)
            .flat_map(|part| part.split(|c: char| !c.is_alphanumeric()))
            .filter(|word| !COMMON_WORDS.iter().any(|common| common.starts_with(&word.to_ascii_lowercase())))
            .map(str::len)
            .sum();
        !self.tail.is_empty() && telling_letters < if self.head.is_empty() { 3 } else { 1 }
    }
}

/// The character that an escape at the start of `text` stands for, and what follows it.
fn unescape(text: &str) -> Option<(char, &str)> {
    let escape = text.strip_prefix('\\')?;
    if let Some(after) = escape.strip_prefix(['\\', '|', '*', ',', '#']) {
        return Some((escape.chars().next()?, after));
    }
    let digits = escape.strip_prefix("u{")?;
    let (hex, after) = digits.split_at(digits.find(|c: char| !c.is_ascii_hexdigit())?);
    Some((char::from_u32(u32::from_str_radix(hex, 16).ok()?)?, after.strip_prefix('}')?))
}

/// Splits at each `separator` that no backslash escapes, into at most `limit` untrimmed parts.
pub(super) fn split(text: &str, separator: char, limit: usize) -> Vec<&str> {
    let mut escaped = false;
    text.splitn(limit, |c| {
        let splits = c == separator && !escaped;
        escaped = c == '\\' && !escaped;
        splits
    })
    .collect()
}

impl fmt::Display for Pattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, part) in [&self.head].into_iter().chain(&self.tail).enumerate() {
            if index > 0 {
                out.write_char('*')?;
            }
            for (at, c) in part.char_indices() {
                let at_an_end = at == 0 || at + c.len_utf8() == part.len();
                match c {
                    '\\' | '|' | '*' => write!(out, "\\{c}")?,
                    '#' if at == 0 => out.write_str("\\#")?,
                    ' ' if !at_an_end => out.write_char(c)?,
                    _ if c.is_control() || c.is_whitespace() || c == '\u{feff}' => {
                        write!(out, "{}", c.escape_unicode())?
                    }
                    _ => out.write_char(c)?,
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_the_star_is_a_wildcard() {
        for (pattern, name, matches) in [
            ("a.B.c", "a.B.c", true),
            ("a.B.c", "a.B.cd", false),
            ("a.B.c", "a.b.c", false),
            ("a.B.*", "a.B.c", true),
            ("a.B.*", "a.Bb.c", false),
            ("a.B.*", "x.a.B.c", false),
            ("*.adds", "a.adds", true),
            ("*.adds", "a.adds2", false),
            ("ab*ba", "aba", false),
            ("a*x*y*z", "a-y-x-z", false),
            ("a*x*y*z", "a-x-y-z", true),
            ("t[a?]", "t[ab]", false),
            (r"t[\*]", "t[x]", false),
            (r"t[\*]", "t[*]", true),
            (r"t[a\nb]", r"t[a\nb]", true),
            (r"t[a\u{a}b]", "t[a\nb]", true),
            (r"dir\\*", r"dir\file", true),
        ] {
            assert_eq!(Pattern::parse(pattern).matches(name), matches, "{pattern} against {name}");
        }
    }

    #[test]
    fn a_star_in_disguise_is_seen_through() {
        for broad in
            ["*", "**", "*.*", "* *", "*Test*", "*.test_*", "tests.*", "t*", "com.*", "*e*", "*_a*", "src/*.ts*"]
        {
            assert!(Pattern::parse(broad).matches_nearly_every_test(), "{broad}");
        }
        for narrow in ["shop.*", "test_a*", "*.adds", "*Tax*", "com.shop.*", "test", r"\*", "*購入*"] {
            assert!(!Pattern::parse(narrow).matches_nearly_every_test(), "{narrow}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(3), ..ProptestConfig::default() })]

        #[test]
        fn a_written_name_reads_back_as_itself(name in r"[a#|*,\\ \n\tu{}2é]{1,12}") {
            let written = Pattern::exact(&name).to_string();
            prop_assert_eq!(split(&written, '|', 9).len(), 1);
            prop_assert_eq!(Pattern::parse(written.trim()), Pattern::exact(&name));
        }

        #[test]
        fn patterns_overlap_exactly_when_a_name_matches_both(one in "[ab*]{0,4}", other in "[ab*]{0,4}") {
            let (one, other) = (Pattern::parse(&one), Pattern::parse(&other));
            let mut names = (1..256u32).map(|n| format!("{n:b}")[1..].replace('0', "a").replace('1', "b"));
            prop_assert_eq!(one.overlaps(&other), names.any(|name| one.matches(&name) && other.matches(&name)));
        }
    }
}
