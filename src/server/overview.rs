//! A repository's last 90 days, summed up once for all pages and lists, so that they stay quick as the history grows.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use jiff::civil::Date;

use super::api::shapes::Test;
use super::app::off_thread;
use super::repositories::Repository;
use crate::calendar::{days_before, utc_date};
use crate::incident::Seen;
use crate::insight::{self, Estimate, IncidentSummary, Occurrence, Period, PeriodRun, Week};
use crate::policy::Policy;
use crate::quarantine::health::Health;
use crate::quarantine::{Entry, List};
use crate::report::Outcome;
use crate::results::{RunInfo, TestKey};
use crate::store::{Forks, Session};
use crate::triage::{read_period, track_record};

pub const DAYS: u16 = 90;
const RED_TIME_DAYS: u16 = 30;
const LATEST_RUNS: usize = 15;
/// Days pass and settings files change without the history changing.
const FRESH_FOR: Duration = Duration::from_secs(60);
/// A request waits this long for a new summary, and then makes do with the last.
const MAX_WAIT: Duration = Duration::from_millis(500);

pub struct Overview {
    pub at: Timestamp,
    revision: [i64; 3],
    pub policy: Policy,
    pub runs: usize,
    /// The latest first, each with the worst that its tests did, which is not flakeward's judgement of it.
    pub latest_runs: Vec<(RunInfo, Outcome)>,
    /// The latest seen first.
    pub incidents: Vec<IncidentView>,
    /// Those that failed most often first.
    pub tests: Vec<Test>,
    pub details: HashMap<String, TestView>,
    /// Each incident's id and seconds, the costliest first.
    pub red_time: Vec<(String, i64)>,
    pub weeks: Vec<Week>,
    pub quarantine: Vec<(Entry, Option<Health>)>,
    /// The numbers of the list's lines that excuse nothing.
    pub rejected_lines: Vec<usize>,
}

pub struct IncidentView {
    pub id: String,
    pub title: String,
    pub ticket: Option<String>,
    pub seen: Seen,
    /// Whether it was first seen in the last 7 days.
    pub is_new: bool,
    pub came_back: bool,
    pub rate: Estimate,
    /// Each with its number of failures, the most first.
    pub tests: Vec<(String, usize)>,
    pub cells: Vec<(String, usize)>,
    pub fingerprints: BTreeSet<String>,
    pub runs_by_day: BTreeMap<Date, usize>,
    pub latest_runs: Vec<RunInfo>,
    /// What a search looks through, in lower case.
    searchable: String,
}

pub struct TestView {
    /// Namesakes in other suites have other keys.
    pub keys: Vec<TestKey>,
    pub latest_runs: Vec<RunInfo>,
}

#[derive(Default)]
pub struct OverviewCache {
    last: Mutex<Option<Arc<Overview>>>,
    renewing: Arc<tokio::sync::Mutex<()>>,
}

impl OverviewCache {
    fn last(&self) -> Option<Arc<Overview>> {
        self.last.lock().ok()?.clone()
    }
}

/// Up to date, unless that would take longer than a reader should wait.
pub async fn of(repository: &Arc<Repository>) -> Result<Arc<Overview>> {
    let (asked, revision) = (Timestamp::now(), repository.store.read().await?.revision().await?);
    let last = repository.overview.last();
    let unchanged = last.clone().filter(|last| last.revision == revision);
    if let Some(last) = unchanged.clone().filter(|last| asked < last.at + FRESH_FOR) {
        return Ok(last);
    }
    let renew = async {
        let (repository, turn) = (repository.clone(), repository.overview.renewing.clone().lock_owned().await);
        if let Some(newer) = repository.overview.last().filter(|last| last.at >= asked) {
            return Ok(newer);
        }
        // It runs to its end when the request stops waiting.
        off_thread(async move || {
            let _turn = turn;
            let overview = Arc::new(Overview::read(&repository).await?);
            if let Ok(mut last) = repository.overview.last.lock() {
                *last = Some(overview.clone());
            }
            Ok(overview)
        })
        .await?
    };
    match last {
        Some(last) => tokio::time::timeout(MAX_WAIT, renew).await.unwrap_or(Ok(last)),
        None => renew.await,
    }
}

type RunFailure<'a> = (&'a PeriodRun, &'a Occurrence);

