use super::*;

/// Each link as `kind | message | telling frames`.
fn chain(message: &str, trace: &str) -> Vec<String> {
    let trace = Trace::parse(&Failure { message: message.into(), trace: trace.into(), ..Failure::default() });
    let frames = |link: &Link| link.telling_frames().map(|frame| frame.name.as_str()).collect::<Vec<_>>().join(" ");
    trace.links().map(|link| format!("{} | {} | {}", link.kind, link.message, frames(link))).collect()
}

#[test]
fn the_jvm_has_causes_modules_and_suppressed_errors() {
    let trace = "shop.PayException: declined
\tat app//shop.Till.lambda$pay$3(Till.java:9)
\tat java.base/java.util.ArrayList.forEach(ArrayList.java:1511)
\tat shop.TillTest.pays cash(TillTest.kt:4)
\tat org.junit.runners.ParentRunner.run(ParentRunner.java:363)
\tSuppressed: java.io.IOException: close failed
\t\tat shop.Till.close(Till.java:20)
Caused by: java.net.SocketTimeoutException: Read timed out
\tat java.base/sun.nio.ch.NioSocketImpl.timedRead(NioSocketImpl.java:288)
\t... 12 more";
    assert_eq!(
        chain("declined", trace),
        [
            "shop.PayException | declined\njava.io.IOException | shop.Till.lambda$pay$ shop.TillTest.pays cash",
            "java.net.SocketTimeoutException | Read timed out | sun.nio.ch.NioSocketImpl.timedRead",
        ]
    );
}

#[test]
fn a_thread_dump_in_a_message_is_not_the_stack() {
    let trace = "java.util.concurrent.TimeoutException: gave up\n\n\"pool-3\" prio=5 tid=9 runnable
        at shop.Poller.spin(Poller.java:3)\n\n\tat shop.Waits.until(Waits.java:7)";
    assert_eq!(chain("", trace), ["java.util.concurrent.TimeoutException | gave up | shop.Waits.until"]);
}

#[test]
fn dotnet_has_its_causes_in_the_message() {
    let message = "Shop.PayException : declined\n---- System.Net.Sockets.SocketException : Connection refused";
    let trace = r"   at Shop.Till.<>c__DisplayClass4_0.<Pay>b__1(Int32 n) in C:\src\Till.cs:line 12
   at System.Threading.Tasks.Task.InnerInvoke()
--- End of stack trace from previous location ---
   at Shop.TillTests.Pays() in C:\src\TillTests.cs:line 8
   at Xunit.Sdk.TestInvoker`1.Invoke()";
    assert_eq!(
        chain(message, trace),
        [
            "Shop.PayException | declined | Shop.Till.<>c__DisplayClass.<Pay>b__ Shop.TillTests.Pays",
            "System.Net.Sockets.SocketException | Connection refused | ",
        ]
    );
}

#[test]
fn python_is_read_from_its_end() {
    let trace = r#"Traceback (most recent call last):
  File "/usr/lib/python3.11/socket.py", line 9, in connect
    raise err
ConnectionRefusedError: [Errno 111] Connection refused

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "/usr/lib/python3.11/unittest/case.py", line 57, in run
    yield
  File "/w/tests/test_till.py", line 4, in test_pays
    till.pay()
  File "/w/till.py", line 8, in pay
    raise Declined("no bank")
till.Declined: no bank"#;
    assert_eq!(
        chain("", trace),
        [
            "till.Declined | no bank | till.py:pay test_till.py:test_pays",
            "ConnectionRefusedError | [Errno 111] Connection refused | socket.py:connect",
        ]
    );
}

#[test]
fn pytest_names_a_function_before_its_file() {
    let trace = "    def test_pays():\n>       pay(3)\n\ntests/test_till.py:4: \n_ _ _\n.venv/lib/site-packages/bank.py:2: in send
    check()\n_ _ _\n\n    def check():\n>       assert total() == 3\nE       assert 2 == 3\nE        +  where 2 = total()\n\ntill.py:9: AssertionError";
    assert_eq!(chain("", trace), ["AssertionError | assert 2 == 3 | till.py:check test_till.py:test_pays"]);
}

#[test]
fn javascript_has_causes_and_prints_its_source() {
    let trace = "TypeError: fetch failed\n\n  3 | test('pays', () => {\n> 4 |   pay()\n    |   ^
    at node:internal/deps/undici/undici:13502:13
    at async Till.pay (/w/src/till.js:8:5)
    at /w/node_modules/jest-circus/build/run.js:1:1
 ❯ test/till.test.js:4:3
  [cause]: Error: connect ECONNREFUSED";
    assert_eq!(
        chain("fetch failed", trace),
        ["TypeError | fetch failed | till.js:Till.pay till.test.js", "Error | connect ECONNREFUSED | "]
    );
}

#[test]
fn go_keeps_only_the_running_goroutine() {
    let trace = "=== RUN   TestPays\npanic: nil map\n\ngoroutine 7 [running]:\ntesting.tRunner.func1.2({0x5})
\t/usr/local/go/src/testing/testing.go:1 +0x1\nshop/till.(*Till).Pay.func2(0xc000012345)\n\t/w/till.go:9 +0x2d
\ngoroutine 9 [select]:\nshop/till.poll()\n\t/w/poll.go:3 +0x1";
    assert_eq!(chain("", trace), [" | panic: nil map | shop/till.(*Till).Pay.func"]);
    assert_eq!(
        chain("", "    till_test.go:12: got 2, want 3\n--- FAIL: TestPays (0.01s)"),
        [" | got 2, want 3 | till_test.go"]
    );
}

#[test]
fn rust_looks_the_same_with_and_without_a_backtrace() {
    let panic = "thread 'till::pays' (4711) panicked at src/till.rs:9:5:\nno bank";
    let with = format!("{panic}\nstack backtrace:\n   0: shop::till::pay\n             at ./src/till.rs:9:5");
    let without = format!("{panic}\nnote: run with `RUST_BACKTRACE=1` environment variable to display a backtrace");
    assert_eq!(chain("", &with), [" | no bank | till.rs"]);
    assert_eq!(chain("", &without), chain("", &with));
}
