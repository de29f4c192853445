//! The evidence folder: one masked record for each wrapped command, holding all its attempts.
//!
//! A record keeps reports as parsed rather than as written. Masking cannot break that, and cannot miss a secret that
//! the report's own format had escaped.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufWriter, Cursor, Read, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Execution;
use super::execution::mask_result;
use crate::ci;
use crate::exec::git::working_copy;
use crate::mask::Masker;
use crate::report::{self, FoundFile, Outcome, Problem, Report, Size, TestResult};
use crate::results::Slot;

/// Not hidden, since CI systems leave hidden folders out of uploads.
pub const DEFAULT_PATH: &str = "flakeward-evidence";

pub const SUFFIX: &str = ".flakeward.json";

/// Raised whenever an older flakeward could misread a record.
const FORMAT: u32 = 2;
/// A record with no trial in it reads the same in the first release.
const FORMAT_WITHOUT_TRIALS: u32 = 1;

/// For one record, and for all that is in one zip. Room for several attempts at a million tests.
const MAX_BYTES: u64 = 2 << 30;
const MAX_RECORDS_PER_ZIP: usize = 10_000;
/// In what comes over the network. Problems and executions count too.
const MAX_FAILURES_RECEIVED: usize = 100_000;

#[derive(Serialize, Deserialize)]
struct Record<T> {
    format: u32,
    executions: T,
}

/// The file that holds one command's record.
pub struct RecordFile {
    folder: PathBuf,
    /// `<job>-<command>.flakeward.json`, so that the folders of many jobs can be poured into one.
    name: String,
}

impl RecordFile {
    /// Clears out the records of earlier jobs. `tests` tells this command from the job's others. Until [`Self::save`],
    /// the new record says that the command never ended.
    pub fn start(folder: &Path, slot: &Slot, tests: &str, masker: &Masker) -> Result<Self> {
        let hash = |text: String| xxh3_64(text.as_bytes());
        // Where nothing names the job, all that tests one commit belongs together.
        let job = format!(
            "{:016x}",
            hash(ci::job_identity().or_else(|| working_copy::commit(Path::new("."))).unwrap_or_default())
        );
        let command = format!("{:08x}", hash(format!("{tests} {slot:?}")) >> 32);
        // A person who runs a command again means to replace its result. In CI that would hide a failure.
        let is_outdated = |(owner, other): (&str, &str)| owner != job || !ci::is_ci() && other.starts_with(&command);
        prepare(folder, is_outdated).with_context(|| cannot_write(folder))?;
        let file =
            Self { folder: folder.to_owned(), name: format!("{job}-{command}{:08x}{SUFFIX}", fastrand::u32(..)) };
        let problem = Problem::broken_run(
            "the test command did not finish: it could not start, or its job was killed or timed out",
        );
        file.save(&mut [Execution { slot: slot.clone(), problems: vec![problem], ..Execution::default() }], masker)?;
        Ok(file)
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join(&self.name)
    }

    /// Masks `executions` and replaces the record with them, in one step.
    pub fn save(&self, executions: &mut [Execution], masker: &Masker) -> Result<()> {
        let mut write = || {
            // The command may have cleaned the folder away.
            fs::create_dir_all(&self.folder)?;
            let scratch = tempfile::Builder::new().make_in(&self.folder, |path| File::create_new(path))?;
            let mut out = BufWriter::new(scratch);
            write_record(&mut out, executions, masker)?;
            fs::rename(out.into_inner().map_err(|error| error.into_error())?.path(), self.path())?;
            anyhow::Ok(())
        };
        write().with_context(|| cannot_write(&self.folder))
    }
}

/// Masks `executions`, and writes them as one record.
pub fn write_record(mut out: impl Write, executions: &mut [Execution], masker: &Masker) -> Result<()> {
    executions.iter_mut().for_each(|execution| execution.mask(masker));
    let format = if executions.iter().all(|it| it.trials.is_empty()) { FORMAT_WITHOUT_TRIALS } else { FORMAT };
    serde_json::to_writer(&mut out, &Record { format, executions: &*executions })?;
    Ok(out.write_all(b"\n")?)
}

fn cannot_write(folder: &Path) -> String {
    format!("cannot keep evidence in {} (--evidence names another folder)", folder.display())
}

