use flakeward::report::Test;

use super::Project;

const PYTEST: &str = r#"
--- conftest.py
pytest_plugins = ["tests.plugin"]

@pytest.fixture
def db(engine):
    "~outer-db"

@pytest.fixture(autouse=True)
def clean():
    "~autouse"
--- tests/plugin.py
@pytest.fixture(name="engine", scope="session")
def make_engine():
    "~engine"
--- tests/conftest.py
@pytest.fixture
def db(db):
    "~db"

@pytest.fixture
def mail():
    "~mail"

@pytest.fixture
def unused():
    "~unused"
--- tests/test_cart.py
import shop.cache
from shop import ids
from .bases import Base

SEEN = ["~seen"]
UNTOUCHED = ["~untouched"]

def test_other():
    "~other"

@pytest.mark.parametrize("n", ["~cases"])
async def test_adds(db, n: int):
    "~adds"
    SEEN.append(ids.next_id())
    shop.cache.ITEMS.clear()

@pytest.mark.usefixtures("mail")
class TestTax(Base):
    rates = {"~rates": 1}

    def setup_method(self):
        "~setup"

    def test_adds(self):
        "~tax"
        self.wait()
--- tests/bases.py
class Base:
    def tearDown(self):
        "~teardown"

    def wait(self):
        "~wait"

    def test_inherited(self):
        "~inherited"
--- src/shop/__init__.py
--- src/shop/cache.py
ITEMS = {"~items": 1}
--- src/shop/ids.py
_last = "~last"

def next_id():
    "~product"
    return _last
--- other/conftest.py
@pytest.fixture(autouse=True)
def elsewhere():
    "~elsewhere"
--- other/test_cart.py
def test_adds():
    "~namesake"
"#;

#[test]
fn pytest_fixtures_of_fixtures_autouse_and_module_state() {
    let expected = "cases adds | db outer-db engine autouse | seen items last";
    Project::new(PYTEST).expect("tests.test_cart", "test_adds[a.b-1]", expected);
}

#[test]
fn classes_bring_their_marks_hooks_and_bases() {
    let project = Project::new(PYTEST);
    project.expect("tests.test_cart.TestTax", "test_adds", "tax | setup mail teardown autouse wait | rates");
    project.expect("tests.test_cart.TestTax", "test_inherited", "inherited | setup mail teardown autouse | rates");
    project.expect("tests.test_cart.TestTax", "", "| mail setup teardown autouse | rates");
}

#[test]
fn a_module_that_fails_to_load_shows_its_imports() {
    let source = Project::new(PYTEST).source("", "tests.test_cart").unwrap();
    assert!(source.body.starts_with("import shop.cache") && !source.body.contains("def "), "{source:#?}");
}

#[test]
fn a_module_named_from_a_subfolder_must_be_the_only_one() {
    let project = Project::new(PYTEST);
    project.expect("test_cart", "test_other", "other | autouse |");
    project.expect("test_cart", "test_adds", "none");
    project.expect("billing.test_cart", "test_other", "none");
    let test = Test::new("test_cart", "test_adds", "".into(), None);
    assert_eq!(project.marks_of(&test, &["/ci/other/test_cart.py"]), "namesake | elsewhere autouse |");
}

#[test]
fn a_test_may_share_its_modules_name() {
    Project::new("\n--- test_login.py\ndef test_login(): '~login'").expect("test_login", "test_login", "login |  |");
}

#[test]
fn the_package_picks_among_many_namesakes() {
    let files: String = (0..40).map(|n| format!("\n--- app{n}/test_views.py\ndef test_list(): '~{n}'")).collect();
    let project = Project::new(&files);
    project.expect("app7.test_views", "test_list", "7 |  |");
    project.expect("test_views", "test_list", "none");
}

#[test]
fn cycles_of_imports_bases_and_fixtures_end() {
    let project = Project::new(
        r#"
--- test_a.py
from b import *
class TestA(B):
    def test_a(self, one):
        "~a"
        missing()
--- b.py
from test_a import *
from b import missing
class B(TestA): pass
@pytest.fixture
def one(two): "~one"
@pytest.fixture
def two(one): "~two""#,
    );
    project.expect("test_a.TestA", "test_a", "a | one two |");
}
