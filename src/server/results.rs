//! Judging an uploaded run, and finding out how far that has got.

use anyhow::{Context, Result};
use jiff::Timestamp;
use tokio::sync::OwnedMutexGuard;

use super::app::App;
use super::error::{ApiError, Reply};
use super::repositories::Repository;
use crate::judgement::Judgement;
use crate::results::RunInfo;
use crate::store::{Job, RunKey, StoredAnswer};
use crate::triage::{self, RecordedRun, VerdictSource, triage};

/// In bytes of memory to judge it.
const LARGE_RUN: u64 = 32 << 20;

pub struct Progress {
    pub run: RunInfo,
    pub key: RunKey,
    /// How many it has.
    pub parts: u32,
    pub state: State,
    /// Large runs are shown one at a time.
    _alone: Option<OwnedMutexGuard<()>>,
}

pub enum State {
    /// An upload to the run is on its way.
    Arriving,
    /// An upload to the run is not judged yet, so any earlier answer is out of date.
    Pending(Job),
    /// A job judged it, and kept its answer.
    Stored(StoredAnswer),
    /// A command recorded it. It is judged as `explain` would, with the verdicts on record.
    Recorded(Box<Judgement>),
}

/// Of the jobs that judge this run.
pub fn subject(run: &str) -> String {
    format!("run {run}")
}

/// Judges all that the run has. The answer is dropped if another upload has come meanwhile.
pub async fn judge(app: &App, repository: &Repository, job: &Job, run: &str, at: Timestamp) -> Result<()> {
    let mut session = repository.store.read().await?;
    let (key, info) = session.run_named(run).await?.context("the run has been deleted")?;
    let (parts, settings) = (session.count_parts(key).await?, repository.settings(&mut session, Some(key)).await?);
    drop(session);

    let (now, project) = (RunInfo { at: at.max(info.at), ..info }, &settings.project);
    let classifier = app.options.model.for_run(&project.prompt);
    let answer = StoredAnswer::of(&triage(&repository.store, &now, &[], project, &classifier).await?);
    let mut session = repository.store.write().await?;
    if session.finish_job(job.id).await? {
        session.add_answer(key, parts, &answer).await?;
    }
    session.commit().await
}

pub async fn progress(app: &App, repository: &Repository, run: &str) -> Reply<Progress> {
    let (is_arriving, mut session) = (app.arrivals.has(&repository.name, run), repository.store.read().await?);
    let missing = || ApiError::not_found(format!("the repository {} has no run {run}", repository.name));
    let (key, info) = session.run_named(run).await?.ok_or_else(missing)?;
    let mut _alone = None;
    if session.memory_of_run(key).await? > LARGE_RUN {
        drop(session);
        _alone = Some(app.large.clone().lock_owned().await);
        session = repository.store.read().await?;
    }
    let parts = session.count_parts(key).await?;
    let state = if is_arriving || session.awaits_upload(key, Timestamp::now()).await? {
        State::Arriving
    } else if let Some(job) = session.open_job(&subject(run)).await? {
        State::Pending(job)
    } else if let Some(answer) = session.answer(key).await? {
        State::Stored(answer)
    } else {
        let settings = repository.settings(&mut session, Some(key)).await?;
        let recorded = RecordedRun::load(&mut session, key, info.clone()).await?;
        drop(session);
        let judged =
            triage::judge(&repository.store, &recorded, &info, &settings.project, VerdictSource::Recorded).await?;
        State::Recorded(Box::new(judged.judgement))
    };
    Ok(Progress { run: info, key, parts, state, _alone })
}
