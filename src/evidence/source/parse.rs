//! Runs a language's query over a file, and makes an outline of what it captures.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use strum::IntoEnumIterator;
use tree_sitter::{
    Node, ParseOptions, Parser, Query, QueryCursor, QueryCursorOptions, QueryMatch, StreamingIterator, Tree,
};

use super::outline::{Import, Item, Outline, Role};
use super::{Language, title};

/// Error recovery is quadratic on some text that is not code, so each file has a time limit.
const TIME_LIMIT: Duration = Duration::from_secs(10);

/// Syntax nested deeper than this is shown, but not looked into.
const MAX_DEPTH: u32 = 200;

/// Says when the time limit has passed, counted from now.
fn stopwatch() -> impl Fn() -> ControlFlow<()> {
    let started = Instant::now();
    move || if started.elapsed() < TIME_LIMIT { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
}

/// `None` when parsing takes too long.
pub fn syntax_tree(language: Language, text: &str) -> Option<Tree> {
    let (mut parser, in_time) = (Parser::new(), stopwatch());
    parser.set_language(&language.grammar()).ok()?;
    let mut parse = |text: &str| {
        parser.parse_with_options(
            &mut |offset, _| text.as_bytes().get(offset..).unwrap_or_default(),
            None,
            Some(ParseOptions::new().progress_callback(&mut |_| in_time())),
        )
    };
    let tree = parse(text)?;
    let second_try = tree.root_node().has_error().then(|| parse(&language.respelled(text)?)).flatten();
    Some(second_try.filter(|tree| !tree.root_node().has_error()).unwrap_or(tree))
}

pub fn outline(path: &str, language: Language, text: String) -> Option<Outline> {
    let (query, in_time) = (query(language), stopwatch());
    let tree = syntax_tree(language, &text)?;

    let mut captured = Captured::default();
    let mut cursor = QueryCursor::new();
    cursor.set_max_start_depth(Some(MAX_DEPTH));
    let mut progress = |_: &_| in_time();
    let options = QueryCursorOptions::new().progress_callback(&mut progress);
    cursor
        .matches_with_options(query, tree.root_node(), text.as_bytes(), options)
        .for_each(|found| captured.add(query, found, &text));
    // Half an outline could take another test for a helper.
    in_time().is_continue().then(|| captured.into_outline(path, language, text))
}

/// Compiled on first use, which takes a while for the larger grammars.
fn query(language: Language) -> &'static Query {
    static QUERIES: LazyLock<FxHashMap<Language, OnceLock<Query>>> =
        LazyLock::new(|| Language::iter().map(|language| (language, OnceLock::new())).collect());
    QUERIES[&language]
        .get_or_init(|| Query::new(&language.grammar(), language.query()).expect("the query fits its grammar"))
}

#[derive(Default)]
struct Captured {
    package: String,
    /// By node, since several patterns may describe one.
    items: FxHashMap<usize, Item>,
    /// By their end: the start of each annotation that stands before its item, and the role that it gives it.
    leads: BTreeMap<usize, (usize, Role)>,
    imports: Vec<Import>,
    words: Vec<Range<usize>>,
}

impl Captured {
    fn add(&mut self, query: &Query, found: &QueryMatch, text: &str) {
        let captures = || found.captures().iter().map(|c| (query.capture_names()[c.index as usize], c.node));
        let mut import = None;
        for (capture, node) in captures() {
            match capture.split_once('.').unwrap_or((capture, "")) {
                ("word", _) => self.words.push(node.byte_range()),
                ("package", _) => self.package = value(node, text),
                ("lead", role) => {
                    let lead = self.leads.entry(node.end_byte()).or_insert((node.start_byte(), Role::default()));
                    lead.1 = lead.1.max(role.parse().unwrap_or_default());
                }
                ("import", part) => {
                    let import = import.get_or_insert(Import { position: node.start_byte(), ..Import::default() });
                    match part {
                        "module" => import.module = value(node, text),
                        "name" => import.name = [import.name.as_str(), &value(node, text)].join("."),
                        "alias" => import.alias = Some(value(node, text)),
                        _ => import.all = true,
                    }
                }
                _ => {}
            }
        }
        self.imports.extend(import);

        let Some((role, node)) = captures().find_map(|(name, node)| Some((name.parse::<Role>().ok()?, node))) else {
            return;
        };
        let item = self.items.entry(node.id()).or_insert_with(|| Item { range: node.byte_range(), ..Item::default() });
        item.role = item.role.max(role);
        let settings = query.property_settings(found.pattern_index).iter();
        item.titles
            .extend(settings.filter(|set| &*set.key == "title").filter_map(|set| set.value.clone().map(Into::into)));
        for (capture, node) in captures() {
            match capture {
                "name" => item.names.insert(0, value(node, text)),
                "alias" => item.names.push(value(node, text)),
                "title" => item.titles.push(title_in(node, text)),
                "base" => item.bases.push(value(node, text)),
                "uses" => item.uses.push(value(node, text)),
                "owner" => item.owner = Some(value(node, text)),
                "body" => item.body_start = Some(node.start_byte()),
                "parameter" => item.parameters += 1,
                _ => {}
            }
        }
    }

