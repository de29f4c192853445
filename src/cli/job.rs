//! How `run` and `gate` end the test job: by their judgement or, when only observing, as the test command did.

use std::process::ExitCode;

use anyhow::Result;

use super::inputs::into_parts;
use super::output::Output;
use super::places::RepoArgs;
use super::run_args::Now;
use crate::calendar::utc_date;
use crate::gate::{Execution, own_status};
use crate::mask::Masker;
use crate::project::Config;
use crate::project::Project;
use crate::render::escape;
use crate::results::Run;
use crate::triage::gate;

#[derive(clap::Args)]
pub struct JobArgs {
    /// Judge as usual, but exit as the test command did
    #[arg(long, help_heading = None)]
    observe: bool,
    #[command(flatten)]
    repo: RepoArgs,
    #[command(flatten)]
    now: Now,
    #[command(flatten)]
    pub output: Output,
}

pub struct Job<'a> {
    args: &'a JobArgs,
    pub config: Config,
    pub masker: Masker,
    /// `None` when it could not be read, which only an observer outlives.
    project: Option<Project>,
}

impl JobArgs {
    /// Reads the settings and the list, before the tests can change either.
    pub fn start(&self) -> Result<Job<'_>> {
        let mut job = Job { args: self, config: Config::default(), masker: Masker::from_env(), project: None };
        job.config = job.tolerate(Config::load(&self.repo.repo))?.unwrap_or_default();
        job.project = job.tolerate(self.repo.project())?;
        Ok(job)
    }
}

impl Job<'_> {
    fn observes(&self) -> bool {
        self.args.observe || self.config.observe
    }

    /// An observer's own trouble must not change how the job ends.
    pub fn tolerate<T>(&self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if self.observes() => {
                anstream::eprintln!("warning: {}", escape::printable(&self.masker.mask(&format!("{error:#}"))));
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    pub fn finish(self, executions: Vec<Execution>) -> Result<ExitCode> {
        let own = own_status(&executions);
        let Some(project) = &self.project else { return Ok(own.into()) };
        let run = Run::fold(&into_parts(executions, &self.masker));
        let mut judgement = gate(&run, project, utc_date(self.args.now.get()));
        if self.observes() {
            judgement.notes.push(format!("Only observing: the exit status is the test command's own, {own}."));
        }
        self.tolerate(self.args.output.judgement(&judgement))?;
        Ok(if self.observes() { own.into() } else { judgement.status().into() })
    }
}
