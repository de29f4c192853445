//! From a pipeline's id to its run in the store, with all that is needed to judge it.

use anyhow::{Context as _, Result};
use itertools::Itertools;

use super::context::Context;
use super::plan::run::acceptance_topic;
use super::settings::Settings;
use crate::forge::{EvidenceRules, Pipeline};
use crate::judgement::{JudgedFailure, Judgement};
use crate::results::RunInfo;
use crate::store::Store;
use crate::triage::{Judged, RecordedRun, VerdictSource, judge};

pub struct LoadedRun {
    pub pipeline: Pipeline,
    pub settings: Settings,
    pub recorded: RecordedRun,
    /// The run as of now, which is what the list's dates and the history's windows go by.
    pub now: RunInfo,
    /// The latest that was published in this call.
    pub judgement: Option<Judgement>,
}

impl Context<'_> {
    /// Records the attempts that are new, and reads history and source if anything failed. `None` while the run has
    /// not finished a single attempt.
    pub async fn load(&mut self, run: u64) -> Result<Option<LoadedRun>> {
        let pipeline = self.forge.pipeline(&self.repository, run).await?;
        let info = &pipeline.info;
        if pipeline.finished_attempts() == 0 {
            return Ok(None);
        }
        let mut settings = Settings::of_branch(&self.git, &self.repository, &info.base).await?;
        let Settings { project, config, .. } = &settings;
        let rules = EvidenceRules { config, list: &project.list, masker: &project.masker };
        let attempts = self.forge.new_attempts(&pipeline, &self.history.load_run(info).await?, rules).await?;
        let failed_before = self.recorded(info).await?.is_some_and(|it| !it.run.failures.is_empty());
        let has_failures = failed_before || attempts.iter().flat_map(|it| &it.parts).any(|it| !it.failures.is_empty());
        if has_failures {
            self.load_history(&project.policy).await?;
        }
        for attempt in &attempts {
            self.history.record(info, attempt).await?;
        }
        if info.base == self.repository.default_branch {
            self.history.keep_entries(&project.list, self.today());
        }
        if has_failures {
            let diffs = self.forge.diffs(info).await?;
            self.git.fetch_commit(&info.commit).await?;
            settings.read_source(&self.git, &info.commit, diffs).await?;
            if let Some(topic) = acceptance_topic(&pipeline) {
                settings.project.accepted = self.history.acceptances(&topic).await?;
            }
        }
        let recorded = self.recorded(info).await?.context("the run was not recorded")?;
        let now = RunInfo { at: self.now.max(info.at), ..info.clone() };
        Ok(Some(LoadedRun { pipeline, settings, recorded, now, judgement: None }))
    }

    async fn recorded(&self, run: &RunInfo) -> Result<Option<RecordedRun>> {
        RecordedRun::named(&mut self.history.store.read().await?, &run.id).await
    }
}

impl LoadedRun {
    /// With the verdicts on record.
    pub async fn judged(&self, store: &Store) -> Result<Judged<'_>> {
        judge(store, &self.recorded, &self.now, &self.settings.project, VerdictSource::Recorded).await
    }

    /// The code owners of the files that hold the first few of these tests.
    pub fn owners(&self, failures: &[JudgedFailure]) -> Vec<String> {
        let test = |judged: &JudgedFailure| {
            self.recorded.run.failures.iter().map(|it| &it.test).find(|test| test.id() == judged.test)
        };
        let tests = failures.iter().unique_by(|failure| &failure.test).take(3).filter_map(test);
        tests.flat_map(|test| self.settings.project.owners_of(test)).unique().take(10).collect()
    }
}
