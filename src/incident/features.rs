//! A failure as a vector of weighted terms, so that similarity is a dot product.

use itertools::{EitherOrBoth, Itertools};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::fingerprint::trace::{Frame, Link, Trace};
use crate::fingerprint::{Values, could_be_any_line, denoise};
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

/// What the matchers of JavaScript, Go and .NET say, or are called. Their tests assert inline, so it tells nothing.
#[rustfmt::skip]
const MATCHER_WORDS: [&str; 52] = [
    "expect", "received", "object", "equality", "equal", "equals", "deeply", "deep", "strict", "strictly", "true", "false",
    "error", "errorf", "fatal", "fatalf", "diff", "differ", "differs", "values", "value", "failure", "failed", "should",
    "string", "strings", "lengths", "both", "at", "index", "that", "have", "contain", "contains", "length", "match",
    "locator", "timeout", "ms", "waiting", "null", "nil", "undefined", "await", "system", "elements", "collection",
    "collections", "pos", "trace", "messages", "unexpected",
];
const INLINE_LANGUAGES: [&str; 10] = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "go", "cs"];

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
    /// The product's function that threw.
    Thrower,
    /// A word of the message or of the failing statement, as the name of something.
    NamedWord,
    Class,
    /// A file, which holds tests of many things.
    Module,
    ClassWord,
    NameWord,
    /// These three count however little else two failures share.
    SameThrower,
    SameJvmClass,
    SameSpelling,
}

impl Field {
    fn weight(self) -> f32 {
        match self {
            Self::AssertedAt => 1.5,
            Self::RootCause => 1.2,
            Self::MessageWord => 0.8,
            Self::Class => 0.85,
            Self::Thrower => 0.8,
            Self::NameWord => 0.7,
            Self::FrameWord => 0.6,
            Self::MessagePair => 0.5,
            Self::ErrorType | Self::Module => 0.4,
            Self::ClassWord | Self::NamedWord => 0.3,
            Self::SameThrower | Self::SameSpelling => 0.1,
            Self::SameJvmClass => 0.08,
        }
    }

    /// The words of names are one vocabulary: a test called `addAll` is about the function `addAll`.
    fn vocabulary(self) -> u64 {
        match self {
            Self::ClassWord | Self::NameWord | Self::NamedWord => Self::FrameWord as u64,
            other => other as u64,
        }
    }
}

/// Sorted by term.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Features(Vec<(u64, f32)>);

impl Features {
    /// For comparing failures of one run, where tests that are named alike probably share a cause.
    pub fn in_run(trace: &Trace, test: &Test) -> Self {
        let mut terms = Terms::of(trace);
        let name = if test.name().is_empty() { test.id() } else { test.name() };
        let name = name.split(['[', '(']).next().unwrap_or_default();
        let numbers = name.split(|c: char| !c.is_ascii_digit()).filter(|number| number.len() > 1).map(Vec::from);
        let thrower = trace
            .root()
            .telling_frames()
            .next()
            .map(Frame::short_name)
            .filter(|name| !name.to_lowercase().contains("test"));
        let thrower = thrower.filter(|_| !trace.root().telling_frames().next().is_some_and(Frame::is_nameless));
        let class = Some(test.class()).filter(|class| !class.is_empty() && *class != test.id());
        if asserts_inline(trace) {
            terms.add(Field::Module, trace.error.telling_frames().last().map(|frame| &frame.path));
            terms.add(Field::RootCause, wrapped_error(trace));
        } else {
            terms.add(Field::Class, class);
            terms.add(Field::ClassWord, words(test.class().rsplit('.').next().unwrap_or_default()));
        }
        let said = words(opening(trace.root())).chain(words(trace.statement.lines().next().unwrap_or_default()));
        terms.add(Field::NamedWord, said.filter(|word| !is_one_of(&BOILERPLATE, word) && is_telling(trace, word)));
        terms.add(Field::Thrower, thrower);
        terms.add(Field::NameWord, words(name).filter(|word| is_telling(trace, word)).chain(numbers));

        let is_jvm =
            trace.error.frames.iter().any(|frame| [".java", ".kt"].iter().any(|end| frame.path.ends_with(end)));
        // An error that names its cause needs no help from its test's name.
        let is_vague = could_be_any_line(trace);
        let spelling = if is_vague { name.to_lowercase().replace("test", "").into_bytes() } else { Vec::new() };
        let features = terms
            .normalised(UNTOLD)
            .with(Field::SameThrower, thrower)
            .with(Field::SameJvmClass, class.filter(|_| is_jvm && is_vague));
        features.with(Field::SameSpelling, spelling.windows(4))
    }

