//! Small ways to break a function or a variable, from its syntax tree. Pure.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use tree_sitter::Node;

use crate::evidence::source::{Language, ProductCode, syntax_tree};
use crate::text::pattern;

/// Broken code is run on the user's machine, so code that could do harm there is left as it is.
static DANGEROUS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) rmtree | \brm(?:_?rf|dir|sync)?\b | remove_?(?:all|dir|file) | \bos\.(?:remove|rename|system) | unlink | chmod
        | (?:files?|directory|fileutils)\.(?:delete|move) | \.delete(?:Recursively)?\(\) | kill | subprocess | popen | \bexec(?:sync)?\b | spawnsync
        | process(?:builder|\.start) | command::new | \b(?:drop\s+(?:table|database)|delete\s+from|truncate)\b",
    )
});

#[rustfmt::skip]
const OPERATORS: [(&str, &str); 18] = [
    ("==", "!="), ("!=", "=="), ("===", "!=="), ("!==", "==="), ("<", ">="), (">", "<="), ("<=", ">"), (">=", "<"),
    ("+", "-"), ("-", "+"), ("*", "+"), ("/", "*"), ("&&", "||"), ("||", "&&"), ("and", "or"), ("or", "and"),
    ("+=", "-="), ("-=", "+="),
];
const OPPOSITES: [(&str, &str); 4] = [("true", "false"), ("false", "true"), ("True", "False"), ("False", "True")];
#[rustfmt::skip]
const FILLED: [(&str, &str); 9] = [
    ("[]", "[0]"), ("{}", "{0: 0}"), ("set()", "{0}"), ("list()", "[0]"), ("dict()", "{0: 0}"),
    ("new Set()", "new Set([0])"), ("new Map()", "new Map([[0, 0]])"),
    ("new ArrayList<>()", "new ArrayList<>(java.util.Collections.singleton(null))"),
    ("new HashMap<>()", "new HashMap<>(java.util.Collections.singletonMap(null, null))"),
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Breakage {
    /// In the file's text.
    pub bytes: Range<usize>,
    pub was: String,
    pub becomes: String,
}

impl Breakage {
    fn of(node: Node, text: &str, becomes: impl Into<String>) -> Self {
        Self { bytes: node.byte_range(), was: text[node.byte_range()].into(), becomes: becomes.into() }
    }
}

/// Those that give wrong results, with the kinds in turn. `text` is the whole file's.
pub fn breakages(code: &ProductCode, text: &str) -> Vec<Breakage> {
    let Some(tree) = syntax_tree(code.language, text).filter(|_| !DANGEROUS.is_match(&code.text)) else {
        return Vec::new();
    };
    let nodes = nodes(tree.root_node(), code);
    let kinds = [wrong_result, without_statement, wrong_operator, wrong_literal].into_iter().map(|kind| {
        let found = nodes.iter().filter_map(move |&node| kind(node, text, code.language));
        found.enumerate()
    });
    kinds.flatten().sorted_by_key(|(turn, _)| *turn).map(|(_, breakage)| breakage).collect()
}

/// Has a function throw as soon as it is called.
pub fn throwing(code: &ProductCode, text: &str) -> Option<Breakage> {
    let statement = match code.language {
        Language::Python => "raise RuntimeError",
        Language::Go => "panic(0);",
        Language::Rust => "if true { panic!() }",
        Language::Kotlin => "if (true) throw Error();",
        Language::CSharp => "if (true) throw new System.Exception();",
        Language::Java | Language::JavaScript | Language::TypeScript | Language::Tsx => "if (true) throw new Error();",
    };
    starting_with(code, text, statement)
}

/// Has a function that returns nothing do nothing.
pub fn idle(code: &ProductCode, text: &str) -> Option<Breakage> {
    let statement = match code.language {
        Language::Python => "return",
        Language::Go | Language::Rust => "if true { return };",
        _ => "if (true) return;",
    };
    starting_with(code, text, statement)
}

fn starting_with(code: &ProductCode, text: &str, statement: &str) -> Option<Breakage> {
    let tree = syntax_tree(code.language, text).filter(|_| !code.is_state)?;
    let first = nodes(tree.root_node(), code).into_iter().find(|&node| is_statement(node))?;
    let indent = text[..first.start_byte()].rsplit('\n').next().filter(|it| it.trim().is_empty());
    let gap = indent.map_or(if code.language == Language::Python { "; " } else { " " }.into(), |it| format!("\n{it}"));
    Some(Breakage {
        bytes: first.start_byte()..first.start_byte(),
        was: String::new(),
        becomes: format!("{statement}{gap}"),
    })
}

/// In source order, without what says nothing of behaviour.
fn nodes<'a>(root: Node<'a>, code: &ProductCode) -> Vec<Node<'a>> {
    const SKIPPED: [&str; 9] =
        ["comment", "annotation", "decorator", "attribute_list", "parameter", "import", "raise", "throw", "type_"];
    let (mut nodes, mut pending) = (Vec::new(), vec![root]);
    while let Some(node) = pending.pop() {
        let overlaps = node.start_byte() < code.bytes.end && code.bytes.start < node.end_byte();
        let is_inside = code.bytes.start <= node.start_byte() && node.end_byte() <= code.bytes.end;
        if overlaps && !(is_inside && SKIPPED.iter().any(|kind| node.kind().contains(kind))) {
            nodes.extend(is_inside.then_some(node));
            pending.extend(node.children(&mut node.walk()).collect_vec().into_iter().rev());
        }
    }
    nodes
}