impl Overview {
    async fn read(repository: &Repository) -> Result<Self> {
        let (at, mut session) = (Timestamp::now(), repository.store.read().await?);
        let revision = session.revision().await?;
        let settings = repository.settings(&mut session, None).await?;
        let mut period = read_period(
            &mut session,
            days_before(at, DAYS)..=Timestamp::now(),
            &settings.project.known,
            Forks::Counted,
        )
        .await?;
        let list = if settings.is_known { settings.project.list } else { remembered(&mut session, at).await? };
        drop(session);
        let record = track_record(&repository.store, &list, at).await?;

        let (tests, details) = tests(&period);
        let latest = period.runs.iter().rev().take(LATEST_RUNS);
        let mut overview = Self {
            at,
            revision,
            policy: settings.project.policy,
            runs: period.runs.len(),
            latest_runs: latest.map(|run| (run.info.clone(), worst_outcome(run))).collect(),
            incidents: incidents(&period),
            tests,
            details,
            red_time: Vec::new(),
            weeks: insight::trend(&period),
            quarantine: list.entries().iter().map(|entry| (entry.clone(), record.health(entry))).collect(),
            rejected_lines: list.rejected().iter().map(|rejected| rejected.line).collect(),
        };
        period.runs.retain(|run| run.info.at >= days_before(at, RED_TIME_DAYS));
        let costs = insight::red_time(&period);
        overview.red_time = costs.iter().map(|cost| (cost.incident.to_string(), cost.red_seconds)).collect();
        Ok(overview)
    }

    /// By its id, or by one of its fingerprints.
    pub fn incident(&self, id: &str) -> Option<&IncidentView> {
        self.incidents.iter().find(|incident| incident.id == id || incident.fingerprints.contains(id))
    }

    pub fn incidents_with(&self, query: &str) -> Vec<&IncidentView> {
        let query = query.to_lowercase();
        self.incidents.iter().filter(|incident| has_all(&incident.searchable, &query)).collect()
    }

    pub fn tests_with(&self, query: &str) -> Vec<&Test> {
        let query = query.to_lowercase();
        self.tests.iter().filter(|test| query.is_empty() || has_all(&test.test.to_lowercase(), &query)).collect()
    }
}

fn worst_outcome(run: &PeriodRun) -> Outcome {
    match (run.ended_green(), run.failures.is_empty()) {
        (false, _) => Outcome::Failed,
        (true, false) => Outcome::Flaky,
        (true, true) => Outcome::Passed,
    }
}

fn has_all(text: &str, query: &str) -> bool {
    query.split_whitespace().all(|word| text.contains(word))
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

fn incidents(period: &Period) -> Vec<IncidentView> {
    let mut by_incident = failures_in_runs(period).into_group_map_by(|(_, failure)| &failure.incident);
    let view = |summary: IncidentSummary| {
        let failures_in_runs = by_incident.remove(summary.id).unwrap_or_default();
        let tally = |of: fn(&Occurrence) -> &str| {
            let counts =
                failures_in_runs.iter().map(|(_, failure)| of(failure)).filter(|name| !name.is_empty()).counts();
            let ranked = counts.into_iter().sorted_by_key(|&(name, count)| (Reverse(count), name));
            ranked.map(|(name, count)| (name.to_owned(), count)).collect()
        };
        let names = [summary.id.as_str(), summary.title, summary.ticket.unwrap_or_default()].into_iter();
        let fingerprints = summary.fingerprints.iter().map(|fingerprint| fingerprint.as_str());
        IncidentView {
            id: summary.id.to_string(),
            title: summary.title.into(),
            ticket: summary.ticket.map(Into::into),
            seen: summary.seen.clone(),
            is_new: summary.seen.first.at >= days_before(period.end, 7),
            came_back: summary.came_back,
            rate: summary.rate,
            tests: tally(|failure| &failure.test),
            cells: tally(|failure| &failure.cell),
            fingerprints: fingerprints.clone().map(Into::into).collect(),
            runs_by_day: summary.runs.iter().counts_by(|run| utc_date(run.at)).into_iter().collect(),
            latest_runs: latest_runs(&failures_in_runs),
            searchable: names.chain(fingerprints).chain(summary.tests.iter().copied()).join("\n").to_lowercase(),
        }
    };
    insight::incidents(period).into_iter().map(view).sorted_by_key(|incident| Reverse(incident.seen.last.at)).collect()
}

fn tests(period: &Period) -> (Vec<Test>, HashMap<String, TestView>) {
    let (mut tests, mut details) = (Vec::new(), HashMap::new());
    for (test, failures_in_runs) in failures_in_runs(period).into_group_map_by(|(_, failure)| &failure.test) {
        let failures = || failures_in_runs.iter().map(|(_, failure)| failure);
        let outcomes = failures_in_runs.iter().unique_by(|(run, failure)| (&run.info.id, failure.key, &failure.cell));
        let outcomes = outcomes.counts_by(|(_, failure)| failure.outcome);
        tests.push(Test {
            test: test.clone(),
            failed: outcomes.get(&Outcome::Failed).copied().unwrap_or_default(),
            flaky: outcomes.get(&Outcome::Flaky).copied().unwrap_or_default(),
            last_failed: failures_in_runs.last().map_or(period.start, |(run, _)| run.info.at),
            incidents: failures().rev().map(|failure| &failure.incident).unique().map(ToString::to_string).collect(),
        });
        let keys = failures().map(|failure| failure.key).unique().collect();
        details.insert(test.clone(), TestView { keys, latest_runs: latest_runs(&failures_in_runs) });
    }
    tests.sort_by(|a, b| (b.failed + b.flaky, &a.test).cmp(&(a.failed + a.flaky, &b.test)));
    (tests, details)
}
