//! The reports and evidence that a command is given, and what was seen of the tests that wrote them.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::run_args::SlotArgs;
use crate::exec::Exit;
use crate::gate::{self, Execution, Observed, folder};
use crate::mask::Masker;
use crate::project::Config;
use crate::report::{self, Outcome, Problem, Report};
use crate::results::Part;
use crate::runner::{CommandLine, Log};

#[derive(clap::Args)]
pub struct Inputs {
    /// Test reports or evidence from `flakeward run`: files, folders, globs or zips
    #[arg(value_name = "PATH", required = true)]
    pub paths: Vec<PathBuf>,
    /// The test command's exit status
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    exit_code: Option<i64>,
    /// The test command's standard output and standard error
    #[arg(long, value_name = "FILE")]
    pub log: Option<PathBuf>,
    /// The test command, which shows whether Maven, Gradle or Go went on after a failure
    #[arg(long, value_name = "LINE")]
    runner_command: Option<String>,
    #[command(flatten)]
    pub slot: SlotArgs,
}

impl Inputs {
    /// An old run, which has nothing to do with the CI job that is reading it.
    pub fn of(path: PathBuf, cell: String) -> Self {
        let slot =
            SlotArgs { cell: Some(cell), attempt: None, job: Some(String::new()), runner_label: Some(String::new()) };
        Self { paths: vec![path], exit_code: None, log: None, runner_command: None, slot }
    }

    pub fn parts(&self, repo: &Path, masker: &Masker) -> Result<Vec<Part>> {
        Ok(into_parts(self.executions(&Config::load(repo)?, masker)?, masker))
    }

    /// Those in the evidence, and last one for all the plain reports.
    pub fn executions(&self, config: &Config, masker: &Masker) -> Result<Vec<Execution>> {
        let mut contents = folder::read(&self.paths);
        if self.exit_code.is_none() && self.log.is_none() {
            contents.drop_recorded_reports(masker);
        } else {
            ensure!(
                !contents.reports.is_empty(),
                "evidence has its own exit status and log; leave out --exit-code and --log"
            );
        }
        let (mut executions, given) = (contents.executions, self.slot.slot());
        for Execution { slot, .. } in &mut executions {
            slot.attempt = self.slot.attempt.unwrap_or(slot.attempt);
            if slot.cell.is_empty() {
                slot.cell.clone_from(&given.cell);
            }
        }
        if !contents.reports.is_empty() {
            let (observed, mut problems) = self.observed(&contents.reports, config);
            gate::discard_doubtful_passes(&mut contents.reports, &observed);
            problems.extend(gate::inspect(&contents.reports, &observed, config).into_problems());
            let (exit, has_exit_and_log) = (observed.exit, observed.is_complete());
            executions.push(Execution { slot: given, exit, has_exit_and_log, reports: contents.reports, problems });
        }
        Ok(executions)
    }

    fn observed(&self, reports: &[Report], config: &Config) -> (Observed, Vec<Problem>) {
        let read = |path: &PathBuf| {
            let problem = |why: &str| Problem::unreadable(format!("{}: {why}", path.display()));
            let log = File::open(path).and_then(|file| Log::read(file, &config.harmless_log_lines));
            let log = log.map_err(|error| problem(&format!("cannot read the log ({error}); check --log")))?;
            let mut results = reports.iter().flat_map(|report| &report.results);
            if log.is_blank() && results.any(|result| result.outcome == Outcome::Failed) {
                return Err(problem("the log is empty, though a test failed; keep standard error too, with 2>&1"));
            }
            Ok(log)
        };
        let (log, problems) = match self.log.as_ref().map(read).transpose() {
            Ok(log) => (log, Vec::new()),
            Err(problem) => (None, vec![problem]),
        };
        let (exit, command) = (self.exit_code.map(Exit::Code), CommandLine::new(&self.runner_command));
        (Observed { exit, log, command }, problems)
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
        format!("local-{:016x}", xxh3_64(digests.as_flattened()))
    }
}

pub fn into_parts(executions: Vec<Execution>, masker: &Masker) -> Vec<Part> {
    let parts = executions.iter().map(|execution| execution.part(masker)).collect();
    // Freeing half a million names takes a while, and nothing waits for it.
    rayon::spawn(move || drop(executions));
    parts
}
