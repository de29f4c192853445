use flakeward::report::Test;

use super::Project;

const JAVA: &str = r#"
--- src/test/java/shop/CartTest.java
package shop;
import static util.Waits.pause;
import base.*;
@ExtendWith(Clock.class)
class CartTest extends BaseTest<Cart> {
  static List<String> seen = list("~seen");
  static final String UNUSED = "~unused-constant";
  Cart cart = cart("~field");
  Cart spare = cart("~unused-field");
  @BeforeEach void up() { log("~up"); }
  void unusedHelper() { log("~unused-helper"); }
  @Test void other() { log("~other"); }
  @Test void adds() { log("~adds"); cart.add(); pause(); Ids.next(); other(); }
  @ParameterizedTest @MethodSource("sizes") void adds(int n) { log("~adds-int"); }
  static Stream<Integer> sizes() { log("~sizes"); }
  @Test @DisplayName("keeps \"gifts\" v1.2") void keeps() { log("~keeps"); }
  @ParameterizedTest(name = "{index}: takes {0} off") void discounts(int n) { log("~discounts"); }
  @Nested class Empty {
    @BeforeEach void empty() { log("~empty"); }
    @Test void adds() { log("~nested"); }
  }
}
--- src/test/java/base/BaseTest.java
package base;
public abstract class BaseTest<T> {
  @BeforeAll static void start() { log("~base"); }
  @Test void inherited() { log("~inherited"); }
}
--- src/test/java/legacy/BaseTest.java
package legacy;
class BaseTest { @BeforeAll static void start() { log("~wrong-base"); } }
--- src/test/java/legacy/CartTest.java
package legacy;
class CartTest { @Test void adds() { log("~legacy"); } @Test void onlyHere() {} }
--- src/test/java/shop/Clock.java
package shop;
class Clock implements BeforeEachCallback { public void beforeEach(Context c) { log("~clock"); } }
--- src/test/java/util/Waits.java
package util;
public class Waits { public static void pause() { log("~pause"); } static void idle() { log("~idle"); } }
--- src/main/java/shop/Ids.java
package shop;
class Ids { static String last = "~last-id"; static int next() { log("~product"); return last.length(); } }
"#;

#[test]
fn java_has_its_set_up_helpers_and_reachable_state() {
    Project::new(JAVA).expect("shop.CartTest", "adds", "adds | up clock base field pause | last-id seen");
}

#[test]
fn java_names_as_runners_report_them() {
    let project = Project::new(JAVA);
    for name in ["adds(int)[2]", "adds{int}[2]", "[2] 7"] {
        project.expect("shop.CartTest", name, "adds-int | sizes up clock base | seen");
    }
    project.expect("shop.CartTest", "other()", "other | up clock base | seen");
    project.expect("shop.CartTest", "other[0: a.b]", "other | up clock base | seen");
    project.expect("shop.CartTest", "keeps \"gifts\" v1.2", "keeps | up clock base | seen");
    project.expect("shop.CartTest", "3: takes 10 off", "discounts | up clock base | seen");
    project.expect("shop.CartTest$Empty", "adds", "nested | empty up clock base | seen");
    project.expect("shop.CartTest", "inherited", "inherited | up clock base | seen");
}

#[test]
fn a_whole_class_gets_its_set_up() {
    let project = Project::new(JAVA);
    for name in ["", "shop.CartTest", "initializationError"] {
        project.expect("shop.CartTest", name, "| clock up base | seen");
    }
    assert!(project.source("shop.CartTest", "").unwrap().body.ends_with("class CartTest extends BaseTest<Cart>"));
}

#[test]
fn a_namesake_in_another_package_is_not_chosen() {
    let project = Project::new(JAVA);
    project.expect("legacy.CartTest", "adds", "legacy |  |");
    project.expect("shop.CartTest", "onlyHere", "none");
    project.expect("billing.CartTest", "adds", "none");
    project.expect("CartTest", "adds", "none");
    assert_eq!(project.marks_of(&Test::new("billing.CartTest", "other", "".into(), None), &["CartTest.java"]), "none");
}

#[test]
fn twins_in_two_modules_need_a_path_to_tell_them_apart() {
    let project = Project::new(
        r#"
--- a/shop/CartTest.java
package shop; class CartTest { @Test void adds() { log("~a"); } }
--- b/shop/CartTest.java
package shop; class CartTest { @Test void adds() { log("~b"); } }"#,
    );
    let test = Test::new("shop.CartTest", "adds", "".into(), None);
    assert_eq!(project.marks_of(&test, &["CartTest.java"]), "none");
    assert_eq!(project.marks_of(&test, &[r"C:\ci\b\shop\CartTest.java"]), "b |  |");
}

#[test]
fn a_class_is_found_by_its_display_name() {
    let project = Project::new(
        r#"
--- CartTest.java
@DisplayName("The cart") class CartTest { @Test @DisplayName("adds up") void adds() { log("~adds"); } }"#,
    );
    project.expect("The cart", "adds up", "adds |  |");
}

#[test]
fn kotlin_backticks_companions_and_bases_in_either_language() {
    let project = Project::new(
        r#"
--- src/test/kotlin/Baskets.kt
package shop
import util.Registry

var total = "~total"
var untouched = "~untouched"

class CartTest : BaseTest() {
    companion object {
        var count = "~count"
        const val NAME = "~constant"

        @JvmStatic
        @BeforeAll
        fun start() { log("~start") }
    }

    @Test
    fun `adds`() { log("~short") }

    @Test
    fun `adds (twice) and more`() {
        log("~long", total)
        Registry.clear()
        pause()
    }

    @Nested
    inner class Empty {
        @Test
        fun `is free`() { log("~nested") }
    }
}
--- src/test/kotlin/Support.kt
package shop

fun pause() { log("~pause") }
--- src/main/kotlin/Things.kt
package util

object Registry {
    val items = mutableListOf("~registry")
    fun clear() { items.clear() }
}
--- src/test/java/shop/BaseTest.java
package shop;
class BaseTest { @BeforeEach void up() { log("~base"); } }"#,
    );
    project.expect("shop.CartTest", "adds (twice) and more()", "long | start base pause | total registry count");
    project.expect("shop.CartTest", "adds()", "short | start base | count");
    project.expect("shop.CartTest$Empty", "is free", "nested | start base | count");
}

#[test]
fn kotlin_classes_on_one_line() {
    let project = Project::new(
        r#"
--- Tests.kt
open class Base { @BeforeEach fun up() { log("~base") } }
class CartTest : Base() { companion object { var count = "~count" }; @Test fun adds() { log("~adds") } }"#,
    );
    project.expect("CartTest", "adds", "adds | base | count");
}

#[test]
fn constants_come_after_what_can_change() {
    let project = Project::new(
        r#"
--- CartTest.java
class CartTest { static final String PORT = "~port"; static String last = "~last"; @Test void adds() { open(PORT); } }"#,
    );
    project.expect("CartTest", "adds", "|  | last port");
}

#[test]
fn kotest_titles() {
    let project = Project::new(
        r#"
--- CartSpec.kt
package shop

class CartSpec : FunSpec({
    beforeTest { log("~before") }
    test("is free") { log("~free") }
    context("when full") {
        test("refuses") { log("~refuses") }
    }
})"#,
    );
    project.expect("shop.CartSpec", "is free", "free | before |");
    project.expect("shop.CartSpec", "when full -- refuses", "refuses | before |");
}
