//! How much one attempt may add to the history and hold in memory, whatever a fork puts in its artifacts.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use xxhash_rust::xxh3::xxh3_64;

use crate::results::Part;

/// Room for some 30,000 failures, or for two million different tests.
const MAX_BYTES: usize = 16 << 20;
/// Cells that run the same tests share them in the history, but not in memory.
const MAX_RESULTS: usize = 50_000_000;
/// What a part or a failure takes beside its names: field names, hashes and the start of a message.
const OVERHEAD: usize = 300;

#[derive(Debug, thiserror::Error)]
#[error(
    "its evidence is too much to keep (over {} MiB of failures, problems and tests, or {} million results)",
    MAX_BYTES >> 20,
    MAX_RESULTS / 1_000_000
)]
pub struct TooMuchEvidence;

#[derive(Default)]
pub struct SizeLimit {
    bytes: usize,
    results: usize,
    chunks: HashSet<u64>,
}

impl SizeLimit {
    /// Fails with [`TooMuchEvidence`]. Messages and traces are not weighed: the history branch shortens those instead.
    pub fn add(&mut self, part: &Part) -> Result<()> {
        self.bytes += OVERHEAD + serde_json::to_vec(&(&part.slot, &part.problems))?.len();
        for failure in &part.failures {
            self.bytes += OVERHEAD + serde_json::to_vec(&(&failure.test, &failure.text.kind))?.len();
        }
        for test_set in [&part.ran, &part.skipped] {
            self.results += test_set.keys().len();
            let new = test_set.chunks().into_iter().filter(|chunk| self.chunks.insert(xxh3_64(chunk)));
            self.bytes += new.map(|chunk| chunk.len()).sum::<usize>();
        }
        ensure!(self.bytes <= MAX_BYTES && self.results <= MAX_RESULTS, TooMuchEvidence);
        Ok(())
    }
}
