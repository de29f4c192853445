//! Questions about the history. None of them changes it.

mod explain;
mod matching;
pub mod question;
mod replay;
mod test_name;

use std::ops::RangeInclusive;

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;

pub use explain::explain;
pub use matching::{match_pasted, without_colour};
pub use replay::replay;

use crate::history::{History, Series};
use crate::insight::{self, FlakyTest, Period, Repeats, TestHistory};
use crate::report::Test;
use crate::results::TestKey;
use crate::store::{Forks, Session};
use crate::triage::read_period;
use crate::workspace::Workspace;
use test_name::failed_test_named;

/// What a period's runs and series say about some tests.
pub struct TestRecords {
    tests: Vec<(TestKey, Test)>,
    history: History,
    series: Vec<Series>,
}

impl TestRecords {
    async fn named(session: &mut Session, name: &str, period: RangeInclusive<Timestamp>) -> Result<Self> {
        let id = failed_test_named(session, name).await?;
        let tests = session.failed_tests().await?.into_iter().filter(|(_, test)| test.id() == id).collect_vec();
        let keys = tests.iter().map(|test| test.0).collect_vec();
        let series = session.series(&keys, &period).await?;
        Ok(Self { tests, history: session.history(&keys, period, None).await?, series })
    }

    async fn failed(session: &mut Session, period: RangeInclusive<Timestamp>) -> Result<Self> {
        let failed =
            session.failures_in(&period).await?.iter().map(|failure| failure.key).sorted().dedup().collect_vec();
        let tests =
            session.failed_tests().await?.into_iter().filter(|test| failed.binary_search(&test.0).is_ok()).collect();
        Ok(Self { tests, history: session.history(&failed, period, None).await?, series: Vec::new() })
    }

    pub fn histories(&self) -> Vec<TestHistory<'_>> {
        self.tests.iter().map(|test| insight::test_history(test, &self.history)).collect()
    }

    pub fn repeats(&self) -> Vec<Repeats<'_>> {
        self.series.iter().map(Repeats::of).collect()
    }

    pub fn flakiest(&self) -> Vec<FlakyTest<'_>> {
        insight::flakiest(&self.tests, &self.history)
    }
}

pub async fn period(workspace: &Workspace, period: RangeInclusive<Timestamp>) -> Result<Period> {
    let known = workspace.project()?.known;
    workspace
        .read_history(async |store| read_period(&mut store.read().await?, period, &known, Forks::Counted).await)
        .await
}

/// The test that `name` is the id or a part of, and its namesakes.
pub async fn test(workspace: &Workspace, name: &str, period: RangeInclusive<Timestamp>) -> Result<TestRecords> {
    workspace.read_history(async |store| TestRecords::named(&mut store.read().await?, name, period).await).await
}

/// Every test that failed in the period. Series are left out.
pub async fn failed_tests(workspace: &Workspace, period: RangeInclusive<Timestamp>) -> Result<TestRecords> {
    workspace.read_history(async |store| TestRecords::failed(&mut store.read().await?, period).await).await
}
