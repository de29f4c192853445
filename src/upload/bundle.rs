//! The body of an upload: one report, or a zip of reports, evidence and settings.

use std::collections::BTreeMap;
use std::io::{BufReader, BufWriter, Cursor, Read, Write};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::forge::Site;
use crate::gate::{self, Execution, Observed, folder};
use crate::mask::Masker;
use crate::project::Config;
use crate::project::files::{FOLDER, Files, NAMES};
use crate::report::{Problem, ProblemKind};
use crate::results::{Part, Slot};

const MAX_SETTING_BYTES: u64 = 3 << 20;
const ABOUT: &str = ".flakeward/about";

/// What only the working copy knows, and the dashboard shows.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct About {
    pub site: Option<Site>,
    /// Of the failing tests, by key.
    pub owners: BTreeMap<u64, Vec<String>>,
}

/// Masks `executions`. The settings' folder is there even when it is empty, which says that there are none.
pub fn pack(executions: &mut [Execution], settings: &Files, about: &About, masker: &Masker) -> Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_level(Some(1));
    zip.add_directory(FOLDER, SimpleFileOptions::default())?;
    for (name, text) in &settings.0 {
        zip.start_file(format!("{FOLDER}/{name}"), options)?;
        zip.write_all(text.as_bytes())?;
    }
    zip.start_file(ABOUT, options)?;
    zip.write_all(&serde_json::to_vec(about)?)?;
    zip.start_file(format!("run{}", folder::SUFFIX), options)?;
    let mut out = BufWriter::new(&mut zip);
    folder::write_record(&mut out, executions, masker)?;
    out.flush()?;
    drop(out);
    Ok(zip.finish()?.into_inner())
}

pub struct Unpacked {
    pub parts: Vec<Part>,
    pub settings: Option<Files>,
    pub about: About,
}

impl Unpacked {
    /// Never fails: what cannot be read becomes a problem of the run. Evidence has its own place in the run, and takes
    /// from `slot` only a missing cell, and the attempt if one is given.
    pub fn read(bytes: &[u8], slot: &Slot, attempt: Option<u32>, masker: &Masker) -> Self {
        let mut contents = folder::read_bytes("upload", bytes);
        contents.drop_recorded_reports(masker);
        let mut executions = contents.executions;
        for Execution { slot: own, .. } in &mut executions {
            own.attempt = attempt.unwrap_or(own.attempt);
            if own.cell.is_empty() {
                own.cell.clone_from(&slot.cell);
            }
        }
        if !contents.reports.is_empty() {
            let problems = gate::inspect(&contents.reports, &Observed::default(), &Config::default()).into_problems();
            executions.push(Execution {
                slot: slot.clone(),
                reports: contents.reports,
                problems,
                ..Default::default()
            });
        }
        let mut parts = executions.iter().map(|execution| execution.part(masker)).collect_vec();
        let problems = parts.iter_mut().flat_map(|part| &mut part.problems);
        problems.filter(|it| it.kind == ProblemKind::Unreadable).for_each(|it| it.kind = ProblemKind::UnreadableUpload);
        let settings = settings(bytes).unwrap_or_else(|error| {
            parts.push(unread(slot, format!("{error:#}"), masker));
            None
        });
        Self { parts, settings, about: about(bytes).unwrap_or_default() }
    }
}

/// A part with nothing but a problem.
pub fn unread(slot: &Slot, why: String, masker: &Masker) -> Part {
    Part::new(slot.clone(), &[], vec![Problem { kind: ProblemKind::UnreadableUpload, text: why }], false, masker)
}

/// No judgement rests on it, so one that cannot be read is passed over.
fn about(bytes: &[u8]) -> Option<About> {
    let mut zip = ZipArchive::new(Cursor::new(bytes)).ok()?;
    serde_json::from_reader(BufReader::new(zip.by_name(ABOUT).ok()?.take(MAX_SETTING_BYTES))).ok()
}

fn settings(bytes: &[u8]) -> Result<Option<Files>> {
    let Ok(mut zip) = ZipArchive::new(Cursor::new(bytes)) else { return Ok(None) };
    if !zip.file_names().flatten().any(|name| name.starts_with(&format!("{FOLDER}/"))) {
        return Ok(None);
    }
    let mut files = Files::default();
    for name in NAMES {
        let path = format!("{FOLDER}/{name}");
        let Some(index) = zip.index_for_name(&path) else { continue };
        let mut content = Vec::new();
        let read = zip.by_index(index)?.take(MAX_SETTING_BYTES + 1).read_to_end(&mut content);
        read.with_context(|| format!("cannot read {path}"))?;
        ensure!(content.len() as u64 <= MAX_SETTING_BYTES, "{path} is over {} MiB", MAX_SETTING_BYTES >> 20);
        files.0.insert(name.into(), crate::text::decode(&content));
    }
    files.load()?;
    Ok(Some(files))
}
