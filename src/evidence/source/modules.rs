//! How each family of languages reaches from one file into another.

use itertools::Itertools;

use super::Language;
use super::files::{SourceFile, ends_with_path, file_name, folder, folders_above, is_test_path, join, nearness, stem};
use super::language::Family;
use super::outline::{Decl, Import, Role, segments};
use super::resolve::Resolver;

const NODE_ENDINGS: [&str; 8] = ["ts", "tsx", "js", "jsx", "mjs", "cjs", "mts", "cts"];

/// Where Jest and Vitest projects usually keep the hooks that run around every test.
const NODE_SETUP_FILES: [&str; 5] = ["jest.setup", "jest-setup", "vitest.setup", "vitest-setup", "setupTests"];

/// Marks the class whose hooks NUnit runs around a whole namespace.
const NUNIT_SETUP: &str = "SetUpFixture";

impl<'r> Resolver<'r> {
    /// What an import refers to.
    pub fn follow(&self, scope: Decl<'r>, import: &Import) -> Vec<Decl<'r>> {
        let name = segments(&import.name);
        match scope.family() {
            Family::DotNet | Family::Jvm => self.fully_qualified(scope, &name),
            Family::Rust => self.resolve(scope, &name),
            Family::Go => self.go_package(&import.module).into_iter().collect(),
            Family::Node => self.descend(self.node_module(scope.path(), &import.module).into_iter().collect(), &name),
            Family::Python => {
                let module = self.python_module(scope.path(), &import.module);
                let found = self.descend(module.into_iter().collect(), &name);
                if !found.is_empty() || name.is_empty() {
                    return found;
                }
                // A package needs no `__init__.py`.
                let dot = if import.module.ends_with('.') { "" } else { "." };
                self.python_module(scope.path(), &[&import.module, dot, name[0]].concat()).into_iter().collect()
            }
        }
    }

    /// What `scope.name` means: a member, or a module below it.
    pub fn export(&self, scope: Decl<'r>, name: &str) -> Vec<Decl<'r>> {
        let found = self.member(scope, name);
        match scope.family() {
            _ if !found.is_empty() => found,
            Family::Go if scope.is_file() => self.implicit(scope, name),
            Family::Python if scope.is_file() && stem(scope.path()) == "__init__" => {
                self.python_module(scope.path(), &format!(".{name}")).into_iter().collect()
            }
            Family::Rust if name == "super" => self.rust_parent(scope).into_iter().collect(),
            Family::Rust => self.rust_child(scope, name).into_iter().collect(),
            _ => found,
        }
    }

    /// What `name` means in other files, with no import that names it.
    pub fn implicit(&self, from: Decl<'r>, name: &str) -> Vec<Decl<'r>> {
        match from.family() {
            Family::DotNet | Family::Jvm => self.top_level(from, name, |namespace| self.sees(from, namespace)),
            Family::Go => self.go_declarations(from, name).filter(|decl| decl.owner.is_none()).collect(),
            Family::Rust => {
                let module = from.outwards().find(|outer| is_rust_module(*outer)).unwrap_or(from);
                let found = match name {
                    "self" => Some(module),
                    "super" => self.rust_parent(module),
                    "crate" => std::iter::successors(Some(module), |inner| self.rust_parent(*inner)).last(),
                    _ => self.rust_child(module, name).or_else(|| {
                        let package = self.files.crates().iter().find(|package| package.name == name)?;
                        self.first_of([join(&package.folder, "src/lib.rs")])
                    }),
                };
                found.into_iter().collect()
            }
            Family::Node | Family::Python => Vec::new(),
        }
    }

    /// What a path that starts with its package means.
    pub fn fully_qualified(&self, from: Decl<'r>, path: &[&str]) -> Vec<Decl<'r>> {
        let mut readings = (1..path.len()).map(|split| {
            let package = path[..split].join(".");
            let head = match from.family() {
                Family::DotNet | Family::Jvm => self.top_level(from, path[split], |namespace| namespace == package),
                Family::Python => self.member(from.file.root(), &path[..=split].join(".")),
                _ => Vec::new(),
            };
            self.descend(head, &path[split + 1..])
        });
        readings.find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// The rest of a partial class.
    pub fn other_parts(&self, scope: Decl<'r>) -> Vec<Decl<'r>> {
        let header = scope.body_start.and_then(|end| scope.file.text.get(scope.range.start..end));
        if scope.family() != Family::DotNet || !header.is_some_and(|header| header.contains("partial ")) {
            return Vec::new();
        }
        let files = self.files.declaring(Family::DotNet, "", [scope.name()]).into_iter();
        let namesakes = files.filter_map(|file| self.root(file)).flat_map(|root| root.file.named(scope.name()));
        let outer = |part: Decl<'r>| part.parent().map(Decl::name);
        let same = |part: &Decl<'r>| part.namespace == scope.namespace && outer(*part) == outer(scope);
        namesakes.filter(|part| part.role == Role::Scope && *part != scope).filter(same).collect()
    }

    /// The other files and classes whose set-up runs for `test`, nearest first.
    pub fn ambient(&self, test: Decl<'r>) -> Vec<Decl<'r>> {
        let above = folders_above(test.path());
        match test.family() {
            Family::Python => above.filter_map(|above| self.first_of([join(above, "conftest.py")])).collect(),
            Family::Node => above
                .cartesian_product(NODE_SETUP_FILES)
                .filter_map(|(above, name)| self.node_file(&join(above, name)))
                .collect(),
            Family::Go => {
                let names = ["TestMain"].into_iter().chain(test.outwards().filter_map(|t| t.item().owner.as_deref()));
                let files = self.files.declaring(Family::Go, folder(test.path()), names).into_iter();
                files.filter(|file| file.path.ends_with("_test.go")).filter_map(|file| self.root(file)).collect()
            }
            Family::DotNet => {
                let (above, files) = (above.collect_vec(), self.files.declaring(Family::DotNet, "", [NUNIT_SETUP]));
                let roots = files
                    .into_iter()
                    .filter(|file| above.contains(&folder(&file.path)))
                    .filter_map(|file| self.root(file));
                let classes = roots.flat_map(|root| root.children_named(NUNIT_SETUP));
                classes.filter(|class| encloses(&class.namespace, &test.namespace)).collect()
            }
            Family::Jvm | Family::Rust => Vec::new(),
        }
    }

    /// The nearest declarations of `name` at the top of a JVM or .NET file, in a namespace that is `wanted`.
    pub fn top_level(&self, from: Decl<'r>, name: &str, wanted: impl Fn(&str) -> bool) -> Vec<Decl<'r>> {
        let among = |files: Vec<&'r SourceFile>| {
            let roots = files.into_iter().filter(|file| file.language.family() == from.family());
            roots
                .filter_map(|file| self.root(file))
                .flat_map(|root| root.children_named(name))
                .filter(|decl| wanted(&decl.namespace))
                .max_set_by_key(|decl| (decl.namespace == from.namespace, nearness(decl.path(), from.path())))
        };
        let found = among(self.files.with_stem(name).collect());
        // Java names a file after its class, so there is nothing more to find.
        if !found.is_empty() || from.file.language == Language::Java {
            return found;
        }
        among(self.files.declaring(from.family(), "", [name]))
    }

    /// Whether the names in `namespace` can be used at `from` as they are.
    fn sees(&self, from: Decl<'r>, namespace: &str) -> bool {
        let imports_it = |root: Decl| {
            root.imports().iter().any(|import| import.all && import.name.trim_start_matches('.') == namespace)
        };
        if *from.namespace == *namespace || imports_it(from.file.root()) {
            return true;
        }

        let mut global_usings = folders_above(from.path())
            .filter_map(|above| self.first_of(["GlobalUsings.cs", "Usings.cs"].map(|name| join(above, name))));
        from.family() == Family::DotNet && (encloses(namespace, &from.namespace) || global_usings.any(imports_it))
    }

    /// The functions, methods, types and variables called `name` in the package of `from`.
    pub fn go_declarations(&self, from: Decl<'r>, name: &str) -> impl Iterator<Item = Decl<'r>> {
        let files = self.files.declaring(Family::Go, folder(from.path()), [name]).into_iter();
        let roots = files.filter_map(|file| self.root(file)).filter(move |root| root.namespace == from.namespace);
        roots.flat_map(move |root| root.children_named(name))
    }

    /// The folder of the package with this import path.
    pub fn go_folder(&self, import_path: &str) -> Option<String> {
        let modules = self.files.go_modules().iter();
        let within = modules.filter_map(|module| {
            let rest = import_path.strip_prefix(&module.name)?;
            Some((module, if rest.is_empty() { rest } else { rest.strip_prefix('/')? }))
        });
        let (module, rest) = within.min_by_key(|(module, rest)| (rest.len(), module.folder.len()))?;
        Some(join(&module.folder, rest).trim_end_matches('/').to_owned())
    }

    /// One file that stands for the package.
    fn go_package(&self, import_path: &str) -> Option<Decl<'r>> {
        let package = self.go_folder(import_path)?;
        let files = self.files.under(&package).iter().filter(|file| folder(&file.path) == package);
        let mut roots = files
            .filter(|file| file.language == Language::Go && !file.path.ends_with("_test.go"))
            .filter_map(|file| self.root(file));
        roots.find(|root| &*root.namespace != "main")
    }

    fn node_module(&self, importer: &str, specifier: &str) -> Option<Decl<'r>> {
        if !specifier.starts_with('.') {
            return None;
        }
        let mut parts = folder(importer).split('/').filter(|part| !part.is_empty()).collect_vec();
        for part in specifier.split('/') {
            match part {
                "." | "" => {}
                ".." => _ = parts.pop()?,
                _ => parts.push(part),
            }
        }
        let path = parts.join("/");
        // TypeScript imports `a.ts` as `a.js`.
        let bare =
            path.rsplit_once('.').filter(|(_, ending)| NODE_ENDINGS.contains(ending)).map_or(&*path, |(bare, _)| bare);
        self.first_of([path.clone()]).or_else(|| self.node_file(bare)).or_else(|| self.node_file(&join(bare, "index")))
    }

    fn node_file(&self, bare_path: &str) -> Option<Decl<'r>> {
        self.first_of(NODE_ENDINGS.map(|ending| format!("{bare_path}.{ending}")))
    }

    fn python_module(&self, importer: &str, module: &str) -> Option<Decl<'r>> {
        let name = module.trim_start_matches('.');
        let path = name.replace('.', "/");
        let spellings = [format!("{path}.py"), join(&path, "__init__.py")];
        let below = |base: &str| self.first_of(spellings.iter().map(|spelling| join(base, spelling)));
        if let Some(levels_up) = (module.len() - name.len()).checked_sub(1) {
            return below(folders_above(importer).nth(levels_up)?);
        }
        let is_package = |folder: &str| !folder.is_empty() && self.files.at(&join(folder, "__init__.py")).is_some();
        let mut search_path = folders_above(importer).filter(|above| !is_package(above));
        search_path.find_map(|above| below(above).or_else(|| below(&join(above, "src"))))
    }

    pub fn rust_child(&self, module: Decl<'r>, name: &str) -> Option<Decl<'r>> {
        let path = module.path();
        let owns_its_folder = matches!(stem(path), "mod" | "lib" | "main") || self.is_rust_target(path);
        let base = if owns_its_folder { folder(path) } else { path.trim_end_matches(".rs") };
        let child = join(base, &module.nesting().into_iter().map(Decl::name).chain([name]).join("/"));
        self.first_of([format!("{child}.rs"), format!("{child}/mod.rs")]).filter(|child| *child != module)
    }

    fn rust_parent(&self, module: Decl<'r>) -> Option<Decl<'r>> {
        let path = module.path();
        if !module.is_file() || matches!(stem(path), "lib" | "main") || self.is_rust_target(path) {
            return module.parent();
        }
        let above = folders_above(path).nth(usize::from(stem(path) == "mod"))?;
        let inside = ["mod.rs", "lib.rs", "main.rs"].map(|name| join(above, name));
        self.first_of(inside.into_iter().chain([format!("{above}.rs")]))
    }

    /// Whether Cargo builds the file as a crate of its own, as it does `tests/cart.rs`.
    fn is_rust_target(&self, path: &str) -> bool {
        let holder = folder(path);
        let in_src = holder.split('/').any(|part| part == "src");
        ends_with_path(holder, "src/bin") || (matches!(file_name(holder), "tests" | "benches" | "examples") && !in_src)
    }

    pub fn first_of(&self, paths: impl IntoIterator<Item = String>) -> Option<Decl<'r>> {
        paths.into_iter().find_map(|path| self.root(self.files.at(&path)?))
    }
}

fn encloses(outer_namespace: &str, inner: &str) -> bool {
    segments(inner).starts_with(&segments(outer_namespace))
}

/// An `impl` block is a scope too, but has a header where a module has none.
fn is_rust_module(decl: Decl) -> bool {
    decl.role == Role::Scope && decl.body_start.is_none()
}

/// Whether a declaration is there for the tests' sake, unlike the code that they test.
pub fn is_test_code(decl: Decl) -> bool {
    is_test_path(decl.path())
        || (decl.family() == Family::Rust && decl.outwards().any(|outer| outer.name().starts_with("test")))
}
