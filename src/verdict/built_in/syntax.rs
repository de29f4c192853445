//! Signs in a test's source. Node kinds are matched by the words that all the grammars share, and a fragment that
//! does not parse as a whole still has its tokens.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use tree_sitter::{Node, Parser};

use super::rules::{IN_CODE, Line, Shape, SignMatch, Strength};
use super::tokens::spell;
use crate::evidence::Evidence;
use crate::evidence::source::Language;

/// Four times the longest body in a bundle; golden cases may come from anywhere.
const MAX_SOURCE_LEN: usize = 12_000;
/// The first word of a method that changes its receiver.
const MUTATORS: [&str; 19] = [
    "add",
    "append",
    "clear",
    "delete",
    "extend",
    "fetch",
    "increment",
    "insert",
    "lock",
    "pop",
    "push",
    "put",
    "register",
    "remove",
    "reset",
    "save",
    "set",
    "store",
    "update",
];
const PORT_WORDS: [&str; 6] = [" port ", " listen ", " bind ", " socket ", " listener ", " server "];
const LOCAL_HOSTS: [&str; 6] = ["localhost", "127.0.0.1", "0.0.0.0", "[::1]", "example.", ".test"];

/// `missed_something` is whether the test failed for want of something, rather than on a wrong value.
pub fn signs(evidence: &Evidence, missed_something: bool) -> Vec<SignMatch> {
    let Ok(language) = evidence.language.trim().parse::<Language>() else { return Vec::new() };
    // A JavaScript test may reach TypeScript state, and this grammar reads both.
    let language = if language == Language::JavaScript { Language::Tsx } else { language };
    let read = |text| Fragment::parse(text, language);
    let Some(body) = read(&evidence.code) else { return Vec::new() };
    let mut shapes = Vec::from_iter(read(&evidence.state).and_then(|state| body.use_of(&state)));
    if missed_something && let Some((shape, _)) = shapes.first_mut() {
        *shape = Shape::MissesSharedState;
    }
    // Elsewhere a lower-case receiver is as likely a module as a field.
    let has_fields = matches!(language, Language::Java | Language::Kotlin | Language::CSharp);
    if has_fields && evidence.fixture.is_empty() && evidence.state.is_empty() {
        shapes.extend(body.outside_object());
    }
    let mut matches = body.signs(shapes);
    for mut matched in read(&evidence.fixture).map(|fixture| fixture.signs(Vec::new())).unwrap_or_default() {
        // Set-up serves every test of its class, so it says less about the one that failed.
        matched.strength = if matched.strength >= Strength::Strong { Strength::Fair } else { Strength::Weak };
        if !matches.iter().any(|known| std::ptr::eq(known.sign, matched.sign)) {
            matches.push(matched);
        }
    }
    matches
}

/// A name or a literal, and the line it is on.
#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    line: &'a str,
}

#[derive(Default)]
struct Fragment<'a> {
    text: &'a str,
    /// The text with its comments and strings blanked out.
    bare: String,
    declared: FxHashSet<&'a str>,
    names: Vec<Token<'a>>,
    /// Names that a member is taken from.
    receivers: Vec<Token<'a>>,
    /// Names that are assigned to, or changed by a method.
    written: Vec<Token<'a>>,
    strings: Vec<Token<'a>>,
    numbers: Vec<Token<'a>>,
}

impl<'a> Fragment<'a> {
    fn parse(text: &'a str, language: Language) -> Option<Self> {
        if text.trim().is_empty() {
            return None;
        }
        let text = &text[..text.floor_char_boundary(MAX_SOURCE_LEN)];
        let mut parser = Parser::new();
        parser.set_language(&language.grammar()).ok()?;
        let lines = text.split('\n').collect_vec();
        let bare =
            lines.iter().map(|&line| if is_place(line) { " ".repeat(line.len()) } else { line.into() }).join("\n");
        let tree = parser.parse(&bare, None)?;
        let mut fragment = Self { text, bare, ..Self::default() };
        let mut pending = vec![tree.root_node()];
        while let Some(node) = pending.pop() {
            let token = |node: Node| {
                Some(Token { text: text.get(node.byte_range())?, line: lines.get(node.start_position().row)? })
            };
            let kind = node.kind();
            if kind.contains("comment") {
                fragment.blank(node.byte_range());
            } else if matches!(kind, "string" | "template_string") || kind.ends_with("string_literal") {
                fragment.blank(node.byte_range());
                fragment.strings.extend(token(node));
            } else if kind.contains("int") && kind.ends_with("literal") || matches!(kind, "integer" | "number") {
                fragment.numbers.extend(token(node));
            } else if kind.ends_with("identifier") && node.child_count() == 0 {
                fragment.note_name(node, token(node)?);
            } else {
                let children = node.named_children(&mut node.walk()).collect_vec();
                pending.extend(children.into_iter().rev());
            }
        }
        Some(fragment)
    }

