//! `flakeward history`, `new`, `red-time`, `flakiest` and `trend`

use std::ops::RangeInclusive;
use std::process::ExitCode;

use anyhow::{Context, Result};
use itertools::Itertools;
use jiff::Timestamp;
use serde_json::json;

use super::places::QueryArgs;
use crate::calendar::days_before;
use crate::insight::{self, Period};
use crate::query;
use crate::render::answers;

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
    query: QueryArgs,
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
    subject
        .split_once('-')
        .is_some_and(|(kind, digits)| matches!(kind, "inc" | "known" | "v1" | "v2") && is_hash(digits))
}

impl<const DAYS: u16> Scope<DAYS> {
    fn days(&self) -> u16 {
        self.days.unwrap_or(DAYS)
    }

    fn period(&self) -> RangeInclusive<Timestamp> {
        let now = self.query.now.get();
        days_before(now, self.days())..=now
    }

    async fn runs(&self) -> Result<Period> {
        query::period(&self.query.workspace.get(), self.period()).await
    }

    async fn test_history(&self, wanted: &str) -> Result<()> {
        let records = query::test(&self.query.workspace.get(), wanted, self.period()).await?;
        let (namesakes, repeats) = (records.histories(), records.repeats());
        self.query.output.answer(&json!({ "tests": namesakes, "repeats": repeats }), |most| {
            answers::with_repeats(answers::test_history(&namesakes, self.days(), most), &repeats, most)
        })
    }

    async fn incident_history(&self, id: &str) -> Result<()> {
        let period = self.runs().await?;
        let is_it =
            |one: &insight::IncidentSummary| one.id.as_str() == id || one.fingerprints.iter().any(|f| f.as_str() == id);
        let incident = insight::incidents(&period).into_iter().find(is_it);
        let incident = incident
            .with_context(|| format!("no run of the last {} days had {id}: --days looks further back", self.days()))?;
        self.query.output.answer(&incident, |most| answers::incident_history(&incident, self.days(), most))
    }

    async fn new_incidents(&self) -> Result<()> {
        let period = self.runs().await?;
        let new = insight::incidents(&period).into_iter().filter(|incident| incident.new).collect_vec();
        self.query.output.answer(&json!({ "incidents": new }), |most| answers::new_incidents(&new, self.days(), most))
    }

    async fn red_time(&self) -> Result<()> {
        let period = self.runs().await?;
        let costs = insight::red_time(&period);
        self.query.output.answer(&json!({ "incidents": costs }), |most| answers::red_time(&costs, self.days(), most))
    }

    async fn flakiest(&self) -> Result<()> {
        let records = query::failed_tests(&self.query.workspace.get(), self.period()).await?;
        let flaky = records.flakiest();
        self.query.output.answer(&json!({ "tests": flaky }), |most| answers::flakiest(&flaky, self.days(), most))
    }

    async fn trend(&self) -> Result<()> {
        let weeks = insight::trend(&self.runs().await?);
        self.query.output.answer(&json!({ "weeks": weeks }), |_| answers::trend(&weeks, self.days()))
    }
}
