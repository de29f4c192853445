//! Picks the lines of a trace that are worth reading.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashMap;

use crate::fingerprint::trace::{Link, Origin, Trace};
use crate::text::{clip, pattern};

const MAX_LINES: usize = 40;
const MAX_LINE_LEN: usize = 240;
const MAX_BYTES: usize = 3_800;

/// A trace opens with its error, and each error's stack with the frames that explain it.
const OPENING_LINES: usize = 6;
const TOP_FRAMES: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    Error,
    TopFrame,
    OwnFrame,
    Text,
    LibraryFrame,
    None,
}

/// The most useful lines of `text`, in their own order. `trace` is that text, parsed.
pub fn useful_lines(text: &str, trace: &Trace) -> String {
    let mut frames = FxHashMap::default();
    for link in trace.links() {
        frames.extend(link.frames.iter().enumerate().map(|(depth, frame)| match frame.origin {
            Origin::Runner => (frame.index, Worth::None),
            _ if depth == 0 => (frame.index, Worth::TopFrame),
            Origin::Application => (frame.index, Worth::OwnFrame),
            Origin::Library => (frame.index, Worth::LibraryFrame),
        }));
        frames.extend(link.telling_frames().take(TOP_FRAMES).map(|frame| (frame.index, Worth::TopFrame)));
    }
    let worth = |index: usize, line: &str| match frames.get(&index) {
        Some(&worth) => worth,
        None if line.trim_matches([' ', '\t', '_', '^', '~']).is_empty() => Worth::None,
        None if index < OPENING_LINES || states_an_error(line) => Worth::Error,
        None => Worth::Text,
    };
    let lines = text.lines().enumerate().map(|(index, line)| (worth(index, line), index, line));
    // The root cause may come last, so a long first error must leave room for it.
    let (errors, others): (Vec<_>, Vec<_>) =
        lines.filter(|line| line.0 != Worth::None).sorted().partition(|line| line.0 == Worth::Error);
    let (first, last) = errors.split_at(errors.len() / 2);
    let errors = first.iter().interleave(last.iter().rev()).take(MAX_LINES / 2);
    let mut room = MAX_BYTES;
    let fitting = errors.chain(&others).filter_map(|&(_, index, line)| {
        let line = clip(line.trim_end(), MAX_LINE_LEN);
        room = room.checked_sub(line.len() + 1)?;
        Some((index, line))
    });
    fitting.take(MAX_LINES).sorted().map(|(_, line)| line).join("\n")
}

fn states_an_error(line: &str) -> bool {
    let starts = ["E ", "> ", "Caused by", "--->", "[cause]", "panic", "Error", "Expected", "Received"];
    starts.iter().any(|start| line.trim_start().starts_with(start))
        || line.split_once(':').is_some_and(|(kind, _)| kind.ends_with("Error") || kind.ends_with("Exception"))
}

/// The errors and their places alone. Python's traces, and some JavaScript runners', quote the code.
pub(super) fn without_source(trace: &Trace) -> String {
    let link = |link: &Link| {
        let frames = link.telling_frames().take(8).map(|frame| format!("\n  at {}", frame.name)).join("");
        clip(&format!("{}: {}", link.kind, without_excerpts(&link.message)), 400) + &frames
    };
    trace.links().take(4).map(link).join("\nCaused by: ")
}

/// Leaves out lines such as `> 12 | return total;`, and Python's traceback where a message holds one.
pub(super) fn without_excerpts(message: &str) -> String {
    static EXCERPT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\s>]*\d* ?\|"));
    let before_traceback = message.lines().take_while(|line| !line.trim_start().starts_with("File \""));
    before_traceback.filter(|line| !EXCERPT.is_match(line)).join("\n")
}
