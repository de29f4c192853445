//! Python's tracebacks and pytest's, which give the root cause first and the innermost frame last.

use super::frame::without_position;
use super::{Frame, Link, split_kind};

/// The chain, outermost error first, or `None` when this is not Python.
pub(super) fn parse(text: &str) -> Option<Vec<Link>> {
    let is_python =
        |line: &str| line.starts_with("E   ") || line.trim_start().starts_with("Traceback (most recent call");
    if !text.lines().any(is_python) {
        return None;
    }
    let mut links = Vec::new();
    let mut reader = LinkReader::default();
    for (index, line) in text.lines().enumerate() {
        if line.starts_with("The above exception was the direct cause")
            || line.starts_with("During handling of the above")
        {
            links.push(std::mem::take(&mut reader).finish());
        } else {
            reader.read(line, index);
        }
    }
    links.push(reader.finish());
    links.reverse();
    Some(links)
}

#[derive(Default)]
struct LinkReader<'a> {
    frames: Vec<Frame>,
    /// pytest's lines that start with `E`.
    explanation: Vec<&'a str>,
    /// The lines that follow a plain traceback's last frame.
    ending: Vec<&'a str>,
    /// What a plain traceback stands inside, such as an error that quotes a subprocess.
    opening: Vec<&'a str>,
    in_traceback: bool,
    /// pytest's long form lists a function's source, then names its file.
    listed_function: Option<&'a str>,
    /// The statement that it marks with `>` in that listing.
    marked: &'a str,
    /// The type that pytest names after the last file.
    kind: &'a str,
}

impl<'a> LinkReader<'a> {
    fn read(&mut self, line: &'a str, index: usize) {
        let trimmed = line.trim();
        let just_named = self.frames.last_mut().filter(|frame| frame.index + 1 == index && frame.code.is_empty());
        if let Some(frame) = just_named.filter(|_| line.starts_with("    ") && !trimmed.starts_with("File \"")) {
            frame.code = trimmed.into();
            return;
        }
        if let Some(text) = line.strip_prefix("E ").or((line == "E").then_some("")) {
            self.explanation.push(text.trim());
        } else if trimmed.starts_with("Traceback (most recent call") {
            self.in_traceback = true;
        } else if let Some((path, rest)) = trimmed.strip_prefix("File \"").and_then(|rest| rest.split_once("\", line "))
        {
            self.frames.push(Frame::in_file(path, rest.split_once(", in ").map_or("", |(_, name)| name), index));
            self.ending.clear();
        } else if self.in_traceback {
            if !self.ending.is_empty()
                || line.starts_with(|c: char| !c.is_whitespace())
                || split_kind(trimmed).is_some()
            {
                self.ending.push(trimmed);
            }
        } else if let Some((path, rest)) = pytest_place(line) {
            let listed = self.listed_function.take().unwrap_or_default();
            let frame = Frame::in_file(path, rest.strip_prefix("in ").unwrap_or(listed), index);
            self.frames.push(Frame { code: std::mem::take(&mut self.marked).into(), ..frame });
            self.kind = if rest.starts_with("in ") { "" } else { rest };
        } else if let Some(statement) = line.strip_prefix("> ") {
            self.marked = statement.trim();
        } else if let Some(definition) = trimmed.trim_start_matches("async ").strip_prefix("def ") {
            self.listed_function = self.listed_function.or(definition.split('(').next());
        } else {
            self.opening.push(trimmed);
        }
    }

    fn finish(mut self) -> Link {
        let lines = if self.explanation.is_empty() { [self.ending, self.opening].concat() } else { self.explanation };
        // pytest's `+  where` lines print the objects behind a value, which vary without the failure changing.
        let said = lines.into_iter().filter(|line| !line.is_empty() && !is_introspection(line));
        let text = said.collect::<Vec<_>>().join("\n");
        let named =
            text.split_once(':').filter(|(kind, _)| kind.chars().all(|c| c.is_alphanumeric() || "._".contains(c)));
        let (kind, message) = match named.or_else(|| split_kind(&text)) {
            Some(split) => split,
            None if text.starts_with("assert ") => ("AssertionError", text.as_str()),
            None => (self.kind, text.as_str()),
        };
        self.frames.reverse();
        Link { kind: kind.into(), message: message.trim().into(), frames: self.frames }
    }
}

pub(super) fn is_introspection(line: &str) -> bool {
    line.strip_prefix("+  ")
        .map(str::trim_start)
        .is_some_and(|rest| rest.starts_with("where ") || rest.starts_with("and "))
}

/// `path.py:12: in function`, `path.py:12: SomeError` or `path.py:12:`
fn pytest_place(line: &str) -> Option<(&str, &str)> {
    let (place, rest) = line.split_once(": ").or_else(|| Some((line.strip_suffix(':')?, "")))?;
    Some((without_position(place).filter(|path| !path.contains(" = ") && !path.starts_with([' ', '>']))?, rest.trim()))
}
