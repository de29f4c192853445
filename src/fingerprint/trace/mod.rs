//! Reads a failure's text as a chain of errors, each with what it says and where it was thrown.

mod frame;
mod lines;
mod origin;
mod python;

pub use frame::Frame;
pub use origin::Origin;

use crate::report::Failure;

/// One error in the chain of causes.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Link {
    /// The error's type; empty where the language has none.
    pub kind: String,
    pub message: String,
    /// Innermost first.
    pub frames: Vec<Frame>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Trace {
    /// The error that failed the test.
    pub error: Link,
    /// What led to it, ending with the root cause.
    pub causes: Vec<Link>,
    /// From the source, if that was read.
    pub statement: String,
    is_python: bool,
}

impl Trace {
    pub fn parse(failure: &Failure) -> Self {
        let python = python::parse(&failure.trace);
        let is_python = python.is_some();
        let mut links = python.unwrap_or_else(|| lines::parse(&failure.trace)).into_iter();
        let mut error = links.next().unwrap_or_default();
        let mut causes: Vec<Link> = links.collect();

        // The runner's own message may be all there is, a part of the body, or (in .NET) hold the causes.
        let mut stated = lines::parse(&failure.message).into_iter();
        let headline = stated.next().unwrap_or_default();
        if causes.is_empty() {
            causes.extend(stated);
        }
        if error.frames.is_empty() {
            error.frames = headline.frames;
        }
        let declared = Some(failure.kind.trim()).filter(|kind| !kind.contains(' ')).unwrap_or_default();
        let kinds = [error.kind.as_str(), &headline.kind, declared];
        let kind = kinds.into_iter().find(|kind| !kind.is_empty()).unwrap_or_default().to_owned();
        error.message = merge(without_kind(&headline.message, &kind), without_kind(&error.message, &kind));
        error.kind = kind;
        Self { error, causes, statement: failure.statement.clone(), is_python }
    }

    /// The innermost statement as the trace shows it, and whether its runner always does.
    pub(super) fn code(&self) -> Option<(&str, bool)> {
        let code = self.error.telling_frames().next().map(|frame| frame.code.as_str());
        code.filter(|code| !code.is_empty()).map(|code| (code, self.is_python))
    }

    pub fn root(&self) -> &Link {
        self.causes.last().unwrap_or(&self.error)
    }

    pub fn links(&self) -> impl Iterator<Item = &Link> {
        std::iter::once(&self.error).chain(&self.causes)
    }
}

impl Link {
    /// The type without its package.
    pub fn short_kind(&self) -> &str {
        self.kind.rsplit(['.', '$', '+']).next().unwrap_or_default()
    }

    /// The application's frames or, when there are none, the libraries'. Recursion counts once.
    pub fn telling_frames(&self) -> impl Iterator<Item = &Frame> {
        use itertools::Itertools;
        let has_own = self.frames.iter().any(|frame| frame.origin == Origin::Application);
        let wanted = if has_own { Origin::Application } else { Origin::Library };
        self.frames.iter().filter(move |frame| frame.origin == wanted).dedup_by(|a, b| a.name == b.name)
    }
}

fn without_kind<'a>(message: &'a str, kind: &str) -> &'a str {
    match message.strip_prefix(kind) {
        Some(rest) if rest.is_empty() || rest.starts_with(':') => rest.trim_start_matches(':').trim(),
        _ => message,
    }
}

/// Both texts, without saying anything twice.
fn merge(stated: &str, body: &str) -> String {
    if body.contains(stated) {
        body.to_owned()
    } else if stated.contains(body) {
        stated.to_owned()
    } else {
        let stated_lines: rustc_hash::FxHashSet<&str> = stated.lines().collect();
        let more = body.lines().filter(|line| !stated_lines.contains(line));
        stated.lines().chain(more).collect::<Vec<_>>().join("\n")
    }
}

/// Splits `pkg.SomeError: text` into its type and the rest, if it starts with a type.
fn split_kind(line: &str) -> Option<(&str, &str)> {
    const ENDINGS: [&str; 9] =
        ["Exception", "Error", "Failure", "Failed", "Throwable", "Timeout", "Warning", "Interrupt", "Exit"];
    let (head, rest) = line.split_once(':').unwrap_or((line, ""));
    // Node writes `Error [ERR_CODE]: text`, and xUnit puts a space before the colon.
    let kind = head.split_once(" [").map_or(head, |(kind, _)| kind).trim_end();
    let is_name = kind.chars().all(|c| c.is_alphanumeric() || "._$+`".contains(c));
    let last = kind.rsplit('.').next().unwrap_or_default();
    let is_qualified_type = kind.matches('.').count() >= 2 && last.starts_with(char::is_uppercase);
    (is_name && (is_qualified_type || ENDINGS.iter().any(|ending| last.ends_with(ending)))).then(|| (kind, rest.trim()))
}

#[cfg(test)]
mod tests;