    fn blank(&mut self, range: Range<usize>) {
        let Some(text) = self.text.get(range.clone()) else { return };
        let blanks: String = text.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
        self.bare.replace_range(range, &blanks);
    }

    fn note_name(&mut self, node: Node, name: Token<'a>) {
        self.names.push(name);
        let Some(parent) = node.parent() else { return };
        let is_field = |field| parent.children_by_field_name(field, &mut parent.walk()).any(|child| child == node);
        let declares =
            ["declarat", "param", "_spec", "_item", "for_", "lambda"].iter().any(|k| parent.kind().contains(k));
        let is_value = ["type", "value", "right", "body"].into_iter().any(is_field);
        let binds = matches!(parent.kind(), "assignment" | "expression_list" | "pattern_list") && !is_value;
        if declares && !is_value || binds {
            self.declared.insert(name.text);
        }

        let after = self.text.get(node.end_byte()..).unwrap_or_default().trim_start();
        let method = after.strip_prefix('.').map(|rest| rest.split(|c: char| !c.is_alphanumeric()).next());
        let mutates = method.flatten().is_some_and(|method| MUTATORS.contains(&first_word(&spell(method))));
        if method.is_some() && !self.text[..node.start_byte()].trim_end().ends_with('.') {
            self.receivers.push(name);
        }
        if mutates || is_assigned(node) {
            self.written.push(name);
        }
    }

    fn use_of(&self, state: &Self) -> Option<(Shape, &'a str)> {
        let first_shared = |shape, names: &[Token<'a>]| {
            names.iter().find(|name| state.declared.contains(name.text)).map(|name| (shape, name.line))
        };
        first_shared(Shape::WritesSharedState, &self.written)
            .or_else(|| first_shared(Shape::ReadsSharedState, &self.names))
            .or_else(|| first_shared(Shape::ReachesSharedState, &state.names))
    }

    fn outside_object(&self) -> Option<(Shape, &'a str)> {
        let is_field = |name: &str| {
            !self.declared.contains(name) && !name.starts_with(char::is_uppercase) && !matches!(name, "log" | "logger")
        };
        self.receivers.iter().find(|name| is_field(name.text)).map(|name| (Shape::UsesOutsideObject, name.line))
    }

    fn signs(&self, mut shapes: Vec<(Shape, &'a str)>) -> Vec<SignMatch> {
        let is_port = |text: &str| text.parse::<u16>().is_ok_and(|port| port > 1024 && port % 500 != 0 || port == 8000);
        let on_port_line = |token: &Token| PORT_WORDS.iter().any(|word| spell(token.line).contains(word));
        let ports = self.numbers.iter().filter(|number| is_port(number.text) && on_port_line(number));
        shapes.extend(ports.map(|number| (Shape::FixedPort, number.line)));
        for string in &self.strings {
            let text = string.text.trim_matches(['"', '\'', '`', '@']);
            let shape = if text.rsplit_once(':').is_some_and(|(_, port)| is_port(port)) && on_port_line(string) {
                Shape::FixedPort
            } else if text.starts_with("/tmp/") {
                Shape::FixedPath
            } else if text.starts_with("http") && text.contains("://") && !LOCAL_HOSTS.iter().any(|h| text.contains(h))
            {
                Shape::RemoteUrl
            } else if text.starts_with(['{', '[']) && text.contains(',') {
                Shape::ComparedDocument
            } else {
                continue;
            };
            shapes.push((shape, string.line));
        }
        let lines = self.bare.split('\n').zip(self.text.split('\n')).map(|(searched, quote)| Line { searched, quote });
        IN_CODE.find(lines, &shapes)
    }
}

/// Whether the line is the `path:line` that heads a piece of source in a bundle.
fn is_place(line: &str) -> bool {
    line.rsplit_once(':').is_some_and(|(path, number)| {
        path.contains('.') && !path.contains([' ', '\t', '(']) && number.parse::<u32>().is_ok()
    })
}

fn first_word(spelled: &str) -> &str {
    spelled.split_whitespace().next().unwrap_or_default()
}

/// Whether the name is in the target of an assignment or an increment, as in `a = 1`, `a.b[0] += 1` or `a++`.
fn is_assigned(name: Node) -> bool {
    const WRITES: [&str; 5] = ["assignment", "update_expression", "postfix", "inc_statement", "dec_statement"];
    const DEEPEST_TARGET: usize = 4;
    std::iter::successors(Some(name), Node::parent).take(DEEPEST_TARGET).any(|node| {
        node.parent().is_some_and(|parent| {
            WRITES.iter().any(|kind| parent.kind().contains(kind)) && parent.named_child(0) == Some(node)
        })
    })
}
