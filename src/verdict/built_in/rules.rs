//! Reads `signs.toml` and finds its phrases.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use serde::Deserialize;

use super::words::spell;
use crate::verdict::Cause;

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
    UsesOutsideObject,
}

/// One line of evidence: the part to search, and the line to quote.
pub struct Line<'a> {
    pub searched: &'a str,
    pub quote: &'a str,
}

/// A sign that was found, and where.
pub struct Finding {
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

pub struct Signs {
    signs: &'static [Sign],
    phrases: AhoCorasick,
    /// For each phrase, its sign and the part it plays there.
    roles: Vec<(usize, Role)>,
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
        let (mut phrases, mut roles) = (Vec::new(), Vec::new());
        for (index, sign) in signs.iter().enumerate() {
            for (role, list) in [(Role::Any, &sign.any), (Role::With, &sign.with), (Role::Unless, &sign.unless)] {
                phrases.extend(list.iter().map(|phrase| spell(phrase)));
                roles.extend(list.iter().map(|_| (index, role)));
            }
        }
        Self { signs, phrases: AhoCorasick::new(phrases).expect("a few hundred phrases fit"), roles }
    }

    /// Each sign that these lines and shapes show, once, with the first line that shows it.
    pub fn find<'a>(&self, lines: impl Iterator<Item = Line<'a>>, shapes: &[(Shape, &'a str)]) -> Vec<Finding> {
        let mut seen = vec![[None; 3]; self.signs.len()];
        for line in lines {
            for found in self.phrases.find_overlapping_iter(&spell(line.searched)) {
                let (sign, role) = self.roles[found.pattern()];
                seen[sign][role as usize].get_or_insert(line.quote);
            }
        }
        let finding = |(sign, [any, with, unless]): (&'static Sign, [Option<&str>; 3])| {
            let shaped = shapes.iter().find(|(shape, _)| sign.shape == Some(*shape)).map(|(_, quote)| *quote);
            let quote = shaped.or(any)?.trim().to_owned();
            let holds = (sign.with.is_empty() || with.is_some()) && unless.is_none();
            holds.then_some(Finding { sign, strength: sign.strength, quote })
        };
        self.signs.iter().zip(seen).filter_map(finding).collect()
    }
}
