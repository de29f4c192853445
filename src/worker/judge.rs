//! From a loaded run to its judgement. Nothing here writes to the forge, except to keep the history.

use anyhow::Result;

use super::context::Context;
use super::load::LoadedRun;
use super::messages;
use super::plan::list::{added_by_change, was_proposed};
use super::settings::list_at;
use crate::forge::{Pipeline, PipelineState};
use crate::http::optional;
use crate::judgement::{JudgedFailure, Judgement};
use crate::quarantine::Entry;
use crate::report::Problem;
use crate::triage::triage;

impl Context<'_> {
    /// Asks for verdicts, applies the policy, and saves the history.
    pub async fn judge(&mut self, run: &mut LoadedRun) -> Result<Judgement> {
        let store = self.history.store.clone();
        let classifier = (self.worker.classifier)(&run.settings.project.prompt);
        let mut judgement = triage(&store, &run.now, &[], &run.settings.project, &classifier).await?;
        let (counted, refused) = self.added_entries(run, &judgement).await?;
        if !counted.is_empty() {
            let project = &mut run.settings.project;
            project.list = counted.iter().fold(project.list.clone(), |list, entry| list.with(entry));
            judgement = triage(&store, &run.now, &[], project, &classifier).await?;
        }
        judgement.notes.extend(refused.iter().take(3).map(messages::entry_does_not_count));

        self.history.keep_verdicts(&run.recorded).await?;
        self.history.save(&format!("Record run {}", run.pipeline.id)).await?;
        let unrun = match run.pipeline.state {
            PipelineState::Succeeded => Vec::new(),
            _ => self.forge.unrun_jobs(&run.pipeline, &run.settings.config).await?,
        };
        Ok(judgement.revised(|problems, _| {
            if run.recorded.run.cells.is_empty() {
                *problems = vec![Problem::broken_run(messages::NO_EVIDENCE)];
            }
            problems.extend(unrun);
        }))
    }

    /// Whether the run passed without evidence, by skipping its test jobs.
    pub async fn skipped_its_tests(&self, run: &LoadedRun) -> Result<bool> {
        let (pipeline, config) = (&run.pipeline, &run.settings.config);
        let passed_without_evidence = match pipeline.state {
            _ if !run.recorded.run.cells.is_empty() => false,
            PipelineState::Stopped => self.forge.unrun_jobs(pipeline, config).await?.is_empty(),
            state => state == PipelineState::Succeeded,
        };
        Ok(passed_without_evidence && self.forge.skipped_a_job(pipeline, config).await?)
    }

    /// A green run is red while another run of its commit is, or reopening a pull request would do what a re-run
    /// cannot. Also gives the runs whose checks say the opposite of the result.
    pub async fn beside_other_runs(&mut self, run: &LoadedRun, judgement: Judgement) -> Result<(Judgement, Vec<u64>)> {
        if run.settings.config.observe {
            return Ok((judgement, Vec::new()));
        }
        let opposed = self.other_runs(&run.pipeline, judgement.is_green()).await?;
        for &other in opposed.iter().filter(|_| judgement.is_green()) {
            if !self.has_cleared(other).await? {
                let problem = Problem::broken_run(messages::other_run_is_red(other));
                return Ok((judgement.revised(|problems, _| problems.push(problem)), Vec::new()));
            }
        }
        Ok((judgement, opposed))
    }

    /// The commit's other runs that report under the same name: those whose check is red, or those whose check is not.
    pub async fn other_runs(&self, pipeline: &Pipeline, red: bool) -> Result<Vec<u64>> {
        let checks = self.forge.checks(pipeline).await?;
        Ok(checks.iter().filter(|it| it.run != pipeline.id && it.is_red() == red).map(|it| it.run).collect())
    }

    /// Whether a run that had a red check would now get none. One that was deleted, or is running again, keeps it.
    async fn has_cleared(&mut self, run: u64) -> Result<bool> {
        let run = optional(self.load(run).await)?.flatten();
        let Some(mut run) = run.filter(|it| it.pipeline.is_finished()) else { return Ok(false) };
        Ok(self.skipped_its_tests(&run).await? || self.judge(&mut run).await?.is_green())
    }

    /// The run for which this one was cancelled. A cancelled re-run has none: its first attempt's problems stand.
    pub async fn replacement(&self, pipeline: &Pipeline) -> Result<Option<u64>> {
        let could_have_one = pipeline.state == PipelineState::Cancelled && pipeline.attempt == 1;
        if could_have_one { self.forge.newer_run(pipeline).await } else { Ok(None) }
    }

    /// The entries that the change itself adds for its failures: those that count, and those that do not.
    async fn added_entries(&self, run: &LoadedRun, judgement: &Judgement) -> Result<(Vec<Entry>, Vec<Entry>)> {
        if run.pipeline.info.is_on_base() || judgement.failures().all(JudgedFailure::lets_through) {
            return Ok(Default::default());
        }
        let own = list_at(&self.git, &run.pipeline.info.commit).await?;
        let added = added_by_change(&own, &run.settings.project.list, judgement, self.today());
        if added.is_empty() {
            return Ok(Default::default());
        }
        let pending = self.list_pull().await?.pending;
        Ok(added.into_iter().partition(|entry| was_proposed(entry, &pending, judgement)))
    }
}
