//! Holds the source to the layout in `docs/architecture.md`.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;
use regex::Regex;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Each module in the page's tables, from the top, and whether it is marked pure.
fn modules() -> Vec<(String, bool)> {
    let page = std::fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let row = Regex::new(r"(?m)^\| `(\w+)` \|.*\| ?(pure)? \|$").unwrap();
    row.captures_iter(&page).map(|row| (row[1].to_owned(), row.get(2).is_some())).collect()
}

/// Each source file's path under `src`, its module, and its code without comments.
fn sources() -> Vec<(String, String, String)> {
    let (root, comment) = (Path::new(ROOT).join("src"), Regex::new(r"(?m)^\s*//.*$").unwrap());
    let files = ignore::Walk::new(&root)
        .flatten()
        .map(ignore::DirEntry::into_path)
        .filter(|path| path.extension().is_some_and(|it| it == "rs"));
    let source = |path: std::path::PathBuf| {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
        let module = name.split(['/', '.']).next().unwrap().to_owned();
        (name, module, comment.replace_all(&std::fs::read_to_string(&path).unwrap(), "").into_owned())
    };
    files.map(source).filter(|(_, module, _)| !["lib", "main", "testing"].contains(&module.as_str())).collect()
}

/// The top-level modules that `code` names, in `crate::a::…` or in `crate::{a, b}`.
fn used_by(code: &str) -> BTreeSet<&str> {
    let paths = Regex::new(r"\bcrate::(?:(\w+)|\{([^;]*)\};)").unwrap();
    let names = paths.captures_iter(code).flat_map(|path| path.get(1).or(path.get(2)).unwrap().as_str().split(','));
    names.map(|name| name.trim().split(':').next().unwrap()).filter(|&name| name != "testing").collect()
}

/// The files that `applies` to and that match `pattern` outside their tests.
fn offenders(pattern: &str, applies: impl Fn(&str, &str) -> bool) -> Vec<String> {
    let pattern = Regex::new(pattern).unwrap();
    let sources = sources()
        .into_iter()
        .filter(|(name, module, _)| !name.ends_with("tests.rs") && !name.contains("/tests/") && applies(name, module));
    let offence = |(name, _, code): (String, _, String)| {
        Some(format!("{name}: {}", pattern.find(code.split("#[cfg(test)]\nmod tests {").next()?)?.as_str()))
    };
    sources.filter_map(offence).collect()
}

#[test]
fn the_page_lists_every_module_once() {
    let in_source = sources().into_iter().map(|(_, module, _)| module).sorted().dedup().collect_vec();
    assert_eq!(modules().into_iter().map(|(name, _)| name).sorted().collect_vec(), in_source);
}

#[test]
fn a_module_uses_only_those_below_it() {
    let modules = modules();
    let row = |name: &str| modules.iter().position(|(listed, _)| listed == name);
    assert_eq!(used_by("use crate::{cli, store::Store};\nuse crate::text;"), ["cli", "store", "text"].into());
    let upward = sources().into_iter().flat_map(|(name, module, code)| {
        let above = used_by(&code).into_iter().filter(|used| row(used) < row(&module));
        above.map(|used| format!("{name} uses {used}")).collect_vec()
    });
    assert_eq!(upward.collect_vec(), [""; 0]);
    assert_eq!(offenders(r"super::super\b", |_, _| true), [""; 0], "name it from `crate`, where this test can see it");
}

#[test]
fn only_exec_starts_a_process() {
    assert_eq!(
        offenders(r"process::(?:Command|Child|\{[^}]*\b(?:Command|Child))\b", |_, module| module != "exec"),
        [""; 0]
    );
}

#[test]
fn a_pure_module_has_no_clock_file_or_network() {
    let pure = modules().into_iter().filter_map(|(name, is_pure)| is_pure.then_some(name)).collect_vec();
    let is_pure = |name: &str, module: &str| {
        pure.iter().any(|it| it == module)
            || name.starts_with("worker/plan/")
            || name.starts_with("trial/procedure")
            || name.starts_with("worker/messages/")
    };
    let effects = r"\b(?:std::(?:fs|env|net|io)|text::read|from_env|crate::(?:exec|store|ci))\b|\.await\b|::now\(";
    assert!(!pure.is_empty());
    assert_eq!(offenders(effects, is_pure), [""; 0]);
}

#[test]
fn the_worker_names_no_forge() {
    assert_eq!(offenders(r"(?i)github|gitlab", |_, module| module == "worker"), [""; 0]);
}

#[test]
fn the_command_line_opens_no_transaction_and_no_file() {
    assert_eq!(offenders(r"\bSession\b|\.(?:read|write)\(\)\s*\.await|\bfs::", |_, module| module == "cli"), [""; 0]);
}
