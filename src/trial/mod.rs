//! `flakeward run --confirm`: runs the tests, and settles each failure by repeating it on the change and on its base.

mod base;
mod change;
mod history;
mod leftovers;
mod procedure;
mod repeater;
mod selection;
mod session;
mod subject;
mod workdir;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use itertools::Itertools;
use reqwest::Url;

use crate::calendar::utc_date;
use crate::exec::Signals;
use crate::exec::git::Checkout;
use crate::gate::{Attempt, Ended, Execution, Inputs, JobOptions, Plan, TestCommand, mask_result, own_status};
use crate::project::Project;
use crate::quarantine::Coverage;
use crate::report::Problem;
use crate::results::{FailureRecord, Run, RunInfo, Slot, Trial};
use crate::runner::Invocation;
use crate::triage;
use crate::verdict::ModelChoice;
use crate::workspace::run::GivenRun;
use change::Change;
use history::TrialHistory;
use leftovers::Snapshot;
use procedure::Prior;
use repeater::Repeater;
use selection::Suite;
use session::{Findings, Session, Setting, part_of};
use workdir::Workdir;
pub use workdir::{CLEAN_UP_COMMAND, clean_up_when_abandoned};

/// The default budget has room for a steady bug's four whole runs, for building the base, and for many short repeats.
const BUDGET_IN_FIRST_RUNS: u32 = 6;
const BUDGET_BESIDE_THOSE: Duration = Duration::from_secs(300);

pub struct Confirm {
    pub job: JobOptions,
    pub run: GivenRun,
    pub model: ModelChoice,
    pub server: Option<Url>,
    pub budget: Option<Duration>,
    pub base_commit: Option<String>,
    /// A shell line that makes a fresh checkout ready for the tests.
    pub setup: Option<String>,
    /// How many more times the tests that the change added have to pass.
    pub repeat_new: u32,
}

/// The first run, and what is needed to repeat it.
struct FirstRun<'a> {
    plan: Plan<'a>,
    project: &'a Project,
    cell: &'a str,
    attempt: &'a Attempt,
    length: Duration,
    /// The checkout as it was before.
    before: Result<(Checkout, Snapshot)>,
}

impl Confirm {
    pub async fn run(&self, tests: &TestCommand, slot: Slot, evidence: &Path) -> Result<Ended> {
        let (job, record) = self.job.start_run(tests, &slot, evidence)?;
        let mut signals = Signals::listen().context("cannot listen for signals")?;
        let (before, started) = (self.snapshot(&job.plan(tests), evidence), Instant::now());
        let mut attempts = job.plan(tests).run(&mut signals).await?;
        let results = attempts.iter_mut().flat_map(|it| &mut it.reports).flat_map(|report| &mut report.results);
        results.filter(|result| !result.failures.is_empty()).for_each(|result| mask_result(result, &job.masker));

        let (mut history, mut trials) = (TrialHistory::new(&self.job.workspace, self.server.as_ref()), Vec::new());
        let is_worth_a_trial = |first: &&Attempt| !first.is_broken() && (first.has_failures() || self.repeat_new > 0);
        if let Some((attempt, project)) = attempts.last().filter(is_worth_a_trial).zip(job.project.as_ref()) {
            let first = FirstRun {
                plan: job.plan(tests),
                project,
                cell: &slot.cell,
                attempt,
                length: started.elapsed(),
                before,
            };
            let (mut findings, began) = (Findings::default(), Instant::now());
            let cut_short = tokio::select! {
                tried = self.try_failures(first, &mut history, &mut findings) => tried.err(),
                () = signals.request_to_stop() => Some(anyhow!("flakeward was told to stop during the trial")),
            };
            trials =
                conclude(&mut attempts, findings, cut_short.map(|why| format!("{why:#}")), signals.asked_to_stop());
            let share = began.elapsed().as_millis() as u64 / trials.len().max(1) as u64;
            trials.iter_mut().for_each(|trial| trial.milliseconds = share);
        }

        let mut executions =
            (0..).zip(attempts).map(|(retry, it)| Execution::of(it, Slot { retry, ..slot.clone() })).collect_vec();
        executions.iter_mut().take(1).for_each(|first| first.trials = std::mem::take(&mut trials));
        if let Some(record) = &record {
            job.observing.tolerate(record.save(&mut executions, &job.masker))?;
        }
        drop(signals);
        let Some(project) = &job.project else { return Ok(self.job.finish(job, executions)) };
        let paths = record.iter().map(|record| record.path()).collect();
        let run = self.run.info(&self.job.workspace.root, || Inputs { paths, ..Inputs::default() }.content_id());
        project.source.set_change(&run.commit, &run.base);
        let (parts, classifier) =
            (executions.iter().map(|it| it.part(&job.masker)).collect_vec(), self.model.for_run(&project.prompt));
        let judged =
            history.with_store(async |store| triage::triage(store, &run, &parts, project, &classifier).await).await;
        let Some(mut judgement) = job.observing.tolerate(judged)? else { return Ok(self.job.finish(job, executions)) };
        judgement.notes.extend(history.notes.iter().map(|note| job.masker.mask(note)));
        Ok(job.observing.end(judgement, own_status(&executions)))
    }

