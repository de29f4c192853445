use flakeward::evidence::source::{Language, MAX_FILE_BYTES, Repository};
use flakeward::report::Test;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Project;

const TEST: &str = "def test_a():\n    '~é'\n";

/// What is found when the report and its trace both name `path`.
fn named(project: &Project, path: &str) -> String {
    project.marks_of(&Test::new("test_a", "test_a", "".into(), Some(path.into())), &[path])
}

#[test]
fn nothing_that_git_ignores_is_read_with_or_without_a_checkout() {
    for checkout in ["", "\n--- .git/HEAD\nref: refs/heads/main"] {
        let project =
            Project::new(&format!("{checkout}\n--- .gitignore\nout/\n--- out/test_a.py\n{TEST}\n--- .ci/kept.py"));
        assert_eq!(named(&project, "out/test_a.py"), "none");
        assert_eq!(project.repository.read("out/test_a.py"), None);
        assert_eq!(project.repository.source_files().collect::<Vec<_>>(), [(".ci/kept.py", Language::Python)]);
    }
}

#[test]
fn a_subfolder_of_a_checkout_obeys_the_rules_above_it() {
    let project =
        Project::new("\n--- .git/info/exclude\na.py\n--- .gitignore\nb.py\n--- app/a.py\n--- app/b.py\n--- app/c.py");
    let repository = Repository::open(&project.sandbox.path("app"));
    assert_eq!(repository.source_files().map(|(path, _)| path).collect::<Vec<_>>(), ["c.py"]);
}

#[test]
fn nothing_outside_the_repository_and_nothing_but_source_is_read() {
    let project = Project::new(&format!("\n--- test_a.py\n{TEST}\n--- app/main.py\n--- app/.env\nKEY=1"));
    let outside = project.sandbox.path("test_a.py");
    let inner = Project { repository: Repository::open(&project.sandbox.path("app")), ..project };
    for path in ["../test_a.py", outside.to_str().unwrap(), ".env"] {
        assert_eq!(named(&inner, path), "none");
        assert_eq!(inner.repository.read(path), None);
    }
}

#[cfg(unix)]
#[test]
fn no_symlink_is_followed() {
    use std::os::unix::fs::symlink;
    let elsewhere = Project::new(&format!("\n--- test_a.py\n{TEST}"));
    let target = elsewhere.sandbox.path("test_a.py");
    let project = Project::new("\n--- swapped.py");
    symlink(&target, project.sandbox.path("test_a.py")).unwrap();
    symlink(elsewhere.sandbox.path(""), project.sandbox.path("linked")).unwrap();
    assert_eq!([named(&project, "test_a.py"), named(&project, "linked/test_a.py")], ["none", "none"]);
    assert_eq!(project.repository.source_files().count(), 1);

    std::fs::remove_file(project.sandbox.path("swapped.py")).unwrap();
    symlink(&target, project.sandbox.path("swapped.py")).unwrap();
    assert_eq!(project.repository.read("swapped.py"), None);
}

#[test]
fn a_file_over_the_limit_is_not_read() {
    for (excess, expected) in [(0, "é |  |"), (1, "none")] {
        let project = Project::new("");
        let padding = "#".repeat(MAX_FILE_BYTES as usize - TEST.len() + excess);
        project.sandbox.write("test_a.py", format!("{TEST}{padding}"));
        assert_eq!(named(&project, "test_a.py"), expected);
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let text = "namespace Shop;\nclass CartTests {\n  [Fact]\n  void Adds() {\n    Log(\"é\");\n  }\n}\n";
    let source = |bytes: Vec<u8>| {
        let project = Project::new("");
        project.sandbox.write("Baskets.cs", bytes);
        project.source("Shop.CartTests", "Adds").unwrap()
    };
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect();
    for saved in [marked.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        assert_eq!(source(saved), source(text.into()));
    }
}

#[test]
fn deep_syntax_does_not_overflow_the_stack() {
    let nested = format!("{}1{}", "[".repeat(50_000), "]".repeat(50_000));
    let blocks = format!("{}{}", "describe('d', () => {".repeat(2_000), "});".repeat(2_000));
    let project = Project::new(&format!("\n--- a.test.js\nit('adds', () => log('~adds', {nested}));\n{blocks}"));
    project.expect("a.test.js", "adds", "adds |  |");
}

#[test]
fn a_long_chain_of_bases_or_fixtures_ends() {
    let link = |n: usize| format!("class C{n}(C{0}): pass\n@fixture\ndef f{n}(f{0}): pass\n", n + 1);
    let chain: String = (0..3_000).map(link).collect();
    let project = Project::new(&format!("\n--- test_a.py\n{chain}class TestA(C0):\n    def test_a(self, f0): '~a'"));
    project.expect("test_a.TestA", "test_a", "a |  |");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn broken_code_and_odd_names_do_not_panic(
        noise in r#"([(){}\[\]"'`\\.:@#$%é \n]|class A|def |fn |func |it\(|TestA){0,30}"#,
        name in r"(TestA|A|a|[./:$(\[é %]){0,8}",
    ) {
        let project = Project::new(&format!(
            "\n--- A.java\nclass A {{ @Test void a() {{ {noise} }} }}\n--- A.kt\nclass A {{ fun a() {{ {noise} }} }}\
             \n--- A.cs\nclass A {{ void a() {{ {noise} }} }}\n--- A.py\ndef a(): {noise}\n--- src/lib.rs\nfn a() {{ {noise} }}\
             \n--- a_test.go\nfunc TestA() {{ {noise} }}\n--- A.test.ts\nit('{name}', () => {{ {noise} }})"
        ));
        for (class, name) in [("A", "a"), ("x", "a"), ("x", "TestA"), ("A", &name), (&name, &name), ("A.test.ts", &name)] {
            if let Some(source) = project.source(class, name) {
                let text = project.repository.read(&source.path).unwrap();
                let line = text.split('\n').nth(source.line - 1).unwrap();
                prop_assert!(line.contains(source.body.lines().next().unwrap_or_default()));
            }
        }
    }
}
