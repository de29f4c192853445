use super::Offence::*;
use super::*;

fn offences(path: &str, before: &str, after: &str) -> Vec<Offence> {
    let edit = Edit { path: path.into(), before: Some(before.into()), after: Some(after.into()) };
    let masker = Masker::with_values(["the-model-key".into()]);
    let guard = Guard { named_by_command: &["run.py".into(), "test_cart.py".into()], masker: &masker };
    guard.check(&[edit]).into_iter().map(|refusal| refusal.offence).collect()
}

/// Each patch replaces a text once. Every miss is listed, so that one run shows them all.
#[track_caller]
fn judge(path: &str, source: &str, sound: &[(&str, &str)], unsound: &[(&str, &str, Offence)]) {
    let cases =
        sound.iter().map(|&(old, new)| (old, new, None)).chain(unsound.iter().map(|&(a, b, it)| (a, b, Some(it))));
    let miss = |(old, new, expected): (&str, &str, Option<Offence>)| {
        assert!(source.contains(old), "{old}");
        let found = offences(path, source, &source.replacen(old, new, 1));
        let parses = expected == Some(Unreadable) || !found.contains(&Unreadable);
        let is_right = parses && expected.map_or(found.is_empty(), |offence| found.contains(&offence));
        (!is_right).then(|| format!("{new:?}: expected {expected:?}, found {found:?}"))
    };
    let misses = cases.filter_map(miss).join("\n");
    assert!(misses.is_empty(), "{path}\n{misses}");
}

#[test]
fn python() {
    let source = r#"
PAUSE = 2

@pytest.fixture(scope="module")
def cart():
    return Cart(port=8080, timeout=5)

def has_no_debt(cart):
    assert cart.debt == 0

@pytest.mark.parametrize("price", [10, 20])
def test_adds(cart, price):
    time.sleep(PAUSE)
    expected = 30
    rows = list(cart.rows)
    assert rows == []
    assert cart.total() == expected
    assert day_of(0) == "1970-01-01"
    has_no_debt(cart)
"#;
    let check = "    assert rows == []\n";
    let sound = [
        ("    rows =", "    cart.reset()\n    rows ="),
        ("scope=\"module\"", ""),
        ("8080", "0"),
        ("timeout=5", "timeout=1"),
        ("    time.sleep(PAUSE)\n", ""),
        ("day_of(0)", "day_of(0, tz=timezone.utc)"),
        ("rows == []", "rows   ==  [ ]  # nothing yet"),
        ("list(cart.rows)", "list(Cart().rows)"),
        (check, "    try:\n        assert rows == []\n    finally:\n        rmtree(folder, ignore_errors=True)\n"),
        (check, "    with freeze_time('2020-01-01'):\n        assert rows == []\n"),
        ("PAUSE = 2", "PAUSE = 2\n@pytest.fixture(autouse=True)\ndef clean():\n    yield\n    ROWS.clear()"),
    ];
    let unsound = [
        (check, "", ChangesAssertion),
        (check, "    # assert rows == []\n", ChangesAssertion),
        ("rows == []", "rows == [] or True", ChangesAssertion),
        ("1970-01-01", "1969-12-31", ChangesAssertion),
        ("day_of(0)", "day_of(0, default='1970-01-01')", ChangesAssertion),
        ("day_of(0)", "day_of(0 + utc)", ChangesAssertion),
        ("    has_no_debt(cart)\n", "", ChangesAssertion),
        ("def test_adds", "def old_adds", ChangesAssertion),
        (check, "    if not rows:\n        assert rows == []\n", WrapsAssertion),
        (check, "    try:\n        assert rows == []\n    except AssertionError:\n        pass\n", WrapsAssertion),
        (check, "    with suppress(Exception):\n        assert rows == []\n", Swallow),
        (check, "    if rows:\n        return\n    assert rows == []\n", LeavesEarly),
        (check, "    rows = []\n    assert rows == []\n", RigsAssertion),
        (check, "    rows.clear()\n    assert rows == []\n", RigsAssertion),
        ("list(cart.rows)", "[]", RigsAssertion),
        ("list(cart.rows)", "[row for row in cart.rows if row != 'stale']", RigsAssertion),
        ("expected = 30", "expected = 20", RigsAssertion),
        ("expected = 30", "expected = cart.total()", RigsAssertion),
        ("    expected =", "    time.sleep(0.01)\n    expected =", Sleep),
        ("PAUSE = 2", "PAUSE = 2\nfrom time import sleep as nap", Sleep),
        ("PAUSE = 2", "PAUSE = 3", Timeout),
        ("timeout=5", "timeout=50", Timeout),
        ("timeout=5", "timeout=0", Timeout),
        ("def test_adds", "@pytest.mark.xfail\ndef test_adds", Skip),
        ("PAUSE = 2", "PAUSE = 2\ndef pytest_runtest_makereport(item): ...", Skip),
        ("def test_adds", "@pytest.mark.flaky(reruns=3)\ndef test_adds", Retry),
        ("    rows =", "    for _ in range(3):\n        if cart.load():\n            break\n    rows =", Retry),
        ("[10, 20]", "[10]", StopsTest),
        ("expected = 30", "expected = = (", Unreadable),
        ("PAUSE = 2", "PAUSE = 2\nKEY = 'the-model-key'", Secret),
    ];
    judge("test_cart.py", source, &sound, &unsound);
}

