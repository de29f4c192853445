//! Collects what runs around a test, and the state that it can reach.

use std::collections::VecDeque;
use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::TestSource;
use super::language::Family;
use super::locate::Found;
use super::modules::is_test_code;
use super::outline::{Decl, Role, segments};
use super::product::{ProductCode, is_function};
use super::resolve::Resolver;

/// How many calls away from the test or its set-up a declaration may be.
const MAX_HOPS: usize = 3;

/// Far more than fits in the evidence.
const MAX_DECLARATIONS: usize = 200;

pub fn gather<'r>(resolver: &Resolver<'r>, found: Found<'r>, shows_product: bool) -> TestSource {
    let Found { test, home } = found;
    // .NET's runners do not set up the class around a nested one.
    let applies = |scope: &Decl| *scope == home || scope.family() != Family::DotNet;
    let enclosing =
        home.outwards().chain(test.outwards().skip(1)).filter(applies).flat_map(|scope| resolver.lineage(scope));
    let scopes = enclosing.chain(resolver.ambient(test)).unique().collect();
    let mut walk = Walk {
        resolver,
        found,
        scopes,
        seen: FxHashSet::from_iter([test]),
        pending: VecDeque::from([(test, 0)]),
        fixtures: Vec::new(),
        headers: Vec::new(),
        state: Vec::new(),
        product: Vec::new(),
    };
    walk.run();
    walk.state.retain(|&decl| shows_product || is_test_code(decl));
    let body = if test.role == Role::Scope { header(test) } else { test.range.clone() };
    TestSource {
        language: test.file.language,
        path: test.path().to_owned(),
        line: test.line(),
        body: excerpt(test, &[body]),
        fixtures: snippets(&walk.fixtures),
        state: snippets(&walk.state),
        product: walk.product.into_iter().map(|(decl, hops)| ProductCode::of(decl, hops)).collect(),
    }
}

