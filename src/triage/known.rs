//! Which failures the history knows to come and go, which makes their trial cheap.

use anyhow::Result;
use itertools::Itertools;

use crate::history::{FailureHistory, FailurePattern, StressEvidence, Windows};
use crate::results::{RunInfo, TestFailure};
use crate::store::Store;

/// One answer for each of `failures`. It only reads.
pub async fn known_flakes(
    store: &Store,
    run: &RunInfo,
    failures: &[TestFailure],
    windows: Windows,
) -> Result<Vec<bool>> {
    let mut session = store.read().await?;
    let (tests, period) =
        (failures.iter().map(|it| it.key).unique().collect_vec(), windows.proof_starts(run.at)..=run.at);
    let series = session.series(&tests, &period).await?;
    let history = session.history(&tests, period, None).await?;
    let is_known = |failure: &TestFailure| {
        let (timeline, stress) = (history.timeline(failure.key), StressEvidence::of(failure, run, &series));
        matches!(
            FailureHistory::of(failure, 0, run, &timeline, stress, windows).pattern,
            FailurePattern::KnownFlake { .. }
        )
    };
    Ok(failures.iter().map(is_known).collect())
}
