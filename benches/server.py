#!/usr/bin/env python3
"""Sends a day of a very large company's results through the API, to two workers on a throw-away PostgreSQL.

Usage: benches/server.py target/release/flakeward [RUNS]. All of it stays on loopback. Linux only.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from pathlib import Path

SHARDS, TESTS_A_SHARD, CLIENTS = 2, 2_500, 4
FLAKY_TESTS_A_SHARD, FLAKE_RATE, BREAKAGE_RATE = 100, 0.01, 0.02
GIVE_UP_SECONDS = 600
POSTGRES = Path(__file__).resolve().parent.parent / ".ci" / "postgres"
ERRORS = [
    ("java.net.BindException", "Address already in use: localhost:{}"),
    ("java.util.concurrent.TimeoutException", "Timed out after {} ms"),
    ("java.net.SocketException", "Connection reset by 10.0.0.7:{}"),
]


def case(shard: int, test: int, body: str = "") -> str:
    home = f"shop.m{shard}.Feature{test // 25}Test"
    return f'<testcase classname="{home}" name="scenario{test}" time="0.1">{body}</testcase>'


def trace(shard: int, test: int, kind: str, message: str) -> str:
    own = f"shop.m{shard}.Feature{test // 25}"
    frames = [f"{own}.run(Feature.java:31)", f"{own}Test.scenario{test}(FeatureTest.java:40)"]
    frames += [f"org.junit.platform.engine.Node{n}.execute(Node.java:{n})" for n in range(30)]
    return "\n\tat ".join([f"{kind}: {message}", *frames])


PASSING = [[case(shard, test) for test in range(TESTS_A_SHARD)] for shard in range(SHARDS)]


def report(run: int, shard: int) -> bytes:
    chance, cases = random.Random(run * SHARDS + shard), PASSING[shard].copy()
    for test in range(0, TESTS_A_SHARD, TESTS_A_SHARD // FLAKY_TESTS_A_SHARD):
        if chance.random() < FLAKE_RATE:
            kind, pattern = ERRORS[test % len(ERRORS)]
            message = pattern.format(chance.randrange(30_000, 60_000))
            body = f"<stackTrace>{trace(shard, test, kind, message)}</stackTrace>"
            cases[test] = case(shard, test, f'<flakyFailure type="{kind}" message="{message}">{body}</flakyFailure>')
    if chance.random() < BREAKAGE_RATE:
        test, kind, message = chance.randrange(TESTS_A_SHARD), "java.lang.AssertionError", f"expected {run} but was 0"
        body = trace(shard, test, kind, message)
        cases[test] = case(shard, test, f'<failure type="{kind}" message="{message}">{body}</failure>')
    return f'<testsuite name="shop">{"".join(cases)}</testsuite>'.encode()


def call(address: str, path: str, body: bytes | None = None, kind: str = "application/json") -> bytes:
    connection = HTTPConnection(address, timeout=120)
    connection.request("GET" if body is None else "POST", path, body, {"Content-Type": kind})
    reply = connection.getresponse()
    text = reply.read()
    connection.close()
    assert reply.status // 100 == 2, f"{path}: {reply.status} {text!r}"
    return text


def upload(address: str, run: int) -> None:
    branch = "main" if run % 4 == 0 else f"topic-{run // 3}"
    for shard in range(SHARDS):
        query = f"run={run}&cell=linux&job=shard{shard}&commit={run:040x}&branch={branch}"
        call(address, f"/api/runs?{query}", report(run, shard), "application/xml")


def wait_until_judged(address: str, deadline: float) -> None:
    while json.loads(call(address, "/api/jobs")):
        assert time.monotonic() < deadline, "the workers did not finish in time"
        time.sleep(0.2)


def load(address: str, runs: range) -> float:
    """Seconds from the first upload until the last is judged."""
    start = time.monotonic()
    with ThreadPoolExecutor(CLIENTS) as clients:
        list(clients.map(lambda run: upload(address, run), runs, timeout=GIVE_UP_SECONDS))
    wait_until_judged(address, start + GIVE_UP_SECONDS)
    return time.monotonic() - start


def milliseconds(action: Callable[[], object]) -> float:
    start = time.monotonic()
    action()
    return (time.monotonic() - start) * 1000


def answer_times(address: str, spare_runs: range) -> dict[str, float]:
    """Medians. The spare runs are uploaded, to see what the first page after a change costs."""
    after_change = []
    for run in spare_runs:
        load(address, range(run, run + 1))
        after_change.append(milliseconds(lambda: call(address, "/")))
    time.sleep(2)
    incident = json.loads(call(address, "/api/incidents?q=BindException"))["items"][0]
    kind, message = ERRORS[0][0], ERRORS[0][1].format(40_000)
    failure = json.dumps({"type": kind, "message": message, "trace": trace(0, 0, kind, message)}).encode()
    requests: dict[str, tuple[str, bytes | None]] = {
        "front page": ("/", None),
        "incident": (f"/incidents/{incident['id']}", None),
        "test": (f"/test?id={incident['tests'][0]}", None),
        "run": (f"/runs/{spare_runs[0]}", None),
        "search": ("/search?q=timed+out", None),
        "inbox": ("/inbox", None),
        "match": ("/api/match", failure),
    }

    def median(path: str, body: bytes | None) -> float:
        return statistics.median(milliseconds(lambda: call(address, path, body)) for _ in range(41))

    times = {name: median(*request) for name, request in requests.items()}
    return times | {"first page after an upload": statistics.median(after_change)}


@contextmanager
def started(folder: str, *command: str) -> Iterator[tuple[int, str]]:
    """Gives the process's id and its first line."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("FLAKEWARD_")}
    with subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            yield process.pid, process.stderr.readline().strip()
        finally:
            process.terminate()
            print(process.communicate()[1], end="", file=sys.stderr)


def peak_mib(process: int) -> int:
    return int(Path(f"/proc/{process}/status").read_text().split("VmHWM:")[1].split()[0]) // 1024


def main(binary: str, runs: int) -> None:
    with ExitStack() as stack:
        data, work = (stack.enter_context(tempfile.TemporaryDirectory()) for _ in range(2))
        url = subprocess.check_output([POSTGRES, "start", data], text=True).strip()
        stack.callback(subprocess.call, [POSTGRES, "stop", data])
        serve = [binary, "serve", "--db", url, "--listen", "127.0.0.1:0", "--jobs", "0"]
        server, line = stack.enter_context(started(work, *serve))
        workers = [stack.enter_context(started(work, binary, "worker", "--db", url))[0] for _ in range(2)]
        address, load_before = line.removeprefix("Listening on http://"), os.getloadavg()[0]

        seconds = load(address, range(runs // 10))
        early = answer_times(address, range(runs, runs + 5))
        seconds += load(address, range(runs // 10, runs))
        load_after = os.getloadavg()[0]
        late = answer_times(address, range(runs + 5, runs + 10))
        results = sum(json.loads(call(address, f"/api/runs/{run}"))["summary"]["tests"] for run in range(runs))

        print(f"{results:,} results in {runs:,} runs, uploaded and judged in {seconds:.0f} s")
        print(f"peak MiB: server {peak_mib(server)}, workers {[peak_mib(worker) for worker in workers]}")
        print(f"load average on {os.cpu_count()} cores: {load_before:.1f} before, {load_after:.1f} after")
        for name, early_time in early.items():
            print(f"{name}: {early_time:.1f} ms at a tenth, {late[name]:.1f} ms when full")


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()), int(sys.argv[2]) if len(sys.argv) > 2 else 2_000)