fn prepare(folder: &Path, is_outdated: impl Fn((&str, &str)) -> bool) -> std::io::Result<()> {
    if !folder.exists() {
        fs::create_dir_all(folder)?;
        fs::write(folder.join(".gitignore"), "*\n")?;
    }
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if job_and_command(&entry.file_name().to_string_lossy()).is_some_and(&is_outdated) {
            match fs::remove_file(entry.path()) {
                // Another command of this job was quicker.
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
                removed => removed?,
            }
        }
    }
    Ok(())
}

/// `None` for a name that flakeward did not make, which is therefore not its to delete.
fn job_and_command(name: &str) -> Option<(&str, &str)> {
    let (job, command) = name.strip_suffix(SUFFIX)?.split_once('-')?;
    [job, command]
        .iter()
        .all(|hash| hash.len() == 16 && hash.chars().all(|c| c.is_ascii_hexdigit()))
        .then_some((job, command))
}

pub fn is_record(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(SUFFIX.as_bytes())
}

/// What some paths hold.
#[derive(Debug, Default)]
pub struct Contents {
    /// From evidence records.
    pub executions: Vec<Execution>,
    /// As their runners wrote them.
    pub reports: Vec<Report>,
}

/// Reads the records and the reports in these files, folders, globs and zips.
pub fn read(paths: &[PathBuf]) -> Contents {
    let (found, mut contents, mut with_records) = (report::find(paths), Contents::default(), HashSet::new());
    for file in &found.files {
        let executions = if is_record(&file.path) {
            read_record(&file.path.to_string_lossy(), File::open(&file.path).map_err(Into::into))
        } else {
            read_zip(file, &mut contents.reports)
        };
        if !executions.is_empty() {
            with_records.insert(&file.path);
        }
        contents.executions.extend(executions);
    }
    contents.reports.extend(found.read_except(|file| with_records.contains(&file.path)));
    contents
}

/// Like [`read`], for one report, record or zip that came over the network. Too much for memory is one problem.
pub fn read_bytes(origin: &str, bytes: &[u8]) -> Contents {
    let read = || {
        Size::of(bytes, |_| true)?;
        if bytes.starts_with(b"{\"format\":") {
            return Contents { executions: parse(bytes)?, reports: Vec::new() }.within_limit();
        }
        let (executions, mut reports) =
            (records_in_zip(origin, Cursor::new(bytes))?, report::read_bytes(origin, bytes));
        reports.retain(|report| executions.is_empty() || report.origin != origin);
        Contents { executions, reports }.within_limit()
    };
    read().unwrap_or_else(|refusal| Contents { executions: unreadable(origin, refusal), reports: Vec::new() })
}

/// The records at any depth in a folder that may hold anything else beside them.
pub fn records_under(folder: &Path) -> Vec<Execution> {
    let files = ignore::WalkBuilder::new(folder).standard_filters(false).sort_by_file_name(Ord::cmp).build().flatten();
    let read = |file: ignore::DirEntry| {
        read_record(&file.path().to_string_lossy(), File::open(file.path()).map_err(Into::into))
    };
    files.filter(|file| is_record(file.path())).flat_map(read).collect()
}

/// The records in a zip that may hold anything else beside them.
pub fn read_records(origin: &str, zip: &[u8]) -> Vec<Execution> {
    let read = || {
        Size::of(zip, |name| is_record(Path::new(name)))?;
        Contents { executions: records_in_zip(origin, Cursor::new(zip))?, reports: Vec::new() }.within_limit()
    };
    read().map_or_else(|refusal| unreadable(origin, refusal), |contents| contents.executions)
}

/// The records in a zip, if `file` is one that has any. Its reports then go to `reports`.
fn read_zip(file: &FoundFile, reports: &mut Vec<Report>) -> Vec<Execution> {
    let is_zip = file.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"));
    let Some(Ok(zip)) = is_zip.then(|| File::open(&file.path)) else { return Vec::new() };
    let origin = file.path.to_string_lossy();
    let executions = match records_in_zip(&origin, zip) {
        Ok(executions) => executions,
        Err(refusal) => return unreadable(&origin, refusal),
    };
    if !executions.is_empty() {
        // A report in the zip's own name would only say that it holds no other.
        reports.extend(file.read().into_iter().filter(|report| report.origin != origin));
    }
    executions
}

