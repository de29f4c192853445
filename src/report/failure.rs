//! Failure text made plain, and a message for failures whose runner gave none worth reading.

use std::borrow::Cow;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::Failure;
use super::limits::{MESSAGE_BYTES, NAME_BYTES, TRACE_BYTES};
use crate::text::{clip, clip_middle, pattern};

/// The most lines of a body that stand in for a message.
const MESSAGE_LINES: usize = 20;
const SUMMARY_WORDS: usize = 40;

const UNRECORDED: &str = "failed, then passed on a retry; the runner did not record why";

impl Failure {
    /// Whether `message` is one that a runner gives to any failure.
    pub fn is_stock_message(message: &str) -> bool {
        message
            .lines()
            .map(str::trim)
            .all(|line| is_decoration(line) || line == UNRECORDED || is_boilerplate(line) && !is_rust_panic(line))
    }

    pub(super) fn new(kind: &str, message: &str, body: &str) -> Self {
        let kind = clip(plain(kind).trim(), NAME_BYTES);
        let kind = if says_nothing(&kind) { String::new() } else { kind };
        let (message, body) = (plain(message), plain(body));
        let (message, body) = (message.trim(), trim_blank_lines(&body));
        let message = match message {
            _ if body.is_empty() => message.to_owned(),
            _ if !message.is_empty() && body.lines().take(1).all(|line| starts_frames(line.trim())) => {
                message.to_owned()
            }
            _ if is_boilerplate(message) => message_in(body, &kind),
            // pytest names only the stage.
            "collection failure" | "internal error" | "test setup failure" | "test teardown failure" => {
                format!("{message}: {}", message_in(body, &kind))
            }
            _ => message.to_owned(),
        };
        Self {
            kind,
            message: clip_middle(&message, MESSAGE_BYTES),
            trace: clip_middle(body, TRACE_BYTES),
            ..Self::default()
        }
    }

    /// Stands for a failed try of which the runner kept nothing.
    pub(super) fn unrecorded() -> Self {
        Self::new("", UNRECORDED, "")
    }

    pub(super) fn is_blank(&self) -> bool {
        self.kind.is_empty() && self.trace.is_empty() && says_nothing(&self.message)
    }

    /// One line for a problem's text.
    pub(super) fn summary(&self) -> String {
        let text = match self.message.as_str() {
            "" => self.kind.clone(),
            message if self.kind.is_empty() || message.contains(&self.kind) => message.to_owned(),
            message => format!("{}: {message}", self.kind),
        };
        // Cut between words: half a secret would no longer be recognised and masked.
        let mut words = text.split_whitespace();
        let start = words.by_ref().take(SUMMARY_WORDS).join(" ");
        if words.next().is_some() { start + " …" } else { start }
    }
}

/// Text that is gathered piece by piece and keeps only its ends once it grows long.
#[derive(Default)]
pub struct Excerpt(String);

impl Excerpt {
    /// More than a trace keeps, since colour codes are stripped afterwards.
    const KEPT: usize = 4 * TRACE_BYTES;

    pub fn push(&mut self, piece: &str) {
        if piece.len() > Self::KEPT {
            self.0.push_str(&clip_middle(piece, Self::KEPT));
        } else {
            self.0.push_str(piece);
        }
        if self.0.len() > 2 * Self::KEPT {
            self.0 = clip_middle(&self.0, Self::KEPT);
        }
    }
}

impl From<Excerpt> for String {
    fn from(excerpt: Excerpt) -> Self {
        excerpt.0
    }
}

/// Without colour codes or control characters, and with `\n` line ends.
pub fn plain(text: &str) -> Cow<'_, str> {
    // XML cannot hold an escape character, so Surefire, pytest and the .NET runners each spell it out.
    static NOISE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x) \x1b \[ [0-9;:?]* [@-~]?
                 | \x1b \] [^\x07\x1b\n]* (?: \x07 | \x1b\\ )
                 | (?: &amp\#27; | &\#27; | \#x1B | \\u001[bB] | \\x1[bB] ) \[ [0-9;]* m
                 | [\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\u{9f}]",
        )
    });
    let text = NOISE.replace_all(text, "");
    if !text.contains('\r') {
        return text;
    }
    text.split('\n').map(|line| line.trim_end_matches('\r').replace('\r', "\n")).join("\n").into()
}

