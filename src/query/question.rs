//! What a coding agent asks, of a local history or of a server. An answer is short enough for a model to read.

use anyhow::{Result, ensure};
use itertools::Itertools;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::TestRecords;
use super::explain::explain_in;
use super::matching::{MAX_TRACE_LEN, without_colour};
use crate::calendar::days_before;
use crate::project::Project;
use crate::render::Explanation;
use crate::report::Failure;
use crate::store::Store;
use crate::triage::{candidates, match_failure};

const DAYS: u16 = 90;
const MAX_OUTCOMES: usize = 30;
const MAX_NAMESAKES: usize = 5;
const MAX_EXPLAINED: usize = 3;
const TESTS_RANKED: u8 = 15;

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
pub enum Question {
    TestHistory(TestInPeriod),
    MatchFailure(PastedFailure),
    ExplainFailure(TestInRun),
    FlakiestTests(Ranking),
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct TestInPeriod {
    /// The test's id, `class.name`, or a part of it that only one failed test has.
    test: String,
    /// How far back to look. The default is 90.
    days: Option<u16>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct TestInRun {
    /// The test's id, `class.name`, or a part of it that only one failed test has.
    test: String,
    /// The run's id. The default is the latest run in which the test failed.
    run: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct PastedFailure {
    /// The error's type, such as `AssertionError`.
    #[serde(rename = "type")]
    kind: Option<String>,
    /// The error's message.
    message: Option<String>,
    /// The failure's whole text, as the test runner printed it.
    trace: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Ranking {
    /// How far back to look. The default is 90.
    days: Option<u16>,
    /// How many tests to list. The default is 15.
    limit: Option<u8>,
}

impl Question {
    pub async fn answer(&self, store: &Store, project: &Project, now: Timestamp) -> Result<Value> {
        let period = |days: Option<u16>| days_before(now, days.unwrap_or(DAYS))..=now;
        match self {
            Self::TestHistory(TestInPeriod { test, days }) => {
                let records = TestRecords::named(&mut store.read().await?, test, period(*days)).await?;
                let mut tests = records.histories().into_iter().take(MAX_NAMESAKES).collect_vec();
                for test in &mut tests {
                    test.outcomes.drain(..test.outcomes.len().saturating_sub(MAX_OUTCOMES));
                }
                let entries = project.list.entries().iter();
                let entries = entries.filter(|entry| records.tests.iter().any(|(_, test)| entry.test.names(test)));
                let entries = entries.map(ToString::to_string).collect_vec();
                Ok(json!({ "tests": tests, "quarantine_entries": entries, "reproduction": reproduction(&records) }))
            }
            Self::MatchFailure(PastedFailure { kind, message, trace }) => {
                let texts = [kind, message, trace].map(|text| text.as_deref().unwrap_or_default());
                ensure!(
                    texts.concat().len() as u64 <= MAX_TRACE_LEN,
                    "that is over 1 MiB: give one failure, not a whole log"
                );
                ensure!(!texts.concat().trim().is_empty(), "give the failure's `type`, `message` or `trace`");
                let [kind, message, trace] = texts.map(without_colour);
                let failure = Failure { kind, message, trace, ..Failure::default() };
                let mut session = store.read().await?;
                let mut found = match_failure(&mut session, &failure, &project.known, &project.masker, now).await?;
                let text = project.masker.mask(&format!("{}: {}\n{}", failure.kind, failure.message, failure.trace));
                let candidates = candidates(&mut session, &text, found.incident.as_ref(), &period(None)).await?;
                if let Some(it) = candidates.first().filter(|it| found.new && it.has_its_message && it.names_its_test) {
                    (found.new, found.incident, found.title) =
                        (false, Some(it.incident.clone()), Some(it.title.clone()));
                }
                let mut answer = json!(found);
                answer["candidates"] = json!(candidates);
                Ok(answer)
            }
            Self::ExplainFailure(TestInRun { test, run }) => {
                let explanations = explain_in(store, project, test, run.as_deref()).await?;
                let records = TestRecords::named(&mut store.read().await?, test, period(None)).await?;
                let failures = explanations.iter().take(MAX_EXPLAINED).map(Explanation::json).collect_vec();
                Ok(json!({ "failures": failures, "reproduction": reproduction(&records) }))
            }
            Self::FlakiestTests(Ranking { days, limit }) => {
                let records = TestRecords::failed(&mut store.read().await?, period(*days)).await?;
                let tests = records.flakiest().into_iter().take(limit.unwrap_or(TESTS_RANKED).into()).collect_vec();
                Ok(json!({ "tests": tests }))
            }
        }
    }
}

/// The latest that an experiment found.
fn reproduction(records: &TestRecords) -> Value {
    let found = records.repeats().into_iter().filter(|repeats| repeats.reproduction.is_some());
    json!(found.max_by_key(|repeats| repeats.at).and_then(|repeats| repeats.reproduction))
}
