//! Reads `signs.toml` and finds its phrases.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use serde::Deserialize;

use super::tokens::spell;
use crate::verdict::Cause;

const MAX_QUOTE_LEN: usize = 160;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sign {
    pub cause: Cause,
    pub strength: Strength,
    /// Completes a sentence of the verdict.
    pub says: String,
    shape: Option<Shape>,
    #[serde(default)]
    any: Vec<String>,
    #[serde(default)]
    with: Vec<String>,
    #[serde(default)]
    unless: Vec<String>,
}

/// How often a sign doubles the odds of its cause.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Strength {
    Weak = 1,
    Fair = 2,
    Strong = 3,
    Decisive = 5,
}

/// What no phrase can express. `signs.toml` describes each where it is used.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    ReorderedValues,
    ComparedTimes,
    FixedPort,
    FixedPath,
    RemoteUrl,
    ComparedDocument,
    WritesSharedState,
    ReadsSharedState,
    ReachesSharedState,
    MissesSharedState,
    UsesOutsideObject,
}

/// One line of evidence: the part to search, and the line to quote.
pub struct Line<'a> {
    pub searched: &'a str,
    pub quote: &'a str,
}

/// A sign that was found, and where.
pub struct SignMatch {
    pub sign: &'static Sign,
    pub strength: Strength,
    pub quote: String,
}

#[derive(Clone, Copy)]
enum Role {
    Any,
    With,
    Unless,
}

struct Phrase {
    spelled: String,
    sign: usize,
    role: Role,
}

pub struct Signs {
    signs: &'static [Sign],
    phrases: Vec<Phrase>,
    searcher: AhoCorasick,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    failure: Vec<Sign>,
    code: Vec<Sign>,
}

pub const SOURCE: &str = include_str!("signs.toml");
static FILE: LazyLock<File> = LazyLock::new(|| toml::from_str(SOURCE).expect("signs.toml is valid"));
pub static IN_FAILURE: LazyLock<Signs> = LazyLock::new(|| Signs::new(&FILE.failure));
pub static IN_CODE: LazyLock<Signs> = LazyLock::new(|| Signs::new(&FILE.code));

impl Signs {
    fn new(signs: &'static [Sign]) -> Self {
        let mut phrases = Vec::new();
        for (index, sign) in signs.iter().enumerate() {
            for (role, list) in [(Role::Any, &sign.any), (Role::With, &sign.with), (Role::Unless, &sign.unless)] {
                phrases.extend(list.iter().map(|phrase| Phrase { spelled: spell(phrase), sign: index, role }));
            }
        }
        let searcher = AhoCorasick::new(phrases.iter().map(|phrase| &phrase.spelled));
        Self { signs, searcher: searcher.expect("a few hundred phrases fit"), phrases }
    }

    /// Each sign that these lines and shapes show, once, with the first line that shows it.
    pub fn find<'a>(&self, lines: impl Iterator<Item = Line<'a>>, shapes: &[(Shape, &'a str)]) -> Vec<SignMatch> {
        let mut seen = vec![[None; 3]; self.signs.len()];
        for line in lines {
            for found in self.searcher.find_overlapping_iter(&spell(line.searched)) {
                let Phrase { spelled, sign, role } = &self.phrases[found.pattern()];
                seen[*sign][*role as usize].get_or_insert((line.quote, spelled.as_str()));
            }
        }
        let matched = |(sign, [any, with, unless]): (&'static Sign, [Option<(&str, &str)>; 3])| {
            let shaped = shapes.iter().find(|(shape, _)| sign.shape == Some(*shape)).map(|(_, line)| (*line, ""));
            let (line, phrase) = shaped.or(any)?;
            let holds = (sign.with.is_empty() || with.is_some()) && unless.is_none();
            holds.then(|| SignMatch { sign, strength: sign.strength, quote: quote(line.trim(), phrase).to_owned() })
        };
        self.signs.iter().zip(seen).filter_map(matched).collect()
    }
}

/// The line or, of a long one, a part that has the phrase.
fn quote<'a>(line: &'a str, phrase: &str) -> &'a str {
    let part = |start: usize| {
        let rest = &line[line.floor_char_boundary(start)..];
        let rest = rest.split_once(' ').filter(|_| start > 0).map_or(rest, |(_, whole_words)| whole_words);
        rest[..rest.floor_char_boundary(MAX_QUOTE_LEN)].trim()
    };
    let mut parts = (0..line.len()).step_by(MAX_QUOTE_LEN / 2).map(part);
    parts.find(|part| spell(part).contains(phrase)).unwrap_or_else(|| part(0))
}