    /// With terms that add at most their weight to a similarity, and take nothing from the others.
    fn with(mut self, field: Field, terms: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let hashes =
            terms.into_iter().map(|term| xxh3_64_with_seed(term.as_ref(), field as u64)).unique().collect_vec();
        self.0.extend(hashes.iter().map(|&hash| (hash, (field.weight() / hashes.len() as f32).sqrt())));
        self.0.sort_by_key(|entry| entry.0);
        self
    }

    /// For comparing failures of different runs, by their text alone.
    pub fn of_cause(trace: &Trace) -> Self {
        let (mut terms, root) = (Terms::of(trace), trace.root());
        if Values::in_error(&root.kind, opening(root)) == Values::Asserted {
            // A file's name alone is no place.
            let frame = root.telling_frames().next().filter(|frame| !frame.is_nameless());
            let place = frame.map(|frame| [&*frame.name, &frame.code].concat());
            terms.add(Field::AssertedAt, [place.unwrap_or_else(|| [opening(root), &trace.statement].concat())]);
        }
        terms.normalised(0.0)
    }

    /// What the root cause says, wherever it was thrown.
    pub(super) fn of_root_cause(trace: &Trace) -> Self {
        Terms::said_by(&[trace.root()], |_| true).normalised(UNTOLD)
    }

    pub(super) fn entries(&self) -> &[(u64, f32)] {
        &self.0
    }

    /// From 0, nothing shared, to 1 for two causes.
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
    fn of<'a>(trace: &'a Trace) -> Self {
        let links = [Some(&trace.error), trace.causes.last()].into_iter().flatten().collect_vec();
        let frames = links.iter().flat_map(|link| link.telling_frames().take(FRAMES));
        let place = |frame: &'a Frame| if asserts_inline(trace) { frame.function() } else { frame.short_name() };
        let mut terms = Self::said_by(&links, |word| is_telling(trace, word));
        terms
            .add(Field::FrameWord, frames.flat_map(|frame| words(place(frame))).filter(|word| is_telling(trace, word)));
        terms
    }

    /// The last link is the root cause.
    fn said_by(links: &[&Link], keeps: impl Fn(&[u8]) -> bool) -> Self {
        let said = links
            .iter()
            .map(|link| words(&denoise(opening(link), Values::Incidental)).filter(|word| keeps(word)).collect_vec())
            .collect_vec();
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
                && term.split(|&byte| byte == b' ').all(|word| is_one_of(&BOILERPLATE, word));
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

/// Go has no chain of causes: each caller puts its own words in front of the error's.
fn wrapped_error(trace: &Trace) -> Option<String> {
    let message = Some(opening(&trace.error)).filter(|_| trace.error.kind.is_empty())?;
    let cause = message.lines().rev().find_map(|line| line.rsplit_once(": "))?.1;
    (words(cause).filter(|word| is_telling(trace, word)).count() > 1).then(|| denoise(cause, Values::Incidental))
}

fn asserts_inline(trace: &Trace) -> bool {
    let ending = trace.error.telling_frames().next().and_then(|frame| frame.path.rsplit('.').next());
    ending.is_some_and(|ending| INLINE_LANGUAGES.contains(&ending))
}

fn is_telling(trace: &Trace, word: &[u8]) -> bool {
    !(is_one_of(&MATCHER_WORDS, word) || is_one_of(&BOILERPLATE, word)) || !asserts_inline(trace)
}

fn is_one_of(list: &[&str], word: &[u8]) -> bool {
    list.iter().any(|listed| listed.as_bytes() == word)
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