fn is_statement(node: Node) -> bool {
    let is_block = |kind| matches!(kind, "block" | "statement_block" | "statement_list" | "constructor_body");
    node.is_named() && !is_block(node.kind()) && node.parent().is_some_and(|parent| is_block(parent.kind()))
}

fn is_string(node: Node) -> bool {
    node.is_named() && node.kind().trim_end_matches("_literal").ends_with("string")
}

fn wrong_result(node: Node, text: &str, language: Language) -> Option<Breakage> {
    static TYPES: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
        [
            ("(?i)^string$", r#" + "x""#),
            ("(?i)^bool(?:ean)?$", " == false"),
            (r"(?i)^(?:u?int(?:eger)?|long|double|float|decimal|[iuf]\d+|usize)\d*$", " + 1"),
        ]
        .map(|(names, ending)| (pattern(names), ending))
    });
    let parent = node.parent()?;
    let is_last = is_statement(node) && node.next_named_sibling().is_none() && node.kind().ends_with("_expression");
    let is_result = match parent.kind() {
        "return_statement" | "return_expression" | "arrow_expression_clause" => node.is_named(),
        "arrow_function" => parent.child_by_field_name("body") == Some(node) && node.kind() != "statement_block",
        _ => language == Language::Rust && is_last,
    };
    let value = text.get(node.byte_range()).filter(|value| is_result && !matches!(*value, "None" | "null" | "nil"))?;
    let declared = std::iter::successors(Some(parent), Node::parent).find_map(|above| {
        above.child_by_field_name("parameters")?;
        ["type", "returns", "result", "return_type"].iter().find_map(|field| above.child_by_field_name(field))
    });
    let ending = declared.and_then(|name| TYPES.iter().find(|(names, _)| names.is_match(&text[name.byte_range()])));
    let becomes = match (language, ending) {
        (Language::Python, _) => "None".into(),
        (_, Some((_, ending))) => format!("({value}){ending}"),
        (Language::Go | Language::Rust | Language::Kotlin, None) => return None,
        (Language::TypeScript | Language::Tsx, None) => "null as never".into(),
        _ => "null".into(),
    };
    Some(Breakage::of(node, text, becomes))
}

