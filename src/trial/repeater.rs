//! Runs the tests once more, on the change or on its base, within the trial's budget.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use jiff::SignedDuration;
use tempfile::TempDir;

use super::base::Base;
use super::leftovers::Snapshot;
use super::workdir::{Workdir, remove};
use crate::evidence::source::Repository;
use crate::exec::git::Checkout;
use crate::exec::unattended::{self, Ended};
use crate::exec::{Exit, Process};
use crate::gate::{Attempt, Plan, Watch, mask_result};
use crate::runner::{self, Invocation, Log, Selected};
use crate::text::count;

const PROGRESS_EVERY: Duration = Duration::from_secs(3);

#[derive(Debug, thiserror::Error)]
#[error("the trial's budget of {0:#} ran out; a larger --budget would let it finish")]
pub struct OutOfTime(SignedDuration);

pub struct Repeater<'a> {
    plan: &'a Plan<'a>,
    checkout: &'a Checkout,
    runners: Vec<&'static str>,
    snapshot: Snapshot,
    support: TempDir,
    budget: Duration,
    started: Instant,
    runs: usize,
    /// What was last said to be running, and when.
    progress: Option<(String, Instant)>,
    pub workdir: Workdir,
}

/// The base, with what it was like once it was set up.
pub struct ReadyBase<'a> {
    pub base: Base<'a>,
    snapshot: Snapshot,
    here: PathBuf,
}

impl<'a> Repeater<'a> {
    /// Sets the reports of the `first` run aside, so that they are there again afterwards.
    pub fn new(
        plan: &'a Plan<'a>,
        checkout: &'a Checkout,
        mut snapshot: Snapshot,
        first: &Attempt,
        budget: Duration,
    ) -> Result<Self> {
        let (workdir, support) = (Workdir::open(checkout)?, runner::write_support_files()?);
        let named = plan.command_line().runner().map(|runner| runner.name());
        let runners = first.runners.iter().copied().chain(named).collect_vec();
        let reports = first.reports.iter().filter_map(|report| dunce::canonicalize(&report.origin).ok()).collect_vec();
        snapshot.after_first_run(checkout, &runners, &reports)?;
        let mut repeater = Self {
            plan,
            checkout,
            runners,
            snapshot,
            support,
            budget,
            started: Instant::now(),
            runs: 0,
            progress: None,
            workdir,
        };
        repeater.sweep()?;
        for report in reports {
            repeater.workdir.set_aside(&report)?;
        }
        Ok(repeater)
    }

    /// The command for only these tests, if its runner can be narrowed to them.
    pub fn narrowed(&self, tests: &[Selected]) -> Option<Invocation> {
        self.whole().selecting(tests, self.support.path())
    }

    pub fn whole(&self) -> Invocation {
        Invocation::new(&self.plan.tests.command)
    }

    pub async fn on_change(&mut self, invocation: Invocation, what: &str) -> Result<Attempt> {
        self.sweep()?;
        self.announce(&format!("{what}, on the change"));
        let source = Repository::around(Path::new("."));
        let attempt = self
            .run(invocation.unpublished().uncached(), Path::new("."), &self.plan.tests.reports, &[], &source)
            .await?;
        Ok(attempt.0)
    }

