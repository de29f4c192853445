//! A failure as a vector of weighted words, so that similarity is a dot product.

use itertools::{EitherOrBoth, Itertools};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::fingerprint::trace::Trace;
use crate::fingerprint::{Values, denoise};
use crate::report::Test;

/// Past this a message is data, and would drown the words that describe it.
const MESSAGE_BYTES: usize = 400;
const FRAMES: usize = 8;

/// Sorted by word, and of length 1.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Features(Vec<(u64, f32)>);

impl Features {
    /// Leave the test out to compare causes alone.
    pub fn of(trace: &Trace, test: Option<&Test>) -> Self {
        let mut weighted = Vec::new();
        for link in [&trace.error, trace.root()] {
            let message = &link.message[..link.message.floor_char_boundary(MESSAGE_BYTES)];
            weighted
                .extend(words(link.short_kind()).chain(words(&denoise(message, Values::Incidental))).map(|w| (w, 1.0)));
            weighted.extend(link.telling_frames().take(FRAMES).flat_map(|frame| words(&frame.name)).map(|w| (w, 1.0)));
        }
        weighted.extend(test.into_iter().flat_map(|test| words(test.id())).map(|w| (w, 1.0)));
        Self::normalised(weighted)
    }

    /// What the root cause says, wherever it was thrown.
    pub(super) fn of_root_cause(trace: &Trace) -> Self {
        let root = trace.root();
        let message = &root.message[..root.message.floor_char_boundary(MESSAGE_BYTES)];
        Self::normalised(
            words(root.short_kind()).chain(words(&denoise(message, Values::Incidental))).map(|w| (w, 1.0)).collect(),
        )
    }

    fn normalised(mut weighted: Vec<(u64, f32)>) -> Self {
        weighted.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        weighted.dedup_by_key(|entry| entry.0);
        let length = weighted.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
        Self(weighted.into_iter().map(|(word, weight)| (word, weight / length)).collect())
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
        const ROWS: u64 = 3;
        let least =
            |seed| self.0.iter().map(|(word, _)| xxh3_64_with_seed(&word.to_le_bytes(), seed)).min().unwrap_or(seed);
        (0..BANDS).map(|band| (0..ROWS).fold(0, |key, row| key ^ least(band * ROWS + row))).collect()
    }
}

/// The hashes of the words in prose or in `camelCase` and `snake_case` names, numbers aside.
fn words(text: &str) -> std::vec::IntoIter<u64> {
    let letters = text.as_bytes().split(|byte| byte.is_ascii() && !byte.is_ascii_alphabetic());
    let words = letters.flat_map(|run| run.chunk_by(|a, b| !(a.is_ascii_lowercase() && b.is_ascii_uppercase())));
    words
        .filter(|word| word.len() > 1)
        .map(|word| xxh3_64_with_seed(&word.to_ascii_lowercase(), 0))
        .collect_vec()
        .into_iter()
}
