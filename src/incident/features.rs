//! A failure as a vector of weighted terms, so that similarity is a dot product.

use itertools::{EitherOrBoth, Itertools};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::fingerprint::trace::{Link, Trace};
use crate::fingerprint::{Values, denoise};
use crate::report::Test;

/// Past this a message is data, and would drown the words that describe it.
const MESSAGE_BYTES: usize = 600;
const FRAMES: usize = 5;

/// Added to a vector's squared length, so that two failures which say little are not alike just for that.
const UNTOLD: f32 = 2.0;

/// What assertion libraries say of every failure counts for less.
const BOILERPLATE_WEIGHT: f32 = 0.6;
const BOILERPLATE: [&str; 19] = [
    "actual", "an", "and", "are", "assert", "be", "but", "expected", "for", "got", "in", "is", "not", "of", "the",
    "to", "want", "was", "with",
];

/// Where a term comes from. No one of them tells causes apart, so all count.
#[derive(Clone, Copy)]
enum Field {
    ErrorType,
    MessageWord,
    MessagePair,
    /// All that the root cause says, unless it is an assertion, which many bugs share.
    RootCause,
    /// Where an assertion failed, which is most of what it is about.
    AssertedAt,
    FrameWord,
    Class,
    ClassWord,
    NameWord,
}

impl Field {
    fn weight(self) -> f32 {
        match self {
            Self::AssertedAt => 1.5,
            Self::RootCause => 1.2,
            Self::MessageWord => 1.0,
            Self::Class => 0.85,
            Self::NameWord => 0.7,
            Self::FrameWord => 0.6,
            Self::MessagePair => 0.5,
            Self::ErrorType => 0.4,
            Self::ClassWord => 0.3,
        }
    }

    /// The words of names are one vocabulary: a test called `addAll` is about the function `addAll`.
    fn vocabulary(self) -> u64 {
        match self {
            Self::ClassWord | Self::NameWord => Self::FrameWord as u64,
            other => other as u64,
        }
    }
}

/// Sorted by term, and of length 1 at most.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Features(Vec<(u64, f32)>);

impl Features {
    /// For comparing failures of one run, where tests that are named alike probably share a cause.
    pub fn in_run(trace: &Trace, test: &Test) -> Self {
        let mut terms = Terms::of(trace);
        let name = if test.name().is_empty() { test.id() } else { test.name() };
        let name = name.split(['[', '(']).next().unwrap_or_default();
        let numbers = name.split(|c: char| !c.is_ascii_digit()).filter(|number| number.len() > 1).map(Vec::from);
        terms.add(Field::Class, Some(test.class()).filter(|class| !class.is_empty()));
        terms.add(Field::ClassWord, words(test.class().rsplit('.').next().unwrap_or_default()));
        terms.add(Field::NameWord, words(name).chain(numbers));
        terms.normalised(UNTOLD)
    }

    /// For comparing failures of different runs, by their text alone.
    pub fn of_cause(trace: &Trace) -> Self {
        let (mut terms, root) = (Terms::of(trace), trace.root());
        if Values::in_error(&root.kind, opening(root)) == Values::Asserted {
            let place = root.telling_frames().next().map(|frame| [&*frame.name, &frame.code].concat());
            terms.add(Field::AssertedAt, [place.unwrap_or_else(|| opening(root).into())]);
        }
        terms.normalised(0.0)
    }

    /// What the root cause says, wherever it was thrown.
    pub(super) fn of_root_cause(trace: &Trace) -> Self {
        Terms::said_by(&[trace.root()]).normalised(UNTOLD)
    }

    pub(super) fn entries(&self) -> &[(u64, f32)] {
        &self.0
    }

    /// From 0, nothing shared, to 1.
    pub fn similarity(&self, other: &Self) -> f32 {
        let pairs = self.0.iter().merge_join_by(&other.0, |a, b| a.0.cmp(&b.0));
        pairs.filter_map(EitherOrBoth::both).map(|(a, b)| a.1 * b.1).sum()
    }

