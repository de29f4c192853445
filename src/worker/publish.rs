//! The worker's answer to a pipeline run.

use std::time::Duration;

use anyhow::{Context as _, Result};

use super::context::Context;
use super::load::LoadedRun;
use super::plan::run::{Rerun, RunFacts};
use super::plan::{self, Applied};
use super::{Worker, messages, settings};
use crate::forge::Repository;
use crate::http::ServiceError;
use crate::judgement::{JudgedFailure, Judgement, Status};
use crate::report::Problem;
use crate::store::StoredAnswer;
use crate::triage::RecordedRun;

pub enum Triaged {
    /// Its finished attempts are recorded, and it is judged when it ends.
    StillRunning,
    /// The run passed and skipped its test jobs.
    NoTests,
    /// It was cancelled for this newer run, before anything failed that counts.
    Replaced(u64),
    Judged {
        judgement: Box<Judgement>,
        /// Markdown, as in the check.
        summary: String,
        observing: bool,
        /// The attempt whose failed jobs were started again.
        reran: Option<u32>,
        /// Why its issues were not kept. The result has been given all the same.
        unfiled: Option<anyhow::Error>,
    },
}

impl Triaged {
    pub fn status(&self) -> Status {
        match self {
            Self::Judged { judgement, observing: false, .. } => judgement.status(),
            _ => Status::Green,
        }
    }
}

impl Worker {
    /// Records every finished attempt of a run, judges it and publishes the result.
    pub async fn triage(&self, run: u64) -> Result<Triaged> {
        let repository = self.forge.repository().await?;
        let mut context = match Context::of(self, repository.clone()).await {
            Ok(context) => context,
            Err(error) => {
                self.mark_not_judged(&repository, run).await;
                return Err(error);
            }
        };
        let triaged = context.triage(run).await;
        // Someone who sees no check will press "Re-run all jobs", which puts the artifacts out of reach.
        if triaged.as_ref().is_err_and(|error| !error.downcast_ref().is_some_and(ServiceError::is_outage))
            && let Err(error) = context.history.save(&format!("Record run {run}")).await
        {
            tracing::warn!("cannot keep the run's evidence either: {error:#}");
        }
        if triaged.is_err() && !context.has_set_check {
            self.mark_not_judged(&repository, run).await;
        }
        triaged
    }

    /// Like [`Self::triage`], and judges a re-run that it starts too, if that ends within `patience`. A forge may send
    /// no event for a re-run that a pipeline's own token asked for.
    pub async fn triage_and_wait(&self, run: u64, patience: Duration) -> Result<Triaged> {
        let triaged = self.triage(run).await?;
        let Triaged::Judged { reran: Some(attempt), .. } = triaged else { return Ok(triaged) };
        if self.wait_for(run, attempt + 1, patience).await? { self.triage(run).await } else { Ok(triaged) }
    }

    /// Whether this attempt of the run ended within `patience`.
    pub async fn wait_for(&self, run: u64, attempt: u32, patience: Duration) -> Result<bool> {
        let poll = async {
            while self.forge.finished_attempts(run).await? < attempt {
                tokio::time::sleep(self.forge.timing().pause * 30).await;
            }
            anyhow::Ok(true)
        };
        Ok(!patience.is_zero() && tokio::time::timeout(patience, poll).await.unwrap_or(Ok(false))?)
    }

    /// Marks a run that is still going as red, once a test job of it has failed. Where nothing can require a check, a
    /// retry that passes would otherwise let the change merge before the run is judged.
    pub async fn hold(&self, run: u64) -> Result<()> {
        let repository = self.forge.repository().await?;
        let pipeline = self.forge.pipeline(&repository, run).await?;
        let config = settings::config_of(&self.forge.git(&repository).await?, &pipeline.info.base).await?;
        if !pipeline.is_finished() && !config.observe && self.forge.has_failed_test_job(&pipeline, &config).await? {
            self.forge.set_check(&pipeline, &plan::run::held()).await?;
        }
        Ok(())
    }

    /// Tries only briefly, as the forge itself may be the fault.
    async fn mark_not_judged(&self, repository: &Repository, run: u64) {
        let mark = async {
            let pipeline = self.forge.pipeline(repository, run).await?;
            if !pipeline.is_finished() {
                return Ok(());
            }
            let observes = async { settings::observes(&self.forge.git(repository).await?, &pipeline.info.base).await };
            self.forge
                .set_check(&pipeline, &plan::run::not_judged(run, observes.await.unwrap_or(false), repository))
                .await
        };
        let marked = tokio::time::timeout(self.forge.timing().timeout * 2, mark).await;
        if let Err(error) = marked.unwrap_or_else(|late| Err(late.into())) {
            tracing::warn!("cannot mark the run as not judged either: {error:#}");
        }
    }
}

