//! Where the list's commands look for a test's failures: reports, the evidence folder, the history.

use std::path::PathBuf;

use anyhow::Result;

use crate::evidence::source::Repository;
use crate::gate::{Execution, folder};
use crate::mask::Masker;
use crate::quarantine::Entry;
use crate::results::{FailureRecord, Part, Run};
use crate::store::Store;
use crate::triage::{RecordedRun, failures_under_outdated};
use crate::workspace::Workspace;

pub(super) fn in_reports(workspace: &Workspace, paths: &[PathBuf]) -> Vec<Part> {
    let (mut contents, masker) = (folder::read(paths), Masker::from_env());
    contents.drop_recorded_reports(&masker);
    Repository::around(&workspace.root).add_statements(&mut contents.reports);
    let plain = Some(contents.reports).filter(|reports| !reports.is_empty());
    let plain = plain.map(|reports| Execution { reports, ..Execution::default() });
    contents.executions.iter().chain(&plain).map(|execution| execution.part(&masker)).collect()
}

/// What the latest `flakeward run` kept, in this folder or at the repository's root.
pub(super) fn in_evidence(workspace: &Workspace) -> Vec<Part> {
    let places = [PathBuf::from(folder::DEFAULT_PATH), workspace.root.join(folder::DEFAULT_PATH)];
    places.into_iter().find(|place| place.is_dir()).map_or_else(Vec::new, |place| in_reports(workspace, &[place]))
}

/// The latest run in which this test failed.
pub(super) async fn in_history(store: &Store, test: &str) -> Result<Run> {
    let mut session = store.read().await?;
    let Some((key, info)) = session.last_run_failing(test).await? else { return Ok(Run::default()) };
    let mut run = RecordedRun::load(&mut session, key, info).await?.run;
    for failure in run.failures.iter_mut().filter(|failure| failure.fingerprint.is_outdated()) {
        failure.fingerprint = failure.fingerprint.successor(&failure.text).unwrap_or(failure.fingerprint.clone());
    }
    Ok(run)
}

pub(super) async fn under_outdated(workspace: &Workspace, entries: &[Entry]) -> Result<Vec<FailureRecord>> {
    if !entries.iter().any(Entry::is_outdated) {
        return Ok(Vec::new());
    }
    let mut failures: Vec<_> = in_evidence(workspace).into_iter().flat_map(|part| part.failures).collect();
    if workspace.has_history() {
        failures.extend(workspace.read_history(async |store| failures_under_outdated(store, entries).await).await?);
    }
    Ok(failures)
}