    fn snapshot(&self, plan: &Plan, evidence: &Path) -> Result<(Checkout, Snapshot)> {
        let checkout = Checkout::find(Path::new("."))
            .map_err(|_| anyhow!("a trial needs a git repository with a commit, and this folder is in none"))?;
        Workdir::recover(&checkout)?;
        let whole = |path: &Path| Some(dunce::canonicalize(".").ok()?.join(path).components().collect());
        let spared: Vec<PathBuf> = [evidence, &self.job.workspace.db_path()].into_iter().filter_map(whole).collect();
        let snapshot = Snapshot::take(&checkout, plan.command_line().runner().map(|it| it.name()).as_slice(), spared)?;
        Ok((checkout, snapshot))
    }

    async fn try_failures(
        &self,
        first: FirstRun<'_>,
        history: &mut TrialHistory<'_>,
        findings: &mut Findings,
    ) -> Result<()> {
        let FirstRun { plan, project, cell, attempt, length, before } = first;
        let mut part = part_of(attempt, plan.masker);
        part.slot.cell = cell.into();
        let (checkout, snapshot) = before.inspect_err(|_| findings.add_subjects(&part, &|_| Prior::FirstSighting))?;
        let run: RunInfo = self.run.info(&self.job.workspace.root, String::new);
        let change = Change::find(&checkout, self.base_commit.as_deref(), &run).await;
        let failures = Run::fold(std::slice::from_ref(&part)).failures;
        let answers = if failures.is_empty() {
            Vec::new()
        } else {
            history.known(&checkout, &run, &failures, project.policy.windows).await
        };
        let known: HashSet<_> = failures
            .iter()
            .zip(answers)
            .filter(|(_, is_known)| *is_known)
            .map(|(it, _)| (it.key, &it.fingerprint))
            .collect();
        let is_added = |test: &crate::report::Test| change.as_ref().is_ok_and(|change| change.adds(test, &checkout));
        let prior = |failure @ FailureRecord { test, key, fingerprint, .. }: &FailureRecord| match project
            .list
            .coverage(test, cell, failure.fingerprints(), utc_date(run.at))
        {
            Coverage::Live(_) => Prior::Listed,
            _ if known.contains(&(*key, fingerprint)) => Prior::Known,
            _ if is_added(test) => Prior::Added,
            _ => Prior::FirstSighting,
        };
        findings.add_subjects(&part, &prior);

        let suite = Suite::of(attempt, Invocation::new(&plan.tests.command).runs_in_order());
        let added =
            suite.tests().filter(|(_, test)| self.repeat_new > 0 && is_added(test)).map(|(key, _)| key).collect_vec();
        if let (Err(why), 1..) = (&change, self.repeat_new) {
            history.notes.push(format!("--repeat-new cannot tell which tests are new: {why:#}"));
        }
        if failures.is_empty() && added.is_empty() {
            return Ok(());
        }
        let here = PathBuf::from(checkout.relative(Path::new(".")).unwrap_or_default());
        let setting = Setting {
            checkout: &checkout,
            change: &change,
            here: &here,
            setup: self.setup.as_deref(),
            masker: plan.masker,
            suite,
            runners: &attempt.runners,
            prior: &prior,
        };
        let budget = self.budget.unwrap_or(length * BUDGET_IN_FIRST_RUNS + BUDGET_BESIDE_THOSE);
        let mut session = Session::new(&setting, Repeater::new(&plan, &checkout, snapshot, attempt, budget)?, findings);
        session.repeat_added(&added, if added.is_empty() { 0 } else { self.repeat_new }).await?;
        session.settle().await
    }
}

/// Adds the trial's runs to `attempts`, and gives what it found.
fn conclude(
    attempts: &mut Vec<Attempt>,
    mut findings: Findings,
    cut_short: Option<String>,
    was_stopped: bool,
) -> Vec<Trial> {
    let trials = findings.trials(cut_short.as_deref());
    attempts.append(&mut findings.attempts);
    if findings.had_sound_run {
        attempts.iter_mut().for_each(|attempt| attempt.problems.unrun.clear());
    }
    // With no failure on trial, nothing else would show that the new tests were not repeated.
    if let Some((why, last)) = cut_short.filter(|_| was_stopped || trials.is_empty()).zip(attempts.last_mut()) {
        last.problems.broken.push(Problem::broken_run(why));
    }
    trials
}
