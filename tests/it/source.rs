//! Finding a test's source, through the library.
//!
//! The sample code is sprinkled with `"~marks"`. An expectation lists the marks found, in order, as
//! `body | fixtures | state`, so it also says what must be left out.

mod dotnet;
mod go;
mod jvm;
mod node;
mod python;
mod rust;
mod safety;

use flakeward::evidence::source::{Repository, TestSource};
use flakeward::report::Test;
use itertools::Itertools;

use crate::support::Sandbox;

struct Project {
    sandbox: Sandbox,
    repository: Repository,
}

impl Project {
    /// Each file of `archive` starts at a line that reads `--- path`.
    fn new(archive: &str) -> Self {
        let sandbox = Sandbox::new();
        for file in archive.split("\n--- ").skip(1) {
            let (path, text) = file.split_once('\n').unwrap_or((file, ""));
            sandbox.write(path, format!("{text}\n"));
        }
        Self { repository: Repository::open(&sandbox.path("")), sandbox }
    }

    fn source(&self, class: &str, name: &str) -> Option<TestSource> {
        self.repository.test_source(&Test::new(class, name, "".into(), None), &[])
    }

    #[track_caller]
    fn expect(&self, class: &str, name: &str, expected: &str) {
        let source = self.source(class, name);
        assert_eq!(marks(source.as_ref()), expected, "{class} {name}: {source:#?}");
    }

    fn marks_of(&self, test: &Test, trace: &[&str]) -> String {
        marks(self.repository.test_source(test, trace).as_ref())
    }
}

fn marks(source: Option<&TestSource>) -> String {
    let Some(source) = source else { return "none".into() };
    let within = |text: &str| {
        text.split('~')
            .skip(1)
            .filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '-').next())
            .join(" ")
    };
    [&source.body, &source.fixtures, &source.state].map(|text| within(text)).join(" | ").trim().to_owned()
}

#[test]
fn snippets_say_where_they_are_and_lose_their_indent() {
    let project = Project::new(
        "
--- src/CartTest.java
class CartTest {
    static int count;

    @BeforeEach
    void up() {
        count = 0;
    }

    @Test
    void adds() {
        count++;
    }
}",
    );
    let source = project.source("CartTest", "adds").unwrap();
    assert_eq!((source.path.as_str(), source.line), ("src/CartTest.java", 9));
    assert_eq!(source.body, "@Test\nvoid adds() {\n    count++;\n}");
    let set_up = "src/CartTest.java:4\n@BeforeEach\nvoid up() {\n    count = 0;\n}";
    assert_eq!(source.fixtures, format!("{set_up}\n\nsrc/CartTest.java:1\nclass CartTest"));
    assert_eq!(source.state, "src/CartTest.java:2\nstatic int count;");
}

#[test]
fn threads_share_a_repository() {
    let project = Project::new("\n--- test_a.py\ndef test_a(): '~a'");
    std::thread::scope(|threads| {
        for _ in 0..4 {
            threads.spawn(|| project.expect("test_a", "test_a", "a |  |"));
        }
    });
}