/// A breadth-first walk from the test, so that what is nearest comes first.
struct Walk<'a, 'r> {
    resolver: &'a Resolver<'r>,
    found: Found<'r>,
    /// Every scope whose set-up applies, nearest first.
    scopes: Vec<Decl<'r>>,
    seen: FxHashSet<Decl<'r>>,
    /// The declarations whose mentions are still to be followed, and how many hops away each is.
    pending: VecDeque<(Decl<'r>, usize)>,
    fixtures: Vec<Decl<'r>>,
    headers: Vec<Decl<'r>>,
    state: Vec<Decl<'r>>,
    /// The code under test, and how many hops away each part is.
    product: Vec<(Decl<'r>, usize)>,
}

impl<'r> Walk<'_, 'r> {
    fn run(&mut self) {
        self.add_requested(self.found.test);
        for scope in self.scopes.clone() {
            self.add_set_up(scope);
        }
        self.fixtures.append(&mut self.headers);
        while let Some((decl, hops)) = self.pending.pop_front() {
            self.follow_mentions(decl, hops);
        }
        let classes = self.scopes.iter().filter(|scope| !scope.is_file());
        let statics = classes.flat_map(|class| class.children()).filter(|member| member.role == Role::Static);
        self.state.extend(statics.filter(|member| !self.seen.contains(member)).take(MAX_DECLARATIONS));
        self.state.sort_by_key(|decl| decl.role == Role::Constant);
    }

    fn is_new(&mut self, decl: Decl<'r>) -> bool {
        self.seen.len() < MAX_DECLARATIONS && self.seen.insert(decl)
    }

    fn add_set_up(&mut self, scope: Decl<'r>) {
        // The test around a subtest is its set-up.
        if scope.role == Role::Test {
            return self.add_fixture(scope);
        }
        if scope.body_start.is_some() && self.is_new(scope) {
            self.headers.push(scope);
        }
        let owner = self.owner();
        for member in scope.children().filter(|member| member.role == Role::Setup) {
            // A Go package's other `init` functions are about other tests.
            let is_distant =
                member.name() == "init" && member.path() != self.found.test.path() && member.family() == Family::Go;
            if !is_distant && (member.owner.is_none() || member.owner.as_deref() == owner) {
                self.add_fixture(member);
            }
        }
        self.add_requested(scope);
    }

    fn add_fixture(&mut self, fixture: Decl<'r>) {
        if self.is_new(fixture) {
            self.fixtures.push(fixture);
            self.pending.push_back((fixture, 0));
            self.add_requested(fixture);
        }
    }

    /// Adds the fixtures that `decl` asks for by name.
    fn add_requested(&mut self, decl: Decl<'r>) {
        for name in &decl.item().uses {
            for fixture in self.requested(decl, name) {
                match fixture.role {
                    Role::Test => {}
                    Role::Scope => self.add_fixture_class(fixture),
                    _ => self.add_fixture(fixture),
                }
            }
        }
    }

    fn add_fixture_class(&mut self, class: Decl<'r>) {
        for part in self.resolver.lineage(class) {
            if !part.is_file() && !self.scopes.contains(&part) && self.is_new(part) {
                self.headers.push(part);
                self.add_set_up(part);
                // A fixture class is shared between tests, so all that it holds is too.
                let held = part.children().filter(|member| matches!(member.role, Role::Field | Role::Static));
                held.for_each(|member| self.add_state(member));
            }
        }
    }

    fn add_state(&mut self, decl: Decl<'r>) {
        if self.is_new(decl) {
            self.state.push(decl);
        }
    }

    fn requested(&self, by: Decl<'r>, name: &str) -> Vec<Decl<'r>> {
        let resolver = self.resolver;
        if !matches!(by.family(), Family::Python | Family::Rust) {
            let found = resolver.resolve(by, &segments(name));
            // An xUnit collection is named by a string, which holds in any namespace.
            let by_string = || resolver.top_level(by, name, |_| true).into_iter().filter(|class| class.name() != name);
            return if found.is_empty() { by_string().collect() } else { found };
        }
        // A fixture that asks for its own name gets the one that it overrides.
        let passed = if by.names.iter().any(|own| own == name) {
            self.scopes.iter().position(|scope| Some(*scope) == by.parent()).map_or(0, |own| own + 1)
        } else {
            0
        };
        let visible = self.scopes[passed..].iter().copied().chain(by.parent());
        let mut namesakes = visible.flat_map(|scope| resolver.member(scope, name));
        namesakes.find(|decl| matches!(decl.role, Role::Fixture | Role::Setup) && *decl != by).into_iter().collect()
    }

    fn follow_mentions(&mut self, decl: Decl<'r>, hops: usize) {
        let ranges = match decl.role {
            Role::Scope => return,
            _ if decl == self.found.test => vec![decl.range.clone()],
            _ => decl.own_ranges(),
        };
        let mentions = decl.mentions(&ranges);
        for path in &mentions {
            if let (Family::Go, [_, .., method]) = (decl.family(), &path[..]) {
                // A value's type is seldom written out, so any of the package's methods with that name may be meant.
                for method in self.resolver.go_declarations(decl, method).filter(|it| it.owner.is_some()) {
                    if is_function(&method) && !is_test_code(method) {
                        self.add_mentioned(method, hops + 1);
                    }
                }
            }
            for target in self.meaning(decl, path) {
                let is_local =
                    target.outwards().skip(1).any(|outer| outer.role != Role::Scope && self.seen.contains(&outer));

                if is_local || target.is_file() {
                    continue;
                }
                if target.role != Role::Scope {
                    self.add_mentioned(target, hops + 1);
                    continue;
                }
                // Without types, a method counts as called where both it and its class are mentioned.
                let is_called = |member: Decl| mentions.iter().any(|path| path[1..].contains(&member.name()));
                for member in target.children() {
                    if matches!(member.role, Role::Static | Role::Setup)
                        || (member.role == Role::Function && is_called(member))
                    {
                        self.add_mentioned(member, hops + 1);
                    }
                }
            }
        }
    }

    fn meaning(&self, within: Decl<'r>, path: &[&str]) -> Vec<Decl<'r>> {
        let resolver = self.resolver;
        let on_self = matches!(path, ["this" | "self" | "cls" | "Self", _, ..]);
        let path = if on_self { &path[1..] } else { path };
        if !self.is_shown(within) {
            // The code under test is only searched for its own file's state.
            let mut nearest = within.outwards().map(|scope| scope.children_named(path[0]).collect_vec());
            let found = nearest.find(|found| !found.is_empty()).unwrap_or_default();
            return found.into_iter().filter(|decl| decl.owner.is_none()).collect();
        }
        // A base class's call reaches the override in the class that ran.
        let home = self.found.home;
        let inherited = within.parent().is_some_and(|class| class != home && resolver.lineage(home).contains(&class));
        let overriding = if inherited { resolver.member(home, path[0]) } else { Vec::new() };
        let mut found = resolver.resolve(within, path);
        found.splice(..0, overriding);
        if within.family() == Family::Rust {
            // `Server::start()` mentions the type too, and so its `drop`.
            found.extend(resolver.resolve(within, &path[..path.len() - 1]));
        }
        if let (Some(owner), [_, method, ..]) = (self.owner(), path) {
            found.extend(resolver.go_declarations(within, method).filter(|decl| decl.owner.as_deref() == Some(owner)));
        }
        found
    }

    fn add_mentioned(&mut self, decl: Decl<'r>, hops: usize) {
        match decl.role {
            Role::Test | Role::Scope | Role::Namespace => return,
            _ if !self.is_new(decl) => return,
            Role::Static | Role::Variable | Role::Constant => self.state.push(decl),
            _ if self.is_shown(decl) => self.fixtures.push(decl),
            _ => {}
        }
        if !self.is_shown(decl) && decl.role != Role::Field {
            self.product.push((decl, hops));
        }
        if hops < MAX_HOPS {
            self.pending.push_back((decl, hops));
        }
    }

    fn is_shown(&self, decl: Decl<'r>) -> bool {
        // Rust keeps tests in the file of the code that they test.
        let holds_tests = |scope: Decl| scope.children().any(|member| member.role == Role::Test);
        is_test_code(decl)
            || decl.outwards().any(|outer| match decl.family() {
                Family::Rust => outer == self.found.home && holds_tests(outer),
                _ => self.scopes.contains(&outer),
            })
            || self.fixtures.contains(&decl)
    }

    /// The suite type whose method the test is.
    fn owner(&self) -> Option<&'r str> {
        self.found.test.outwards().find_map(|outer| outer.item().owner.as_deref())
    }
}

/// What opens a scope: a class's annotations and bases, or a file's imports.
fn header(scope: Decl) -> Range<usize> {
    let first_member = || scope.children().find(|member| member.role > Role::Static).map(|member| member.range.start);
    scope.range.start..scope.body_start.or_else(first_member).unwrap_or(scope.range.end)
}

fn snippets(decls: &[Decl]) -> String {
    let snippet = |decl: &Decl| {
        let ranges = if decl.role == Role::Scope { vec![header(*decl)] } else { decl.own_ranges() };
        format!("{}:{}\n{}", decl.path(), decl.line(), excerpt(*decl, &ranges))
    };
    decls.iter().map(snippet).join("\n\n")
}

/// These parts of a declaration, moved to the left margin.
pub(super) fn excerpt(decl: Decl, ranges: &[Range<usize>]) -> String {
    let text = &decl.file.text;
    let line = text.get(..decl.range.start).unwrap_or_default().rsplit('\n').next().unwrap_or_default();
    let indent = &line[..line.len() - line.trim_start().len()];
    let parts = ranges.iter().filter_map(|range| text.get(range.clone())).filter(|part| !part.trim().is_empty());
    parts.format("…").to_string().trim_end().lines().map(|line| line.strip_prefix(indent).unwrap_or(line)).join("\n")
}
