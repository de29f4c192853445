//! What a name refers to. There is no type checker here: a name that scopes and imports do not explain is left alone.

use std::cell::{Cell, RefCell};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::files::{Files, SourceFile};
use super::language::Family;
use super::outline::{Decl, Import, Role, segments};

/// Imports and base classes can form cycles, so one test's look-ups are bounded in depth and in number.
const MAX_DEPTH: usize = 40;
const MAX_STEPS: usize = 200_000;
const MAX_LINEAGE: usize = 32;

/// Resolves names for one test.
pub struct Resolver<'r> {
    pub files: &'r Files,
    depth: Cell<usize>,
    steps: Cell<usize>,
    lineages: RefCell<FxHashMap<Decl<'r>, Vec<Decl<'r>>>>,
    searching: RefCell<Vec<Decl<'r>>>,
    /// The targets of each import, by its holder and its place there.
    imported: RefCell<FxHashMap<(Decl<'r>, usize), Vec<Decl<'r>>>>,
}

impl<'r> Resolver<'r> {
    pub fn new(files: &'r Files) -> Self {
        Self {
            files,
            depth: Cell::new(0),
            steps: Cell::new(0),
            lineages: RefCell::default(),
            searching: RefCell::default(),
            imported: RefCell::default(),
        }
    }

    pub fn root(&self, file: &'r SourceFile) -> Option<Decl<'r>> {
        Some(self.files.outline(file)?.root())
    }

    /// A scope, its other parts and its base classes, nearest first.
    pub fn lineage(&self, scope: Decl<'r>) -> Vec<Decl<'r>> {
        if let Some(known) = self.lineages.borrow().get(&scope) {
            return known.clone();
        }
        self.lineages.borrow_mut().insert(scope, vec![scope]);
        let parts = std::iter::once(scope).chain(self.other_parts(scope)).collect_vec();
        let mut lineage = parts.clone();
        for part in parts {
            for base in &part.item().bases {
                let found = self.resolve(part.parent().unwrap_or(part), &segments(base));
                let classes = found.into_iter().filter(|base| base.role == Role::Scope && !base.is_file());
                lineage.extend(classes.flat_map(|base| self.bounded(|| self.lineage(base))));
            }
        }
        let lineage = lineage.into_iter().unique().take(MAX_LINEAGE).collect_vec();
        self.lineages.borrow_mut().insert(scope, lineage.clone());
        lineage
    }

    /// What `path` means where `from` stands. A path into a variable or a function means that variable or function.
    pub fn resolve(&self, from: Decl<'r>, path: &[&str]) -> Vec<Decl<'r>> {
        let Some((first, rest)) = path.split_first() else { return Vec::new() };
        self.bounded(|| {
            let head = from.outwards().map(|scope| self.member(scope, first)).find(|found| !found.is_empty());
            let head = head.unwrap_or_else(|| self.implicit(from, first));
            if head.is_empty() { self.fully_qualified(from, path) } else { self.descend(head, rest) }
        })
    }

    pub fn descend(&self, start: Vec<Decl<'r>>, path: &[&str]) -> Vec<Decl<'r>> {
        path.iter().fold(start, |found, name| {
            let inside = |decl: Decl<'r>| if decl.role == Role::Scope { self.export(decl, name) } else { vec![decl] };
            found.into_iter().flat_map(inside).unique().collect()
        })
    }

    /// What a scope declares, inherits or imports under `name`.
    pub fn member(&self, scope: Decl<'r>, name: &str) -> Vec<Decl<'r>> {
        self.bounded(|| {
            let declared = |holder: Decl<'r>| holder.children_named(name).filter(|decl| decl.owner.is_none());
            let lineage = self.lineage(scope).into_iter();
            let found = lineage.map(|holder| declared(holder).collect_vec()).find(|found| !found.is_empty());
            found.unwrap_or_else(|| self.imported_as(scope, name))
        })
    }

    fn imported_as(&self, scope: Decl<'r>, name: &str) -> Vec<Decl<'r>> {
        let imports = || scope.imports().iter().enumerate();
        if let Some((place, _)) = imports().find(|(_, import)| !import.all && binding(scope, import) == name) {
            return self.targets(scope, place);
        }
        let wholly_imported =
            imports().filter(|(_, import)| import.all).flat_map(|(place, _)| self.targets(scope, place));
        // A cycle of such imports ends at the module that is being searched.
        self.without_imports_of(scope, || {
            wholly_imported.map(|module| self.member(module, name)).find(|found| !found.is_empty()).unwrap_or_default()
        })
    }

    fn without_imports_of(&self, scope: Decl<'r>, search: impl FnOnce() -> Vec<Decl<'r>>) -> Vec<Decl<'r>> {
        if self.searching.borrow().contains(&scope) {
            return Vec::new();
        }
        self.searching.borrow_mut().push(scope);
        let found = search();
        self.searching.borrow_mut().pop();
        found
    }

    /// What the import at `place` in `scope` refers to.
    pub fn targets(&self, scope: Decl<'r>, place: usize) -> Vec<Decl<'r>> {
        if let Some(known) = self.imported.borrow().get(&(scope, place)) {
            return known.clone();
        }
        self.imported.borrow_mut().insert((scope, place), Vec::new());
        let targets = self.bounded(|| self.follow(scope, &scope.imports()[place]));
        self.imported.borrow_mut().insert((scope, place), targets.clone());
        targets
    }

    fn bounded(&self, step: impl FnOnce() -> Vec<Decl<'r>>) -> Vec<Decl<'r>> {
        if self.depth.get() >= MAX_DEPTH || self.steps.get() >= MAX_STEPS {
            return Vec::new();
        }
        self.steps.update(|steps| steps + 1);
        self.depth.update(|depth| depth + 1);
        let found = step();
        self.depth.update(|depth| depth - 1);
        found
    }
}

/// The name that an import goes by.
fn binding<'a>(scope: Decl, import: &'a Import) -> &'a str {
    let last = |path: &'a str| path.rsplit(['.', ':', '/']).next().unwrap_or_default();
    match &import.alias {
        Some(alias) => alias,
        None if !import.name.is_empty() => last(&import.name),
        None if scope.family() == Family::Go => last(&import.module),
        None => &import.module,
    }
}