    /// `here` is where the tests run, from the root.
    pub async fn set_up(&mut self, base: Base<'a>, here: &Path) -> Result<ReadyBase<'a>> {
        if let Some(process) = base.python_overlay_maker() {
            // Without a Python on the path there is no environment to protect.
            let _ = self.execute(process).await;
        }
        for (folder, line) in &base.set_up {
            self.announce("setting the base up");
            let variables = base.set_up_variables(self.support.path())?;
            let (exit, ended) = self.execute(Process::shell(line).in_folder(folder).with_variables(&variables)).await?;
            if exit != Exit::SUCCESS {
                bail!("the base's set-up, `{line}`, {exit}: {}", self.last_line(&ended)?);
            }
        }
        let snapshot = Snapshot::take(&base.checkout, &self.runners, Vec::new())?;
        Ok(ReadyBase { here: base.root().join(here), base, snapshot })
    }

    /// Also gives the last line of its output.
    pub async fn on_base(
        &mut self,
        ready: &mut ReadyBase<'_>,
        invocation: Invocation,
        what: &str,
    ) -> Result<(Attempt, String)> {
        let ReadyBase { base, snapshot, here } = ready;
        snapshot.restore(&base.checkout, |path| Ok(remove(path)?))?;
        self.announce(&format!("{what}, on the base"));
        let mut invocation = invocation.unpublished().uncached();
        invocation.command.iter_mut().for_each(|word| *word = base.redirect(std::mem::take(word)));
        let reports = self.plan.tests.reports.iter().map(|path| here.join(base.redirect(path))).collect_vec();
        // From git, as reading its files would pass for the tests having read them.
        let source = Repository::around(here).at_commit(&base.checkout.head);
        let (attempt, ended) =
            self.run(invocation, here, &reports, &base.variables(self.support.path())?, &source).await?;
        Ok((attempt, self.last_line(&ended)?))
    }

    fn sweep(&mut self) -> Result<()> {
        self.snapshot.restore(self.checkout, |path| self.workdir.set_aside(path))
    }

    async fn run(
        &mut self,
        invocation: Invocation,
        folder: &Path,
        reports: &[PathBuf],
        variables: &[(OsString, OsString)],
        source: &Repository,
    ) -> Result<(Attempt, Ended)> {
        let current = |name: &str| {
            let given = variables.iter().rfind(|(given, _)| given == name).map(|(_, value)| value.clone());
            given.or_else(|| std::env::var_os(name))?.into_string().ok()
        };
        // What an earlier run left in the temporary folder must not help either.
        let temporary = tempfile::Builder::new().prefix("").tempdir_in(&self.workdir.temporary)?;
        let own = invocation.variables(current).into_iter().map(|(name, value)| (name.into(), value.into()));
        let fresh = ["TMPDIR", "TMP", "TEMP"].map(|name| (name.into(), temporary.path().into()));
        let variables = variables.iter().cloned().chain(own).chain(fresh).collect_vec();
        let process = Process::new(&invocation.command)?.with_variables(&variables);
        let mut watch = Watch::start(reports);
        let (exit, ended) =
            self.execute(if folder == Path::new(".") { process } else { process.in_folder(folder) }).await?;
        let mut attempt = self.plan.inspect(
            exit,
            Log::read(ended.output()?, self.plan.config.log_rules())?,
            &mut watch,
            folder,
            source,
        );
        self.runs += 1;
        for report in &mut attempt.reports {
            report.results.iter_mut().for_each(|result| mask_result(result, self.plan.masker));
            // Left behind, it would pass for the first run's.
            remove(Path::new(&report.origin))?;
        }
        Ok((attempt, ended))
    }

    async fn execute(&self, process: Process) -> Result<(Exit, Ended)> {
        let out_of_time = || OutOfTime(SignedDuration::from_secs(self.budget.as_secs_f64().round() as i64));
        let left = self.budget.checked_sub(self.started.elapsed()).ok_or_else(out_of_time)?;
        let ended = unattended::run_noted(process, "", left, |group| self.workdir.note_group(Some(group))).await;
        self.workdir.note_group(None)?;
        let ended = ended.context("cannot start the command")?;
        Ok((ended.exit.ok_or_else(out_of_time)?, ended))
    }

    fn last_line(&self, ended: &Ended) -> Result<String> {
        Ok(ended
            .tail(self.plan.masker)?
            .lines()
            .rfind(|line| line.contains(char::is_alphabetic))
            .unwrap_or_default()
            .trim()
            .into())
    }

    fn announce(&mut self, what: &str) {
        if self.progress.as_ref().is_none_or(|(last, at)| last != what || at.elapsed() >= PROGRESS_EVERY) {
            let left = SignedDuration::from_secs(self.budget.saturating_sub(self.started.elapsed()).as_secs() as i64);
            eprintln!("flakeward: trial: {what} ({} done, {left:#} left)", count(self.runs, "run"));
            self.progress = Some((what.into(), Instant::now()));
        }
    }
}
