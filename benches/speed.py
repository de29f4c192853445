"""Times a release build beside the baseline script and, if it is given, Allure. Linux only.

Usage: python3 benches/speed.py [--binary target/release/flakeward] [--allure PATH]
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROUNDS = 7
TESTS_A_FILE = 2_000
ONE_FAILS_IN = 400

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s | {self.mebibytes:.0f} MiB"


def measure(command: Command, folder: Path) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"failed: {command}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def compare(commands: dict[str, Callable[[int], Command]], folder: Path, rounds: int = ROUNDS) -> None:
    """Takes turns, so that a busy moment slows every command alike, and prints each one's median."""
    turns = [[measure(command(turn), folder) for command in commands.values()] for turn in range(rounds)]
    for name, costs in zip(commands, zip(*turns, strict=True), strict=True):
        median = Cost(statistics.median(cost.seconds for cost in costs), max(cost.mebibytes for cost in costs))
        print(f"| {name} | {median} |", flush=True)


def case(number: int, error: str = "", frames: Iterable[str] = ()) -> str:
    head = f'<testcase classname="org.example.billing.Area{number // 20}Test" name="behaves{number}" time="0.01"'
    stack = "".join(f"\n\tat org.example.{frame}(Source.java:1)" for frame in frames)
    failure = f'<failure message="{error}">java.io.IOException: {error}{stack}</failure>'
    return f"{head}>{failure}</testcase>\n" if error else f"{head}/>\n"


def write_report(path: Path, cases: Iterable[str]) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.open("w") as report:
        report.writelines(['<testsuite name="billing">\n', *cases, "</testsuite>\n"])


def ordinary(number: int, salt: int = 0) -> str:
    fails = (number + salt) % ONE_FAILS_IN == 0
    return case(number, f"no reply from localhost:{20_000 + number % 9_999}" if fails else "", ["Ledger.post"])


def write_run(folder: Path, results: int) -> None:
    for first in range(0, results, TESTS_A_FILE):
        write_report(folder / f"TEST-{first}.xml", map(ordinary, range(first, first + TESTS_A_FILE)))


def reading(binary: Path, allure: Path | None, folder: Path) -> None:
    write_run(folder / "large", 500_000)
    write_run(folder / "small", 50_000)
    baseline = Path(__file__).resolve().with_name("baseline.py")
    compare(
        {
            "Python script, 500,000 results": lambda _: [sys.executable, baseline, "large"],
            "`gate`, 500,000 results": lambda _: [binary, "gate", "large"],
            "`triage`, 500,000 results": lambda turn: [binary, "triage", "large", f"--run=large{turn}"],
            "`gate`, 50,000 results": lambda _: [binary, "gate", "small"],
            "`triage`, 50,000 results": lambda turn: [binary, "triage", "small", f"--run=small{turn}"],
        },
        folder,
    )
    if allure:
        compare({"`allure generate`, 50,000 results": lambda _: [allure, "generate", "small"]}, folder, rounds=1)


def grouping(binary: Path, folder: Path) -> None:
    chance = random.Random(1)
    vocabulary = ["".join(chance.choices("abcdeiklmnorstu", k=6)) for _ in range(5_000)]
    for count in (2_000, 20_000):
        words = (chance.sample(vocabulary, 10) for _ in range(count))
        cases = (case(n, " ".join(some[:5]), (f"{word}.call" for word in some[5:])) for n, some in enumerate(words))
        write_report(folder / f"{count}.xml", cases)

    def unrelated(count: int) -> Callable[[int], Command]:
        return lambda turn: [binary, "triage", f"{count}.xml", f"--db={count}-{turn}.db"]

    compare({f"`triage`, {count:,} unrelated failures": unrelated(count) for count in (2_000, 20_000)}, folder, 3)


def history(binary: Path, folder: Path) -> None:
    results = 0
    for run in range(1, 1_001):
        tests = 5_000 + run // 10
        results += tests
        write_report(folder / "run.xml", (ordinary(n, run) if n < ONE_FAILS_IN else case(n) for n in range(tests)))
        measure([binary, "ingest", "run.xml", "--db=years.db", f"--run={run}"], folder)
        if run in (100, 1_000):
            name = f"`triage`, 5,000 results, after {run:,} runs"
            compare(
                {name: lambda _: [binary, "triage", "run.xml", "--db=years.db", f"--run=probe{time.time()}"]}, folder
            )
    print(f"\nThe history takes {(folder / 'years.db').stat().st_size / results:.2f} bytes a result.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("target/release/flakeward"))
    parser.add_argument("--allure", type=Path, help="the absolute path of Allure 3's `allure` command")
    arguments = parser.parse_args()
    binary = arguments.binary.resolve()
    print("| Job | Time | Peak memory |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        reading(binary, arguments.allure, Path(name))
        grouping(binary, Path(name))
        history(binary, Path(name))


if __name__ == "__main__":
    main()
