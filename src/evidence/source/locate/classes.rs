//! Tests that are named by a class or module and a method: the JVM, .NET and Python.

use itertools::Itertools;

use super::{Candidate, Found, Search, titles};
use crate::evidence::source::files::{SourceFile, stem};
use crate::evidence::source::language::Family;
use crate::evidence::source::outline::{Decl, Role, segments};
use crate::evidence::source::title;

/// What runners call a failure of a class's own set-up or teardown.
const WHOLE_CLASS: [&str; 6] =
    ["", "classMethod", "initializationError", "executionError", "setUpClass", "tearDownClass"];

/// A method's own name counts for more than any title, and the right class for more than either.
const BY_NAME: usize = 1 << 16;
const EXACT_CLASS: usize = 1 << 24;

const MANY_NAMESAKES: usize = 16;

pub fn by_file_name<'r>(search: &Search<'_, 'r>) -> Vec<Candidate<'r>> {
    // pytest gives a module that fails to load as a name with no class.
    let whole = search.class.is_empty().then(|| Reading { class: segments(search.name), method: "" });
    let in_named_files = |reading: Reading| {
        let named =
            reading.class.iter().flat_map(|name| reading.likeliest(search.resolver.files.with_stem(name).collect()));
        reading.in_files(search, named.chain(search.hinted()).collect())
    };
    std::iter::once(Reading::of(search)).chain(whole).flat_map(in_named_files).collect()
}

pub fn by_content<'r>(search: &Search<'_, 'r>) -> Vec<Candidate<'r>> {
    let reading = Reading::of(search);
    let names = || reading.class.last().copied().into_iter().chain([search.class]);
    let declaring = |family| search.resolver.files.declaring(family, "", names());
    let mut found = [Family::DotNet, Family::Jvm].into_iter().map(|family| reading.in_files(search, declaring(family)));
    found.find(|candidates| !candidates.is_empty()).unwrap_or_default()
}

struct Reading<'a> {
    class: Vec<&'a str>,
    /// With its arguments.
    method: &'a str,
}

impl<'a> Reading<'a> {
    fn of(search: &Search<'a, '_>) -> Self {
        let Search { class, name, .. } = *search;
        let path = name.split(['(', '[', '<']).next().unwrap_or_default();
        // xUnit repeats the class in the name, and may spell a nested class otherwise there.
        match path.rsplit_once('.').map(|(qualifier, _)| (segments(qualifier), &name[qualifier.len() + 1..])) {
            Some((qualifier, method)) if class.is_empty() || qualifier == segments(class) => {
                Self { class: qualifier, method }
            }
            _ => Self { class: segments(class), method: name },
        }
    }

