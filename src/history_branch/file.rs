//! One attempt as the history branch keeps it.
//!
//! Passing tests take no room in it. It names a test set, which is a block that lists further blocks of test keys. Blocks
//! are named by their content, so a new test adds two small ones.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::calendar::utc_date;
use crate::fingerprint::Fingerprint;
use crate::incident::IncidentId;
use crate::report::{Failure, Problem, Test};
use crate::results::{Attempt, FailureRecord, Part, RunInfo, Slot, TestKey, TestSet, Trial};
use crate::store::VerdictRecord;
use crate::store::format::{self, StoredRun};
use crate::text::clip;
use crate::verdict::Verdict;

/// Raised whenever an older flakeward could misread a file.
const FORMAT: u32 = 2;

/// Past this many bytes of text in one attempt, further failures keep only the start of their message.
const TEXT_BUDGET: usize = 512 << 10;
const SHORT_MESSAGE: usize = 120;

/// By name.
pub type Blocks = BTreeMap<String, Vec<u8>>;

#[derive(Serialize, Deserialize)]
pub struct AttemptFile {
    format: u32,
    run: StoredRun,
    pub attempt: u32,
    pub ended: Timestamp,
    parts: Vec<StoredPart>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub jobs: Vec<u64>,
    incidents: BTreeMap<Fingerprint, String>,
    /// What the run was judged with, as of this attempt.
    pub verdicts: BTreeMap<Fingerprint, FileVerdict>,
}

#[derive(Serialize, Deserialize)]
struct StoredPart {
    #[serde(flatten)]
    slot: Slot,
    ran: String,
    skipped: String,
    #[serde(rename = "witnessed")]
    has_exit_and_log: bool,
    problems: Vec<Problem>,
    failures: Vec<StoredFailure>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    trials: Vec<Trial>,
}

#[derive(Serialize, Deserialize)]
struct StoredFailure {
    test: Test,
    key: u64,
    namesake: u32,
    fingerprint: Fingerprint,
    #[serde(default)]
    aliases: Vec<Fingerprint>,
    text: Failure,
    tries: u32,
    recovered: bool,
}

#[derive(Serialize, Deserialize)]
pub struct FileVerdict {
    #[serde(with = "format::verdict")]
    pub verdict: Verdict,
    pub ever_found_bug: bool,
}

/// By the day on which the run began, so that a period can be read without opening any other file.
pub fn path(run: &RunInfo, attempt: u32) -> String {
    format!("{}{attempt}.json", prefix(run))
}

/// What the paths of a run's attempts start with.
pub fn prefix(run: &RunInfo) -> String {
    format!("{}/{}-", day_folder(utc_date(run.at)), run.id)
}

pub fn day_folder(day: jiff::civil::Date) -> String {
    format!("runs/{}", day.strftime("%Y/%m/%d"))
}

pub fn block_path(name: &str) -> String {
    format!("blocks/{}/{name}", name.get(..2).unwrap_or_default())
}

pub fn name_for(content: &[u8]) -> String {
    hex::encode(&Sha256::digest(content)[..12])
}

/// The blocks that a test set's own block lists.
pub fn listed_in(test_set: &[u8]) -> impl Iterator<Item = &str> {
    std::str::from_utf8(test_set).unwrap_or_default().lines()
}

impl AttemptFile {
    /// Adds the blocks that it names to `blocks`.
    pub fn new(
        run: &RunInfo,
        attempt: &Attempt,
        incidents: &BTreeMap<Fingerprint, IncidentId>,
        blocks: &mut Blocks,
    ) -> Self {
        let mut spent = 0;
        let mut stored = |failure: &FailureRecord| {
            let FailureRecord { test, key, namesake, fingerprint, aliases, mut text, tries, recovered } =
                failure.clone();
            spent += text.message.len() + text.trace.len();
            if spent > TEXT_BUDGET {
                (text.message, text.trace) = (clip(&text.message, SHORT_MESSAGE), String::new());
            }
            StoredFailure { test, key: key.0, namesake, fingerprint, aliases, text, tries, recovered }
        };
        let part = |part: &Part| StoredPart {
            slot: part.slot.clone(),
            ran: save(&part.ran, blocks),
            skipped: save(&part.skipped, blocks),
            has_exit_and_log: part.has_exit_and_log,
            problems: part.problems.clone(),
            failures: part.failures.iter().map(&mut stored).collect(),
            trials: part.trials.clone(),
        };
        let failures = attempt.parts.iter().flat_map(|part| &part.failures);
        let incidents = failures.filter_map(|failure| incidents.get_key_value(&failure.fingerprint));
        Self {
            format: FORMAT,
            run: run.clone().into(),
            attempt: attempt.number,
            ended: attempt.ended,
            parts: attempt.parts.iter().map(part).collect(),
            jobs: attempt.jobs.clone(),
            incidents: incidents.map(|(fingerprint, incident)| (fingerprint.clone(), incident.to_string())).collect(),
            verdicts: BTreeMap::new(),
        }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let Header { format } = serde_json::from_slice(bytes)?;
        ensure!(format <= FORMAT, "a newer flakeward wrote it (format {format}): upgrade this one");
        Ok(serde_json::from_slice(bytes)?)
    }

    pub fn run(&self) -> RunInfo {
        self.run.clone().into()
    }

    pub fn test_sets(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().flat_map(|part| [part.ran.as_str(), &part.skipped])
    }

    pub fn parts(&self, blocks: &Blocks) -> Result<Vec<Part>> {
        let record = |failure: &StoredFailure| FailureRecord {
            test: failure.test.clone(),
            key: TestKey(failure.key),
            namesake: failure.namesake,
            fingerprint: failure.fingerprint.clone(),
            aliases: failure.aliases.clone(),
            text: failure.text.clone(),
            tries: failure.tries,
            recovered: failure.recovered,
        };
        let part = |part: &StoredPart| {
            Ok(Part {
                slot: part.slot.clone(),
                ran: load(&part.ran, blocks)?,
                skipped: load(&part.skipped, blocks)?,
                failures: part.failures.iter().map(record).collect(),
                trials: part.trials.clone(),
                problems: part.problems.clone(),
                has_exit_and_log: part.has_exit_and_log,
            })
        };
        self.parts.iter().map(part).collect()
    }

    pub fn incidents(&self) -> BTreeMap<Fingerprint, IncidentId> {
        self.incidents.iter().map(|(fingerprint, incident)| (fingerprint.clone(), incident.clone().into())).collect()
    }

    pub fn verdict_records(&self) -> Vec<VerdictRecord> {
        let record = |(fingerprint, stored): (&Fingerprint, &FileVerdict)| VerdictRecord {
            fingerprint: fingerprint.clone(),
            verdict: stored.verdict.clone(),
            evidence: None,
            found_bug: stored.ever_found_bug,
        };
        self.verdicts.iter().map(record).collect()
    }
}

fn save(test_set: &TestSet, blocks: &mut Blocks) -> String {
    let mut keep = |content: Vec<u8>| {
        let name = name_for(&content);
        blocks.insert(name.clone(), content);
        name
    };
    let list = test_set.chunks().into_iter().map(&mut keep).join("\n");
    keep(list.into_bytes())
}

fn load(test_set: &str, blocks: &Blocks) -> Result<TestSet> {
    let block = |name: &str| blocks.get(name).with_context(|| format!("{} is missing", block_path(name)));
    Ok(TestSet::from_chunks(listed_in(block(test_set)?).map(block).collect::<Result<Vec<_>>>()?))
}
