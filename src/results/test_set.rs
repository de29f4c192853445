//! Which tests ran, as hashes: a passing test needs no more than that.

use itertools::{EitherOrBoth, Itertools};
use rayon::slice::ParallelSliceMut;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::report::Test;

const KEYS_PER_CHUNK: usize = 256;

/// A test's id, suite and file in eight bytes. Stored, so the way it is made must never change.
///
/// A class's set-up is reported only when it fails. To show that it passed, a test set also holds a marker for each
/// class that ran: the key of that failure, with 1 as its last byte. Every other key is even.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TestKey(pub u64);

/// A suite and file, hashed once for all their tests.
#[derive(Clone, Copy)]
pub(super) struct SuiteHash(u64);

impl SuiteHash {
    pub(super) fn of(test: &Test) -> Self {
        Self(xxh3_64_with_seed(test.file.as_deref().unwrap_or_default().as_bytes(), xxh3_64(test.suite.as_bytes())))
    }

    pub(super) fn key(self, test: &Test) -> TestKey {
        if test.is_whole_class() {
            TestKey(self.hash(test.class()) & !0xff | self.hash(test.name()) & 0xfe)
        } else {
            TestKey(self.hash(test.id()) & !1)
        }
    }

    pub(super) fn class_marker(self, test: &Test) -> TestKey {
        TestKey(self.hash(test.class())).marker()
    }

    fn hash(self, name: &str) -> u64 {
        xxh3_64_with_seed(name.as_bytes(), self.0)
    }
}

impl TestKey {
    pub fn of(test: &Test) -> Self {
        SuiteHash::of(test).key(test)
    }

    /// Which of a test set's chunks holds this key. Their number is a power of two.
    pub fn chunk(self, chunks: usize) -> usize {
        ((u128::from(self.0) * chunks as u128) >> 64) as usize
    }

    /// What shows that this ran, should it be a class's set-up.
    pub fn marker(self) -> Self {
        Self(self.0 & !0xff | 1)
    }

    fn is_marker(self) -> bool {
        self.0 & 1 == 1
    }
}

/// Sorted keys. Namesakes appear once each, a marker only once.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TestSet(Vec<TestKey>);

impl TestSet {
    pub fn new(mut keys: Vec<TestKey>) -> Self {
        keys.par_sort_unstable();
        keys.dedup_by(|a, b| a == b && a.is_marker());
        Self(keys)
    }

    /// The keys as bytes, cut by their leading bits, so that two test sets which differ a little share the rest.
    pub fn chunks(&self) -> Vec<Vec<u8>> {
        let mut chunks = vec![Vec::new(); (self.0.len() / KEYS_PER_CHUNK).next_power_of_two()];
        for key in &self.0 {
            let index = key.chunk(chunks.len());
            chunks[index].extend(key.0.to_be_bytes());
        }
        chunks
    }

    pub fn from_chunks<'a>(chunks: impl IntoIterator<Item = &'a Vec<u8>>) -> Self {
        let words = chunks.into_iter().flat_map(|chunk| chunk.as_chunks().0);
        Self::new(words.map(|key| TestKey(u64::from_be_bytes(*key))).collect())
    }

    pub fn keys(&self) -> &[TestKey] {
        &self.0
    }

    /// How many tests have this key.
    pub fn count(&self, key: TestKey) -> usize {
        self.0.partition_point(|&other| other <= key) - self.0.partition_point(|&other| other < key)
    }

    /// Like [`Self::count`], but a class's set-up also ran when its tests did.
    pub fn runs_of(&self, key: TestKey) -> usize {
        self.count(key).max(self.count(key.marker()))
    }

    /// The number of tests, markers aside.
    pub fn tests(&self) -> usize {
        self.0.iter().filter(|key| !key.is_marker()).count()
    }

    /// Every test that is in either; one that is in both counts once.
    pub fn union(&self, other: &Self) -> Self {
        Self(self.0.iter().merge_join_by(&other.0, Ord::cmp).map(EitherOrBoth::into_left).copied().collect())
    }
}
