//! The reports and evidence that a command is given, and what was seen of the tests that wrote them.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::{Execution, Observed, discard_doubtful_passes, folder, inspect};
use crate::evidence::source::Repository;
use crate::exec::Exit;
use crate::mask::Masker;
use crate::project::Config;
use crate::report::{self, Outcome, Problem, Report};
use crate::results::{Part, RunInfo, Slot};
use crate::runner::{CommandLine, InReport, Log};

#[derive(Debug, Default)]
pub struct Inputs {
    pub paths: Vec<PathBuf>,
    pub exit_code: Option<i64>,
    pub log: Option<PathBuf>,
    pub runner_command: Option<String>,
    /// Of plain reports. Evidence has its own, and takes only a missing cell from this.
    pub slot: Slot,
    /// In place of the attempt that evidence names.
    pub attempt: Option<u32>,
}

impl Inputs {
    pub fn parts(&self, config: &Config, masker: &Masker, source: Option<Repository>) -> Result<Vec<Part>> {
        Ok(into_parts(self.executions(config, masker, source)?, masker))
    }

    /// Those in the evidence, and last one for all the plain reports. `source` is what those tested.
    pub fn executions(&self, config: &Config, masker: &Masker, source: Option<Repository>) -> Result<Vec<Execution>> {
        let mut contents = folder::read(&self.paths);
        if self.exit_code.is_none() && self.log.is_none() {
            contents.drop_recorded_reports(masker);
        } else {
            ensure!(
                !contents.reports.is_empty(),
                "evidence has its own exit status and log; leave out --exit-code and --log"
            );
        }
        let (mut executions, given) = (contents.executions, self.slot.clone());
        for Execution { slot, .. } in &mut executions {
            slot.attempt = self.attempt.unwrap_or(slot.attempt);
            if slot.cell.is_empty() {
                slot.cell.clone_from(&given.cell);
            }
        }
        if !contents.reports.is_empty() {
            let (observed, mut problems) = self.observed(&contents.reports, config);
            if let Some(source) = source {
                source.add_statements(&mut contents.reports);
            }
            discard_doubtful_passes(&mut contents.reports, &observed);
            problems.extend(inspect(&contents.reports, &observed, config).into_problems());
            let (exit, has_exit_and_log) = (observed.exit, observed.is_complete());
            executions.push(Execution {
                slot: given,
                exit,
                has_exit_and_log,
                reports: contents.reports,
                problems,
                trials: Vec::new(),
            });
        }
        Ok(executions)
    }

    fn observed(&self, reports: &[Report], config: &Config) -> (Observed, Vec<Problem>) {
        let command = CommandLine::new(&self.runner_command);
        let read = |path: &PathBuf| {
            let problem = |why: &str| Problem::unreadable(format!("{}: {why}", path.display()));
            let log = File::open(path).and_then(|file| Log::read(file, config.log_rules()));
            let log = log.map_err(|error| problem(&format!("cannot read the log ({error}); check --log")))?;
            let mut results = reports.iter().flat_map(|report| &report.results);
            let needs_no_log = command.runner().is_some_and(|runner| runner.counting().in_report != InReport::Never);
            if log.is_blank() && !needs_no_log && results.any(|result| result.outcome == Outcome::Failed) {
                return Err(problem("the log is empty, though a test failed; keep standard error too, with 2>&1"));
            }
            Ok(log)
        };
        let (log, problems) = match self.log.as_ref().map(read).transpose() {
            Ok(log) => (log, Vec::new()),
            Err(problem) => (None, vec![problem]),
        };
        (Observed { exit: self.exit_code.map(Exit::Code), log, command }.with_settings_in(Path::new(".")), problems)
    }

    /// Names a run by its reports' bytes, so that looking twice records once.
    pub fn content_id(&self) -> String {
        let digest = |file: &report::FoundFile| {
            let mut hash = Xxh3::new();
            // Two green runs leave the same evidence, under different names.
            if folder::is_record(&file.path) {
                hash.update(file.path.file_name()?.as_encoded_bytes());
            }
            std::io::copy(&mut File::open(&file.path).ok()?, &mut hash).ok()?;
            Some(hash.digest().to_be_bytes())
        };
        let mut digests: Vec<_> = report::find(&self.paths).files.par_iter().filter_map(digest).collect();
        digests.sort_unstable();
        format!("{}{:016x}", RunInfo::CONTENT_PREFIX, xxh3_64(digests.as_flattened()))
    }
}

pub fn into_parts(executions: Vec<Execution>, masker: &Masker) -> Vec<Part> {
    let parts = executions.iter().map(|execution| execution.part(masker)).collect();
    // Freeing half a million names takes a while, and nothing waits for it.
    rayon::spawn(move || drop(executions));
    parts
}