    /// Where many files share a name, only those in folders named after the package are worth parsing.
    fn likeliest<'r>(&self, namesakes: Vec<&'r SourceFile>) -> Vec<&'r SourceFile> {
        if namesakes.len() <= MANY_NAMESAKES {
            return namesakes;
        }
        let shared =
            |file: &&SourceFile| self.class.iter().filter(|name| file.path.split(['/', '.']).contains(*name)).count();
        namesakes.into_iter().max_set_by_key(shared)
    }

    fn in_files<'r>(&self, search: &Search<'_, 'r>, mut files: Vec<&'r SourceFile>) -> Vec<Candidate<'r>> {
        files.retain(|file| matches!(file.language.family(), Family::DotNet | Family::Jvm | Family::Python));
        let (mut candidates, mut parts) = (Vec::new(), Vec::new());
        for root in search.roots(files) {
            for scope in root.file.decls().filter(|decl| decl.role == Role::Scope) {
                if let Some(class_fit) = self.class_fit(search, scope).filter(|_| !parts.contains(&scope)) {
                    parts.extend(search.resolver.other_parts(scope));
                    candidates
                        .extend(self.tests_in(search, scope).into_iter().map(|(fit, found)| (class_fit + fit, found)));
                }
            }
        }
        candidates
    }

    fn class_fit(&self, search: &Search, scope: Decl) -> Option<usize> {
        let nesting = scope.nesting().into_iter().map(Decl::name).collect_vec();
        let Some(qualifier) = self.class.strip_suffix(nesting.as_slice()) else {
            let titled = !scope.titles.is_empty()
                && titles::chain(scope, scope.file.root()).ends_with(&title::plain(search.class));
            return (titled && scope.titles.iter().any(|title| search.class.ends_with(title))).then_some(0);
        };
        let is_python = scope.family() == Family::Python;
        let home = if is_python {
            scope.path().trim_end_matches(".py").split(['/', '.']).collect()
        } else {
            segments(&scope.namespace)
        };
        match qualifier {
            [] if scope.is_file() => None,
            _ if scope.is_file() && !is_python => None,
            _ if qualifier == home => Some(EXACT_CLASS),
            // Some runners leave the package out, and pytest starts from the folder that it ran in.
            [] => Some(0),
            _ if is_python && home.ends_with(qualifier) => Some(0),
            [.., module] if is_python && *module == stem(scope.path()) && qualifier.ends_with(&home) => {
                search.hinted().any(|file| file.path == scope.path()).then_some(0)
            }
            _ => None,
        }
    }

    fn tests_in<'r>(&self, search: &Search<'_, 'r>, home: Decl<'r>) -> Vec<Candidate<'r>> {
        if WHOLE_CLASS.contains(&self.method) {
            // `test_login.py::test_login` has the same id as its module.
            let mut namesakes = home.children_named(search.class).filter(|test| test.role == Role::Test);
            return vec![(0, namesakes.next().map_or(Found::whole(home), Found::declared))];
        }
        let lineage = search.resolver.lineage(home);
        let reported = title::plain(self.method);
        let in_class = |class: Decl<'r>| {
            let by_name = class.children().filter_map(|method| Some((self.method_fit(method)?, method)));
            let by_title = class.descendants().filter(|test| test.role == Role::Test && !test.titles.is_empty());
            // A titled test in a nested class is that class's own.
            let by_title =
                by_title.filter(|test| test.outwards().find(|outer| outer.body_start.is_some()) == Some(class));
            let by_title =
                by_title.filter_map(|test| Some((titles::fit(test, class, &reported).filter(|fit| *fit > 0)?, test)));
            by_name.chain(by_title).collect_vec()
        };
        // An override hides the test that it overrides.
        let mut found: Vec<(usize, Decl)> = Vec::new();
        for class in lineage {
            let mut own = in_class(class);
            own.retain(|(_, test)| {
                !found.iter().any(|(_, known)| (known.name(), known.parameters) == (test.name(), test.parameters))
            });
            found.extend(own);
        }
        let is_inherited = |test: Decl| !test.names.is_empty() && test.parent().map(Decl::name) != Some(home.name());
        let in_place = |test: Decl<'r>| if is_inherited(test) { Found { test, home } } else { Found::declared(test) };
        found.into_iter().map(|(fit, test)| (fit, in_place(test))).collect()
    }

    /// The longest name wins, then a test over a helper, then the overload that takes the reported arguments.
    fn method_fit(&self, method: Decl) -> Option<usize> {
        if !matches!(method.role, Role::Test | Role::Function | Role::Setup) || method.name().is_empty() {
            return None;
        }
        let rest = self.method.strip_prefix(method.name())?;
        let is_test = method.role == Role::Test;
        let has_arguments =
            rest.starts_with(['(', '[', '{', '<', '$']) || (is_test && rest.trim_start().starts_with(['(', '[']));
        let arguments =
            rest.strip_prefix(['(', '{']).and_then(|rest| rest.split([')', '}']).next()).unwrap_or_default();
        let takes_them = arguments.split_terminator(',').count() == method.parameters;
        let fit = BY_NAME + 4 * method.name().len() + 2 * usize::from(is_test) + usize::from(takes_them);
        (rest.is_empty() || has_arguments).then_some(fit)
    }
}
