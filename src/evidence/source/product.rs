//! The code under test: the functions that a trace or a test names, and the state that they share.

use std::ops::Range;

use itertools::Itertools;

use super::Language;
use super::files::Files;
use super::gather::excerpt;
use super::modules::is_test_code;
use super::outline::{Decl, Role};
use crate::fingerprint::trace::{Frame, Origin, Trace};
use crate::report::Failure;

const MAX_FRAMES: usize = 12;

/// One declaration in the product.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ProductCode {
    pub language: Language,
    pub path: String,
    pub name: String,
    /// A variable or constant, rather than a function.
    pub is_state: bool,
    /// How many calls away from the test or its set-up it is. 1 where they name it themselves, or the trace does.
    pub distance: usize,
    /// In the text that [`super::Repository::read`] gives.
    pub bytes: Range<usize>,
    /// Counted from 1.
    pub lines: Range<usize>,
    pub text: String,
}

impl ProductCode {
    pub(super) fn of(decl: Decl, distance: usize) -> Self {
        let (text, line) = (excerpt(decl, std::slice::from_ref(&decl.range)), decl.line());
        Self {
            language: decl.file.language,
            path: decl.path().into(),
            name: decl.name().into(),
            is_state: matches!(decl.role, Role::Static | Role::Variable | Role::Constant),
            distance,
            bytes: decl.range.clone(),
            lines: line..line + text.lines().count(),
            text,
        }
    }

    pub fn heading(&self) -> String {
        format!("{}:{}", self.path, self.lines.start)
    }
}

pub(super) fn is_function(decl: &Decl) -> bool {
    // A constructor has the role of set-up, which it is in a test's class.
    matches!(decl.role, Role::Function | Role::Setup)
}

/// The innermost first.
pub(super) fn in_trace(files: &Files, failure: &Failure, trace: &Trace) -> Vec<ProductCode> {
    let function = |frame: &Frame| {
        let file = files.meant_by(&frame.path).into_iter().exactly_one().ok()?;
        let (outline, row) = (files.outline(file)?, frame.line(failure)?.checked_sub(1)?);
        let start: usize = outline.text.split_inclusive('\n').take(row).map(str::len).sum();
        let end = start + outline.text.get(start..)?.lines().next()?.len();
        let holds = |decl: &Decl| decl.range.start < end && start < decl.range.end;
        outline.decls().filter(is_function).find(holds).filter(|&decl| !is_test_code(decl))
    };
    let frames = trace.links().flat_map(|link| &link.frames).filter(|frame| frame.origin == Origin::Application);
    frames.take(MAX_FRAMES).filter_map(function).unique().map(|decl| ProductCode::of(decl, 1)).collect()
}

/// Each function and variable of one file.
pub(super) fn in_file(files: &Files, path: &str) -> Vec<ProductCode> {
    let decls = files.at(path).and_then(|file| files.outline(file)).into_iter().flat_map(|outline| outline.decls());
    decls
        .map(|decl| (decl, ProductCode::of(decl, 1)))
        .filter(|(decl, it)| it.is_state || is_function(decl))
        .map(|it| it.1)
        .collect()
}
