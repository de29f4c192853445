use super::Project;

const MODULE: &str = r#"
--- api/go.mod
module example.com/shop
--- api/cart/cart_test.go
package cart

import "example.com/shop/internal/testutil"

func TestOther(t *testing.T) { log("~other") }

func TestAdds(t *testing.T) {
	shadowed := log("~outer")
	t.Run("one item", func(t *testing.T) { log("~one", shadowed); Next(); testutil.Serve() })
	t.Run("a/b", func(t *testing.T) { log("~slash") })
}

func TestTable(t *testing.T) {
	for _, c := range cases("~table") {
		t.Run(c.name, func(t *testing.T) { log("~row") })
	}
}

func TestSuite(t *testing.T) { suite.Run(t, new(Suite)) }
func (s *Suite) TestPays() { log("~pays"); s.wait() }
--- api/cart/main_test.go
package cart

func TestMain(m *testing.M) { log("~main") }
--- api/cart/suite_test.go
package cart

func (s *Suite) SetupTest() { log("~setup") }
func (s *Suite) wait() { log("~wait") }
func (s *Another) SetupTest() { log("~another") }
--- api/cart/ids.go
package cart

var (
	last     = "~last"
	shadowed = "~shadowed"
)

func Next() string { log("~product"); return last }
--- api/internal/testutil/serve.go
package testutil

func Serve() { log("~serve") }
--- api/legacy/cart/cart_test.go
package cart

func TestOther(t *testing.T) { log("~legacy") }
"#;

#[test]
fn a_subtest_has_its_parent_as_set_up_and_no_sibling() {
    let project = Project::new(MODULE);
    project.expect("example.com/shop/cart", "TestAdds/one_item", "one | outer main serve | last");
    project.expect("example.com/shop/cart", "TestAdds/a/b", "slash | outer main |");
    project.expect("example.com/shop/cart", "TestAdds", "outer one slash | main serve | last");
    project.expect("example.com/shop/cart", "TestTable/empty_cart#01", "row | table main |");
}

#[test]
fn a_suite_method_has_its_own_suites_hooks() {
    Project::new(MODULE).expect("example.com/shop/cart", "TestSuite/TestPays", "pays | main setup wait |");
}

#[test]
fn the_import_path_picks_the_package() {
    let project = Project::new(MODULE);
    project.expect("example.com/shop/legacy/cart", "TestOther", "legacy |  |");
    project.expect("example.com/shop/cart", "", "main |  |");
    project.expect("example.com/other/cart", "TestOther", "none");
    project.expect("cart", "TestOther", "none");
    project.expect("cart", "TestTable", "table row | main |");
}

#[test]
fn without_a_module_the_folder_is_the_end_of_the_path() {
    let project = Project::new("\n--- cart/a_test.go\npackage cart\nfunc TestAdds(t *testing.T) { log(\"~adds\") }");
    project.expect("example.com/shop/cart", "TestAdds", "adds |  |");
    project.expect("example.com/shop/tax", "TestAdds", "none");
}
