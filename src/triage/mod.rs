//! Joins the stages.

mod docket;
mod gate;
mod grouping;
mod listing;
mod recall;
mod record;

use anyhow::Result;

pub use docket::Docket;
pub use gate::gate;
pub use recall::Lookalikes;
pub use record::{Recorded, record};

use crate::judgement::Judgement;
use crate::project::Project;
use crate::results::{Part, RunInfo};
use crate::store::Store;

/// Adds `parts` to the run, then judges all that the store has of it.
pub async fn triage(store: &Store, run: &RunInfo, parts: &[Part], project: &Project) -> Result<Judgement> {
    let recorded = record(store, run, parts).await?;
    listing::remember(store, &project.list, run).await?;
    let docket = Docket::prepare(store, &recorded, run, project).await?;
    let evidence = docket.evidence();
    let verdicts: Vec<_> = evidence.iter().map(crate::verdict::built_in::classify).collect();
    docket.keep(store, &evidence, &verdicts).await?;
    Ok(docket.decide(&verdicts, &project.policy))
}