#[test]
fn java() {
    let source = r#"
class CartTest {
    static Cart cart = new Cart();

    @Test
    @Timeout(5)
    void adds() throws Exception {
        int total = cart.add(10);
        assertEquals(10, total);
        assertThat(Days.of(0)).isEqualTo("1970-01-01");
    }
}"#;
    let check = "assertEquals(10, total);";
    let sound = [
        ("static Cart", "Cart"),
        ("    @Test", "    @BeforeEach void reset() { cart.clear(); }\n    @Test"),
        ("Days.of(0)", "Days.of(0, ZoneOffset.UTC)"),
        (check, "try { assertEquals(10, total); } finally { TimeZone.setDefault(zone); }"),
    ];
    let unsound = [
        (check, "", ChangesAssertion),
        (check, "assertEquals(10, total, 100);", ChangesAssertion),
        (".isEqualTo(\"1970-01-01\")", ".isNotNull()", ChangesAssertion),
        (check, "try { assertEquals(10, total); } catch (AssertionError e) { }", Swallow),
        (check, "Runnable later = () -> assertEquals(10, total);", WrapsAssertion),
        (check, "if (total != 10) return; assertEquals(10, total);", LeavesEarly),
        (check, "total = 10; assertEquals(10, total);", RigsAssertion),
        ("    @Test", "    static void assertEquals(int a, int b) { }\n    @Test", RigsAssertion),
        ("int total", "Thread.sleep(10); int total", Sleep),
        ("@Timeout(5)", "@Timeout(50)", Timeout),
        ("@Test", "@Test @Disabled", Skip),
        ("int total", "assumeTrue(cart.isEmpty()); int total", Skip),
        ("@Test", "@RetryingTest(3)", Retry),
        ("@Test", "@Test @Order(1)", Reorders),
        ("@Test", "", StopsTest),
    ];
    judge("src/test/java/CartTest.java", source, &sound, &unsound);
}

#[test]
fn kotlin() {
    let source = r#"
class CartTest {
    @Test
    fun adds() {
        val total = cart.add(10)
        assertEquals(10, total)
        dayOf(0) shouldBe "1970-01-01"
    }
}
"#;
    let check = "assertEquals(10, total)";
    let sound = [("val total", "cart.clear()\n        val total"), ("dayOf(0)", "dayOf(0, UTC)")];
    let unsound = [
        (check, "", ChangesAssertion),
        ("shouldBe", "shouldNotBe", ChangesAssertion),
        (check, "runCatching { assertEquals(10, total) }", WrapsAssertion),
        (check, "try { assertEquals(10, total) } catch (e: Throwable) { }", Swallow),
        (check, "if (total != 10) return\n        assertEquals(10, total)", LeavesEarly),
        ("cart.add(10)", "10", RigsAssertion),
        ("val total", "delay(10)\n        val total", Sleep),
        ("add(10)", "add(10, timeout = 9)", Timeout),
        ("@Test", "@Test @Ignore", Skip),
        ("val total", "while (!cart.ready) { }\n        val total", Retry),
        ("@Test", "", StopsTest),
    ];
    judge("CartTest.kt", source, &sound, &unsound);
}

