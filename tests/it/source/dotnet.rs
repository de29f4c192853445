use super::Project;

const XUNIT: &str = r#"
--- tests/Baskets.cs
using Shop.Support;
namespace Shop.Tests;
[Collection("mail")]
public partial class CartTests : TestBase, IClassFixture<DbFixture>, IDisposable {
  static string Seen = "~seen";
  const string Unused = "~unused";
  public CartTests(DbFixture db) { Log("~constructor"); }
  [Fact] public void Other() { Log("~other"); }
  [Theory] [InlineData(2)] public void Adds(int n) { Log("~adds"); }
  [Theory] [MemberData(nameof(Sizes))] public void Fits<T>(T n) { Log("~fits"); Clock.Now = 1; }
  public static IEnumerable<object[]> Sizes() { Log("~sizes"); }
  [Fact(DisplayName = "keeps gifts")] public void Keeps() { Log("~keeps"); }
  public class Empty { [Fact] public void Adds() { Log("~nested"); } }
}
--- tests/Baskets.Cleanup.cs
namespace Shop.Tests;
public partial class CartTests { public void Dispose() { Log("~dispose"); } }
--- tests/Support.cs
namespace Shop { namespace Support {
  public class DbFixture : IAsyncLifetime {
    string port = "~port";
    public Task InitializeAsync() { Log("~db"); }
  }
  public class MailFixture { public MailFixture() { Log("~mail"); } }
  [CollectionDefinition("mail")] public class Mail : ICollectionFixture<MailFixture> {}
  public abstract class TestBase { protected TestBase() { Log("~base"); } }
} }
--- src/Time.cs
namespace Shop;
public static class Clock { public static object Now { get; set; } = "~now"; }
--- legacy/CartTests.cs
namespace Legacy;
public class DbFixture { public DbFixture() { Log("~wrong-db"); } }
public class CartTests { [Fact] public void Adds() { Log("~legacy"); } }
"#;

#[test]
fn xunit_fixtures_collections_bases_and_partial_classes() {
    let project = Project::new(XUNIT);
    let class = "Shop.Tests.CartTests";
    let set_up = "constructor mail db dispose base";
    project.expect(class, "Shop.Tests.CartTests.Adds(n: 2.5)", &format!("adds | {set_up} | port seen"));
    project.expect(class, "Fits<Int32>(n: 1)", &format!("fits | {set_up} sizes | port now seen"));
    project.expect(class, "keeps gifts", &format!("keeps | {set_up} | port seen"));
    project.expect("", "Shop.Tests.CartTests.Other", &format!("other | {set_up} | port seen"));
    project.expect("Legacy.CartTests", "Adds", "legacy |  |");
    project.expect("Billing.CartTests", "Adds", "none");
}

#[test]
fn a_nested_class_is_found_under_either_spelling() {
    let project = Project::new(XUNIT);
    for name in ["Shop.Tests.CartTests+Empty.Adds", "Shop.Tests.CartTests.Empty.Adds"] {
        project.expect("Shop.Tests.CartTests+Empty", name, "nested |  |");
    }
}

#[test]
fn nunit_and_mstest_hooks_and_global_usings() {
    let project = Project::new(
        r#"
--- GlobalUsings.cs
global using Support;
--- Hooks.cs
namespace Shop { [SetUpFixture] class All { [OneTimeSetUp] void Up() { Log("~namespace"); } } }
namespace Legacy { [SetUpFixture] class All { [OneTimeSetUp] void Up() { Log("~legacy"); } } }
--- Base.cs
namespace Support { public class Base { [OneTimeSetUp] public void Start() { Log("~start"); } } }
--- CartTests.cs
namespace Shop {
  [TestFixture("eu")] public class CartTests : Base {
    [TearDown] public void Down() { Log("~down"); }
    [TestCase(1, 2)] public void Adds(int a, int b) { Log("~adds"); }
  }
  [TestClass] public class TaxTests {
    [TestInitialize] public void Up() { Log("~up"); }
    [DataTestMethod] [DataRow(1)] public void Adds(int a) { Log("~tax"); }
  }
}"#,
    );
    project.expect("Shop.CartTests(\"eu\")", "Adds(1,2)", "adds | down start namespace |");
    project.expect("Shop.TaxTests", "Adds (1)", "tax | up namespace |");
}
