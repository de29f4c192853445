//! What counts towards a fingerprint, as labelled lines. Statuses, error codes and model ids count through the messages.

use std::borrow::Cow;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::denoise::{Values, denoise, without_run_details};
use super::trace::{Frame, Link, Origin, Trace};
use crate::text::pattern;

/// Deeper frames say more about the test that got there than about the failure.
pub const TOP_FRAMES: usize = 3;
/// A message of so few words names no place.
const FEW_WORDS: usize = 3;

/// Wrappers come and go between an error and its root cause, so of them only an HTTP status counts.
static STATUS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)\b(?:status|http|code)[\x20:=]+[1-5]\d\d\b"));
static OF_ANY_LINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)time[d\x20_-]*out|deadline|null(?:pointer|reference)|\bnil\b|nonetype|undefined|outof(?:bounds|range)|out of range",
    )
});

pub fn ingredients(trace: &Trace) -> Vec<String> {
    of_each_version(trace).0.into_iter().next().unwrap_or_default()
}

/// Whether two statements of one function could fail in these very words.
pub fn could_be_any_line(trace: &Trace) -> bool {
    let (error, root) = (&trace.error, trace.root());
    let is_nameless = error.telling_frames().next().is_some_and(Frame::is_nameless);
    is_nameless
        || Values::in_error(&error.kind, &error.message) == Values::Asserted
        || root.message.split_whitespace().nth(FEW_WORDS).is_none()
        || [&error.kind, &error.message].iter().any(|text| OF_ANY_LINE.is_match(text))
}

/// What is left when it does not matter which test got there. Failures that share this need only one verdict.
pub fn without_callers(trace: &Trace) -> Vec<String> {
    let place = trace.error.telling_frames().next().filter(|_| could_be_any_line(trace));
    let place =
        place.map(|frame| [&frame.name, &frame.code, trace.statement.lines().next().unwrap_or_default()].join(" "));
    let mut lines = common(&without_lambda_addresses(trace), without_run_details);
    lines.retain(|line| !line.starts_with("frame "));
    lines.into_iter().chain(place).collect()
}

/// Version 2's with as much of the statement as is known, then with less; and version 1's.
pub(super) fn of_each_version(trace: &Trace) -> (Vec<Vec<String>>, Vec<String>) {
    let with = |trace: &Trace, mut lines: Vec<String>, line: Option<String>| {
        let after_frames = 1 + trace.error.telling_frames().take(TOP_FRAMES).count();
        lines.splice(after_frames..after_frames, line);
        lines
    };
    let (first, code, calm) = (common(trace, |message| message.into()), trace.code(), without_lambda_addresses(trace));
    let has_details = matches!(calm, Cow::Owned(_))
        || trace.links().any(|link| matches!(without_run_details(&link.message), Cow::Owned(_)));
    let plain = if has_details { common(&calm, without_run_details) } else { first.clone() };
    let plain = with(
        &calm,
        plain,
        code.filter(|(_, is_always_shown)| *is_always_shown).map(|(code, _)| format!("code {code}")),
    );
    // Playwright quotes the statement only for the last try.
    let is_quoted_by_chance = trace.error.message.lines().any(|line| line.starts_with("Locator:"));
    let excerpt =
        code.filter(|(_, is_always_shown)| !is_always_shown && !is_quoted_by_chance && could_be_any_line(trace));
    let excerpt = excerpt.map(|(code, _)| code);
    let statements = [Some(trace.statement.as_str()).filter(|text| !text.is_empty()), excerpt].into_iter().flatten();
    let bare = |statement: &str| statement.lines().map(without_layout).join(" < ");
    let mut versions = statements
        .map(|statement| with(&calm, plain.clone(), Some(format!("statement {}", bare(statement)))))
        .collect_vec();
    versions.push(plain);
    (versions, with(trace, first, code.map(|(code, _)| format!("code {code}"))))
}

/// A statement, however a formatter wraps it.
pub fn without_layout(statement: &str) -> String {
    static TRAILING: LazyLock<Regex> = LazyLock::new(|| pattern(r",([)\]}])|;$"));
    TRAILING.replace_all(&statement.split_whitespace().join(""), "$1").into()
}

/// Java 8 names a lambda's own frame by a number that changes from run to run. Version 1 kept it.
fn without_lambda_addresses(trace: &Trace) -> Cow<'_, Trace> {
    let is_address = |frame: &Frame| frame.path.is_empty() && frame.name.starts_with(|c: char| c.is_ascii_digit());
    let mut calm = Cow::Borrowed(trace);
    if trace.links().flat_map(|link| &link.frames).any(is_address) {
        let Trace { error, causes, .. } = calm.to_mut();
        causes.iter_mut().chain([error]).for_each(|link| link.frames.retain(|frame| !is_address(frame)));
    }
    calm
}

fn common(trace: &Trace, prepare: fn(&str) -> Cow<'_, str>) -> Vec<String> {
    let said = |link: &Link| {
        let message = prepare(&link.message);
        let message = denoise(&message, Values::in_error(&link.kind, &message));
        format!("{}: {}", link.kind, message.split_whitespace().collect::<Vec<_>>().join(" "))
    };
    let mut lines = vec![format!("error {}", said(&trace.error))];
    lines.extend(trace.error.telling_frames().take(TOP_FRAMES).map(|frame| format!("frame {}", frame.name)));
    if let Some((root, between)) = trace.causes.split_last() {
        let statuses = between.iter().flat_map(|link| STATUS.find_iter(&link.message));
        lines.extend(statuses.map(|status| status.as_str()).unique().map(|status| format!("through {status}")));
        lines.push(format!("cause {}", said(root)));
        let thrown_in = root.frames.iter().find(|frame| frame.origin == Origin::Application);
        lines.extend(thrown_in.map(|frame| format!("frame {}", frame.name)));
    }
    lines
}
