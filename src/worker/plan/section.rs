//! The one comment on a pull request, in which each pipeline has a section.

use itertools::Itertools;

use super::run::RunFacts;
use crate::forge::marker::{MAX_BODY_LEN, Marker, fit};

/// Room for three pipelines' worth in the one comment.
const MAX_SECTION_LEN: usize = MAX_BODY_LEN / 3 - 500;

/// The comment with this run's `text` in it, or `None` when it stays as it is.
///
/// A pipeline gets its section with its first failure. It shows the newest run, unless that is one of those `overturned`.
pub fn revised(body: Option<&str>, run: &RunFacts, text: &str, overturned: &[u64]) -> Option<String> {
    let RunFacts { pipeline, judgement, .. } = run;
    let is_clean = judgement.incidents().is_empty() && judgement.problems().is_empty();
    let marker = Marker::Section { workflow: pipeline.definition, event: pipeline.trigger.clone(), run: pipeline.id };
    let section = marker.with(&fit(text, MAX_SECTION_LEN));
    let (mut others, mut replaces) = (Vec::new(), None);
    for (marker, piece) in Marker::split(body.unwrap_or_default()) {
        match marker {
            _ if piece == section.trim_end() => return None,
            Marker::Section { workflow, event, run }
                if (workflow, &event) == (pipeline.definition, &pipeline.trigger) =>
            {
                replaces = Some(run);
            }
            Marker::Section { .. } => others.push(piece),
            _ => {}
        }
    }
    if replaces.map_or(is_clean, |shown| shown > pipeline.id && !overturned.contains(&shown)) {
        return None;
    }
    // Good news goes last, and is the first to make room.
    others.insert(if is_clean { others.len() } else { 0 }, section.trim_end());
    let mut room = MAX_BODY_LEN;
    others.retain(|piece| room.checked_sub(piece.len() + 2).inspect(|left| room = *left).is_some());
    Some(Marker::Verdict.with("") + &others.iter().join("\n\n"))
}

/// The runs that the comment shows.
pub fn runs(body: &str) -> Vec<u64> {
    let run = |(marker, _)| if let Marker::Section { run, .. } = marker { Some(run) } else { None };
    Marker::split(body).into_iter().filter_map(run).collect()
}
