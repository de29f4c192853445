//! Reports into the history: `flakeward ingest`, `triage` and `backfill`.

mod old_runs;

use std::path::Path;

use anyhow::Result;
use indicatif::ProgressIterator;

use crate::evidence::source::Repository;
use crate::exec::git::working_copy;
use crate::gate::Inputs;
use crate::judgement::Judgement;
use crate::mask::Masker;
use crate::report::ProblemKind;
use crate::results::{Part, RunInfo, Slot, Summary};
use crate::triage::{self, record};
use crate::verdict::ModelChoice;
use crate::workspace::Workspace;
use crate::workspace::run::{GivenRun, lineage};
use old_runs::{OldRun, old_runs};

pub struct Ingested {
    pub run: String,
    pub summary: Summary,
    /// What could not be read.
    pub problems: Vec<String>,
}

pub struct Backfilled {
    pub runs: usize,
    /// What could not be read.
    pub problems: Vec<String>,
}

pub async fn record_only(workspace: &Workspace, inputs: &Inputs, run: &GivenRun) -> Result<Ingested> {
    let parts = inputs.parts(&workspace.config()?, &Masker::from_env(), run.source(&workspace.root))?;
    let run = run.info(&workspace.root, || inputs.content_id());
    let store = workspace.open().await?;
    let summary = record(&store, &run, &parts).await?.run.summary;
    store.close().await;
    Ok(Ingested { run: run.id, summary, problems: unreadable(&parts).collect() })
}

pub async fn record_and_judge(
    workspace: &Workspace,
    inputs: &Inputs,
    run: &GivenRun,
    model: &ModelChoice,
) -> Result<Judgement> {
    let project = workspace.project()?;
    let parts = inputs.parts(&workspace.config()?, &project.masker, run.source(&workspace.root))?;
    let run = run.info(&workspace.root, || inputs.content_id());
    project.source.set_change(&run.commit, &run.base);
    let store = workspace.open().await?;
    let judgement = triage::triage(&store, &run, &parts, &project, &model.for_run(&project.prompt)).await?;
    store.close().await;
    Ok(judgement)
}

/// `base` and `cell` are for the runs that name none. An old run has nothing to do with the CI job that reads it.
pub async fn backfill(workspace: &Workspace, folder: &Path, base: Option<String>, cell: &str) -> Result<Backfilled> {
    let (runs, mut problems) = old_runs(folder)?;
    let base = base.or_else(|| working_copy::default_branch(&workspace.root)).unwrap_or("main".into());
    let (store, config, masker) = (workspace.open().await?, workspace.config()?, Masker::from_env());
    let mut recorded = 0;
    for OldRun { name, path, at, about } in runs.into_iter().progress() {
        let slot = Slot { cell: about.cell.as_deref().unwrap_or(cell).trim().into(), ..Slot::default() };
        let commit = Some(&about.commit)
            .filter(|commit| !commit.is_empty())
            .and_then(|commit| working_copy::resolve(&workspace.root, commit));
        let source = commit.as_ref().map(|commit| Repository::around(&workspace.root).at_commit(commit));
        let parts = Inputs { paths: vec![path], slot, ..Inputs::default() }.parts(&config, &masker, source)?;
        problems.extend(unreadable(&parts));
        if parts.iter().any(|part| part.ran.tests() > 0) {
            let branch = about.branch.unwrap_or(base.clone());
            let run = RunInfo {
                id: name,
                at,
                commit: about.commit,
                branch,
                base: base.clone(),
                pull_request: None,
                lineage: commit.map(|commit| lineage(&workspace.root, &commit)).unwrap_or_default(),
            };
            record(&store, &run, &parts).await?;
            recorded += 1;
        }
    }
    store.close().await;
    Ok(Backfilled { runs: recorded, problems: problems.iter().map(|problem| masker.mask(problem)).collect() })
}

fn unreadable(parts: &[Part]) -> impl Iterator<Item = String> {
    let problems = parts.iter().flat_map(|part| &part.problems);
    problems.filter(|problem| problem.kind == ProblemKind::Unreadable).map(|problem| problem.text.clone())
}
