//! The text of the statements that were running when a test failed. Unlike a line's number, it survives other edits.

use std::ops::Range;
use std::sync::LazyLock;
use std::time::SystemTime;

use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;
use tree_sitter::{Node, Point};

use super::Repository;
use super::files::{Files, SourceFile, ends_with_path, folder};
use super::parse::syntax_tree;
use crate::fingerprint::trace::{Frame, Origin, Trace};
use crate::fingerprint::{TOP_FRAMES, could_be_any_line, without_layout};
use crate::report::{Failure, Report, Test, TestResult};
use crate::text::{clip, pattern};

const MAX_LEN: usize = 400;
/// The nodes whose children are statements.
#[rustfmt::skip]
const BLOCKS: [&str; 12] = [
    "block", "statement_block", "statement_list", "statements", "constructor_body", "lambda_literal",
    "switch_block_statement_group", "switch_section", "switch_case", "class_body", "declaration_list", "expression_case",
];
#[rustfmt::skip]
const FUNCTIONS: [&str; 8] = [
    "method_declaration", "method_definition", "constructor_declaration", "function_declaration", "function_definition",
    "function_item", "function_expression", "arrow_function",
];

impl Repository {
    /// Gives its statements to each failure whose words could come from any line.
    pub fn add_statements(&self, reports: &mut [Report]) {
        let failed =
            reports.iter_mut().flat_map(|report| &mut report.results).filter(|result| !result.failures.is_empty());
        let failed = failed.collect_vec();
        if failed.is_empty() || self.files().all().is_empty() {
            return;
        }
        failed.into_par_iter().for_each(|TestResult { test, failures, .. }| {
            failures.iter_mut().for_each(|failure| failure.statement = self.statements(test, failure));
        });
    }

    /// Several, since two calls of one helper fail on the same line of it.
    fn statements(&self, test: &Test, failure: &Failure) -> String {
        let trace = Trace::parse(failure);
        if !could_be_any_line(&trace) {
            return String::new();
        }
        let frames = trace.error.frames.iter().filter(|frame| frame.origin == Origin::Application).take(TOP_FRAMES);
        let statement = |frame: &Frame| {
            let line = frame.line(failure)?;
            match files_of(self.files(), frame, test)[..] {
                [] => None,
                [file] => self.statement_at(file, line),
                // Moving it will change the fingerprint, which errs on the safe side.
                _ => Some(format!("line {line}")),
            }
        };
        frames.filter_map(statement).join("\n")
    }

    fn statement_at(&self, file: &SourceFile, line: usize) -> Option<String> {
        let parsed = file.syntax.get_or_init(|| {
            let text = self.tested_text(file)?;
            Some(Box::new((syntax_tree(file.language, &text)?, text)))
        });
        let (tree, text) = parsed.as_deref()?;
        let row = line.checked_sub(1)?;
        let start = Point::new(row, text.split('\n').nth(row)?.find(|c: char| !c.is_whitespace())?);
        let leaf = tree.root_node().descendant_for_point_range(start, Point::new(row, start.column + 1))?;
        let is_statement = |node: &Node| {
            node.parent().is_some_and(|parent| BLOCKS.contains(&parent.kind()) || parent.parent().is_none())
        };
        // The brace that ends a lambda belongs to the call that takes it.
        let statement = upward(leaf).find(|node| node.is_named() && is_statement(node))?;
        // Of an `if` or a loop only the head was running.
        let body = statement.children(&mut statement.walk()).find(|child| BLOCKS.contains(&child.kind()));
        let end =
            body.filter(|body| body.end_position().row > row).map_or(statement.end_byte(), |body| body.start_byte());
        let start = condition_of(statement).unwrap_or(statement).start_byte();
        let source = without_comments(tree.root_node(), text, start..end)?;
        let scope = upward(statement).find(|&node| numbers_its_statements(node, text)).unwrap_or(statement);
        let bare = without_layout(&source);
        let count = |bytes| Some(without_layout(&without_comments(scope, text, bytes)?).matches(&bare).count());
        let (earlier, later) = (count(scope.start_byte().min(start)..start)?, count(end..scope.end_byte().max(end))?);
        let source = clip(&source.split_whitespace().join(" "), MAX_LEN);
        // With the total, an equal statement that is added above cannot take over this one's number.
        Some(if earlier + later == 0 {
            source
        } else {
            format!("{source} #{} of {}", earlier + 1, earlier + later + 1)
        })
    }

    /// One of the files that statements were read from, if it was changed after `time`.
    pub fn edited_after(&self, time: SystemTime) -> Option<&str> {
        let read = self.files.get()?.all().iter().filter(|file| file.syntax.get().is_some() && self.commit.is_none());
        let is_newer =
            |path: &&str| self.root.join(path).metadata().and_then(|it| it.modified()).is_ok_and(|at| at > time);
        read.map(|file| file.path.as_str()).find(is_newer)
    }
}

/// A function with a name, or a test's or hook's own. A callback inside one is part of it.
fn numbers_its_statements(node: Node, text: &str) -> bool {
    static DECLARES: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[fx]?it|test|specify|before\w*|after\w*)\b"));
    let receiver =
        node.parent().filter(|it| it.kind() == "arguments").and_then(|it| text.get(it.parent()?.byte_range()));
    FUNCTIONS.contains(&node.kind())
        && receiver.is_none_or(|call| DECLARES.is_match(call) && !call.starts_with("test.step"))
}

fn without_comments(root: Node, text: &str, bytes: Range<usize>) -> Option<String> {
    let (mut kept, mut from, mut pending) = (String::new(), bytes.start, vec![root]);
    while let Some(node) = pending.pop() {
        if node.end_byte() <= from || bytes.end <= node.start_byte() {
            continue;
        }
        if node.kind().contains("comment") {
            kept += text.get(from..node.start_byte().max(from))?;
            from = node.end_byte().min(bytes.end);
        } else {
            pending.extend(node.children(&mut node.walk()).collect_vec().into_iter().rev());
        }
    }
    Some(kept + text.get(from..bytes.end)?)
}

/// The `if` whose first statement this is: a `t.Fatal(err)` or a `fail()` says nothing without it.
fn condition_of(statement: Node) -> Option<Node> {
    let around = upward(statement).skip(1).find(|node| !BLOCKS.contains(&node.kind()))?;
    let is_guarded = around.child_by_field_name("consequence")?.byte_range().contains(&statement.start_byte());
    let is_first = std::iter::successors(statement.prev_named_sibling(), Node::prev_named_sibling)
        .all(|it| it.kind().contains("comment"));
    (is_guarded && is_first).then_some(around)
}

fn upward(node: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(Some(node), Node::parent)
}

/// The JVM and Go name a file without its folder, which then follows from the package.
fn files_of<'a>(files: &'a Files, frame: &Frame, test: &Test) -> Vec<&'a SourceFile> {
    let mut found = files.meant_by(&frame.path);
    let package = frame.name.rsplitn(3, '.').nth(2).unwrap_or_default().replace('.', "/");
    let is_in_package = |file: &&SourceFile| match folder(&file.path) {
        folder if file.path.ends_with(".go") => !folder.is_empty() && ends_with_path(test.class(), folder),
        folder => ends_with_path(folder, &package),
    };
    if found.len() > 1 && found.iter().any(is_in_package) {
        found.retain(is_in_package);
    }
    found
}
