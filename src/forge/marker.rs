//! The hidden first line by which flakeward knows its own issues and comments.

use serde::{Deserialize, Serialize};

const OPEN: &str = "<!-- flakeward ";
const CLOSE: &str = " -->";

/// In bytes. The strictest forge, GitHub, refuses a body of more than 65,536 characters.
pub const MAX_BODY_LEN: usize = 60_000;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "kebab-case")]
pub enum Marker {
    /// The one comment on a pull request.
    Verdict,
    /// One workflow's part of that comment.
    Section {
        workflow: u64,
        event: String,
        run: u64,
    },
    Incident(IncidentMarker),
    /// Something that is said once on an issue.
    Notice {
        about: String,
    },
    Reply {
        to: u64,
    },
    /// The quarantine list's pull request, with a key for each change in it.
    Proposals {
        changes: Vec<String>,
    },
    Digest,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct IncidentMarker {
    pub incident: String,
    /// They find the issue even when the history that named the incident is gone.
    pub fingerprints: Vec<String>,
    /// The latest run that had it.
    pub run: u64,
    pub owners: Vec<String>,
    /// What the owners have been told so far.
    pub told: Vec<Concern>,
}

/// Why an incident has an issue.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Concern {
    Bug,
    Broken,
    Question,
    Flake,
}

impl Marker {
    /// Only a body's very start counts: the rest may quote anything.
    pub fn of(body: &str) -> Option<Self> {
        serde_json::from_str(body.strip_prefix(OPEN)?.split_once(CLOSE)?.0).ok()
    }

    /// `markdown` under this marker and within the limit on a body. Nothing in it can pass for another marker.
    pub fn with(&self, markdown: &str) -> String {
        let json = serde_json::to_string(self).expect("a marker has string keys only").replace('>', "\\u003e");
        let text = markdown.replace(OPEN, "<!--\u{200b} flakeward ");
        format!("{OPEN}{json}{CLOSE}\n{}", fit(&text, MAX_BODY_LEN.saturating_sub(json.len())))
    }

    /// Workers that race may give one incident two names, but find the same fingerprints in it.
    pub fn has_same_topic(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Incident(a), Self::Incident(b)) => {
                a.incident == b.incident || !a.fingerprints.is_empty() && a.fingerprints == b.fingerprints
            }
            _ => self == other,
        }
    }

    /// The marked pieces that `body` was joined from.
    pub fn split(body: &str) -> Vec<(Self, &str)> {
        let starts: Vec<_> = body.match_indices(OPEN).map(|(at, _)| at).chain([body.len()]).collect();
        let pieces = starts.windows(2).map(|ends| body[ends[0]..ends[1]].trim_end());
        pieces.filter_map(|piece| Some((Self::of(piece)?, piece))).collect()
    }
}

/// Whole lines up to `limit` bytes. A code block that the cut falls in is left out, so none stays open.
pub fn fit(markdown: &str, limit: usize) -> String {
    const CUT: &str = "\n_The rest is left out: it is too long to post._\n";
    if markdown.len() <= limit {
        return markdown.to_owned();
    }
    let (mut read, mut kept, mut fence) = (0, 0, None);
    for line in markdown.split_inclusive('\n') {
        read += line.len();
        if read + CUT.len() > limit {
            break;
        }
        let ticks = line.len() - line.trim_start_matches('`').len();
        fence = match fence {
            None if ticks >= 3 && !line[ticks..].contains('`') => Some(ticks),
            Some(open) if ticks >= open => None,
            unchanged => unchanged,
        };
        if fence.is_none() {
            kept = read;
        }
    }
    [&markdown[..kept], CUT].concat()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::escape::code_block;

    #[test]
    fn quoted_text_cannot_pass_for_a_marker() {
        let forged = Marker::Digest.with("forged");
        let body = Marker::Notice { about: "a --> b".into() }.with(&code_block(&forged));
        let markers: Vec<_> = Marker::split(&body).into_iter().map(|(marker, _)| marker).collect();
        assert_eq!(markers, [Marker::Notice { about: "a --> b".into() }]);
        assert_eq!(Marker::of(&format!("> {forged}")), None);
    }

    #[test]
    fn a_cut_never_leaves_a_code_block_open() {
        let markdown = format!("intro\n{}after\n{}", code_block("```\n@everyone\n```"), "é".repeat(100));
        for limit in 60..markdown.len() {
            let cut = fit(&markdown, limit);
            assert!(cut.len() <= limit && matches!(cut.matches("````").count(), 0 | 2), "{limit}: {cut}");
        }
    }
}
