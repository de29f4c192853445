use std::ffi::OsString;

use itertools::Itertools;

use super::*;

#[test]
fn every_pattern_compiles_and_needs_some_text() {
    for runner in ALL {
        let rules = runner.output();
        let further = rules.iter().flat_map(|rule| match &rule.meaning {
            Meaning::Stopped { unless_command: Some(command) } => [Some(&command.with), command.without.as_ref()],
            Meaning::Broken { only_with, .. } | Meaning::Doubt { only_with, .. } => [only_with.as_ref(), None],
            _ => [None, None],
        });
        let own = rules.iter().flat_map(|rule| [Some(&rule.line), rule.unless.as_ref(), rule.unless_next.as_ref()]);
        let flags = [runner.stopping_flag(), runner.repeating_flag()];
        for pattern in own.chain(further).flatten().chain(flags.iter().flatten()) {
            assert!(!pattern.matches(""), "{}: {pattern:?}", runner.name());
            assert!(
                pattern.regex().capture_names().flatten().all(|name| Count::of_group(name).is_some()),
                "{pattern:?}"
            );
        }
    }
}

#[test]
fn a_command_names_its_runner() {
    for (command, runner) in [
        ("node --test test", Some("node --test")),
        ("node node_modules/jest/bin/jest.js", Some("Jest")),
        ("bun run test", None),
        ("go run ./ci", None),
        ("npx playwright install && npx playwright test", Some("Playwright")),
        ("env A=b ./shop_test --gtest_output=xml", Some("GoogleTest")),
        ("./gradlew :app:connectedDebugAndroidTest", Some("Android's test runner")),
        ("./gradlew assembleAndroidTest test", Some("Gradle")),
        ("dotnet test --report-trx", Some("Microsoft.Testing.Platform")),
        ("dotnet test -- --report-trx", Some("dotnet test")),
        ("php phpunit.phar", Some("PHPUnit")),
    ] {
        assert_eq!(CommandLine::new([command]).runner().map(|runner| runner.name()), runner, "{command}");
    }
}

#[test]
fn a_repeat_is_never_answered_from_a_cache() {
    let uncached = |command: &str| {
        let uncached = Invocation::new(&command.split(' ').map(OsString::from).collect_vec()).uncached();
        let variables = uncached.variables(|_| None).into_iter().map(|(name, value)| format!(" with {name}={value}"));
        uncached.command.iter().map(|word| word.to_string_lossy()).join(" ") + &variables.collect::<String>()
    };
    assert_eq!(uncached("go test ./... -args -x"), "go test -count=1 ./... -args -x");
    assert_eq!(uncached("gotestsum --junitfile ./junit.xml"), "gotestsum --junitfile ./junit.xml -- -count=1 ./...");
    assert_eq!(uncached("gotestsum -- -count=5 ./..."), "gotestsum -- -count=5 ./...");
    assert_eq!(uncached("make test"), "make test with GOFLAGS=-count=1");
    assert_eq!(uncached("bazel test -- //..."), "bazel test --nocache_test_results -- //...");
}

#[test]
fn no_two_runners_share_a_program_or_a_rank() {
    assert!(ALL.iter().flat_map(|runner| runner.programs()).all_unique());
    assert!(ALL.iter().filter_map(|runner| runner.suggestion()).map(|it| it.rank).all_unique());
}

/// The narrowed command, with ` ¦ ` between its arguments.
fn narrowed(command: &str, report: &str, failed: &[(&str, &str)]) -> Option<String> {
    let tests = failed.iter().map(|&(class, name)| Selected {
        class,
        name,
        file: "e2e/cart.cy.js",
        is_whole_class: name == class || name.is_empty(),
        report,
    });
    let command = command.split(' ').map(OsString::from).collect_vec();
    let narrowed = Invocation::new(&command).only_failed(&tests.collect_vec(), Path::new(""))?;
    Some(narrowed.command.iter().map(|word| word.to_string_lossy()).join(" ¦ "))
}

#[test]
fn each_runner_gets_its_own_filter() {
    let java = [("shop.Cart", "adds"), ("shop.Cart", "pays(int)[1]"), ("shop.Tax", "rounds()"), ("shop.Db", "a b")];
    let go = [("shop/cart", "TestAdds/one"), ("shop/cart", "TestAdds/two"), ("shop/tax", "TestRounds")];
    for (command, failed, ending) in [
        ("python -m pytest", &java[..], "pytest ¦ --last-failed"),
        (
            "./mvnw test",
            &java,
            "-Dtest=shop.Cart#adds,shop.Cart#pays*,shop.Tax#rounds*,shop.Db ¦ -Dsurefire.failIfNoSpecifiedTests=false",
        ),
        ("./gradlew check", &java, "only-failed.gradle ¦ -Dflakeward.tests=shop.Cart,shop.Tax.rounds,shop.Db"),
        (
            "dotnet test -- A=b",
            &java[2..],
            "--filter ¦ FullyQualifiedName~shop.Tax.rounds|FullyQualifiedName~shop.Db. ¦ -- ¦ A=b",
        ),
        ("gotestsum", &go, "gotestsum ¦ -- ¦ -run=^(TestAdds|TestRounds)$ ¦ ./..."),
        ("gotestsum --packages=./a", &go, "./a ¦ -- ¦ -run=^(TestAdds|TestRounds)$"),
        ("gotestsum -f dots -- ./a", &go, "-- ¦ -run=^(TestAdds|TestRounds)$ ¦ ./a"),
        ("npx cypress run", &java, "run ¦ --spec=e2e/cart.cy.js"),
        ("./gradlew :app:connectedCheck", &java[..2], "RunnerArguments.class=shop.Cart#adds,shop.Cart"),
        ("./Shop.Tests --report-xunit-trx", &java[..2], "--filter-method ¦ shop.Cart.adds ¦ shop.Cart.pays"),
        ("npx vitest run", &[("a.test.js", "cart > $(id); x")], r"=^\s*(?:cart (?:> )?\$\(id\); x)\s*$"),
        ("cargo nextest run -- x", &[("shop", "cart::adds")], "run ¦ -E ¦ test(=cart::adds) ¦ -- ¦ x"),
    ] {
        let narrowed = narrowed(command, "report.xml", failed).unwrap();
        assert!(narrowed.ends_with(ending), "{narrowed}");
    }
    let integration = narrowed("mvn verify", "target/failsafe-reports/TEST-a.xml", &java[..1]).unwrap();
    assert!(integration.contains("-Dit.test=shop.Cart#adds") && !integration.contains("-Dtest="));
}

#[test]
fn what_no_filter_can_express_is_retried_whole() {
    let (plain, long) = ([("shop.Cart", "adds")], "a".repeat(6_000));
    for (command, failed) in [
        ("npm test", plain),
        ("sh -c pytest", plain),
        ("mvn test -Dtest=Cart*", plain),
        ("jest -t cart", plain),
        ("dotnet test -- --report-trx", plain),
        ("./gradlew connectedCheck", plain),
        ("rspec", [("spec", "till is expected to be open")]),
        ("mvn test", [("The cart, !", "adds")]),
        ("cargo nextest run", [("shop", "a) | all(")]),
        ("jest", [("", &long)]),
    ] {
        assert_eq!(narrowed(command, "report.xml", &failed), None, "{command}");
    }
}
