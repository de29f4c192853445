//! From a workflow run to a judgement. Nothing here writes to GitHub, except to keep the history.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::Visit;
use super::artifacts::Collector;
use super::client::optional;
use super::jobs;
use super::journal::MAX_ATTEMPTS;
use super::settings::{Settings, list_at};
use super::subject::Subject;
use crate::calendar::utc_date;
use crate::evidence::Evidence;
use crate::judgement::{JudgedFailure, Judgement};
use crate::policy::{Policy, Rule};
use crate::quarantine::{Entry, Failures};
use crate::report::{Problem, Test};
use crate::results::RunInfo;
use crate::store::Store;
use crate::triage::{Judged, RecordedRun, VerdictSource, judge, triage};

/// A run that is in the store, with all that is needed to judge it.
pub struct Hearing {
    pub subject: Subject,
    pub settings: Settings,
    pub recorded: RecordedRun,
    /// The run as of now, which is what the list's dates and the history's windows go by.
    now: RunInfo,
}

impl Visit<'_> {
    /// Records the attempts that are new, and reads history and source if anything failed. `None` while the run has
    /// not finished a single attempt.
    pub(super) async fn hear(&mut self, run: u64) -> Result<Option<Hearing>> {
        let subject = Subject::find(self.client, &self.repository, run).await?;
        let (info, finished) = (&subject.info, subject.run.finished_attempts());
        if finished == 0 {
            return Ok(None);
        }
        let mut settings = Settings::of_branch(&self.git, &info.base).await?;
        let Settings { project, config, .. } = &settings;
        let (list, masker) = (&project.list, &project.masker);
        let collector = Collector { client: self.client, run: &subject.run, config, list, masker };
        let mut attempts = Vec::new();
        for number in self.journal.recall_run(info, finished).await? {
            attempts.push(collector.attempt(number).await?);
        }

        let failed_before = load(&self.journal.store, info).await?.is_some_and(|it| !it.run.failures.is_empty());
        let has_failures = failed_before || attempts.iter().flat_map(|it| &it.parts).any(|it| !it.failures.is_empty());
        if has_failures {
            self.recall(&project.policy).await?;
        }
        for attempt in &attempts {
            self.journal.record(info, attempt).await?;
        }
        if info.base == self.repository.default_branch {
            self.journal.keep_entries(&project.list, self.today());
        }
        if has_failures {
            self.read_change(&subject, &mut settings).await?;
        }
        let recorded = load(&self.journal.store, info).await?.context("the run was not recorded")?;
        let now = RunInfo { at: self.now.max(info.at), ..info.clone() };
        Ok(Some(Hearing { subject, settings, recorded, now }))
    }

    pub(super) async fn recall(&mut self, policy: &Policy) -> Result<()> {
        self.journal.recall_since(utc_date(policy.windows.proof_starts(self.now)), MAX_ATTEMPTS).await.map(drop)
    }

    async fn read_change(&self, subject: &Subject, settings: &mut Settings) -> Result<()> {
        let RunInfo { commit, base, .. } = &subject.info;
        let change = match subject.info.is_on_base() {
            true => self.client.commit(commit).await,
            false => self.client.compare(base, commit).await,
        };
        // GitHub does not compare a commit that is gone, or a change that is too large.
        let change = match change {
            Err(error) if super::refusal(&error) == Some(422) => None,
            change => optional(change)?,
        };
        self.git.fetch_commit(commit).await?;
        settings.read_source(&self.git, commit, change.map_or_else(BTreeMap::new, |change| change.diffs())).await?;
        if let Some(topic) = subject.acceptances() {
            settings.project.accepted = self.journal.acceptances(&topic).await?;
        }
        Ok(())
    }

    /// Asks for verdicts, applies the policy, and saves the history.
    pub(super) async fn judge(&mut self, hearing: &mut Hearing) -> Result<Judgement> {
        let store = self.journal.store.clone();
        let classifier = (self.classifier)(&hearing.settings.project.prompt);
        let mut judgement = triage(&store, &hearing.now, &[], &hearing.settings.project, &classifier).await?;

        let (counted, refused) = self.added_entries(hearing, &judgement).await?;
        if !counted.is_empty() {
            let project = &mut hearing.settings.project;
            project.list = counted.iter().fold(project.list.clone(), |list, entry| list.with(entry));
            judgement = triage(&store, &hearing.now, &[], project, &classifier).await?;
        }
        judgement.notes.extend(refused.iter().take(3).map(super::words::entry_does_not_count));

        let run = &hearing.subject.run;
        self.journal.keep_verdicts(&hearing.recorded, run.finished_attempts()).await?;
        self.journal.save(&format!("Record run {}", run.id)).await?;
        let mut doubts = Vec::new();
        if !run.succeeded() {
            doubts = jobs::doubts(&self.client.jobs(run.id, run.run_attempt).await?, &hearing.settings.config);
        }
        let has_no_evidence = hearing.recorded.run.cells.is_empty();
        Ok(judgement.revised(|problems, _| {
            if has_no_evidence {
                *problems = vec![Problem::broken_run(super::words::NO_EVIDENCE)];
            }
            problems.extend(doubts);
        }))
    }

    /// Whether the run passed without evidence, by skipping its test jobs.
    pub(super) async fn skipped_its_tests(&self, hearing: &Hearing) -> Result<bool> {
        let run = &hearing.subject.run;
        Ok(hearing.recorded.run.cells.is_empty()
            && run.succeeded()
            && self.client.jobs(run.id, run.run_attempt).await?.iter().any(|job| job.was_skipped()))
    }

    /// Whether a run that had a red check would now get none. One that was deleted, or is running again, keeps it.
    pub(super) async fn has_cleared(&mut self, run: u64) -> Result<bool> {
        let hearing = optional(self.hear(run).await)?.flatten();
        let Some(mut hearing) = hearing.filter(|it| it.subject.run.is_finished()) else { return Ok(false) };
        Ok(self.skipped_its_tests(&hearing).await? || self.judge(&mut hearing).await?.is_green())
    }

    /// The entries that the change itself adds for its failures: those that count, and those that do not.
    async fn added_entries(&self, hearing: &Hearing, judgement: &Judgement) -> Result<(Vec<Entry>, Vec<Entry>)> {
        if hearing.subject.info.is_on_base() || judgement.failures().all(JudgedFailure::lets_through) {
            return Ok(Default::default());
        }
        let (list, today) = (list_at(&self.git, &hearing.subject.info.commit).await?, self.today());
        let covered = |entry: &Entry| {
            let is_covered = |failure: &&JudgedFailure| {
                entry.test.matches(&failure.test)
                    && entry.holds_in(&failure.cell)
                    && entry.failures.include(failure.fingerprint.as_str())
            };
            judgement.failures().filter(|failure| !failure.lets_through()).filter(is_covered).collect_vec()
        };
        let in_base = hearing.settings.project.list.entries().iter().map(Entry::to_string).collect_vec();
        let is_new = |entry: &&Entry| !entry.has_expired(today) && !in_base.contains(&entry.to_string());
        let added =
            list.entries().iter().filter(is_new).filter(|entry| !covered(entry).is_empty()).cloned().collect_vec();
        if added.is_empty() {
            return Ok(Default::default());
        }
        let pending = self.rolling().await?.pending;
        let was_proposed = |entry: &Entry| {
            let here = proposed_entries(judgement.failures().filter(|it| it.rule == Rule::Flake), &entry.ticket);
            pending.entries().iter().chain(&here).any(|proposed| is_within(entry, proposed))
        };
        Ok(added.into_iter().partition(was_proposed))
    }
}

