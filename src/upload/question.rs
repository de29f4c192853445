//! What a job asks a server before a trial.

use serde::{Deserialize, Serialize};

use crate::fingerprint::Fingerprint;
use crate::report::{Failure, Outcome, Test};
use crate::results::{RunInfo, TestFailure, TestKey};
use crate::store::format::StoredRun;

/// Which of a run's failures are known flakes. It holds no failure's text.
#[derive(Serialize, Deserialize)]
pub struct KnownFlakesQuestion {
    run: StoredRun,
    failures: Vec<Asked>,
}

#[derive(Serialize, Deserialize)]
struct Asked {
    test: Test,
    key: u64,
    cell: String,
    fingerprint: Fingerprint,
    aliases: Vec<Fingerprint>,
}

impl KnownFlakesQuestion {
    pub fn new(run: &RunInfo, failures: &[TestFailure]) -> Self {
        let asked = |it: &TestFailure| Asked {
            test: it.test.clone(),
            key: it.key.0,
            cell: it.cell.clone(),
            fingerprint: it.fingerprint.clone(),
            aliases: it.aliases.clone(),
        };
        Self { run: run.clone().into(), failures: failures.iter().map(asked).collect() }
    }

    pub fn into_parts(self) -> (RunInfo, Vec<TestFailure>) {
        let failure = |Asked { test, key, cell, fingerprint, aliases }| TestFailure {
            test,
            key: TestKey(key),
            cell,
            outcome: Outcome::Failed,
            fingerprint,
            aliases,
            text: Failure::default(),
            tries: 1,
            has_exit_and_log: true,
            trial: None,
        };
        (self.run.into(), self.failures.into_iter().map(failure).collect())
    }
}
