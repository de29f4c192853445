//! A syntax tree in which a language's query has given nodes their roles. Nothing after this knows the language.

use std::sync::{LazyLock, OnceLock};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use strum::IntoEnumIterator;
use tree_sitter::{Node, Query, QueryCursor, StreamingIterator, Tree};

use crate::evidence::source::Language;

/// The captures of the queries, with their `@name`, `@target` and `@value`. Names that mean the same in every language
/// are in `vocabulary.rs`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Function,
    Closure,
    Call,
    Arguments,
    Annotation,
    Assertion,
    Binding,
    Setting,
    Branch,
    Loop,
    Exit,
    Sleep,
    Timeout,
    Skip,
    Retry,
    Swallow,
}

/// A node with a role, and the parts of it that the query names.
#[derive(Clone, Copy)]
pub struct Found<'a> {
    pub node: Node<'a>,
    /// A function's name, or what a binding or a setting gives a value to.
    pub name: Option<Node<'a>>,
    pub value: Option<Node<'a>>,
}

pub struct Syntax<'a> {
    pub root: Node<'a>,
    text: &'a str,
    found: FxHashMap<(Role, usize), Found<'a>>,
}

impl<'a> Syntax<'a> {
    pub fn new(language: Language, tree: &'a Tree, text: &'a str) -> Self {
        let (query, root, mut found) = (query(language), tree.root_node(), FxHashMap::default());
        let mut cursor = QueryCursor::new();
        let mut matches = cursor.matches(query, root, text.as_bytes());
        while let Some(matched) = matches.next() {
            let captures = || matched.captures().iter().map(|it| (query.capture_names()[it.index as usize], it.node));
            let part = |names: &[&str]| captures().find(|(name, _)| names.contains(name)).map(|(_, node)| node);
            for (role, node) in captures().filter_map(|(name, node)| Some((name.parse::<Role>().ok()?, node))) {
                let (name, value) = (part(&["name", "target"]), part(&["value"]));
                found.entry((role, node.id())).or_insert(Found { node, name, value });
            }
        }
        Self { root, text, found }
    }

    /// In source order.
    pub fn all(&self, role: Role) -> Vec<Found<'a>> {
        let all = self.found.iter().filter(|((found_as, _), _)| *found_as == role).map(|(_, found)| *found);
        all.sorted_by_key(|found| (found.node.start_byte(), found.node.end_byte())).collect()
    }

    pub fn get(&self, node: Node, role: Role) -> Option<Found<'a>> {
        self.found.get(&(role, node.id())).copied()
    }

    pub fn is(&self, node: Node, roles: &[Role]) -> bool {
        roles.iter().any(|&role| self.get(node, role).is_some())
    }

    pub fn text(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    /// The names of the functions and classes around a node, outermost first.
    pub fn home(&self, node: Node<'a>) -> Vec<&'a str> {
        let names = above(node).filter_map(|outer| self.get(outer, Role::Function)?.name);
        names.map(|name| self.text(name)).collect_vec().into_iter().rev().collect()
    }

    /// The function or closure that a `return` here would leave.
    pub fn owner(&self, node: Node<'a>) -> Option<Node<'a>> {
        above(node).find(|&outer| self.is(outer, &[Role::Function, Role::Closure]))
    }

    /// The source of a node without its layout and comments, and without the parts that `leave_out` picks.
    pub fn tokens(&self, node: Node<'a>, leave_out: impl Fn(Node) -> bool) -> Vec<&'a str> {
        self.spell(&leaves(node, leave_out))
    }

    pub fn spell(&self, leaves: &[Node]) -> Vec<&'a str> {
        self.significant(leaves).map(|leaf| self.text(leaf)).collect()
    }

    /// Leaves out what formatters add and remove: semicolons, and commas before a closing bracket.
    pub fn significant<'n>(&self, leaves: &[Node<'n>]) -> impl Iterator<Item = Node<'n>> {
        let closes = move |at: usize| leaves.get(at).is_some_and(|&next| matches!(self.text(next), ")" | "]" | "}"));
        let matters = move |&(at, leaf): &(usize, Node)| match self.text(leaf).trim() {
            "" | ";" => false,
            "," => !closes(at + 1),
            _ => true,
        };
        leaves.iter().copied().enumerate().filter(matters).map(|(_, leaf)| leaf)
    }

    pub fn words(&self, node: Node<'a>, leave_out: impl Fn(Node) -> bool) -> Vec<&'a str> {
        leaves(node, leave_out).into_iter().filter(|&leaf| is_word(leaf)).map(|word| self.text(word)).collect()
    }

    /// What a call calls, as `expect.toBe`.
    pub fn callee(&self, call: Node<'a>) -> String {
        self.words(call, |part| self.is(part, &[Role::Arguments]) || is_block(part)).join(".")
    }
}

/// The nodes around this one, innermost first.
pub fn above(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(node.parent(), Node::parent)
}

/// A string is one leaf, and a comment none.
pub fn leaves<'a>(node: Node<'a>, leave_out: impl Fn(Node) -> bool) -> Vec<Node<'a>> {
    let (mut leaves, mut pending) = (Vec::new(), vec![node]);
    while let Some(next) = pending.pop() {
        if next != node && (is_comment(next) || leave_out(next)) {
            continue;
        }
        if next.child_count() == 0 || next.kind().trim_end_matches("_literal").ends_with("string") {
            leaves.push(next);
        } else {
            pending.extend(next.children(&mut next.walk()).collect_vec().into_iter().rev());
        }
    }
    leaves
}

pub fn is_word(node: Node) -> bool {
    node.kind().contains("identifier")
}

pub fn is_comment(node: Node) -> bool {
    node.kind().contains("comment")
}

/// A run of statements.
pub fn is_block(node: Node) -> bool {
    matches!(node.kind(), "block" | "statement_block" | "statement_list" | "lambda_literal" | "class_body")
}

/// Compiled on first use, which takes a while for the larger grammars.
fn query(language: Language) -> &'static Query {
    static QUERIES: LazyLock<FxHashMap<Language, OnceLock<Query>>> =
        LazyLock::new(|| Language::iter().map(|language| (language, OnceLock::new())).collect());
    let source = match language {
        Language::CSharp => include_str!("queries/csharp.scm"),
        Language::Go => include_str!("queries/go.scm"),
        Language::Java => include_str!("queries/java.scm"),
        Language::JavaScript | Language::TypeScript | Language::Tsx => include_str!("queries/javascript.scm"),
        Language::Kotlin => include_str!("queries/kotlin.scm"),
        Language::Python => include_str!("queries/python.scm"),
        Language::Rust => include_str!("queries/rust.scm"),
    };
    QUERIES[&language].get_or_init(|| Query::new(&language.grammar(), source).expect("the query fits its grammar"))
}
