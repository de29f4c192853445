//! Answers "is this failure new?" for a failure that is in no run.

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::SimilarFailures;
use crate::fingerprint::Fingerprint;
use crate::fingerprint::trace::Trace;
use crate::incident::Seen;
use crate::incident::{Features, IncidentId, KnownFailure, KnownFailures, title};
use crate::mask::Masker;
use crate::report::Failure;
use crate::results::masked;
use crate::store::{Forks, Session};

#[derive(Debug, Serialize)]
pub struct Match {
    pub new: bool,
    pub incident: Option<IncidentId>,
    pub title: Option<String>,
    /// From the known failure that names the incident.
    pub ticket: Option<String>,
    pub seen: Option<Seen>,
    /// 1 when the fingerprint itself is on record.
    pub similarity: Option<f32>,
    pub fingerprint: Fingerprint,
}

/// Records nothing.
pub async fn match_failure(
    session: &mut Session,
    failure: &Failure,
    known: &KnownFailures,
    masker: &Masker,
    now: Timestamp,
) -> Result<Match> {
    let failure = masked(failure, masker);
    let trace = Trace::parse(&failure);
    let ((fingerprint, aliases), cause) = (Fingerprint::with_aliases(&trace), Features::of_cause(&trace));
    let earlier = match session.signatures(&aliases.iter().chain([&fingerprint]).collect::<Vec<_>>()).await?.pop() {
        Some(exact) => Some((1.0, exact)),
        None => SimilarFailures::find(session, [&cause])
            .await?
            .closest(&cause)
            .map(|(similarity, found)| (similarity.min(0.99), found.clone())),
    };
    let seen = match &earlier {
        Some((_, found)) => session.seen(&[&found.incident], now, None, Forks::Counted).await?.into_values().next(),
        None => None,
    };
    let earlier = earlier.filter(|_| seen.is_some());
    let (patterns, _) = super::grouping::usable_patterns(session, &[&failure], known).await?;
    let pattern = patterns.first().copied();
    Ok(Match {
        new: earlier.is_none() && pattern.is_none(),
        incident: pattern.map(KnownFailure::incident).or(earlier.as_ref().map(|(_, found)| found.incident.clone())),
        title: pattern
            .map(|known| known.name().into())
            .or(earlier.as_ref().map(|(_, found)| title(&Trace::parse(&found.text)))),
        ticket: pattern.map(|known| known.ticket.clone()),
        similarity: earlier.map(|(similarity, _)| similarity),
        seen,
        fingerprint,
    })
}
