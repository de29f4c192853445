"""How each language's tests are run, and run again."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

# Given a seed and the tests that failed in the first attempt, if this is the second.
Command = Callable[[int, list[str]], list[str]]


@dataclass(frozen=True)
class Runner:
    command: Command
    # Reports go to the folder `out`, as does standard output under the name `stdout`.
    report: str
    sources: str
    second_attempt: bool = False
    shifts_clock: bool = False


def pytest(seed: int, failed: list[str]) -> list[str]:
    return [sys.executable, "-m", "pytest", "-q", "--junitxml=out/report.xml", *(["--last-failed"] if failed else [])]


def vitest(seed: int, failed: list[str]) -> list[str]:
    order = ["--sequence.shuffle.tests", f"--sequence.seed={seed}"]
    return ["node_modules/.bin/vitest", "run", *order, "--reporter=junit", "--outputFile=out/report.xml"]


def go_test(seed: int, failed: list[str]) -> list[str]:
    only = ["-run", f"^({'|'.join(test.rpartition('.')[2] for test in failed)})$"] if failed else []
    options = ["-json", "-count=1", "-vet=off", "-parallel=8", "-timeout=2m", f"-shuffle={seed}"]
    return ["go", "test", *options, *only, "./..."]


def surefire(seed: int, failed: list[str]) -> list[str]:
    return ["mvn", "--batch-mode", "--quiet", "test", f"-Djunit.jupiter.execution.order.random.seed={seed}"]


RUNNERS = {
    "python": Runner(pytest, "out/report.xml", "app/*.py", second_attempt=True, shifts_clock=True),
    "javascript": Runner(vitest, "out/report.xml", "src/*.ts", shifts_clock=True),
    "go": Runner(go_test, "out/stdout", "*/*.go", second_attempt=True),
    "java": Runner(surefire, "out/TEST-*.xml", "src/main/**/*.java"),
}
