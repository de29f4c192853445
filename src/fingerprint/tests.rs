use proptest::prelude::*;

use super::*;
use crate::report::Failure;
use crate::testing::seeded;

fn of_text(trace: &str) -> Fingerprint {
    Fingerprint::of(&Trace::parse(&Failure { trace: trace.into(), ..Failure::default() }))
}

fn thrown(message: &str) -> Fingerprint {
    of_text(&format!("shop.ApiException: {message}\n\tat shop.Api.call(Api.java:10)"))
}

fn asserted(message: &str) -> Fingerprint {
    of_text(&format!("java.lang.AssertionError: {message}\n\tat shop.CartTest.adds(CartTest.java:10)"))
}

/// People keep fingerprints in their lists. If this fails, raise `VERSION` and write the upgrade step.
#[test]
fn a_fingerprint_is_the_same_in_every_release() {
    let trace = "shop.ApiException: status 429 from localhost:8080 after 30 ms\n\tat shop.Api.call(Api.java:10)";
    let (current, aliases) =
        Fingerprint::with_aliases(&Trace::parse(&Failure { trace: trace.into(), ..Failure::default() }));
    assert_eq!((current.as_str(), aliases), ("v2-af03e807de17", vec![String::from("v1-af03e807de17").into()]));
}

#[test]
fn the_machine_the_session_and_an_objects_address_are_left_out() {
    for (text, one, other) in [
        ("no such element: #pay\nSystem info: host: '@', ip: '10.1.4.9'", "fv-az1", "builder"),
        ("no such element: #pay\nCapabilities {browserName: chrome, userDataDir: @}", "one", "two"),
        ("no such element: #pay\n  (Session info: chrome=@)", "120.0", "121.3"),
        ("stale element\nCommand: [@, clickElement {id=f.1}]", "b81e66a0c94d4f37825b", "0a1e66a0c94d4f378999"),
        ("[  FAILED  ] Shop.Pays (@ ms)\n[==========] 1 test from 1 test suite ran. (@ ms total)", "12", "31"),
        ("expected <MagicMock name='till' id='@'> to be open", "140011", "139877"),
        ("expected #<Shop::Till:@> to be open", "1240", "0x55d0"),
        ("expected (*shop.Till)(@) to be open", "0xc0012", "0x1400a"),
        ("expected shop.Till@@ to be open", "1b2c", "9f0"),
    ] {
        let with = |noise| asserted(&text.replace("@@", &format!("%{noise}")).replace('@', noise).replace('%', "@"));
        assert_eq!(with(one), with(other), "{text}");
    }
    assert_ne!(asserted("expected 12 ms"), asserted("expected 31 ms"));
    assert_ne!(asserted("no such element: #pay\nSession ID: 1"), asserted("no such element: #cart\nSession ID: 1"));
}

#[test]
fn noise_is_left_out() {
    for (one, other) in [
        ("refused by db.internal:5432 from 10.0.3.17", "refused by db.internal:6543 from 10.9.0.2"),
        ("worker-3 lost job 7d4f1c9a0b", "worker-12 lost job e01b77c3d9"),
        ("x-request-id: abcDEF was throttled", "x-request-id: zyxWVU was throttled"),
        ("lease ended Tue Mar 3 09:15:00 2026", "lease ended Fri Oct 16 23:01:59 2026"),
        ("no answer in 1m30.5s", "no answer in 45s"),
        (r"cannot open C:\Users\a\AppData\Temp\x1\db.lock", "cannot open /home/runner/work/shop/db.lock"),
        ("cannot open /tmp/tmpab_xk9zq", "cannot open /tmp/tmpq0ppw2ee"),
        ("stale <Cart object at 0x7f3a10>", "stale <Cart object at 0x55e8c4>"),
    ] {
        assert_eq!(thrown(one), thrown(other), "{one}");
    }
    assert_eq!(
        asserted("expected 200 from localhost:40001 after 12 ms"),
        asserted("expected 200 from localhost:52817 after 9 ms")
    );
}

#[test]
fn what_names_a_fault_is_kept() {
    for (one, other) in [
        ("HTTP 429", "HTTP 503"),
        ("error code 1062", "error code 1213"),
        ("failed (0x80070005)", "failed (0x80070020)"),
        ("ORA-00060 raised", "ORA-01555 raised"),
        ("model=claude-3-5-sonnet-20240620 refused", "model=claude-3-5-sonnet-20241022 refused"),
        ("GET /api/orders/7 failed", "GET /api/users/7 failed"),
        ("cannot open /home/a/stock.csv", "cannot open /home/a/prices.csv"),
        ("cannot decode utf8", "cannot decode utf16"),
    ] {
        assert_ne!(thrown(one), thrown(other), "{one}");
    }
}

