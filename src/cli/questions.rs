//! `flakeward history`, `new`, `red-time`, `flakiest` and `trend`

use std::ops::RangeInclusive;
use std::process::ExitCode;

use anyhow::{Context, Result};
use itertools::Itertools;
use jiff::Timestamp;
use serde_json::json;

use super::explain::failed_test_named;
use super::output::Output;
use super::places::{DbArgs, RepoArgs};
use super::run_args::Now;
use crate::calendar::days_before;
use crate::insight::{self, Period};
use crate::render::answers;
use crate::store::Session;
use crate::triage::read_period;

#[derive(clap::Subcommand)]
pub enum Question {
    /// Show the history of a test or an incident
    History {
        /// A test's id or a part of it, an incident's id, or a fingerprint
        subject: String,
        #[command(flatten)]
        scope: Scope<90>,
    },
    /// List the incidents that are new this week
    New(Scope<7>),
    /// List the incidents that keep branches red the longest
    RedTime(Scope<30>),
    /// List the flakiest tests
    Flakiest(Scope<30>),
    /// Show retries and time to green, week by week
    Trend(Scope<84>),
}

#[derive(clap::Args)]
pub struct Scope<const DAYS: u16> {
    #[arg(long, help = format!("How far back to look [default: {DAYS}]"), value_parser = clap::value_parser!(u16).range(1..))]
    days: Option<u16>,
    #[command(flatten)]
    now: Now,
    #[command(flatten)]
    repo: RepoArgs,
    #[command(flatten)]
    db: DbArgs,
    #[command(flatten)]
    output: Output,
}

impl Question {
    pub async fn run(self) -> Result<ExitCode> {
        match self {
            Self::History { subject, scope } if is_incident(subject.trim()) => {
                scope.incident_history(subject.trim()).await
            }
            Self::History { subject, scope } => scope.test_history(&subject).await,
            Self::New(scope) => scope.new_incidents().await,
            Self::RedTime(scope) => scope.red_time().await,
            Self::Flakiest(scope) => scope.flakiest().await,
            Self::Trend(scope) => scope.trend().await,
        }?;
        Ok(ExitCode::SUCCESS)
    }
}

fn is_incident(subject: &str) -> bool {
    let is_hash = |digits: &str| digits.len() >= 8 && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    subject.split_once('-').is_some_and(|(kind, digits)| matches!(kind, "inc" | "known" | "v1") && is_hash(digits))
}

impl<const DAYS: u16> Scope<DAYS> {
    fn days(&self) -> u16 {
        self.days.unwrap_or(DAYS)
    }

    fn period(&self) -> RangeInclusive<Timestamp> {
        let now = self.now.get();
        days_before(now, self.days())..=now
    }

    async fn ask<T>(&self, question: impl AsyncFnOnce(&mut Session) -> Result<T>) -> Result<T> {
        let store = self.db.open_existing(&self.repo).await?;
        let answer = question(&mut store.read().await?).await;
        store.close().await;
        answer
    }

    async fn read(&self) -> Result<Period> {
        let known = self.repo.project()?.known;
        self.ask(async |session| read_period(session, self.period(), &known).await).await
    }

    async fn test_history(&self, wanted: &str) -> Result<()> {
        let read = async |session: &mut Session| {
            let id = failed_test_named(session, wanted).await?;
            let tests = session.failed_tests().await?.into_iter().filter(|(_, test)| test.id() == id).collect_vec();
            let keys = tests.iter().map(|test| test.0).collect_vec();
            Ok((
                tests,
                session.history(&keys, self.period(), None).await?,
                session.series(&keys, &self.period()).await?,
            ))
        };
        let (tests, history, series) = self.ask(read).await?;
        let repeats = series.iter().map(insight::Repeats::of).collect_vec();
        let namesakes = tests.iter().map(|test| insight::test_history(test, &history)).collect_vec();
        self.output.answer(&json!({ "tests": namesakes, "repeats": repeats }), |most| {
            answers::with_repeats(answers::test_history(&namesakes, self.days(), most), &repeats, most)
        })
    }

    async fn incident_history(&self, id: &str) -> Result<()> {
        let period = self.read().await?;
        let is_it =
            |one: &insight::IncidentSummary| one.id.as_str() == id || one.fingerprints.iter().any(|f| f.as_str() == id);
        let incident = insight::incidents(&period).into_iter().find(is_it);
        let incident = incident
            .with_context(|| format!("no run of the last {} days had {id}: --days looks further back", self.days()))?;
        self.output.answer(&incident, |most| answers::incident_history(&incident, self.days(), most))
    }

    async fn new_incidents(&self) -> Result<()> {
        let period = self.read().await?;
        let new = insight::incidents(&period).into_iter().filter(|incident| incident.new).collect_vec();
        self.output.answer(&json!({ "incidents": new }), |most| answers::new_incidents(&new, self.days(), most))
    }

    async fn red_time(&self) -> Result<()> {
        let period = self.read().await?;
        let costs = insight::red_time(&period);
        self.output.answer(&json!({ "incidents": costs }), |most| answers::red_time(&costs, self.days(), most))
    }

    async fn flakiest(&self) -> Result<()> {
        let read = async |session: &mut Session| {
            let failed = session
                .failures_in(&self.period())
                .await?
                .iter()
                .map(|failure| failure.key)
                .sorted()
                .dedup()
                .collect_vec();
            let tests = session
                .failed_tests()
                .await?
                .into_iter()
                .filter(|test| failed.binary_search(&test.0).is_ok())
                .collect_vec();
            Ok((tests, session.history(&failed, self.period(), None).await?))
        };
        let (tests, history) = self.ask(read).await?;
        let flaky = insight::flakiest(&tests, &history);
        self.output.answer(&json!({ "tests": flaky }), |most| answers::flakiest(&flaky, self.days(), most))
    }

    async fn trend(&self) -> Result<()> {
        let weeks = insight::trend(&self.read().await?);
        self.output.answer(&json!({ "weeks": weeks }), |_| answers::trend(&weeks, self.days()))
    }
}
