//! Where the list's commands look for a test's failures: reports, the evidence folder, the history.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::evidence::source::Repository;
use crate::exec::git::working_copy;
use crate::gate::{Execution, folder};
use crate::mask::Masker;
use crate::quarantine::Entry;
use crate::report::Outcome;
use crate::results::{FailureRecord, Part, Run, TestFailure, Trial};
use crate::store::Store;
use crate::triage::{RecordedRun, failures_under_outdated};
use crate::workspace::Workspace;

/// The latest runs in which a test failed that are searched for its flake.
const RUNS_SEARCHED: u32 = 50;
/// Files that are copied together are dated in any order.
const SAME_TIME: Duration = Duration::from_secs(2);

/// `commit` is the one that was tested, where that is not the working copy.
pub(super) fn in_reports(workspace: &Workspace, paths: &[PathBuf], commit: Option<&str>) -> Result<Vec<Part>> {
    let (mut contents, masker, mut source) =
        (folder::read(paths), Masker::from_env(), Repository::around(&workspace.root));
    contents.drop_recorded_reports(&masker);
    if let Some(name) = commit {
        let commit = working_copy::resolve(&workspace.root, name);
        source =
            source.at_commit(&commit.with_context(|| format!("--commit {name} is not in this repository; fetch it"))?);
    }
    source.add_statements(&mut contents.reports);
    let written = contents.reports.iter().filter_map(|it| Path::new(&it.origin).metadata().ok()?.modified().ok()).max();
    if let Some(path) = written.and_then(|time| source.edited_after(time + SAME_TIME)) {
        bail!(
            "{path} is newer than the report, so the failing line may hold another statement now; name the commit that was tested with --commit"
        );
    }
    let plain = Some(contents.reports).filter(|reports| !reports.is_empty());
    let plain = plain.map(|reports| Execution { reports, ..Execution::default() });
    Ok(contents.executions.iter().chain(&plain).map(|execution| execution.part(&masker)).collect())
}

/// What the latest `flakeward run` kept, in this folder or at the repository's root.
pub(super) fn in_evidence(workspace: &Workspace) -> Result<Vec<Part>> {
    let places = [PathBuf::from(folder::DEFAULT_PATH), workspace.root.join(folder::DEFAULT_PATH)];
    places
        .into_iter()
        .find(|place| place.is_dir())
        .map_or(Ok(Vec::new()), |place| in_reports(workspace, &[place], None))
}

/// The latest run in which this test flaked, or else failed on the base branch. Any other may show a change's bug.
pub(super) async fn in_history(store: &Store, test: &str) -> Result<Run> {
    let (mut session, mut on_base) = (store.read().await?, None);
    let is_flake = |it: &TestFailure| it.outcome == Outcome::Flaky || it.trial.as_ref().is_some_and(Trial::clears);
    for (key, info) in session.runs_failing(test, RUNS_SEARCHED).await?.into_iter().filter(|(_, it)| it.is_trusted()) {
        let RecordedRun { mut run, info, .. } = RecordedRun::load(&mut session, key, info).await?;
        run.failures.retain(|failure| failure.test.id() == test);
        if run.failures.iter().any(is_flake) {
            run.failures.retain(is_flake);
            return Ok(run);
        }
        on_base = on_base.or(info.is_on_base().then_some(run));
    }
    Ok(on_base.unwrap_or_default())
}

pub(super) async fn under_outdated(workspace: &Workspace, entries: &[Entry]) -> Result<Vec<FailureRecord>> {
    if !entries.iter().any(Entry::is_outdated) {
        return Ok(Vec::new());
    }
    let mut failures: Vec<_> = in_evidence(workspace)?.into_iter().flat_map(|part| part.failures).collect();
    if workspace.has_history() {
        failures.extend(workspace.read_history(async |store| failures_under_outdated(store, entries).await).await?);
    }
    Ok(failures)
}
