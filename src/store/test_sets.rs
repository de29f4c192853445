//! Sets of tests and their chunks, each stored once.

use anyhow::{Context, Result};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::Session;
use super::sql::{execute, insert};
use crate::results::{TestKey, TestSet};

type Digest = i64;

fn digest(bytes: &[u8]) -> Digest {
    xxh3_64(bytes).cast_signed()
}

fn keys_in(bytes: &[u8]) -> &[[u8; 8]] {
    bytes.as_chunks().0
}

impl Session {
    pub(super) async fn save_test_set(&mut self, test_set: &TestSet) -> Result<Digest> {
        let chunks = test_set.chunks().into_iter().map(|chunk| (digest(&chunk), chunk)).collect_vec();
        let list = chunks.iter().flat_map(|(digest, _)| digest.to_be_bytes()).collect_vec();
        let insert = "INSERT INTO rosters VALUES ($1, $2) ON CONFLICT DO NOTHING";
        if execute!(self, insert, digest(&list), &list)? > 0 {
            insert!(self, "INSERT INTO chunks", "ON CONFLICT DO NOTHING", chunks, |(digest, keys)| [*digest, keys]);
        }
        Ok(digest(&list))
    }

    pub(super) async fn test_set(&mut self, test_set: Digest) -> Result<TestSet> {
        let list = self.chunk_lists(&[test_set]).await?.remove(0);
        let chunks = self.chunks(list.iter().copied()).await?;
        let bytes = list.iter().map(|digest| chunks.get(digest)).collect::<Option<Vec<_>>>().context(DAMAGED)?;
        Ok(TestSet::from_chunks(bytes))
    }

    /// For each test set, which of `tests` it holds, and how often. Only the chunks that could hold them are read.
    pub(super) async fn members(
        &mut self,
        test_sets: &[Digest],
        tests: &[TestKey],
    ) -> Result<Vec<FxHashMap<TestKey, usize>>> {
        let lists = self.chunk_lists(test_sets).await?;
        let home = |list: &[Digest], test: TestKey| list.get(test.chunk(list.len())).copied();
        let wanted =
            lists.iter().flat_map(|list| tests.iter().filter_map(|&test| home(list, test))).collect::<FxHashSet<_>>();
        let chunks = self.chunks(wanted.into_iter()).await?;
        let runs = |list: &[Digest], test: TestKey| {
            let keys = keys_in(chunks.get(&home(list, test)?)?);
            let count =
                |key: [u8; 8]| keys.partition_point(|&other| other <= key) - keys.partition_point(|&other| other < key);
            Some((test, count(test.0.to_be_bytes()).max(count(test.marker().0.to_be_bytes()))))
                .filter(|found| found.1 > 0)
        };
        Ok(lists.iter().map(|list| tests.iter().filter_map(|&test| runs(list, test)).collect()).collect())
    }

    pub(super) async fn chunk_lists(&mut self, test_sets: &[Digest]) -> Result<Vec<Vec<Digest>>> {
        let rows: Vec<(Digest, Vec<u8>)> =
            self.select_in("SELECT digest, chunks FROM rosters WHERE digest", test_sets).await?;
        let found: FxHashMap<_, _> = rows.into_iter().collect();
        let list = |test_set| {
            Ok(keys_in(found.get(test_set).context(DAMAGED)?).iter().copied().map(i64::from_be_bytes).collect())
        };
        test_sets.iter().map(list).collect()
    }

    async fn chunks(&mut self, digests: impl Iterator<Item = Digest>) -> Result<FxHashMap<Digest, Vec<u8>>> {
        let digests = digests.collect_vec();
        let rows: Vec<(Digest, Vec<u8>)> =
            self.select_in("SELECT digest, test_keys FROM chunks WHERE digest", &digests).await?;
        Ok(rows.into_iter().collect())
    }
}

const DAMAGED: &str = "the history is damaged: a run's list of tests is missing";
