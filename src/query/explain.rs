//! Why a test's failure was decided as it was.

use anyhow::{Context, Result, ensure};

use super::failed_test_named;
use crate::project::Project;
use crate::render::Explanation;
use crate::store::Store;
use crate::triage::{RecordedRun, VerdictSource, judge};
use crate::workspace::Workspace;

/// Each way and cell in which the test failed, in `run` or else in the latest run in which it did.
pub async fn explain(workspace: &Workspace, test: &str, run: Option<&str>) -> Result<Vec<Explanation>> {
    let project = workspace.project()?;
    workspace.read_history(async |store| explain_in(store, &project, test, run).await).await
}

pub(super) async fn explain_in(
    store: &Store,
    project: &Project,
    test: &str,
    run: Option<&str>,
) -> Result<Vec<Explanation>> {
    let mut session = store.read().await?;
    let test = failed_test_named(&mut session, test).await?;
    let (key, info) = match run {
        Some(id) => session.run_named(id).await?.with_context(|| format!("the history has no run {id}"))?,
        None => session
            .runs_failing(&test, 1)
            .await?
            .pop()
            .with_context(|| format!("the history has no failure of {test}"))?,
    };
    let recorded = RecordedRun::load(&mut session, key, info).await?;
    drop(session);
    let (run, mut explanations) = (&recorded.info, Vec::new());
    project.source.set_change(&run.commit, &run.base);
    let judged = judge(store, &recorded, run, project, VerdictSource::Recorded).await?;
    for incident in judged.judgement.incidents() {
        let failures = incident.failures.iter().filter(|failure| failure.test == test);
        explanations.extend(failures.map(|it| {
            Explanation::new(run, incident, it, judged.evidence_of(it))
                .with_thresholds(judged.judgement.classifier.as_ref(), &project.policy)
        }));
    }
    ensure!(
        !explanations.is_empty(),
        "{test} did not fail in run {}: leave --run out to see its latest failure",
        run.id
    );
    Ok(explanations)
}