fn without_statement(node: Node, text: &str, language: Language) -> Option<Breakage> {
    let acts = ["expression_statement", "assignment", "inc_statement", "call_expression"]
        .iter()
        .any(|it| node.kind().starts_with(it));
    let is_docstring = node.named_child(0).is_some_and(is_string);
    let nothing = if language == Language::Python { "pass" } else { "" };
    (is_statement(node) && acts && !is_docstring).then(|| Breakage::of(node, text, nothing))
}

fn wrong_operator(node: Node, text: &str, _: Language) -> Option<Breakage> {
    let is_between = !node.is_named() && node.prev_named_sibling().is_some() && node.next_named_sibling().is_some();
    let (_, other) = OPERATORS.iter().find(|(operator, _)| is_between && node.kind() == *operator)?;
    Some(Breakage::of(node, text, *other))
}

fn wrong_literal(node: Node, text: &str, _: Language) -> Option<Breakage> {
    let literal = text.get(node.byte_range()).filter(|_| node.is_named())?;
    let is_statement_alone = node.parent().is_some_and(|parent| parent.kind() == "expression_statement");
    let is_in_string = node.parent().is_some_and(is_string);
    let listed = OPPOSITES.iter().chain(&FILLED).find(|(was, _)| *was == literal && !node.kind().contains("block"));
    let becomes = match (listed, literal.parse::<u32>()) {
        _ if is_statement_alone || is_in_string => return None,
        (Some((_, other)), _) => (*other).into(),
        (_, Ok(number)) => number.checked_add(1)?.to_string(),
        // Never shorter, so that a path cannot come to mean the folder above it.
        _ if is_string(node) => {
            let (inside, quotes) = literal.split_at(literal.trim_end_matches(['"', '\'', '`']).len().max(1));
            format!("{inside}x{quotes}")
        }
        _ => return None,
    };
    Some(Breakage::of(node, text, becomes))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn whole(language: Language, text: &str) -> ProductCode {
        let (path, name, lines) = (String::new(), String::new(), 1..2);
        ProductCode {
            language,
            path,
            name,
            is_state: false,
            distance: 1,
            bytes: 0..text.len(),
            lines,
            text: text.into(),
        }
    }

    #[test]
    fn each_language_is_broken_in_ways_that_still_parse() {
        for (language, text, expected) in [
            (Language::Python, "def f(a):\n    'doc'\n    log(a)\n    return a + 1\n", "None|pass|-|2"),
            (Language::JavaScript, "function f(a) { a.push('p'); return a.length > 0; }", "null||<=|'px'|1"),
            (Language::TypeScript, "const f = (a: number[]) => a.length * 2;", "null as never|+|3"),
            (Language::Java, "class A { int f(int a) { n += a; return n; } }", "(n) + 1||-="),
            (Language::CSharp, "class A { bool F() { Add(); return true; } }", "(true) == false||false"),
            (Language::Go, "package a\nfunc F() string {\n\tn++\n\treturn name\n}\n", "(name) + \"x\"|"),
            (Language::Rust, "fn f(a: u32) -> u32 { add(a); a - 1 }", "(a - 1) + 1||+|2"),
            (Language::Kotlin, "fun f(a: Int): Int {\n    add(a)\n    return a - 1\n}\n", "|+|2"),
        ] {
            let code = whole(language, text);
            let found = breakages(&code, text);
            assert_eq!(found.iter().map(|it| &it.becomes).join("|"), expected, "{language}");
            for Breakage { bytes, becomes, .. } in
                found.into_iter().chain(throwing(&code, text)).chain(idle(&code, text))
            {
                let broken = [&text[..bytes.start], &becomes, &text[bytes.end..]].concat();
                assert!(!syntax_tree(language, &broken).unwrap().root_node().has_error(), "{broken}");
            }
        }
    }

    #[test]
    fn code_that_deletes_files_is_left_alone() {
        let text = "def clean(folder):\n    if folder != '/':\n        shutil.rmtree(folder)\n";
        assert_eq!(breakages(&whole(Language::Python, text), text), []);
    }
}
