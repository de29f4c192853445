//! Traces that give the error first and the innermost frame next: the JVM, .NET, JavaScript, Go and Rust.

use super::frame::without_position;
use super::python::is_introspection;
use super::{Frame, Link, Origin, split_kind};

/// What one line is.
enum Line<'a> {
    Text(&'a str),
    Frame(Frame),
    /// Go's and Rust's way: where it failed, then perhaps what it says.
    Located(Frame, &'a str),
    Cause(&'a str),
    /// Starts text that differs every time and runs to the next blank line, such as another thread's stack.
    /// It brings the one line of it that is worth keeping, if any.
    Aside(&'a str),
    /// Starts text that is no part of this error, and that runs to the next cause.
    Suppressed(&'a str),
    Noise,
}

#[derive(PartialEq)]
enum Skipping {
    Nothing,
    UntilBlank,
    UntilCause,
}

/// The chain, outermost error first.
pub(super) fn parse(text: &str) -> Vec<Link> {
    let mut lines: Vec<&str> = text.lines().map(str::trim).collect();
    // Rows of an asserted table look the same, but have no caret under them.
    let mut statement = None;
    if lines.iter().any(|line| is_caret(line)) {
        statement = lines.iter().find_map(|line| Some(line.strip_prefix('>')?.split_once('|')?.1.trim()));
        lines.iter_mut().filter(|line| is_code_excerpt(line)).for_each(|line| *line = "");
    }
    let mut links = Vec::new();
    let mut link = Link::default();
    let mut skipping = Skipping::Nothing;
    let mut stack_began = false;
    for (index, &text) in lines.iter().enumerate() {
        if text.is_empty() && skipping == Skipping::UntilBlank {
            skipping = Skipping::Nothing;
        }
        match (classify(text, lines.get(index + 1).copied().unwrap_or_default(), index), &skipping) {
            (Line::Cause(text), Skipping::Nothing | Skipping::UntilCause) => {
                links.push(std::mem::take(&mut link));
                (skipping, stack_began) = (Skipping::Nothing, false);
                say(&mut link, text);
            }
            (Line::Located(frame, text), Skipping::Nothing | Skipping::UntilCause) => {
                (skipping, stack_began) = (Skipping::Nothing, false);
                link.frames.push(frame);
                say(&mut link, text);
            }
            (_, Skipping::UntilBlank | Skipping::UntilCause) | (Line::Noise, _) => {}
            (Line::Aside(kept), _) => {
                say(&mut link, kept);
                skipping = Skipping::UntilBlank;
            }
            (Line::Suppressed(kept), _) => {
                say(&mut link, kept);
                skipping = Skipping::UntilCause;
            }
            (Line::Frame(frame), _) => {
                stack_began = true;
                link.frames.push(frame);
            }
            // A second error in one body (soft assertions, a failed teardown) is part of how the test failed.
            (Line::Text(text), _) if !stack_began || split_kind(text).is_some() || numbers_a_failure(text) => {
                stack_began = false;
                say(&mut link, text);
            }
            (Line::Text(_), _) => {}
        }
    }
    links.push(link);
    let thrown_in = links[0].frames.iter_mut().find(|frame| frame.origin == Origin::Application);
    if let Some((frame, statement)) = thrown_in.zip(statement) {
        frame.code = statement.into();
    }
    links
}

fn say(link: &mut Link, text: &str) {
    match split_kind(text) {
        Some((kind, rest)) if link.kind.is_empty() && link.message.is_empty() => {
            (link.kind, link.message) = (kind.into(), rest.into());
        }
        _ if text.is_empty() => {}
        _ => {
            if !link.message.is_empty() {
                link.message.push('\n');
            }
            link.message.push_str(text);
        }
    }
}

fn classify<'a>(line: &'a str, next: &'a str, index: usize) -> Line<'a> {
    const CAUSES: [&str; 3] = ["Caused by: ", "Caused By: ", "[cause]: "];
    #[rustfmt::skip]
    const NOISE: [&str; 12] = [
        "=== RUN", "=== PAUSE", "=== CONT", "=== NAME", "--- FAIL", "--- End of", "exit status ", "FAIL\t",
        "created by ", "[signal ", "note: run with", "note: Some details",
    ];
    // .NET marks an inner exception with `--->`, NUnit with `---->` and xUnit with four dashes a level.
    let inner = || line.strip_prefix("---").map(|rest| rest.trim_start_matches(['-', '>', ' ']));
    let cause = CAUSES.iter().find_map(|mark| line.strip_prefix(mark));
    if let Some(text) =
        cause.or_else(|| inner().filter(|text| text.contains("Exception") && split_kind(text).is_some()))
    {
        return Line::Cause(text);
    }
    let is_thread_header = line.starts_with('"') && [" prio=", " tid=", " Id="].iter().any(|mark| line.contains(mark));
    let is_goroutine = line.starts_with("goroutine ") && line.ends_with("]:");
    let is_waiting_goroutine = is_goroutine && !line.contains("[running");
    if is_thread_header || is_waiting_goroutine || line.starts_with("attachment #") {
        return Line::Aside("");
    }
    // Playwright's log opens with what it waited for, and goes on with each try.
    if line == "Call log:" {
        return Line::Aside(next);
    }
    if let Some(error) = line.strip_prefix("Suppressed: ") {
        return Line::Suppressed(split_kind(error).map_or("", |(kind, _)| kind));
    }
    // Rust's backtrace is there or not as RUST_BACKTRACE says, so it must not change how a failure looks.
    if line.eq_ignore_ascii_case("stack backtrace:") {
        return Line::Suppressed("");
    }
    let is_testify_name = line.strip_prefix("Test: ").is_some_and(|name| name.trim_start().starts_with("Test"));
    let is_noise = NOISE.iter().any(|mark| line.starts_with(mark)) || is_elision(line) || is_introspection(line);
    if is_noise || is_goroutine || is_testify_name {
        return Line::Noise;
    }
    let after_at = line.strip_prefix("at ").or_else(|| line.strip_prefix("❯ "));
    if let Some(frame) = after_at.and_then(|text| Frame::after_at(text, index)) {
        return Line::Frame(frame);
    }
    go(line, next, index).or_else(|| rust(line, index)).unwrap_or(Line::Text(line))
}

fn go<'a>(line: &'a str, next: &str, index: usize) -> Option<Line<'a>> {
    fn go_file(text: &str) -> Option<&str> {
        without_position(text.split(" +0x").next()?).filter(|path| path.ends_with(".go") && !path.contains(' '))
    }
    if let Some(path) = go_file(next).filter(|_| line.ends_with(')') && !line.contains(": ")) {
        let function = line.rsplit_once('(')?.0;
        return Some(Line::Frame(Frame::qualified(
            if function == "panic" { "runtime.panic" } else { function },
            path,
            index,
        )));
    }
    if go_file(line.trim_start_matches("Error Trace:").trim_start()).is_some() {
        return Some(Line::Noise);
    }
    let (place, text) = line.split_once(": ").or_else(|| Some((line.strip_suffix(':')?, "")))?;
    Some(Line::Located(Frame::in_file(go_file(place)?, "", index), text))
}

fn rust(line: &str, index: usize) -> Option<Line<'static>> {
    let (_, place) = line.strip_prefix("thread '")?.split_once(" panicked at ")?;
    Some(Line::Located(Frame::in_file(without_position(place.trim_end_matches(':'))?, "", index), ""))
}

/// Jest, Vitest and Playwright print the source around the failure: `> 12 |   expect(…)`.
fn is_code_excerpt(line: &str) -> bool {
    let is_numbered = |(gutter, _): (&str, &str)| gutter.trim_start_matches('>').trim().parse::<u32>().is_ok();
    line.split_once('|').is_some_and(is_numbered) || is_caret(line)
}

fn is_caret(line: &str) -> bool {
    line.strip_prefix('|').is_some_and(|rest| rest.trim() == "^")
}

/// `... 23 more`
fn is_elision(line: &str) -> bool {
    line.starts_with("... ") && (line.ends_with(" more") || line.ends_with(" omitted"))
}

/// AssertJ's `-- failure 2 --`, and NUnit's `2)`.
fn numbers_a_failure(line: &str) -> bool {
    line.starts_with("-- failure ") || line.split_once(") ").is_some_and(|(number, _)| number.parse::<u16>().is_ok())
}
