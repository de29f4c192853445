//! The JSON that the database and the history branch hold. Released versions wrote it, so these types stay as they are
//! whatever becomes of the internal ones.
//!
//! Evidence and labels are kept as golden cases, and tests and failures as in evidence records: both are formats already.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::fingerprint::Fingerprint;
use crate::history::{Reproduction, Series, SeriesFailure, ShownCause};
use crate::policy::Acceptance;
use crate::report::{Failure, Test};
use crate::results::{Lineage, RunInfo};
use crate::verdict::{Cause, Confidence, Source, Verdict};

#[derive(Serialize, Deserialize)]
pub struct StoredVerdict {
    cause: Cause,
    confidence: Confidence,
    quote: String,
    evidence: String,
    suggested_fix: String,
    source: Source,
    model: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct StoredRun {
    id: String,
    at: Timestamp,
    commit: String,
    branch: String,
    base: String,
    pull_request: Option<u32>,
    #[serde(default)]
    lineage: Lineage,
}

/// Also the file that `stress --save` writes.
#[derive(Serialize, Deserialize)]
pub struct StoredSeries {
    run: StoredRun,
    cell: String,
    is_committed: bool,
    repeats: u32,
    findings: Vec<StoredSeriesFailure>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredSeriesFailure {
    test: Test,
    key: u64,
    fingerprint: Fingerprint,
    text: Failure,
    repeats: Vec<u32>,
    recovered: bool,
    reproduction: Option<StoredReproduction>,
}

#[derive(Serialize, Deserialize)]
struct StoredReproduction {
    under: Option<String>,
    alone: bool,
    sentence: String,
    command: String,
    #[serde(default)]
    cause: Option<ShownCause>,
    #[serde(default)]
    polluter: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredAcceptance {
    test: String,
    fingerprint: Fingerprint,
    by: String,
    reason: String,
}

/// Converts both ways. A field that only one of the two types has is a compile error.
macro_rules! stores {
    ($($stored:ident: $internal:ident { $($field:ident),* $(; $($nested:ident => $convert:expr),*)? })*) => {$(
        stores!(@from $stored, $internal, $($field),*; $($($nested => $convert),*)?);
        stores!(@from $internal, $stored, $($field),*; $($($nested => $convert),*)?);
    )*};
    (@from $from:ident, $to:ident, $($field:ident),*; $($nested:ident => $convert:expr),*) => {
        impl From<$from> for $to {
            fn from($from { $($field,)* $($nested),* }: $from) -> Self {
                Self { $($field,)* $($nested: $convert),* }
            }
        }
    };
}

stores! {
    StoredVerdict: Verdict { cause, confidence, quote, evidence, suggested_fix, source, model }
    StoredRun: RunInfo { id, at, commit, branch, base, pull_request, lineage }
    StoredSeries: Series {
        cell, is_committed, repeats;
        run => run.into(), findings => findings.into_iter().map(Into::into).collect()
    }
    StoredSeriesFailure: SeriesFailure {
        test, key, fingerprint, text, repeats, recovered;
        reproduction => reproduction.map(Into::into)
    }
    StoredReproduction: Reproduction { under, alone, sentence, command, cause, polluter }
    StoredAcceptance: Acceptance { test, fingerprint, by, reason }
}

pub(super) fn write_verdict(verdict: &Verdict) -> serde_json::Result<String> {
    serde_json::to_string(&StoredVerdict::from(verdict.clone()))
}

pub(super) fn read_verdict(json: &str) -> serde_json::Result<Verdict> {
    serde_json::from_str::<StoredVerdict>(json).map(Into::into)
}

/// For `#[serde(with)]`.
pub mod verdict {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{StoredVerdict, Verdict};

    pub fn serialize<S: Serializer>(verdict: &Verdict, out: S) -> Result<S::Ok, S::Error> {
        StoredVerdict::from(verdict.clone()).serialize(out)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Verdict, D::Error> {
        StoredVerdict::deserialize(input).map(Into::into)
    }
}
