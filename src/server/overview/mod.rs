//! A repository's last 90 days, summed up once for all pages and lists, so that they stay quick as the history grows.

mod cache;
mod incident;
mod test;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use jiff::civil::Date;
use rustc_hash::FxHashMap;

use super::repositories::Repository;
use crate::calendar::{days_before, utc_date};
use crate::history::{Reproduction, Series};
use crate::insight::{self, Cost, Occurrence, Period, PeriodRun, Week};
use crate::policy::Policy;
use crate::quarantine::health::Health;
use crate::quarantine::{Coverage, Entry, List};
use crate::report::Test;
use crate::results::{RunInfo, TestKey};
use crate::store::{Forks, Session};
use crate::triage::{read_period, track_record};
pub use cache::{OverviewCache, of};
pub use incident::IncidentView;
pub use test::TestView;

pub const DAYS: u16 = 90;
const LATEST_RUNS: usize = 15;

pub struct Overview {
    pub at: Timestamp,
    revision: [i64; 3],
    pub policy: Policy,
    /// The latest first.
    pub runs: Vec<RunView>,
    /// The latest seen first.
    pub incidents: Vec<IncidentView>,
    /// By id and by fingerprint.
    incident_places: HashMap<String, usize>,
    /// Those that failed most often first.
    pub tests: Vec<Arc<TestView>>,
    pub by_key: FxHashMap<TestKey, Arc<TestView>>,
    by_id: HashMap<String, Vec<Arc<TestView>>>,
    pub costs: Vec<Cost>,
    /// Each flake that is gone, and when that was seen.
    pub fixed: Vec<(TestKey, Timestamp)>,
    pub weeks: Vec<Week>,
    pub seconds_to_green: Option<i64>,
    /// What `stress` showed, the latest first.
    pub findings: Vec<Finding>,
    pub list: List,
    /// One for each of the list's entries.
    pub health: Vec<Option<Health>>,
}

pub struct RunView {
    pub info: RunInfo,
    pub is_green: bool,
    pub failures: usize,
}

pub struct Finding {
    pub at: Timestamp,
    pub key: TestKey,
    pub test: Test,
    pub fingerprint: String,
    pub shown: Reproduction,
}

type RunFailure<'a> = (&'a PeriodRun, &'a Occurrence);

impl Overview {
    async fn read(repository: &Repository) -> Result<Self> {
        let (at, mut session) = (Timestamp::now(), repository.store.read().await?);
        let (revision, days) = (session.revision().await?, days_before(at, DAYS)..=Timestamp::now());
        let settings = repository.settings(&mut session, None).await?;
        let period = read_period(&mut session, days.clone(), &settings.project.known, Forks::Counted).await?;
        let list = if settings.is_known { settings.project.list } else { remembered(&mut session, at).await? };
        let failed = session.failed_tests().await?;
        let series = session.series(&failed.iter().map(|(key, _)| *key).collect_vec(), &days).await?;
        let tests = test::views(&period, failed, session.owners().await?);
        let quiet = test::quiet_of_late(&period);
        let history = if quiet.is_empty() { Default::default() } else { session.history(&quiet, days, None).await? };
        drop(session);
        let record = track_record(&repository.store, &list, at).await?;

        let by_key = tests.iter().map(|test| (test.key, test.clone())).collect();
        let incidents = incident::views(&period, &by_key);
        let names = |(place, it): (usize, &IncidentView)| {
            it.ways.keys().chain([&it.id]).map(|name| (name.clone(), place)).collect_vec()
        };
        let run =
            |it: &PeriodRun| RunView { info: it.info.clone(), is_green: it.ended_green(), failures: it.failures.len() };
        Ok(Self {
            at,
            revision,
            policy: settings.project.policy,
            runs: period.runs.iter().rev().map(run).collect(),
            incident_places: incidents.iter().enumerate().flat_map(names).collect(),
            incidents,
            by_key,
            by_id: tests.iter().cloned().into_group_map_by(|view| view.test.id().to_owned()),
            tests,
            costs: insight::costs(&period),
            fixed: quiet.iter().filter_map(|&test| Some((test, insight::fixed_at(&history.timeline(test))?))).collect(),
            weeks: insight::trend(&period),
            seconds_to_green: insight::median_time_to_green(&period),
            findings: findings(series),
            health: list.entries().iter().map(|entry| record.health(entry)).collect(),
            list,
        })
    }

