//! An incident's one-line name.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::fingerprint::trace::Trace;
use crate::text::{clip, pattern};

const LONGEST: usize = 140;

/// A message this short, such as `Not equal:`, says little until its next lines follow.
const TOO_TERSE: usize = 60;

static FOLDERS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)(?:\B|\b[A-Z]:)(?:[/\\][[:word:].@~-]+){4,}([/\\])"));

/// The root cause, which is what the failures of an incident share.
pub fn title(trace: &Trace) -> String {
    let link = trace.links().filter(|link| !link.message.is_empty()).last().unwrap_or(trace.root());
    let said = opening(&link.message);
    let said = FOLDERS.replace_all(&said, "…$1");
    let place = link.telling_frames().next().map(|frame| frame.short_name());
    let title = match (link.short_kind(), said.as_ref(), place) {
        ("", "", None) => "a failure with no message".into(),
        ("", "", Some(place)) => format!("a failure in {place}"),
        (kind, "", Some(place)) => format!("{kind} in {place}"),
        (text, "", None) | ("", text, _) => text.into(),
        (kind, text, _) => format!("{kind}: {text}"),
    };
    clip(&title, LONGEST)
}

/// The message's first sentence, or its first few short lines.
fn opening(message: &str) -> String {
    let mut said = String::new();
    // Jest and Vitest follow each message with a remark, and Vitest then with a diff that repeats it.
    let lines = message.lines().take_while(|line| *line != "- Expected").filter_map(|line| line.split(" // ").next());
    for line in lines {
        let separator = if said.is_empty() {
            ""
        } else if said.ends_with(':') {
            " "
        } else {
            ", "
        };
        said = format!("{said}{separator}{}", line.split_whitespace().join(" "));
        if let Some((end, _)) = said.match_indices(". ").find(|(end, _)| *end >= TOO_TERSE / 2) {
            said.truncate(end);
            break;
        }
        if said.len() >= TOO_TERSE || said.ends_with('.') {
            break;
        }
    }
    said
}
