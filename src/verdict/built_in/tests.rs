use proptest::prelude::*;

use super::classify;
use crate::evidence::Evidence;
use crate::verdict::Cause::{self, *};

const WRONG_VALUE: &str = "expected: <30> but was: <20>";

fn failure(message: &str) -> Evidence {
    Evidence { message: message.into(), ..Evidence::default() }
}

fn flake(message: &str) -> Evidence {
    Evidence { passed_on_retry: Some(true), ..failure(message) }
}

fn with_code(evidence: Evidence, language: &str, code: &str) -> Evidence {
    Evidence { language: language.into(), code: code.into(), ..evidence }
}

#[track_caller]
fn expect(evidence: &Evidence, cause: Cause) -> f64 {
    let verdict = classify(evidence);
    assert_eq!(verdict.cause, cause, "{verdict:?} for {evidence:?}");
    assert!(evidence.text().contains(&verdict.quote) && verdict.quote.is_empty() == (cause == Unknown), "{verdict:?}");
    verdict.confidence.get()
}

#[test]
fn a_failure_that_names_its_cause_is_believed_on_every_platform() {
    for (message, cause) in [
        ("java.net.BindException: Address already in use", ResourceCollision),
        ("Error: listen EADDRINUSE :::3000", ResourceCollision),
        (
            "Only one usage of each socket address (protocol/network address/port) is normally permitted.",
            ResourceCollision,
        ),
        ("OSError: [Errno 28] No space left on device", ResourceCollision),
        ("dial tcp: lookup api.shop.io: no such host", RealNetworkDependency),
        ("Response status code does not indicate success: 429 (Too Many Requests).", RealNetworkDependency),
        ("called `Result::unwrap()` on an `Err` value: failed to lookup address information", RealNetworkDependency),
    ] {
        let busy_test = "void t() { new Thread(job).start(); Thread.sleep(50); latch.await(); }";
        assert!(expect(&with_code(failure(message), "java", busy_test), cause) >= 0.9);
    }
}

#[test]
fn a_time_out_is_believed_only_once_it_has_gone_away() {
    let message = "thrown: \"Exceeded timeout of 5000 ms for a test.\"";
    assert!(expect(&flake(message), AsyncTiming) >= 0.7);
    assert!(expect(&failure(message), AsyncTiming) <= 0.5);
}

#[test]
fn the_quote_from_a_long_line_has_the_telling_words() {
    let evidence =
        failure(&format!("{}No space left on device{}", "cannot open é ".repeat(40), " giving up".repeat(40)));
    expect(&evidence, ResourceCollision);
    assert!(classify(&evidence).quote.contains("No space left"));
}

#[test]
fn a_refused_connection_is_told_by_where_it_went() {
    expect(&flake("dial tcp 127.0.0.1:4000: connection refused"), AsyncTiming);
    expect(&flake("dial tcp 203.0.113.7:443: connection refused"), RealNetworkDependency);
}

#[test]
fn values_are_compared() {
    expect(&flake("expected: <[a, b, c]> but was: <[b, a, c]>"), NondeterministicData);
    expect(&flake("expected: <[a, b, c]> but was: <[a, b, d]>"), Unknown);
    expect(&flake("assert '2027-03-01' == '2027-02-28'"), TimeZoneOrClock);
}

#[test]
fn frames_source_excerpts_and_hoped_for_errors_are_not_signs() {
    for trace in [
        "java.lang.AssertionError\n\tat shop.SocketTimeoutHandler.run(SocketTimeoutHandler.java:4)",
        "    with raises(TimeoutError):\n>       pay()\nE       AssertionError",
        "Traceback (most recent call last):\n  File \"a.py\", line 3\n    retry(on=TimeoutError)\nAssertionError",
        "Error: no\n> 12 |   expect(pay).toThrow(TimeoutError)",
        "Expected java.net.BindException to be thrown, but nothing was thrown.",
    ] {
        expect(&Evidence { trace: trace.into(), ..flake("") }, Unknown);
    }
}

