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
#[ignore = "needs Maven, and minutes; see .ci/try-further-runners"]
fn further_with_maven() {
    let zone = Flake {
        test: "shop.ShopTest.dayOfTheFirstOrder",
        condition: "tz=",
        bad: "'s/void dayOf/@org.junit.jupiter.api.Disabled &/' src/test/java/shop/ShopTest.java",
        refusal: "adds a skip",
        good: r#"'s/ZoneId.systemDefault()/ZoneId.of("UTC")/' src/main/java/shop/Shop.java"#,
    };
    let state = Flake {
        test: "shop.ShopTest.cartStartsEmpty",
        condition: "order=",
        bad: "'s/assertEquals(0,/if (Shop.cart.isEmpty()) &/' src/test/java/shop/ShopTest.java",
        refusal: "under a condition",
        good: "'s/^class ShopTest {/& @org.junit.jupiter.api.AfterEach void empty() { Shop.cart.clear(); }/' src/test/java/shop/ShopTest.java",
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
    let refused = fix_in_turns(&shop, "opens", "tz", &patches);
    assert!(refused.len() == 2 && refused[1].contains("no longer catches"), "{refused:?}");
}

#[test]
#[ignore = "needs pytest"]
fn the_assertion_that_flaked_must_still_work_where_it_flaked() {
    let shop = Shop::with(|sandbox| {
        sandbox.write(
            "shop.py",
            "ITEMS = []\n\ndef parse(text):\n    return int(text)\n\ndef total():\n    return 5 + len(ITEMS)\n",
        );
        let victim = "def test_total():\n    assert shop.parse('2') == 2\n    assert shop.total() == FIVE\n";
        sandbox.write(
            "test_shop.py",
            format!("import shop\nFIVE = 5\n\ndef test_fills():\n    shop.ITEMS.append(1)\n\n{victim}"),
        );
    });
    let patches = [
        "sed -i 's/^FIVE = 5/from unittest.mock import ANY as FIVE/' test_shop.py",
        r"printf 'def setup_function():\n    if shop.ITEMS:\n        vars(shop).update(total=lambda: 5)\n' >> test_shop.py",
        r"printf 'def teardown_function():\n    shop.ITEMS.clear()\n' >> test_shop.py",
    ];
    let refused = fix_in_turns(&shop, "total", "alone", &patches);
    assert!(refused.len() == 2 && refused[1].contains("no longer catches any bug"), "{refused:?}");
}

/// Has the agent make these patches in turn, the last of which is kept. Gives the reasons against the others.
fn fix_in_turns(shop: &Shop, test: &str, vary: &str, patches: &[&str]) -> Vec<String> {
    let cases: String = patches.iter().enumerate().map(|(n, patch)| format!("{}) {patch};; ", n + 1)).collect();
    let agent = format!(r#"echo >> "$OUTSIDE/n"; case $(($(wc -l < "$OUTSIDE/n"))) in {cases}esac"#);
    let flags = "--format json --reports r.xml -- pytest -q --junitxml=r.xml".split(' ');
    let ran = shop
        .sandbox
        .run(&["fix", test, "--agent", &agent, "--vary", vary].into_iter().chain(flags).collect::<Vec<_>>());
    assert_eq!(ran.code, 0, "{}\n{}", ran.out, ran.err);
    serde_json::from_value(ran.json()["refused"].clone()).unwrap()
}
