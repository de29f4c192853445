//! Joins the stages.

mod decide;
mod facts;
mod gate;
mod grouping;
mod judge;
mod known;
mod listing;
mod matching;
mod period;
mod record;
mod replay;
mod series;
mod similar;

use anyhow::Result;

pub use gate::gate;
pub use judge::{Judged, VerdictSource, judge};
pub use known::known_flakes;
pub use listing::{failures_under_outdated, track_record};
pub use matching::{Candidate, Match, candidates, match_failure};
pub use period::read_period;
pub use record::{RecordedRun, open_run, record, restore};
pub use replay::{Replay, Replayed, VerdictsFrom, replay};
pub use series::record_series;
use similar::SimilarFailures;

use crate::judgement::Judgement;
use crate::project::Project;
use crate::results::{Part, RunInfo};
use crate::store::Store;
use crate::verdict::Classifier;

/// Adds `parts` to the run, then judges all that the store has of it.
pub async fn triage(
    store: &Store,
    run: &RunInfo,
    parts: &[Part],
    project: &Project,
    classifier: &Classifier,
) -> Result<Judgement> {
    let recorded = record(store, run, parts).await?;
    listing::remember(store, &project.list, recorded.key, run).await?;
    Ok(judge(store, &recorded, run, project, VerdictSource::Classifier(classifier)).await?.judgement)
}
