//! What file names do not tell: which file declares a name, and what modules and packages are called.
//!
//! Each part is built on first use and kept. A pattern only picks the files worth parsing, so it may say too much.

use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashMap;

use super::files::{Files, SourceFile, folder, is_test_path};
use super::language::Family;
use super::title;

/// For each name, the positions of its files among those under the searched folder.
type Declarations = FxHashMap<Box<str>, Vec<usize>>;
type Searches = FxHashMap<(Family, String), Arc<OnceLock<Declarations>>>;

#[derive(Default)]
pub struct Index {
    searches: Mutex<Searches>,
    go_modules: OnceLock<Vec<Package>>,
    go_test_folders: OnceLock<Vec<String>>,
    crates: OnceLock<Vec<Package>>,
}

/// A Go module or a Rust package.
pub struct Package {
    pub name: String,
    pub folder: String,
}

static TYPES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?mx) (?-u:\b) (?:class|interface|object|record|enum) \ + (?:class\ +)? (\w+)
        | \[ (SetUpFixture)
        | ^ (?:internal\ )? (?:fun|val|var) \ + (\w+)
        | (?:CollectionDefinition|@DisplayName) \( \s* (?:"([^"\n]+)" | (?:\w+\.)*(\w+) \s* [,)])"#,
    )
});
static GO_NAMES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?mx) ^ (?:func|var|const|type) \ + (?: \( (?:\w+\ +)? \*? (\w+) [^)\n]* \) \ * )? (\w+) (?:,\ *(\w+))?
        | ^ (?:\t|\ {2,4}) (\w+) (?:,\ *(\w+))? \ + [=\w*\[]",
    )
});
static TITLES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) (?: (?-u:\b) [fx]? (?:it|test|specify|describe|suite|context) (?:\.\w+)* | [)`] )
        \( \s* ['"`] ([^'"`%$\\{\n]+)"#,
    )
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

impl Files {
    /// The files that seem to declare one of `names`: a type, a Go package's member, or the start of a Node title.
    ///
    /// Go is searched in the package's own folder. For the others, `within` is `""`.
    pub fn declaring<'a>(
        &self,
        family: Family,
        within: &str,
        names: impl IntoIterator<Item = &'a str>,
    ) -> Vec<&SourceFile> {
        let files = self.under(within);
        let mut searches = self.index.searches.lock().unwrap_or_else(PoisonError::into_inner);
        let search = Arc::clone(searches.entry((family, within.to_owned())).or_default());
        drop(searches);
        let declarations = search.get_or_init(|| self.search(family, within));
        names.into_iter().filter_map(|name| declarations.get(name)).flatten().map(|&found| &files[found]).collect()
    }

    fn search(&self, family: Family, within: &str) -> Declarations {
        let mut declarations = Declarations::default();
        for (position, file) in self.under(within).iter().enumerate() {
            let pattern = match family {
                _ if file.language.family() != family => continue,
                Family::DotNet | Family::Jvm => &TYPES,
                Family::Go if folder(&file.path) == within => &GO_NAMES,
                Family::Node if is_test_path(&file.path) => &TITLES,
                _ => continue,
            };
            let text = self.text(file).unwrap_or_default();
            for found in pattern.captures_iter(&text) {
                for name in found.iter().skip(1).flatten() {
                    let positions = declarations.entry(title::plain(name.as_str()).into()).or_default();
                    if positions.last() != Some(&position) {
                        positions.push(position);
                    }
                }
            }
        }
        declarations
    }

    pub fn go_modules(&self) -> &[Package] {
        self.index.go_modules.get_or_init(|| {
            self.packages("go.mod", |text| {
                let line = text.lines().find_map(|line| line.trim_start().strip_prefix("module"))?;
                Some(line.split_whitespace().next()?.trim_matches('"').to_owned())
            })
        })
    }

    pub fn go_test_folders(&self) -> &[String] {
        self.index.go_test_folders.get_or_init(|| {
            let tests = self.all().iter().filter(|file| file.path.ends_with("_test.go"));
            tests.map(|file| folder(&file.path)).unique().map(str::to_owned).collect()
        })
    }

    /// Named as Rust code spells them, with `_` for `-`.
    pub fn crates(&self) -> &[Package] {
        self.index.crates.get_or_init(|| {
            self.packages("Cargo.toml", |text| {
                Some(text.parse::<toml::Table>().ok()?.get("package")?.get("name")?.as_str()?.replace('-', "_"))
            })
        })
    }

    fn packages(&self, manifest: &str, name_in: fn(&str) -> Option<String>) -> Vec<Package> {
        let manifests = self.manifests(manifest);
        manifests.filter_map(|(folder, text)| Some(Package { name: name_in(&text)?, folder: folder.into() })).collect()
    }
}
