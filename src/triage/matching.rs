//! Answers "is this failure new?" for a failure that is in no run.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::RangeInclusive;

use anyhow::Result;
use itertools::Itertools;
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
use crate::store::{Forks, Session, StoredSignature};

const MAX_CANDIDATES: usize = 10;
const MAX_TESTS: usize = 10;
/// A shorter one, such as `boom`, may be in any text.
const MIN_MESSAGE_LEN: usize = 8;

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

/// An incident that a pasted text may be about.
#[derive(Debug, Serialize)]
pub struct Candidate {
    pub incident: IncidentId,
    pub title: String,
    /// One of its own.
    pub fingerprint: Fingerprint,
    /// The first few that it struck.
    pub tests: Vec<String>,
    /// Whether the text has the first line of its message, and whether it names one of its tests.
    pub has_its_message: bool,
    pub names_its_test: bool,
}

/// People paste a runner's whole output, or one line of it, and neither has a failure's fingerprint. So the period's
/// incidents are also looked for in the text. Those that it has both signs of come first, after the one that `matched`.
pub async fn candidates(
    session: &mut Session,
    pasted: &str,
    matched: Option<&IncidentId>,
    period: &RangeInclusive<Timestamp>,
) -> Result<Vec<Candidate>> {
    let squeezed = |text: &str| text.split_whitespace().join(" ");
    let (text, rows) = (squeezed(pasted), session.failures_in(period).await?);
    let words: HashSet<_> = text.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    let tests = rows.iter().map(|row| (&row.fingerprint, row.test.as_str())).unique().into_group_map();
    let signatures = session.signatures(&tests.keys().copied().collect_vec()).await?;
    let candidate = |(incident, alike): (&IncidentId, Vec<&StoredSignature>)| {
        let tests = alike.iter().flat_map(|it| &tests[&it.fingerprint]).sorted().dedup().collect_vec();
        let has_its_message = alike.iter().any(|it| {
            let line = squeezed(it.text.message.lines().next().unwrap_or_default());
            line.len() >= MIN_MESSAGE_LEN && text.contains(&line)
        });
        let is_named = |test: &&&str| {
            let name =
                test.split(['[', '(']).next().unwrap_or_default().rsplit(['.', ':', '/']).next().unwrap_or_default();
            if name.contains(' ') { text.contains(name) } else { !name.is_empty() && words.contains(name) }
        };
        let (names_its_test, title) = (tests.iter().any(is_named), title(&Trace::parse(&alike[0].text)));
        let tests = tests.into_iter().take(MAX_TESTS).map(|&test| test.into()).collect();
        Candidate {
            incident: incident.clone(),
            title,
            fingerprint: alike[0].fingerprint.clone(),
            tests,
            has_its_message,
            names_its_test,
        }
    };
    let found = signatures.iter().into_group_map_by(|it| &it.incident).into_iter().map(candidate);
    let rank = |it: &Candidate| (Some(&it.incident) == matched, it.has_its_message, it.names_its_test);
    let found = found.filter(|it| rank(it) != (false, false, false));
    Ok(found.sorted_by_key(|it| (Reverse(rank(it)), it.incident.clone())).take(MAX_CANDIDATES).collect())
}