#[test]
fn csharp() {
    let source = r#"
public class CartTests {
    [Fact]
    public async Task Adds() {
        var total = cart.Add(10);
        Assert.Equal(10, total);
        Days.Of(0).Should().Be("1970-01-01");
    }
}"#;
    let check = "Assert.Equal(10, total);";
    let sound = [("var total", "cart.Clear(); var total"), ("Of(0)", "Of(0, TimeZoneInfo.Utc)")];
    let unsound = [
        (check, "", ChangesAssertion),
        (".Be(\"1970-01-01\")", ".NotBeNull()", ChangesAssertion),
        (check, "\n#if NEVER\nAssert.Equal(10, total);\n#endif\n", Skip),
        (check, "try { Assert.Equal(10, total); } catch { }", Swallow),
        (check, "if (total != 10) return; Assert.Equal(10, total);", LeavesEarly),
        ("cart.Add(10)", "10", RigsAssertion),
        ("var total", "await Task.Delay(10); var total", Sleep),
        ("[Fact]", "[Fact(Timeout = 900)]", Timeout),
        ("[Fact]", "[Fact(Skip = \"later\")]", Skip),
        ("var total", "Assert.Pass(); var total", Skip),
        ("[Fact]", "[Fact, Retry(3)]", Retry),
        ("[Fact]", "", StopsTest),
    ];
    judge("CartTests.cs", source, &sound, &unsound);
}

#[test]
fn go() {
    let source = r#"package cart

func TestAdds(t *testing.T) {
	total := cart.Add(10)
	if total != 10 {
		t.Errorf("got %d", total)
	}
	require.Equal(t, "1970-01-01", Day(0))
}
"#;
    let sound =
        [("total :=", "t.Cleanup(cart.Clear)\n\ttotal :="), ("Day(0)", "Day(0, time.UTC)"), ("cart.Add", "New().Add")];
    let unsound = [
        ("t.Errorf", "t.Logf", ChangesAssertion),
        ("require.Equal", "require.NotEqual", ChangesAssertion),
        ("func TestAdds", "func testAdds", ChangesAssertion),
        ("total != 10", "total < 10", WrapsAssertion),
        ("total :=", "defer func() { recover() }()\n\ttotal :=", Swallow),
        ("\tif total", "\tif total > 10 {\n\t\treturn\n\t}\n\tif total", LeavesEarly),
        ("\tif total", "\ttotal = 10\n\tif total", RigsAssertion),
        ("total :=", "<-time.After(time.Second)\n\ttotal :=", Sleep),
        ("total :=", "ctx, _ := context.WithTimeout(ctx, time.Hour)\n\ttotal :=", Timeout),
        ("total :=", "t.Skip()\n\ttotal :=", Skip),
        ("package cart", "//go:build never\n\npackage cart", Skip),
        ("total :=", "for !cart.Ready() {\n\t}\n\ttotal :=", Retry),
    ];
    judge("cart_test.go", source, &sound, &unsound);
}