    /// Keys that similar failures very likely share, and others seldom do: MinHash, in bands.
    pub fn anchors(&self) -> Vec<u64> {
        const BANDS: u64 = 8;
        const ROWS: u64 = 2;
        let hashes = |seed| self.0.iter().map(move |(term, _)| xxh3_64_with_seed(&term.to_le_bytes(), seed));
        let least = |seed| hashes(seed).min().unwrap_or(seed);
        (0..BANDS).map(|band| (0..ROWS).fold(0u64, |key, row| key.rotate_left(32) ^ least(band * ROWS + row))).collect()
    }
}

#[derive(Default)]
struct Terms(Vec<(u64, f32)>);

impl Terms {
    fn of(trace: &Trace) -> Self {
        let links = [Some(&trace.error), trace.causes.last()].into_iter().flatten().collect_vec();
        let frames = links.iter().flat_map(|link| link.telling_frames().take(FRAMES));
        let mut terms = Self::said_by(&links);
        terms.add(Field::FrameWord, frames.flat_map(|frame| words(frame.short_name())));
        terms
    }

    /// The last link is the root cause.
    fn said_by(links: &[&Link]) -> Self {
        let said =
            links.iter().map(|link| words(&denoise(opening(link), Values::Incidental)).collect_vec()).collect_vec();
        let mut terms = Self::default();
        terms.add(Field::ErrorType, links.iter().map(|link| link.short_kind()));
        terms.add(Field::MessageWord, said.iter().flatten());
        if let Some((root, said)) = links.last().zip(said.last()) {
            let is_telling = said.len() > 1 && Values::in_error(&root.kind, opening(root)) == Values::Incidental;
            terms.add(Field::MessagePair, said.windows(2).map(|pair| pair.join(&b' ')));
            terms.add(Field::RootCause, is_telling.then(|| said.join(&b' ')));
        }
        terms
    }

    /// A field with many terms counts for more than one with few, but not in proportion.
    fn add(&mut self, field: Field, terms: impl IntoIterator<Item = impl AsRef<[u8]>>) {
        let weighed = |term: &[u8]| {
            let is_boilerplate = matches!(field, Field::MessageWord | Field::MessagePair)
                && term
                    .split(|&byte| byte == b' ')
                    .all(|word| BOILERPLATE.iter().any(|common| common.as_bytes() == word));
            (xxh3_64_with_seed(term, field.vocabulary()), if is_boilerplate { BOILERPLATE_WEIGHT } else { 1.0 })
        };
        let terms = terms
            .into_iter()
            .map(|term| weighed(term.as_ref()))
            .sorted_unstable_by_key(|term| term.0)
            .dedup()
            .collect_vec();
        let weight = field.weight() / (terms.len() as f32).powf(0.3);
        self.0.extend(terms.into_iter().map(|(hash, share)| (hash, share * weight)));
    }

    fn normalised(mut self, untold: f32) -> Features {
        self.0.sort_by_key(|entry| entry.0);
        let summed =
            self.0.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|entry| entry.1).sum::<f32>()));
        let summed = summed.collect_vec();
        let length = (untold + summed.iter().map(|(_, weight)| weight * weight).sum::<f32>()).sqrt();
        Features(summed.into_iter().map(|(term, weight)| (term, weight / length)).collect())
    }
}

fn opening(link: &Link) -> &str {
    &link.message[..link.message.floor_char_boundary(MESSAGE_BYTES)]
}

/// The words of prose, and of `camelCase` and `snake_case` names, in lower case.
fn words(text: &str) -> impl Iterator<Item = Vec<u8>> {
    const IN_EVERY_TEST: [&[u8]; 6] = [b"test", b"tests", b"py", b"js", b"go", b"rs"];
    let letters = text.as_bytes().split(|byte| byte.is_ascii() && !byte.is_ascii_alphabetic());
    let words = letters.flat_map(|run| run.chunk_by(|a, b| !(a.is_ascii_lowercase() && b.is_ascii_uppercase())));
    words
        .filter(|word| word.len() > 1)
        .map(<[u8]>::to_ascii_lowercase)
        .filter(|word| !IN_EVERY_TEST.contains(&word.as_slice()))
}
