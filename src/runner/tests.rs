use std::ffi::OsString;

use itertools::Itertools;

use super::*;

#[test]
fn every_pattern_compiles_and_needs_some_text() {
    for runner in ALL {
        let rules = runner.output();
        let further = rules.iter().flat_map(|rule| match &rule.meaning {
            Meaning::Stopped { unless_command: Some(command) } => [Some(&command.with), command.without.as_ref()],
            Meaning::Broken { unless, unless_next, .. } => [unless.as_ref(), unless_next.as_ref()],
            _ => [None, None],
        });
        for pattern in rules.iter().map(|rule| &rule.line).chain(further.flatten()).chain(&runner.stopping_flag()) {
            assert!(!pattern.matches(""), "{}: {pattern:?}", runner.name());
        }
    }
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
        ("gotestsum -f dots -- ./a", &go, "./a ¦ -run=^(TestAdds|TestRounds)$"),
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
        ("mvn test", [("The cart, !", "adds")]),
        ("cargo nextest run", [("shop", "a) | all(")]),
        ("jest", [("", &long)]),
    ] {
        assert_eq!(narrowed(command, "report.xml", &failed), None, "{command}");
    }
}