    fn into_outline(mut self, path: &str, language: Language, text: String) -> Outline {
        let mut found = std::mem::take(&mut self.items).into_values().collect_vec();
        for item in &mut found {
            self.attach_leads(item, &text);
        }
        found.sort_by_key(|item| (item.range.start, Reverse(item.range.end), Reverse(item.role)));
        let file = Item { role: Role::Scope, range: 0..text.len(), namespace: self.package.into(), ..Item::default() };
        let items = nest(file, found);

        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for (index, item) in items.iter().enumerate() {
            for name in item.names.iter().unique() {
                by_name.entry(name.clone()).or_default().push(index);
            }
        }
        let mut imports = FxHashMap::<_, Vec<_>>::default();
        for import in self.imports {
            let latest = items.partition_point(|item| item.range.start <= import.position).saturating_sub(1);
            let mut outwards = std::iter::successors(Some(latest), |&index| items[index].parent);
            let holder = outwards
                .find(|&index| items[index].role > Role::Static && items[index].range.contains(&import.position));
            imports.entry(holder.unwrap_or_default()).or_default().push(import);
        }
        self.words.sort_by_key(|word| word.start);
        Outline { path: path.to_owned(), language, text, items, by_name, imports, words: self.words }
    }

    fn attach_leads(&self, item: &mut Item, text: &str) {
        for (&end, &(start, role)) in self.leads.range(..=item.range.start).rev() {
            if !text.get(end..item.range.start).is_some_and(|gap| gap.trim_start().is_empty()) {
                break;
            }
            item.range.start = start;
            item.role = item.role.max(role);
        }
    }
}

/// Gives each item, taken in source order, its parent and its namespace.
fn nest(file: Item, found: Vec<Item>) -> Vec<Item> {
    struct Open {
        end: usize,
        parent: usize,
        namespace: Arc<str>,
    }
    let mut open = vec![Open { end: usize::MAX, parent: 0, namespace: file.namespace.clone() }];
    let mut items = vec![file];
    for item in found {
        while open.pop_if(|outer| outer.end <= item.range.start).is_some() {}
        let Some(Open { parent, namespace, .. }) = open.last() else { break };
        let (end, parent, namespace) = (item.range.end, *parent, namespace.clone());
        if item.role == Role::Namespace {
            let namespace = [&*namespace, &item.names.concat()].join(".").trim_start_matches('.').into();
            open.push(Open { end, parent, namespace });
        } else {
            let index = items.len();
            open.push(Open { end, parent: index, namespace: namespace.clone() });
            items[parent].children.push(index);
            items.push(Item { parent: Some(parent), namespace, ..item });
        }
    }
    items
}

/// A name or a string, without its quotes.
fn value(node: Node, text: &str) -> String {
    text.get(node.byte_range()).unwrap_or_default().trim_matches(['"', '\'', '`']).to_owned()
}

/// The template that `"adds " + n` spells.
fn title_in(node: Node, text: &str) -> String {
    let sums = std::iter::successors(Some(node), |sum| sum.child_by_field_name("left"));
    let terms = sums.map(|sum| sum.child_by_field_name("right").unwrap_or(sum)).collect_vec();
    terms.into_iter().rev().map(|term| string_in(term, text)).collect()
}

/// What a string says. Any other expression could say anything.
fn string_in(node: Node, text: &str) -> String {
    let mut written = text.get(node.byte_range()).unwrap_or_default().chars();
    let quoted = matches!((written.next(), written.next_back()), (Some(open @ ('"' | '\'' | '`')), Some(close)) if open == close);
    if !quoted || !node.kind().contains("string") {
        return title::ANY.to_owned();
    }
    let mut title = String::new();
    while let Some(letter) = written.next() {
        match (letter == '\\').then(|| written.next()).flatten() {
            None => title.push(letter),
            Some('n' | 'r' | 't') => title.push(' '),
            Some(escaped) => title.push(escaped),
        }
    }
    title
}