async fn load(store: &Store, run: &RunInfo) -> Result<Option<RecordedRun>> {
    let mut session = store.read().await?;
    let Some((key, info)) = session.run_named(&run.id).await? else { return Ok(None) };
    RecordedRun::load(&mut session, key, info).await.map(Some)
}

impl Hearing {
    pub async fn docket(&self, store: &Store) -> Result<Judged<'_>> {
        judge(store, &self.recorded, &self.now, &self.settings.project, VerdictSource::Recorded).await
    }

    pub fn test(&self, failure: &JudgedFailure) -> Option<&Test> {
        self.recorded.run.failures.iter().map(|failure| &failure.test).find(|test| test.id() == failure.test)
    }

    /// The code owners of the files that hold the first few of these tests.
    pub fn owners(&self, failures: &[JudgedFailure]) -> Vec<String> {
        let path = |test: &Test| {
            let found = self.settings.project.source.test_source(test, &[]).map(|source| source.path);
            found.or(test.file.as_deref().map(String::from)).unwrap_or_default()
        };
        let tests = failures.iter().unique_by(|failure| &failure.test).take(3).filter_map(|failure| self.test(failure));
        tests.flat_map(|test| self.settings.owners.of(&path(test))).unique().take(10).cloned().collect()
    }

    pub async fn evidence(&self, store: &Store, failure: &JudgedFailure) -> Result<Evidence> {
        Ok(self.docket(store).await?.evidence_of(failure))
    }
}

/// One entry for each test. A test's line names every way in which it comes and goes; these name only the ones given.
pub fn proposed_entries<'a>(failures: impl Iterator<Item = &'a JudgedFailure>, ticket: &str) -> Vec<Entry> {
    let entry = |alike: Vec<&JudgedFailure>| {
        let proposed =
            Entry { ticket: ticket.into(), ..alike.iter().find_map(|it| it.entry.clone())? }.checked().ok()?;
        let fingerprints = alike.iter().map(|failure| failure.fingerprint.to_string()).sorted().dedup().collect();
        Some(Entry { failures: Failures::Fingerprints(fingerprints), ..proposed })
    };
    let by_test = failures.into_group_map_by(|failure| &failure.test).into_iter().sorted_by_key(|(test, _)| *test);
    by_test.filter_map(|(_, alike)| entry(alike)).collect()
}

/// Whether `entry` excuses nothing that `bound` does not.
fn is_within(entry: &Entry, bound: &Entry) -> bool {
    let same_failures = match &entry.failures {
        Failures::Any => bound.failures == Failures::Any,
        Failures::Fingerprints(listed) => listed.iter().all(|fingerprint| bound.failures.include(fingerprint)),
    };
    let same_cells = bound.holds_in("") || entry.cells.iter().all(|cell| bound.cells.contains(cell));
    entry.test == bound.test && same_failures && same_cells && entry.expires <= bound.expires
}
