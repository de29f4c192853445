//! Which earlier runs belong to the change being judged, and so cannot vouch for it.

use itertools::Itertools;

use super::Observation;
use crate::results::RunInfo;

/// The change's own observations, and the others. It has every run of its commits under any other name, and those
/// names' further pushes.
pub(super) fn split<'a>(
    run: &RunInfo,
    timeline: &[&'a Observation<'a>],
) -> (Vec<&'a Observation<'a>>, Vec<&'a Observation<'a>>) {
    let runs = || timeline.iter().map(|seen| seen.run).dedup_by(|a, b| std::ptr::eq(*a, *b));
    // A commit of the base branch is no change's own, though every new branch starts at one.
    let is_merged = |push: &&RunInfo| runs().any(|other| other.is_on_base() && other.has_commit_of(push));
    let pushes = runs().filter(|other| other.shares_change_with(run) && !is_merged(other)).chain([run]).collect_vec();
    let twins = runs().filter(|other| !other.is_on_base() && !other.shares_change_with(run));
    let twins = twins.filter(|other| pushes.iter().any(|push| push.has_commit_of(other))).collect_vec();
    let is_own =
        |other: &RunInfo| other.shares_change_with(run) || twins.iter().any(|twin| twin.shares_change_with(other));
    let (mut own, outside): (Vec<&Observation>, Vec<_>) = timeline.iter().partition(|seen| is_own(seen.run));
    // What a fork or an edit made of the same commit is not this change's doing either.
    own.retain(|seen| seen.run.is_trusted() || seen.run.shares_change_with(run));
    (own, outside)
}
