//! What a policy would have done with the stored runs.

use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use jiff::Timestamp;

use crate::policy::Policy;
use crate::quarantine::List;
use crate::text;
use crate::triage::{self, Replay, VerdictsFrom};
use crate::workspace::Workspace;

/// `policy` is a file, in place of the repository's own.
pub async fn replay(
    workspace: &Workspace,
    policy: Option<&Path>,
    period: RangeInclusive<Timestamp>,
    verdicts: VerdictsFrom,
) -> Result<Replay> {
    let mut project = workspace.project()?;
    // Today's list says nothing about what the policy would have done.
    project.list = List::default();
    if let Some(path) = policy {
        let numbers = text::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        project.policy = Policy::with_numbers(&numbers).with_context(|| format!("{} is not valid", path.display()))?;
    }
    let progress = ProgressBar::no_length();
    let step = |runs: usize| {
        progress.set_length(runs as u64);
        progress.inc(1);
    };
    let replayed =
        workspace.read_history(async |store| triage::replay(store, &project, period, verdicts, step).await).await;
    progress.finish_and_clear();
    replayed
}