#[test]
fn a_sleep_is_found_in_every_language_but_not_in_comments_or_strings() {
    for (language, call, frame) in [
        ("csharp", "await Task.Delay(50)", "[Fact] public void T() {\n$;\n}"),
        ("go", "time.Sleep(50)", "func TestT(t *testing.T) {\n$\n}"),
        ("java", "Thread.sleep(50)", "@Test void t() {\n$;\n}"),
        ("javascript", "setTimeout(done, 50)", "test('t', () => {\n$;\n})"),
        ("kotlin", "delay(50)", "@Test fun t() {\n$\n}"),
        ("python", "time.sleep(1)", "def test_t():\n    $\n    pass"),
        ("rust", "sleep(PAUSE)", "#[test] fn t() {\n$;\n}"),
        ("typescript", "await sleep(50)", "it('t', () => {\n$;\n})"),
    ] {
        let test = |line: &str| with_code(flake(WRONG_VALUE), language, &frame.replace('$', line));
        assert!(expect(&test(call), AsyncTiming) >= 0.6);
        expect(&test(&format!("{} {call}", if language == "python" { "#" } else { "//" })), Unknown);
        expect(&test(&format!("log(\"é {call}\")")), Unknown);
    }
}

#[test]
fn shared_state_is_left_over_or_missing() {
    for (language, state, writes, reads) in [
        ("python", "seen = []", "def test_t():\n    seen.append(1)", "def test_t():\n    assert seen[0] == 1"),
        ("java", "static int seen = 0;", "void t() { seen++; }", "void t() { assertEquals(1, seen); }"),
        ("csharp", "static int Seen = 0;", "void T() { Seen += 1; }", "void T() { Assert.Equal(1, Seen); }"),
        ("go", "var seen = 0", "func TestT() { seen = 2 }", "func TestT() { check(seen) }"),
        ("javascript", "let seen = {};", "it('t', () => { seen.a = 1 })", "it('t', () => { check(seen.a) })"),
    ] {
        let test = |code| Evidence {
            state: format!("src/seen.x:4\n{state}"),
            ..with_code(flake(WRONG_VALUE), language, code)
        };
        assert!(expect(&test(writes), SharedTestState) > expect(&test(reads), SharedTestState));
        expect(&Evidence { message: "KeyError: 'tea'".into(), ..test(reads) }, OrderDependentFixture);
    }
}

#[test]
fn code_alone_does_not_make_a_wrong_value_a_confident_flake() {
    let never_passed = |code| with_code(failure(WRONG_VALUE), "java", code);
    expect(&never_passed("void t() { check(new HashMap<>()); }"), Unknown);
    assert!(expect(&never_passed("void t() { new Thread(job).start(); Thread.sleep(9); }"), AsyncTiming) <= 0.5);
}

#[test]
fn a_possible_race_in_the_product_is_not_a_confident_flake() {
    let test =
        |wait| with_code(flake("timed out"), "java", &format!("void t() {{ worker = new Thread(job); {wait} }}"));
    assert!(expect(&test("Thread.sleep(50);"), AsyncTiming) >= 0.9);
    assert!(expect(&test("worker.join();"), AsyncTiming) <= 0.5);
    assert!(expect(&flake("timed out: deadlock detected"), AsyncTiming) <= 0.5);
}

#[test]
fn a_product_bug_needs_a_steady_failure_in_a_test_that_was_read() {
    let steady = Evidence {
        history: "2027-01-01 passed\n2027-01-02 failed\n2027-01-03 failed\n2027-01-04 failed".into(),
        ..with_code(failure(WRONG_VALUE), "java", "void t() { assertEquals(30, total()); }")
    };
    expect(&steady, ProductBug);
    expect(&Evidence { history: "2027-01-01 passed\n2027-01-02 failed".into(), ..steady.clone() }, Unknown);
    expect(&Evidence { history: format!("failed\n{}", steady.history), ..steady.clone() }, Unknown);
    expect(&Evidence { code: String::new(), ..steady.clone() }, Unknown);
    expect(&Evidence { passed_on_retry: Some(true), ..steady.clone() }, Unknown);
    expect(&Evidence { known_flake: Some(true), ..steady }, Unknown);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_evidence_gets_a_true_quote(
        language in "java|python|go|rust|csharp|kotlin|typescript",
        code in r#"(sleep\(|random|//|#|"|é|\r?\n| |\{|\}|x = 1|a\.add\(){0,30}"#,
        trace in r"(timed out|\[a, b\]|\[b, a\]|é|\r?\n| |E   |expected| but |not yet implemented){0,40}",
    ) {
        let evidence = Evidence { trace, state: code.clone(), ..with_code(flake(""), &language, &code) };
        let verdict = classify(&evidence);
        prop_assert!(evidence.text().contains(&verdict.quote));
        prop_assert_ne!(verdict.cause, ProductBug);
    }
}