    /// By its id, or by one of its fingerprints.
    pub fn incident(&self, id: &str) -> Option<&IncidentView> {
        self.incidents.get(*self.incident_places.get(id)?)
    }

    pub fn incidents_with(&self, query: &str) -> Vec<&IncidentView> {
        self.incidents.iter().filter(|incident| has_words(&incident.searchable, query)).collect()
    }

    pub fn tests_with(&self, query: &str) -> Vec<&Arc<TestView>> {
        self.tests.iter().filter(|test| has_words(&test.searchable, query)).collect()
    }

    pub fn namesakes(&self, id: &str) -> &[Arc<TestView>] {
        self.by_id.get(id).map_or(&[], Vec::as_slice)
    }

    pub fn test(&self, id: &str, suite: &str, file: Option<&str>) -> Option<&Arc<TestView>> {
        match self.namesakes(id) {
            [only] => Some(only),
            several => several.iter().find(|it| (&*it.test.suite, it.test.file.as_deref()) == (suite, file)),
        }
    }

    /// The tests and cells that have had this fingerprint.
    pub fn places(&self, fingerprint: &str) -> &[(Arc<TestView>, String)] {
        self.incident(fingerprint).and_then(|incident| incident.ways.get(fingerprint)).map_or(&[], Vec::as_slice)
    }

    /// The fingerprint, and then the others that its failures have had.
    pub fn with_aliases<'a>(&'a self, fingerprint: &'a str) -> impl Iterator<Item = &'a str> + Clone {
        let aliases = self.incident(fingerprint).and_then(|incident| incident.aliases.get(fingerprint));
        std::iter::once(fingerprint).chain(aliases.into_iter().flatten().map(|alias| alias.as_str()))
    }

    /// By id, branch, commit or `#` and a pull request's number.
    pub fn runs_with(&self, query: &str) -> Vec<&RunView> {
        let words = |RunInfo { id, branch, commit, pull_request, .. }: &RunInfo| {
            format!(
                "{id} {branch} {commit} {}",
                pull_request.map(|number| format!("#{number} !{number}")).unwrap_or_default()
            )
        };
        self.runs.iter().filter(|run| query.is_empty() || has_words(&words(&run.info), query)).collect()
    }

    /// The one that excuses this failure today.
    pub fn live_entry(&self, view: &TestView, cell: &str, fingerprint: &str) -> Option<&Entry> {
        match self.list.coverage(&view.test, cell, self.with_aliases(fingerprint), utc_date(self.at)) {
            Coverage::Live(entry) => Some(entry),
            Coverage::Expired(_) | Coverage::None => None,
        }
    }

    /// Of all the failing tests, by name.
    pub fn owners(&self) -> Vec<&str> {
        self.tests.iter().flat_map(|test| &test.owners).map(String::as_str).unique().sorted().collect()
    }
}

/// In any order and letter case.
pub fn has_words(text: &str, query: &str) -> bool {
    let text = if query.is_empty() { String::new() } else { text.to_lowercase() };
    query.split_whitespace().all(|word| text.contains(&word.to_lowercase()))
}

fn findings(series: Vec<Series>) -> Vec<Finding> {
    let all = series.into_iter().rev().flat_map(|Series { run, findings, .. }| {
        findings.into_iter().filter_map(move |it| {
            let (key, fingerprint) = (TestKey(it.key), it.fingerprint.to_string());
            Some(Finding { at: run.at, key, test: it.test, fingerprint, shown: it.reproduction? })
        })
    });
    all.unique_by(|it| (it.key, it.fingerprint.clone())).collect()
}

/// The live entries that the base branch was last judged with, for a repository whose files the server never gets.
async fn remembered(session: &mut Session, now: Timestamp) -> Result<List> {
    Ok(List::parse(&session.expired_entries(utc_date(now), Date::MAX).await?.join("\n")))
}

fn failures_in_runs(period: &Period) -> impl Iterator<Item = RunFailure<'_>> {
    period.runs.iter().flat_map(|run| run.failures.iter().map(move |failure| (run, failure)))
}

fn latest_runs(failures_in_runs: &[RunFailure]) -> Vec<RunInfo> {
    failures_in_runs.iter().rev().map(|(run, _)| &run.info).dedup().take(LATEST_RUNS).cloned().collect()
}
