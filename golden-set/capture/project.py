"""A scratch copy of one language's programs, with the history of its runs."""

import hashlib
import json
import os
import shutil
import site
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from .conditions import Conditions
from .labels import HOME, Case
from .runners import RUNNERS
from .surroundings import other_job, remote_services

RUN_SECONDS = 900


class Project:
    def __init__(self, language: str, cases: list[Case], scratch: Path, flakeward: Path) -> None:
        self.runner, self.cases, self.binary = RUNNERS[language], cases, flakeward
        self.original = HOME / "programs" / language
        self.root, self.temp, self.history = scratch / "app", scratch / "tmp", scratch / "history.db"
        built = shutil.ignore_patterns("node_modules", "target", "__pycache__", ".*_cache")
        shutil.copytree(self.original, self.root, ignore=built)
        if (self.original / "node_modules").exists():
            (self.root / "node_modules").symlink_to(self.original / "node_modules")

    def run(self, conditions: Conditions) -> dict[str, str]:
        """Runs every test and records the run. Gives the outcome of each test that failed at first."""
        troubled = [case for case in self.cases if conditions.troubles(case)]
        commit = self.check_out([case for case in self.cases if case.was and case not in troubled])
        with self.surroundings(troubled) as port:
            outcomes = self.attempt(conditions, commit, port, [])
        if not self.runner.second_attempt:
            return outcomes
        with self.surroundings([case for case in troubled if not conditions.clears_up(case)]) as port:
            again = self.attempt(conditions, commit, port, list(outcomes))
        return {test: again.get(test, "flaky") for test in outcomes}

    @contextmanager
    def surroundings(self, troubled: list[Case]) -> Iterator[int]:
        """Yields the port of the stub that stands for remote services."""
        answers = {
            case.remote[0]: (case.remote[1], case.remote[2] if case in troubled else "")
            for case in self.cases
            if case.remote
        }
        empty(self.temp)
        with remote_services(answers) as port, other_job([case.taken for case in troubled if case.taken], self.temp):
            yield port

    def check_out(self, still_right: list[Case]) -> str:
        """Takes back the regressions that are yet to come. Gives an id for this state of the product."""
        texts = {path: path.read_text() for path in sorted(self.original.glob(self.runner.sources))}
        for case in still_right:
            faulty, right = case.was
            places = [path for path, text in texts.items() for _ in range(text.count(faulty))]
            if len(places) != 1:
                raise SystemExit(f"{case.test}: `{faulty}` must stand once in the product, not {len(places)} times")
            texts[places[0]] = texts[places[0]].replace(faulty, right)
        for path, text in texts.items():
            copy = self.root / path.relative_to(self.original)
            if copy.read_text() != text:
                copy.write_text(text)
        return hashlib.sha1("".join(texts.values()).encode()).hexdigest()

    def attempt(self, conditions: Conditions, commit: str, port: int, failed: list[str]) -> dict[str, str]:
        at = conditions.clock if self.runner.shifts_clock else datetime.now(UTC)
        environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")} | {
            "TZ": conditions.zone,
            "TMPDIR": str(self.temp),
            "PYTHONHASHSEED": str(conditions.seed + len(failed)),
            "NO_COLOR": "1",
            "LOGNAME": "ci",
            "RUN_SEED": str(conditions.seed),
            "RUN_CLOCK": at.isoformat(),
            "RUN_STUB_PORT": str(port),
        }
        empty(self.root / "out")
        output = self.root / "out" / "stdout"
        with output.open("w") as stdout:
            command = self.runner.command(conditions.seed, failed)
            subprocess.run(command, cwd=self.root, env=environment, stdout=stdout, timeout=RUN_SECONDS, check=False)
        if not (reports := list(self.root.glob(self.runner.report))):
            raise SystemExit(f"{command[0]} wrote no report:\n{output.read_text()}")
        for report in reports:
            report.write_text(self.neutral(report.read_text()))
        seen = json.loads(self.flakeward("gate", self.runner.report, "--format=json"))
        if seen["problems"]:
            raise SystemExit(f"{command[0]} did not finish: {seen['problems']}\n{output.read_text()[-4000:]}")
        self.flakeward(
            "ingest",
            self.runner.report,
            f"--db={self.history}",
            f"--run={conditions.number}",
            f"--attempt={2 if failed else 1}",
            f"--commit={commit}",
            "--branch=main",
            "--base=main",
            f"--at={at.isoformat()}",
            f"--runner-label={conditions.machine}",
        )
        return {one["test"]: one["outcome"] for incident in seen["incidents"] for one in incident["failures"]}

    def evidence(self, test: str, conditions: Conditions) -> dict[str, Any]:
        shown = self.flakeward("explain", test, f"--db={self.history}", f"--run={conditions.number}", "--format=json")
        bundle = json.loads(shown)["failures"][0]["evidence"]
        return {name: value for name, value in bundle.items() if value not in ("", None)}

    def neutral(self, text: str) -> str:
        """Replaces this machine's folders, whether they are named from its root or from the project."""
        folders = {
            str(self.original / "node_modules"): "/srv/ci/app/node_modules",
            **dict.fromkeys(site.getsitepackages(), "/usr/lib/python3/site-packages"),
            sysconfig.get_path("stdlib"): "/usr/lib/python3",
            sys.executable: "/usr/bin/python3",
        }
        for folder, plain in folders.items():
            text = text.replace(os.path.relpath(folder, self.root), plain).replace(folder, plain)
        return text.replace(str(self.root), "/srv/ci/app").replace(str(self.temp), "/tmp")

    def flakeward(self, *arguments: str) -> str:
        # An empty environment keeps the caller's CI variables and model out of the history.
        done = subprocess.run([self.binary, *arguments], cwd=self.root, env={}, capture_output=True, text=True)
        if done.returncode not in (0, 1) and not done.stdout:
            raise SystemExit(f"flakeward {arguments[0]} failed: {done.stderr}")
        return done.stdout


def empty(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
