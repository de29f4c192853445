//! A file as its query sees it: declarations, imports and the names that each declaration mentions.

use std::ops::{Deref, Range};
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Language;
use super::language::Family;

/// What a declaration is. Where several patterns capture one node, the last role here wins.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    /// Belongs to one instance. Shown as set-up where it is mentioned.
    #[default]
    Field,
    /// Shared between tests. Shown as state where it is mentioned.
    Variable,
    /// Shown as state where it is mentioned, after all that can change.
    Constant,
    /// Shared and mutable. Shown as state wherever its class is used.
    Static,
    Function,
    /// Qualifies the names in it, but is not their parent.
    Namespace,
    /// A file, class, module or `describe` block.
    Scope,
    Test,
    /// Runs for the tests that ask for it.
    Fixture,
    /// Runs around every test of its scope.
    Setup,
}

#[derive(Debug, Default)]
pub struct Item {
    pub role: Role,
    /// With its annotations.
    pub range: Range<usize>,
    /// Where a class's header ends.
    pub body_start: Option<usize>,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    pub namespace: Arc<str>,
    pub names: Vec<String>,
    pub titles: Vec<String>,
    pub bases: Vec<String>,
    /// The fixtures that it asks for.
    pub uses: Vec<String>,
    /// The type of a method that is declared outside it.
    pub owner: Option<String>,
    pub parameters: usize,
}

#[derive(Debug, Default)]
pub struct Import {
    pub position: usize,
    /// A file or package, as the language spells it. Empty where `name` says it all.
    pub module: String,
    /// A path of names within the module.
    pub name: String,
    pub alias: Option<String>,
    /// Whether it brings in every name that its target holds.
    pub all: bool,
}

#[derive(Debug)]
pub struct Outline {
    pub path: String,
    pub language: Language,
    pub text: String,
    /// In source order. The first is the file itself.
    pub items: Vec<Item>,
    pub by_name: FxHashMap<String, Vec<usize>>,
    /// By the item that holds them.
    pub imports: FxHashMap<usize, Vec<Import>>,
    /// Every identifier, in source order.
    pub words: Vec<Range<usize>>,
}

impl Outline {
    pub fn root(&self) -> Decl<'_> {
        Decl { file: self, index: 0 }
    }

    pub fn decls(&self) -> impl Iterator<Item = Decl<'_>> {
        (0..self.items.len()).map(|index| Decl { file: self, index })
    }

    pub fn named<'r>(&'r self, name: &str) -> impl Iterator<Item = Decl<'r>> + use<'r> {
        self.by_name.get(name).into_iter().flatten().map(|&index| Decl { file: self, index })
    }
}

/// An item, with the file that it is in.
#[derive(Clone, Copy)]
pub struct Decl<'r> {
    pub file: &'r Outline,
    index: usize,
}

impl<'r> Decl<'r> {
    pub fn item(self) -> &'r Item {
        &self.file.items[self.index]
    }

    pub fn name(self) -> &'r str {
        self.item().names.first().map_or("", String::as_str)
    }

    pub fn path(self) -> &'r str {
        &self.file.path
    }

    pub fn family(self) -> Family {
        self.file.language.family()
    }

    pub fn is_file(self) -> bool {
        self.index == 0
    }

    pub fn parent(self) -> Option<Self> {
        self.item().parent.map(|index| Self { index, ..self })
    }

    /// Itself, then what encloses it, out to the file.
    pub fn outwards(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |inner| inner.parent())
    }

    /// What encloses it within the file, outermost first, then itself.
    pub fn nesting(self) -> Vec<Self> {
        let mut nesting = self.outwards().filter(|outer| !outer.is_file()).collect_vec();
        nesting.reverse();
        nesting
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.item().children.iter().map(move |&index| Self { index, ..self })
    }

    pub fn children_named(self, name: &str) -> impl Iterator<Item = Self> + use<'r> {
        self.file.named(name).filter(move |child| child.item().parent == Some(self.index))
    }

    pub fn descendants(self) -> impl Iterator<Item = Self> {
        let later = (self.index + 1..self.file.items.len()).map(move |index| Self { index, ..self });
        later.take_while(move |decl| decl.range.start < self.range.end)
    }

    pub fn imports(self) -> &'r [Import] {
        self.file.imports.get(&self.index).map_or(&[], Vec::as_slice)
    }

    pub fn line(self) -> usize {
        memchr::memchr_iter(b'\n', &self.file.text.as_bytes()[..self.range.start]).count() + 1
    }

    /// The parts of it that lie outside the tests in it.
    pub fn own_ranges(self) -> Vec<Range<usize>> {
        let (mut ranges, mut start) = (Vec::new(), self.range.start);
        for test in self.descendants().filter(|inner| inner.role == Role::Test) {
            if test.range.start >= start {
                ranges.push(start..test.range.start);
                start = test.range.end;
            }
        }
        ranges.push(start..self.range.end.max(start));
        ranges
    }

    /// The paths, such as `Clock.now`, in these parts of its file. One that follows an expression starts with `""`.
    pub fn mentions(self, ranges: &[Range<usize>]) -> Vec<Vec<&'r str>> {
        let Outline { text, words, .. } = self.file;
        let mut paths: Vec<Vec<&str>> = Vec::new();
        for range in ranges {
            let mut end = range.start;
            let first = words.partition_point(|word| word.start < range.start);
            for word in words[first..].iter().take_while(|word| word.end <= range.end) {
                let gap = text.get(end..word.start).unwrap_or_default().trim();
                let name = text.get(word.clone()).unwrap_or_default();
                match paths.last_mut() {
                    Some(path) if matches!(gap, "." | "::" | "?." | "!." | "!!.") => path.push(name),
                    _ if gap.ends_with('.') && !gap.ends_with("..") => paths.push(vec!["", name]),
                    _ => paths.push(vec![name]),
                }
                end = word.end;
            }
        }
        paths.into_iter().unique().collect()
    }
}

impl Deref for Decl<'_> {
    type Target = Item;

    fn deref(&self) -> &Item {
        self.item()
    }
}

impl PartialEq for Decl<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.item(), other.item())
    }
}

impl Eq for Decl<'_> {}

impl std::hash::Hash for Decl<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.item(), state);
    }
}

/// The names in `a.b.C`, `a::b`, `Outer$Inner` or `Outer+Inner`, without any arguments that follow them.
pub fn segments(path: &str) -> Vec<&str> {
    let path = path.split(['(', '<', '[', '`']).next().unwrap_or_default();
    path.split(['.', ':', '$', '+']).map(str::trim).filter(|name| !name.is_empty()).collect()
}