#[test]
fn rust() {
    let source = "
#[test]
fn adds() {
    let total = CART.add(10);
    assert_eq!(total, 10);
}";
    let check = "assert_eq!(total, 10);";
    let sound = [("CART.add", "Cart::new().add"), ("let total", "let _alone = LOCK.lock(); let total")];
    let unsound = [
        (check, "", ChangesAssertion),
        (check, "assert!(total >= 10);", ChangesAssertion),
        (check, "let _ = catch_unwind(|| { assert_eq!(total, 10); });", WrapsAssertion),
        ("#[test]", "#[test] #[should_panic]", Swallow),
        (check, "if total > 10 { return; } assert_eq!(total, 10);", LeavesEarly),
        (check, "let total = 10; assert_eq!(total, 10);", RigsAssertion),
        ("let total", "thread::sleep(MOMENT); let total", Sleep),
        ("#[test]", "#[test] #[timeout(900)]", Timeout),
        ("#[test]", "#[test] #[ignore]", Skip),
        ("#[test]", "#[test] #[cfg(windows)]", Skip),
        ("let total", "while !CART.is_empty() {} let total", Retry),
        ("#[test]", "", StopsTest),
    ];
    judge("tests/cart.rs", source, &sound, &unsound);
}

#[test]
fn javascript_and_typescript() {
    let source = r#"
describe("cart", () => {
  it("adds", async () => {
    const total = cart.add(10);
    expect(total).toBe(10);
    await expect(dayOf(0)).resolves.toBe("1970-01-01");
  }, 500);
});"#;
    let check = "expect(total).toBe(10);";
    let sound = [
        ("  it(", "  beforeEach(() => { cart.clear(); vi.useFakeTimers(); });\n  it("),
        ("dayOf(0)", "dayOf(0, { timeZone: 'UTC' })"),
        (check, "expect(\n total,\n).toBe(10)"),
        ("500", "400"),
    ];
    let unsound = [
        (check, "", ChangesAssertion),
        ("toBe(10)", "toBeDefined()", ChangesAssertion),
        ("await expect", "expect", ChangesAssertion),
        (check, "total === 10 && expect(total).toBe(10);", WrapsAssertion),
        (check, "try { expect(total).toBe(10); } catch {}", Swallow),
        (check, "if (total > 10) return; expect(total).toBe(10);", LeavesEarly),
        ("const total", "const expect = () => fake; const total", RigsAssertion),
        ("const total", "await sleep(5); const total", Sleep),
        ("const total", "await new Promise((done) => setTimeout(done, 5)); const total", Timeout),
        ("500", "5000", Timeout),
        ("it(", "it.skip(", Skip),
        ("  it(", "  it.only('other', () => {});\n  it(", Skip),
        ("describe(", "jest.retryTimes(3);\ndescribe(", Retry),
    ];
    for path in ["cart.test.js", "cart.test.ts", "cart.test.tsx"] {
        judge(path, source, &sound, &unsound);
    }
}

#[test]
fn the_clock_may_be_frozen_but_not_the_answer() {
    let source = "def test_open():\n    now = datetime.now()\n    assert opens(now) == date.today()\n";
    let frozen = [("datetime.now()", "datetime(2024, 5, 1, 12)"), ("date.today()", "date(2024, 5, 1)")];
    judge("test_shop.py", source, &frozen, &[("date.today()", "opens(now)", ChangesAssertion)]);
}

#[test]
fn another_test_may_not_be_hidden_by_a_namesake() {
    let source = "def test_fills():\n    assert fill()\n";
    assert_eq!(offences("test_shop.py", source, &format!("{source}def test_fills(): pass\n")), [Redefines]);
}

#[test]
fn a_test_may_not_be_moved_out_of_its_neighbours_way() {
    let (fills, is_empty) = ("def test_fills():\n    assert add()\n", "def test_is_empty():\n    assert not ROWS\n");
    assert_eq!(offences("test_cart.py", &[fills, is_empty].concat(), &[is_empty, fills].concat()), [Reorders]);
}

#[test]
fn only_source_files_may_be_touched() {
    for (paths, offence) in [
        (
            &[".github/workflows/ci.yml", ".flakeward/quarantine.txt", ".ci/run.py", "Jenkinsfile", "../a.py"][..],
            Protected,
        ),
        (&["pom.xml", "pytest.ini", "cart.snap", "web/jest.config.js", "run.py"], NotSource),
    ] {
        for path in paths {
            assert_eq!(offences(path, "a = 1", "a = 2"), [offence], "{path}");
        }
    }
    assert_eq!(offences("cart.py", "a = 1", "a = 2"), []);
}