/// Keeps the first line's indentation, which marks it as a frame in some languages.
fn trim_blank_lines(text: &str) -> &str {
    let text = text.trim_end();
    let indented = text.len() - text.trim_start().len();
    &text[text[..indented].rfind('\n').map_or(0, |line_end| line_end + 1)..]
}

fn says_nothing(text: &str) -> bool {
    let words = ["", "failed", "failure", "test failed", "test failure", "build error", "runtime error"];
    words.iter().any(|word| text.trim_end_matches('.').eq_ignore_ascii_case(word))
        || text.starts_with("test failure with exit code")
}

fn is_boilerplate(message: &str) -> bool {
    says_nothing(message)
        || message == "Error"
        || message.starts_with("exited with error code")
        || (is_rust_panic(message) && !message.contains('\n'))
}

fn is_rust_panic(line: &str) -> bool {
    line.starts_with("thread '") && line.contains(" panicked at ")
}

/// The part of a body that says what went wrong, without frames or the runner's decoration.
fn message_in(body: &str, kind: &str) -> String {
    let lines = body.lines().collect_vec();
    let said = python_error(&lines).unwrap_or_else(|| {
        // Rust puts the message on the lines after "thread 'x' panicked at src/lib.rs:1:1:".
        let panic = lines.iter().position(|line| is_rust_panic(line) && line.ends_with(':'));
        let lines = lines[panic.map_or(0, |at| at + 1)..].iter().map(|line| line.trim());
        lines.filter(|line| !is_decoration(line)).take_while(|line| !starts_frames(line)).collect()
    });
    let message = said.iter().take(MESSAGE_LINES).join("\n");
    match message.strip_prefix(kind).filter(|_| !kind.is_empty()) {
        Some(rest) if rest.is_empty() || rest.starts_with(':') => rest.trim_start_matches(':').trim().to_owned(),
        _ => message,
    }
}

/// Python ends with the error: after the last frame or, under pytest, on the last lines marked `E`.
fn python_error<'a>(lines: &[&'a str]) -> Option<Vec<&'a str>> {
    if let Some(last) = lines.iter().rposition(|line| line.starts_with("E   ")) {
        let first = lines[..last].iter().rposition(|line| !line.starts_with("E ")).map_or(0, |at| at + 1);
        return Some(lines[first..=last].iter().map(|line| line[1..].trim()).collect());
    }
    let frame = lines.iter().rposition(|line| line.starts_with("  File \""))?;
    Some(lines[frame..].iter().copied().skip_while(|line| line.starts_with(' ')).collect())
}

pub fn is_decoration(line: &str) -> bool {
    const GO: [&str; 9] =
        ["=== RUN", "=== PAUSE", "=== CONT", "=== NAME", "--- FAIL", "--- PASS", "--- SKIP", "FAIL\t", "exit status "];
    matches!(line, "" | "FAIL" | "PASS" | "Failure:" | "● Test suite failed to run")
        || GO.iter().any(|start| line.starts_with(start))
}

fn starts_frames(line: &str) -> bool {
    const STARTS: [&str; 6] =
        ["❯ ", "stack backtrace:", "note: run with `RUST_BACKTRACE", "Call log:", "attachment #", "Error Context: "];
    let is_code_excerpt = || {
        let number = line.trim_start_matches(['>', ' ']).split_once(" |").map(|(number, _)| number);
        number.is_some_and(|number| number.parse::<u32>().is_ok())
    };
    (line.starts_with("at ") && line.contains(['(', ':']))
        || (line.starts_with("goroutine ") && line.ends_with("]:"))
        || STARTS.iter().any(|start| line.starts_with(start))
        || is_code_excerpt()
}