#[test]
fn asserted_values_are_kept() {
    for (one, other) in [
        ("expected <1700000000> but was <1700000001>", "expected <1700000000> but was <1700003600>"),
        ("expected 2026-03-01 but was 2026-03-02", "expected 2026-03-01 but was 2025-03-01"),
        ("expected 30s but was 20s", "expected 30s but was 0s"),
        ("rows differ\n1 | Ada", "rows differ\n1 | Bo"),
    ] {
        assert_ne!(asserted(one), asserted(other), "{one}");
    }
}

#[test]
fn two_bare_asserts_in_one_test_differ() {
    let failed = |statement: &str, line: u32| {
        of_text(&format!(
            "    def test_till():\n>       {statement}\nE       assert False\n\ntest_till.py:{line}: AssertionError"
        ))
    };
    assert_ne!(failed("assert till.is_open()", 4), failed("assert till.is_empty()", 5));
    assert_eq!(failed("assert till.is_open()", 4), failed("assert till.is_open()", 40));
}

#[test]
fn the_root_cause_counts() {
    let wrapped = |cause: &str| {
        of_text(&format!("shop.PayException: failed\n\tat shop.Till.pay(Till.java:1)\nCaused by: {cause}"))
    };
    assert_ne!(wrapped("shop.HttpException: status 429"), wrapped("shop.HttpException: status 400"));
    assert_ne!(wrapped("java.io.EOFException"), wrapped("java.lang.NullPointerException"));
}

#[test]
fn every_part_of_how_a_test_failed_counts() {
    for text in [
        "java.util.concurrent.ExecutionException: x\nCaused by: java.lang.NullPointerException\n\tat shop.A§.get(A.java:1)",
        "shop.PayException: x\nCaused by: shop.HttpException: status 40§\nCaused by: java.io.IOException: closed",
        "java.lang.AssertionError: \n-- failure 1 --\nno\nat A.b(A.java:1)\n-- failure 2 --\nwas §\nat A.b(A.java:2)",
        "java.lang.AssertionError: no\n\tat shop.A.b(A.java:1)\n\tSuppressed: shop.Teardown§Exception: x",
        "TimeoutError: click\nCall log:\n  - waiting for getByText('Step §')\n  - retrying",
        "Error: no\n\n> 4 | expect(step§).toBe(true)\n    | ^\n    at a.test.js:4:1",
        "thread 'w' panicked at a.rs:1:1:\nx\nstack backtrace:\n 0: a::b\nthread 't' panicked at b.rs:1:1:\nwas §",
        "java.lang.AssertionError: expected </app/a/list> but was </app/v§/list>",
        "java.lang.AssertionError: expected localhost:808§",
    ] {
        assert_ne!(of_text(&text.replace('§', "1")), of_text(&text.replace('§', "2")), "{text}");
    }
}

#[test]
fn noise_is_left_out_even_beside_values() {
    for text in [
        "    a_test.go:9: got 1\n2026/03/01 10:15:3§ starting",
        "    a_test.go:9: dial tcp 172.17.0.§:5432, 2.00341§s gone, goroutine §, TestA (9m5§s)",
        "shop.Timeout: test timed out\n\tat shop.T$$Lambda$39§/211290013§.apply(Unknown Source)\n\tat shop.T.run(T.java:9)",
        "shop.WaitException: Expected condition failed, Session ID: 9f§ in shop.T$$Lambda$41§/0x0008",
        "shop.ApiException: x\n\tat shop.Cart$MockitoMock$Ab§kQ.get(Unknown Source)",
        "OSError: cannot open /tmp/cart-aB§xQz",
    ] {
        assert_eq!(of_text(&text.replace('§', "1")), of_text(&text.replace('§', "2")), "{text}");
    }
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn ports_lines_and_ids_never_count(port in 1024u16.., line in 1u32..9999, id in any::<u128>(), lambda in 0u8..99) {
        let failure = |port: u16, line: u32, id: u128, lambda: u8| {
            let id = format!("{id:032x}");
            let id = [&id[..8], &id[8..12], &id[12..16], &id[16..20], &id[20..]].join("-");
            of_text(&format!("java.net.BindException: {id} on 127.0.0.1:{port}\n\tat shop.Server.lambda$start${lambda}(Server.java:{line})"))
        };
        prop_assert_eq!(failure(port, line, id, lambda), failure(8080, 1, 0, 0));
    }

    #[test]
    fn asserted_numbers_always_count(one in any::<i64>(), other in any::<i64>()) {
        let was = |number| asserted(&format!("expected: <0> but was: <{number}>"));
        prop_assert_eq!(was(one) == was(other), one == other);
    }

    #[test]
    fn line_ends_never_count(text in "(at |E   |Caused by: |File \"|❯ |thread '| panicked at |.go:1|\\(|\\)|: |\t|\n|/tmp/|[a-zA-Z0-9é.]{1,4}){0,40}") {
        prop_assert_eq!(of_text(&text), of_text(&text.replace('\n', "\r\n")));
    }
}
