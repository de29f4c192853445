//! Which tests ran, as hashes: a passing test needs no more than that.

use itertools::{EitherOrBoth, Itertools};
use rayon::slice::ParallelSliceMut;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::report::Test;

/// A test's id, suite and file in eight bytes. The lowest bit marks a whole class. Stored, so it must never change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TestKey(pub u64);

/// A suite and file, hashed once for all their tests.
#[derive(Clone, Copy)]
pub(super) struct Home(u64);

impl Home {
    pub(super) fn of(test: &Test) -> Self {
        Self(xxh3_64_with_seed(test.file.as_deref().unwrap_or_default().as_bytes(), xxh3_64(test.suite.as_bytes())))
    }

    pub(super) fn key(self, test: &Test) -> TestKey {
        TestKey(xxh3_64_with_seed(test.id().as_bytes(), self.0) & !1 | u64::from(test.is_whole_class()))
    }

    /// The key that a failure of this test's class would have.
    pub(super) fn class_key(self, test: &Test) -> TestKey {
        TestKey(xxh3_64_with_seed(test.class().as_bytes(), self.0) | 1)
    }
}

impl TestKey {
    pub fn of(test: &Test) -> Self {
        Home::of(test).key(test)
    }

    pub fn is_class(self) -> bool {
        self.0 & 1 == 1
    }
}

/// Sorted keys. Namesakes appear once each, a class only once.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Roster(Vec<TestKey>);

impl Roster {
    pub fn new(mut keys: Vec<TestKey>) -> Self {
        keys.par_sort_unstable();
        keys.dedup_by(|a, b| a == b && a.is_class());
        Self(keys)
    }

    pub fn keys(&self) -> &[TestKey] {
        &self.0
    }

    /// How many tests have this key.
    pub fn count(&self, key: TestKey) -> usize {
        self.0.partition_point(|&other| other <= key) - self.0.partition_point(|&other| other < key)
    }

    /// The number of tests, classes aside.
    pub fn tests(&self) -> usize {
        self.0.iter().filter(|key| !key.is_class()).count()
    }

    /// Every test that is in either; one that is in both counts once.
    pub fn union(&self, other: &Self) -> Self {
        Self(self.0.iter().merge_join_by(&other.0, Ord::cmp).map(EitherOrBoth::into_left).copied().collect())
    }
}
