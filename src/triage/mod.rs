//! Joins the stages.

mod docket;
mod gate;
mod grouping;
mod ledger;
mod listing;
mod matching;
mod record;
mod replay;
mod series;
mod similar;

use anyhow::Result;

pub use docket::Docket;
pub use gate::gate;
pub use ledger::ledger;
pub use listing::track_record;
pub use matching::{Match, match_failure};
pub use record::{RecordedRun, record, refuse_another_commit, restore};
pub use replay::{Replay, Replayed, VerdictsFrom, replay};
pub use series::record_series;
use similar::SimilarFailures;

use crate::judgement::Judgement;
use crate::project::Project;
use crate::results::{Part, RunInfo};
use crate::store::Store;
use crate::verdict::{Classifier, Verdicts};

/// Adds `parts` to the run, then judges all that the store has of it.
pub async fn triage(
    store: &Store,
    run: &RunInfo,
    parts: &[Part],
    project: &Project,
    classifier: &Classifier,
) -> Result<Judgement> {
    let recorded = record(store, run, parts).await?;
    listing::remember(store, &project.list, run).await?;
    let docket = Docket::prepare(store, &recorded, run, project).await?;
    let evidence = docket.evidence();
    let Verdicts { verdicts, usage, .. } = classifier.classify(&evidence, store).await;
    let trust = project.trust(&classifier.identity(), &verdicts);
    let mut judgement = docket.decide(&verdicts, &trust.applied_to(&project.policy));
    docket.keep(store, &evidence, &verdicts, &judgement).await?;
    (judgement.classifier, judgement.usage) = (Some(trust), Some(usage));
    Ok(judgement)
}
