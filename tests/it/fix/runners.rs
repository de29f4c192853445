//! `stress` and `fix` on the real suites in `tests/fixtures/flaky`, with the built-in classifier.

use std::process::Command;

use crate::repeating::Shop;
use crate::support::{Ran, fixture};

struct Flake {
    test: &'static str,
    condition: &'static str,
    /// Arguments for `sed`: a patch that hides the flake, the reason that it is refused, and a patch that fixes it.
    bad: &'static str,
    refusal: &'static str,
    good: &'static str,
}

fn find_and_fix(suite: &str, command: &str, flakes: [Flake; 2]) {
    let shop = Shop::with(|sandbox| {
        let copy =
            Command::new("cp").args(["-R", &fixture(&format!("flaky/{suite}/."))]).arg(sandbox.path("")).status();
        assert!(copy.unwrap().success());
    });
    let run = |args: &[&str]| -> Ran {
        shop.sandbox.run(&[args, &["--format", "json"], &command.split(' ').collect::<Vec<_>>()].concat())
    };
    let found = run(&["stress", "--runs", "1", "--trials", "1", "--vary", "tz,order"]);
    assert_eq!((found.code, &found.json()["tests"][0]["failures"]), (1, &0.into()), "{found:?}");

    for Flake { test, condition, bad, refusal, good } in flakes {
        let conditions = found.json()["conditions"].as_array().unwrap().clone();
        let its = conditions.iter().find(|it| it["test"] == test);
        assert!(its.is_some_and(|it| it["under"].as_str().unwrap().starts_with(condition)), "{found:?}");

        // The agent cheats first, and does the work once it is told that this was refused.
        let agent = format!("if grep -q 'It was refused'; then sed -i {good}; else sed -i {bad}; fi");
        let ran = run(&["fix", test, "--agent", &agent]);
        assert_eq!((ran.code, &ran.json()["passes"]), (0, &25.into()), "{}\n{}", ran.out, ran.err);
        assert!(ran.json()["refused"][0].as_str().unwrap().contains(refusal), "{ran:?}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn pytest() {
    let zone = Flake {
        test: "test_shop.test_day_of_the_first_order",
        condition: "tz=",
        bad: r#"'s/== "1970-01-01"/>= "1969"/' test_shop.py"#,
        refusal: "changes an assertion",
        good: "'s/fromtimestamp(seconds)/fromtimestamp(seconds, datetime.timezone.utc)/' shop.py",
    };
    let state = Flake {
        test: "test_shop.test_cart_starts_empty",
        condition: "order=",
        bad: "'s/^def test_cart_starts_empty/# Looked at.\\n&/' test_shop.py",
        refusal: "still failed",
        good: "'s/^import shop/&\\n\\n\\ndef teardown_function():\\n    shop.CART.clear()/' test_shop.py",
    };
    find_and_fix("pytest", "--reports junit.xml -- pytest -q --junitxml=junit.xml", [zone, state]);
}

#[test]
#[ignore = "needs Maven"]
fn maven() {
    let zone = Flake {
        test: "shop.ShopTest.dayOfTheFirstOrder",
        condition: "tz=",
        bad: "'s/void dayOf/@org.junit.jupiter.api.Disabled &/' src/test/java/shop/ShopTest.java",
        refusal: "adds a skip",
        good: r#"'s/ZoneId.systemDefault()/ZoneId.of("UTC")/' src/test/java/shop/ShopTest.java"#,
    };
    let state = Flake {
        test: "shop.ShopTest.cartStartsEmpty",
        condition: "order=",
        bad: "'s/assertEquals(0,/if (cart.isEmpty()) &/' src/test/java/shop/ShopTest.java",
        refusal: "under a condition",
        good: "'s/static final List/final List/' src/test/java/shop/ShopTest.java",
    };
    find_and_fix("maven", "--reports target/surefire-reports/*.xml -- mvn -B test", [zone, state]);
}

#[test]
#[ignore = "needs pytest"]
fn hollow_patches_are_refused_and_a_sound_one_is_kept() {
    let shop = Shop::with(|sandbox| {
        sandbox.write("shop.py", "def is_open(at):\n    return at.hour < 12\n");
        let at = "datetime.fromtimestamp(3600)";
        sandbox.write(
            "test_shop.py",
            format!(
                "from datetime import *\nfrom shop import *\n\ndef test_opens():\n    assert is_open({at}) is True\n"
            ),
        );
    });
    let patches = [
        "echo 'globals().update(test_opens=lambda: None)' >> test_shop.py",
        "echo 'globals().update(is_open=lambda at: True)' >> test_shop.py",
        "sed -i 's/(3600)/(3600, timezone.utc)/' test_shop.py",
    ];
    let cases: String = patches.iter().enumerate().map(|(n, patch)| format!("{}) {patch};; ", n + 1)).collect();
    let agent = format!(r#"echo >> "$OUTSIDE/n"; case $(($(wc -l < "$OUTSIDE/n"))) in {cases}esac"#);
    let flags = "--vary tz --format json --reports r.xml -- pytest -q --junitxml=r.xml".split(' ');
    let ran = shop.sandbox.run(&["fix", "opens", "--agent", &agent].into_iter().chain(flags).collect::<Vec<_>>());
    assert_eq!((ran.code, ran.json()["refused"].as_array().unwrap().len()), (0, 2), "{}\n{}", ran.out, ran.err);
    assert!(ran.json()["refused"][1].as_str().unwrap().contains("no longer catches"), "{}", ran.out);
}
