//! `flakeward run` and `flakeward gate`: how they end the test job, by their judgement or, when only observing, as the
//! test command did.

use std::path::Path;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::folder::RecordFile;
use super::inputs::into_parts;
use super::{Execution, Inputs, Plan, TestCommand, older_than_log, own_status};
use crate::calendar::utc_date;
use crate::evidence::source::Repository;
use crate::exec::Signals;
use crate::judgement::Judgement;
use crate::mask::Masker;
use crate::project::{Config, Project};
use crate::render::escape;
use crate::results::{Run, Slot};
use crate::triage;
use crate::workspace::Workspace;

pub struct JobOptions {
    pub workspace: Workspace,
    /// Whatever the settings say.
    pub observe: bool,
    pub at: Option<Timestamp>,
}

pub struct Ended {
    /// `None` when the settings could not be read, which only an observer outlives.
    pub judgement: Option<Judgement>,
    pub exit_status: u8,
    pub observing: Observing,
}

#[derive(Debug, Clone, Copy)]
pub struct Observing(bool);

pub(crate) struct Settings {
    pub observing: Observing,
    pub config: Config,
    pub masker: Masker,
    pub project: Option<Project>,
}

impl Settings {
    pub fn plan<'a>(&'a self, tests: &'a TestCommand) -> Plan<'a> {
        Plan { tests, config: &self.config, masker: &self.masker }
    }
}

impl JobOptions {
    /// Runs the tests, and keeps every attempt in the folder `evidence`.
    pub async fn run(&self, tests: &TestCommand, slot: Slot, evidence: &Path) -> Result<Ended> {
        let (job, record) = self.start_run(tests, &slot, evidence)?;
        let mut signals = Signals::listen().context("cannot listen for signals")?;
        let attempts = (0..).zip(job.plan(tests).run(&mut signals).await?);
        let mut executions: Vec<_> =
            attempts.map(|(retry, attempt)| Execution::of(attempt, Slot { retry, ..slot.clone() })).collect();
        if let Some(record) = record {
            job.observing.tolerate(record.save(&mut executions, &job.masker))?;
        }
        Ok(self.finish(job, executions))
    }

    pub(crate) fn start_run(
        &self,
        tests: &TestCommand,
        slot: &Slot,
        evidence: &Path,
    ) -> Result<(Settings, Option<RecordFile>)> {
        // Begun first, so that an earlier job's evidence is gone even when this one cannot start.
        let record =
            RecordFile::start(evidence, slot, &format!("{:?} {:?}", tests.command, tests.reports), &Masker::from_env());
        let job = self.start()?;
        let record = job.observing.tolerate(record)?;
        Ok((job, record))
    }

    /// Judges tests that something else ran.
    pub fn gate(&self, inputs: &Inputs, evidence: Option<&Path>) -> Result<Ended> {
        let job = self.start()?;
        let mut executions =
            inputs.executions(&job.config, &job.masker, Some(Repository::around(&self.workspace.root)))?;
        // Only here, in the job itself, do the files' times say when the tests wrote them.
        if let (Some(Ok(log)), Some(plain)) = (inputs.log.as_ref().map(|log| log.metadata()), executions.last_mut()) {
            plain.problems.extend(older_than_log(&plain.reports, &log));
        }
        if let Some(folder) = evidence {
            let file = RecordFile::start(folder, &inputs.slot, &format!("{:?}", inputs.paths), &job.masker);
            job.observing.tolerate(file.and_then(|file| file.save(&mut executions, &job.masker)))?;
        }
        Ok(self.finish(job, executions))
    }

    /// Reads the settings and the list, before the tests can change either.
    fn start(&self) -> Result<Settings> {
        let config = Observing(self.observe).tolerate(self.workspace.config())?.unwrap_or_default();
        let observing = Observing(self.observe || config.observe);
        Ok(Settings {
            project: observing.tolerate(self.workspace.project())?,
            observing,
            config,
            masker: Masker::from_env(),
        })
    }

    pub(crate) fn finish(
        &self,
        Settings { observing, masker, project, .. }: Settings,
        executions: Vec<Execution>,
    ) -> Ended {
        let own = own_status(&executions);
        let Some(project) = project else { return Ended { judgement: None, exit_status: own, observing } };
        let run = Run::fold(&into_parts(executions, &masker));
        observing.end(triage::gate(&run, &project, utc_date(self.at.unwrap_or_else(Timestamp::now))), own)
    }
}

impl Observing {
    /// `own` is the status that the job would have had without flakeward.
    pub(crate) fn end(self, mut judgement: Judgement, own: u8) -> Ended {
        if self.0 {
            judgement.notes.push(format!("Only observing: the exit status is the test command's own, {own}."));
        }
        Ended {
            exit_status: if self.0 { own } else { judgement.status() as u8 },
            judgement: Some(judgement),
            observing: self,
        }
    }

    /// An observer's own trouble must not change how the job ends.
    pub fn tolerate<T>(self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if self.0 => {
                anstream::eprintln!("warning: {}", escape::printable(&Masker::from_env().mask(&format!("{error:#}"))));
                Ok(None)
            }
            result => result.map(Some),
        }
    }
}
