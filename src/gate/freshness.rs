//! Tells the reports that a command wrote from those that were there before it, without touching either.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::folder;
use crate::report::{self, Found, Problem, Report};
use crate::text::count;

/// Allows for coarse file times, and for a log that is saved just after the reports.
const SLACK: Duration = Duration::from_secs(60);

type Stamps = BTreeMap<PathBuf, Option<(SystemTime, u64)>>;

/// Watches the report paths over the attempts of one command.
pub(crate) struct Watch<'a> {
    paths: &'a [PathBuf],
    at_start: Stamps,
    latest: Stamps,
}

impl<'a> Watch<'a> {
    pub fn start(paths: &'a [PathBuf]) -> Self {
        let at_start = stamps(&find(paths));
        Self { paths, latest: at_start.clone(), at_start }
    }

    /// Counts the reports that hold no failure as the command's own, even if it leaves them as they are.
    pub fn accept_earlier_passes(&mut self) {
        let is_clean = |report: &Report| {
            report.problems.is_empty() && report.results.iter().all(|result| result.failures.is_empty())
        };
        for file in find(self.paths).files.iter().filter(|file| file.read().iter().all(is_clean)) {
            self.at_start.remove(&file.path);
            self.latest.remove(&file.path);
        }
    }

    /// The reports written since the last call. A retry need not write to every path, so that is left to
    /// [`Self::unmatched`].
    pub fn read_new(&mut self) -> Vec<Report> {
        let mut found = find(self.paths);
        let now = stamps(&found);
        found.files.retain(|file| self.latest.get(&file.path) != now.get(&file.path));
        self.latest = now;
        let unmatched = found.unmatched();
        let mut reports = found.read();
        reports.retain(|report| !unmatched.contains(&Path::new(&report.origin)));
        reports
    }

    /// The paths to which no attempt wrote.
    pub fn unmatched(&self) -> Vec<PathBuf> {
        let mut found = find(self.paths);
        found.files.retain(|file| !self.is_untouched(&file.path));
        found.unmatched().into_iter().map(Path::to_owned).collect()
    }

    /// The reports that were there at the start, and that no attempt replaced.
    pub fn left_over(&self) -> Vec<String> {
        let files = find(self.paths).files.into_iter().filter(|file| self.is_untouched(&file.path));
        files.filter(|file| !file.read().is_empty()).map(|file| file.path.display().to_string()).collect()
    }

    fn is_untouched(&self, path: &Path) -> bool {
        self.at_start.get(path) == self.latest.get(path)
    }
}

fn find(paths: &[PathBuf]) -> Found {
    let mut found = report::find(paths);
    found.files.retain(|file| !folder::is_record(&file.path));
    found
}

fn stamps(found: &Found) -> Stamps {
    let stamp = |path: &Path| path.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok();
    found.files.iter().map(|file| (file.path.clone(), stamp(&file.path))).collect()
}

pub(super) fn stale(files: &[String]) -> Option<Problem> {
    let (first, others) = files.split_first()?;
    let others = if others.is_empty() { String::new() } else { format!(" (and {})", count(others.len(), "other")) };
    Some(Problem::unreadable(format!(
        "{first}{others}: left by an earlier run, so its tests may not have run in this one; \
         remove old reports before the tests (mvn clean, gradle cleanTest)"
    )))
}

/// For a command that flakeward did not start: its reports that are older than its log.
///
/// As under `run`, old reports beside new ones matter only when there is a failure to excuse.
pub fn older_than_log(reports: &[Report], log: &Metadata) -> Option<Problem> {
    // A log that was last changed before it was made is a copy, and does not tell when the command began.
    let began = log.created().ok().filter(|&created| log.modified().is_ok_and(|modified| created <= modified))?;
    let is_old = |report: &&Report| {
        Path::new(&report.origin)
            .metadata()
            .and_then(|file| file.modified())
            .is_ok_and(|written| written + SLACK < began)
    };
    let old: Vec<String> = reports.iter().filter(is_old).map(|report| report.origin.clone()).collect();
    let any_failure = super::inspect::results(reports).any(|result| !result.failures.is_empty());
    stale(&old).filter(|_| any_failure || old.len() == reports.len())
}