impl Context<'_> {
    async fn triage(&mut self, run: u64) -> Result<Triaged> {
        let Some(mut run) = self.load(run).await? else { return Ok(Triaged::StillRunning) };
        self.publish(&mut run, Rerun::IfDeserved).await
    }

    pub async fn publish(&mut self, run: &mut LoadedRun, rerun: Rerun) -> Result<Triaged> {
        let (id, mut applied) = (run.pipeline.id, Applied::default());
        if !run.pipeline.is_finished() {
            self.history.save(&format!("Record run {id}")).await?;
            return Ok(Triaged::StillRunning);
        }
        if self.skipped_its_tests(run).await? {
            self.apply([plan::run::no_tests(id)], std::slice::from_mut(run), &mut applied).await?;
            return Ok(Triaged::NoTests);
        }
        let newer = self.replacement(&run.pipeline).await?;
        let only_stopped =
            newer.is_some() && !self.forge.has_failed_test_job(&run.pipeline, &run.settings.config).await?;
        // With no failure to remember, it would only count as a red run.
        if let Some(newer) = newer.filter(|_| only_stopped && run.recorded.run.failures.is_empty()) {
            return self.mark_replaced(run, newer).await;
        }
        let mut judgement = self.judge(run).await?;
        if let Some(newer) = newer {
            if only_stopped && judgement.failures().all(JudgedFailure::lets_through) {
                return self.mark_replaced(run, newer).await;
            }
            judgement = judgement
                .revised(|problems, _| problems.insert(0, Problem::broken_run(messages::failed_before(newer))));
        }
        let (judgement, overturned) = self.beside_other_runs(run, judgement).await?;
        run.judgement = Some(judgement);
        let check = plan::run::check(&self.facts(run)?, &overturned);
        self.apply([check], std::slice::from_mut(run), &mut applied).await?;
        self.keep_for_dashboard(run).await?;

        // Trouble with issues must not keep the change's author from hearing the result.
        let filed = self.file_issues(run, &mut applied).await;
        let result = plan::run::result(&self.facts(run)?, overturned, rerun);
        self.apply(result, std::slice::from_mut(run), &mut applied).await?;
        if let Err(error) = self.announce_run(run, &applied).await {
            tracing::warn!("the team was not told: {error:#}");
        }
        Ok(Triaged::Judged {
            judgement: Box::new(run.judgement.take().context(UNJUDGED)?),
            summary: applied.said.unwrap_or_default(),
            observing: run.settings.config.observe,
            unfiled: filed.err(),
            reran: applied.rerun.then_some(run.pipeline.attempt),
        })
    }

    /// So that the run's page says what its check said, by settings that only the worker has read.
    async fn keep_for_dashboard(&self, run: &LoadedRun) -> Result<()> {
        let Some(store) = &self.worker.store else { return Ok(()) };
        let (RecordedRun { key, parts, .. }, judgement) = (&run.recorded, self.facts(run)?.judgement);
        let answer = StoredAnswer { pipeline: Some(run.pipeline.url.clone()), ..StoredAnswer::of(judgement) };
        let mut session = store.write().await?;
        session.add_answer(*key, *parts, &answer).await?;
        session.add_decision(*key, *parts, run.now.at, judgement).await?;
        session.add_settings(*key, &run.settings.files()?.0).await?;
        self.repository.site.keep(&mut session).await?;
        session.commit().await
    }

    async fn mark_replaced(&mut self, run: &mut LoadedRun, newer: u64) -> Result<Triaged> {
        let check = plan::run::replaced(run.pipeline.id, newer, run.settings.config.observe);
        self.apply([check], std::slice::from_mut(run), &mut Applied::default()).await?;
        Ok(Triaged::Replaced(newer))
    }

    async fn file_issues(&mut self, run: &mut LoadedRun, applied: &mut Applied) -> Result<()> {
        if plan::issues::due(&self.facts(run)?).is_empty() {
            return Ok(());
        }
        let effects = plan::issues::file(&self.facts(run)?, &self.own_issues().await?);
        self.apply(effects, std::slice::from_mut(run), applied).await
    }

    pub fn facts<'r>(&'r self, run: &'r LoadedRun) -> Result<RunFacts<'r>> {
        Ok(RunFacts {
            pipeline: &run.pipeline,
            results: &run.recorded.run,
            judgement: run.judgement.as_ref().context(UNJUDGED)?,
            config: &run.settings.config,
            list: &run.settings.project.list,
            default_branch: &self.repository.default_branch,
            now: self.now,
        })
    }
}

const UNJUDGED: &str = "the run has not been judged";