/// Fails when the zip holds too much. No entry can be inflated past the size that it declares.
fn records_in_zip(origin: &str, bytes: impl Read + Seek) -> Result<Vec<Execution>> {
    let Ok(mut zip) = zip::ZipArchive::new(bytes) else { return Ok(Vec::new()) };
    let names =
        zip.file_names().flatten().map(String::from).filter(|name| is_record(Path::new(name))).sorted().collect_vec();
    let sizes = (0..zip.len()).map(|index| zip.by_index_raw(index).map_or(0, |entry| entry.size()));
    ensure!(
        names.is_empty() || names.len() <= MAX_RECORDS_PER_ZIP && sizes.fold(0, u64::saturating_add) <= MAX_BYTES,
        "the zip holds over {} GiB once inflated, or over {MAX_RECORDS_PER_ZIP} records; split it, or put the evidence \
         in it alone",
        MAX_BYTES >> 30
    );
    let read = |name: &String| read_record(&format!("{origin}/{name}"), zip.by_name(name).map_err(Into::into));
    Ok(names.iter().flat_map(read).collect())
}

/// A record that cannot be read gives one execution, with that as its problem.
fn read_record(origin: &str, input: Result<impl Read>) -> Vec<Execution> {
    let read = || {
        let mut bytes = Vec::new();
        input?.take(MAX_BYTES).read_to_end(&mut bytes)?;
        parse(&bytes)
    };
    read().unwrap_or_else(|error| unreadable(origin, error))
}

fn unreadable(origin: &str, why: anyhow::Error) -> Vec<Execution> {
    vec![Execution { problems: vec![Problem::unreadable(format!("{origin}: {why}"))], ..Execution::default() }]
}

fn parse(bytes: &[u8]) -> Result<Vec<Execution>> {
    #[derive(Deserialize)]
    struct Header {
        format: u32,
    }
    let damaged = |error| anyhow!("the evidence is cut off or damaged ({error}); fetch it again");
    let Header { format } = serde_json::from_slice(bytes).map_err(damaged)?;
    ensure!(
        (1..=FORMAT).contains(&format),
        "another version of flakeward wrote this evidence (format {format}); upgrade to the same one"
    );
    let Record::<Vec<Execution>> { executions, .. } = serde_json::from_slice(bytes).map_err(damaged)?;
    ensure!(!executions.is_empty(), "the evidence holds no attempt; fetch it again");
    Ok(executions)
}

impl Contents {
    fn within_limit(self) -> Result<Self> {
        let failures =
            |it: &TestResult| it.failures.len().max(matches!(it.outcome, Outcome::Failed | Outcome::Flaky).into());
        let in_report = |report: &Report| report.problems.len() + report.results.iter().map(failures).sum::<usize>();
        let reports = self.executions.iter().flat_map(|execution| &execution.reports).chain(&self.reports);
        let beside = self.executions.iter().map(|execution| 1 + execution.problems.len() + execution.trials.len());
        ensure!(
            reports.map(in_report).chain(beside).sum::<usize>() <= MAX_FAILURES_RECEIVED,
            "holds over {MAX_FAILURES_RECEIVED} failures and problems; look for their common cause in the runner's log"
        );
        Ok(self)
    }

    /// Drops the reports that a record already holds, as when a job uploads both. They would count in no cell.
    pub fn drop_recorded_reports(&mut self, masker: &Masker) {
        fn ran(report: &Report) -> impl Iterator<Item = &TestResult> {
            report.results.iter().filter(|result| result.outcome != Outcome::Skipped)
        }
        let recorded = self.executions.iter().flat_map(|execution| &execution.reports);
        let by_first_test = recorded.into_group_map_by(|report| ran(report).next().map(|result| &result.test));
        let masked = |result: &TestResult| {
            let mut result = result.clone();
            mask_result(&mut result, masker);
            result
        };
        self.reports.retain(|report| {
            let alike = by_first_test.get(&ran(report).next().map(|result| &result.test)).into_iter().flatten();
            !report.problems.is_empty()
                || !alike.into_iter().any(|other| ran(report).map(masked).eq(ran(other).cloned()))
        });
    }
}
